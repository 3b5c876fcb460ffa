/* Finds counters, trip counts and strides. */
#include "ir/analysis/loop.h"

#include "base/bits.h"

enum { MOST_INCREMENTS = 64, DEEPEST_AFFINE = 8, LARGEST_STEP = 1 << 24 };

bool ir_is_invariant(const IrCfg *cfg, const IrLoop *loop, const IrValue *value) {
    return !value->block || !ir_loop_contains(cfg, loop, value->block);
}

/* Whether `value` is its first operand plus a small constant. */
static bool is_increment(const IrValue *value, int64_t *step) {
    if (value->arg_count != 2 || value->args[1]->op != IR_CONST || value->type->bits > 64)
        return false;

    IrLinearStep form = ir_linear_step(value, EXTEND_NONE);
    int64_t number = sign_extend(value->args[1]->bits, value->type->bits);
    return form.count == 2 && value->op != IR_XOR &&
           !__builtin_mul_overflow(number, (int64_t)form.parts[1].scale, step) &&
           *step <= LARGEST_STEP && *step >= -LARGEST_STEP;
}

/* What lies behind the increments that end in `value`. Adds them up, and keeps the flags that all
 * of them have. */
static IrValue *strip_increments(const IrCfg *cfg, const IrLoop *loop, IrValue *value,
                                 int64_t *total, uint32_t *flags) {
    int64_t step = 0;
    for (int count = 0; count < MOST_INCREMENTS; count++, value = value->args[0]) {
        if (ir_is_invariant(cfg, loop, value) || !is_increment(value, &step))
            break;
        *total += step;
        *flags &= value->flags;
        if (step < 0 || value->op == IR_SUB)
            *flags &= ~(uint32_t)FLAG_NUW;
    }
    return value;
}

bool ir_find_induction(const IrCfg *cfg, const IrLoop *loop, IrValue *phi, IrInduction *induction) {
    if (phi->op != IR_PHI || phi->block != loop->header || !loop->has_latch)
        return false;

    *induction = (IrInduction){phi, phi->args[!loop->latch], phi->args[loop->latch], 0,
                               FLAG_NSW | FLAG_NUW | FLAG_INBOUNDS};
    IrValue *base =
        strip_increments(cfg, loop, induction->next, &induction->step, &induction->flags);
    return base == phi && induction->step != 0 &&
           sign_extend((uint64_t)induction->step, phi->type->bits) == induction->step;
}

bool ir_find_counter(const IrCfg *cfg, const IrLoop *loop, IrValue *value, IrInduction *induction,
                     int64_t *offset) {
    uint32_t flags = 0;
    *offset = 0;
    IrValue *base = strip_increments(cfg, loop, value, offset, &flags);
    return ir_find_induction(cfg, loop, base, induction);
}

static IrValue *build_sum(IrBuilder *b, IrValue *value, IrValue *distance) {
    if (!ir_is_ptr(value->type))
        return ir_binary(b, IR_ADD, value, ir_resize(b, distance, value->type->bits, false));
    return ir_gep(b, value, distance, ir_int_type(b->fn->module, 8));
}

IrValue *ir_build_induction(IrBuilder *b, const IrInduction *induction, IrValue *trip) {
    if (!ir_is_ptr(induction->start->type))
        return build_sum(b, induction->start,
                         ir_binary_const(b, IR_MUL, trip, (uint64_t)induction->step));
    IrSum sum = {.root = induction->start, .term_count = 1};
    sum.terms[0] = (IrTerm){trip, false, (uint64_t)induction->step};
    return ir_build_sum(b, &sum, 0);
}

