/* Prints a hash of what each x86 intrinsic gives for edge and random operands. */
#include <immintrin.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

typedef union {
    __m256i y;
    __m256 ys;
    __m256d yd;
    __m128i x;
    __m128 xs;
    __m128d xd;
    uint64_t q;
    uint32_t d;
} Value;

// clang-format off
#define INTEGER(X, name) X(x_##name, x, _mm_##name(a->x, b->x)) X(y_##name, y, _mm256_##name(a->y, b->y))
#define FLOATS(X, name) \
    X(x_##name##_ps, xs, _mm_##name##_ps(a->xs, b->xs)) X(y_##name##_ps, ys, _mm256_##name##_ps(a->ys, b->ys)) \
    X(x_##name##_pd, xd, _mm_##name##_pd(a->xd, b->xd)) X(y_##name##_pd, yd, _mm256_##name##_pd(a->yd, b->yd))
#define SHIFT(X, name, size) \
    X(x_##name##size, x, _mm_##name##_epi##size(a->x, b->x)) X(y_##name##size, y, _mm256_##name##_epi##size(a->y, b->x)) \
    X(x_##name##i##size, x, _mm_##name##i_epi##size(a->x, (int)b->d)) X(y_##name##i##size, y, _mm256_##name##i_epi##size(a->y, (int)b->d))

#define ON_BITS(X) \
    INTEGER(X, avg_epu8) INTEGER(X, avg_epu16) INTEGER(X, mulhi_epi16) INTEGER(X, mulhi_epu16) \
    INTEGER(X, mulhrs_epi16) INTEGER(X, sign_epi8) INTEGER(X, sign_epi16) INTEGER(X, sign_epi32) \
    INTEGER(X, madd_epi16) INTEGER(X, maddubs_epi16) INTEGER(X, sad_epu8) INTEGER(X, packs_epi16) \
    INTEGER(X, packs_epi32) INTEGER(X, packus_epi16) INTEGER(X, packus_epi32) INTEGER(X, hadd_epi16) \
    INTEGER(X, hadd_epi32) INTEGER(X, hsub_epi16) INTEGER(X, hsub_epi32) INTEGER(X, hadds_epi16) \
    INTEGER(X, hsubs_epi16) INTEGER(X, shuffle_epi8) INTEGER(X, sllv_epi32) INTEGER(X, sllv_epi64) \
    INTEGER(X, srlv_epi32) INTEGER(X, srlv_epi64) INTEGER(X, srav_epi32) \
    SHIFT(X, sll, 16) SHIFT(X, sll, 64) SHIFT(X, srl, 32) SHIFT(X, sra, 16) SHIFT(X, sra, 32) \
    FLOATS(X, min) FLOATS(X, max) \
    X(min_ss, xs, _mm_min_ss(a->xs, b->xs)) X(max_sd, xd, _mm_max_sd(a->xd, b->xd)) \
    X(blend_bytes, y, _mm256_blendv_epi8(a->y, b->y, a->y ^ b->y)) X(blend_floats, ys, _mm256_blendv_ps(a->ys, b->ys, b->ys)) \
    X(byte_signs, d, _mm256_movemask_epi8(a->y)) X(double_signs, d, _mm_movemask_pd(a->xd)) \
    X(masked_load, ys, _mm256_maskload_ps((const float *)a, b->y)) \
    X(masked_store, y, (_mm_maskstore_epi64((long long *)out, b->x, a->x), out->y)) \
    X(testz, d, _mm_testz_si128(a->x, b->x)) X(testc, d, _mm256_testc_si256(a->y, b->y)) \
    X(ss2si, d, _mm_cvtss_si32(a->xs)) X(tss2si64, q, _mm_cvttss_si64(a->xs)) \
    X(sd2si64, q, _mm_cvtsd_si64(a->xd)) X(tsd2si, d, _mm_cvttsd_si32(a->xd)) \
    X(ps2dq, y, _mm256_cvtps_epi32(a->ys)) X(tps2dq, x, _mm_cvttps_epi32(a->xs)) \
    X(pd2dq, x, _mm_cvtpd_epi32(a->xd)) X(tpd2dq, x, _mm256_cvttpd_epi32(a->yd)) \
    X(bzhi32, d, _bzhi_u32(a->d, b->d)) X(bzhi64, q, _bzhi_u64(a->q, b->d)) \
    X(bextr32, d, __bextr_u32(a->d, b->d)) X(bextr64, q, __bextr_u64(a->q, b->q)) \
    X(pext32, d, _pext_u32(a->d, b->d)) X(pext64, q, _pext_u64(a->q, b->q)) \
    X(pdep32, d, _pdep_u32(a->d, b->d)) X(pdep64, q, _pdep_u64(a->q, b->q))

/* These compute new floats, and which NaN comes out is free. */
#define ON_NUMBERS(X) \
    FLOATS(X, hadd) FLOATS(X, hsub) FLOATS(X, addsub) \
    X(floor_ps, ys, _mm256_floor_ps(a->ys)) X(ceil_sd, xd, _mm_ceil_sd(a->xd, b->xd)) \
    X(nearest_pd, xd, _mm_round_pd(a->xd, 8)) X(rint_ss, xs, _mm_round_ss(a->xs, b->xs, 4)) \
    X(pd2ps, xs, _mm_cvtpd_ps(a->xd)) X(y_pd2ps, xs, _mm256_cvtpd_ps(a->yd))

#define DEFINE(name, member, call) \
    void name(Value *out, const Value *a, const Value *b) { (void)b; out->member = call; }
ON_BITS(DEFINE)
ON_NUMBERS(DEFINE)
// clang-format on

static uint64_t next(uint64_t *state) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return *state ^ *state >> 31;
}

static Value make(uint64_t *state, int avoids_nan) {
    static const uint64_t edges[] = {0,
                                     1,
                                     15,
                                     16,
                                     31,
                                     32,
                                     63,
                                     64,
                                     0x0820,
                                     0x2000000007,
                                     UINT64_MAX,
                                     0x8000800080008000,
                                     0x8080808080808080,
                                     0x7fff7fff7fff7fff,
                                     0x402000003fc00000,
                                     0xcf0000004f000000,
                                     0x41dfffffffe00000,
                                     0xc1e0000000100000,
                                     0x4004000000000000};
    uint64_t words[4], kind = next(state) % 3;
    for (int i = 0; i < 4; i++) {
        words[i] = kind ? edges[next(state) % (sizeof edges / sizeof *edges)] : next(state);
        if (avoids_nan)
            words[i] &= 0xfbfffffffbffffff;
    }
    Value value;
    memcpy(&value, words, sizeof value);
    return value;
}

__attribute__((noinline)) static void
report(const char *name, void (*run)(Value *, const Value *, const Value *), int avoids_nan) {
    uint64_t state = 1, hash = 0;
    for (int round = 0; round < 2000; round++) {
        Value a = make(&state, avoids_nan), b = make(&state, avoids_nan), out;
        memset(&out, 0, sizeof out);
        run(&out, &a, &b);
        for (int i = 0; i < 4; i++)
            hash = next(&hash) + (uint64_t)out.y[i];
    }
    printf("%s %llx\n", name, (unsigned long long)hash);
}

int main(void) {
#define WITH_ANY(name, ...) report(#name, name, 0);
#define WITHOUT_NAN(name, ...) report(#name, name, 1);
    ON_BITS(WITH_ANY)
    ON_NUMBERS(WITHOUT_NAN)
}
