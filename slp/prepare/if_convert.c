/* If-conversion: lays the blocks of a region end to end and turns its phis into selects.
 *
 * A phi's value, seen from a block, is a select of its values seen from the block's successors.
 * The selects nest as the branches did, so a condition that would not have been reached is never
 * looked at, and may be poison. The value that a place in memory ends with is merged likewise. */
#include "ir/analysis/cfg.h"
#include "ir/transform/edges.h"
#include "ir/transform/simplify.h"
#include "slp/prepare/prepare.h"
#include "slp/prepare/shortcut.h"
#include "slp/prepare/speculate.h"

enum { LEAST_SEARCH_BLOCKS = 4, MAX_TOSS_UP = 8 };
enum { STARTS_REGION = 1, ENDS_REGION = 2, LINKS_REGIONS = 3 };

typedef struct {
    const SlpBranches *region;
    IrBuilder b;       /* At the end of the first block. */
    uint32_t first_id; /* Of the values made here. */
} Converter;

/* An arm that is NULL is never taken. Nested selects with a common arm become one. */
static IrValue *choose(Converter *c, IrValue *test, IrValue *yes, IrValue *no) {
    if (!yes || !no || yes == no)
        return no ? no : yes;
    yes = yes == test ? ir_const(c->b.fn->module, test->type, 1) : yes;
    no = no == test ? ir_const(c->b.fn->module, test->type, 0) : no;

    for (int side = 0; side < 2; side++) {
        IrValue *inner = side ? no : yes, *other = side ? yes : no;
        if (inner->op != IR_SELECT || inner->id < c->first_id ||
            (inner->args[1] != other && inner->args[2] != other))
            continue;
        IrValue *fixed = ir_const(c->b.fn->module, test->type, inner->args[1] == other);
        IrValue *both = side ? ir_select(&c->b, test, fixed, inner->args[0])
                             : ir_select(&c->b, test, inner->args[0], fixed);
        return ir_select(&c->b, both, inner->args[1], inner->args[2]);
    }
    return ir_select(&c->b, test, yes, no);
}

/* Chooses among values as a terminator does among its targets. */
static IrValue *choose_as(Converter *c, IrValue *fork, IrValue *const *arms) {
    ir_resolve_args(fork);
    if (fork->op == IR_BRANCH)
        return choose(c, fork->args[0], arms[0], arms[1]);
    IrValue *value = arms[0];
    for (uint32_t i = 1; i < fork->arg_count; i++)
        if (arms[i])
            value =
                choose(c, ir_compare(&c->b, ICMP_EQ, fork->args[0], fork->args[i]), arms[i], value);
    return value;
}

/* The value that reaches block `target` of the region, or its exit, given the one that each block
 * before it sends there. A path that misses it gives `otherwise`, which may be NULL for anything.
 */
static IrValue *merge(Converter *c, uint32_t target, IrValue *const *sent, IrValue *otherwise) {
    const SlpBranches *region = c->region;
    const IrBlock *goal = target < region->count ? region->blocks[target] : region->exit;
    IrValue *seen[MAX_REGION_BLOCKS] = {0};
    for (uint32_t i = target; i--;) {
        const IrBlock *block = region->blocks[i];
        IrValue *arms[MAX_REGION_CASES] = {0};
        VEC_EACH (succ, block->succs) {
            uint32_t index = slp_branches_index(region, succ);
            arms[succ_index] = succ == goal                  ? sent[i]
                               : index > i && index < target ? seen[index]
                                                             : otherwise;
        }
        seen[i] = choose_as(c, block->last, arms);
    }
    return seen[0];
}

static IrValue *merge_phi(Converter *c, uint32_t target, IrValue *phi) {
    IrValue *sent[MAX_REGION_BLOCKS + 1] = {0};
    VEC_EACH (pred, phi->block->preds)
        sent[slp_branches_index(c->region, pred)] = ir_resolve(phi->args[pred_index]);
    uint32_t first_id = c->b.fn->value_count;
    c->b.span = phi->span;
    IrValue *value = merge(c, target, sent, NULL);
    if (value->id >= first_id)
        value->name = phi->name;
    return value;
}

/* Its own pointer may be poison on the paths that did not use it; the plain sum is not. */
static void readdress(Converter *c, const SlpAccess *access) {
    IrValue *inst = access->inst;
    IrBuilder b = ir_builder_before(c->b.fn, inst);
    inst->args[inst->op == IR_STORE] =
        ir_build_sum(&b, access->address.base->sum, access->address.offset);
    inst->align = 1;
}

/* What its metadata says need not hold on those paths either. */
static void speculate_load(Converter *c, const SlpAccess *load) {
    readdress(c, load);
    load->inst->classes = (IrClasses){0};
}

