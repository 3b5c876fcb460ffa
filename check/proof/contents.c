/* Symbolic memory: a log of the bytes written, which a load reads from its end.
 *
 * An entry that may or may not be the byte wanted becomes a select on the two addresses. Entries
 * that are known to differ are kept sorted, so the selects do not depend on the order of such
 * stores. In a loop there would be too many selects. There the load is an unknown function of the
 * list of stores, which is the same on both sides if they wrote the same bytes. */
#include "check/proof/world.h"

enum { SHARED_CLASS = FIRST_GLOBAL_REGION };

/* Byte `index` of a value. */
typedef struct {
    Symbolic value;
    uint32_t index;
} Byte;

typedef VEC(Byte) Bytes;

typedef struct {
    Address address;
    Byte byte;
    uint32_t version;   /* How many stores went to this address before. */
    const Term *stores; /* Names the log up to here. */
} Entry;

typedef struct {
    VEC(Entry) entries;
    uint32_t named;         /* How many entries have the right `stores`. */
    bool has_several_bases; /* If not, the entries are sorted by offset. */
} Log;

/* Addresses in different classes never meet, where that matters. */
static uint64_t class_of(const World *w, Address address) {
    if (address.region >= FIRST_GLOBAL_REGION)
        return address.region >= FIRST_STACK_REGION ? address.region : SHARED_CLASS;
    const IrSignature *signature = w->source->signature;
    bool alone = address.region < signature->param_count &&
                 signature->params[address.region].attributes & (ATTR_NOALIAS | ATTR_BYVAL);
    return alone ? address.region : SHARED_CLASS;
}

static Log *log_of(World *w, Address address) {
    return table_record(&w->scratch, &w->side->logs, class_of(w, address), sizeof(Log));
}

static const Term *pointer_of(Terms *t, Address address) {
    return term_plus(t, address.base, address.offset);
}

static const Term *field(Terms *t, Byte first, uint32_t size) {
    return term_view(t, term_shift(t, first.value.bits, 8 * first.index), 8 * size, false);
}

static Symbolic value_of(Terms *t, Byte byte) {
    return (Symbolic){field(t, byte, 1), byte.value.poison, NULL};
}

static Byte initial_byte(World *w, Address address) {
    Terms *t = &w->terms;
    const IrGlobal *global = global_at(w, address);
    const Term *pointer = pointer_of(t, address);
    /* A fresh stack slot holds undef, and poison can stand for that in the target. */
    bool is_poison = address.region >= FIRST_STACK_REGION;
    VEC_EACH (extent, w->unset)
        is_poison |= address.region == extent.address.region &&
                     (!is_direct(address) || address.offset - extent.address.offset < extent.size);
    is_poison &= in_target(w);

    Byte byte = {{term_unknown(t, NAME_BYTE, 8, &pointer, 1), term_const(t, is_poison), NULL}, 0};
    Lane known = {0, LOOSE};
    if (check_is_table(global) && is_direct(address))
        known = check_initial_byte(w->side->program, global->initializer, address.offset);
    if (known.certainty == EXACT)
        byte.value.bits = term_const(t, known.bits);
    return byte;
}

static Bytes *stores_at(World *w, Side *side, Address address) {
    return table_record(&w->scratch, &side->stores, pointer_of(&w->terms, address)->id,
                        sizeof(Bytes));
}

/* The name of a list of stores says where they went, how many went there before, and whether one
 * may have stored poison. The target may use it only if it has stored what the source has. */
static const Term *name_stores(World *w, Log *log, uint32_t count) {
    Terms *t = &w->terms;
    for (; log->named < count; log->named++) {
        Entry *entry = &log->entries.items[log->named];
        const Bytes *expected = stores_at(w, w->sides, entry->address);
        if ((w->stuck |= entry->version >= expected->count))
            return term_const(t, 0);

        Byte source = expected->items[entry->version];
        if (in_target(w))
            check_require_equal(w, value_of(t, source), value_of(t, entry->byte), 8);
        const Term *args[] = {log->named ? entry[-1].stores : term_const(t, 0),
                              pointer_of(t, entry->address), term_const(t, entry->version)};
        bool has_poison = args[0]->detail >> 8 || !term_is(source.value.poison, 0);
        entry->stores = term_unknown(t, name_with(NAME_STORES, has_poison), 64, args, 3);
    }
    return log->entries.items[count - 1].stores;
}

