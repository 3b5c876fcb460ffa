/* Makes up inputs.
 *
 * A first run, the probe, gets pointers to memory without end, and each value that it loads is
 * invented then, for the type of that load; a pointer leads to an object of its own. What the probe
 * touched becomes buffers, which are moved to overlap or to lie against the end of a page. That may
 * send the function another way, so a second run invents what it still lacks. */
#include "check/draft.h"

enum { PAGE = 4096, MOST_DISTANCE = 320, STEPS_PER_FAILURE = 1 << 14 };

/* Layout. */

typedef struct {
    uint64_t region;
    Buffer used;
} Use;
typedef VEC(Use) Uses;

typedef struct {
    Inventor *inventor;
    RunInput *input;
    uint64_t *moves; /* By region: how far its pointers have moved. */
} Layout;

/* A distance within `size` at which a test for overlap may change its mind: the width of a step, or
 * more often an element short of that. */
static uint64_t invent_distance(Inventor *inventor, uint64_t size, uint32_t element) {
    static const int64_t fringes[] = {-1, -1, -1, 0, 1};
    uint64_t widest = (uint64_t)1 << bit_length(MIN(size, MOST_DISTANCE)) >> 1;
    uint64_t width = widest >> MIN(below(inventor, 6), below(inventor, 6));
    return width + fringes[below(inventor, COUNT(fringes))] * element;
}

/* Moves `use` to overlap `other`, or to just miss it, or to start at or near the same pointer. */
static void move_near(Layout *layout, Use *use, const Use *other) {
    Inventor *inventor = layout->inventor;
    Buffer *a = &use->used;
    const Buffer *b = &other->used;
    uint64_t before = b->address - a->size, span = a->size + b->size;
    uint64_t same_pointer = a->address - region_home(use->region) + region_home(other->region) +
                            layout->moves[other->region];
    uint64_t fringe = below(inventor, 3) * a->align, sign = 1 - 2 * below(inventor, 2);
    uint64_t starts[] = {before + below(inventor, span),
                         before + fringe,
                         before + span - fringe,
                         b->address + sign * below(inventor, 5) * a->align,
                         same_pointer,
                         same_pointer + sign * a->align,
                         same_pointer + sign * below(inventor, MOST_DISTANCE)};
    uint64_t start = starts[below(inventor, COUNT(starts))];
    if (below(inventor, inventor->compares_pointers ? 2 : 8) == 0)
        start = same_pointer + sign * invent_distance(inventor, MIN(a->size, b->size), a->align);

    uint64_t move = (start - a->address) & -(uint64_t)a->align;
    layout->moves[use->region] = move;
    a->address += move;
    mark_shared(inventor, b->address);
}

/* Makes one buffer of all these uses, and slides it against an end of its pages. */
static void join_uses(Layout *layout, Uses uses) {
    Inventor *inventor = layout->inventor;
    Arena *arena = inventor->draft.arena;
    uint64_t start = UINT64_MAX, end = 0, align = inventor->for_timing ? 64 : 1;
    VEC_EACH (use, uses) {
        start = MIN(start, use.used.address);
        end = MAX(end, use.used.address + use.used.size);
        align = MAX(align, use.used.align);
    }

    uint64_t slide = below(inventor, 3) ? (-end % PAGE) & -align : round_up(-start % PAGE, align);
    if (inventor->for_timing) /* Addresses that agree in their low bits stall the processor. */
        slide = round_up(region_of(start) * 11 % 64 * 64, align);
    Buffer buffer = {start + slide, end - start, .bytes = arena_alloc(arena, end - start)};
    VEC_EACH (use, uses) {
        memcpy(buffer.bytes + (use.used.address - start), use.used.bytes, use.used.size);
        layout->moves[use.region] += slide;
    }
    VEC_PUSH(arena, layout->input->buffers, buffer);
}

static uint64_t move_of(const Layout *layout, uint64_t pointer) {
    bool is_callers = region_of(pointer) < layout->inventor->draft.region_count;
    return is_callers ? layout->moves[region_of(pointer)] : 0;
}

