/* Clean-ups of machine code in SSA form, which let selection stay plain: dead and repeated
 * instructions go, invariants leave loops, and loads fold into the instructions that use them. */
#include "base/bits.h"
#include "x86/machine.h"

enum {
    HAS_EFFECT = X86_STORES | X86_BARRIER | X86_ENDS_BLOCK,
    MAX_TWIN_DISTANCE = 16,
    MAX_STORES_CROSSED = 24, /* By a load on its way to its user. */
};

typedef struct {
    X86Function *fn;
    Arena arena;
    uint32_t *use_counts;
    X86Reg *renamed;
    VEC(X86Inst *) stores; /* And barriers: those met so far in the block. */
} Optimizer;

/* Whether its result depends on its operands alone, and it can be anywhere that they are. */
static bool is_pure(const X86Inst *inst) {
    return inst->result && inst->op != X86_PHI &&
           !x86_is(inst, HAS_EFFECT | X86_LOADS | X86_GLUED) && !x86_feeds_next(inst);
}

/* Marks in `position`. */
static void remove_dead(Optimizer *o) {
    VEC(X86Inst *) work = {0};
    VEC_EACH (block, o->fn->blocks) {
        X86_EACH_INST (inst, block) {
            inst->position = x86_is(inst, HAS_EFFECT) || inst->place.is_volatile;
            if (inst->position)
                VEC_PUSH(&o->arena, work, inst);
        }
    }
    while (work.count) {
        X86Inst *inst = VEC_POP(work), *feeder = x86_is(inst, X86_GLUED) ? inst->prev : NULL;
        while (feeder && x86_is(feeder, X86_GLUED) && !x86_is(feeder, X86_SETS_FLAGS))
            feeder = feeder->prev;
        for (uint32_t i = 0; i <= inst->use_count; i++) {
            X86Inst *def = i == inst->use_count ? feeder : x86_def(o->fn, inst->uses[i]);
            if (def && def->block && !def->position) {
                def->position = true;
                VEC_PUSH(&o->arena, work, def);
            }
        }
    }
    VEC_EACH (block, o->fn->blocks)
        X86_EACH_INST (inst, block)
            if (!inst->position)
                x86_remove(inst);
}

static bool same_base(const X86Inst *a, const X86Inst *b) {
    return a->uses[USE_BASE] == b->uses[USE_BASE] && a->uses[USE_INDEX] == b->uses[USE_INDEX] &&
           a->place.anchor == b->place.anchor && a->place.scale == b->place.scale &&
           a->place.slot == b->place.slot;
}

static bool same_address(const X86Inst *a, const X86Inst *b) {
    return same_base(a, b) && a->place.offset == b->place.offset;
}

static bool same_operation(const void *item, const void *key) {
    const X86Inst *a = item, *b = key;
    return a->op == b->op && a->size == b->size && a->immediate == b->immediate &&
           !memcmp(a->uses, b->uses, USE_PASSED * sizeof(X86Reg)) && same_address(a, b);
}

static uint64_t hash_operation(const X86Inst *inst) {
    uint64_t hash =
        hash_mix(inst->op + ((uint64_t)inst->immediate << 16), (uint64_t)inst->place.offset);
    hash = hash_mix(hash, (uint64_t)inst->uses[USE_A] << 32 | inst->uses[USE_B]);
    return hash_mix(hash + inst->uses[USE_C],
                    (uint64_t)inst->uses[USE_BASE] << 32 | inst->uses[USE_INDEX]);
}

static bool is_available(const X86Function *fn, const X86Block *home, const X86Block *block) {
    return home == block ||
           (!home->is_extra && ir_dominates(&fn->cfg, home->source, block->source));
}

static bool is_invariant(const X86Function *fn, const X86Inst *inst, const X86Loop *loop) {
    for (uint32_t i = 0; i < inst->use_count; i++) {
        const X86Inst *def = x86_def(fn, inst->uses[i]);
        if (def && def->block && x86_in_loop(loop, def->block))
            return false;
    }
    return true;
}

static void hoist(const X86Function *fn, X86Inst *inst) {
    const X86Loop *loop = inst->block->loop;
    X86Block *best = inst->block;
    for (int depth = 0; loop && depth < 4 && is_invariant(fn, inst, loop);
         loop = loop->parent, depth++)
        if (loop->header->dominator->frequency * 1.5F < best->frequency)
            best = loop->header->dominator;
    if (best != inst->block && !x86_is(inst, X86_TRAPS)) {
        x86_remove(inst);
        x86_insert(best, x86_group_start(best->last), inst);
    }
}

static void rename_uses(X86Inst *inst, const X86Reg *renamed) {
    for (uint32_t i = 0; i < inst->use_count; i++)
        if (renamed[inst->uses[i]])
            inst->uses[i] = renamed[inst->uses[i]];
}

