/* A region is as much code as a graph can usefully span. Vectors do not live across calls, so a
 * region ends with each block that calls, and takes in a loop only whole and free of calls. A long
 * one ends at a join, so that what its plans work on stays in the cache. */
#include "slp/search/regions.h"

#include "ir/transform/edges.h"

enum {
    LEAST_PART = 32,    /* Instructions that are worth a region of their own. */
    LONG_REGION = 4096, /* Instructions, beside which moving lanes out and in costs little. */
    LEAST_REPEATS = 3,  /* Of one operation on integers, as in a sum of four. */
};

typedef struct {
    const IrCfg *cfg;
    bool *ends_region, *stands_alone; /* By block id. */
    bool *is_broken;                  /* By loop number: it cannot lie within one region. */
    uint32_t *numbers;                /* By block id: that of its region from 1, or 0. */
    uint32_t *sizes;                  /* By the number of a region: its instructions. */
    IrRegions regions;
} Divider;

static void survey(Divider *d, const IrBlock *block, bool is_taken) {
    d->stands_alone[block->id] = is_taken;
    IR_EACH_INST (inst, block) {
        d->ends_region[block->id] |= inst->op == IR_CALL;
        d->stands_alone[block->id] |= !ir_can_outline(inst);
    }
    if (!d->ends_region[block->id] && !d->stands_alone[block->id] &&
        !ir_enters_irregular_cycle(d->cfg, block))
        return;
    const IrLoop *loop = d->cfg->info[block->id].loop;
    for (; loop && !d->is_broken[loop->number]; loop = loop->parent)
        d->is_broken[loop->number] = true;
}

static bool heads_whole_loop(const Divider *d, const IrBlock *block) {
    const IrLoop *loop = d->cfg->info[block->id].loop;
    return loop && loop->header == block && !d->is_broken[loop->number];
}

/* Whether an edge leaves a loop that is in several regions. What follows runs less often. */
static bool leaves_broken_loop(const Divider *d, const IrBlock *from, const IrBlock *to) {
    const IrLoop *loop = d->cfg->info[from->id].loop;
    return loop && d->is_broken[loop->number] && !ir_loop_contains(d->cfg, loop, to);
}

/* The region that all ways into the block come from, or 0. */
static uint32_t region_to_join(const Divider *d, const IrBlock *block) {
    uint32_t number = 0;
    VEC_EACH (pred, block->preds) {
        if (heads_whole_loop(d, block) && ir_dominates(d->cfg, block, pred))
            continue;
        bool agrees = d->numbers[pred->id] && (!number || number == d->numbers[pred->id]);
        if (!agrees || d->ends_region[pred->id] || leaves_broken_loop(d, pred, block))
            return 0;
        number = d->numbers[pred->id];
    }
    return number;
}

static bool follows_cut(const IrBlock *block) {
    return block->preds.count == 1 && block->preds.items[0]->last->op == IR_JUMP;
}

/* Where ways meet, a long region can end without losing its seeds: the phis before are seeds too.
 */
static bool ends_long_region(const Divider *d, const IrBlock *block, uint32_t number) {
    const IrLoop *loop = d->cfg->info[block->id].loop;
    return d->sizes[number] >= LONG_REGION && block->last_phi &&
           (!loop || d->is_broken[loop->number]);
}

IrRegions slp_find_regions(const IrCfg *cfg, const bool *taken, Arena *arena) {
    uint32_t count = cfg->order.count;
    Divider d = {cfg,
                 NEW_ARRAY(arena, bool, count),
                 NEW_ARRAY(arena, bool, count),
                 NEW_ARRAY(arena, bool, count),
                 NEW_ARRAY(arena, uint32_t, count),
                 .sizes = NEW_ARRAY(arena, uint32_t, count + 1)};
    VEC_EACH (block, cfg->order)
        survey(&d, block, taken[block->id]);

    VEC_EACH (block, cfg->order) {
        if (d.stands_alone[block->id])
            continue;
        uint32_t number = follows_cut(block) ? 0 : region_to_join(&d, block);
        if (!number || ends_long_region(&d, block, number)) {
            bool starts_loop =
                heads_whole_loop(&d, block) && ir_loop_entry(cfg, cfg->info[block->id].loop);
            VEC_PUSH(arena, d.regions, (IrRegion){.starts_loop = starts_loop});
            number = d.regions.count;
        }
        d.numbers[block->id] = number;
        IR_EACH_INST (inst, block)
            d.sizes[number]++;
        VEC_PUSH(arena, d.regions.items[number - 1].blocks, block);
    }
    return d.regions;
}

