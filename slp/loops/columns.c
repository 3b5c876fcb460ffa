/* Finds whether the trips of a nest keep to columns of their own, so that its inner loops may
 * store.
 *
 *   for (i ...) for (j ...) a[j * n + i] += a[(j - 1) * n + i];
 *
 * Whatever j is, both addresses are `a + 4 * i` plus a multiple of the pitch, `4 * n`. So two trips
 * of a step never meet, as long as the step is no wider than the pitch. This is the GCD test. It
 * holds for whole numbers, so the multiples must be known to be too small to wrap around. */
#include <math.h>

#include "base/bits.h"
#include "slp/loops/loop.h"

enum { MOST_STEPS = 256, LARGEST_NUMBER = 1 << 24, LARGEST_COUNTER_STEP = 256 };

/* `fixed + offset + stride * trip + rows`, where the rows are multiples of `bytes` and of
 * `units * loop->unit`. */
typedef struct {
    IrSum fixed; /* Pointers are terms too. */
    int64_t offset, stride, bytes, units;
    double reach; /* No sum of rows is further from 0. */
} Column;

typedef struct {
    Loop *loop;
    uint32_t steps;
    bool wanders;        /* The trips of a step may be in different rows. */
    const IrValue *open; /* The phi whose step is being followed. It counts as fixed. */
} Walk;

static int64_t gcd(int64_t a, int64_t b) {
    return b ? gcd(b, a % b) : MAX(a, -a);
}

static bool is_small(int64_t number) {
    return number > -LARGEST_NUMBER && number < LARGEST_NUMBER;
}

/* How far from 0 it can be. A fixed number is taken to be small, and a test makes sure. */
static double magnitude(Walk *w, IrValue *value) {
    if (!ir_is_int(value->type) || value->type->bits > 64)
        return INFINITY;
    IrRange range = ir_range(&w->loop->ranges, value);
    double most = MAX(-(double)range.smin, (double)range.smax);
    if (most <= 0x1p34 || !slp_is_fixed(w->loop, value) || ir_is_constant(value))
        return most;

    bool is_listed = false;
    VEC_EACH (other, w->loop->small_numbers)
        is_listed |= other == value;
    if (!is_listed)
        VEC_PUSH(&w->loop->arena, w->loop->small_numbers, value);
    return LARGEST_UNIT;
}

/* All values are read with their signs. */
static IrLinearStep signed_step(const IrValue *value) {
    bool loses_sign = value->op == IR_ZEXT && !(value->flags & FLAG_NNEG);
    return loses_sign ? (IrLinearStep){0} : ir_linear_step(value, EXTEND_SIGNED);
}

/* Adds up to `count` times `factor`. The first fixed factor that is no constant sets the unit. */
static bool add_units(Walk *w, Column *column, IrValue *factor, int64_t scale, double count) {
    for (IrLinearStep step; (step = signed_step(factor)).count == 1; factor = step.parts->index) {
        int64_t times = (int64_t)step.parts->scale;
        if (!is_small(scale) || !is_small(times) || step.parts->index->type->bits > 64)
            return false;
        scale *= times;
    }
    if (!w->loop->unit && slp_is_fixed(w->loop, factor) && ir_is_int(factor->type) &&
        !ir_is_constant(factor))
        w->loop->unit = factor;
    if (factor != w->loop->unit || !is_small(scale))
        return false;
    column->units = gcd(column->units, scale);
    column->reach += count * fabs((double)scale) * LARGEST_UNIT;
    return true;
}

/* Adds up to `count` times `gap`. */
static bool add_rows(Walk *w, Column *column, const Column *gap, double count) {
    column->bytes = gcd(gcd(column->bytes, gap->bytes), gap->offset);
    column->units = gcd(column->units, gap->units);
    column->reach += count * (gap->reach + fabs((double)gap->offset));
    for (uint32_t i = 0; i < gap->fixed.term_count; i++) {
        IrTerm term = gap->fixed.terms[i];
        if (!slp_is_fixed(w->loop, term.index) || ir_is_ptr(term.index->type))
            return false;
        if (!add_units(w, column, term.index, (int64_t)term.scale, count))
            column->reach = INFINITY;
    }
    return !gap->stride;
}

/* A counter of 64 bits that misses its bound takes years to come round, so that is not counted. */
static double most_trips(Walk *w, const IrLoop *inner) {
    VEC_EACH (block, w->loop->blocks) {
        IrCountedExit exit;
        if (!ir_find_counted_exit(&w->loop->cfg, inner, block, &exit))
            continue;
        double step = fabs((double)exit.counter.step);
        if (exit.bound->type->bits <= 32)
            return 0x1p32;
        if (exit.bound->type->bits == 64 && step <= LARGEST_COUNTER_STEP)
            return 2 + (magnitude(w, exit.counter.start) + magnitude(w, exit.bound) +
                        fabs((double)exit.offset)) /
                           step;
    }
    return INFINITY;
}

static bool add_value(Walk *w, Column *column, IrValue *value, int64_t scale);

/* A phi of an inner loop is its start plus steps. Any other is its first operand, or lies as far
 * from that as another does. */
static bool add_phi(Walk *w, Column *column, IrValue *phi, int64_t scale) {
    const IrLoop *inner = w->loop->cfg.info[phi->block->id].loop;
    bool repeats = inner->header == phi->block;
    if (repeats && !inner->has_latch)
        return false;

    uint32_t latch = repeats ? inner->latch : 1;
    const IrValue *outer = w->open;
    IrValue *first = phi->args[!latch];
    w->open = repeats ? phi : outer;
    for (uint32_t n = 0; n < phi->arg_count; n++) {
        Column gap = {0};
        if (phi->args[n] != first &&
            !(add_value(w, &gap, phi->args[n], scale) &&
              add_value(w, &gap, repeats ? phi : first, -scale) &&
              add_rows(w, column, &gap, repeats ? most_trips(w, inner) : 1)))
            return false;
    }
    w->open = outer;
    return add_value(w, column, first, scale);
}

