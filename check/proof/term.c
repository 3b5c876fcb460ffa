/* The normal form of terms. Every rule here is an identity of 64-bit integers. */
#include "check/proof/term.h"

#include <stdlib.h>

enum { MOST_DEPTH = 200, MOST_FLATTENED = 256 };

typedef __int128 Wide;

static const uint64_t unit_factor = 1;

/* Ranges. */

static void set_range(Term *term, Wide low, Wide high) {
    bool fits = low >= INT64_MIN && high <= INT64_MAX;
    term->low = fits ? (int64_t)low : INT64_MIN;
    term->high = fits ? (int64_t)high : INT64_MAX;
}

static bool is_unbounded(const Term *term) {
    return term->low == INT64_MIN && term->high == INT64_MAX;
}

static bool is_truth(const Term *term) {
    return term->low >= 0 && term->high <= 1;
}

static void bound_sum(Term *sum) {
    Wide low = (int64_t)sum->offset, high = low;
    uint64_t ones = sum->offset, all = sum->offset;
    bool carries = false;
    for (uint32_t i = 0; i < sum->count; i++) {
        const Term *atom = sum->args[i];
        uint64_t factor = sum->factors[i];
        Wide a = (Wide)atom->low * (int64_t)factor, b = (Wide)atom->high * (int64_t)factor;
        if (high - low <= UINT64_MAX && low < (Wide)1 << 100 && low > -((Wide)1 << 100))
            low += MIN(a, b), high += MAX(a, b);
        else
            low = INT64_MIN, high = (Wide)INT64_MAX + 2;
        carries |= !is_power_of_two(factor) || (ones & atom->ones * factor);
        ones |= atom->ones * factor;
        all |= factor;
    }
    set_range(sum, low, high);
    sum->ones = carries ? ~low_bits(trailing_zeros(all)) : ones;
}

/* Narrows the range of `term`, which has covered the operands before `b`, to cover `b` too. */
static void bound_step(Term *term, const Term *b) {
    Wide low = term->low, high = term->high;
    Wide products[] = {low * b->low, low * b->high, high * b->low, high * b->high};
    uint64_t magnitudes = (uint64_t)(MAX(high, ~low) | MAX(b->high, ~b->low));
    Wide most = low_bits(bit_length(magnitudes));
    bool natural = low >= 0 && b->low >= 0;
    term->ones = term->op == IR_AND ? term->ones & b->ones : term->ones | b->ones;
    switch (term->op) {
    case IR_SMIN: set_range(term, MIN(low, b->low), MIN(high, b->high)); return;
    case IR_SMAX: set_range(term, MAX(low, b->low), MAX(high, b->high)); return;
    case IR_SELECT: set_range(term, MIN(low, b->low), MAX(high, b->high)); return;
    case IR_AND:
    case IR_OR:
    case IR_XOR: set_range(term, natural || (int64_t)term->ones >= 0 ? 0 : ~most, most); return;
    case IR_MUL:
        set_range(term, MIN(MIN(products[0], products[1]), MIN(products[2], products[3])),
                  MAX(MAX(products[0], products[1]), MAX(products[2], products[3])));
        break;
    case IR_SDIV:
        most = MAX(high, -low) / MAX(b->low, 1);
        set_range(term, natural ? 0 : -most, most);
        break;
    case IR_SREM:
        most = MIN(MAX(high, -low), MAX(MAX(b->high, -(Wide)b->low) - 1, 0));
        set_range(term, low >= 0 ? 0 : -most, most);
        break;
    case IR_ASHR: set_range(term, MIN(low, 0), MAX(high, 0)); break;
    default: set_range(term, INT64_MIN, INT64_MAX);
    }
    term->ones = UINT64_MAX;
}

/* Whether it is the greater of a number and its negative, which is at least 0. */
static bool is_magnitude(const Term *term) {
    if (term->op != IR_SMAX || term->count != 2 || term->low == INT64_MIN)
        return false;
    const Term *a = term->args[0], *b = term->args[1];
    bool opposite = a->atom_count == b->atom_count && a->offset + b->offset == 0;
    for (uint32_t i = 0; opposite && i < a->atom_count; i++)
        opposite = a->atoms[i] == b->atoms[i] && a->factors[i] + b->factors[i] == 0;
    return opposite;
}

