// A loop that is not widened may have lanes all the same.
// clang-format off
#include <stddef.h>

// CHECK: nests.c:[[#@LINE+2]]:5: remark: loop vectorized: it is unrolled completely{{.*}} [loop-unrolled]
void short_loop(float *restrict out, const float *in) {
    for (int i = 0; i < 4; i++)
        out[i] = in[i] * 3;
}

// CHECK: :[[#@LINE+3]]:5: remark: loop vectorized: each step does
// CHECK: :[[#@LINE+4]]:9: remark: loop vectorized: its lanes are trips of the loop around it{{.*}} [loop-outer]
void columns(float *restrict out, const float *in, size_t rows, size_t n) {
    for (size_t i = 0; i < n; i++) {
        float sum = 0;
        for (size_t row = 0; row < rows; row++)
            sum += in[row * n + i];
        out[i] = sum;
    }
}

// CHECK: :[[#@LINE+3]]:5: remark: loop vectorized only within each trip: it calls a function
void use(const float *);
void calling(float *restrict out, const float *in, size_t n) {
    for (size_t i = 0; i < n; i++) {
        out[0] = in[0] / 3, out[1] = in[1] / 3, out[2] = in[2] / 3, out[3] = in[3] / 3;
        use(out);
    }
}

// The array has its own name, not that of a parameter which points to it.
// CHECK: remark: stores %squares[0] %squares[1] %squares[2] %squares[3] vectorized
static void pass_on(const float *data) {
    use(data);
}
void naming(const float *in) {
    float squares[] = {in[0] * in[0], in[1] * in[1], in[2] * in[2], in[3] * in[3]};
    pass_on(squares);
}

// CHECK: :[[#@LINE+2]]:5: remark: loop left scalar: {{.*}} [loop-nest]
void noise(unsigned *at, size_t rows, size_t n, unsigned state) {
    for (size_t row = 0; row < rows; row++)
        for (size_t i = 0; i < n; i++)
            *at++ = state = state * state + 1;
}

// Stores are called by what they assign to.
// CHECK: remark: 8 stores to ((int *)p)[i + 1] vectorized, gain {{.*}} instructions, with its loop counted 8 times
void indexed(void *p, size_t n) {
    for (size_t i = 0; i < n; i++) if (n)((int *)p)[i + 1] += 2;
}

// CHECK: remark: 4 stores to v->x .. v->w vectorized, gain {{[0-9.]+}} instructions{{$}}
struct Vector { float x, y, z, w; };
void members(struct Vector *v) {
    v->x *= 3; v->y *= 3, v->z *= 3;v->w*=3;
}

// A loop is placed where its statement starts, wherever its last test is.
// CHECK: nests.c:[[#@LINE+2]]:5: remark: loop left scalar
int skip(const char *text, int at) {
    do
        at++;
    while (text[at] == ' ');
    return at;
}

// A sum is not named for the parameter that it is passed to.
// CHECK: remark: reduction %{{.*}} [float-order]
static float halve(float stranger) { return stranger / 2; }
float passed(const float *a) { return halve(a[0] + a[1] + a[2] + a[3]); }
