/* Arithmetic on the bits of a word. */
#ifndef BASE_BITS_H
#define BASE_BITS_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* A word with its lowest `count` bits set; all of them from 64 up. */
static inline uint64_t low_bits(uint32_t count) {
    return count >= 64 ? UINT64_MAX : ((uint64_t)1 << count) - 1;
}
/* Reads the lowest `bits` bits, 1 to 64, as a signed number. */
static inline int64_t sign_extend(uint64_t word, uint32_t bits) {
    return (int64_t)(word << (64 - bits)) >> (64 - bits);
}
/* How many bits an unsigned number needs; 0 for 0. */
static inline uint32_t bit_length(uint64_t word) {
    return word ? 64 - (uint32_t)__builtin_clzll(word) : 0;
}
static inline uint32_t trailing_zeros(uint64_t word) {
    return word ? (uint32_t)__builtin_ctzll(word) : 64;
}
static inline bool is_power_of_two(uint64_t word) {
    return word && !(word & (word - 1));
}
static inline uint64_t next_power_of_two(uint64_t word) {
    return word <= 1 ? 1 : (uint64_t)1 << bit_length(word - 1);
}
static inline uint64_t round_up(uint64_t number, uint64_t step) {
    return (number + step - 1) / step * step;
}

/* The value of a float of 32 or 64 bits, and the converse, which rounds. */
static inline double float_from_bits(uint64_t word, uint32_t bits) {
    float single = 0;
    double number = 0;
    memcpy(&single, &word, sizeof single);
    memcpy(&number, &word, sizeof number);
    return bits == 32 ? single : number;
}

static inline uint64_t float_to_bits(double number, uint32_t bits) {
    float single = (float)number;
    uint64_t word = 0;
    memcpy(&word, bits == 32 ? (void *)&single : (void *)&number, bits / 8);
    return word;
}

#endif