IrValue *ir_build_advance(IrBuilder *b, IrValue *value, int64_t distance, uint32_t flags) {
    IrModule *module = b->fn->module;
    if (!distance)
        return value;
    bool is_pointer = ir_is_ptr(value->type);
    const IrType *type = is_pointer ? ir_int_type(module, 64) : value->type;
    IrValue *sum = build_sum(b, value, ir_const(module, type, (uint64_t)distance));

    /* A distance that the type cannot hold has wrapped, although no single step did. */
    if (sign_extend((uint64_t)distance, type->bits) == distance)
        sum->flags = flags & (is_pointer ? FLAG_INBOUNDS : FLAG_NSW | FLAG_NUW);
    return sum;
}

static int64_t plus_product(int64_t sum, uint64_t x, uint64_t y) {
    return (int64_t)((uint64_t)sum + x * y);
}

/* Adds `scale` times `value`. */
static bool add_affine(const IrCfg *cfg, const IrLoop *loop, IrValue *value, uint64_t scale,
                       IrAffine *affine, int depth) {
    IrInduction counter;
    int64_t increment = 0;
    if (!depth || value->type->bits > 64)
        return false;
    if (value->op == IR_CONST) {
        uint64_t number = (uint64_t)sign_extend(value->bits, value->type->bits);
        affine->offset = plus_product(affine->offset, number, scale);
        return true;
    }
    if (ir_is_invariant(cfg, loop, value) && !is_increment(value, &increment))
        return ir_add_terms(&affine->first, &(IrSum){.terms = {{value, false, 1}}, .term_count = 1},
                            scale);
    if (ir_find_induction(cfg, loop, value, &counter)) {
        affine->step = plus_product(affine->step, (uint64_t)counter.step, scale);
        return add_affine(cfg, loop, counter.start, scale, affine, depth - 1);
    }

    IrLinearStep form = ir_linear_step(value, EXTEND_NONE);
    if (value->op == IR_TRUNC)
        form = (IrLinearStep){{{value->args[0], false, 1}}, 1};

    bool is_affine = form.count && !ir_is_extension(value);
    for (const IrTerm *part = form.parts; is_affine && part < form.parts + form.count; part++)
        is_affine = add_affine(cfg, loop, part->index, part->scale * scale, affine, depth - 1);
    return is_affine;
}

bool ir_find_affine(const IrCfg *cfg, const IrLoop *loop, IrValue *value, IrAffine *affine) {
    *affine = (IrAffine){0};
    if (value->type->kind != TYPE_INT || !add_affine(cfg, loop, value, 1, affine, DEEPEST_AFFINE))
        return false;
    affine->step = sign_extend((uint64_t)affine->step, value->type->bits);
    return affine->step != 0;
}

/* Takes `test` for the condition of the block's branch. */
static bool read_exit(const IrCfg *cfg, const IrLoop *loop, IrBlock *block, const IrValue *test,
                      IrCountedExit *exit) {
    if (cfg->info[block->id].loop != loop || !loop->has_latch ||
        !ir_dominates(cfg, block, loop->header->preds.items[loop->latch]))
        return false;
    bool stays = ir_loop_contains(cfg, loop, block->succs.items[0]);
    if (test->op != IR_ICMP || stays == ir_loop_contains(cfg, loop, block->succs.items[1]))
        return false;

    bool is_mirrored = ir_is_invariant(cfg, loop, test->args[0]);
    IrPredicate holds = is_mirrored ? ir_mirror(test->predicate) : test->predicate;
    *exit = (IrCountedExit){block, .repeats = stays ? holds : ir_negate(holds),
                            .bound = test->args[!is_mirrored]};
    uint32_t flags = 0;
    IrValue *tested = strip_increments(cfg, loop, test->args[is_mirrored], &exit->offset, &flags);
    int64_t inner = 0;
    if (!ir_is_invariant(cfg, loop, exit->bound) ||
        !ir_find_counter(cfg, loop, tested->op == IR_TRUNC ? tested->args[0] : tested,
                         &exit->counter, &inner) ||
        sign_extend((uint64_t)exit->counter.step, tested->type->bits) != exit->counter.step)
        return false;
    exit->offset += inner;
    return exit->repeats & (exit->counter.step > 0 ? CMP_LESS : CMP_GREATER);
}