/* Puts one store at the end for all the stores to the place of `first`. */
static void sink_stores(Converter *c, const SlpAccess *first) {
    const SlpBranches *region = c->region;
    IrValue *held[MAX_REGION_BLOCKS] = {0};
    VEC_EACH (access, region->accesses)
        if (slp_same_cell(first, &access)) {
            held[access.block] = ir_resolve(access.inst->args[0]);
            if (access.block)
                ir_remove(access.inst);
        }
    c->b.span = first->inst->span;
    for (uint32_t i = 1; i < region->count; i++)
        held[i] = held[i] ? held[i] : merge(c, i, held, NULL);
    SlpAccess last = *first;
    last.inst = ir_store(&c->b, merge(c, region->count, held, NULL), first->inst->args[1], 1);
    readdress(c, &last);
}

/* Whether block `target` of the region runs, computed before the first instruction that it had. */
static IrValue *build_guard(Converter *c, uint32_t target) {
    IrModule *module = c->b.fn->module;
    IrValue *sent[MAX_REGION_BLOCKS];
    for (uint32_t i = 0; i < target; i++)
        sent[i] = ir_const(module, ir_int_type(module, 1), 1);
    return merge(c, target, sent, ir_const(module, ir_int_type(module, 1), 0));
}

static void mask_access(Converter *c, const SlpAccess *access, IrValue *guard) {
    readdress(c, access);
    IrValue *inst = access->inst;
    IrValue *operands[] = {inst->args[0], guard, guard};
    if (inst->op == IR_STORE)
        operands[1] = inst->args[1];
    else
        operands[2] = ir_const_zero(c->b.fn->module, inst->type);
    inst->op = inst->op == IR_STORE ? IR_MASKED_STORE : IR_MASKED_LOAD;
    inst->args = COPY_ARRAY(&c->b.fn->arena, IrValue *, operands, COUNT(operands));
    inst->arg_count = COUNT(operands);
}

static bool has_masked_access(const SlpBranches *region, uint32_t block) {
    VEC_EACH (access, region->accesses)
        if (access.is_masked && access.block == block)
            return true;
    return false;
}

static bool tests_zero(const IrValue *value, IrPredicate predicate) {
    return value->op == IR_ICMP && value->predicate == predicate &&
           ir_is_int(value->args[0]->type) && ir_is_const(value->args[1], 0);
}

/* a == 0 && b == 0 is (a | b) == 0, and a != 0 || b != 0 is (a | b) != 0. Where `a` decides, `b`
 * may be poison, so it is frozen. */
static void join_zero_tests(IrFunction *fn, IrValue *select) {
    ir_resolve_args(select);
    bool all = ir_is_const(select->args[2], 0);
    IrValue *x = select->args[0], *y = select->args[all ? 1 : 2];
    IrPredicate predicate = all ? ICMP_EQ : ICMP_NE;
    if (!(all || ir_is_const(select->args[1], 1)) || !tests_zero(x, predicate) ||
        !tests_zero(y, predicate) || x->args[0]->type != y->args[0]->type)
        return;
    IrBuilder b = ir_builder_before(fn, select);
    IrValue *either = ir_binary(&b, IR_OR, x->args[0], ir_unary(&b, IR_FREEZE, y->args[0]));
    ir_replace(select, ir_compare(&b, predicate, either, x->args[1]));
}

static void lead_to_exit(Converter *c) {
    const SlpBranches *region = c->region;
    IrBlock *head = region->blocks[0], *exit = region->exit;
    uint32_t index = exit->preds.count;
    for (uint32_t i = 0; index == exit->preds.count; i++)
        index = ir_pred_index(exit, region->blocks[i]);
    IR_EACH_PHI (phi, exit)
        phi->args[index] = merge_phi(c, region->count, phi);
    exit->preds.items[index] = head;
    ir_keep_edge(head, exit);
}

static void convert(IrFunction *fn, const SlpBranches *region) {
    IrBlock *head = region->blocks[0];
    Converter c = {region, ir_builder_before(fn, head->last), fn->value_count};
    IrValue *guards[MAX_REGION_BLOCKS] = {0};
    for (uint32_t i = 1; i < region->count; i++) {
        guards[i] = has_masked_access(region, i) ? build_guard(&c, i) : NULL;
        IR_EACH_INST (inst, region->blocks[i])
            if (inst->op == IR_PHI) {
                ir_replace(inst, merge_phi(&c, i, inst));
            } else if (inst != region->blocks[i]->last) {
                ir_remove(inst);
                ir_insert(head, head->last, inst);
            }
    }

    VEC_EACH (access, region->accesses)
        if (access.is_masked)
            mask_access(&c, &access, guards[access.block]);
        else if (access.inst->op == IR_LOAD)
            speculate_load(&c, &access);
        else if (access.block && access.inst->block)
            sink_stores(&c, &access);
    lead_to_exit(&c);
    IR_EACH_INST (inst, head)
        if (inst->op == IR_SELECT && inst->type->bits == 1 && !ir_is_vector(inst->type))
            join_zero_tests(fn, inst);
}