static void bound(Term *term) {
    const Term *first = term->count ? term->args[term->op == IR_SELECT] : NULL;
    term->ones = UINT64_MAX;
    if (term->op == TERM_SUM) {
        bound_sum(term);
    } else if (term->op == TERM_SHIFT) {
        set_range(term, first->low >> term->detail, first->high >> term->detail);
        term->ones = (uint64_t)((int64_t)first->ones >> term->detail);
    } else if (term->op == TERM_LOW) {
        set_range(term, 0, term->ones = first->ones & low_bits(term->detail));
    } else if (term->op < TERM_SUM) {
        term->low = first->low, term->high = first->high, term->ones = first->ones;
        for (uint32_t i = 1 + (term->op == IR_SELECT); i < term->count; i++)
            bound_step(term, term->args[i]);
        if (is_magnitude(term))
            term->low = MAX(term->low, 0);
    } else if (term->op != TERM_UNKNOWN) {
        set_range(term, 0, 1);
    }
    if (term->low >= 0) {
        term->ones &= low_bits(bit_length(term->high));
        term->high = MIN(term->high, (int64_t)term->ones);
    }
}

/* Holding each term once. */

static bool same_term(const void *item, const void *key) {
    const Term *a = item, *b = key;
    bool same =
        a->op == b->op && a->count == b->count && a->detail == b->detail && a->offset == b->offset;
    for (uint32_t i = 0; same && i < a->count; i++)
        same = a->args[i] == b->args[i] && (a->op != TERM_SUM || a->factors[i] == b->factors[i]);
    return same;
}

static const Term *intern(Terms *t, Term key) {
    uint64_t hash = hash_mix(hash_mix(key.op, key.detail), key.offset);
    for (uint32_t i = 0; i < key.count; i++)
        hash = hash_mix(hash_mix(hash, key.args[i]->id), key.op == TERM_SUM ? key.factors[i] : 0);
    t->work += 1 + key.count;
    void **slot = table_slot(&t->arena, &t->table, hash, same_term, &key);
    Term *term = *slot;
    if (!term) {
        *slot = term = COPY_ARRAY(&t->arena, Term, &key, 1);
        bool is_sum = key.op == TERM_SUM;
        term->id = t->count++;
        term->args = COPY_ARRAY(&t->arena, const Term *, key.args, key.count);
        term->atoms = is_sum ? term->args : COPY_ARRAY(&t->arena, const Term *, &term, 1);
        term->factors =
            is_sum ? COPY_ARRAY(&t->arena, uint64_t, key.factors, key.count) : &unit_factor;
        term->atom_count = is_sum ? key.count : 1;
        bound(term);
    }
    return term->count && term->low == term->high ? term_const(t, term->low) : term;
}

static const Term *node(Terms *t, uint32_t op, uint64_t detail, const Term *const *args,
                        uint32_t count) {
    return intern(t, (Term){op, count, args, .detail = detail});
}

const Term *term_const(Terms *t, uint64_t number) {
    return intern(t, (Term){TERM_SUM, .offset = number});
}

const Term *term_unknown(Terms *t, uint64_t name, uint32_t bits, const Term *const *args,
                         uint32_t count) {
    Term key = {TERM_UNKNOWN, count, args, .detail = name};
    set_range(&key, 0, low_bits(bits));
    return intern(t, key);
}

int term_order(const void *a, const void *b) {
    uint32_t x = (*(const Term *const *)a)->id, y = (*(const Term *const *)b)->id;
    return (x > y) - (x < y);
}

/* Sums. */

typedef struct {
    uint32_t first; /* Its addends are on the stack from here up. */
    uint64_t offset;
} Sum;

static Sum open_sum(const Terms *t, uint64_t offset) {
    return (Sum){t->addends.count, offset};
}

static void add_to(Terms *t, Sum *sum, const Term *term, uint64_t factor) {
    sum->offset += term->offset * factor;
    for (uint32_t i = 0; i < term->atom_count; i++)
        VEC_PUSH(&t->arena, t->addends, {term->atoms[i], term->factors[i] * factor});
}

static uint64_t cut(uint64_t word, uint32_t bits, bool is_signed) {
    return is_signed ? (uint64_t)sign_extend(word, bits) : word & low_bits(bits);
}

