/* Finds how many trips may put their stores off until all of them have loaded.
 *
 * Within one area the distances are known. A load of what an earlier trip of the step stores takes
 * that value instead, or else bounds the width. Between areas that may overlap, a test decides. */
#include "base/bits.h"
#include "slp/loops/loop.h"

enum {
    FARTHEST = 1 << 24, /* Of an offset or a stride, so that nothing here overflows. */
    /* A load that spans two stores waits until they retire, if they are this many steps old or
       less. */
    STEPS_IN_FLIGHT = 8,
};

IrValue *slp_pointer_of(const IrValue *access) {
    return access->args[ir_is_store(access)];
}

IrValue *slp_mask_of(const IrValue *access) {
    if (access->op == IR_MASKED_LOAD)
        return access->args[1];
    return access->op == IR_MASKED_STORE ? access->args[2] : NULL;
}

IrAddress slp_address_of(IrAliases *aliases, const IrValue *access) {
    IrValue plain = *access;
    plain.scope = 0; /* What an earlier test found holds within one trip only. */
    return ir_address_of(aliases, &plain);
}

static Area *area_for(Loop *loop, IrAddress address) {
    VEC_EACH (area, loop->areas)
        if (area->base->sum == address.base->sum)
            return area;

    Area *area = NEW(&loop->arena, Area);
    *area = (Area){address.base, .start = *address.base->sum, .low = address.offset,
                   .high = address.offset};
    area->is_regular = ir_rewind_sum(ir_linears_of(loop->aliases), &loop->cfg, loop->loop,
                                     &area->start, &area->stride) &&
                       area->stride < FARTHEST && area->stride > -FARTHEST;
    VEC_PUSH(&loop->arena, loop->areas, area);
    return area;
}

static bool add_access(Loop *loop, IrValue *inst) {
    bool stores = ir_is_store(inst);
    IrAddress address = slp_address_of(loop->aliases, inst);
    if (loop->accesses.count == MOST_ACCESSES || address.offset > FARTHEST ||
        address.offset < -FARTHEST || address.size > FARTHEST || !address.size)
        return slp_refuse_loop(loop, LOOP_TOO_LONG, NULL, NULL);

    Area *area = area_for(loop, address);
    area->low = MIN(area->low, address.offset);
    area->high = MAX(area->high, address.offset + (int64_t)address.size);
    area->bytes += address.size;
    area->stored_bytes += stores ? address.size : 0;
    area->is_masked |= slp_mask_of(inst) != NULL;
    area->has_masked_store |= inst->op == IR_MASKED_STORE;
    VEC_PUSH(&loop->arena, loop->accesses,
             (LoopAccess){inst, area, address.offset, ir_accessed_type(inst), .stores = stores});
    loop->stores_at_once |= stores && loop->is_nest && inst->block != loop->exit.block;
    return true;
}

uint64_t slp_readable_trips(const Loop *loop, const Area *area, LoopCause *cause) {
    IrSum start = area->start;
    uint64_t size = area->is_regular ? ir_known_size(loop->aliases, start.root) : 0;
    *cause = size ? LOOP_EXIT_WALK : LOOP_EARLY_EXIT;
    if (!size || area->stride < 0)
        return 0;

    int64_t low = area->low;
    for (uint32_t i = 0; i < start.term_count; i++) {
        const IrValue *index = start.terms[i].index;
        if (index->op != IR_CONST || index->bits > INT16_MAX || start.terms[i].scale > INT16_MAX ||
            sign_extend(index->bits, index->type->bits) < 0)
            return 0;
        low += (int64_t)(index->bits * start.terms[i].scale);
    }
    uint64_t high = (uint64_t)(low + area->high - area->low);
    *cause = low < 0 || high > size ? LOOP_EARLY_EXIT : LOOP_NONE;
    if (*cause)
        return 0;
    return area->stride ? (size - high) / (uint64_t)area->stride + 1 : UINT64_MAX;
}

/* A step's load needs no mask where all that the steps can reach exists. */
static void drop_needless_mask(Loop *loop, const LoopAccess *access) {
    IrValue *load = access->inst;
    LoopCause cause = LOOP_NONE;
    uint64_t trips = ir_constant_trip_count(&loop->exit);
    if (load->op != IR_MASKED_LOAD || !trips ||
        slp_readable_trips(loop, access->area, &cause) < trips)
        return;
    VEC_PUSH(&loop->arena, loop->unmasked, load);
    load->op = IR_LOAD;
    load->arg_count = 1;
    load->classes = (IrClasses){0}; /* They hold only for the trips that made it. */
}

bool slp_has_masked_lanes(const IrType *type) {
    return (type->bits == 32 || type->bits == 64) && !ir_is_aggregate(type);
}

/* The lanes of a masked access are those of a whole step, so its mask must be known for them all.
 */
static bool can_mask(Loop *loop, const LoopAccess *access) {
    const Area *area = access->area;
    int64_t size = (int64_t)access->type->store_size;
    if (!slp_has_masked_lanes(access->type) || !area->is_regular || area->stride <= 0 ||
        loop->is_nest)
        return false;

    VEC_EACH (other, loop->accesses)
        if (other.area == area && (other.type != access->type || (other.offset - area->low) % size))
            return false;
    return area->stride % size == 0 && area->high - area->low <= area->stride &&
           area->stride / size <= MOST_STEP_LANES;
}

