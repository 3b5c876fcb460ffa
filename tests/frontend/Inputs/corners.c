/* The corners of C that reach the IR as something other than arithmetic. */
#include <complex.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

__thread int per_thread = 3;
static __thread int per_thread_row[4];
int row[10] = {[3] = 7, [5] = 9};
extern int same_row[10] __attribute__((alias("row")));
int tentative __attribute__((common));
int placed __attribute__((section(".mine"), used)) = 4;
__attribute__((visibility("hidden"))) int hidden = 5;
long address = (long)&row[3];
int *inner = &row[5];
const char *tail = &"hello"[2];
struct __attribute__((packed)) {
    int a : 3;
    unsigned long long b : 60;
    __int128 c : 70;
} fields = {1, 2, -3};
struct {
    char c;
    __int128 v;
} wide = {1, (__int128)1 << 100};
volatile double input = 2.5;
static jmp_buf landing;

int successor(int x) {
    return x + 1;
}
int next(int) __attribute__((weak, alias("successor")));
extern int absent(void) __attribute__((weak));
__attribute__((constructor)) static void later(void) {
    puts("second");
}
__attribute__((constructor(200))) static void sooner(void) {
    puts("first");
}
__attribute__((destructor)) static void last(void) {
    puts("last");
}

int by_address(const unsigned char *code) {
    static void *const targets[] = {&&add, &&twice, &&stop};
    int sum = 0;
    goto *targets[*code++];
add:
    sum++;
    goto *targets[*code++];
twice:
    sum *= 2;
    goto *targets[*code++];
stop:
    return sum;
}

int by_distance(const unsigned char *code) {
    static const int distances[] = {0, &&twice - &&add, &&stop - &&add};
    int sum = 0;
add:
    sum++;
    goto *(&&add + distances[*code++]);
twice:
    sum *= 3;
    goto *(&&add + distances[*code++]);
stop:
    return sum;
}

__attribute__((noinline)) const char *name(int i) {
    switch (i) {
    case 0: return "zero";
    case 1: return "one";
    case 2: return "two";
    case 3: return "three";
    default: return "many";
    }
}

int sum_twice(int count, ...) {
    va_list first, second;
    va_start(first, count);
    va_copy(second, first);
    int sum = 0;
    while (count--)
        sum += va_arg(first, int) + va_arg(second, int);
    va_end(first);
    va_end(second);
    return sum;
}

__attribute__((noinline)) int on_the_stack(int count) {
    int sum = 0;
    for (int i = 1; i < count; i++) {
        int some[i];
        memset(some, i, sizeof some);
        sum += sum_twice(1, some[i / 2] & 15);
    }
    return sum;
}

__attribute__((noinline)) int hinted(int x) {
    if (__builtin_expect(x > 5, 0))
        abort();
    __builtin_prefetch(row);
    __builtin_assume(x > 0);
    return *(int *)__builtin_align_down((char *)&row[3] + x, 4) +
           (int)__builtin_object_size(inner, 2);
}

__attribute__((noinline)) void gather_if(int *restrict to, const int *restrict from,
                                         const int *restrict index, int count) {
    for (int i = 0; i < count; i++)
        if (from[i])
            to[i] = from[index[i]];
}

static void mathematics(double x, float y) {
    int exponent;
    double whole, fraction = modf(x, &whole), mantissa = frexp(x, &exponent);
    double complex z = (x + y * I) * (y - x * I);
    printf("%g %g %g %d %.4f %.4f %.4f %.4f\n", fraction, whole, mantissa, exponent, asin(x / 9),
           atan2(x, y), tanhf(y), sin(x) * cos(x));
    printf("%g %ld %lld %g %g %d %d %d %g\n", ldexp(x, exponent), lround(x), llrintf(y), fmod(x, y),
           __builtin_powi(x, exponent), !!isnan(x), !!isnormal(x), fpclassify(y) == FP_NORMAL,
           cimag(z));
}

int main(int argc, char **argv) {
    (void)argv;
    unsigned char code[] = {0, 0, 1, 0, 2};
    int from[64], index[64], to[64] = {0};
    for (int i = 0; i < 64; i++)
        from[i] = i % 3 * i, index[i] = 63 - i;
    gather_if(to, from, index, 63 + argc);
    per_thread_row[2] = per_thread++;
    if (!setjmp(landing))
        longjmp(landing, 1);
    printf("%d %d %d %s %d\n", next(1) + !!absent, by_address(code), by_distance(code), name(argc),
           sum_twice(3, 1, 2, 3));
    printf("%d %d %d %d %d\n", on_the_stack(4 + argc), hinted(argc), per_thread_row[2] + per_thread,
           (int)(wide.v >> 99), (int)fields.c);
    printf("%d %d %s %d %d\n", *(int *)address, same_row[5], tail, tentative + placed + hidden,
           to[1] + to[3] + to[62]);
    mathematics(input, 1.5f);
}