/* An extension is idle where only the bytes that it copies are read. */
static void skip_extension(const X86Function *fn, X86Inst *inst) {
    const X86Inst *def = x86_def(fn, inst->uses[USE_A]);
    bool reads_byte = inst->size == 1 &&
                      (inst->op == X86_STORE || inst->op == X86_TEST_I || inst->op == X86_CMP_I);
    if (reads_byte && def->op == X86_MOVZB)
        inst->uses[USE_A] = def->uses[USE_A];
}

static void share_and_hoist(Optimizer *o) {
    X86Function *fn = o->fn;
    X86Reg *renamed = o->renamed = NEW_ARRAY(&o->arena, X86Reg, fn->regs.count);
    Table seen = {0};
    VEC_EACH (block, fn->blocks) {
        X86_EACH_INST (inst, block) {
            rename_uses(inst, renamed);
            skip_extension(fn, inst);
            if (!is_pure(inst))
                continue;
            hoist(fn, inst);
            X86Inst **first = (X86Inst **)table_slot(&o->arena, &seen, hash_operation(inst),
                                                     same_operation, inst);
            if (*first && is_available(fn, (*first)->block, inst->block)) {
                renamed[inst->result] = (*first)->result;
                x86_remove(inst);
            } else {
                *first = inst;
            }
        }
    }
    VEC_EACH (block, fn->blocks)
        for (X86Inst *phi = block->first; phi->op == X86_PHI; phi = phi->next)
            rename_uses(phi, renamed);
}

/* The instruction that makes `reg`, if `user` is its only user and is in the same block. */
static X86Inst *private_def(const Optimizer *o, X86Reg reg, const X86Inst *user) {
    X86Inst *def = x86_def(o->fn, reg);
    return def && def->block == user->block && o->use_counts[reg] == 1 ? def : NULL;
}

/* A load's `position` is how many stores came before it. */
static X86Inst *movable_load(const Optimizer *o, X86Reg reg, const X86Inst *user, uint32_t width) {
    X86Inst *load = private_def(o, reg, user);
    if (!load || !x86_is(load, X86_COPIES_MEMORY) || load->place.is_volatile ||
        x86_memory_width(o->fn, load) < width ||
        o->stores.count - load->position > MAX_STORES_CROSSED)
        return NULL;
    for (uint32_t i = load->position; i < o->stores.count; i++)
        if (x86_may_alias(o->fn, load, o->stores.items[i]))
            return NULL;
    return load;
}

static void fold_load(const Optimizer *o, X86Inst *inst) {
    char letter = x86_form(o->fn, inst)->memory.letter;
    if (!letter || letter == 'm')
        return;
    uint32_t width = x86_memory_width(o->fn, inst), index = USE_A + (uint32_t)(letter - 'a');
    X86Inst *load = NULL;
    if (x86_is(inst, X86_FMA) && !(load = movable_load(o, inst->uses[USE_C], inst, width)))
        index = USE_B;
    load = load ? load : movable_load(o, inst->uses[index], inst, width);
    if (!load && index == USE_B && (load = movable_load(o, inst->uses[USE_A], inst, width)) &&
        !x86_commute(inst))
        return;
    if (!load)
        return;
    x86_set_address(inst, x86_address_in(load));
    inst->uses[index] = 0;
    inst->folded = (uint8_t)index;
    x86_remove(load);
}

/* Turns a load, an operation and a store to the same place into one instruction. */
static void fold_update(const Optimizer *o, X86Inst *store) {
    X86Inst *change = private_def(o, store->uses[USE_A], store);
    if (!change || change->op < X86_ADD || change->op > X86_XOR_I || x86_feeds_next(change) ||
        change->size < store->size || store->place.is_volatile)
        return;
    for (int side = 0; side < 2; side++) {
        X86Inst *load = movable_load(o, change->uses[USE_A + side], store, store->size);
        if (!load || !same_address(load, store) || (side && !x86_is(change, X86_COMMUTES)))
            continue;
        store->op = change->op + (X86_ADD_M - X86_ADD);
        store->uses[USE_A] = change->uses[USE_B - side];
        store->immediate = store->size < 4
                               ? sign_extend((uint64_t)change->immediate, store->size * 8)
                               : change->immediate;
        x86_remove(change);
        x86_remove(load);
        return;
    }
}

static void fold_byte_swap(const Optimizer *o, X86Inst *inst) {
    X86Inst *other = inst->op == X86_BSWAP ? movable_load(o, inst->uses[USE_A], inst, inst->size)
                                           : private_def(o, inst->uses[USE_A], inst);
    if (other && inst->op == X86_BSWAP) {
        inst->op = X86_MOVBE_LOAD;
        inst->uses[USE_A] = 0;
        x86_set_address(inst, x86_address_in(other));
        x86_remove(other);
    } else if (other && other->op == X86_BSWAP && other->size == inst->size) {
        inst->op = X86_MOVBE_STORE;
        inst->uses[USE_A] = other->uses[USE_A];
        x86_remove(other);
    }
}

/* The narrow loads that a tree of shifts and ors puts side by side. */
typedef struct {
    X86Inst *parts[3 * 8], *lowest;
    uint32_t part_count, covered;
    int32_t sources[8]; /* For each byte of the result, the offset that it is loaded from. */
} Assembly;

