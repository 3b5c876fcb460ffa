// Product of two quaternions.
// With HAND, the library's own SIMD code.
#include "use_cglm.h"

void cglm_quat_mul(versor p, versor q, versor out) {
    glm_quat_mul(p, q, out);
}
