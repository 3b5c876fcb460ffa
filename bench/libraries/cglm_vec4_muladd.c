// A product added to a 4-vector.
// With HAND, the library's own SIMD code.
#include "use_cglm.h"

void cglm_vec4_muladd(vec4 a, vec4 b, vec4 out) {
    glm_vec4_muladd(a, b, out);
}
