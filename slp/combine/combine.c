/* Runs the steps of the pass, and applies the table of rules.
 *
 *   rules   local rewrites, from the table below
 *   sums    linear forms become dot products and byte shuffles (sums.c)
 *   narrow  regions of operations move to narrower lanes (narrow.c)
 *
 * A step builds naively; the rules run after each and tidy up. The idioms are those of ir/idiom.h.
 * Root and others, "Fast Instruction Selection for Fast Digital Signal Processing", ASPLOS 2023. */
#include "ir/uses.h"
#include "slp/combine/combiner.h"

typedef struct {
    IrOp roots[8]; /* The opcodes that it starts from, or none for all. */
    CombineRule *apply;
    const char *name, *reason; /* NULL for tidying, which is not worth a line in the log. */
} Rule;

/* The first that applies wins. */
// clang-format off
static const Rule rules[] = {
    {{IR_TRUNC, IR_ZEXT, IR_SEXT}, combine_casts, NULL, NULL},
    {{IR_AND}, combine_needless_mask, NULL, NULL},
    {{IR_LSHR, IR_ASHR}, combine_shift_pair, NULL, NULL},
    {{IR_ADD, IR_MUL}, combine_constant_pair, NULL, NULL},
    {{IR_SHUFFLE}, combine_permutations, NULL, NULL},
    {{IR_LSHR, IR_ASHR}, combine_average, "average", "a sum halved needs no wider lanes"},
    {{IR_LSHR, IR_ASHR}, combine_rounded_shift, "rounding", "the carry of the rounding needs no wider lanes"},
    {{IR_ABS}, combine_distance, "distance", "|a - b| is the greater less the lesser"},
    {{IR_SELECT}, combine_signed_by, "apply sign", "a value is negated where another is negative"},
    {{IR_TRUNC}, combine_lookup, "lookup", "the index picks one of 16 constant bytes"},
    {{IR_LSHR}, combine_divide_by_255, "high product", "(x + (x >> 8)) >> 8 is x * 257 >> 16"},
    {{IR_TRUNC, IR_SNARROW, IR_LSHR, IR_ASHR}, combine_high_product, "high product",
     "only the upper half of a 16-bit product is kept"},
    {{IR_LSHR, IR_ASHR}, combine_shifted_sum, "high product",
     "the other terms have no bits below the shift, so the product is shifted alone"},
    {{IR_TRUNC, IR_SELECT}, combine_clamp, "clamp", "the value is held between two bounds"},
    {{IR_SNARROW, IR_UNARROW}, combine_saturating, "saturate", "the operands fit the narrow lanes"},
    {{IR_TRUNC, IR_ZEXT, IR_SEXT, IR_AND, IR_OR, IR_ICMP, IR_SHUFFLE, IR_INSERT}, combine_pick_fields, "fields",
     "each lane is a run of bits of another value, whose bytes a shuffle brings"},
    {{IR_AND}, combine_shared_words, "fields", "the fields of a register lie in one double word"},
    {{IR_OR}, combine_pick_bytes, "bytes", "the shifts and masks only move whole bytes"},
    {{IR_TRUNC}, combine_signed_shift, NULL, NULL},
    {{IR_SHUFFLE}, combine_woven_halves, NULL, NULL},
    {{IR_REDUCE_ADD, IR_REDUCE_OR, IR_REDUCE_XOR, IR_ADD, IR_OR}, combine_flags, "flags to bits",
     "each lane adds one bit, so the lanes' mask is read as an integer"},
    {{IR_REDUCE_ADD}, combine_summed_fields, "fields", "the terms are the fields of wider lanes"},
    {{IR_REDUCE_ADD}, combine_split_sum, NULL, NULL},
    {{IR_REDUCE_ADD, IR_ADD}, combine_short_sum, "dot product", "neighbouring narrow terms are summed first"},
    {{IR_ADD}, combine_merged, "merged sums", "two vectors are added and reduced once"},
    {{0}, combine_permute_later, NULL, NULL},
    {{IR_ADD}, combine_permute_once, NULL, NULL},
};
// clang-format on

