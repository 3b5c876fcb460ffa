// Each seed is refused as it stands, and vectorized with -DADVISED, which follows the advice.
// clang-format off
#ifdef ADVISED
#define EITHER(written, advised) advised
#else
#define EITHER(written, advised) written
#endif
#define FOUR_TIMES(step) step(0) step(1) step(2) step(3)

// CHECK: seeds.c:[[#@LINE+4]]:{{.*}} stores %out[0] {{.*}} left scalar: {{.*}} advice: if that is safe, store on every path{{.*}} [conditional-store]
// ADVISED: seeds.c:[[#@LINE+3]]:{{.*}} stores %out[0] %out[1] %out[2] %out[3] vectorized
#define KEEP_POSITIVE(i) EITHER(if (in[i] > 0) out[i] = in[i], out[i] = in[i] > 0 ? in[i] : out[i]);
void conditional_stores(short *restrict out, const short *restrict in) {
    FOUR_TIMES(KEEP_POSITIVE)
}

// CHECK: :[[#@LINE+3]]:{{.*}} stores %out[0] %out[1] left scalar: {{.*}} [conditional-store]
// ADVISED: :[[#@LINE+2]]:{{.*}} stores %out[0] %out[1] vectorized
void only_two(long *restrict out, const long *restrict in) {
    KEEP_POSITIVE(0) KEEP_POSITIVE(1)
}

// CHECK: :[[#@LINE+3]]:{{.*}} conditions {{.*}} left scalar: {{.*}} (& for && in C) [conditional-load]
// ADVISED: :[[#@LINE+2]]:{{.*}} vectorized
int all_less(const int *a, const int *b) {
    return (a[0] < b[0]) EITHER(&&, &) (a[1] < b[1]) EITHER(&&, &) (a[2] < b[2]) EITHER(&&, &) (a[3] < b[3]);
}

// CHECK: :[[#@LINE+4]]:{{.*}} conditions {{.*}} left scalar: {{.*}} [conditional-load]
// ADVISED: :[[#@LINE+3]]:{{.*}} vectorized
#define TEST(i) EITHER(if (a[i] == key) return 1, found |= a[i] == key);
int early_exits(const int *a, int key, int found) {
    FOUR_TIMES(TEST)
    return found;
}

// CHECK: :[[#@LINE+4]]:{{.*}} left scalar: the stores overlap: each writes 4 bytes, but the address moves by 1{{.*}} [byte-offset]
// ADVISED: :[[#@LINE+3]]:{{.*}} vectorized
#define INCREMENT(i) *(int *)((EITHER(char, int) *)out + i) = in[i] + 1;
void byte_offsets(void *restrict out, const int *in) {
    FOUR_TIMES(INCREMENT)
}

// CHECK: :[[#@LINE+3]]:{{.*}} left scalar: {{.*}} (-ffast-math in C) [float-order]
// ADVISED: :[[#@LINE+2]]:{{.*}} vectorized
float sum(const float *a) {
    return a[0] + a[1] + a[2] + a[3] + a[4] + a[5] + a[6] + a[7];
}

// CHECK: :[[#@LINE+4]]:{{.*}} left scalar: {{.*}} @sqrt {{.*}} -fno-math-errno
// ADVISED: :[[#@LINE+3]]:{{.*}} vectorized
#define ROOT(i) out[i] = __builtin_sqrt(in[i]);
void roots(double *restrict out, const double *restrict in) {
    FOUR_TIMES(ROOT)
}

// CHECK: :[[#@LINE+4]]:{{.*}} left scalar: it does not pay {{.*}} advice: pass the values in an array
// ADVISED: :[[#@LINE+3]]:{{.*}} vectorized
#define PUT(i, x) out[i] = EITHER(x, in[i]) * 5;
void arguments(int *restrict out, const int *in, int a, int b, int c, int d) {
    PUT(0, a) PUT(1, b) PUT(2, c) PUT(3, d);
    (void)in;
}

// Stores that never both run are no seed.
// CHECK-NOT: %either
void cases(int *either, int kind, void (*act)(int)) {
    switch (kind) {
    case 1: either[0] = 5, act(1); break;
    case 4: act(2), either[1] = 6; break;
    case 9: either[2] = kind, act(kind), act(3); break;
    }
}
