/* Terminators: jumps, branches, and switches as trees of compares over jump tables. */
#include <stdlib.h>

#include "base/sort.h"
#include "x86/select/scalar.h"

enum {
    MIN_TABLE_RANGES = 4,
    MAX_ENTRIES_PER_RANGE = 10,
    MAX_CHAIN = 3,      /* So many ranges are tried in turn rather than halved. */
    MAX_SPLIT_DEPTH = 3 /* Of `&&` and `||` that become separate branches. */
};

/* The values from `low` to `high`, read as signed numbers. */
typedef struct {
    int64_t low, high;
    X86Block *target;
} Range;

typedef struct {
    X86Reg value;
    uint32_t size;
    X86Block *otherwise;
    bool is_exhaustive;
} Switch;

static void jump(X86Selector *s, X86Block *from, X86Block *to) {
    X86Inst *inst = x86_new_inst(s->fn, X86_JUMP, 0, 0);
    inst->origin = s->origin;
    x86_insert(from, NULL, inst);
    x86_add_edge(s->fn, from, to);
}

static void branch(X86Selector *s, X86Condition condition, X86Block *yes, X86Block *no,
                   float odds) {
    x86_add_inst(s, X86_BRANCH, 0, 0, 0, 0, 0)->condition = condition;
    s->block->odds = odds;
    x86_add_edge(s->fn, s->block, yes);
    x86_add_edge(s->fn, s->block, no);
}

static X86Block *extra_block(X86Selector *s) {
    return x86_new_block(s->fn, s->block->source, true);
}

/* On the edge where `x == c` holds, `x` can stand for `c`, and often is in the right place. */
static IrValue *value_on_edge(const IrValue *terminator, const IrBlock *to, IrValue *value) {
    const IrValue *test = terminator->op == IR_BRANCH ? terminator->args[0] : NULL;
    if (!test || test->op != IR_ICMP || test->args[1] != value || value->op != IR_CONST ||
        test->args[0]->op == IR_LOAD)
        return value;

    IrBlock *const *succs = terminator->block->succs.items;
    bool is_equal = test->predicate == (to == succs[0] ? ICMP_EQ : ICMP_NE);
    return is_equal && succs[0] != succs[1] ? test->args[0] : value;
}

/* Gives the phis of each successor their operands. A terminator may take several branches to one
 * successor, so these meet in a landing block, which is its one predecessor from here. */
static void prepare_edges(X86Selector *s, const IrValue *terminator) {
    X86BlockState *states = s->scalars->blocks;
    VEC_EACH (edge, states[terminator->block->id].edges) {
        X86Block *to = states[edge.to->id].landing = states[edge.to->id].start;
        if (edge.to->preds.count == 1)
            continue;
        IR_EACH_PHI (phi, edge.to) {
            IrValue *operand = value_on_edge(terminator, edge.to, phi->args[edge.index]);
            if (ir_is_undefined(operand))
                continue;
            const X86Reg *from = x86_parts(s, operand), *into = x86_known_parts(s, phi);
            for (uint32_t i = 0, count = x86_part_count(phi->type); i < count; i++)
                x86_def(s->fn, into[i])->uses[USE_A + to->preds.count] = from[i];
        }
        if (terminator->op != IR_JUMP)
            jump(s, states[edge.to->id].landing = extra_block(s), to);
    }
}

static X86Block *landing(const X86Selector *s, const IrValue *terminator, uint32_t index) {
    return s->scalars->blocks[terminator->block->succs.items[index]->id].landing;
}

/* Whether `value` is `first && second` or `first || second`, of which `first` is args[0]. */
static bool match_logic(const IrValue *value, bool *is_or, IrValue **second) {
    bool is_select = value->op == IR_SELECT;
    *is_or = value->op == IR_OR || (is_select && ir_is_const(value->args[1], 1));
    if (!*is_or && value->op != IR_AND && !(is_select && ir_is_const(value->args[2], 0)))
        return false;
    *second = value->args[is_select && *is_or ? 2 : 1];
    return true;
}