/* The phis and places in memory that would get selects. With two arms, a place has two stores. */
static uint32_t count_results(const SlpBranches *region) {
    uint32_t phis = 0, stores = 0;
    IR_EACH_PHI (phi, region->exit)
        phis++;
    VEC_EACH (access, region->accesses)
        stores += access.block && access.inst->op == IR_STORE;
    return phis + (region->count > 2 ? stores / 2 : stores);
}

/* A search, or a chain of `&&`: block after block loads, tests and may leave for the same place. */
static bool is_search(const SlpBranches *region) {
    if (region->blocks[0]->last->op != IR_BRANCH)
        return false;
    IrBlock **ways = region->blocks[0]->succs.items;
    uint32_t tests = MIN(MAX(ways[0]->preds.count, ways[1]->preds.count), region->count);
    return tests >= LEAST_SEARCH_BLOCKS && region->accesses.count >= LEAST_SEARCH_BLOCKS - 1;
}

/* The sign of a sum or a difference is hard to predict, and a miss costs more than both arms do, if
 * they are short. */
static bool is_toss_up(const IrBlock *block) {
    const IrValue *test = block->last->op == IR_BRANCH ? block->last->args[0] : NULL;
    if (!test || test->op != IR_ICMP || !(test->predicate & CMP_SIGNED) ||
        (test->args[0]->op != IR_ADD && test->args[0]->op != IR_SUB) ||
        !ir_is_const(test->args[1], test->predicate == ICMP_SGT ? UINT64_MAX : 0))
        return false;

    uint32_t size = 0;
    VEC_EACH (arm, block->succs) {
        if (arm->last->op != IR_JUMP ||
            arm->succs.items[0] != block->succs.items[0]->succs.items[0])
            return false;
        for (const IrValue *inst = arm->first; inst != arm->last; inst = inst->next)
            if (++size > MAX_TOSS_UP || !ir_op_is(inst->op, OP_LANEWISE) || !ir_is_int(inst->type))
                return false;
    }
    return true;
}

void slp_convert(IrFunction *fn, SlpConversion purpose, SlpChanges *changes) {
    Arena scratch = {0};
    IrCfg cfg = ir_analyze_cfg(fn, &scratch);
    IrAliases *aliases = ir_analyze_aliases(fn, &scratch);
    bool *inside = NEW_ARRAY(&scratch, bool, fn->blocks.count);
    uint32_t *borders = NEW_ARRAY(&scratch, uint32_t, fn->blocks.count);
    VEC(SlpBranches *) regions = {0};
    SlpBranches found;
    VEC_EACH (block, cfg.order)
        if (!inside[block->id] && (purpose != CONVERT_LOOP_BODY || cfg.info[block->id].loop) &&
            (purpose != CONVERT_TOSS_UPS || is_toss_up(block)) &&
            slp_find_branches(&found, block, aliases, purpose != CONVERT_SAFE_CODE, &scratch)) {
            for (uint32_t i = 0; i < found.count; i++)
                inside[found.blocks[i]->id] = true;
            borders[block->id] |= STARTS_REGION;
            borders[found.exit->id] |= ENDS_REGION;
            VEC_PUSH(&scratch, regions, COPY_ARRAY(&scratch, SlpBranches, &found, 1));
        }
    bool changed = false, had_freeze = regions.count && ir_has_op(fn, IR_FREEZE);
    VEC_EACH (region, regions) {
        /* Lanes take several results: of one region, of regions in a row, or of trips. Or they
         * take the tests. */
        bool is_in_row = borders[region->blocks[0]->id] == LINKS_REGIONS ||
                         borders[region->exit->id] == LINKS_REGIONS;
        if (purpose != CONVERT_LOOP_BODY && purpose != CONVERT_TOSS_UPS && !is_in_row &&
            count_results(region) < 2 && !is_search(region))
            continue;
        slp_report(changes, (SlpChange){CHANGE_IF_CONVERTED, region->blocks[0]->last->span,
                                        .count = region->count});
        convert(fn, region);
        changed = true;
    }
    if (changed) {
        ir_remove_unreachable_blocks(fn);
        ir_simplify(fn);
        if (!had_freeze)
            slp_drop_shortcuts(fn);
    }
    arena_free(&scratch);
}

void slp_convert_branches(IrFunction *fn, SlpChanges *changes) {
    slp_convert(fn, CONVERT_SAFE_CODE, changes);
}

void slp_convert_toss_ups(IrFunction *fn) {
    bool has_any = false;
    IR_EACH_BLOCK (block, fn)
        has_any |= is_toss_up(block);
    if (has_any)
        slp_convert(fn, CONVERT_TOSS_UPS, &(SlpChanges){.arena = &fn->arena});
}
