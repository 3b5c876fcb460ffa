// A 4x4 matrix times a scalar, in place.
// With HAND, the library's own SIMD code.
#include "use_cglm.h"

void cglm_mat4_scale(mat4 m, float s) {
    glm_mat4_scale(m, s);
}