static Byte byte_after_stores(World *w, Address address, Log *log, uint32_t count) {
    Terms *t = &w->terms;
    const Term *args[] = {name_stores(w, log, count), pointer_of(t, address)};
    Byte byte = initial_byte(w, address);
    byte.value.bits = term_unknown(t, NAME_STORED, 8, args, 2);
    if (args[0]->detail >> 8)
        byte.value.poison =
            either(w, byte.value.poison, term_unknown(t, name_with(NAME_STORED, 1), 1, args, 2));
    return byte;
}

static bool same_address(Address a, Address b) {
    return a.base == b.base && a.offset == b.offset;
}

/* How many entries come before the one for this address. If there is none, how many there are. */
static uint32_t find_entry(World *w, const Log *log, Address address) {
    const Entry *entries = log->entries.items;
    uint32_t count = log->entries.count, low = 0;
    for (uint32_t high = log->has_several_bases ? 0 : count; low < high;) {
        uint32_t middle = (low + high) / 2;
        if (entries[middle].address.offset < address.offset)
            low = middle + 1;
        else
            high = middle;
    }
    while (log->has_several_bases && low < count && !same_address(entries[low].address, address))
        low++;
    w->terms.work += 1 + (log->has_several_bases ? low / 8 : 0);
    return low < count && same_address(entries[low].address, address) ? low : count;
}

static Byte load_byte(World *w, Address address) {
    Terms *t = &w->terms;
    Log *log = log_of(w, address);
    const Entry *entries = log->entries.items;
    uint32_t end = log->entries.count, found = find_entry(w, log, address);
    uint32_t next = found < end ? found + 1 : 0;
    if (end && !log->has_several_bases && entries->address.base == address.base)
        next = end;
    while (next < end && check_are_distinct(w, address, entries[end - 1].address))
        end--;
    t->work += (log->entries.count - end) / 4;
    if (next < end && w->has_loop)
        return byte_after_stores(w, address, log, end);

    Byte byte = found < log->entries.count ? entries[found].byte : initial_byte(w, address);
    for (; next < end; next++) {
        const Entry *entry = &entries[next];
        t->work++;
        if (check_are_distinct(w, address, entry->address))
            continue;
        const Term *misses =
            term_differ(t, pointer_of(t, address), pointer_of(t, entry->address), 64);
        Symbolic old = value_of(t, byte);
        byte = (Byte){merge(w, misses, old, value_of(t, entry->byte)), 0};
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
            value.poison = term_either(t, value.poison, bytes[end].value.poison);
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

static void store_byte(World *w, Address address, Byte byte) {
    Entry entry = {address, .byte = byte};
    if (w->has_loop) {
        Bytes *earlier = stores_at(w, w->side, address);
        entry.version = earlier->count;
        VEC_PUSH(&w->scratch, *earlier, byte);
    }

    /* An older entry for the address goes, and the new one sinks to its place. */
    Log *log = log_of(w, address);
    uint32_t count = log->entries.count, found = find_entry(w, log, address), at = count;
    if (found == count) {
        log->has_several_bases |= count && log->entries.items->address.base != address.base;
        VEC_PUSH(&w->scratch, log->entries, entry);
    } else {
        at = log->has_several_bases ? count - 1 : found;
    }
    Entry *entries = log->entries.items;
    memmove(entries + found, entries + found + 1, (at - found) * sizeof entry);
    for (; at && goes_before(address, entries[at - 1].address) &&
           check_are_distinct(w, address, entries[at - 1].address);
         at--)
        entries[at] = entries[at - 1];
    entries[at] = entry;
    w->terms.work += (count - MIN(at, found)) / 8;
    log->named = MIN(log->named, MIN(at, found));
}

void check_store_term(World *w, Address address, uint32_t size, Symbolic value, const Term *when) {
    if (!term_is(when, 1))
        value = merge(w, when, value, check_load_term(w, address, size));
    for (uint32_t i = 0; i < size; i++, address.offset++)
        store_byte(w, address, (Byte){value, i});
}
