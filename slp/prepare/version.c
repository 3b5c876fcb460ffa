/* Versioning: tests at run time that areas of memory lie apart, and then runs a copy of the code
 * whose accesses say so. The original remains for the calls in which they do not.
 *
 * Ranges of sizes m and n at a and b overlap exactly if a + m - 1 - b is below m + n - 1 as an
 * unsigned number: one subtraction and one comparison. */
#include "ir/clone.h"
#include "ir/location.h"
#include "ir/transform/edges.h"
#include "slp/prepare/overlap.h"
#include "slp/prepare/prepare.h"

enum { MAX_VERSIONS = 1024 }; /* In one function. */

/* Where the lowest row of an area is, and how far the highest is from it. */
typedef struct {
    IrValue *start, *spread;
} Extent;

typedef struct {
    /* The tests go after `head`; `gate` is an empty way into `body`. */
    IrBlock *head, *gate, *body;
    IrValue *clashes[MAX_OVERLAP_TESTS]; /* Each in a block of its own. */
} Version;

/* Recurses only as deep as overlap.c has allowed. */
static void hoist(const Version *v, IrValue *value) {
    if (!value || value->block != v->body)
        return;
    for (uint32_t i = 0; i < value->arg_count; i++)
        hoist(v, value->args[i]);
    ir_remove(value);
    ir_insert(v->head, v->head->last, value);
}

static IrValue *build_sum(const Version *v, IrBuilder *b, const IrSum *sum) {
    hoist(v, sum->root);
    for (uint32_t i = 0; i < sum->term_count; i++)
        hoist(v, sum->terms[i].index);
    return ir_build_sum(b, sum, 0);
}

/* Leaves the root out if it would cancel: taking its address would hide that it is noalias. */
static Extent build_extent(const Version *v, IrBuilder *b, const SlpArea *area, bool with_root) {
    const IrType *word = ir_int_type(b->fn->module, 64);
    IrSum origin = area->origin;
    origin.root = with_root ? origin.root : NULL;
    IrValue *start = ir_cast(b, IR_PTRTOINT, build_sum(v, b, &origin), word);
    IrValue *step = build_sum(v, b, &area->step);
    IrValue *first = ir_binary_const(b, IR_MUL, step, (uint64_t)area->first_row);
    return (Extent){ir_binary(b, IR_ADD, start, first),
                    ir_binary_const(b, IR_MUL, step, (uint64_t)(area->last_row - area->first_row))};
}

/* A negative step takes the fallback, which keeps the other tests short. */
static IrValue *build_step_clash(const Version *v, IrBuilder *b, const SlpArea *area) {
    IrValue *step = build_sum(v, b, &area->step);
    uint64_t least = area->rows_meet ? (uint64_t)(area->high - area->low) : 0;
    return ir_compare_const(b, ICMP_SLT, step, least);
}

static IrValue *build_clash(const Version *v, IrBuilder *b, const SlpArea *x, const SlpArea *y) {
    if (x == y)
        return build_step_clash(v, b, x);
    uint64_t bias = (uint64_t)(x->high - 1 - y->low);
    uint64_t limit = (uint64_t)(x->high - x->low + y->high - y->low - 1);
    bool with_root = x->origin.root != y->origin.root;
    Extent p = build_extent(v, b, x, with_root), q = build_extent(v, b, y, with_root);
    IrValue *top = ir_binary_const(b, IR_ADD, ir_binary(b, IR_ADD, p.start, p.spread), bias);
    IrValue *distance = ir_binary(b, IR_SUB, top, q.start);
    IrValue *spreads = ir_binary(b, IR_ADD, p.spread, q.spread);
    return ir_compare(b, ICMP_ULT, distance, ir_binary_const(b, IR_ADD, spreads, limit));
}

/* Gives the stretch a block of its own and builds the tests, whose blocks are not yet linked. */
static Version carve(IrFunction *fn, const SlpOverlap *o) {
    Version v = {.head = o->first->block};
    ir_split_block(fn, o->end)->name = "rejoin";
    v.body = ir_split_block(fn, o->first);
    v.gate = ir_split_edge(fn, v.head, v.body);
    for (uint32_t i = 0; i < o->test_count; i++) {
        IrBuilder b = {
            .fn = fn, .block = ir_new_block(fn, "test"), .span = o->tests[i].a->sample->span};
        v.clashes[i] = build_clash(&v, &b, o->tests[i].a, o->tests[i].b);
    }
    return v;
}

/* A look-up in a table has no say in the size of an area, so it may lie outside of its row. */
static bool is_tested(const SlpRow *row, IrAddress address) {
    return row->base == address.base && row->area->tested && address.offset >= row->area->low &&
           address.offset <= row->area->high - (int64_t)address.size;
}

