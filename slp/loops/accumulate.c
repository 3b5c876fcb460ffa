/* Moves the sum across lanes from each step of a loop to after the loop.
 *
 *   s = s * 31 + reduce(v)     becomes     s = s * 31;  S = S * 31 + v;  and later  s + reduce(S)
 *
 * The *web* of a phi is the sums and constant multiples that lead to its next value. Each is split
 * into a scalar part and a vector part whose lanes add up to the rest. This runs after the idioms,
 * which have by then shortened `v` with dot products. "Sum" is any associative operation. */
#include "slp/loops/accumulate.h"

#include <math.h>

#include "base/bits.h"
#include "ir/analysis/loop.h"
#include "ir/analysis/range.h"
#include "ir/analysis/uses.h"
#include "ir/transform/edges.h"
#include "slp/extend/extend.h"

enum { LARGEST_WEB = 64, SLOW_REGISTERS = 4, MOST_WHOLE_REGISTERS = 8 };

typedef struct {
    IrFunction *fn;
    Arena *arena;
    IrCfg cfg;
    IrUses uses;
    IrRanges ranges;
    uint32_t vector_bits, block_count;
    bool *is_done; /* By id. */
    Table wholes;  /* The phis that webs of fields share. */
} Accumulator;

typedef struct {
    const IrLoop *loop;
    IrOp op;
    uint32_t flags;
    const IrType *type; /* Of the vector parts. */
    IrValue *neutral;   /* A scalar that changes no result. */
    IrValues members, leaves;
    const IrValue
        *field;    /* If set, the vector parts hold whole records, and this picks from them. */
    Table vectors; /* By id: the vector part. */
} Web;

static bool is_inside(const Accumulator *a, const Web *web, const IrBlock *block) {
    return block && block->id < a->block_count && ir_loop_contains(&a->cfg, web->loop, block);
}

static bool contains(const IrValues *values, const IrValue *value) {
    VEC_EACH (other, *values)
        if (other == value)
            return true;
    return false;
}

static bool is_number(const IrType *type) {
    return slp_is_lane_type(type) && type->bits > 1;
}

static IrOp sum_op(const IrValue *value) {
    bool scales = (value->op == IR_MUL || value->op == IR_SHL) && value->args[1]->op == IR_CONST;
    bool is_disjoint = value->op == IR_OR && (value->flags & FLAG_DISJOINT);
    if (scales || is_disjoint)
        return IR_ADD;
    return slp_may_regroup(value) ? slp_chain_op(value) : IR_OP_COUNT;
}

/* Whether the lanes of a vector add up without wrapping. */
static bool sum_fits(Accumulator *a, const IrValue *vector, bool is_signed) {
    IrRange range = ir_range(&a->ranges, vector);
    uint32_t bits = vector->type->bits;
    __int128 lanes = vector->type->lanes, half = (__int128)1 << (bits - 1);
    if (is_signed)
        return range.smin * lanes >= -half && range.smax * lanes < half;
    return range.umax * lanes < 2 * half;
}

/* The vector that a leaf reduces, or NULL if it is no leaf. */
static IrValue *reduced_vector(Accumulator *a, const Web *web, const IrValue *value) {
    bool extends = value->op == IR_ZEXT || value->op == IR_SEXT;
    bool keeps_order = extends && ir_op_is(web->op, OP_MINIMUM | OP_MAXIMUM);
    bool is_cast = keeps_order || (web->op == IR_ADD && (extends || value->op == IR_TRUNC));
    const IrValue *reduction = is_cast ? value->args[0] : value;
    IrOp step = web->op;
    if (keeps_order && value->op == IR_ZEXT) /* Its lanes have no sign. */
        step = ir_op_is(step, OP_MINIMUM) ? IR_UMIN : IR_UMAX;
    if (reduction->op != ir_reduction_of(step) || !is_inside(a, web, reduction->block))
        return NULL;

    IrValue *vector = reduction->args[reduction->arg_count - 1];
    if (reduction->arg_count == 2 &&
        (!(reduction->flags & FLAG_REASSOC) ||
         reduction->args[0] != ir_identity(a->fn->module, web->op, reduction->type)))
        return NULL;
    if (!is_number(vector->type->lane))
        return NULL;
    return !extends || keeps_order || sum_fits(a, vector, value->op == IR_SEXT) ? vector : NULL;
}