static bool has_nested_masks(Loop *loop) {
    bool *depends = NEW_ARRAY(&loop->arena, bool, loop->fn->value_count);
    VEC_EACH (access, loop->accesses)
        depends[access.inst->id] = access.inst->op == IR_MASKED_LOAD;
    slp_spread_dependence(loop, depends);
    VEC_EACH (access, loop->accesses)
        if (access.inst->op == IR_MASKED_LOAD && depends[slp_mask_of(access.inst)->id])
            return true;
    return false;
}

/* Masked loads of different elements of an area become one, unless masks wait for such loads. */
static void group_masked_loads(Loop *loop) {
    LoopAccess *all = loop->accesses.items;
    bool may_join = !has_nested_masks(loop);
    for (uint32_t i = 0; i < loop->accesses.count; i++) {
        if (all[i].inst->op != IR_MASKED_LOAD)
            continue;
        all[i].group = i + 1;
        if (!may_join)
            continue;

        /* The first load of each element goes with the first of the area. */
        bool is_repeated = false;
        uint32_t first = i;
        for (uint32_t j = i; j--;)
            if (all[j].group && all[j].area == all[i].area) {
                is_repeated |= all[j].offset == all[i].offset;
                first = j;
            }
        all[i].group = is_repeated ? i + 1 : first + 1;
    }
}

bool slp_find_areas(Loop *loop, bool scatters) {
    VEC_EACH (inst, loop->insts)
        if ((ir_is_plain_access(inst) || slp_mask_of(inst)) && !add_access(loop, inst))
            return false;
    if (loop->is_nest)
        slp_find_columns(loop);
    VEC_EACH (access, loop->accesses)
        drop_needless_mask(loop, &access);
    VEC_EACH (access, loop->accesses)
        if (access.stores && !access.area->is_regular && !loop->stores_at_once && !scatters)
            return slp_refuse_loop(loop, LOOP_SCATTER, access.inst, NULL);
    VEC_EACH (access, loop->accesses)
        if (slp_mask_of(access.inst) && !can_mask(loop, &access))
            return slp_refuse_loop(loop, loop->is_nest ? LOOP_NEST_MASK : LOOP_MASK, access.inst,
                                   NULL);
    group_masked_loads(loop);
    return true;
}

void slp_mask_gaps(Loop *loop, Area *area) {
    LoopAccess *all = loop->accesses.items;
    VEC_EACH (access, loop->accesses)
        if (access.area == area && (access.inst->op != IR_LOAD || !can_mask(loop, &access)))
            return;

    uint32_t group = 0;
    for (uint32_t i = 0; i < loop->accesses.count; i++)
        if (all[i].area == area)
            all[i].group = group = group ? group : i + 1;
}

static int64_t size_of(const LoopAccess *access) {
    return (int64_t)access->type->store_size;
}

/* Accesses are listed in order, so one that does not follow the store is a trip later at least. */
static int64_t least_distance(const LoopAccess *store, const LoopAccess *other) {
    return other <= store;
}

/* How many trips after a store a load first meets its bytes, or -1 if it never does. */
static int64_t distance_between(const LoopAccess *store, const LoopAccess *load) {
    int64_t stride = store->area->stride, trips = least_distance(store, load);
    /* They meet while the load's offset less the store's, going up, lies between these two. */
    int64_t below = -size_of(load), above = size_of(store), gap = load->offset - store->offset;
    if (stride < 0) {
        stride = -stride;
        gap = -gap;
        below = -size_of(store);
        above = size_of(load);
    }

    if (stride && gap + stride * trips <= below)
        trips = (below - gap) / stride + 1;
    gap += stride * trips;
    return gap > below && gap < above ? trips : -1;
}

/* Whether the load reads just that store's value, each time that the two meet. */
static bool is_forwarded(const LoopAccess *store, const LoopAccess *load, int64_t distance) {
    int64_t stride = store->area->stride;
    bool meet_once = !stride || MAX(stride, -stride) >= size_of(store);
    return load->type == store->type && load->offset + stride * distance == store->offset &&
           meet_once && !(store->area->has_masked_store && distance) && load->inst->op == IR_LOAD;
}

static bool has_masked_load(const Loop *loop) {
    VEC_EACH (access, loop->accesses)
        if (access.inst->op == IR_MASKED_LOAD)
            return true;
    return false;
}

