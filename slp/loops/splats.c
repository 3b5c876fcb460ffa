/* Carries a splat from step to step, where a scalar phi would be spread over the lanes in each:
 * a counter that is used as data, or the last lane of a running sum. */
#include "ir/analysis/loop.h"
#include "ir/analysis/uses.h"
#include "slp/loops/accumulate.h"

typedef struct {
    IrFunction *fn;
    IrCfg cfg;
    IrUses uses;
    const IrLoop *loop;
    uint32_t vector_bits;
    Arena *arena;
} Carrier;

static IrValue *spread_scalar(const IrValue *inst) {
    uint32_t lanes = inst->type->lanes;
    if (inst->op != IR_SHUFFLE || inst->args[0]->op != IR_INSERT ||
        !ir_is_const(inst->args[0]->args[2], 0))
        return NULL;
    for (uint32_t i = 0; i < lanes; i++)
        if (inst->mask[i] != 0)
            return NULL;
    return inst->args[0]->args[1];
}

static IrBuilder at_end_of(const Carrier *c, uint32_t pred) {
    return ir_builder_before(c->fn, c->loop->header->preds.items[pred]->last);
}

static IrValue *new_phi(const Carrier *c, IrValue *old, IrValue *start) {
    IrValue *phi =
        ir_phi(&(IrBuilder){.fn = c->fn, .block = c->loop->header, .span = old->span}, start->type);
    phi->args[!c->loop->latch] = start;

    int32_t *mask = NEW_ARRAY(c->arena, int32_t, old->type->lanes);
    for (uint32_t i = 0; i < old->type->lanes; i++)
        mask[i] = (int32_t)(i % start->type->lanes);
    IrBuilder b = ir_builder_before(c->fn, old);
    ir_replace(old, ir_shuffle(&b, phi, NULL, mask, old->type->lanes));
    return phi;
}

static IrValue *only_user(const Carrier *c, const IrValue *value) {
    return ir_use_count(&c->uses, value) == 1 ? ir_user(&c->uses, value, 0) : NULL;
}

/* A ramp that is added to the splat is carried with it. Without one, all registers are alike. */
static bool carry_counter(const Carrier *c, IrValue *splat) {
    IrAffine affine;
    if (!ir_find_affine(&c->cfg, c->loop, spread_scalar(splat), &affine))
        return false;

    IrBuilder b = at_end_of(c, !c->loop->latch);
    b.folds = true;
    IrValue *first =
        ir_resize(&b, ir_build_sum(&b, &affine.first, affine.offset), splat->type->bits, false);
    IrValue *start = ir_splat(&b, first, splat->type->lanes);
    IrValue *old = splat, *user = only_user(c, splat);
    if (user && user->op == IR_ADD && ir_is_constant(user->args[1]) && user->block &&
        !ir_is_invariant(&c->cfg, c->loop, user)) {
        start = ir_binary(&b, IR_ADD, start, user->args[1]);
        old = user;
    } else {
        start = ir_splat(&b, first, MIN(start->type->lanes, c->vector_bits / first->type->bits));
    }

    IrValue *phi = new_phi(c, old, start);
    b = at_end_of(c, c->loop->latch);
    phi->args[c->loop->latch] = ir_binary_const(&b, IR_ADD, phi, (uint64_t)affine.step);
    return true;
}

/* Where the vector is `v op splat`, the next splat is `splat op v[lane]`, whose shuffle does not
 * wait for this one. */
static void carry_lane(Carrier *c, IrValue *splat, IrValue *scalar, IrValue *extract) {
    IrValue *vector = extract->args[0];
    uint32_t lanes = splat->type->lanes;
    int32_t *mask = NEW_ARRAY(c->arena, int32_t, lanes);
    for (uint32_t i = 0; i < lanes; i++)
        mask[i] = (int32_t)extract->args[1]->bits;
    bool is_sum = ir_op_is(vector->op, OP_ASSOCIATES) &&
                  (vector->args[0] == splat) != (vector->args[1] == splat);
    IrValue *source = is_sum ? vector->args[vector->args[0] == splat] : vector;

    IrBuilder b = at_end_of(c, !c->loop->latch);
    IrValue *phi = new_phi(c, splat, ir_splat(&b, scalar->args[!c->loop->latch], lanes));
    b = at_end_of(c, c->loop->latch);
    IrValue *next = ir_shuffle(&b, source, NULL, mask, lanes);
    if (is_sum) {
        next = ir_binary(&b, vector->op, next, phi);
        next->flags = vector->flags;
    }
    phi->args[c->loop->latch] = next;
}

static bool carry_splat(Carrier *c, IrValue *splat) {
    IrValue *phi = spread_scalar(splat);
    if (carry_counter(c, splat))
        return true;
    if (phi->op != IR_PHI || phi->block != c->loop->header)
        return false;

    IrValue *next = phi->args[c->loop->latch];
    if (!only_user(c, phi) || !only_user(c, splat->args[0]) || next->op != IR_EXTRACT ||
        next->args[1]->op != IR_CONST || next->args[1]->bits >= next->args[0]->type->lanes)
        return false;
    carry_lane(c, splat, phi, next);
    return true;
}

void slp_carry_splats(IrFunction *fn, uint32_t vector_bits) {
    Arena arena = {0};
    Carrier c = {fn, ir_analyze_cfg(fn, &arena), ir_find_uses(fn, &arena),
                 .vector_bits = vector_bits, .arena = &arena};
    bool changed = false;
    VEC_EACH (block, c.cfg.order) {
        c.loop = c.cfg.info[block->id].loop;
        if (!c.loop || !c.loop->has_latch)
            continue;
        IrValues splats = {0};
        IR_EACH_INST (inst, block)
            if (spread_scalar(inst))
                VEC_PUSH(&arena, splats, inst);
        VEC_EACH (splat, splats)
            changed |= carry_splat(&c, splat);
    }

    if (changed)
        ir_remove_dead_code(fn);
    arena_free(&arena);
}
