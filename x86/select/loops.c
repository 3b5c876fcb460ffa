/* Takes work on counters and addresses out of loops, ahead of selection.
 *
 *   i * n          becomes a counter of its own, which steps by n (strength reduction)
 *   p[i - k]       becomes q[i], with q = p - k computed before the loop
 *   p[3 * i]       becomes p[j], with a counter j that steps by 3
 *
 * Allen, Cocke and Kennedy, "Reduction of Operator Strength", 1981. */
#include "ir/analysis/loop.h"
#include "x86/select/scalar.h"

/* Each new counter or base takes a register for the whole loop. */
enum { MAX_NEW_VALUES = 8, MAX_DEPTH = 6 };

typedef struct {
    IrFunction *fn;
    const IrCfg *cfg;
    Arena arena;
    IrLinears *linears;
    Table products, bases, strides;
    uint32_t *new_values; /* By the id of a loop's header. */
    bool has_changed;
} Reducer;

static IrBuilder builder_before_loop(const Reducer *r, const IrLoop *loop) {
    return ir_builder_before(r->fn, ir_loop_entry(r->cfg, loop)->last);
}

static bool take_register(Reducer *r, const IrLoop *loop) {
    return r->new_values[loop->header->id]++ < MAX_NEW_VALUES;
}

static IrValue *build_counter(const Reducer *r, const IrLoop *loop, IrValue *start, IrValue *step) {
    IrBuilder b = ir_builder_before(r->fn, loop->header->first);
    IrValue *phi = ir_phi(&b, start->type);

    b = ir_builder_before(r->fn, loop->header->preds.items[loop->latch]->last);
    phi->args[!loop->latch] = start;
    phi->args[loop->latch] = ir_binary(&b, IR_ADD, phi, step);
    return phi;
}

static void reduce_product(Reducer *r, const IrLoop *loop, IrValue *product) {
    bool is_first_fixed = ir_is_invariant(r->cfg, loop, product->args[0]);
    IrValue *factor = product->args[!is_first_fixed];
    IrInduction counter;
    int64_t offset = 0;
    if (ir_is_constant(factor) || !ir_is_invariant(r->cfg, loop, factor) ||
        !ir_find_counter(r->cfg, loop, product->args[is_first_fixed], &counter, &offset))
        return;

    uint64_t key = (uint64_t)counter.phi->id << 32 | factor->id;
    IrValue **scaled = (IrValue **)table_at(&r->arena, &r->products, key);
    IrBuilder before = builder_before_loop(r, loop), here = ir_builder_before(r->fn, product);
    if (!*scaled && take_register(r, loop)) {
        IrValue *start = ir_binary(&before, IR_MUL, factor, counter.start);
        IrValue *step = ir_binary_const(&before, IR_MUL, factor, (uint64_t)counter.step);
        *scaled = build_counter(r, loop, start, step);
    }
    if (!*scaled)
        return;

    IrValue *value = *scaled;
    if (offset) {
        IrValue *ahead = ir_binary_const(&before, IR_MUL, factor, (uint64_t)offset);
        value = ir_binary(&here, IR_ADD, value, ahead);
    }
    ir_replace(product, value);
    r->has_changed = true;
}

/* How many values from outside the loop go into an address, apart from those within `index`. */
static uint32_t count_invariants(const Reducer *r, const IrLoop *loop, const IrValue *value,
                                 const IrValue *index, int depth) {
    if (ir_is_invariant(r->cfg, loop, value))
        return value->op != IR_CONST;
    uint32_t count = 0;
    if (value != index && value->op != IR_PHI && depth < MAX_DEPTH)
        for (uint32_t i = 0; i < value->arg_count; i++)
            count += count_invariants(r, loop, value->args[i], index, depth + 1);
    return count;
}

/* An address as what is known before the loop, plus one term that moves. */
typedef struct {
    IrSum fixed;
    IrTerm moving;
} Split;

static bool split_sum(const Reducer *r, const IrLoop *loop, const IrSum *sum, Split *split) {
    *split = (Split){.fixed.root = sum->root};
    uint32_t moving_count = 0;
    for (const IrTerm *term = sum->terms; term < sum->terms + sum->term_count; term++) {
        if (ir_is_invariant(r->cfg, loop, term->index)) {
            split->fixed.terms[split->fixed.term_count++] = *term;
        } else {
            split->moving = *term;
            moving_count++;
        }
    }
    return moving_count == 1 && ir_is_invariant(r->cfg, loop, sum->root);
}

