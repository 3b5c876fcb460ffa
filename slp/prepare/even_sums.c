/* Evens out long sums, so that all their terms look alike.
 *
 * A scalar optimizer narrows the first few partial sums, merges a bit's test with its shift, and
 * leaves recurrences such as `h = h * 31 + c` or Adler's `a += c; b += a` as chains. All of these
 * are a sum of leaves times constants. The constants are found by pushing a weight from the root
 * down to the leaves, and the sum is written again as a vector of leaves, scaled and reduced. */
#include "base/bits.h"
#include "ir/analysis/linear.h"
#include "ir/analysis/origin.h"
#include "ir/analysis/range.h"
#include "ir/analysis/uses.h"
#include "slp/prepare/prepare.h"

enum { LEAST_LEAVES = 8, MOST_LEAVES = 128, MOST_ROOTS = 8, STEPS_PER_INST = 12 };

/* The weight counts a value as it is, or extended to the width of the root. */
typedef struct {
    IrValue *value;
    uint64_t weight;
    IrOp extension;  /* ZEXT, SEXT, or 0 at the width of the root. */
    bool is_negated; /* The leaf is the opposite of a comparison. */
    uint64_t bit;    /* If not 0, the leaf is whether this one bit of the value is set. */
} Leaf;

typedef VEC(Leaf) Leaves;

typedef struct {
    IrFunction *fn;
    Arena arena;
    IrRanges ranges;
    IrUses uses;
    Leaf *pending; /* By value id. */
    int64_t budget;
    bool is_uneven; /* Of the sum at hand. */
} Sums;

/* An instruction under an extension, as a sum of its operands. */
static IrLinearStep step_of(Sums *s, const IrValue *inst, IrOp extension) {
    if (!inst->arg_count || ir_is_vector(inst->type) || !ir_has_range(inst))
        return (IrLinearStep){0};

    IrValue flagged = *inst;
    if (inst->op == IR_OR && ir_is_sum(&s->ranges, inst))
        flagged.flags |= FLAG_DISJOINT;
    if (!extension)
        return ir_linear_step(&flagged, EXTEND_NONE);
    return ir_linear_step(&flagged, extension == IR_SEXT ? EXTEND_SIGNED : EXTEND_UNSIGNED);
}

static bool is_linear(Sums *s, const IrValue *inst) {
    return step_of(s, inst, 0).count > 0;
}

/* Adds to the weight of an operand. One that is met under two extensions becomes two leaves. */
static void push(Sums *s, Leaves *leaves, const IrBlock *block, Leaf part, uint32_t *open) {
    Leaf *pending = &s->pending[part.value->id];
    if (part.value->block != block || (pending->value && pending->extension != part.extension)) {
        VEC_PUSH(&s->arena, *leaves, part);
        return;
    }
    s->is_uneven |= pending->value != NULL;
    *open += !pending->value;
    part.weight += pending->weight;
    *pending = part;
}

static void expand(Sums *s, Leaves *leaves, Leaf term, uint32_t *open) {
    const IrValue *inst = term.value;
    IrLinearStep step = step_of(s, inst, term.extension);
    if (!step.count)
        VEC_PUSH(&s->arena, *leaves, term);

    bool is_scaled = term.weight != 1 && term.weight != UINT64_MAX;
    s->is_uneven |= step.count == 2 && (term.extension || is_scaled);
    for (const IrTerm *part = step.parts; part < step.parts + step.count; part++) {
        Leaf leaf = {part->index, term.weight * part->scale,
                     .extension = ir_is_extension(inst) ? inst->op : term.extension};
        push(s, leaves, inst->block, leaf, open);
    }
}

/* Sees a leaf that is 0 or one other number as a flag, or as a test of a bit of its source. */
static void find_bit(Sums *s, Leaf *leaf) {
    IrValue *x = leaf->value;
    uint64_t bit = ~ir_range(&s->ranges, x).zeros & low_bits(x->type->bits), number = 0;
    bool negates = x->op == IR_SELECT && x->args[0]->op == IR_ICMP && ir_is_const(x->args[1], 0);
    if (x->op == IR_SELECT && ir_match_const(x->args[1 + negates], &number) &&
        ir_is_const(x->args[2 - negates], 0)) {
        number = leaf->extension == IR_SEXT ? (uint64_t)sign_extend(number, x->type->bits) : number;
        *leaf = (Leaf){x->args[0], leaf->weight * number, IR_ZEXT, negates, 0};
        return;
    }
    if (!is_power_of_two(bit) || ir_is_constant(x) || x->type->bits == 1 ||
        (x->op != IR_AND && x->op != IR_LSHR && x->op != IR_SHL))
        return;
    leaf->weight *= leaf->extension == IR_SEXT ? (uint64_t)sign_extend(bit, x->type->bits) : bit;
    IrField field = ir_trace_field(x, (IrField){.position = trailing_zeros(bit), .length = 1}, 0);
    if (field.source && !ir_is_vector(field.source->type)) {
        x = field.source;
        bit = (uint64_t)1 << field.position;
    }
    s->is_uneven |= x != leaf->value;
    *leaf = (Leaf){x, leaf->weight, IR_ZEXT, false, bit};
}

/* Walks back through the block, so that a value has all its weight when it is reached. */
static Leaves find_leaves(Sums *s, IrValue *root) {
    Leaves leaves = {0};
    uint32_t open = 0;
    push(s, &leaves, root->block, (Leaf){.value = root, .weight = 1}, &open);
    for (IrValue *inst = root; open; inst = inst->prev, s->budget--) {
        Leaf term = s->pending[inst->id];
        if (!term.value)
            continue;
        s->pending[inst->id] = (Leaf){0};
        open--;
        expand(s, &leaves, term, &open);
    }
    for (uint32_t i = 0; i < leaves.count; i++)
        find_bit(s, &leaves.items[i]);
    return leaves;
}

