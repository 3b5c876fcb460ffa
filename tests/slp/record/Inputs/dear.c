// Vector code is possible here, but no faster.
// clang-format off

// CHECK: :[[#@LINE+3]]:5: remark: loop left scalar: {{.*}} --threshold=-1000000000 [loop-no-faster]
// FORCED: :[[#@LINE+2]]:5: remark: loop vectorized:
void echo(unsigned char *a, int n) {
    for (int i = 2; i < n; i++)
        a[i] = a[i - 2] * a[i] + 1;
}

// CHECK: :[[#@LINE+3]]:5: remark: loop left scalar: {{.*}} --threshold=-1000000000 [loop-no-gain]
// FORCED: :[[#@LINE+2]]:5: remark: loop vectorized:
void thirds(long *restrict out, const long *a, int n) {
    for (int i = 0; i < n; i++)
        out[i] = a[i] * a[i] / 3;
}

// CHECK: :[[#@LINE+3]]:{{.*}} left scalar: it does not pay {{.*}} --threshold=-1000000000 [no-gain]
// FORCED: :[[#@LINE+2]]:{{.*}} vectorized, {{.*}} [forced]
void pair(long *restrict out, const long *a) {
    out[0] = a[0] / 3, out[1] = a[1] / 3;
}

// No threshold helps where there is no seed.
// CHECK: :[[#@LINE+3]]:5: remark: loop left scalar: {{.*}} the stores are 2 bytes apart{{.*}} [loop-no-gain]
// FORCED: :[[#@LINE+2]]:5: remark: loop left scalar: {{.*}} advice: keep the results next to each other
void gaps(char *p, int n) {
    for (int i = 0; i < n; i++)
        p[2 * i + 1] = p[2 * i] + 1;
}

// CHECK: :[[#@LINE+3]]:5: remark: loop left scalar: {{.*}} see the mul {{.*}} [loop-odd-type]
unsigned long high_products(const unsigned long *a, int n) {
    unsigned long sum = 0;
    for (int i = 0; i < n; i++)
        sum += (unsigned __int128)a[i] * a[i] >> 64;
    return sum;
}