/* A vector with lanes of the leaf's type that has the same sum as the leaf's own. */
static IrValue *resize_terms(Accumulator *a, IrBuilder *b, const IrValue *leaf, IrValue *terms) {
    uint32_t bits = leaf->type->bits;
    bool is_signed = leaf->op == IR_SEXT;
    while (terms->op == IR_TRUNC && terms->args[0]->type->bits <= 64 &&
           ir_fits(&a->ranges, terms->args[0], terms->type->bits, is_signed))
        terms = terms->args[0];

    /* The upper parts of wide lanes may count as lanes, if they are 0. */
    uint32_t own = terms->type->bits;
    if (own > bits && own % bits == 0 && ir_fits(&a->ranges, terms, bits, false))
        return ir_cast(b, IR_BITCAST, terms,
                       ir_vector_type(a->fn->module, leaf->type, terms->type->lanes * own / bits));
    return ir_resize(b, terms, bits, is_signed);
}

/* Collects the web backwards from a phi. False if anything else in the loop needs a member. */
static bool find_web(Accumulator *a, Web *web, IrValue *phi) {
    VEC_PUSH(a->arena, web->members, phi);
    VEC_EACH (member, web->members) {
        web->flags &= member->op == IR_PHI ? FLAGS_FAST : member->flags;
        for (uint32_t n = 0; n < member->arg_count; n++) {
            IrValue *arg = member->args[n];
            if (!is_inside(a, web, arg->block) || contains(&web->members, arg) ||
                contains(&web->leaves, arg))
                continue;
            if (arg->id >= a->uses.value_count || a->is_done[arg->id] ||
                web->members.count + web->leaves.count == LARGEST_WEB)
                return false;
            IrInduction counter;
            bool is_carried = arg->op == IR_PHI && arg->block == phi->block &&
                              !ir_find_induction(&a->cfg, web->loop, arg, &counter);
            if (reduced_vector(a, web, arg))
                VEC_PUSH(a->arena, web->leaves, arg);
            else if (is_carried || sum_op(arg) == web->op)
                VEC_PUSH(a->arena, web->members, arg);
        }
    }

    VEC_EACH (member, web->members)
        for (uint32_t n = 0; n < ir_use_count(&a->uses, member); n++) {
            const IrValue *user = ir_user(&a->uses, member, n);
            if (is_inside(a, web, user->block) && !contains(&web->members, user))
                return false;
        }
    VEC_EACH (leaf, web->leaves)
        web->flags &= leaf->flags;
    return web->leaves.count > 0;
}

/* Folds the terms down to the web's length, or fills them up to it. */
static IrValue *fit_length(IrBuilder *b, const Web *web, IrValue *terms) {
    uint32_t lanes = web->type->lanes, missing = -terms->type->lanes % lanes;
    if (missing)
        terms = ir_concat(b, terms, ir_splat(b, web->neutral, missing));
    IrValue *folded = ir_slice(b, terms, 0, 1, lanes);
    for (uint32_t at = lanes; at < terms->type->lanes; at += lanes)
        folded =
            ir_flagged_binary(b, web->op, folded, ir_slice(b, terms, at, 1, lanes), web->flags);
    return folded;
}

static IrValue **vector_part(Accumulator *a, Web *web, const IrValue *value) {
    return (IrValue **)table_at(a->arena, &web->vectors, value->id);
}

/* A plain sum of one field of records adds up the records as they lie, and picks its lanes after
 * the loop. The sums of the other fields then come for nothing. */
static bool lift_field(Accumulator *a, Web *web, IrValue *phi) {
    IrValue *leaf = web->leaves.items[0], *field = reduced_vector(a, web, leaf);
    const IrValue *next = phi->args[web->loop->latch];
    uint32_t side = next->args[1] == phi;
    if (next->op != web->op || next->args[side] != phi || next->args[!side] != leaf ||
        field->op != IR_SHUFFLE || field->type->lane != phi->type ||
        !is_inside(a, web, field->args[0]->block))
        return false;
    IrValue *records = field->args[0];
    for (uint32_t i = 0; i < field->type->lanes; i++)
        if ((uint32_t)field->mask[i] >= records->type->lanes)
            return false;
    if (records->type->store_size * 8 > (uint64_t)MOST_WHOLE_REGISTERS * a->vector_bits ||
        records->type->lanes > 4 * field->type->lanes)
        return false;

    web->field = field;
    web->type = records->type;
    *vector_part(a, web, leaf) = records;
    return true;
}