bool ir_find_counted_exit(const IrCfg *cfg, const IrLoop *loop, IrBlock *block,
                          IrCountedExit *exit) {
    return block->last->op == IR_BRANCH && read_exit(cfg, loop, block, block->last->args[0], exit);
}

bool ir_find_latest_exit(const IrCfg *cfg, const IrLoop *loop, IrBlock *block,
                         IrCountedExit *exit) {
    if (block->last->op != IR_BRANCH)
        return false;
    const IrValue *test = block->last->args[0];
    bool stays = ir_loop_contains(cfg, loop, block->succs.items[0]);
    bool has_two_ways_out = test->op == (stays ? IR_AND : IR_OR) ||
                            (test->op == IR_SELECT && ir_is_const(test->args[1 + stays], !stays));
    for (uint32_t n = 0; has_two_ways_out && n < test->arg_count; n++)
        if (read_exit(cfg, loop, block, test->args[n], exit)) {
            exit->sooner = test->args[n ? 0 : test->op == IR_SELECT ? 2 - stays : 1];
            return true;
        }
    return read_exit(cfg, loop, block, test, exit);
}

/* The number of trips is 1 + (distance + rounding) / |step|, or 1 if the counter starts beyond. */
static uint64_t rounding_of(const IrCountedExit *exit, uint64_t step) {
    if (exit->repeats == ICMP_NE)
        return 0;
    return exit->repeats & CMP_EQUAL ? step : step - 1;
}

static uint64_t step_size(const IrCountedExit *exit) {
    return (uint64_t)MAX(exit->counter.step, -exit->counter.step);
}

/* `end - base`, where `end` may be an address that was computed from `base`. */
static IrValue *build_distance(IrBuilder *b, IrValue *end, IrValue *base) {
    const IrType *word = ir_int_type(b->fn->module, 64);
    if (!ir_is_ptr(end->type))
        return ir_binary(b, IR_SUB, end, base);
    if (end->op == IR_GEP && end->args[0] == base)
        return ir_binary_const(b, IR_MUL, end->args[1], end->element->size);
    IrValue *to = ir_cast(b, IR_PTRTOINT, end, word);
    return ir_binary(b, IR_SUB, to, ir_cast(b, IR_PTRTOINT, base, word));
}

IrValue *ir_build_trip_count(IrBuilder *b, const IrCountedExit *exit) {
    uint64_t step = step_size(exit);
    IrValue *start = ir_cast(b, IR_TRUNC, exit->counter.start, exit->bound->type);
    bool rises = exit->counter.step > 0;
    IrValue *span =
        rises ? build_distance(b, exit->bound, start) : build_distance(b, start, exit->bound);
    uint64_t offset = (uint64_t)(rises ? -exit->offset : exit->offset);
    if (span->type->bits < 64) { /* The distance wraps as the counter does. */
        span = ir_resize(b, ir_binary_const(b, IR_ADD, span, offset), 64, false);
        offset = 0;
    }

    IrValue *rounded = ir_binary_const(b, IR_ADD, span, offset + rounding_of(exit, step) + step);
    IrValue *count = is_power_of_two(step)
                         ? ir_binary_const(b, IR_LSHR, rounded, trailing_zeros(step))
                         : ir_binary_const(b, IR_UDIV, rounded, step);
    if (exit->repeats == ICMP_NE)
        return count;

    IrValue *first = ir_build_advance(b, start, exit->offset, 0);
    IrValue *goes_on = ir_compare(b, exit->repeats, first, exit->bound);
    return ir_select(b, goes_on, count, ir_const(b->fn->module, count->type, 1));
}