/* The factors are cut to `bits` bits. */
static const Term *close_cut(Terms *t, Sum sum, uint32_t bits, bool is_signed) {
    uint32_t total = t->addends.count - sum.first;
    if (!total)
        return term_const(t, cut(sum.offset, bits, is_signed));
    Addend *addends = t->addends.items + sum.first;
    qsort(addends, total, sizeof *addends, term_order);
    t->atoms.count = t->factors.count = 0;
    for (uint32_t i = 0; i < total; i++) {
        uint64_t factor = cut(addends[i].factor, bits, is_signed);
        if (i + 1 < total && addends[i + 1].atom == addends[i].atom) {
            addends[i + 1].factor += addends[i].factor;
        } else if (factor) {
            VEC_PUSH(&t->arena, t->atoms, addends[i].atom);
            VEC_PUSH(&t->arena, t->factors, factor);
        }
    }
    t->addends.count = sum.first;
    t->work += total;
    sum.offset = cut(sum.offset, bits, is_signed);
    if (t->atoms.count == 1 && t->factors.items[0] == 1 && !sum.offset)
        return t->atoms.items[0];
    return intern(t, (Term){TERM_SUM, t->atoms.count, t->atoms.items, .factors = t->factors.items,
                            .offset = sum.offset});
}

static const Term *close_sum(Terms *t, Sum sum) {
    return close_cut(t, sum, 64, true);
}

static bool is_pair(const Term *term, uint32_t op) {
    return term->op == op && term->count == 2;
}

const Term *term_add(Terms *t, const Term *a, uint64_t factor, const Term *b) {
    Sum sum = open_sum(t, 0);
    add_to(t, &sum, a, 1);
    add_to(t, &sum, b, factor);
    if (factor == UINT64_MAX && is_pair(a, IR_SMAX) && is_pair(b, IR_SMIN) &&
        a->args[0] == b->args[0] && a->args[1] == b->args[1]) {
        /* The greater less the lesser is the absolute difference, whose sign is then known. */
        const Term *difference = term_add(t, a->args[0], UINT64_MAX, a->args[1]);
        if (difference->low != INT64_MIN) {
            t->addends.count = sum.first;
            return term_binary(t, IR_SMAX, difference, term_times(t, difference, UINT64_MAX));
        }
    }
    return close_sum(t, sum);
}

const Term *term_plus(Terms *t, const Term *a, uint64_t number) {
    Sum sum = open_sum(t, number);
    add_to(t, &sum, a, 1);
    return close_sum(t, sum);
}

const Term *term_times(Terms *t, const Term *a, uint64_t factor) {
    Sum sum = open_sum(t, 0);
    add_to(t, &sum, a, factor);
    return close_sum(t, sum);
}

const Term *term_not(Terms *t, const Term *truth) {
    return term_add(t, term_const(t, 1), UINT64_MAX, truth);
}

/* Cutting and shifting. */

/* Splits `a` into `*upper` times 2 to the `bits`, which is in the addends that are multiples of
 * that, and the rest, which it returns. */
static const Term *split(Terms *t, const Term *a, uint32_t bits, const Term **upper) {
    Sum sum = open_sum(t, (uint64_t)((int64_t)a->offset >> bits));
    for (uint32_t i = 0; i < a->atom_count; i++)
        if (trailing_zeros(a->factors[i]) >= bits)
            add_to(t, &sum, a->atoms[i], (uint64_t)((int64_t)a->factors[i] >> bits));
    *upper = close_sum(t, sum);
    return term_add(t, a, 0 - ((uint64_t)1 << bits), *upper);
}

/* Finds a place below bit `end` that no carry crosses, and splits there. Returns it, or 0. */
static uint32_t find_seam(Terms *t, const Term *a, uint32_t end, const Term **lower,
                          const Term **upper) {
    uint32_t seam = end;
    for (uint32_t i = 0; i < a->atom_count; i++)
        if (a->factors[i] % 2 == 0)
            seam = MIN(seam, trailing_zeros(a->factors[i]));
    if (seam == end)
        return 0;
    *lower = split(t, a, seam, upper);
    return (*lower)->low >= 0 && (*lower)->high >> seam == 0 ? seam : 0;
}