static bool gather_bytes(const Optimizer *o, Assembly *word, const X86Inst *user, X86Reg reg,
                         uint32_t shift, uint32_t size) {
    X86Inst *def = private_def(o, reg, user);
    if (!def || word->part_count == COUNT(word->parts) || x86_feeds_next(def))
        return false;
    word->parts[word->part_count++] = def;
    size = x86_is(def, X86_LOADS) ? size : MIN(size, shift + def->size);
    if (def->op == X86_OR && def->size >= 4)
        return gather_bytes(o, word, user, def->uses[USE_A], shift, size) &&
               gather_bytes(o, word, user, def->uses[USE_B], shift, size);
    if (def->op == X86_SHL_I && def->immediate % 8 == 0)
        return gather_bytes(o, word, user, def->uses[USE_A], shift + (uint32_t)def->immediate / 8,
                            size);
    if (shift + def->size > size || !movable_load(o, reg, user, 1))
        return false;
    if (!word->lowest || def->place.offset < word->lowest->place.offset)
        word->lowest = def;
    for (uint32_t i = 0; i < def->size; i++) {
        if (word->covered >> (shift + i) & 1)
            return false;
        word->covered |= 1U << (shift + i);
        word->sources[shift + i] = def->place.offset + (int32_t)i;
    }
    return true;
}

/* Reads a word that is put together from adjacent bytes, in either order, with one load. */
static void merge_loads(const Optimizer *o, X86Inst *root) {
    Assembly word = {0};
    if (root->size < 4 || x86_feeds_next(root) ||
        !gather_bytes(o, &word, root, root->uses[USE_A], 0, root->size) ||
        !gather_bytes(o, &word, root, root->uses[USE_B], 0, root->size))
        return;
    uint32_t size = bit_length(word.covered);
    bool ascends = word.covered == low_bits(size) && is_power_of_two(size),
         descends = ascends && size >= 4;
    for (uint32_t i = 0; i < size; i++) {
        ascends &= word.sources[i] == word.lowest->place.offset + (int32_t)i;
        descends &= word.sources[size - 1 - i] == word.lowest->place.offset + (int32_t)i;
    }
    for (uint32_t i = 0; i < word.part_count; i++)
        if (x86_is(word.parts[i], X86_LOADS) && !same_base(word.parts[i], word.lowest))
            return;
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
static void fold_block(Optimizer *o, X86Block *block, bool updates) {
    o->stores.count = 0;
    X86_EACH_INST (inst, block) {
        inst->position = o->stores.count;
        if (updates && inst->op == X86_STORE)
            fold_update(o, inst);
        else if (updates && inst->op == X86_OR)
            merge_loads(o, inst);
        else if (!updates && (inst->op == X86_STORE || inst->op == X86_BSWAP))
            fold_byte_swap(o, inst);
        else if (!updates)
            fold_load(o, inst);
        if (x86_is(inst, HAS_EFFECT) || inst->place.is_volatile)
            VEC_PUSH(&o->arena, o->stores, inst);
    }
}

/* Shuffles load a source once for each use, in the hope that each will fold. Returns whether any
 * of those left over could be merged. */
static bool share_loads(Optimizer *o, X86Block *block) {
    bool merged = false;
    X86_EACH_INST (inst, block) {
        if (!inst->result || inst->size < 16 || !x86_reads_memory(inst) || inst->place.is_volatile)
            continue;
        const X86Inst *twin = inst->prev;
        for (int steps = 0; twin && steps < MAX_TWIN_DISTANCE && twin->position == inst->position;
             twin = twin->prev, steps++) {
            if (same_operation(twin, inst) && twin->folded == inst->folded &&
                !twin->place.is_volatile) {
                o->renamed[inst->result] = twin->result;
                x86_remove(inst);
                merged = true;
                break;
            }
        }
    }
    return merged;
}

void x86_optimize(X86Function *fn) {
    Optimizer o = {.fn = fn};
    bool merged = false;
    remove_dead(&o);
    share_and_hoist(&o);
    o.use_counts = NEW_ARRAY(&o.arena, uint32_t, fn->regs.count);
    VEC_EACH (block, fn->blocks)
        X86_EACH_INST (inst, block)
            for (uint32_t i = 0; i < inst->use_count; i++)
                o.use_counts[inst->uses[i]]++;
    VEC_EACH (block, fn->blocks) {
        X86_EACH_INST (inst, block) {
            if (inst->op == X86_MOVZB && !o.use_counts[inst->result]) {
                o.use_counts[inst->uses[USE_A]]--;
                x86_remove(inst);
            }
        }
        fold_block(&o, block, true);
        fold_block(&o, block, false);
        merged |= share_loads(&o, block);
    }
    for (uint32_t id = 0; merged && id < fn->blocks.count; id++)
        X86_EACH_INST (inst, fn->blocks.items[id])
            rename_uses(inst, o.renamed);
    arena_free(&o.arena);
}
