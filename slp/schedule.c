/* Decides where packs can stand, and which scalars must stay beside them.
 *
 * No scalar instruction moves. Each pack gets the earliest position in its block at which its
 * inputs are ready. A scalar user after that position can take its operand from the vector; one
 * before it keeps the scalar computation alive. So only two things can go wrong, and either
 * dissolves a pack: it needs its own result, or it is a store whose value comes too late. */
#include "slp/schedule.h"

#include "slp/shuffle_builder.h"

enum { UNSEEN, ON_STACK, PLACED };

static void wait_for_value(Graph *g, Pack *pack, const IrValue *value) {
    Pack *home = slp_state(g, value)->home;
    if (home)
        VEC_PUSH(&g->arena, pack->schedule.needs, home);
    else if (value->block == pack->block && pack->kind != PACK_PHI)
        pack->schedule.earliest = MAX(pack->schedule.earliest, slp_info(g, value)->position);
}

static void find_needs(Graph *g, Pack *pack) {
    pack->schedule.needs.count = 0;
    if (pack->kind == PACK_LOAD)
        return;
    pack->schedule.earliest = 0;
    bool traps = pack->kind == PACK_OPERATION && ir_op_is(pack->forms[0].op, OP_TRAPS);
    for (uint32_t i = 0; i < pack->count && (traps || pack->kind == PACK_STORE); i++)
        if (pack->lanes[i].scalar) {
            const ScalarInfo *info = slp_info(g, pack->lanes[i].scalar);
            pack->schedule.earliest =
                MAX(pack->schedule.earliest, traps ? info->barrier : info->position);
        }

    VEC_EACH (operand, pack->operands) {
        slp_resolve(g, operand);
        VEC_EACH (supply, operand->sources)
            if (supply.pack)
                VEC_PUSH(&g->arena, pack->schedule.needs, supply.pack);
            else
                wait_for_value(g, pack, supply.vector);
        for (uint32_t i = 0; operand->insert_count && i < operand->count; i++)
            if (slp_is_inserted(operand, i))
                wait_for_value(g, pack, operand->lanes[i].value);
    }
}

/* Whether `pack` must come after `need` within their block. A phi's operands arrive by edges. */
static bool waits_for(const Pack *pack, const Pack *need) {
    return pack->kind != PACK_PHI && need->block == pack->block;
}

/* Places a pack after all that it needs, depth first. Returns false if it dissolved any. */
static bool place(Graph *g, Pack *root, Packs *stack) {
    bool intact = true;
    VEC_PUSH(&g->arena, *stack, root);
    while (stack->count) {
        Pack *pack = VEC_LAST(*stack);
        if (pack->schedule.visit == UNSEEN) {
            pack->schedule.visit = ON_STACK;
            VEC_EACH (need, pack->schedule.needs)
                if (waits_for(pack, need) && need->schedule.visit == ON_STACK && !need->refusal &&
                    !pack->refusal) {
                    slp_dissolve(g, pack, REFUSAL_CYCLE);
                    intact = false;
                }
            VEC_EACH (need, pack->schedule.needs)
                if (waits_for(pack, need) && need->schedule.visit == UNSEEN)
                    VEC_PUSH(&g->arena, *stack, need);
            continue;
        }

        stack->count--;
        if (pack->schedule.visit == PLACED)
            continue;
        pack->schedule.visit = PLACED;
        VEC_EACH (need, pack->schedule.needs)
            if (waits_for(pack, need))
                pack->schedule.earliest = MAX(pack->schedule.earliest, need->schedule.earliest);
        VEC_PUSH(&g->arena, g->order, pack);
    }
    return intact;
}

void slp_schedule(Graph *g) {
    Packs stack = {0};
    for (bool intact = false; !intact;) {
        intact = true;
        g->order.count = 0;
        VEC_EACH (pack, g->packs) {
            pack->schedule.visit = UNSEEN;
            if (!pack->refusal)
                find_needs(g, pack);
        }
        VEC_EACH (pack, g->packs)
            if (!pack->refusal && pack->schedule.visit == UNSEEN)
                intact &= place(g, pack, &stack);
    }

    uint32_t standing = 0;
    VEC_EACH (pack, g->order)
        if (pack->kind == PACK_STORE && pack->schedule.earliest > pack->schedule.latest)
            slp_dissolve(g, pack, REFUSAL_LATE_VALUE);
        else
            g->order.items[standing++] = pack;
    g->order.count = standing;
}

typedef struct {
    Graph *g;
    IrValues values;
    Packs packs;
} Liveness;

static void need_pack(Liveness *l, Pack *pack) {
    if (!pack->live)
        VEC_PUSH(&l->g->arena, l->packs, pack);
    pack->live = true;
}

static void keep(Liveness *l, IrValue *value) {
    ScalarState *state = slp_state(l->g, value);
    if (value->block && !state->kept)
        VEC_PUSH(&l->g->arena, l->values, value);
    state->kept = true;
}

/* `user` is the scalar instruction that wants the value, or NULL for a pack. */
static void need_value(Liveness *l, IrValue *value, const IrValue *user) {
    ScalarState *state = slp_state(l->g, value);
    Pack *home = state->home;
    bool too_early = home && user && user->op != IR_PHI && user->block == home->block &&
                     slp_info(l->g, user)->position <= home->schedule.earliest;
    if (!home || too_early) {
        keep(l, value);
        return;
    }
    state->extracted = home->extracted = true;
    need_pack(l, home);
}

static void need_inputs(Liveness *l, const Pack *pack) {
    if (pack->pointer)
        keep(l, pack->pointer);
    VEC_EACH (operand, pack->operands) {
        VEC_EACH (supply, operand->sources)
            if (supply.pack)
                need_pack(l, supply.pack);
            else
                need_value(l, supply.vector, NULL);
        for (uint32_t i = 0; operand->insert_count && i < operand->count; i++)
            if (slp_is_inserted(operand, i))
                need_value(l, operand->lanes[i].value, NULL);
    }
}

void slp_find_live(Graph *g) {
    Liveness l = {.g = g};
    for (ScalarState *state = g->states; state < g->states + g->fn->value_count; state++)
        state->kept = state->extracted = false;
    VEC_EACH (pack, g->packs)
        pack->live = pack->extracted = false;

    VEC_EACH (inst, g->effects)
        if (inst->op == IR_STORE && slp_state(g, inst)->home)
            need_pack(&l, slp_state(g, inst)->home);
        else
            keep(&l, inst);

    while (l.values.count || l.packs.count) {
        if (l.packs.count) {
            need_inputs(&l, VEC_POP(l.packs));
            continue;
        }
        const IrValue *user = VEC_POP(l.values);
        for (uint32_t n = 0; n < user->arg_count; n++)
            need_value(&l, user->args[n], user);
    }
}