static bool add_counter(Walk *w, Column *column, IrValue *phi, int64_t scale) {
    IrInduction counter;
    if (!ir_find_induction(&w->loop->cfg, w->loop->loop, phi, &counter))
        return false;
    column->stride += scale * counter.step;
    return (phi->type->bits == 64 || (counter.flags & FLAG_NSW)) &&
           add_value(w, column, counter.start, scale);
}

/* `factor` times the number of a row. */
static bool add_product(Walk *w, Column *column, IrValue *factor, IrValue *number, int64_t scale) {
    Column row = {0};
    const IrValue *open = w->open;
    bool is_row = slp_is_fixed(w->loop, factor) && add_value(w, &row, number, 1) && !row.stride;
    w->open = open; /* The walk goes on, even if it has failed within a phi. */
    if (!is_row)
        return false;
    w->wanders |= w->loop->varies[number->id];
    double count = row.reach + fabs((double)row.offset);
    for (uint32_t i = 0; i < row.fixed.term_count; i++)
        count += fabs((double)(int64_t)row.fixed.terms[i].scale) *
                 magnitude(w, row.fixed.terms[i].index);
    return add_units(w, column, factor, scale, count);
}

static bool add_fixed(Walk *w, Column *column, IrValue *value, int64_t scale) {
    int64_t number = value->op == IR_ADDRESS ? value->offset : 0;
    if (value->op == IR_CONST)
        number = sign_extend(value->bits, value->type->bits);
    if (!is_small(number))
        return false;
    column->offset += scale * number;

    if (value->op == IR_ADDRESS)
        value = ir_const_address(w->loop->fn->module, value->type, value->global, 0);
    IrSum sum = {.terms = {{value, true, 1}}, .term_count = value->op != IR_CONST};
    return ir_add_terms(&column->fixed, &sum, (uint64_t)scale);
}

static bool add_value(Walk *w, Column *column, IrValue *value, int64_t scale) {
    if (++w->steps > MOST_STEPS || !is_small(scale) || value->type->bits > 64)
        return false;
    if (value == w->loop->unit)
        return add_units(w, column, value, scale, 1);
    if (value->op == IR_PHI && value != w->open && !slp_is_fixed(w->loop, value))
        return value->block == w->loop->loop->header ? add_counter(w, column, value, scale)
                                                     : add_phi(w, column, value, scale);

    IrLinearStep step = signed_step(value);
    for (const IrTerm *part = step.parts; part < step.parts + step.count; part++)
        if (!is_small((int64_t)part->scale) ||
            !add_value(w, column, part->index, scale * (int64_t)part->scale))
            return false;
    if (step.count)
        return true;

    /* Of two fixed numbers either might be the unit, so their product does not set it. */
    if (value->op == IR_MUL && (value->type->bits == 64 || (value->flags & FLAG_NSW)) &&
        (w->loop->unit || !slp_is_fixed(w->loop, value)))
        for (uint32_t n = 0; n < 2; n++)
            if (add_product(w, column, value->args[n], value->args[!n], scale))
                return true;

    if (value == w->open || slp_is_fixed(w->loop, value))
        return add_fixed(w, column, value, scale);
    w->wanders |= w->loop->varies[value->id];
    column->bytes = gcd(column->bytes, scale);
    column->reach += fabs((double)scale) * magnitude(w, value);
    return true;
}

static bool add_address(Loop *loop, Column *column, const LoopAccess *access, int64_t scale) {
    Walk w = {.loop = loop};
    return add_value(&w, column, slp_pointer_of(access->inst), scale) && !w.wanders &&
           is_small(column->stride);
}

void slp_find_columns(Loop *loop) {
    /* Stores go first, as the unit is to be that of their pitch. */
    for (int stores = 2; stores--;)
        VEC_EACH (access, loop->accesses) {
            Column column = {0};
            if (access.stores == stores && !access.area->is_regular &&
                add_address(loop, &column, &access, 1)) {
                access.area->is_column = true;
                access.area->stride = column.stride;
            }
        }
    loop->small_numbers.count = 0; /* None has been relied on yet. */
}

bool slp_keep_to_columns(Loop *loop, const LoopAccess *store, const LoopAccess *other) {
    Column gap = {0};
    if (!add_address(loop, &gap, store, -1))
        return false;
    int64_t cell = MAX(gap.stride, -gap.stride);
    if (!add_address(loop, &gap, other, 1) || gap.stride || gap.fixed.term_count ||
        (gap.bytes && gap.units) || !(gap.reach < 0x1p62))
        return false;

    /* If both lie in the cell of one trip, the cells of a step must fit into the pitch; else into
     * the distance between the two. */
    int64_t offset = gap.offset, room = gap.bytes ? gap.bytes : INT64_MAX;
    if (gap.bytes)
        offset = (offset % gap.bytes + gap.bytes + gap.bytes / 2) % gap.bytes - gap.bytes / 2;
    int64_t sizes[] = {(int64_t)store->type->store_size, (int64_t)other->type->store_size};
    if (MAX(sizes[0], offset + sizes[1]) - MIN(offset, 0) > cell)
        room = gap.units ? 0 : MAX(offset, -offset) - MAX(sizes[0], sizes[1]) + cell;
    if (!cell || room < 2 * cell)
        return false;

    while (loop->width * cell > room)
        loop->width /= 2;
    if (gap.units)
        loop->units_a_trip = MAX(loop->units_a_trip, (uint64_t)((cell - 1) / gap.units + 1));
    return true;
}