/* Unless `exact`, the highest `count` bits of the result may be anything. */
static const Term *shift(Terms *t, const Term *a, uint32_t count, bool exact) {
    const Term *upper = NULL, *lower = NULL, *above_seam = NULL, *shifted = NULL;
    if (!count)
        return a;
    const Term *rest = split(t, a, count, &upper);
    if (exact && (is_unbounded(a) || is_unbounded(rest)))
        rest = a, upper = term_const(t, 0);
    uint32_t seam =
        is_unbounded(rest) && exact ? 0 : find_seam(t, rest, count, &lower, &above_seam);
    if (rest->low >> count == rest->high >> count)
        shifted = term_const(t, (uint64_t)(rest->low >> count));
    else if (seam)
        shifted = shift(t, above_seam, count - seam, exact);
    else if (rest->op == TERM_LOW && t->depth < MOST_DEPTH) {
        t->depth++;
        shifted = term_view(t, shift(t, rest->args[0], count, true), rest->detail - count, false);
        t->depth--;
    } else if (rest->op == TERM_SHIFT)
        shifted = node(t, TERM_SHIFT, MIN(rest->detail + count, 63), rest->args, 1);
    else
        shifted = node(t, TERM_SHIFT, count, &rest, 1);
    return term_add(t, upper, 1, shifted);
}

const Term *term_shift(Terms *t, const Term *a, uint32_t count) {
    return shift(t, a, count, true);
}

static const Term *reduce_atom(Terms *t, const Term *atom, uint32_t bits) {
    const Term *const *args = atom->args, *result = NULL;
    switch (atom->op) {
    case TERM_LOW: return atom->detail >= bits ? term_reduce(t, args[0], bits) : atom;
    case TERM_SHIFT:
        if (atom->detail + bits > 64)
            return atom;
        return shift(t, term_reduce(t, args[0], atom->detail + bits), atom->detail, false);
    case IR_SELECT:
        result = term_reduce(t, args[1], bits);
        return term_select(t, args[0], result, term_reduce(t, args[2], bits));
    case IR_SHL: return term_binary(t, IR_SHL, term_reduce(t, args[0], bits), args[1]);
    case IR_MUL:
    case IR_AND:
    case IR_OR:
    case IR_XOR:
        result = is_truth(atom) ? atom : term_reduce(t, args[0], bits);
        for (uint32_t i = 1; !is_truth(atom) && i < atom->count; i++)
            result = term_binary(t, atom->op, result, term_reduce(t, args[i], bits));
        return result;
    default: return atom;
    }
}

const Term *term_reduce(Terms *t, const Term *a, uint32_t bits) {
    uint64_t key = (uint64_t)a->id << 7 | bits;
    const Term *result = table_get(&t->reduced, key);
    if (result || bits == 64 || t->depth >= MOST_DEPTH)
        return result ? result : a;
    t->depth++;
    Sum sum = open_sum(t, a->offset);
    for (uint32_t i = 0; i < a->atom_count; i++) {
        uint32_t unused = trailing_zeros(a->factors[i]);
        if (a->op != TERM_SUM)
            add_to(t, &sum, reduce_atom(t, a, bits), 1);
        else if (unused < bits)
            add_to(t, &sum, term_reduce(t, a->atoms[i], bits - unused), a->factors[i]);
    }
    result = close_cut(t, sum, bits, true);
    t->depth--;
    table_put(&t->arena, &t->reduced, key, result);
    return result;
}

/* The lowest bits of `a`, if its range lets a constant stand for the others; else NULL. */
static const Term *without_wrap(Terms *t, const Term *a, uint32_t bits) {
    return a->low >> bits == a->high >> bits ? term_plus(t, a, 0 - (a->low & ~low_bits(bits)))
                                             : NULL;
}

const Term *term_view(Terms *t, const Term *a, uint32_t bits, bool is_signed) {
    uint64_t half = (uint64_t)1 << (bits - 1);
    if (bits == 64 || (a->low >= (is_signed ? -(int64_t)half : 0) &&
                       a->high <= (int64_t)low_bits(bits - is_signed)))
        return a;
    if (is_signed)
        return term_plus(t, term_view(t, term_plus(t, a, half), bits, false), 0 - half);
    const Term *result = without_wrap(t, a, bits), *lower = NULL, *upper = NULL;
    if (result || (result = without_wrap(t, a = term_reduce(t, a, bits), bits)))
        return result;
    Sum sum = open_sum(t, 0);
    add_to(t, &sum, a, 1);
    if ((result = without_wrap(t, close_cut(t, sum, bits, false), bits)))
        return result;
    uint32_t seam = find_seam(t, a, bits, &lower, &upper);
    if (seam)
        return term_add(t, lower, (uint64_t)1 << seam, term_view(t, upper, bits - seam, false));
    return node(t, TERM_LOW, bits, &a, 1);
}

