/* Both sides of calls of many kinds. One compiler builds it with CALLEE, another with CALLER. */
#include <immintrin.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

typedef struct {
    float x, y, z;
} Floats;
typedef struct {
    char tag;
    double value;
} Mixed;
typedef struct {
    char bytes[3];
} Odd;
typedef struct {
    long words[40];
} Large;
typedef struct {
    _Alignas(64) int value;
} Aligned;

long narrow(bool a, signed char b, unsigned short c, int d, long e, short f, signed char g,
            unsigned char h);
double reals(float a, double b, double c, double d, double e, double f, double g, double h, float i,
             double j);
Floats floats(Floats a, Mixed b, Odd c);
Large large(int a, Large b, Aligned c, int d);
__int128 wide(long a, __int128 b, long c, long d, __int128 e);
__m256 vectors(__m256 a, __m128 b, __m256 c, __m256 d, __m256 e, __m256 f, __m256 g, __m256 h,
               __m128 i, __m256 j);
double unnamed(int count, ...);
long growing(int count, long (*sum)(int, ...));
long forward(long (*target)(long, long), long a, long b);
int retried(void (*fail)(jmp_buf));
int *own_counter(void);
extern _Thread_local int counter;

#ifdef CALLEE
_Thread_local int counter = 5;

long narrow(bool a, signed char b, unsigned short c, int d, long e, short f, signed char g,
            unsigned char h) {
    return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h;
}
double reals(float a, double b, double c, double d, double e, double f, double g, double h, float i,
             double j) {
    return a + b + c + d + e + f + g - h + 2 * i + 4 * j;
}
Floats floats(Floats a, Mixed b, Odd c) {
    return (Floats){a.z + b.tag, a.y + (float)b.value, a.x + c.bytes[2]};
}
Large large(int a, Large b, Aligned c, int d) {
    b.words[39] += a + c.value * d + (long)((uintptr_t)&c % 64);
    return b;
}
__int128 wide(long a, __int128 b, long c, long d, __int128 e) {
    return b * a + e / (c - d);
}
__m256 vectors(__m256 a, __m128 b, __m256 c, __m256 d, __m256 e, __m256 f, __m256 g, __m256 h,
               __m128 i, __m256 j) {
    return a + c + d + e + f + g - h + j * (b[3] - i[1]);
}
double unnamed(int count, ...) {
    va_list list, copy;
    va_start(list, count);
    va_copy(copy, list);
    double total = va_arg(copy, int);
    for (int i = 0; i < count; i++) {
        total = 2 * total + va_arg(list, int);
        total += va_arg(list, double);
    }
    total += va_arg(list, Mixed).value;
    va_end(copy);
    va_end(list);
    return total;
}
long growing(int count, long (*sum)(int, ...)) {
    _Alignas(64) volatile long fixed = 7;
    long total = 0;
    for (int n = 1; n <= count; n++) {
        volatile long row[n];
        for (int i = 0; i < n; i++)
            row[i] = i + n;
        total += sum(8, 1L, 2L, 3L, 4L, 5L, 6L, 7L, fixed);
        total += row[0] + row[n - 1];
    }
    return total + (long)((uintptr_t)&fixed % 64);
}
long forward(long (*target)(long, long), long a, long b) {
    return target(b, a);
}
int retried(void (*fail)(jmp_buf)) {
    jmp_buf place;
    volatile int tries = 0;
    setjmp(place);
    if (++tries < 3)
        fail(place);
    return tries;
}
int *own_counter(void) {
    return &counter;
}
#endif

#ifdef CALLER
static long sum(int count, ...) {
    va_list list;
    va_start(list, count);
    long total = 0;
    while (count--)
        total += va_arg(list, long);
    va_end(list);
    return total;
}
static long subtract(long a, long b) {
    return a - b;
}
static void fail(jmp_buf place) {
    longjmp(place, 1);
}

int main(void) {
    printf("narrow %ld\n", narrow(true, -2, 65535, -4, 5, -6, -7, 255));
    printf("reals %g\n", reals(1, 2, 3, 4, 5, 6, 7, 8, 9, 10));
    Floats three = floats((Floats){1, 2, 3}, (Mixed){4, 5}, (Odd){{6, 7, 8}});
    printf("floats %g %g %g\n", three.x, three.y, three.z);
    Large before = {{[0] = 1, [39] = 2}}, after = large(3, before, (Aligned){4}, 5);
    printf("large %ld %ld %ld\n", after.words[0], after.words[39], before.words[39]);
    __int128 result = wide(3, (__int128)1 << 70, 9, 5, (__int128)1 << 100 | 8);
    printf("wide %lx %lx\n", (long)(result >> 64), (long)result);
    __m256 v = {1, 2, 3, 4, 5, 6, 7, 8};
    __m128 w = {1, 2, 3, 5};
    printf("vectors %g\n", vectors(v, w, v, v, v, v, v, v, w, v + v)[7]);
    printf("unnamed %g\n", unnamed(9, 1, .5, 2, .5, 3, .5, 4, .5, 5, .5, 6, .5, 7, .5, 8, .5, 9, .5,
                                   (Mixed){1, 100}));
    printf("growing %ld\n", growing(5, sum));
    printf("forward %ld\n", forward(subtract, 1, 10));
    printf("retried %d\n", retried(fail));
    counter++;
    printf("counter %d\n", *own_counter());
    return 0;
}
#endif
