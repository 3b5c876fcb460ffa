// Product of two 4x4 matrices.
// With HAND, the library's own SIMD code.
#include "use_cglm.h"

void cglm_mat4_mul(mat4 a, mat4 b, mat4 out) {
    glm_mat4_mul(a, b, out);
}
