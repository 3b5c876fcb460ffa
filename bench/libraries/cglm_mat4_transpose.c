// Transpose of a 4x4 matrix.
// With HAND, the library's own SIMD code.
#include "use_cglm.h"

void cglm_mat4_transpose(mat4 m, mat4 out) {
    glm_mat4_transpose_to(m, out);
}