/* Rules undo nothing of each other's. Should that ever fail, this bounds the work. */
enum { REWRITES_PER_VALUE = 16 };

void combine_note(Combiner *c, const IrValue *inst, const char *rule, const char *reason) {
    c->changed = true;
    if (c->log && rule)
        VEC_PUSH(c->log->arena, c->log->list, (SlpRewrite){inst->span, rule, reason});
}

uint32_t *combine_uses(Combiner *c, const IrValue *value) {
    while (c->uses.count <= value->id)
        VEC_PUSH(&c->arena, c->uses, 0);
    return &c->uses.items[value->id];
}

static void count_uses(Combiner *c, const IrValue *user) {
    for (uint32_t i = 0; i < user->arg_count; i++)
        ++*combine_uses(c, user->args[i]);
}

void combine_replace(Combiner *c, IrValue *old, IrValue *value, const IrValue *before) {
    for (IrValue *built = old->prev; built != before; built = built->prev)
        count_uses(c, built);
    uint32_t uses = *combine_uses(c, old);
    *combine_uses(c, value) += uses;
    if (!value->name && !ir_is_constant(value))
        value->name = old->name;
    ir_replace(old, value);
    VEC_PUSH(&c->arena, c->dead, old);
    while (c->dead.count) {
        IrValue *user = VEC_POP(c->dead);
        for (uint32_t i = 0; i < user->arg_count; i++) {
            IrValue *arg = ir_resolve(user->args[i]);
            if (!ir_is_constant(arg) && --*combine_uses(c, arg) == 0 && !ir_has_effect(arg))
                VEC_PUSH(&c->arena, c->dead, arg);
        }
    }
}

static bool same_operation(const void *item, const void *key) {
    const IrValue *a = item, *b = key;
    return a->op == b->op && a->type == b->type && a->block == b->block && a->flags == b->flags &&
           a->predicate == b->predicate &&
           memcmp(a->args, b->args, a->arg_count * sizeof(IrValue *)) == 0 &&
           (a->op != IR_SHUFFLE || memcmp(a->mask, b->mask, a->type->lanes * sizeof *a->mask) == 0);
}

/* An earlier instruction of the block that computes the same, or NULL. */
static IrValue *find_twin(Combiner *c, Table *seen, IrValue *inst) {
    uint64_t hash = hash_mix(inst->op, inst->block->id);
    for (uint32_t i = 0; i < inst->arg_count; i++)
        hash = hash_mix(hash, (uintptr_t)inst->args[i]);
    if (inst->op == IR_SHUFFLE)
        hash = hash_bytes(hash, inst->mask, inst->type->lanes * sizeof *inst->mask);
    void **slot = table_slot(&c->arena, seen, hash, same_operation, inst);
    if (*slot && *combine_uses(c, *slot))
        return *slot;
    *slot = inst;
    return NULL;
}

/* Pure integer work on vectors, and the scalar work that may lead into or out of it. */
static bool is_of_interest(const IrValue *inst) {
    if (!inst->arg_count || !ir_is_int(inst->type) || inst->type->bits > 64 ||
        !ir_is_int(inst->args[0]->type) || inst->args[0]->type->bits > 64 || inst->op == IR_PHI ||
        inst->op == IR_FREEZE || ir_op_is(inst->op, OP_READS))
        return false;
    return ir_is_vector(inst->args[0]->type) || inst->op == IR_ADD || inst->op == IR_TRUNC ||
           combine_is_extension(inst);
}

static IrValue *apply_rules(Combiner *c, IrValue *inst) {
    IrValue *value = combine_constants(c, inst);
    for (const Rule *rule = rules; !value && rule < rules + COUNT(rules); rule++)
        if ((!rule->roots[0] || memchr(rule->roots, inst->op, sizeof rule->roots)) &&
            (value = rule->apply(c, inst)))
            combine_note(c, inst, rule->name, rule->reason);
    return value;
}

