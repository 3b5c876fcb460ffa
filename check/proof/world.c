/* Symbolic addresses: which may be equal, and which the target may touch.
 *
 * Each access of the source gives a permit for its bytes, under the condition on which it runs.
 * Each of the target needs one. */
#include "check/proof/world.h"

enum { MAY_READ, MAY_WRITE, ALIGNED /* Plus the logarithm of the alignment. */ };

void check_start_run(World *w, Checker *checker) {
    const Term *never = term_const(&w->terms, 0);
    arena_free(&w->scratch);
    memset(&w->scratch, 0, sizeof *w - offsetof(World, scratch));
    w->sides[0] = w->sides[1] =
        (Side){&checker->source, .undefined = never, .traps = never, .error_number = never};
    w->sides[1].program = &checker->target;
    w->side = w->sides;
    w->meaning.liberties = w->meaning.frozen = (Table){0};
}

/* Addresses. */

const Term *check_pointer(World *w, uint64_t region) {
    return term_unknown(&w->terms, name_with(NAME_POINTER, region), 64, NULL, 0);
}

Address check_address(World *w, const Term *pointer) {
    Address address = {term_plus(&w->terms, pointer, 0 - pointer->offset), pointer->offset, 0};
    uint32_t roots = 0;
    for (uint32_t i = 0; i < pointer->atom_count; i++)
        if (is_named(pointer->atoms[i], NAME_POINTER)) {
            roots += pointer->factors[i] == 1 ? 1 : 2;
            address.region = pointer->atoms[i]->detail >> 8;
        }
    w->stuck |= roots != 1;
    return address;
}

/* A test for overlap compares the distance between two bases with a constant. Two addresses differ
 * if their being equal would make such a test come out the other way. */
typedef struct {
    uint64_t sign, offset; /* The test is of sign * distance + offset. */
    int64_t limit;
    bool is_below;
} Gap;
typedef VEC(Gap) Gaps;

static const Gaps *gaps_between(World *w, const Term *a, const Term *b) {
    void **slot = table_at(&w->scratch, &w->gaps, (uint64_t)a->id << 32 | b->id);
    if (*slot)
        return *slot;

    Gaps *gaps = *slot = NEW(&w->scratch, Gaps);
    const Term *distance = term_add(&w->terms, a, UINT64_MAX, b);
    VEC_EACH (given, w->givens) {
        const Term *test = given->atom_count == 1 ? given->atoms[0] : given;
        for (int64_t sign = -1; test->op == TERM_LESS && sign <= 1; sign += 2) {
            const Term *rest = term_add(&w->terms, test->args[0], -sign, distance);
            if (!rest->atom_count && !test->args[1]->atom_count)
                VEC_PUSH(&w->scratch, *gaps,
                         {sign, rest->offset, (int64_t)test->args[1]->offset, given == test});
        }
    }
    return gaps;
}

/* What all the source's accesses from one base have in common. */
typedef struct {
    IrClasses classes;
    const Term *stored_when; /* NULL if there is no store. */
    bool has_mixed_stores;
} Habit;

/* Classes only speak of accesses that happen, yet a store that does not happen is in the log too,
 * with the old bytes. So the stores of the two must happen together. */
static bool differ_by_class(const Habit *a, const Habit *b) {
    if (!a || !b || !ir_classes_differ(a->classes, b->classes))
        return false;
    return !a->stored_when || !b->stored_when ||
           (a->stored_when == b->stored_when && !a->has_mixed_stores && !b->has_mixed_stores);
}

bool check_are_distinct(World *w, Address a, Address b) {
    if (a.base == b.base)
        return a.offset != b.offset;
    if (a.region != b.region && MIN(a.region, b.region) >= FIRST_GLOBAL_REGION)
        return true;
    if (differ_by_class(table_get(&w->habits, a.base->id), table_get(&w->habits, b.base->id)))
        return true;
    VEC_EACH (gap, *gaps_between(w, a.base, b.base))
        if (((int64_t)(gap.offset + gap.sign * (b.offset - a.offset)) < gap.limit) != gap.is_below)
            return true;
    return false;
}

/* Permits. */

typedef struct {
    const Term *base;
    uint64_t offset, kind;
    const Term *when;
} Permit;

