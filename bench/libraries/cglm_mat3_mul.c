// Product of two 3x3 matrices.
// With HAND, the library's own SIMD code.
#include "use_cglm.h"

void cglm_mat3_mul(mat3 a, mat3 b, mat3 out) {
    glm_mat3_mul(a, b, out);
}
