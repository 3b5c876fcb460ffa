/* Reads numbers. Unlike LLVM, it rounds any decimal to a float type, and never wraps an integer. */
#include <math.h>
#include <stdlib.h>

#include "base/bits.h"
#include "frontend/reader.h"

enum { MOST_WORDS = LIMIT_INT_BITS / 64 + 1 };

static _Noreturn void fail_to_fit(Reader *r, Span span, const IrType *type) {
    fail(r, span, "%.*s does not fit in %s", QUOTE(r, span), type_text(r, type));
}

static void negate(uint64_t *words, uint32_t count) {
    bool carry = true;
    for (uint32_t i = 0; i < count; i++) {
        words[i] = ~words[i] + carry;
        carry = carry && !words[i];
    }
}

/* Whether every bit from `first` up equals those of `fill`. */
static bool is_filled(const uint64_t *words, uint32_t count, uint32_t first, uint64_t fill) {
    for (uint32_t i = first / 64; i < count; i++)
        if ((words[i] ^ fill) >> (i == first / 64 ? first % 64 : 0))
            return false;
    return true;
}

IrValue *read_integer(Reader *r, Span span, const IrType *type) {
    const char *text = r->chars + span.start;
    bool negative = *text == '-', hexadecimal = *text == 'u' || *text == 's';
    uint64_t words[MOST_WORDS];
    uint32_t count = type->bits / 64 + 1;
    memset(words, 0, count * sizeof *words);
    for (uint32_t at = hexadecimal ? 3 : negative; at < span.length; at++) {
        unsigned __int128 carry =
            (unsigned)(text[at] <= '9' ? text[at] - '0' : (text[at] | ' ') - 'a' + 10);
        for (uint32_t i = 0; i < count; i++, carry >>= 64) {
            carry += (unsigned __int128)words[i] * (hexadecimal ? 16 : 10);
            words[i] = (uint64_t)carry;
        }
        if (carry || !is_filled(words, count, type->bits, 0))
            fail_to_fit(r, span, type);
    }
    if (*text == 's') { /* Its highest set bit is the sign. */
        uint32_t top = count - 1;
        while (top && !words[top])
            top--;
        for (uint32_t i = top; i < count && words[top]; i++)
            words[i] |= i == top ? ~low_bits(bit_length(words[i])) : UINT64_MAX;
    }
    if (negative && !is_filled(words, count, 0, 0)) {
        negate(words, count);
        if (!is_filled(words, count, type->bits - 1, UINT64_MAX))
            fail_to_fit(r, span, type);
    }
    return ir_const_words(r->module, type, words);
}

/* LLVM long wrote a float as the bits of the equal double. A NaN keeps the top of its payload. */
static bool narrow_double(uint64_t *bits) {
    double wide = float_from_bits(*bits, 64);
    uint64_t narrow = float_to_bits(wide, 32);
    bool exact = isnan(wide) ? !(*bits & low_bits(29)) : (float)wide == wide;
    *bits = isnan(wide) ? *bits >> 63 << 31 | 0x7f800000 | (*bits >> 29 & low_bits(23)) : narrow;
    return exact;
}

/* +qnan, -nan(0x5) or +snan(0x1). */
static bool read_nan(const char *text, uint32_t width, uint64_t *bits) {
    uint64_t quiet = (uint64_t)1 << (width == 32 ? 22 : 51);
    const char *digits = strchr(text, '(');
    uint64_t payload = digits ? strtoull(digits + 1, NULL, 16) : 0;
    bool signalling = text[1] == 's';
    uint64_t exponent = low_bits(width - 1) & ~(2 * quiet - 1);
    *bits = (uint64_t)(*text == '-') << (width - 1) | exponent | (signalling ? 0 : quiet) | payload;
    return payload < quiet && (payload || !signalling);
}

IrValue *read_float(Reader *r, Span span, const IrType *type) {
    const char *text = span_text(r, span);
    bool is_raw = *text == 'f', fits = false;
    uint64_t bits = 0;
    char *end = NULL;
    if (strstr(text, "nan")) {
        fits = read_nan(text, type->bits, &bits);
    } else if (is_raw || (text_starts_with(text, "0x") && !strpbrk(text, "pP"))) {
        const char *digits = text + 2 + is_raw;
        bits = strtoull(digits, &end, 16);
        fits = !*end && (size_t)(end - digits) <= (is_raw ? type->bits / 4 : 16);
        fits = fits && (is_raw || type->bits == 64 || narrow_double(&bits));
    } else {
        double number = type->bits == 32 ? strtof(text, &end) : strtod(text, &end);
        if (!*end && (!isinf(number) || strstr(text, "inf")))
            return ir_const_float(r->module, type, number);
    }
    if (!fits)
        fail_to_fit(r, span, type);
    return ir_const(r->module, type, bits);
}

static IrValue *read_digits(Reader *r, const char *digits, size_t count, const IrType *type) {
    return ir_const(r->module, type, strtoull(arena_string(&r->nodes, digits, count), NULL, 16));
}

/* 0xK has the sign and the exponent first. 0xL and 0xM have the low word first. */
IrValue *read_foreign_float(Reader *r, Span span, const IrType *type) {
    const char *digits = r->chars + span.start + strlen("0xK");
    if (!span_starts_with(r, span, "0x") || span.length <= strlen("0xK"))
        return NULL;
    size_t count = span.length - strlen("0xK");
    char kind = digits[-1];
    if ((kind == 'H' || kind == 'R') && count == 4 && type == ir_int_type(r->module, 16))
        return read_digits(r, digits, count, type);
    if (type != ir_int_vector(r->module, 64, 2) || count != (kind == 'K' ? 20 : 32))
        return NULL;

    IrValue *words[] = {read_digits(r, digits, count - 16, type->lane),
                        read_digits(r, digits + count - 16, 16, type->lane)};
    if (kind == 'K')
        SWAP(words[0], words[1]);
    return ir_const_elements(r->module, type, words);
}
