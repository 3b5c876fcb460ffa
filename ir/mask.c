/* Predicates and operations on shuffle masks.
 *
 * Most classes say that the defined entries lie on a line: entry `i` is lane `start + step * i` of
 * its source. They differ in the line, the length and the sources read. */
#include "ir/mask.h"

#include "base/bits.h"

static bool is_linear(const int32_t *mask, uint32_t length, uint32_t n, int64_t start,
                      int64_t step) {
    for (uint32_t i = 0; i < length; i++)
        if (mask[i] != MASK_UNDEF && (mask[i] < 0 || (uint32_t)mask[i] % n != start + step * i))
            return false;
    return true;
}

uint32_t ir_mask_find_invalid(const int32_t *mask, uint32_t length, uint32_t n) {
    uint32_t i = 0;
    while (i < length && mask[i] >= MASK_UNDEF && mask[i] < 2 * (int64_t)n)
        i++;
    return i;
}

uint32_t ir_mask_sources(const int32_t *mask, uint32_t length, uint32_t n) {
    uint32_t sources = 0;
    for (uint32_t i = 0; i < length; i++)
        if (mask[i] >= 0)
            sources |= (uint32_t)mask[i] < n ? MASK_READS_A : MASK_READS_B;
    return sources;
}

bool ir_mask_reads_one_source(const int32_t *mask, uint32_t length, uint32_t n) {
    uint32_t sources = ir_mask_sources(mask, length, n);
    return sources == MASK_READS_A || sources == MASK_READS_B;
}

bool ir_mask_is_undefined(const int32_t *mask, uint32_t length) {
    for (uint32_t i = 0; i < length; i++)
        if (mask[i] != MASK_UNDEF)
            return false;
    return true;
}

bool ir_mask_is_single_source(const int32_t *mask, uint32_t length, uint32_t n) {
    return length == n && ir_mask_reads_one_source(mask, length, n);
}

bool ir_mask_is_identity(const int32_t *mask, uint32_t length, uint32_t n) {
    return length == n && is_linear(mask, length, n, 0, 1) &&
           ir_mask_reads_one_source(mask, length, n);
}

bool ir_mask_is_select(const int32_t *mask, uint32_t length, uint32_t n) {
    return length == n && ir_mask_sources(mask, length, n) == MASK_READS_BOTH &&
           is_linear(mask, length, n, 0, 1);
}

bool ir_mask_is_reverse(const int32_t *mask, uint32_t length, uint32_t n) {
    return n >= 2 && ir_mask_is_single_source(mask, length, n) &&
           is_linear(mask, length, n, n - 1, -1);
}

bool ir_mask_is_zero_splat(const int32_t *mask, uint32_t length, uint32_t n) {
    return ir_mask_is_single_source(mask, length, n) && is_linear(mask, length, n, 0, 0);
}

bool ir_mask_is_transpose(const int32_t *mask, uint32_t length, uint32_t n) {
    if (length != n || n < 2 || !is_power_of_two(n) || (mask[0] != 0 && mask[0] != 1))
        return false;
    for (uint32_t i = 1; i < length; i++)
        if (mask[i] != (i == 1 ? mask[0] + (int32_t)n : mask[i - 2] + 2))
            return false;
    return true;
}

/* `base` is the first index of the source that stays in place. */
static bool inserts_into(const int32_t *mask, uint32_t n, uint32_t base, uint32_t *count,
                         uint32_t *at) {
    uint32_t first = n, last = 0;
    for (uint32_t i = 0; i < n; i++) {
        if (mask[i] == MASK_UNDEF || mask[i] == (int32_t)(base + i))
            continue;
        first = MIN(first, i);
        last = i;
    }
    if (first == n)
        return false;
    for (uint32_t i = first; i <= last; i++)
        if (mask[i] != MASK_UNDEF && mask[i] != (int32_t)(n - base + i - first))
            return false;
    *count = last - first + 1;
    *at = first;
    return true;
}

bool ir_mask_is_insert(const int32_t *mask, uint32_t length, uint32_t n, uint32_t *count,
                       uint32_t *at) {
    return length == n && ir_mask_sources(mask, length, n) == MASK_READS_BOTH &&
           (inserts_into(mask, n, 0, count, at) || inserts_into(mask, n, n, count, at));
}

bool ir_mask_is_padding(const int32_t *mask, uint32_t length, uint32_t n) {
    return length > n && ir_mask_is_identity(mask, n, n) &&
           ir_mask_is_undefined(mask + n, length - n);
}

