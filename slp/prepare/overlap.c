/* Finds the pointers whose possible overlap keeps a stretch of code scalar.
 *
 * A vector store goes where its last lane was, and a vector load where its first was. So two areas
 * are in each other's way only if the stores to one and the accesses to the other interleave. */
#include "slp/prepare/overlap.h"

#include <stdlib.h>

enum {
    MAX_HOIST_DEPTH = 4,
    MIN_REPEATS = 7,
    MAX_TAIL = 12,
    MAX_SKEW = 128, /* Bytes between the offsets of two rows. More suggests two arrays. */
    /* These bound every sum in a test, as two addresses that both exist differ by under 2^57. */
    MAX_ROW = 63,
    MAX_OFFSET = 1 << 29
};

/* Makes a distance the area's step, with positive scales. Mixed signs, as in j - i, fail. */
static bool set_step(SlpArea *area, const IrSum *distance) {
    bool backwards = (int64_t)distance->terms[0].scale < 0;
    for (uint32_t i = 0; i < distance->term_count; i++)
        if (((int64_t)distance->terms[i].scale < 0) != backwards ||
            distance->terms[i].scale == (uint64_t)INT64_MIN)
            return false;
    return ir_add_terms(&area->step, distance, backwards ? UINT64_MAX : 1);
}

/* Whether `sum` is a row of the area, and which. The second row to be met sets the step. */
static bool find_row(SlpArea *area, const IrSum *sum, int64_t *row) {
    IrSum distance = *sum;
    if (sum->root != area->origin.root || !ir_add_terms(&distance, &area->origin, UINT64_MAX) ||
        !distance.term_count || !(area->step.term_count || set_step(area, &distance)))
        return false;
    *row = (int64_t)distance.terms[0].scale / (int64_t)area->step.terms[0].scale;
    return *row >= -MAX_ROW && *row <= MAX_ROW &&
           ir_add_terms(&distance, &area->step, -(uint64_t)*row) && !distance.term_count;
}

static SlpArea *area_for(Arena *arena, SlpOverlap *o, IrAddress address) {
    int64_t row = 0;
    VEC_EACH (area, o->areas)
        if (llabs(address.offset - area->low) <= MAX_SKEW &&
            find_row(area, address.base->sum, &row)) {
            area->first_row = MIN(area->first_row, row);
            area->last_row = MAX(area->last_row, row);
            return area;
        }
    SlpArea *area = NEW(arena, SlpArea);
    *area = (SlpArea){.origin = *address.base->sum,
                      .base = address.base,
                      .low = address.offset,
                      .high = address.offset,
                      .group = (uint16_t)(o->rows.count + 1)};
    VEC_PUSH(arena, o->areas, area);
    return area;
}

static void note_store(SlpRow *row, IrAddress address) {
    int64_t gap =
        MIN(llabs(address.offset - row->first_stored), llabs(address.offset - row->last_stored));
    row->repeats += row->stored && !gap;
    row->has_seed |=
        (row->stored && gap && gap <= 4 * (int64_t)address.size) || row->repeats >= MIN_REPEATS;
    row->first_stored = row->stored ? row->first_stored : address.offset;
    row->last_stored = address.offset;
    row->stored = true;
}

/* A look-up at a computed index, in a table that no other pointer can write. */
static bool reads_table(IrAliases *aliases, const IrValue *inst, const IrBase *base) {
    const IrValue *index =
        base->sum->term_count ? base->sum->terms[base->sum->term_count - 1].index : NULL;
    if (inst->op != IR_LOAD || !index || index->block != inst->block || index->op == IR_PHI)
        return false;
    return base->object->op == IR_ADDRESS ? base->object->global->constant
                                          : ir_is_private(aliases, base);
}

static bool note_access(SlpOverlaps *all, SlpOverlap *o, const IrValue *inst) {
    IrAddress address = ir_address_of(all->aliases, inst);
    if (reads_table(all->aliases, inst, address.base))
        return true;
    if (inst->scope || address.offset > MAX_OFFSET || address.offset < -MAX_OFFSET ||
        address.size > MAX_OFFSET)
        return false;
    uint32_t at = 0, position = all->positions[inst->id];
    while (at < o->rows.count && o->rows.items[at].base != address.base)
        at++;
    bool is_new = at == o->rows.count;
    if (is_new)
        VEC_PUSH(&all->arena, o->rows,
                 (SlpRow){.base = address.base, .area = area_for(&all->arena, o, address)});
    SlpArea *area = o->rows.items[at].area;
    area->rows_meet |=
        area->first_store && area->latest != address.base && (!is_new || inst->op == IR_LOAD);
    area->latest = address.base;
    area->low = MIN(area->low, address.offset);
    area->high = MAX(area->high, address.offset + (int64_t)address.size);
    if (!area->first_store)
        area->sample = inst;
    area->first_access = area->first_access ? area->first_access : position;
    area->last_access = position;
    if (inst->op == IR_STORE) {
        area->first_store = area->first_store ? area->first_store : position;
        area->last_store = position;
        if (!ir_is_vector(inst->args[0]->type))
            note_store(&o->rows.items[at], address);
    }
    return o->rows.count <= MAX_ROWS && o->areas.count <= MAX_AREAS;
}

