/* Works out linear forms, each value's once, with a stack in place of recursion.
 *
 * At 64 bits every sum wraps as an address does. A narrower one commutes with its extension only if
 * it cannot wrap: sext(i + 1) is sext(i) + 1 with nsw, and an index of its own without. */
#include "ir/analysis/linear.h"

#include "base/bits.h"

struct IrLinears {
    IrFunction *fn;
    Arena *arena;
    Table sums;
    const IrSum *empty;
    VEC(IrLinear) forms[2]; /* By signedness and value id. */
    VEC(IrTerm) stack;
};

static bool same_index(const IrTerm *a, const IrTerm *b) {
    return a->index == b->index && a->is_signed == b->is_signed;
}

static bool same_sum(const void *item, const void *key) {
    const IrSum *a = item, *b = key;
    bool same = a->root == b->root && a->term_count == b->term_count;
    for (uint32_t i = 0; same && i < a->term_count; i++)
        same = same_index(&a->terms[i], &b->terms[i]) && a->terms[i].scale == b->terms[i].scale;
    return same;
}

static const IrSum *intern(IrLinears *linears, IrSum *sum) {
    uint64_t hash = (uintptr_t)sum->root;
    for (uint32_t i = 0; i < sum->term_count; i++)
        hash = hash_mix(hash_mix(hash, sum->terms[i].index->id), sum->terms[i].scale);
    sum->id = linears->sums.count;
    void **slot = table_slot(linears->arena, &linears->sums, hash, same_sum, sum);
    if (!*slot)
        *slot = COPY_ARRAY(linears->arena, IrSum, sum, 1);
    return *slot;
}

IrLinears *ir_new_linears(IrFunction *fn, Arena *arena) {
    IrLinears *linears = NEW(arena, IrLinears);
    *linears = (IrLinears){.fn = fn, .arena = arena};
    linears->empty = intern(linears, &(IrSum){0});
    return linears;
}

static uint64_t term_rank(const IrTerm *term) {
    return 2 * (uint64_t)term->index->id + term->is_signed;
}

bool ir_add_terms(IrSum *sum, const IrSum *other, uint64_t scale) {
    for (uint32_t i = 0; i < other->term_count; i++) {
        IrTerm term = other->terms[i], *at = sum->terms, *end = at + sum->term_count;
        term.scale *= scale;
        while (at < end && !same_index(at, &term) && term_rank(at) <= term_rank(&term))
            at++;
        if (at < end && same_index(at, &term)) {
            at->scale += term.scale;
            if (!at->scale) {
                memmove(at, at + 1, (size_t)(end - at - 1) * sizeof *at);
                sum->term_count--;
            }
        } else if (term.scale) {
            if (sum->term_count++ == IR_MAX_TERMS)
                return false;
            memmove(at + 1, at, (size_t)(end - at) * sizeof *at);
            *at = term;
        }
    }
    return true;
}

static IrTerm term_of(IrValue *value, bool is_signed, uint64_t scale) {
    value = value->replacement ? ir_resolve(value) : value;
    return (IrTerm){value, is_signed && value->type->bits < 64, scale};
}

static uint64_t extended(const IrValue *constant, bool is_signed) {
    return is_signed ? (uint64_t)sign_extend(constant->bits, constant->type->bits) : constant->bits;
}

static IrLinearStep scaled(IrValue *x, bool is_signed, uint64_t scale) {
    return (IrLinearStep){{term_of(x, is_signed, scale)}, 1};
}

static IrLinearStep added(IrValue *x, IrValue *y, bool is_signed, uint64_t scale) {
    return (IrLinearStep){{term_of(x, is_signed, 1), term_of(y, is_signed, scale)}, 2};
}

IrLinearStep ir_linear_step(const IrValue *value, IrExtension extension) {
    bool is_signed = extension == EXTEND_SIGNED;
    if (value->arg_count == 0 || ir_is_constant(value))
        return (IrLinearStep){0};
    uint32_t bits = value->type->bits;
    IrValue *x = value->args[0], *y = value->args[value->arg_count - 1];
    switch (value->op) {
    case IR_GEP: return added(x, y, false, value->element->size);
    case IR_ZEXT: return scaled(x, value->flags & FLAG_NNEG, 1);
    case IR_SEXT:
        return extension != EXTEND_UNSIGNED || bits == 64 ? scaled(x, true, 1) : (IrLinearStep){0};
    case IR_OR: return value->flags & FLAG_DISJOINT ? added(x, y, is_signed, 1) : (IrLinearStep){0};
    default: break;
    }
    bool is_extended = extension != EXTEND_NONE && bits < 64;
    if (value->op == IR_XOR && ir_is_const(y, UINT64_MAX) && (is_signed || !is_extended))
        return added(y, x, is_signed, UINT64_MAX); /* ~x is -1 - x. */
    if (is_extended && !(value->flags & (is_signed ? FLAG_NSW : FLAG_NUW)))
        return (IrLinearStep){0};
    if (value->op == IR_ADD || value->op == IR_SUB)
        return added(x, y, is_signed, value->op == IR_ADD ? 1 : UINT64_MAX);
    if (value->op == IR_MUL && x->op == IR_CONST)
        SWAP(x, y);
    if (value->op == IR_MUL && y->op == IR_CONST)
        return scaled(x, is_signed, extended(y, is_signed));
    if (value->op == IR_SHL && y->op == IR_CONST && y->bits < bits)
        return scaled(x, is_signed, (uint64_t)1 << y->bits);
    return (IrLinearStep){0};
}