/* Has the pointers among the arguments and in memory follow their objects. */
static void move_pointers(const Layout *layout) {
    const Inventor *inventor = layout->inventor;
    for (uint32_t i = 0; i < inventor->fn->signature->param_count; i++) {
        uint64_t *arg = &layout->input->args[inventor->routine->first_piece[i]];
        if (inventor->fn->params[i]->type->kind == TYPE_PTR)
            *arg += move_of(layout, *arg);
    }

    VEC_EACH (holder, inventor->draft.holders)
        VEC_EACH (buffer, layout->input->buffers) {
            uint64_t at = holder + move_of(layout, holder) - buffer.address, pointer = 0;
            if (at >= buffer.size || buffer.size - at < sizeof pointer)
                continue;
            memcpy(&pointer, buffer.bytes + at, sizeof pointer);
            pointer += move_of(layout, pointer);
            memcpy(buffer.bytes + at, &pointer, sizeof pointer);
        }
}

static bool may_overlap(Inventor *inventor, const Object *object) {
    uint64_t region = region_of(object->start);
    VEC_EACH (holder, inventor->draft.holders)
        if (region_of(holder) == region)
            return false;
    bool is_near = object->start - region_home(region) + PROBE_REACH < 2 * (uint64_t)PROBE_REACH;
    uint64_t chances = region < inventor->fn->signature->param_count ? 7 : 3;
    return inventor->draft.overlaps && is_near && !object->is_private &&
           below(inventor, 8) < chances;
}

/* The bytes that the run found, unless they are constant. */
static void collect_buffers(const Run *run, RunInput *input) {
    input->buffers.count = 0;
    VEC_EACH (object, run->objects) {
        const IrGlobal *global = object->global;
        if (global && global->constant && global->initializer)
            continue;
        Buffer used = check_used_part(run->arena, object);
        if (used.size)
            VEC_PUSH(run->arena, input->buffers, used);
    }
}

static void lay_out(Inventor *inventor, const Run *probe, RunInput *input) {
    Arena *arena = probe->arena;
    Layout layout = {inventor, input, NEW_ARRAY(arena, uint64_t, inventor->draft.region_count)};
    RunInput found = {0};
    Uses shared = {0};
    collect_buffers(probe, &found);
    VEC_EACH (used, found.buffers) {
        Use use = {region_of(used.address), used};
        if (use.region >= FIRST_GLOBAL_REGION) {
            VEC_PUSH(arena, input->buffers, used);
        } else if (may_overlap(inventor, check_object_at(probe, used.address))) {
            if (shared.count)
                move_near(&layout, &use, &shared.items[below(inventor, shared.count)]);
            VEC_PUSH(arena, shared, use);
        } else {
            join_uses(&layout, (Uses){&use, 1, 1});
        }
    }
    if (shared.count)
        join_uses(&layout, shared);
    move_pointers(&layout);
}

/* Inputs. */

/* Pointers that share an object may have led to a function that says they do not. */
static bool respects_noalias(const Inventor *inventor, Run *run) {
    VEC_EACH (object, run->objects) {
        uint64_t region = region_of(object->lower);
        if (object->is_private && region < FIRST_GLOBAL_REGION &&
            inventor->draft.shared[region / 64] >> region % 64 & 1) {
            run->outcome = RUN_RETURNED;
            return check_stop(run, RUN_UNDEFINED, "passes pointers that overlap as noalias");
        }
    }
    return true;
}

bool check_invent_input(Inventor *inventor, uint32_t number, Run *run, RunInput *input) {
    const Routine *routine = inventor->routine;
    check_start_draft(inventor, number, run->arena);
    *input = (RunInput){routine, .args = NEW_ARRAY(run->arena, uint64_t, routine->params.count)};
    check_invent_arguments(inventor, input);

    run->inventor = inventor;
    Run second = *run;
    if (!check_run(run, routine, input)) {
        inventor->failures += 1 + run->steps / STEPS_PER_FAILURE;
        return false;
    }

    /* Extra arguments are at the home of the region after the parameters, and stay there. */
    if ((inventor->draft.overlaps || !run->calls_outside) && !inventor->fn->signature->variadic) {
        lay_out(inventor, run, input);
        *run = second;
        if (!check_run(run, routine, input))
            return false;
    }
    collect_buffers(run, input);
    input->holds_pointers = inventor->draft.holders.count || inventor->fn->signature->variadic;
    return respects_noalias(inventor, run);
}