static bool may_clash(IrAliases *aliases, const SlpArea *a, const SlpArea *b) {
    return (a->first_store || b->first_store) &&
           (a == b ? a->rows_meet : ir_bases_may_alias(aliases, a->base, b->base));
}

/* Marks the areas that stand in the way of a seed. */
static void mark_obstacles(IrAliases *aliases, SlpOverlap *o) {
    VEC_EACH (row, o->rows) {
        SlpArea *area = row.area;
        if (!row.has_seed)
            continue;
        VEC_EACH (other, o->areas)
            if (area->first_store < other->last_access && other->first_access < area->last_store &&
                may_clash(aliases, area, other))
                area->tested = other->tested = true;
    }
}

/* The accesses of all marked areas will be declared apart, so every pair of them needs a test.
 * So does each step: the other tests take it to be positive. */
static bool list_tests(IrAliases *aliases, SlpOverlap *o) {
    VEC_EACH (a, o->areas)
        VEC_EACH (b, o->areas) {
            if (b_index < a_index || !a->tested || !b->tested ||
                !(a == b ? a->step.term_count > 0 : may_clash(aliases, a, b)))
                continue;
            if (o->test_count == MAX_OVERLAP_TESTS)
                return false;
            o->tests[o->test_count].a = a->first_store ? a : b;
            o->tests[o->test_count++].b = a->first_store ? b : a;
        }
    return o->test_count > 0;
}

/* Whether a value is known when the stretch starts, or could be: no store comes before a load. */
static bool can_hoist(const SlpOverlaps *all, const SlpOverlap *o, const IrValue *value,
                      uint32_t depth) {
    uint32_t position = all->positions[value->id];
    if (value->block != o->first->block || position < all->positions[o->first->id])
        return true;
    if (value->op == IR_MASKED_LOAD)
        return false;
    VEC_EACH (area, o->areas)
        if (value->op == IR_LOAD && area->first_store && area->first_store < position)
            return false;
    for (uint32_t i = 0; i < value->arg_count; i++)
        if (depth == MAX_HOIST_DEPTH || !can_hoist(all, o, value->args[i], depth + 1))
            return false;
    return true;
}

static bool can_hoist_sum(const SlpOverlaps *all, const SlpOverlap *o, const IrSum *sum) {
    for (uint32_t i = 0; i < sum->term_count; i++)
        if (!can_hoist(all, o, sum->terms[i].index, 0))
            return false;
    return !sum->root || can_hoist(all, o, sum->root, 0);
}

/* A few last instructions, such as a loop's counting and testing, are better shared than copied.
 * A select may be the last link of a chain. */
static IrValue *without_tail(IrValue *end) {
    IrValue *tail = end;
    for (uint32_t step = 0; step < MAX_TAIL; step++, tail = tail->prev)
        if (ir_is_plain_access(tail->prev) || tail->prev->op == IR_SELECT)
            return tail;
    return end->prev->op == IR_ICMP ? end->prev : end;
}

static void consider(SlpOverlaps *all, IrValue *first, IrValue *end) {
    SlpOverlap o = {.first = first, .end = end};
    for (const IrValue *inst = first; inst != end; inst = inst->next)
        if (ir_is_plain_access(inst) && !note_access(all, &o, inst))
            return;
    mark_obstacles(all->aliases, &o);
    if (!list_tests(all->aliases, &o))
        return;
    VEC_EACH (area, o.areas)
        if (area->tested &&
            !(can_hoist_sum(all, &o, &area->origin) && can_hoist_sum(all, &o, &area->step)))
            return;
    o.end = without_tail(end);
    VEC_PUSH(&all->arena, all->found, COPY_ARRAY(&all->arena, SlpOverlap, &o, 1));
}

void slp_find_overlaps(SlpOverlaps *all, IrBlock *block) {
    IrValue *first = block->first;
    uint32_t position = 0, stores = 0;
    IR_EACH_INST (inst, block) {
        all->positions[inst->id] = ++position;
        if (ir_is_plain_access(inst) || inst->op == IR_MASKED_LOAD) {
            stores += inst->op == IR_STORE;
        } else if (ir_op_is(inst->op, OP_READS | OP_WRITES | OP_TERMINATOR) || inst->op == IR_PHI ||
                   inst->op == IR_ALLOCA) {
            if (stores >= 2)
                consider(all, first, inst);
            first = inst->next;
            stores = 0;
        }
    }
}
