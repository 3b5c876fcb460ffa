/* Guesses that a stride which is known only at run time leaves no gaps, as is usual where a
 * function takes an increment or a count of channels. A test before the steps checks the guess.
 *
 * Strides between single bytes or long rows are left alone: those are the pitches of images. */
#include "slp/loops/loop.h"

enum { DEEPEST_ADDRESS = 6, MOST_FIELDS = 4 };

typedef struct {
    const IrCfg *cfg;
    const IrLoop *loop;
    IrAliases *aliases;
    Arena *arena;
    IrValues accesses;
    const IrValue *access; /* The one whose address is followed. */
    StrideGuesses guesses;
} Guesser;

static bool is_fixed(const Guesser *g, const IrValue *value) {
    return ir_is_invariant(g->cfg, g->loop, value);
}

/* How many bytes a trip spans from the base of the access, or 0 if that looks like a pitch. */
static uint64_t record_size(const Guesser *g) {
    IrAddress own = slp_address_of(g->aliases, g->access);
    uint64_t below = 0, above = own.size;
    VEC_EACH (access, g->accesses) {
        IrAddress other = slp_address_of(g->aliases, access);
        uint64_t distance = (uint64_t)other.offset - (uint64_t)own.offset;
        if (other.base->sum == own.base->sum && other.offset < own.offset)
            below = MAX(below, -distance);
        else if (other.base->sum == own.base->sum)
            above = MAX(above, distance + other.size);
    }
    return below + above > 1 && below + above <= MOST_FIELDS * own.size ? below + above : 0;
}

/* Operand `n` of `user` moves an address by `scale` bytes for each of its units. */
static void guess(Guesser *g, IrValue *user, uint32_t n, uint64_t scale) {
    IrValue *stride = user->args[n];
    if (!is_fixed(g, stride) || ir_is_constant(stride) || !ir_is_int(stride->type) ||
        stride->type->bits < 32 || stride->type->bits > 64 || !scale)
        return;
    VEC_EACH (known, g->guesses)
        if (known.user == user)
            return;

    uint64_t size = record_size(g);
    if (size && size % scale == 0)
        VEC_PUSH(g->arena, g->guesses, (StrideGuess){user, n, stride, size / scale});
}

static bool is_counter(const Guesser *g, IrValue *value) {
    IrInduction counter;
    int64_t offset = 0;
    return ir_find_counter(g->cfg, g->loop, value, &counter, &offset);
}

static void follow_phi(Guesser *g, const IrValue *phi, uint64_t scale) {
    if (phi->block != g->loop->header || !g->loop->has_latch)
        return;
    IrValue *next = phi->args[g->loop->latch];
    if (next->op == IR_GEP && next->args[0] == phi)
        guess(g, next, 1, next->element->size);
    else if (next->op == IR_ADD && (next->args[0] == phi || next->args[1] == phi))
        guess(g, next, next->args[0] == phi, scale);
}

static void follow_address(Guesser *g, IrValue *part, uint64_t scale, int depth) {
    if (!depth || is_fixed(g, part))
        return;
    if (part->op == IR_PHI)
        follow_phi(g, part, scale);
    for (uint32_t n = 0; n < 2 && part->op == IR_MUL; n++)
        if (is_counter(g, part->args[!n]))
            guess(g, part, n, scale);

    IrLinearStep step = ir_linear_step(part, EXTEND_NONE);
    for (uint32_t i = 0; i < step.count; i++)
        follow_address(g, step.parts[i].index, scale * step.parts[i].scale, depth - 1);
}

/* Multiples of one number, as in the twiddles of an FFT, cannot all be without gaps. */
static bool are_at_odds(const Guesser *g, StrideGuess a, StrideGuess b) {
    IrLinear x = ir_linear_form(ir_linears_of(g->aliases), a.stride, true);
    IrLinear y = ir_linear_form(ir_linears_of(g->aliases), b.stride, true);
    return x.sum->term_count == 1 && y.sum->term_count == 1 && !x.offset && !y.offset &&
           x.sum->terms[0].index == y.sum->terms[0].index &&
           a.number * y.sum->terms[0].scale != b.number * x.sum->terms[0].scale;
}

StrideGuesses slp_guess_strides(const IrCfg *cfg, const IrLoop *loop, IrBlocks blocks,
                                IrAliases *aliases, Arena *arena) {
    Guesser g = {cfg, loop, aliases, arena, .guesses = {0}};
    VEC_EACH (block, blocks)
        IR_EACH_INST (inst, block)
            if (ir_is_plain_access(inst) || slp_mask_of(inst))
                VEC_PUSH(arena, g.accesses, inst);

    for (uint32_t i = 0; i < g.accesses.count && g.accesses.count <= MOST_ACCESSES; i++) {
        g.access = g.accesses.items[i];
        follow_address(&g, slp_pointer_of(g.access), 1, DEEPEST_ADDRESS);
    }

    VEC_EACH (first, g.guesses)
        VEC_EACH (second, g.guesses)
            if (are_at_odds(&g, first, second))
                return (StrideGuesses){0};
    return g.guesses;
}