bool ir_mask_is_prefix(const int32_t *mask, uint32_t length, uint32_t n) {
    uint32_t offset;
    return ir_mask_is_extract(mask, length, n, &offset) && offset == 0;
}

bool ir_mask_is_extract(const int32_t *mask, uint32_t length, uint32_t n, uint32_t *offset) {
    if (length >= n || !ir_mask_reads_one_source(mask, length, n))
        return false;
    uint32_t first = 0;
    while (mask[first] < 0)
        first++;
    int64_t start = (int64_t)((uint32_t)mask[first] % n) - first;
    if (start < 0 || start + length > n || !is_linear(mask, length, n, start, 1))
        return false;
    *offset = (uint32_t)start;
    return true;
}

bool ir_mask_is_concat(const int32_t *mask, uint32_t length, uint32_t n) {
    return length == 2 * n && ir_mask_is_identity(mask, length, length);
}

bool ir_shuffle_is_concat(const IrValue *shuffle) {
    return !ir_is_undefined(shuffle->args[0]) && !ir_is_undefined(shuffle->args[1]) &&
           ir_mask_is_concat(shuffle->mask, shuffle->type->lanes, shuffle->args[0]->type->lanes);
}

bool ir_mask_replicates(const int32_t *mask, uint32_t length, uint32_t n) {
    if (length < n || length % n)
        return false;
    for (uint32_t i = 0; i < length; i++)
        if (mask[i] != MASK_UNDEF && mask[i] != (int32_t)(i / (length / n)))
            return false;
    return true;
}

bool ir_mask_is_replication(const int32_t *mask, uint32_t length, uint32_t *factor,
                            uint32_t *lanes) {
    for (uint32_t n = 1; n <= length; n++) {
        if (ir_mask_replicates(mask, length, n)) {
            *factor = length / n;
            *lanes = n;
            return true;
        }
    }
    return false;
}

void ir_mask_commute(int32_t *out, const int32_t *mask, uint32_t length, uint32_t n) {
    for (uint32_t i = 0; i < length; i++)
        out[i] = mask[i] < 0 ? mask[i] : (int32_t)(((uint32_t)mask[i] + n) % (2 * n));
}

void ir_mask_narrow(int32_t *out, const int32_t *mask, uint32_t length, uint32_t factor) {
    for (uint32_t i = length; i-- > 0;) {
        int32_t entry = mask[i];
        for (uint32_t part = 0; part < factor; part++)
            out[i * factor + part] = entry < 0 ? entry : entry * (int32_t)factor + (int32_t)part;
    }
}

static bool widen_pair(int32_t low, int32_t high, int32_t *wide) {
    if (low < 0 && high < 0) {
        *wide = low == MASK_ZERO || high == MASK_ZERO ? MASK_ZERO : MASK_UNDEF;
        return true;
    }
    *wide = MAX(low, high) / 2;
    return (low == MASK_UNDEF || low == 2 * *wide) && (high == MASK_UNDEF || high == 2 * *wide + 1);
}

bool ir_mask_widen(int32_t *out, const int32_t *mask, uint32_t length, uint32_t n) {
    if (length % 2 || n % 2)
        return false;
    int32_t wide;
    for (uint32_t i = 0; i < length; i += 2)
        if (!widen_pair(mask[i], mask[i + 1], &wide))
            return false;
    for (uint32_t i = 0; i < length; i += 2)
        widen_pair(mask[i], mask[i + 1], &out[i / 2]);
    return true;
}

void ir_mask_compose(int32_t *out, const int32_t *first, uint32_t first_length,
                     const int32_t *second, uint32_t second_length) {
    for (uint32_t i = 0; i < second_length; i++) {
        int32_t entry = second[i];
        out[i] = entry < 0 ? entry : (uint32_t)entry < first_length ? first[entry] : MASK_UNDEF;
    }
}

void ir_mask_invert(int32_t *out, const int32_t *mask, uint32_t length) {
    for (uint32_t i = 0; i < length; i++)
        out[i] = MASK_UNDEF;
    for (uint32_t i = 0; i < length; i++)
        if (mask[i] >= 0)
            out[mask[i]] = (int32_t)i;
}

const char *ir_mask_text(Arena *arena, const int32_t *mask, uint32_t length) {
    Text text = {0};
    for (uint32_t i = 0; i < length; i++) {
        text_add(&text, i ? "," : "");
        if (mask[i] < 0)
            text_char(&text, mask[i] == MASK_ZERO ? 'z' : 'u');
        else
            text_int(&text, mask[i]);
    }
    return text_finish(&text, arena);
}
