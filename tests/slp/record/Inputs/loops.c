// Each loop is refused as it stands, and vectorized with -DADVISED, which follows the advice.
// clang-format off
#include <math.h>
#include <stddef.h>
#include <string.h>

#ifdef ADVISED
#define EITHER(written, advised) advised
#else
#define EITHER(written, advised) written
#endif

typedef struct {
    unsigned char *bytes;
    size_t count;
} Buffer;

// CHECK: loops.c:[[#@LINE+6]]:5: remark: loop left scalar: it calls a function: see the call of @twice at loops.c:[[#@LINE+7]]:16; advice: {{.*}} inlined [loop-call]
// ADVISED: loops.c:[[#@LINE+5]]:5: remark: loop vectorized
EITHER(__attribute__((noinline)), static) int twice(int x) {
    return 2 * x;
}
void call(int *a, size_t n) {
    for (size_t i = 0; i < n; i++)
        a[i] = twice(a[i]);
}

// CHECK: :[[#@LINE+3]]:5: remark: loop left scalar: {{.*}} @sqrtf {{.*}} advice: compile with -fno-math-errno
// ADVISED: :[[#@LINE+2]]:5: remark: loop vectorized
void root(float *a, size_t n) {
    for (size_t i = 0; i < n; i++)
        a[i] = sqrtf(a[i]);
}

// CHECK: :[[#@LINE+3]]:5: remark: loop left scalar: {{.*}} [loop-effect]
// ADVISED: :[[#@LINE+2]]:5: remark: loop vectorized
void device(EITHER(volatile, ) int *a, size_t n) {
    for (size_t i = 0; i < n; i++)
        a[i] += 1;
}

// CHECK: :[[#@LINE+4]]:5: remark: loop left scalar: {{.*}} see the load at loops.c:[[#@LINE+4]]:{{.*}} [loop-reloaded-bound]
// ADVISED: :[[#@LINE+3]]:5: remark: loop vectorized
void bound(const Buffer *b, unsigned char *out) {
    size_t count = b->count;
    for (size_t i = 0; i < EITHER(b->count, count); i++)
        out[i] += 3;
}

// CHECK: :[[#@LINE+4]]:5: remark: loop left scalar: {{.*}} [loop-reloaded-pointer]
// ADVISED: :[[#@LINE+3]]:5: remark: loop vectorized
void pointer(const Buffer *b, size_t n) {
    unsigned char *bytes = b->bytes;
    for (size_t i = 0; i < n; i++)
        EITHER(b->bytes, bytes)[i] += 3;
}

// CHECK: :[[#@LINE+4]]:5: remark: loop left scalar: {{.*}} [loop-uncounted]
// ADVISED: :[[#@LINE+3]]:5: remark: loop vectorized
void until_zero(char *text) {
    size_t n = EITHER(0, strlen(text));
    for (size_t i = 0; EITHER(text[i], i < n); i++)
        text[i] ^= 32;
}

// CHECK: :[[#@LINE+3]]:5: remark: loop left scalar: {{.*}} [loop-early-exit]
// ADVISED: :[[#@LINE+2]]:5: remark: loop vectorized
int find(const int a[EITHER(, static 1000)], int key) {
    for (int i = 0; i < 1000; i++)
        if (a[i] == key)
            return i;
    return -1;
}

// CHECK: :[[#@LINE+4]]:5: remark: loop left scalar: {{.*}} [loop-float-order]
// ADVISED: :[[#@LINE+3]]:5: remark: loop vectorized
float total(const float *a, size_t n) {
    float sum = 0;
    for (size_t i = 0; i < n; i++)
        sum += a[i];
    return sum;
}

// CHECK: :[[#@LINE+4]]:5: remark: loop left scalar: {{.*}} [loop-float-order]
// ADVISED: :[[#@LINE+3]]:5: remark: loop vectorized
float total_of_some(const float *a, size_t n) {
    float sum = 0;
    for (size_t i = 0; i < n; i++)
        if (a[i] > 1)
            sum += a[i];
    return sum;
}

// No flag helps these two, so none is advised.
// CHECK: :[[#@LINE+3]]:5: remark: loop left scalar: {{.*}} [loop-recurrence]
// ADVISED: :[[#@LINE+2]]:5: remark: loop left scalar: {{.*}} [loop-recurrence]
float fading_peak(const float *a, size_t n, float most) {
    for (size_t i = 0; i < n; i++)
        most = fmaxf(most * 0.5f, a[i]);
    return most;
}

// CHECK: :[[#@LINE+3]]:5: remark: loop left scalar: {{.*}} [loop-recurrence]
// ADVISED: :[[#@LINE+2]]:5: remark: loop left scalar: {{.*}} [loop-recurrence]
float damped_total(const float *a, size_t n, float sum) {
    for (size_t i = 0; i < n; i++)
        sum = (sum + a[i]) / a[i] + 1;
    return sum;
}

// CHECK: :[[#@LINE+4]]:5: remark: loop left scalar: {{.*}} [loop-float-extreme]
// ADVISED: :[[#@LINE+3]]:5: remark: loop vectorized
float peak(const float *a, size_t n) {
    float most = 0;
    for (size_t i = 0; i < n; i++)
        most = fmaxf(most, a[i]);
    return most;
}

// CHECK: :[[#@LINE+3]]:5: remark: loop left scalar: {{.*}} [loop-scatter]
// ADVISED: :[[#@LINE+2]]:5: remark: loop vectorized
void squares(int *a, size_t n) {
    for (size_t i = 0; i < n; i++)
        a[i * EITHER(i, 1)] += 1;
}

// CHECK: :[[#@LINE+3]]:5: remark: loop left scalar: {{.*}} [loop-mask]
// ADVISED: :[[#@LINE+2]]:5: remark: loop vectorized
void overlay(char *restrict out, const char *in, size_t n) {
    for (size_t i = 0; i < n; i++) {
        char old = out[i];
        EITHER(if (in[i]) out[i] = in[i], out[i] = in[i] ? in[i] : old);
    }
}

// CHECK: :[[#@LINE+3]]:5: remark: loop left scalar: {{.*}} [loop-overlap]
// ADVISED: :[[#@LINE+2]]:5: remark: loop vectorized
void look_up(float *EITHER(, restrict) out, const float *table, const unsigned char *in, size_t n) {
    for (size_t i = 0; i < n; i++)
        out[i] = out[i] / 3 + out[i] / (table[in[i]] + 1);
}

// CHECK: :[[#@LINE+6]]:5: remark: loop left scalar: a pragma {{.*}} [loop-pragma]
// ADVISED: :[[#@LINE+5]]:5: remark: loop vectorized
void pragma(int *a, size_t n) {
#ifndef ADVISED
#pragma clang loop vectorize(disable)
#endif
    for (size_t i = 0; i < n; i++)
        a[i] += 1;
}

// CHECK: :[[#@LINE+3]]:5: remark: loop left scalar: {{.*}} [loop-exit-walk]
// ADVISED: :[[#@LINE+2]]:5: remark: loop vectorized
int find_from(const int a[static 1000], long start, int key) {
    for (long i = EITHER(start, 0); i < 1000; i++)
        if (a[i] == key)
            return i;
    return -1;
}

// CHECK: :[[#@LINE+3]]:5: remark: loop left scalar: {{.*}} as one integer [loop-no-gain]
// ADVISED: :[[#@LINE+2]]:5: remark: loop vectorized
void invert_green(EITHER(unsigned char, unsigned short) *p, size_t n) {
    for (size_t i = 0; i < n; i++)
        EITHER(p[2 * i + 1] ^= 255, p[i] ^= 0xff00);
}