/* Pointers and numbers are seldom equal. */
static float guess_odds(const IrValue *condition) {
    if (!x86_is_compare(condition))
        return 0.5F;
    IrPredicate predicate = condition->predicate;
    if (predicate == ICMP_EQ || predicate == FCMP_OEQ || predicate == FCMP_UNO ||
        (predicate == ICMP_SLT && ir_is_const(condition->args[1], 0)))
        return 0.375F;
    bool is_usual = predicate == ICMP_SGT && (ir_is_const(condition->args[1], 0) ||
                                              ir_is_const(condition->args[1], UINT64_MAX));
    return is_usual || predicate == ICMP_NE || predicate == FCMP_UNE ? 0.625F : 0.5F;
}

/* Whether a compare can be selected in an extra block: its operands have their registers. */
static bool is_ready_compare(const X86Selector *s, const IrValue *value) {
    if (!x86_is_compare(value))
        return false;
    for (uint32_t i = 0; i < 2; i++)
        if (value->args[i]->op != IR_CONST && !x86_known_parts(s, value->args[i]))
            return false;
    return true;
}

/* `odds` is 0 if nothing is known. */
static void branch_on(X86Selector *s, IrValue *condition, X86Block *yes, X86Block *no, float odds,
                      int depth) {
    bool is_or;
    IrValue *second;
    if (depth < MAX_SPLIT_DEPTH && x86_has_one_use(s, condition) &&
        condition->block == s->block->source && match_logic(condition, &is_or, &second) &&
        is_ready_compare(s, second)) {
        X86Block *next = extra_block(s);
        float first_odds = odds == 0 ? (is_or ? 0.25F : 0.75F) : is_or ? odds / 2 : (1 + odds) / 2;
        branch_on(s, condition->args[0], is_or ? yes : next, is_or ? next : no, first_odds,
                  depth + 1);
        s->block = next;
        condition = second;
    }
    branch(s, x86_test(s, condition), yes, no, odds == 0 ? guess_odds(condition) : odds);
}

static X86Reg distance_from(X86Selector *s, const Switch *sw, int64_t low) {
    return x86_add_constant(s, sw->size, sw->value, sign_extend(-(uint64_t)low, sw->size * 8));
}

static uint64_t extent(const Range *first, const Range *last) {
    return (uint64_t)last->high - (uint64_t)first->low;
}

/* Leaves for the default unless the value lies within the ranges, and returns its index there. */
static X86Reg check_bounds(X86Selector *s, const Switch *sw, const Range *ranges, uint32_t count) {
    X86Reg index = distance_from(s, sw, ranges[0].low);
    if (!sw->is_exhaustive) {
        X86Block *inside = extra_block(s);
        x86_op_number(s, X86_CMP, sw->size, index, extent(ranges, &ranges[count - 1]));
        branch(s, CC_A, sw->otherwise, inside, 0.125F);
        s->block = inside;
    }
    return x86_extend_reg(s, index, sw->size * 8, false, 8);
}

static uint32_t table_successor(X86Selector *s, Table *known, X86Block *target) {
    uint32_t **index = (uint32_t **)table_at(s->arena, known, (uintptr_t)target);
    if (!*index) {
        *index = COPY_ARRAY(s->arena, uint32_t, &s->block->succs.count, 1);
        x86_add_edge(s->fn, s->block, target);
    }
    return **index;
}

static void jump_to_entry(X86Selector *s, X86Reg index) {
    X86Reg table =
        x86_address_constant(s, X86_LEA, (X86Place){.anchor = AT_TABLE, .block = s->block});
    x86_memory_op(s, X86_JUMP_THROUGH, 8, (X86Address){table, index, {.scale = 8}}, 0, 0);
}

