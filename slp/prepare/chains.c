/* Breaks up the chains of selects that unrolled searches leave, in which each waits for the last.
 *
 *   a search              c0 ? 0 : c1 ? 1 : c2 ? 2 : r     the lowest set bit of the mask c0 c1 c2
 *   a minimum's index     i = x < m ? k : i, m = min(x, m)     a search for x == the minimum of all
 *   a conditional sum     m = c ? min(x, m) : m                m = min(c ? x : identity, m)
 *
 * The tests become a vector that is built lane by lane, and the sum a reduction. Both are seeds. */
#include "base/bits.h"
#include "slp/loops/step.h"
#include "slp/prepare/prepare.h"

enum { LEAST_LINKS = 4, MOST_LINKS = 64 };

/* `test ? number : rest`, or with `is_negated` the other way round. */
typedef struct {
    IrValue *test, *rest;
    bool is_negated;
    uint64_t number;
    IrValue *guard; /* NULL, or a select around all that, whose other arm is `rest` too. */
} Link;

/* Links from the outermost inwards, whose numbers are evenly spaced. */
typedef struct {
    Link links[MOST_LINKS];
    uint32_t count;
    uint64_t step;
} Chain;

/* The arm of a select that is itself a select with the other arm, or NULL. */
static IrValue *guarded_select(const IrValue *x) {
    for (uint32_t arm = 1; arm <= 2 && x->op == IR_SELECT; arm++) {
        IrValue *inner = x->args[arm], *rest = x->args[3 - arm];
        if (inner->op == IR_SELECT && (inner->args[1] == rest || inner->args[2] == rest))
            return inner;
    }
    return NULL;
}

static bool read_link(IrModule *module, IrValue *x, bool is_negated, Link *link) {
    IrValue *yes = NULL, *no = NULL, *guard = guarded_select(x) ? x : NULL;
    if (guard)
        x = guarded_select(x);
    if (x->op == IR_SELECT) {
        yes = x->args[1];
        no = x->args[2];
    } else if (ir_is_extension(x) && x->args[0]->type->bits == 1) {
        yes = ir_const(module, x->type, x->op == IR_ZEXT ? 1 : UINT64_MAX);
        no = ir_const(module, x->type, 0);
    }
    if (is_negated)
        SWAP(yes, no);

    if (!yes || yes->op != IR_CONST || (x->args[0]->op != IR_ICMP && x->args[0]->op != IR_FCMP))
        return false;
    *link = (Link){x->args[0], no, is_negated, yes->bits, guard};
    return !guard || guard->args[1] == no || guard->args[2] == no;
}

static bool extend_chain(IrModule *module, Chain *chain, IrValue *x) {
    for (int is_negated = 0; is_negated < 2; is_negated++) {
        Link *link = &chain->links[chain->count];
        if (!read_link(module, x, is_negated, link))
            continue;
        if (chain->count == 1)
            chain->step = link->number - chain->links[0].number;

        uint64_t expected = chain->links[0].number + chain->count * chain->step;
        bool is_alike = link->test->args[0]->type == chain->links[0].test->args[0]->type;
        if (is_alike && link->number == (expected & low_bits(x->type->bits))) {
            chain->count++;
            return true;
        }
    }
    return false;
}

static bool find_chain(IrModule *module, IrValue *root, Chain *chain) {
    chain->count = chain->step = 0;
    if (root->op != IR_SELECT || root->type->kind != TYPE_INT || root->type->bits < 8 ||
        root->type->bits > 64)
        return false;
    for (IrValue *x = root; chain->count < MOST_LINKS && extend_chain(module, chain, x);)
        x = chain->links[chain->count - 1].rest;
    return chain->count >= LEAST_LINKS && chain->step;
}

static IrPredicate predicate_of(Link link) {
    return link.is_negated ? ir_negate(link.test->predicate) : link.test->predicate;
}

/* The minimum or maximum that keeps `x` where `x predicate m` is a strict order. */
static IrOp extreme_of(IrPredicate predicate) {
    switch (predicate) {
    case ICMP_ULT: return IR_UMIN;
    case ICMP_UGT: return IR_UMAX;
    case ICMP_SLT: return IR_SMIN;
    case ICMP_SGT: return IR_SMAX;
    case FCMP_OLT: return IR_MINNUM;
    case FCMP_OGT: return IR_MAXNUM;
    default: return IR_OP_COUNT;
    }
}