static bool check_known_distance(Loop *loop, const LoopAccess *store, const LoopAccess *load) {
    int64_t distance = distance_between(store, load);
    if (distance < 0)
        return true;
    if (loop->is_nest)
        return slp_refuse_loop(loop, LOOP_NEST, store->inst, load->inst);
    loop->is_map &= distance == 0 && store->area->stride;

    /* A value that goes round through memory makes a chain, and one place holds a reduction. */
    bool forwards = is_forwarded(store, load, distance) && !has_masked_load(loop);
    bool goes_round =
        distance && store->area->stride && slp_find_dependents(loop, load->inst)[store->inst->id];
    if (forwards && !goes_round && distance < loop->width)
        return true;
    if (!distance || !store->area->stride)
        return slp_refuse_loop(loop, LOOP_DEPENDENCE, store->inst, load->inst);

    bool would_stall = distance % loop->width && distance < (int64_t)STEPS_IN_FLIGHT * loop->width;
    if (distance < loop->width)
        loop->width = (uint32_t)distance;
    while (would_stall && distance % loop->width && loop->width > 4 && loop->width % 2 == 0)
        loop->width /= 2;
    loop->keeps_stores |= forwards && distance == loop->width;
    loop->verdict.places[0] = store->inst->span;
    loop->verdict.places[1] = load->inst->span;
    return true;
}

static OverlapTest *test_for(Loop *loop, const Area *written, const Area *other) {
    for (uint32_t i = 0; i < loop->tests.count; i++)
        if (loop->tests.items[i].written == written && loop->tests.items[i].other == other)
            return &loop->tests.items[i];

    OverlapTest test = {written, other, .lower.constant = INT64_MAX, .upper.constant = INT64_MIN};
    int64_t own = written->stride, theirs = other->stride;
    if (own == theirs) {
        test.lower.per_trip = MIN(own, 0);
        test.upper.per_trip = MAX(own, 0);
    } else {
        test.lower.per_trip = MIN(theirs, 0) - MAX(own, 0);
        test.upper.per_trip = MAX(theirs, 0) - MIN(own, 0);
        test.spans_loop = true;
    }
    VEC_PUSH(&loop->arena, loop->tests, test);
    return &VEC_LAST(loop->tests);
}

/* Areas that move in step clash only where an access meets an earlier store. So a call that works
 * in place passes the test. */
static void widen_test(Loop *loop, const LoopAccess *store, const LoopAccess *other) {
    OverlapTest *test = test_for(loop, store->area, other->area);
    int64_t gap = other->offset - store->offset;
    int64_t skipped = test->spans_loop ? 0 : store->area->stride * least_distance(store, other);
    test->lower.constant = MIN(test->lower.constant, gap - size_of(store) + MAX(skipped, 0));
    test->upper.constant = MAX(test->upper.constant, gap + size_of(other) + MIN(skipped, 0));
}

static bool may_alias(Loop *loop, const LoopAccess *a, const LoopAccess *b) {
    return ir_bases_may_alias(loop->aliases, slp_address_of(loop->aliases, a->inst).base,
                              slp_address_of(loop->aliases, b->inst).base);
}

static bool test_extents(Loop *loop, const LoopAccess *store, const LoopAccess *other) {
    OverlapTest *test = test_for(loop, store->area, other->area);
    test->clash = test->clash ? test->clash : slp_build_extents_clash(loop, store, other);
    return test->clash || slp_refuse_loop(loop, LOOP_OVERLAP, store->inst, other->inst);
}

/* Where stores are made at once, no two trips of a step may meet. */
static bool check_jammed_pair(Loop *loop, const LoopAccess *store, const LoopAccess *other) {
    if ((store->area != other->area && !may_alias(loop, store, other)) ||
        slp_keep_to_columns(loop, store, other))
        return true;
    if (store->area->base->object == other->area->base->object)
        return slp_refuse_loop(loop, LOOP_NEST, store->inst, other->inst);
    return test_extents(loop, store, other);
}

static bool check_pair(Loop *loop, const LoopAccess *store, const LoopAccess *other) {
    const Area *written = store->area;
    if (loop->stores_at_once)
        return check_jammed_pair(loop, store, other);
    if (other->stores &&
        (written == other->area || !(written->is_regular || other->area->is_regular)))
        return true; /* A step keeps these in order. */
    if (written == other->area)
        return written->is_regular ? check_known_distance(loop, store, other)
                                   : slp_refuse_loop(loop, LOOP_SCATTER, store->inst, NULL);
    if (!may_alias(loop, store, other))
        return true;
    if (!written->is_regular || !other->area->is_regular)
        return test_extents(loop, store, other);
    widen_test(loop, store, other);
    return true;
}

static bool mask_waits_for_carry(Loop *loop) {
    VEC_EACH (carry, loop->carries) {
        const bool *depends = slp_find_dependents(loop, carry.phi);
        VEC_EACH (access, loop->accesses)
            if (access.inst->op == IR_MASKED_LOAD && depends[slp_mask_of(access.inst)->id])
                return !slp_refuse_loop(loop, LOOP_RECURRENCE, access.inst, carry.phi);
    }
    return false;
}

bool slp_check_dependences(Loop *loop) {
    const LoopAccess *first = loop->accesses.items, *end = first + loop->accesses.count;
    loop->is_map = !loop->carries.count && !loop->early_exits.count && !loop->stores_at_once;
    for (const LoopAccess *store = first; store < end; store++)
        for (const LoopAccess *other = first; store->stores && other < end; other++)
            if (!check_pair(loop, store, other))
                return false;

    loop->is_map &= loop->width > 1;
    return !mask_waits_for_carry(loop);
}