static void jump_through_table(X86Selector *s, const Switch *sw, const Range *ranges,
                               uint32_t count) {
    X86Reg index = check_bounds(s, sw, ranges, count);
    Table known = {0};
    table_successor(s, &known, sw->otherwise);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t target = table_successor(s, &known, ranges[i].target);
        while (s->block->table.count < (uint64_t)ranges[i].low - (uint64_t)ranges[0].low)
            VEC_PUSH(&s->fn->arena, s->block->table, 0);
        while (s->block->table.count <= extent(ranges, &ranges[i]))
            VEC_PUSH(&s->fn->arena, s->block->table, target);
    }
    jump_to_entry(s, index);
}

/* Tests one bit of a mask, if the ranges are close together and all lead to one place. */
static bool test_membership(X86Selector *s, const Switch *sw, const Range *ranges, uint32_t count) {
    uint64_t members = 0;
    if (count < MAX_CHAIN || extent(ranges, &ranges[count - 1]) >= 64)
        return false;
    for (uint32_t i = 0; i < count; i++) {
        if (ranges[i].target != ranges[0].target)
            return false;
        members |= low_bits((uint32_t)extent(&ranges[i], &ranges[i]) + 1)
                   << (ranges[i].low - ranges[0].low);
    }
    X86Reg index = check_bounds(s, sw, ranges, count);
    x86_op(s, X86_BT, 8, x86_int_constant(s, members), index);
    branch(s, CC_B, ranges[0].target, sw->otherwise, 0.5F);
    return true;
}

/* Each call halves the ranges, so the depth is logarithmic. */
static void decide(X86Selector *s, const Switch *sw, const Range *ranges, uint32_t count) {
    if (test_membership(s, sw, ranges, count))
        return;
    if (count >= MIN_TABLE_RANGES && !(s->fn->ir->signature->attributes & ATTR_NO_JUMP_TABLES) &&
        extent(ranges, &ranges[count - 1]) < (uint64_t)count * MAX_ENTRIES_PER_RANGE) {
        jump_through_table(s, sw, ranges, count);
    } else if (count > MAX_CHAIN) {
        X86Block *below = extra_block(s), *above = extra_block(s);
        x86_op_number(s, X86_CMP, sw->size, sw->value, ranges[count / 2].low);
        branch(s, CC_L, below, above, 0.5F);
        s->block = below;
        decide(s, sw, ranges, count / 2);
        s->block = above;
        decide(s, sw, ranges + count / 2, count - count / 2);
    } else {
        for (uint32_t i = 0; i < count; i++) {
            const Range *range = &ranges[i];
            bool is_single = range->low == range->high;
            X86Block *next = i + 1 < count ? extra_block(s) : sw->otherwise;
            x86_op_number(s, X86_CMP, sw->size,
                          is_single ? sw->value : distance_from(s, sw, range->low),
                          is_single ? (uint64_t)range->low : extent(range, range));
            branch(s, is_single ? CC_E : CC_BE, range->target, next, 1 / (float)(count - i + 1));
            s->block = i + 1 < count ? next : s->block;
        }
    }
}

static int by_low(const void *a, const void *b) {
    const Range *x = a, *y = b;
    return ORDER(x->low, y->low);
}

static void select_wide_switch(X86Selector *s, IrValue *inst) {
    for (uint32_t i = 1; i < inst->arg_count; i++) {
        X86Block *next = extra_block(s);
        branch(s, x86_compare(s, ICMP_EQ, inst->args[0], inst->args[i]), landing(s, inst, i), next,
               0.25F);
        s->block = next;
    }
    jump(s, s->block, landing(s, inst, 0));
}

/* The constant array of labels, which are numbers, that `address` points into; or NULL. */
static const IrValue *table_of_labels(const IrValue *address) {
    const IrValue *base = address->op == IR_GEP ? address->args[0] : NULL;
    if (!base || base->op != IR_ADDRESS || base->offset || address->element->size != 8)
        return NULL;

    const IrGlobal *global = base->global;
    const IrValue *labels = global->initializer;

    if (!global->constant || !ir_is_internal(global) || !labels || labels->op != IR_ELEMENTS)
        return NULL;
    for (uint32_t i = 0; i < labels->arg_count; i++)
        if (labels->args[i]->op != IR_CONST || labels->args[i]->type->bits != 64)
            return NULL;
    return labels;
}