static IrValue *new_vector_phi(Accumulator *a, const Web *web, const IrValue *phi) {
    IrValue *own = NULL, **slot = &own;
    if (web->field) {
        uint64_t key =
            (uint64_t)web->field->args[0]->id << 32 | (uint64_t)web->op << 24 | web->flags;
        slot = (IrValue **)table_at(a->arena, &a->wholes, key);
    }
    IrBuilder b = {.fn = a->fn, .block = phi->block, .span = phi->span};
    return *slot ? *slot : (*slot = ir_phi(&b, web->type));
}

static void lift_leaves(Accumulator *a, Web *web, const IrType *lane) {
    uint32_t longest = 1, registers = slp_is_slow_sum(web->op, lane) ? SLOW_REGISTERS : 1;
    VEC_EACH (leaf, web->leaves) {
        IrBuilder b = ir_builder_before(a->fn, leaf);
        IrValue *terms = reduced_vector(a, web, leaf);
        if (web->op == IR_ADD)
            terms = resize_terms(a, &b, leaf, terms);
        else if (ir_is_extension(leaf))
            terms = ir_resize(&b, terms, lane->bits, leaf->op == IR_SEXT);
        *vector_part(a, web, leaf) = terms;
        longest = MAX(longest, terms->type->lanes);
    }

    uint32_t lanes =
        MIN((uint32_t)next_power_of_two(longest), registers * a->vector_bits / lane->bits);
    web->type = ir_vector_type(a->fn->module, lane, lanes);
    VEC_EACH (leaf, web->leaves) {
        IrBuilder b = ir_builder_before(a->fn, leaf);
        IrValue **terms = vector_part(a, web, leaf);
        *terms = fit_length(&b, web, *terms);
    }
}

/* The vector part of a value, or NULL if it has none. Recurses within the web alone. */
static IrValue *lift(Accumulator *a, Web *web, IrValue *value) {
    IrValue *known = ir_is_constant(value) ? NULL : table_get(&web->vectors, value->id);
    if (known || !contains(&web->members, value))
        return known;

    IrValue *x = lift(a, web, value->args[0]), *y = lift(a, web, value->args[1]), *part = x ? x : y;
    IrBuilder b = ir_builder_before(a->fn, value);
    bool subtracts = value->op == IR_SUB || value->op == IR_FSUB;
    if (x && web->op == IR_ADD && (value->op == IR_MUL || value->op == IR_SHL))
        part = ir_binary_const(&b, value->op, x, value->args[1]->bits);
    else if (y && (x || subtracts))
        part = ir_flagged_binary(&b, subtracts ? value->op : web->op,
                                 x ? x : ir_const_splat(a->fn->module, web->type, web->neutral), y,
                                 web->flags);
    return part ? (*vector_part(a, web, value) = part) : NULL;
}

static void sum_up_for(Accumulator *a, const Web *web, IrValue *user, IrValue *member,
                       IrValue *part) {
    for (uint32_t n = 0; n < user->arg_count; n++) {
        if (user->args[n] != member)
            continue;
        IrValue *place = user;
        if (user->op == IR_PHI) {
            IrBlock *pred = user->block->preds.items[n];
            place =
                (is_inside(a, web, pred) ? ir_split_edge(a->fn, pred, user->block) : pred)->last;
        }

        IrBuilder b = ir_builder_before(a->fn, place);
        b.span = member->span;
        const IrValue *field = web->field;
        IrValue *own = field ? ir_shuffle(&b, part, NULL, field->mask, field->type->lanes) : part;
        IrValue *total = ir_reduce(&b, web->op, own);
        total->flags = web->flags;
        user->args[n] = ir_flagged_binary(&b, web->op, total, member, web->flags);
    }
}