/* Other operations. */

static const Term *fold(Terms *t, uint32_t op, const Term *a, const Term *b) {
    IrOperation operation = ir_binary_operation(op, 64, 0);
    IrNumber args[] = {{a->offset, false}, {b->offset, false}}, result = {0};
    bool done = ir_evaluate(&operation, args, &result) == FOLD_DONE && !result.poison;
    return done ? term_const(t, result.bits) : node(t, op, 0, (const Term *[]){a, b}, 2);
}

/* An operation that commutes and associates has its operands sorted, and its constants folded. */
static const Term *regroup(Terms *t, uint32_t op, const Term *a, const Term *b) {
    const Term **args = NEW_ARRAY(
        &t->arena, const Term *, MIN(a->count, MOST_FLATTENED) + MIN(b->count, MOST_FLATTENED) + 3);
    const Term *constant = NULL, *pair[] = {a, b};
    uint32_t total = 0, count = 0;
    for (uint32_t n = 0; n < 2; n++) {
        bool opens = pair[n]->op == op && pair[n]->count < MOST_FLATTENED;
        for (uint32_t i = 0; i < (opens ? pair[n]->count : 1); i++) {
            const Term *arg = opens ? pair[n]->args[i] : pair[n];
            if (arg->atom_count)
                args[total++] = arg;
            else
                constant = constant ? fold(t, op, constant, arg) : arg;
        }
    }
    qsort((void *)args, total, sizeof *args, term_order);
    for (uint32_t i = 0; i < total; i++)
        if (op == IR_MUL || !count || args[count - 1] != args[i])
            args[count++] = args[i];
        else if (op == IR_XOR)
            count--;
    if (constant && (op != IR_XOR || constant->offset))
        args[count++] = constant;
    return count > 1 ? node(t, op, 0, args, count) : count ? args[0] : term_const(t, 0);
}

static const Term *multiply(Terms *t, const Term *a, const Term *b) {
    if (!b->atom_count)
        return term_times(t, a, b->offset);
    const Term *pair[] = {a, b};
    uint64_t factor = 1;
    for (uint32_t n = 0; n < 2; n++)
        if (pair[n]->atom_count == 1 && !pair[n]->offset)
            factor *= pair[n]->factors[0], pair[n] = pair[n]->atoms[0];

    for (uint32_t n = 0; n < 2; n++) { /* A sum gives up the power of two that divides it. */
        uint64_t all = pair[n]->offset;
        for (uint32_t i = 0; i < pair[n]->atom_count; i++)
            all |= pair[n]->factors[i];
        const Term *whole = pair[n];
        if (all % 2 == 0)
            split(t, whole, trailing_zeros(all), &pair[n]);
        factor <<= trailing_zeros(all);
    }
    return term_times(t, regroup(t, IR_MUL, pair[0], pair[1]), factor);
}

/* A constant mask keeps runs of bits, each of which is a field. */
static const Term *keep_fields(Terms *t, const Term *a, uint64_t mask) {
    const Term *result = term_const(t, 0);
    if (!(a->ones & ~mask))
        return a;
    while (mask) {
        uint32_t start = trailing_zeros(mask), width = trailing_zeros(~(mask >> start));
        const Term *field = term_view(t, shift(t, a, start, true), width, false);
        result = term_add(t, result, (uint64_t)1 << start, field);
        mask &= ~low_bits(start + width);
    }
    return result;
}

static const Term *bitwise(Terms *t, uint32_t op, const Term *a, const Term *b) {
    if (op == IR_AND && !b->atom_count)
        return keep_fields(t, a, b->offset);
    if (!(a->ones & b->ones))
        return op == IR_AND ? term_const(t, 0) : term_add(t, a, 1, b);
    if (op == IR_XOR && term_is(b, UINT64_MAX))
        return term_add(t, b, UINT64_MAX, a);
    if (!is_truth(a) || !is_truth(b))
        return regroup(t, op, a, b);
    if (op == IR_OR)
        return term_not(t, term_binary(t, IR_AND, term_not(t, a), term_not(t, b)));
    if (op == IR_XOR)
        return term_view(t, term_add(t, a, 1, b), 1, false);
    return a == term_not(t, b) ? term_const(t, 0) : regroup(t, op, a, b);
}