/* A written area is a group, or one for each row if those were tested. The others are group 0. */
static void declare_apart(IrAliases *aliases, const SlpOverlap *o, const Version *v,
                          uint16_t scope) {
    IR_EACH_INST (inst, v->body) {
        if (inst->op != IR_LOAD && inst->op != IR_STORE)
            continue;
        IrAddress address = ir_address_of(aliases, inst);
        VEC_EACH (row, o->rows)
            if (is_tested(&row, address)) {
                inst->scope = scope;
                inst->group = row.area->first_store ? row.area->group : 0;
                if (row.area->rows_meet)
                    inst->group = (uint16_t)(row_index + 1);
            }
    }
}

/* The copy becomes the fallback, and the original the fast version. */
static void link_version(IrCopier *copier, const SlpOverlap *o, const Version *v) {
    IrBlock *slow = copier->blocks[v->gate->id], *slow_body = copier->blocks[v->body->id];
    IR_EACH_INST (inst, slow_body)
        if (inst->op == IR_LOAD || inst->op == IR_STORE)
            inst->scope = inst->group = 0;
    slow->fallback = slow_body->fallback = true;
    slow->name = slow_body->name = "overlapping";
    v->gate->name = v->body->name = "apart";
    IrBlock *before = v->gate->preds.items[0]; /* Not the head, if that was split again. */
    slow->preds.count = v->gate->preds.count = before->succs.count = 0;
    ir_add_edge(copier->fn, before, v->clashes[0]->block);
    for (uint32_t i = 0; i < o->test_count; i++) {
        IrValue *clash = v->clashes[i];
        IrBuilder b = {.fn = copier->fn, .block = clash->block, .span = clash->span};
        ir_branch(&b, clash, slow, i + 1 < o->test_count ? v->clashes[i + 1]->block : v->gate);
        b.block->unlikely = 1;
    }
}

static const char *name_object(const IrModule *module, const IrValue *object, Arena *arena) {
    if (object->op == IR_ADDRESS)
        return arena_format(arena, "@%s", object->global->name);
    const char *variable = ir_variable_at(module, object->span);
    return object->name ? arena_format(arena, "%%%s", variable ? variable : object->name) : NULL;
}

static void report_tests(const IrModule *module, SlpChanges *changes, const SlpOverlap *o) {
    for (uint32_t i = 0; i < o->test_count; i++) {
        const SlpArea *areas[] = {o->tests[i].a, o->tests[i].b};
        if (areas[0] == areas[1] && !areas[0]->rows_meet)
            continue;
        SlpChange change = {
            CHANGE_OVERLAP_TEST, areas[0]->sample->span, 1, areas[1]->sample->span, {0}};
        for (int side = 0; side < 2; side++)
            change.names[side] = name_object(module, areas[side]->base->object, changes->arena);
        slp_report(changes, change);
    }
}

static void version_all(IrFunction *fn, SlpOverlaps *all) {
    uint32_t count = all->found.count;
    Version *versions = NEW_ARRAY(&all->arena, Version, count);
    IrBlocks *regions = NEW_ARRAY(&all->arena, IrBlocks, count);
    for (uint32_t i = count; i--;) { /* Backwards, so that splitting moves each instruction once. */
        versions[i] = carve(fn, all->found.items[i]);
        declare_apart(all->aliases, all->found.items[i], &versions[i], ++fn->scope_count);
        VEC_PUSH(&all->arena, regions[i], versions[i].gate);
        VEC_PUSH(&all->arena, regions[i], versions[i].body);
    }
    IrCopier copier = ir_isolate_regions(fn, regions, count, &all->arena);
    VEC_EACH (o, all->found) {
        ir_copy_region(&copier, regions[o_index]);
        link_version(&copier, o, &versions[o_index]);
    }
}

void slp_version_blocks(IrFunction *fn, SlpChanges *changes) {
    SlpOverlaps all = {0};
    all.aliases = ir_analyze_aliases(fn, &all.arena);
    all.positions = NEW_ARRAY(&all.arena, uint32_t, fn->value_count);
    uint32_t most = MIN(UINT16_MAX - fn->scope_count, MAX_VERSIONS);
    IR_EACH_BLOCK (block, fn)
        if (all.found.count < most && !block->fallback)
            slp_find_overlaps(&all, block);
    all.found.count = MIN(all.found.count, most);

    VEC_EACH (o, all.found)
        report_tests(fn->module, changes, o);
    if (all.found.count)
        version_all(fn, &all);
    arena_free(&all.arena);
}
