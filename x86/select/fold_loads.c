/* Folds loads into the instructions that use them, and stores into those that they come from.
 *
 * A load moves down to its one user if no store on the way may touch its bytes. */
#include "base/bits.h"
#include "x86/machine/code.h"

enum { MAX_STORES_CROSSED = 24 };

typedef struct {
    X86Function *fn;
    Arena *arena;
    const uint32_t *use_counts;
    VEC(X86Inst *) stores; /* And barriers: those met so far in the block. */
} Folder;

/* The instruction that makes `reg`, if `user` is its only user and is in the same block. */
static X86Inst *private_def(const Folder *f, X86Reg reg, const X86Inst *user) {
    X86Inst *def = x86_def(f->fn, reg);
    return def && def->block == user->block && f->use_counts[reg] == 1 ? def : NULL;
}

/* A load's `position` is how many stores came before it. */
static X86Inst *movable_load(const Folder *f, X86Reg reg, const X86Inst *user, uint32_t width) {
    X86Inst *load = private_def(f, reg, user);
    if (!load || !x86_is_plain_load(load) || x86_memory_width(f->fn, load) < width ||
        f->stores.count - load->position > MAX_STORES_CROSSED)
        return NULL;
    for (uint32_t i = load->position; i < f->stores.count; i++)
        if (x86_may_alias(f->fn, load, f->stores.items[i]))
            return NULL;
    return load;
}

static bool is_foldable(const void *context, const X86Inst *inst, uint32_t index) {
    const Folder *f = context;
    return movable_load(f, inst->uses[index], inst, x86_memory_width(f->fn, inst));
}

static void fold_load(const Folder *f, X86Inst *inst) {
    if (inst->op == X86_CMP && is_foldable(f, inst, USE_A))
        inst->op = X86_CMP_FIRST;
    uint32_t index = x86_choose_fold(f->fn, inst, is_foldable, f);
    if (!index)
        return;

    X86Inst *load = x86_def(f->fn, inst->uses[index]);
    x86_set_address(inst, x86_address_in(load));
    inst->uses[index] = 0;
    inst->folded = (uint8_t)index;
    x86_remove(load);
}

/* The instructions that can work on memory in place. */
static const X86Op updating_forms[X86_OP_COUNT] = {
    [X86_ADD] = X86_ADD_M,  [X86_ADD_I] = X86_ADD_MI, [X86_SUB] = X86_SUB_M,
    [X86_AND] = X86_AND_M,  [X86_AND_I] = X86_AND_MI, [X86_OR] = X86_OR_M,
    [X86_OR_I] = X86_OR_MI, [X86_XOR] = X86_XOR_M,    [X86_XOR_I] = X86_XOR_MI,
};

/* Turns a load, an operation and a store to the same place into one instruction. */
static void fold_update(const Folder *f, X86Inst *store) {
    X86Inst *change = private_def(f, store->uses[USE_A], store);
    if (!change || !updating_forms[change->op] || x86_feeds_next(change) ||
        change->size < store->size || store->place.is_volatile)
        return;
    for (int side = 0; side < 2; side++) {
        X86Inst *load = movable_load(f, change->uses[USE_A + side], store, store->size);
        if (!load || !x86_same_base(load, store) || load->place.offset != store->place.offset ||
            (side && !x86_is(change, X86_COMMUTES)))
            continue;
        store->op = updating_forms[change->op];
        store->uses[USE_A] = change->uses[USE_B - side];
        store->immediate = store->size < 4
                               ? sign_extend((uint64_t)change->immediate, store->size * 8)
                               : change->immediate;
        x86_remove(change);
        x86_remove(load);
        return;
    }
}

/* The narrow loads that a tree of shifts and ors puts side by side. */
typedef struct {
    X86Inst *parts[3 * 8], *lowest;
    uint32_t part_count, covered;
    int32_t sources[8]; /* For each byte of the result, the offset that it is loaded from. */
} Assembly;

/* Recurses at most once for each of `parts`. */
static bool gather_bytes(const Folder *f, Assembly *word, const X86Inst *user, X86Reg reg,
                         uint32_t shift, uint32_t size) {
    X86Inst *def = private_def(f, reg, user);
    if (!def || word->part_count == COUNT(word->parts) || x86_feeds_next(def))
        return false;
    word->parts[word->part_count++] = def;
    size = x86_is(def, X86_LOADS) ? size : MIN(size, shift + def->size);
    if (def->op == X86_OR && def->size >= 4)
        return gather_bytes(f, word, user, def->uses[USE_A], shift, size) &&
               gather_bytes(f, word, user, def->uses[USE_B], shift, size);
    if (def->op == X86_SHL_I && def->immediate % 8 == 0)
        return gather_bytes(f, word, user, def->uses[USE_A], shift + (uint32_t)def->immediate / 8,
                            size);
    uint32_t width = x86_memory_width(f->fn, def);
    if (shift + width > size || !movable_load(f, reg, user, 1))
        return false;
    if (word->lowest &&
        (!x86_same_base(def, word->lowest) || def->place.region != word->lowest->place.region))
        return false;
    if (!word->lowest || def->place.offset < word->lowest->place.offset)
        word->lowest = def;
    for (uint32_t i = 0; i < width; i++) {
        if (word->covered >> (shift + i) & 1)
            return false;
        word->covered |= 1U << (shift + i);
        word->sources[shift + i] = def->place.offset + (int32_t)i;
    }
    return true;
}

/* Reads a word that is put together from adjacent bytes, in either order, with one load. */
static void merge_loads(const Folder *f, X86Inst *root) {
    Assembly word = {0};
    if (root->size < 4 || x86_feeds_next(root) ||
        !gather_bytes(f, &word, root, root->uses[USE_A], 0, root->size) ||
        !gather_bytes(f, &word, root, root->uses[USE_B], 0, root->size))
        return;
    uint32_t size = bit_length(word.covered);
    bool ascends = word.covered == low_bits(size) && is_power_of_two(size),
         descends = ascends && size >= 4;
    for (uint32_t i = 0; i < size; i++) {
        ascends &= word.sources[i] == word.lowest->place.offset + (int32_t)i;
        descends &= word.sources[size - 1 - i] == word.lowest->place.offset + (int32_t)i;
    }

    if (!ascends && !descends)
        return;
    root->op = ascends ? x86_load_op(false, size) : X86_MOVBE_LOAD;
    root->size = (uint8_t)size;
    root->uses[USE_A] = root->uses[USE_B] = 0;
    x86_set_address(root, x86_address_in(word.lowest));
    for (uint32_t i = 0; i < word.part_count; i++)
        x86_remove(word.parts[i]);
}

/* Updates and merges go first, since their loads must not have been folded elsewhere. */
static void fold_block(Folder *f, X86Block *block, bool updates) {
    f->stores.count = 0;
    X86_EACH_INST (inst, block) {
        inst->position = f->stores.count;
        if (updates && inst->op == X86_STORE)
            fold_update(f, inst);
        else if (updates && inst->op == X86_OR)
            merge_loads(f, inst);
        else if (!updates)
            fold_load(f, inst);
        if (x86_has_effect(inst))
            VEC_PUSH(f->arena, f->stores, inst);
    }
}

void x86_fold_memory(X86Function *fn, const uint32_t *use_counts, Arena *arena) {
    Folder f = {.fn = fn, .arena = arena, .use_counts = use_counts};
    VEC_EACH (block, fn->blocks) {
        fold_block(&f, block, true);
        fold_block(&f, block, false);
    }
}
