// A matrix times a point whose four floats are passed and returned in two registers.
#include "../kernels/kernel.h"

typedef struct {
    float v[4];
} Point;

Point transform_by_value(const float *m, Point p) {
    Point out;
    for (int i = 0; i < 4; i++)
        out.v[i] = m[i] * p.v[0] + m[4 + i] * p.v[1] + m[8 + i] * p.v[2] + m[12 + i] * p.v[3];
    return out;
}
