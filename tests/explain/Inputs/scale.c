static inline float triple(float x) {
    float product = x * 3;
    return product;
}

void scale(float *restrict out, const float *in) {
    for (int i = 0; i < 4; i++)
        out[i] = triple(in[i]);
}

static inline float add_up(const float *v) {
    return v[0] + v[1] + v[2] + v[3];
}

float total(const float *v) {
    return 2 * add_up(v);
}
