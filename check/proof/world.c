/* Symbolic memory: a log of the bytes written, which a load reads from its end.
 *
 * An entry that may or may not be the byte wanted becomes a select on the two addresses. Entries
 * that are known to differ are kept sorted, so the selects do not depend on the order of such
 * stores. */
#include "check/proof/world.h"

enum { MOST_COMPARED_SIZE = 1 << 16, SHARED_CLASS = FIRST_GLOBAL_REGION };
enum { MAY_READ, MAY_WRITE, SAME_CONTENTS, ALIGNED /* Plus the logarithm of the alignment. */ };

/* Byte `index` of a value. */
typedef struct {
    Symbolic value;
    uint32_t index;
} Byte;

typedef struct {
    Address address;
    Byte byte;
} Entry;
typedef VEC(Entry) Log;

/* Goals. */

/* Adds the causes that make up a truth to `causes`. Returns whether all were there already. */
static bool gather_causes(World *w, Arena *arena, Table *causes, const Term *truth) {
    VEC(const Term *) stack = {0};
    bool known = true;
    VEC_PUSH(arena, stack, truth);
    while (stack.count) {
        const Term *term = VEC_POP(stack);
        void **seen = table_slot(arena, causes, term->id, NULL, NULL);
        for (uint32_t i = 0; !*seen && term->op == TERM_EITHER && i < term->count; i++)
            VEC_PUSH(arena, stack, term->args[i]);
        known &= *seen || term->op == TERM_EITHER;
        *seen = (void *)term;
        w->terms.work++;
    }
    return known;
}

