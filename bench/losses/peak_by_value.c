// The greater of each of four pairs of shorts, passed and returned in integer registers.
#include "../kernels/kernel.h"

typedef struct {
    int16_t a, b, c, d;
} Shorts;

Shorts peak_by_value(Shorts p, Shorts q) {
    return (Shorts){imax(p.a, q.a), imax(p.b, q.b), imax(p.c, q.c), imax(p.d, q.d)};
}