static bool fits_address_mode(IrTerm term) {
    return term.index->type->bits == 64 && term.scale <= 8 && is_power_of_two(term.scale);
}

/* If the address moves evenly, counts the bytes, with one counter for all that move as fast. */
static bool count_bytes(Reducer *r, const IrLoop *loop, const IrSum *sum, Split *split) {
    IrSum first = *sum;
    int64_t stride = 0;
    if (!ir_rewind_sum(r->linears, r->cfg, loop, &first, &stride) || !x86_fits_immediate(stride))
        return false;

    uint64_t key = (uint64_t)stride << 32 | loop->header->id;
    IrValue **counter = (IrValue **)table_at(&r->arena, &r->strides, key);
    if (!*counter && take_register(r, loop)) {
        const IrType *word = ir_int_type(r->fn->module, 64);
        IrValue *step = ir_const(r->fn->module, word, (uint64_t)stride);
        *counter = build_counter(r, loop, ir_const(r->fn->module, word, 0), step);
    }
    if (!*counter)
        return false;

    *split = (Split){{.root = first.root}, {*counter, false, 1}};
    for (uint32_t i = 0; i < first.term_count; i++)
        if (!ir_is_const(first.terms[i].index, 0))
            split->fixed.terms[split->fixed.term_count++] = first.terms[i];
    return true;
}

/* Leaves the loop only a base and an index, which one address mode can take. */
static void reduce_address(Reducer *r, const IrLoop *loop, IrValue *access) {
    IrValue **address = &access->args[ir_is_store(access)];
    IrLinear form = ir_linear_form(r->linears, *address, false);
    Split split;
    if (!split_sum(r, loop, form.sum, &split))
        return;

    bool counts_bytes = !fits_address_mode(split.moving) && count_bytes(r, loop, form.sum, &split);
    if (!counts_bytes &&
        (!split.fixed.term_count || count_invariants(r, loop, *address, split.moving.index, 0) < 2))
        return;

    uint64_t key = (uint64_t)form.sum->id << 32 | loop->header->id;
    IrValue **base = (IrValue **)table_at(&r->arena, &r->bases, key);
    IrBuilder before = builder_before_loop(r, loop), here = ir_builder_before(r->fn, access);
    if (!*base && (counts_bytes || take_register(r, loop)))
        *base = ir_build_sum(&before, &split.fixed, 0);
    if (!*base)
        return;

    IrSum sum = {.root = *base, .term_count = 1, .terms = {split.moving}};
    *address = ir_build_sum(&here, &sum, form.offset);
    r->has_changed = true;
}

/* The innermost loop around a block, if it has no other loop within and one way in. */
static const IrLoop *busy_loop(const Reducer *r, const IrBlock *block) {
    const IrLoop *loop = r->cfg->info[block->id].loop;
    bool is_busy = loop && loop->size == 1 && !block->fallback;
    return is_busy && loop->header->preds.count == 2 && ir_loop_entry(r->cfg, loop) ? loop : NULL;
}

static void reduce_block(Reducer *r, IrBlock *block) {
    const IrLoop *loop = busy_loop(r, block);
    IR_EACH_INST (inst, block) {
        ir_resolve_args(inst);
        if (loop && inst->op == IR_MUL && !ir_is_vector(inst->type) && inst->type->bits <= 64)
            reduce_product(r, loop, inst);
        else if (loop && (ir_is_access(inst) || inst->op == IR_PREFETCH || inst->op == IR_MEMSET))
            reduce_address(r, loop, inst);
    }
}

void x86_prepare_loops(IrFunction *fn, const IrCfg *cfg) {
    if (!cfg->loops.count)
        return;

    x86_shorten_recurrences(fn, cfg);

    Reducer r = {.fn = fn, .cfg = cfg};
    r.new_values = NEW_ARRAY(&r.arena, uint32_t, fn->blocks.count);

    r.linears = ir_new_linears(fn, &r.arena);
    VEC_EACH (block, cfg->order)
        reduce_block(&r, block);
    if (r.has_changed)
        ir_remove_dead_code(fn);
    arena_free(&r.arena);
}