void check_require(World *w, Goal goal) {
    if (term_is(goal.fault, 0) || term_is(goal.excuse, 1) || goal.fault == goal.excuse)
        return;
    Arena arena = {0};
    Table causes = {0};
    goal.excuse = term_binary(&w->terms, TERM_EITHER, goal.excuse, w->sides[0].undefined);
    gather_causes(w, &arena, &causes, goal.excuse);
    if (!goal.source)
        goal.source = goal.excuse, goal.target = goal.fault;
    if (!gather_causes(w, &arena, &causes, goal.fault))
        VEC_PUSH(&w->terms.arena, w->goals, goal);
    arena_free(&arena);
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

static const IrGlobal *global_at(const World *w, Address address) {
    return check_global_in(w->side->program, address.region);
}

static bool is_direct(Address address) {
    return address.base->op == TERM_UNKNOWN;
}

/* Addresses in different classes never meet, where that matters. */
static uint64_t class_of(const World *w, Address address) {
    if (address.region >= FIRST_GLOBAL_REGION)
        return address.region >= FIRST_STACK_REGION ? address.region : SHARED_CLASS;
    const IrSignature *signature = w->source->signature;
    bool alone = address.region < signature->param_count &&
                 signature->params[address.region].attributes & (ATTR_NOALIAS | ATTR_BYVAL);
    return alone ? address.region : SHARED_CLASS;
}

/* A test for overlap compares the distance between two bases with a constant. Two addresses differ
 * if their being equal would make such a test come out the other way. */
static bool is_ruled_out(World *w, const Term *given, Address a, Address b) {
    const Term *test = given->atom_count == 1 ? given->atoms[0] : given;
    if (test->op != TERM_LESS || test->args[1]->atom_count)
        return false;
    const Term *distance = term_add(&w->terms, a.base, UINT64_MAX, b.base);
    for (int64_t sign = -1; sign <= 1; sign += 2) {
        const Term *rest = term_add(&w->terms, test->args[0], -sign, distance);
        int64_t if_equal = (int64_t)(rest->offset + sign * (b.offset - a.offset));
        if (!rest->atom_count)
            return (if_equal < (int64_t)test->args[1]->offset) != (given == test);
    }
    return false;
}

static bool are_distinct(World *w, Address a, Address b) {
    w->terms.work++;
    if (a.base == b.base)
        return a.offset != b.offset;
    if (a.region != b.region && MIN(a.region, b.region) >= FIRST_GLOBAL_REGION)
        return true;
    VEC_EACH (given, w->givens)
        if (is_ruled_out(w, given, a, b))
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

static Permit *permit_for(World *w, const Term *base, uint64_t offset, uint32_t kind) {
    Permit key = {base, offset, kind, term_const(&w->terms, 0)};
    uint64_t hash = hash_mix(hash_mix(base->id, offset), kind);
    void **slot = table_slot(&w->terms.arena, &w->permits, hash, same_permit, &key);
    return *slot = *slot ? *slot : arena_copy(&w->terms.arena, &key, sizeof key);
}

static void give_or_need(World *w, const Term *base, uint64_t offset, uint32_t kind,
                         const Term *when) {
    Permit *permit = permit_for(w, base, offset, kind);
    if (w->side == w->sides)
        permit->when = term_binary(&w->terms, TERM_EITHER, permit->when, when);
    else
        check_require(w, (Goal){.fault = when, .excuse = permit->when});
}

static bool is_table(const IrGlobal *global) {
    return global && global->constant && global->initializer;
}

/* Whether a global is the same constant in the source as in the target, which is running. */
static bool has_same_contents(World *w, Address address) {
    const IrGlobal *a = check_global_in(w->sides[0].program, address.region),
                   *b = global_at(w, address);
    Permit *permit = permit_for(w, check_pointer(w, address.region), 0, SAME_CONTENTS);
    if (!is_table(a) || !is_table(b) || a->type->size != b->type->size ||
        a->type->size > MOST_COMPARED_SIZE)
        return false;
    for (uint64_t i = 0; term_is(permit->when, 0) && i < a->type->size; i++) {
        Lane x = check_initial_byte(w->sides[0].program, a->initializer, i);
        Lane y = check_initial_byte(w->side->program, b->initializer, i);
        if (x.bits != y.bits || x.certainty != y.certainty)
            return false;
    }
    permit->when = term_const(&w->terms, 1);
    return true;
}

void check_touch(World *w, Address address, uint32_t size, bool writes, const Term *when) {
    const IrGlobal *global = global_at(w, address);
    bool on_stack = address.region >= FIRST_STACK_REGION;
    uint64_t limit = on_stack ? w->slot_sizes.items[address.region - FIRST_STACK_REGION]
                     : global && global->type && !writes ? global->type->size
                                                         : 0;
    bool is_inside = is_direct(address) && address.offset < limit && size <= limit - address.offset;
    w->stuck |= (on_stack && !is_inside) || (writes && global && global->constant);
    if (writes && !on_stack)
        VEC_PUSH(&w->terms.arena, w->written, {address, size});
    for (uint32_t i = 0; i < size && !is_inside; i++)
        for (uint32_t kind = MAY_READ; kind <= writes; kind++)
            give_or_need(w, address.base, address.offset + i, kind, when);
}

void check_align(World *w, Address address, uint32_t align, const Term *when) {
    const IrGlobal *global = global_at(w, address);
    uint32_t own = global && global->type ? global->align ? global->align : global->type->align : 1;
    if (w->side != w->sides && is_direct(address) && align <= own &&
        address.offset % MAX(align, 1) == 0)
        return;
    for (; align > 1; align /= 2)
        give_or_need(w, address.base, address.offset % align, ALIGNED + trailing_zeros(align),
                     when);
}

/* Contents. */

static Log *log_of(World *w, Address address) {
    void **slot = table_slot(&w->terms.arena, &w->side->logs, class_of(w, address), NULL, NULL);
    return *slot = *slot ? *slot : NEW(&w->terms.arena, Log);
}

static const Term *pointer_of(Terms *t, Address address) {
    return term_plus(t, address.base, address.offset);
}

static const Term *field(Terms *t, Byte first, uint32_t size) {
    return term_view(t, term_shift(t, first.value.bits, 8 * first.index), 8 * size, false);
}

static Byte initial_byte(World *w, Address address) {
    Terms *t = &w->terms;
    const IrGlobal *global = global_at(w, address);
    const Term *pointer = pointer_of(t, address);
    /* A fresh stack slot holds undef, and poison can stand for that in the target. */
    bool is_poison = address.region >= FIRST_STACK_REGION && w->side != w->sides;
    Byte byte = {{term_unknown(t, NAME_BYTE, 8, &pointer, 1), term_const(t, is_poison), NULL}, 0};
    Lane known = {0, LOOSE};
    if (is_table(global) && is_direct(address))
        known = check_initial_byte(w->side->program, global->initializer, address.offset);
    if (known.certainty == EXACT)
        byte.value.bits = term_const(t, known.bits);
    else if (w->side != w->sides &&
             (is_table(global) || is_table(check_global_in(w->sides[0].program, address.region))))
        w->stuck |= !has_same_contents(w, address);
    return byte;
}

static Byte load_byte(World *w, Address address) {
    Terms *t = &w->terms;
    const Log *log = log_of(w, address);
    uint32_t next = log->count;
    while (next && (log->items[next - 1].address.base != address.base ||
                    log->items[next - 1].address.offset != address.offset))
        next--;
    t->work += log->count / 8;
    Byte byte = next ? log->items[next - 1].byte : initial_byte(w, address);
    for (; next < log->count; next++) {
        const Entry *entry = &log->items[next];
        if (are_distinct(w, address, entry->address))
            continue;
        const Term *misses =
            term_differ(t, pointer_of(t, address), pointer_of(t, entry->address), 64);
        const Term *old = field(t, byte, 1);
        byte.value.bits = term_select(t, misses, old, field(t, entry->byte, 1));
        byte.value.poison = term_select(t, misses, byte.value.poison, entry->byte.value.poison);
        byte.index = 0;
    }
    return byte;
}

Symbolic check_load_term(World *w, Address address, uint32_t size) {
    Terms *t = &w->terms;
    Byte bytes[8] = {0};
    Symbolic value = {term_const(t, 0), term_const(t, 0), NULL};
    for (uint32_t i = 0; i < size; i++, address.offset++)
        bytes[i] = load_byte(w, address);
    for (uint32_t first = 0, end = 0; first < size; first = end) {
        Byte run = bytes[first];
        for (; end < size && bytes[end].value.bits == run.value.bits &&
               bytes[end].index == run.index + end - first;
             end++)
            value.poison = term_binary(t, TERM_EITHER, value.poison, bytes[end].value.poison);
        if (end - first == size && !run.index)
            value.bits = run.value.bits;
        else
            value.bits =
                term_add(t, value.bits, (uint64_t)1 << 8 * first, field(t, run, end - first));
    }
    return value;
}

static bool goes_before(Address a, Address b) {
    return a.base == b.base ? a.offset < b.offset : a.base->id < b.base->id;
}

static void store_byte(World *w, Entry entry) {
    Log *log = log_of(w, entry.address);
    uint32_t kept = 0;
    VEC_EACH (old, *log)
        if (old.address.base != entry.address.base || old.address.offset != entry.address.offset)
            log->items[kept++] = old;
    w->terms.work += kept / 8;
    log->count = kept;
    VEC_PUSH(&w->terms.arena, *log, entry);
    for (Entry *at = &VEC_LAST(*log); at > log->items && goes_before(at->address, at[-1].address) &&
                                      are_distinct(w, at->address, at[-1].address);
         at--)
        SWAP(at[0], at[-1]);
}

void check_store_term(World *w, Address address, uint32_t size, Symbolic value, const Term *when) {
    if (!term_is(when, 1)) {
        Symbolic old = check_load_term(w, address, size);
        value.bits = term_select(&w->terms, when, value.bits, old.bits);
        value.poison = term_select(&w->terms, when, value.poison, old.poison);
    }
    for (uint32_t i = 0; i < size; i++, address.offset++)
        store_byte(w, (Entry){address, {value, i}});
}
