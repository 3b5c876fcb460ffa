// Astronomy: the pull of one body on eight others, stored as packed 3-vectors.
#include "../kernels/kernel.h"

void gravity8(float *restrict force, const float *restrict at, const float *restrict body) {
    for (int i = 0; i < 8; i++, force += 3, at += 3) {
        float x = body[0] - at[0], y = body[1] - at[1], z = body[2] - at[2];
        float square = x * x + y * y + z * z + 0.01f, pull = body[3] / (square * sqrtf(square));
        force[0] += x * pull;
        force[1] += y * pull;
        force[2] += z * pull;
    }
}