/* Whether `best` is `x predicate m ? x : m`, which `link` tests. */
static bool keeps_better(const IrValue *best, Link link, IrValue *x, IrValue *m, IrOp op) {
    if (best->op == IR_SELECT)
        return best->args[0] == link.test && best->args[1 + link.is_negated] == x &&
               best->args[2 - link.is_negated] == m;
    return best->op == op && (!ir_is_float(x->type) || (best->flags & FLAG_NNAN)) &&
           ((best->args[0] == x && best->args[1] == m) ||
            (best->args[0] == m && best->args[1] == x));
}

/* If each link compares its operand `side` with the best of those before, lists the candidates from
 * the first on, and returns the predicate by which one is better. Else FCMP_FALSE. */
static IrPredicate find_candidates(const Chain *chain, int side, IrValue **candidates) {
    IrPredicate wanted = predicate_of(chain->links[0]);
    wanted = side ? ir_mirror(wanted) : wanted;
    IrOp op = extreme_of(wanted);
    if (op == IR_OP_COUNT || ir_is_ptr(chain->links[0].test->args[0]->type))
        return FCMP_FALSE;

    for (uint32_t i = 0; i < chain->count; i++) {
        Link link = chain->links[i];
        int at = predicate_of(link) != wanted;
        IrValue *x = link.test->args[at], *m = link.test->args[!at];
        if (link.guard || (at && ir_mirror(predicate_of(link)) != wanted) ||
            (i && !keeps_better(candidates[0], link, x, m, op)))
            return FCMP_FALSE;
        candidates[chain->count - i] = x;
        candidates[0] = m;
    }
    return wanted;
}

/* The first lane that is true, or the number of lanes. Lanes after it may be poison. */
static IrValue *first_true(IrBuilder *b, IrValue *tests, const IrType *type) {
    uint32_t lanes = tests->type->lanes;
    IrValue *bits = ir_as_integer(b, ir_unary(b, IR_FREEZE, tests));
    bits = ir_resize(b, bits, lanes <= 32 ? 32 : 64, false);
    if (lanes < bits->type->bits)
        bits = ir_binary_const(b, IR_OR, bits, (uint64_t)1 << lanes);
    return ir_resize(b, ir_unary(b, IR_CTTZ, bits), type->bits, false);
}

static IrValue *first_best(IrBuilder *b, IrValue *const *candidates, uint32_t count,
                           IrPredicate better, const IrType *type) {
    const IrType *lane = candidates[0]->type;
    IrValue *all = slp_build_vector(b, candidates, count, ir_poison(b->fn->module, lane));
    all = ir_unary(b, IR_FREEZE, all); /* Some lane must equal the best, even an undefined one. */
    if (ir_is_float(lane)) {
        /* A NaN never wins, unless it is the first. Then it stays, and is unordered with all. */
        IrValue *first = ir_splat(b, candidates[0], count);
        all = ir_select(b, ir_compare(b, better, all, first), all, first);
    }

    IrValue *best = ir_reduce(b, extreme_of(better), all);
    if (ir_is_float(lane)) {
        best->flags = FLAG_NNAN | FLAG_NSZ;
        best = ir_unary(b, IR_FREEZE, best);
    }
    IrPredicate same = ir_is_float(lane) ? FCMP_UEQ : ICMP_EQ;
    return first_true(b, ir_compare(b, same, all, ir_splat(b, best, count)), type);
}

/* The number of the link at `position`, or just inside of them all the chain's rest. Positions
 * count from the outermost link, or with `from_rest` the other way. */
static IrValue *number_at(IrBuilder *b, const Chain *chain, IrValue *position, bool from_rest) {
    uint64_t outermost = chain->links[0].number, innermost = outermost + chain->count * chain->step;
    IrValue *number = ir_binary_const(b, IR_MUL, position, from_rest ? -chain->step : chain->step);
    number = ir_binary_const(b, IR_ADD, number, from_rest ? innermost : outermost);
    IrValue *rest = chain->links[chain->count - 1].rest;
    if (ir_is_const(rest, innermost))
        return number;

    IrValue *is_rest = ir_compare_const(b, ICMP_EQ, position, from_rest ? 0 : chain->count);
    return ir_select(b, is_rest, rest, number);
}