/* The bound and the start as numbers, if they are constants or lie a constant apart. */
static bool find_numbers(const IrCountedExit *exit, uint64_t *start, uint64_t *bound) {
    const IrValue *from = exit->counter.start, *to = exit->bound;
    if (from->op == IR_CONST && to->op == IR_CONST) {
        *start = from->bits;
        *bound = to->bits;
        return true;
    }

    int64_t distance = 0;
    if (from->op == IR_ADDRESS && to->op == IR_ADDRESS && from->global == to->global)
        distance = to->offset - from->offset;
    else if (!ir_is_ptr(to->type) || !is_increment(to, &distance) || to->args[0] != from)
        return false;
    *start = (uint64_t)1 << 40; /* Any address that is far from wrapping. */
    *bound = *start + (uint64_t)distance;
    return true;
}

uint64_t ir_constant_trip_count(const IrCountedExit *exit) {
    uint64_t first = 0, bound = 0, step = step_size(exit);
    uint32_t bits = exit->bound->type->bits;
    if (!find_numbers(exit, &first, &bound))
        return 0;

    uint64_t flip = exit->repeats & CMP_SIGNED ? (uint64_t)1 << (bits - 1) : 0;
    first = ((first + (uint64_t)exit->offset) ^ flip) & low_bits(bits);
    bound ^= flip;
    uint32_t outcome = first == bound ? CMP_EQUAL : first < bound ? CMP_LESS : CMP_GREATER;
    if (!(exit->repeats & outcome))
        return 1;
    uint64_t distance = (exit->counter.step > 0 ? bound - first : first - bound) & low_bits(bits);
    return 1 + (distance + rounding_of(exit, step)) / step;
}

bool ir_trip_count_is_exact(const IrCountedExit *exit) {
    return step_size(exit) == 1 && !(exit->repeats & CMP_EQUAL);
}

bool ir_has_few_trips(IrRanges *ranges, const IrCountedExit *exit) {
    return exit->counter.step > 0 && ir_is_const(exit->counter.start, 0) &&
           exit->offset <= exit->counter.step && ir_is_int(exit->bound->type) &&
           ir_range(ranges, exit->bound).umax < IR_FEW_TRIPS * (uint64_t)exit->counter.step;
}

uint64_t ir_expected_trips(const IrCfg *cfg, const IrLoop *loop) {
    IrCountedExit exit;
    uint64_t known = 0;
    if (loop->has_latch &&
        (ir_find_counted_exit(cfg, loop, loop->header->preds.items[loop->latch], &exit) ||
         ir_find_counted_exit(cfg, loop, loop->header, &exit)))
        known = ir_constant_trip_count(&exit);

    if (known)
        return known;
    return loop->header->trips ? loop->header->trips : IR_USUAL_TRIPS;
}

/* Replaces a counter with its start. A narrow one must step without wrapping as it is extended. */
static bool rewind_term(IrLinears *linears, const IrCfg *cfg, const IrLoop *loop, IrTerm *term,
                        int64_t *stride) {
    IrInduction induction;
    if (!term->index || ir_is_invariant(cfg, loop, term->index))
        return true;
    if (!ir_find_induction(cfg, loop, term->index, &induction))
        return false;

    IrLinear next = ir_linear_form(linears, induction.next, term->is_signed);
    term->index = induction.start;
    *stride = (int64_t)((uint64_t)*stride + (uint64_t)next.offset * term->scale);
    return next.sum == ir_linear_form(linears, induction.phi, term->is_signed).sum;
}

bool ir_rewind_sum(IrLinears *linears, const IrCfg *cfg, const IrLoop *loop, IrSum *sum,
                   int64_t *stride) {
    IrTerm root = {sum->root, false, 1};
    *stride = 0;
    bool is_regular = rewind_term(linears, cfg, loop, &root, stride);
    sum->root = root.index;
    for (uint32_t i = 0; is_regular && i < sum->term_count; i++)
        is_regular = rewind_term(linears, cfg, loop, &sum->terms[i], stride);
    return is_regular;
}
