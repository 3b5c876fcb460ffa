// Points of x, y and z moved by one vector.
#include "../kernels/kernel.h"

typedef struct {
    float x, y, z;
} Point;

void move_points(Point *restrict points, const Point *restrict by, int n) {
    for (int i = 0; i < n; i++) {
        points[i].x += by->x;
        points[i].y += by->y;
        points[i].z += by->z;
    }
}
