// One minimum for each field of packed points.
#include "../kernels/kernel.h"

void lowest_corner(int *corner, const int *points, int n) {
    int x = points[0], y = points[1], z = points[2];
    for (int i = 0; i < n; i++) {
        x = imin(x, points[3 * i]);
        y = imin(y, points[3 * i + 1]);
        z = imin(z, points[3 * i + 2]);
    }
    corner[0] = x;
    corner[1] = y;
    corner[2] = z;
}
