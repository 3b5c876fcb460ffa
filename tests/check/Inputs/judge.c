/* judge PARAMS RESULT DATA COUNT: exits with 0 if `before` and `after` agree on random inputs.
 *
 * PARAMS has p or i for each parameter, RESULT is v, i or f, DATA is i, f or d, and
 * COUNT is the value of each integer. Each buffer
 * ends as close to an unmapped page as `before` allows, so that a new read at its end crashes. */
#include <math.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MOST_PARAMS = 6, SIZE = 16384, ROUNDS = 1000 };

typedef int IntegerKernel(char *, char *, char *, char *, char *, char *);
typedef float FloatKernel(char *, char *, char *, char *, char *, char *);
IntegerKernel before, after;

static sigjmp_buf recovery;
static char *args[MOST_PARAMS];

static void recover(int signal) {
    siglongjmp(recovery, signal);
}

static double call(IntegerKernel *kernel, char result) {
    if (result == 'f')
        return ((FloatKernel *)kernel)(args[0], args[1], args[2], args[3], args[4], args[5]);
    int number = kernel(args[0], args[1], args[2], args[3], args[4], args[5]);
    return result == 'i' ? number : 0;
}

static void fill(char *bytes, size_t size, char data, int round) {
    for (size_t i = 0; i < size; i++)
        bytes[i] = (char)(round % 3 ? rand() : rand() % 4 - 1);
    for (size_t i = 0; data != 'i' && i < size / (data == 'f' ? 4 : 8); i++) {
        double number = round % 3 ? (double)rand() / RAND_MAX * 8 - 4 : rand() % 5 + 1;
        if (data == 'f')
            ((float *)bytes)[i] = (float)number;
        else
            ((double *)bytes)[i] = number;
    }
}

/* The sign and payload of a NaN are free. */
static int agree(const char *a, const char *b, size_t size, char data) {
    if (data == 'i' || size % (data == 'f' ? 4 : 8))
        return memcmp(a, b, size) == 0;
    for (size_t width = data == 'f' ? 4 : 8, at = 0; at < size; at += width) {
        int are_nans = data == 'f' ? isnan(*(float *)(a + at)) && isnan(*(float *)(b + at))
                                   : isnan(*(double *)(a + at)) && isnan(*(double *)(b + at));
        if (!are_nans && memcmp(a + at, b + at, width) != 0)
            return 0;
    }
    return 1;
}

int main(int argc, char **argv) {
    static char start[MOST_PARAMS][SIZE], expected[MOST_PARAMS][SIZE];
    static size_t sizes[MOST_PARAMS];
    static int count, i;
    if (argc != 5 || (count = (int)strlen(argv[1])) > MOST_PARAMS)
        return 2;
    for (i = 0; i < count; i++) {
        args[i] = mmap(NULL, 2 * SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        mprotect(args[i] + SIZE, SIZE, PROT_NONE);
        args[i] = argv[1][i] == 'p' ? args[i] : (char *)strtol(argv[4], NULL, 10);
    }
    signal(SIGSEGV, recover);
    for (i = 0; i < count; i++) {
        if (argv[1][i] != 'p')
            continue;
        args[i] += SIZE;
        sigsetjmp(recovery, 1);
        args[i] -= 4, sizes[i] += 4;
        if (sizes[i] > SIZE)
            return 2;
        call(before, argv[2][0]);
    }
    signal(SIGSEGV, SIG_DFL);
    alarm(60); /* A faulty loop may not end. */
    for (int round = 0; round < ROUNDS; round++) {
        for (i = 0; i < count; i++) {
            fill(start[i], sizes[i], argv[3][0], round);
            memcpy(args[i], start[i], sizes[i]);
        }
        double result = call(before, argv[2][0]);
        for (i = 0; i < count; i++) {
            memcpy(expected[i], args[i], sizes[i]);
            memcpy(args[i], start[i], sizes[i]);
        }
        if (call(after, argv[2][0]) != result)
            return 1;
        for (i = 0; i < count; i++)
            if (!agree(expected[i], args[i], sizes[i], argv[3][0]))
                return 1;
    }
    return 0;
}