static bool are_alike(Leaf a, Leaf b) {
    return a.value && b.value && a.value->op == b.value->op && a.value->type == b.value->type &&
           a.extension == b.extension && !a.bit == !b.bit;
}

/* The sum of some like leaves. Few are added one by one. */
static IrValue *build_group(IrBuilder *b, const Leaf *group, uint32_t count, const IrType *type) {
    IrModule *module = b->fn->module;
    const IrType *lane = group->value->type;
    IrValue *weights[MOST_LEAVES], *bits[MOST_LEAVES];
    IrValue *terms = ir_poison(module, ir_vector_type(module, lane, count));
    for (uint32_t i = 0; i < count; i++) {
        IrValue *value = group[i].value;
        if (group[i].is_negated)
            value = ir_compare(b, ir_negate(value->predicate), value->args[0], value->args[1]);
        terms = count > 1 ? ir_insert_lane(b, terms, value, i) : value;
        weights[i] = ir_const(module, type, group[i].weight);
        bits[i] = ir_const(module, lane, group[i].bit);
    }
    if (group->bit) {
        IrValue *mask = count > 1 ? ir_const_elements(module, terms->type, bits) : bits[0];
        bool are_signs = ir_is_const(mask, (uint64_t)1 << (lane->bits - 1));
        terms = are_signs ? ir_is_negative(b, terms)
                          : ir_compare_const(b, ICMP_NE, ir_binary(b, IR_AND, terms, mask), 0);
    }
    terms = ir_resize(b, terms, type->bits, group->extension == IR_SEXT);
    if (count == 1)
        return ir_binary(b, IR_MUL, terms, weights[0]);
    terms = ir_binary(b, IR_MUL, terms, ir_const_elements(module, terms->type, weights));
    return ir_reduce(b, IR_ADD, terms);
}

static uint32_t count_alike(Leaves leaves, Leaf model) {
    uint32_t count = 0;
    VEC_EACH (leaf, leaves)
        count += are_alike(model, leaf);
    return count;
}

static void rebuild(Sums *s, IrValue *root, Leaves leaves) {
    IrBuilder b = ir_builder_before(s->fn, root);
    IrValue *sum = NULL;
    for (uint32_t last = leaves.count; last--;) {
        Leaf model = leaves.items[last], group[MOST_LEAVES] = {0};
        if (!model.value)
            continue;

        /* Backwards is the order of the block. */
        uint32_t count = 0, most = count_alike(leaves, model) >= LEAST_LEAVES ? MOST_LEAVES : 1;
        for (uint32_t i = last + 1; i-- && count < most;)
            if (are_alike(model, leaves.items[i])) {
                group[count++] = leaves.items[i];
                leaves.items[i].value = NULL;
            }
        IrValue *part = build_group(&b, group, count, root->type);
        sum = sum ? ir_binary(&b, IR_ADD, sum, part) : part;
    }
    sum->name = root->name;
    ir_replace(root, sum);
}

/* A sum whose value is needed as it is. */
static bool is_root(Sums *s, const IrValue *inst) {
    if ((inst->op != IR_ADD && inst->op != IR_SUB && inst->op != IR_OR && inst->op != IR_ZEXT) ||
        !is_linear(s, inst) || (inst->op == IR_ZEXT && !is_linear(s, inst->args[0])))
        return false;
    for (uint32_t n = 0; n < ir_use_count(&s->uses, inst); n++) {
        const IrValue *user = ir_user(&s->uses, inst, n);
        if (user->block != inst->block || !is_linear(s, user))
            return true;
    }
    return false;
}

typedef struct {
    IrValue *root;
    Leaves leaves;
} LongSum;

/* Where there are many long sums, they are better side by side, a lane each. */
static void even_out_block(Sums *s, IrBlock *block, SlpChanges *changes) {
    LongSum found[MOST_ROOTS];
    uint32_t count = 0;
    bool any_uneven = false;
    IR_EACH_INST (inst, block) {
        if (!is_root(s, inst))
            continue;
        s->is_uneven = false;
        Leaves leaves = find_leaves(s, inst);
        if (s->budget < 0)
            return;
        if (leaves.count < LEAST_LEAVES || leaves.count > 2 * MOST_LEAVES ||
            count_alike(leaves, leaves.items[leaves.count / 2]) < LEAST_LEAVES)
            continue;
        if (count == MOST_ROOTS)
            return;
        found[count++] = (LongSum){inst, leaves};
        any_uneven |= s->is_uneven;
    }
    for (uint32_t i = 0; any_uneven && i < count; i++) {
        slp_report(changes, (SlpChange){CHANGE_EVEN_SUM, found[i].root->span,
                                        .count = found[i].leaves.count});
        rebuild(s, found[i].root, found[i].leaves);
    }
}

void slp_even_out_sums(IrFunction *fn, SlpChanges *changes) {
    Sums s = {.fn = fn};
    s.ranges.arena = &s.arena;
    IR_EACH_BLOCK (block, fn) {
        uint32_t adds = 0;
        s.budget = 0;
        IR_EACH_INST (inst, block) {
            adds += inst->type->kind == TYPE_INT && (inst->op == IR_ADD || inst->op == IR_OR);
            s.budget += STEPS_PER_INST;
        }
        if (adds < LEAST_LEAVES - 1 || block->fallback)
            continue;
        if (!s.pending) {
            s.uses = ir_find_uses(fn, &s.arena);
            s.pending = NEW_ARRAY(&s.arena, Leaf, fn->value_count);
        }
        even_out_block(&s, block, changes);
    }
    arena_free(&s.arena);
}