/* `goto *labels[i]` takes a jump table in the order of `labels`, which then need not be read. */
static bool jump_by_index(X86Selector *s, const IrValue *inst) {
    const IrValue *load = x86_loaded_label(inst);
    const IrValue *labels = load ? table_of_labels(load->args[0]) : NULL;
    if (!labels || labels->arg_count > (uint64_t)inst->arg_count * MAX_ENTRIES_PER_RANGE)
        return false;

    Table known = {0}, targets = {0};
    table_successor(s, &known, landing(s, inst, 0));
    for (uint32_t i = 1; i < inst->arg_count; i++) {
        table_successor(s, &known, landing(s, inst, i));
        table_put(s->arena, &targets, inst->args[i]->bits, landing(s, inst, i));
    }
    for (uint32_t i = 0; i < labels->arg_count; i++) {
        X86Block *target = table_get(&targets, labels->args[i]->bits);
        VEC_PUSH(&s->fn->arena, s->block->table, target ? table_successor(s, &known, target) : 0);
    }
    jump_to_entry(s, x86_reg(s, load->args[0]->args[1]));
    return true;
}

static void select_switch(X86Selector *s, IrValue *inst) {
    if (jump_by_index(s, inst))
        return;

    const IrType *type = inst->args[0]->type;
    Switch sw = {.size = x86_size_of(type),
                 .otherwise = landing(s, inst, 0),
                 .is_exhaustive = inst->block->succs.items[0]->first->op == IR_UNREACHABLE};
    /* A narrow value comes with zeros above it more often than with its sign. */
    bool is_signed = type->bits == sw.size * 8;
    sw.value = x86_extended(s, inst->args[0], false, sw.size);
    Range *ranges = NEW_ARRAY(s->arena, Range, inst->arg_count);
    uint32_t count = 0, merged = 0;
    for (uint32_t i = 1; i < inst->arg_count; i++) {
        int64_t number = sign_extend(inst->args[i]->bits, is_signed ? type->bits : 64);
        if (landing(s, inst, i) != sw.otherwise)
            ranges[count++] = (Range){number, number, landing(s, inst, i)};
    }
    qsort(ranges, count, sizeof *ranges, by_low);
    for (uint32_t i = 0; i < count; i++) {
        if (merged && ranges[merged - 1].target == ranges[i].target &&
            ranges[merged - 1].high + 1 == ranges[i].low)
            ranges[merged - 1].high++;
        else
            ranges[merged++] = ranges[i];
    }
    if (merged)
        decide(s, &sw, ranges, merged);
    else
        jump(s, s->block, sw.otherwise);
}

void x86_select_branch(X86Selector *s, IrValue *terminator) {
    if (terminator->op == IR_UNREACHABLE) {
        x86_op(s, X86_UNREACHABLE, 0, 0, 0);
        return;
    }
    prepare_edges(s, terminator);
    X86Block *first = landing(s, terminator, 0);
    if (terminator->op == IR_SWITCH && x86_is_wide(terminator->args[0]->type)) {
        select_wide_switch(s, terminator);
    } else if (terminator->op == IR_SWITCH) {
        select_switch(s, terminator);
    } else if (terminator->op == IR_JUMP || first == landing(s, terminator, 1)) {
        jump(s, s->block, first);
    } else {
        static const float odds[] = {0, X86_RARE, 1 - X86_RARE};
        /* Each part of an unpredictable condition would be mispredicted on its own. */
        int depth = terminator->flags & FLAG_UNPREDICTABLE ? MAX_SPLIT_DEPTH : 0;
        branch_on(s, terminator->args[0], first, landing(s, terminator, 1),
                  odds[terminator->block->unlikely], depth);
    }
}