/* Operands come before their users, and what a rule builds is visited next. */
static void run_rules(Combiner *c) {
    Table seen = {0};

    VEC_EACH (block, c->cfg.order)
        for (IrValue *inst = block->first, *next; inst; inst = next) {
            next = inst->next;
            ir_resolve_args(inst);
            if (!is_of_interest(inst) || !*combine_uses(c, inst) || !c->budget)
                continue;
            IrValue *before = inst->prev;
            c->b = ir_builder_before(c->fn, inst);
            IrValue *value = apply_rules(c, inst);
            if (!value && !(value = find_twin(c, &seen, inst)))
                continue;
            combine_replace(c, inst, value, before);
            next = before ? before->next : block->first;
            c->changed = true;
            c->budget--;
        }
}

static void begin_step(Combiner *c) {
    c->ranges = (IrRanges){.arena = &c->arena};
    c->uses.items = NEW_ARRAY(&c->arena, uint32_t, c->fn->value_count);
    c->uses.count = c->uses.capacity = c->fn->value_count;
    c->dead = (IrValues){0};
    c->gathers = (Table){0};
    c->changed = false;
    IR_EACH_BLOCK (block, c->fn)
        IR_EACH_INST (inst, block)
            count_uses(c, inst);
}

/* If the step changed anything, removes what died and starts afresh. */
static bool end_step(Combiner *c) {
    if (!c->changed)
        return false;
    ir_remove_dead_code(c->fn);
    arena_free(&c->arena);
    begin_step(c);
    return true;
}

/* Ends a step, and lets the rules tidy up after it. */
static void settle(Combiner *c) {
    if (!end_step(c))
        return;
    run_rules(c);
    end_step(c);
}

/* The widest lane of any vector of integers, or 0. */
static uint32_t widest_lane(const IrFunction *fn) {
    uint32_t bits = 0;
    IR_EACH_BLOCK (block, fn)
        IR_EACH_INST (inst, block) {
            const IrType *type = inst->arg_count ? inst->args[0]->type : inst->type;
            bits = MAX(bits, combine_takes(type) ? type->bits : 0);
            bits = MAX(bits, combine_takes(inst->type) ? inst->type->bits : 0);
        }
    return bits;
}

/* Whether any integer vector operation can leave bits unused, or unneeded. */
static bool may_narrow(const IrFunction *fn) {
    static const bool fills_lanes[IR_OP_COUNT] = {
        [IR_LOAD] = true, [IR_PHI] = true, [IR_INSERT] = true, [IR_SHUFFLE] = true,
        [IR_ADD] = true,  [IR_SUB] = true, [IR_MUL] = true,    [IR_XOR] = true};
    IR_EACH_BLOCK (block, fn)
        IR_EACH_INST (inst, block) {
            bool inserts_cast = inst->op == IR_INSERT && ir_op_is(inst->args[1]->op, OP_CAST);
            if (ir_is_vector(inst->type) && (!fills_lanes[inst->op] || inserts_cast))
                return true;
        }
    return false;
}

void slp_combine(IrFunction *fn, const IrTarget *target, SlpRewrites *log) {
    uint32_t widest = widest_lane(fn);
    if (!widest)
        return;
    Arena arena = {0};
    Combiner c = {.fn = fn, .module = fn->module, .target = target, .log = log};
    c.budget = (uint64_t)REWRITES_PER_VALUE * fn->value_count;
    c.cfg = ir_analyze_cfg(fn, &arena);
    begin_step(&c);
    run_rules(&c);
    end_step(&c);
    combine_sums(&c);
    settle(&c);
    for (uint32_t bits = may_narrow(fn) ? 32 : 0; bits >= 8; bits /= 2)
        if (bits < widest) {
            combine_narrow(&c, bits);
            settle(&c);
        }
    arena_free(&c.arena);
    arena_free(&arena);
}