/* How many like instructions it takes to start a graph; 0 for those that never do. */
static uint32_t repeats_for_seed(const IrValue *inst) {
    if (inst->op == IR_STORE || inst->op == IR_INSERT || ir_op_is(inst->op, OP_FLOAT | OP_TRAPS))
        return 2;
    bool computes = ir_op_is(inst->op, OP_LANEWISE) && inst->op != IR_GEP;
    return computes ? LEAST_REPEATS : 0;
}

bool slp_may_have_seeds(const IrRegion *region) {
    uint8_t counts[IR_OP_COUNT] = {0};
    VEC_EACH (block, region->blocks) {
        /* A loop may be unrolled. */
        if (block->last_phi && (block_index > 0 || region->starts_loop))
            return true;
        IR_EACH_INST (inst, block)
            if (repeats_for_seed(inst) && ++counts[inst->op] >= repeats_for_seed(inst))
                return true;
    }
    return false;
}

/* For each instruction of a block by position, the last one that uses it or touches its object. */
static uint32_t *find_reaches(IrAliases *aliases, const IrBlock *block, uint32_t *positions,
                              Arena *arena) {
    uint32_t count = 0;
    IR_EACH_INST (inst, block)
        positions[inst->id] = count++;
    uint32_t *reaches = NEW_ARRAY(arena, uint32_t, count);
    Table first_accesses = {0};
    IR_EACH_INST (inst, block) {
        for (uint32_t n = 0; n < inst->arg_count && inst->op != IR_PHI; n++)
            if (inst->args[n]->block == block && !ir_is_ptr(inst->args[n]->type))
                reaches[positions[inst->args[n]->id]] = positions[inst->id];
        if (!ir_is_plain_access(inst))
            continue;
        uintptr_t object = (uintptr_t)ir_address_of(aliases, inst).base->object;
        void **first = table_at(arena, &first_accesses, object);
        *first = *first ? *first : inst;
        reaches[positions[((IrValue *)*first)->id]] = positions[inst->id];
    }
    return reaches;
}

static bool is_long(const IrBlock *block) {
    const IrValue *inst = block->first;
    for (uint32_t count = 0; inst && count < 2 * LEAST_PART; count++)
        inst = inst->next;
    return inst != NULL;
}

bool slp_cut_unrelated_code(IrFunction *fn) {
    Arena arena = {0};
    IrAliases *aliases = ir_analyze_aliases(fn, &arena);
    uint32_t *positions = NULL;
    IrCfg cfg = {0};
    IrValues cuts = {0};
    IR_EACH_BLOCK (block, fn) {
        if (!is_long(block))
            continue;
        if (!positions) {
            positions = NEW_ARRAY(&arena, uint32_t, fn->value_count);
            cfg = ir_analyze_cfg(fn, &arena);
        }
        if (cfg.info[block->id].loop)
            continue;
        const uint32_t *reaches = find_reaches(aliases, block, positions, &arena);
        uint32_t start = 0, reach = 0, end = positions[block->last->id];
        IR_EACH_INST (inst, block) {
            uint32_t at = positions[inst->id];
            bool is_unrelated = reach < at && inst->prev && inst->prev->op == IR_STORE;
            if (is_unrelated && at - start >= LEAST_PART && end - at >= LEAST_PART) {
                VEC_PUSH(&arena, cuts, inst);
                start = at;
            }
            reach = MAX(reach, reaches[at]);
        }
    }
    bool is_cut = cuts.count > 0;
    while (cuts.count) /* Backwards, so that each instruction moves once. */
        ir_split_block(fn, VEC_POP(cuts));
    arena_free(&arena);
    return is_cut;
}