static void split_web(Accumulator *a, Web *web, IrValue *phi) {
    if (!lift_field(a, web, phi))
        lift_leaves(a, web, phi->type);
    IrBuilder before = ir_builder_before(a->fn, phi->block->preds.items[!web->loop->latch]->last);
    IrValue *start = ir_splat(&before, web->neutral, web->type->lanes);
    VEC_EACH (member, web->members)
        if (member->op == IR_PHI)
            *vector_part(a, web, member) = new_vector_phi(a, web, member);

    VEC_EACH (member, web->members) {
        IrValue *part = lift(a, web, member);
        if (member->op == IR_PHI) {
            IrValue *next = lift(a, web, member->args[web->loop->latch]);
            part->args[!web->loop->latch] = start;
            part->args[web->loop->latch] = next ? next : start;
        }
        for (uint32_t n = 0; part && n < ir_use_count(&a->uses, member); n++)
            if (!is_inside(a, web, ir_user(&a->uses, member, n)->block))
                sum_up_for(a, web, ir_user(&a->uses, member, n), member, part);
    }

    VEC_EACH (member, web->members) {
        a->is_done[member->id] = true;
        member->flags &= ~(uint32_t)FLAGS_POISON | web->flags;
        member->op = member->op == IR_OR ? web->op : member->op;
        for (uint32_t n = 0; n < member->arg_count; n++)
            if (contains(&web->leaves, member->args[n]))
                member->args[n] = web->neutral;
    }
    VEC_EACH (member, web->members)
        for (uint32_t n = 0; member->op == web->op && member->block && n < 2; n++)
            if (member->args[n] == web->neutral)
                ir_replace(member, ir_resolve(member->args[!n]));
}

static bool accumulate(Accumulator *a, const IrLoop *loop, IrValue *phi) {
    const IrType *type = phi->type;
    if (!is_number(type) || a->is_done[phi->id] || sum_op(phi->args[loop->latch]) == IR_OP_COUNT)
        return false;
    Web web = {loop, sum_op(phi->args[loop->latch]),
               .flags = ir_is_float(type) ? FLAGS_FAST & ~(uint32_t)FLAG_NINF : 0};
    if (!find_web(a, &web, phi))
        return false;

    /* Where no NaN counts, a float minimum has an identity too. */
    bool is_extreme = web.op == IR_MINNUM || web.op == IR_MAXNUM;
    web.neutral =
        is_extreme ? ir_const_float(a->fn->module, type, web.op == IR_MINNUM ? INFINITY : -INFINITY)
                   : ir_identity(a->fn->module, web.op, type);
    split_web(a, &web, phi);
    return true;
}

static bool has_reduction(const IrFunction *fn) {
    IR_EACH_BLOCK (block, fn)
        IR_EACH_INST (inst, block)
            if (ir_op_is(inst->op, OP_REDUCES))
                return true;
    return false;
}

/* Whether it has two predecessors, and none is newer than the analysis. */
static bool is_entered_plainly(const Accumulator *a, const IrBlock *header) {
    const IrBlocks *preds = &header->preds;
    return preds->count == 2 && MAX(preds->items[0]->id, preds->items[1]->id) < a->block_count;
}

void slp_accumulate_in_vectors(IrFunction *fn, uint32_t vector_bits) {
    if (!has_reduction(fn))
        return;
    Arena arena = {0};
    Accumulator a = {fn,
                     &arena,
                     ir_analyze_cfg(fn, &arena),
                     ir_find_uses(fn, &arena),
                     {.arena = &arena},
                     vector_bits,
                     fn->blocks.count,
                     .is_done = NEW_ARRAY(&arena, bool, fn->value_count)};

    bool changed = false;
    for (uint32_t rank = a.cfg.order.count; rank--;) {
        IrBlock *block = a.cfg.order.items[rank];
        const IrLoop *loop = a.cfg.info[block->id].loop;
        if (!loop || loop->header != block || loop->size > 1 || !is_entered_plainly(&a, block))
            continue;
        IR_EACH_PHI (phi, block)
            changed |= accumulate(&a, loop, phi);
    }
    if (changed)
        ir_remove_dead_code(fn);
    arena_free(&arena);
}