static bool same_permit(const void *item, const void *key) {
    return memcmp(item, key, offsetof(Permit, when)) == 0;
}

static Permit *permit_for(World *w, const Term *base, uint64_t offset, uint64_t kind) {
    Permit key = {base, offset, kind, term_const(&w->terms, 0)};
    uint64_t hash = hash_mix(hash_mix(base->id, offset), kind);
    void **slot = table_slot(&w->scratch, &w->permits, hash, same_permit, &key);
    return *slot = *slot ? *slot : arena_copy(&w->scratch, &key, sizeof key);
}

static void give_or_need(World *w, const Term *base, uint64_t offset, uint64_t kind,
                         const Term *when) {
    Permit *permit = permit_for(w, base, offset, kind);
    w->terms.work++;
    if (!in_target(w))
        permit->when = either(w, permit->when, when);
    else
        check_require(w, (Goal){.fault = when, .excuse = permit->when});
}

/* How many bytes of the object are known to exist. */
static uint64_t known_size(const World *w, Address address) {
    uint64_t slot = address.region - FIRST_STACK_REGION;
    if (address.region >= FIRST_STACK_REGION)
        return slot >= w->first_slot ? w->slot_sizes.items[slot] : 0;

    const IrGlobal *global = global_at(w, address);
    const IrGlobal *source = check_global_in(w->sides[0].program, address.region);
    if (!global || !global->type || global->linkage == LINK_EXTERN_WEAK)
        return 0;
    return source && source->linkage == LINK_EXTERN_WEAK ? 0 : global->type->size;
}

const Term *check_is_outside(World *w, const Term *pointer) {
    bool was_stuck = w->stuck;
    Address address = check_address(w, pointer);
    bool is_inside = !w->stuck && is_direct(address) &&
                     address.offset < known_size(w, address) + 1 && known_size(w, address);
    w->stuck = was_stuck;

    for (uint32_t past = 0; past < 2 && in_target(w); past++)
        is_inside |= term_is(permit_for(w, address.base, address.offset - past, MAY_READ)->when, 1);
    if (is_inside)
        return term_const(&w->terms, 0);
    return term_unknown(&w->terms, name_with(NAME_OUTSIDE, address.region), 1, &pointer, 1);
}

static void note_habit(World *w, Address address, bool writes, const Term *when) {
    void **slot = table_at(&w->scratch, &w->habits, address.base->id);
    if (!*slot)
        *slot = arena_copy(&w->scratch, &(Habit){.classes = w->step_classes}, sizeof(Habit));

    Habit *habit = *slot;
    habit->classes = ir_merge_classes(habit->classes, w->step_classes);
    if (writes) {
        habit->has_mixed_stores |= habit->stored_when && habit->stored_when != when;
        habit->stored_when = when;
    }
}

void check_touch(World *w, Address address, uint32_t size, bool writes, const Term *when) {
    if (size && !in_target(w))
        note_habit(w, address, writes, when);
    const IrGlobal *global = global_at(w, address);
    bool on_stack = address.region >= FIRST_STACK_REGION;
    uint64_t limit = writes && !on_stack ? 0 : known_size(w, address);
    bool is_inside = is_direct(address) && address.offset < limit && size <= limit - address.offset;
    w->stuck |= (on_stack && !is_inside) || (writes && global && global->constant);
    if (writes && !on_stack)
        VEC_PUSH(&w->scratch, w->written, {address, size});
    for (uint32_t i = 0; i < size && !is_inside; i++)
        for (uint32_t kind = MAY_READ; kind <= writes; kind++)
            give_or_need(w, address.base, address.offset + i, kind, when);
}

void check_align(World *w, Address address, uint32_t align, const Term *when) {
    const IrGlobal *global = global_at(w, address);
    uint32_t own = global && global->type ? check_align_of(global) : 1;
    if (in_target(w) && is_direct(address) && align <= own && address.offset % MAX(align, 1) == 0)
        return;
    for (; align > 1; align /= 2)
        give_or_need(w, address.base, address.offset % align, ALIGNED + trailing_zeros(align),
                     when);
}

void check_manner(World *w, Address address, uint64_t manner, bool writes, const Term *when) {
    if (manner)
        give_or_need(w, address.base, address.offset, manner << 8 | writes, when);
}