static IrLinear opaque(IrLinears *linears, IrTerm term) {
    IrValue *value = term.index;
    term.scale = 1;
    if (!ir_is_ptr(value->type) && value->op == IR_CONST)
        return (IrLinear){linears->empty, (int64_t)extended(value, term.is_signed)};
    if (!ir_is_ptr(value->type))
        return (IrLinear){intern(linears, &(IrSum){.terms = {term}, .term_count = 1}), 0};
    if (value->op != IR_ADDRESS)
        return (IrLinear){intern(linears, &(IrSum){.root = value}), 0};
    IrValue *start = ir_const_address(linears->fn->module, value->type, value->global, 0);
    return (IrLinear){intern(linears, &(IrSum){.root = start}), value->offset};
}

static IrLinear *memo(IrLinears *linears, IrTerm term) {
    __typeof__(linears->forms[0]) *forms = &linears->forms[term.is_signed];
    if (term.index->id >= forms->count) {
        uint32_t count = MAX(linears->fn->value_count, 2 * forms->count);
        IrLinear *grown = NEW_ARRAY(linears->arena, IrLinear, count);
        forms->items =
            forms->count ? memcpy(grown, forms->items, forms->count * sizeof *grown) : grown;
        forms->count = count;
    }
    return &forms->items[term.index->id];
}

/* Has no sum if the form has not been worked out yet. */
static IrLinear known(IrLinears *linears, IrTerm term) {
    return ir_is_constant(term.index) ? opaque(linears, term) : *memo(linears, term);
}

static IrLinear combine(IrLinears *linears, IrTerm whole, const IrLinearStep *step,
                        const IrLinear *forms) {
    uint64_t offset = 0;
    for (uint32_t i = 0; i < step->count; i++)
        offset += step->parts[i].scale * (uint64_t)forms[i].offset;
    if (step->count == 2 && forms[1].sum == linears->empty) /* By far the commonest case. */
        return (IrLinear){forms[0].sum, (int64_t)offset};
    bool fits = step->count > 0;
    IrSum sum = {.root = fits ? forms[0].sum->root : NULL};
    for (uint32_t i = 0; fits && i < step->count; i++)
        fits = ir_add_terms(&sum, forms[i].sum, step->parts[i].scale);
    return fits ? (IrLinear){intern(linears, &sum), (int64_t)offset} : opaque(linears, whole);
}

IrLinear ir_linear_form(IrLinears *linears, IrValue *value, bool is_signed) {
    IrTerm goal = term_of(value, is_signed, 1);
    IrLinear form = known(linears, goal);
    if (!form.sum)
        VEC_PUSH(linears->arena, linears->stack, goal);
    while (linears->stack.count) {
        IrTerm top = VEC_LAST(linears->stack);
        IrLinearStep step =
            ir_linear_step(top.index, top.is_signed ? EXTEND_SIGNED : EXTEND_UNSIGNED);
        if (linears->stack.count > 2 * linears->fn->value_count)
            step.count = 0; /* Unreachable code may use its own result. */
        IrLinear forms[2] = {0};
        uint32_t ready = 0;
        while (ready < step.count && (forms[ready] = known(linears, step.parts[ready])).sum)
            ready++;
        if (ready < step.count) {
            VEC_PUSH(linears->arena, linears->stack, step.parts[ready]);
            continue;
        }
        form = combine(linears, top, &step, forms);
        *memo(linears, VEC_POP(linears->stack)) = form;
    }
    return form;
}

static IrValue *build_term(IrBuilder *b, IrValue *total, IrValue *index, uint64_t scale) {
    if (!ir_is_ptr(total->type))
        return ir_binary(b, IR_ADD, total, ir_binary_const(b, IR_MUL, index, scale));
    /* The usual shape of an element's address is likely to be computed already. */
    if (scale <= 8 && is_power_of_two(scale))
        return ir_gep(b, total, index, ir_int_type(b->fn->module, 8 * (uint32_t)scale));
    return build_term(b, total, ir_binary_const(b, IR_MUL, index, scale), 1);
}

IrValue *ir_build_sum(IrBuilder *b, const IrSum *sum, int64_t offset) {
    const IrType *word = ir_int_type(b->fn->module, 64);
    IrValue *total = sum->root ? sum->root : ir_const(b->fn->module, word, 0);
    for (const IrTerm *term = sum->terms; term < sum->terms + sum->term_count; term++)
        total = build_term(b, total, ir_resize(b, term->index, 64, term->is_signed), term->scale);
    return offset ? build_term(b, total, ir_const(b->fn->module, word, (uint64_t)offset), 1)
                  : total;
}