/* A clamp takes the maximum first. */
static const Term *extreme(Terms *t, uint32_t op, const Term *a, const Term *b) {
    if (a->high <= b->low || b->high <= a->low)
        return (a->high <= b->low) == (op == IR_SMIN) ? a : b;
    const Term *ceiling = is_pair(a, IR_SMIN) ? a->args[1] : a;
    if (op == IR_SMAX && !b->atom_count && !ceiling->atom_count)
        return extreme(t, IR_SMIN, regroup(t, IR_SMAX, a->args[0], b), ceiling);
    return regroup(t, op, a, b);
}

static const Term *less(Terms *t, const Term *a, const Term *b) {
    if (a == b || a->low >= b->high || a->high < b->low)
        return term_const(t, a != b && a->high < b->low);
    if (!a->atom_count)
        return term_not(t, less(t, b, term_const(t, a->offset + 1)));
    return node(t, TERM_LESS, 0, (const Term *[]){a, b}, 2);
}

const Term *term_binary(Terms *t, uint32_t op, const Term *a, const Term *b) {
    if (op == TERM_LESS)
        return less(t, a, b);
    if (!a->atom_count && (op == TERM_EITHER || ir_op_is(op, OP_COMMUTES)))
        SWAP(a, b);
    if (op == TERM_EITHER && (a == b || !b->atom_count))
        return term_is(b, 1) ? b : a;
    if (!a->atom_count && !b->atom_count)
        return fold(t, op, a, b);
    switch (op) {
    case IR_MUL: return multiply(t, a, b);
    case IR_AND:
    case IR_OR:
    case IR_XOR: return bitwise(t, op, a, b);
    case IR_SMIN:
    case IR_SMAX: return extreme(t, op, a, b);
    default: return node(t, op, 0, (const Term *[]){a, b}, 2);
    }
}

const Term *term_select(Terms *t, const Term *condition, const Term *yes, const Term *no) {
    if (!condition->atom_count || yes == no)
        return term_is(condition, 0) ? no : yes;
    if (condition->offset == 1 && condition->atom_count == 1 &&
        condition->factors[0] == UINT64_MAX) {
        condition = condition->atoms[0];
        SWAP(yes, no);
    }
    yes = yes->op == IR_SELECT && yes->args[0] == condition ? yes->args[1] : yes;
    no = no->op == IR_SELECT && no->args[0] == condition ? no->args[2] : no;
    const Term *step = term_add(t, yes, UINT64_MAX, no);
    if (!step->atom_count)
        return term_add(t, no, step->offset, condition);
    if (is_truth(yes) && is_truth(no) && (!yes->atom_count || !no->atom_count)) {
        const Term *fixed = no->atom_count ? yes : no,
                   *when = no->atom_count ? condition : term_not(t, condition);
        const Term *other = no->atom_count ? no : yes;
        return fixed->offset ? term_binary(t, IR_OR, when, other)
                             : term_binary(t, IR_AND, term_not(t, when), other);
    }
    return node(t, IR_SELECT, 0, (const Term *[]){condition, yes, no}, 3);
}

const Term *term_differ(Terms *t, const Term *a, const Term *b, uint32_t bits) {
    const Term *gap = a == b ? term_const(t, 0) : term_add(t, a, UINT64_MAX, b);
    if (term_is(term_reduce(t, gap, bits), 0))
        return term_const(t, 0);
    if (gap->atom_count && (int64_t)gap->factors[0] < 0)
        gap = term_times(t, gap, UINT64_MAX);
    if (bits < 64 &&
        (gap->low <= -(int64_t)low_bits(bits) - 1 || gap->high > (int64_t)low_bits(bits)))
        gap = term_view(t, gap, bits, false);
    if (gap->atom_count == 1 && gap->factors[0] == 1) { /* Its own range is lost if it wraps. */
        int64_t root = (int64_t)(0 - gap->offset);
        if (root < gap->atoms[0]->low || root > gap->atoms[0]->high)
            return term_const(t, 1);
    }
    if (gap->low > 0 || gap->high < 0 || is_truth(gap))
        return is_truth(gap) ? gap : term_const(t, 1);
    return term_not(t, node(t, TERM_ZERO, 0, &gap, 1));
}