static IrValue *build_test(IrBuilder *b, Link link) {
    IrValue *test = ir_compare(b, predicate_of(link), link.test->args[0], link.test->args[1]);
    if (!link.guard)
        return test;
    IrValue *never = ir_const(b->fn->module, test->type, 0);
    bool skips_if_true = link.guard->args[1] == link.rest;
    return ir_select(b, link.guard->args[0], skips_if_true ? never : test,
                     skips_if_true ? test : never);
}

static IrValue *build_search(IrBuilder *b, const Chain *chain, const IrType *type) {
    IrValue *lanes[MOST_LINKS + 1];
    for (int side = 0; side < 2 && chain->count < MOST_LINKS; side++) {
        IrPredicate better = find_candidates(chain, side, lanes);
        if (better != FCMP_FALSE)
            return number_at(b, chain, first_best(b, lanes, chain->count + 1, better, type), true);
    }

    for (uint32_t i = 0; i < chain->count; i++)
        lanes[i] = build_test(b, chain->links[i]);
    IrValue *none = ir_poison(b->fn->module, lanes[0]->type);
    IrValue *tests = slp_build_vector(b, lanes, chain->count, none);
    return number_at(b, chain, first_true(b, tests, type), false);
}

/* For `c ? x op m : m` on integers, either way round: the arm that is `x op m`. Else 0. */
static uint32_t find_step(const IrValue *select) {
    for (uint32_t arm = 1; arm <= 2 && select->op == IR_SELECT; arm++) {
        const IrValue *step = select->args[arm], *m = select->args[3 - arm];
        if (step->type->kind == TYPE_INT && step->type->bits <= 64 &&
            ir_op_is(step->op, OP_ASSOCIATES) && (step->args[0] == m || step->args[1] == m))
            return arm;
    }
    return 0;
}

static uint32_t count_steps(const IrValue *x) {
    uint32_t count = 0;
    for (; find_step(x); count++)
        x = x->args[3 - find_step(x)];
    return count;
}

static void make_steps_unconditional(IrFunction *fn, IrValue *select) {
    while (select->block && find_step(select)) {
        uint32_t arm = find_step(select);
        IrValue *step = select->args[arm], *m = select->args[3 - arm], *arms[3];
        arms[arm] = step->args[step->args[0] == m];
        arms[3 - arm] = ir_identity(fn->module, step->op, step->type);

        IrBuilder b = ir_builder_before(fn, select);
        IrValue *term = ir_select(&b, select->args[0], arms[1], arms[2]);
        ir_replace(select, ir_binary(&b, step->op, m, term));
        select = m;
    }
}

static void mark_inner(const Chain *chain, bool *is_inner) {
    for (uint32_t i = 0; i < chain->count; i++) {
        if (i + 1 < chain->count)
            is_inner[chain->links[i].rest->id] = true;
        if (chain->links[i].guard)
            is_inner[guarded_select(chain->links[i].guard)->id] = true;
    }
}

/* Goes backwards, and so meets a chain at its outermost link. */
void slp_break_select_chains(IrFunction *fn, SlpChanges *changes) {
    Arena arena = {0};
    IrValues selects = {0};
    IR_EACH_BLOCK (block, fn)
        IR_EACH_INST (inst, block)
            if (inst->op == IR_SELECT && !block->fallback)
                VEC_PUSH(&arena, selects, inst);

    bool *is_inner = NEW_ARRAY(&arena, bool, fn->value_count);
    while (selects.count) {
        IrValue *root = VEC_POP(selects);
        Chain chain;
        if (!root->block || is_inner[root->id])
            continue;

        if (find_chain(fn->module, root, &chain)) {
            slp_report(changes, (SlpChange){CHANGE_SEARCH, root->span, .count = chain.count});
            mark_inner(&chain, is_inner);
            IrBuilder b = ir_builder_before(fn, root);
            ir_replace(root, build_search(&b, &chain, root->type));
        } else if (count_steps(root) >= LEAST_LINKS) {
            slp_report(changes,
                       (SlpChange){CHANGE_CONDITIONAL_SUM, root->span, .count = count_steps(root)});
            make_steps_unconditional(fn, root);
        }
    }
    arena_free(&arena);
}
