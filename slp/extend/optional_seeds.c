/* Seeds that no vector is waiting for: the like phis of a block, like operands of one user, and
 * like values that are stored apart. */
#include "slp/extend/extend.h"
#include "slp/grow.h"
#include "slp/seeds.h"

/* Asks for packs of like values that no vector is waiting for. They pay if their work outweighs
 * extracting each lane. */
static void plant_classes(Graph *g, const char *kind, const Terms *values) {
    TermGroups classes = slp_classify(g, values, false);
    VEC_EACH (class, classes) {
        const IrValue *first = class.items[0].value;
        uint32_t count = MIN(class.count, MAX_PACK_LANES);
        if (count < 2)
            continue;
        slp_sort_by_anchor(g, class.items, class.count);
        Bundle *optional_seed = slp_new_bundle(g, first->type, count, first->block);
        memcpy(optional_seed->lanes, class.items, count * sizeof(Term));
        slp_add_seed(g, kind, NULL, optional_seed);
        slp_demand(g, optional_seed);
    }
    slp_grow(g);
}

/* Such a phi stays alone, to become a vector of partial sums. */
static bool carries_reduction(const Graph *g, const IrValue *phi) {
    for (uint32_t n = 0; n < phi->arg_count; n++) {
        const Pack *home = phi->args[n]->block ? slp_state(g, phi->args[n])->home : NULL;
        if (home && home->kind == PACK_REDUCTION)
            return true;
    }
    return false;
}

static void plant_phis(Graph *g, IrBlock *block) {
    Terms phis = {0};
    IR_EACH_PHI (phi, block)
        if (slp_can_seed(g, phi) && !ir_is_ptr(phi->type) && !carries_reduction(g, phi))
            VEC_PUSH(&g->arena, phis, (Term){phi, false});
    if (phis.count > 1)
        plant_classes(g, "phis", &phis);
}

static void plant_stored_values(Graph *g, const IrBlock *block) {
    Terms values = {0};
    IR_EACH_INST (inst, block)
        if (inst->op == IR_STORE && !slp_state(g, inst)->home && slp_can_seed(g, inst->args[0]))
            VEC_PUSH(&g->arena, values, (Term){inst->args[0], false});
    if (values.count > 1)
        plant_classes(g, "stored values", &values);
}

static bool continues_chain(const Graph *g, const IrValue *value, const IrValue *user) {
    return value->op == user->op && value->block == user->block &&
           ir_use_count(&g->uses, value) == 1;
}

bool slp_decides_overlap(const IrValue *inst) {
    const IrValue *branch = inst->block->last;
    if (branch->op != IR_BRANCH || !inst->block->succs.items[0]->fallback)
        return false;
    const IrValue *test = branch->args[0];
    return test == inst ||
           (test->op == IR_ICMP && (test->args[0] == inst || test->args[1] == inst));
}

/* The operands of one instruction, or of a chain that must keep its order, such as a float sum. */
static void plant_operands(Graph *g, IrValue *root) {
    bool is_pair = root->arg_count == 2 && ir_op_is(root->op, OP_LANEWISE) && root->op != IR_GEP;
    if (!is_pair || !slp_can_seed(g, root) || slp_decides_overlap(root) ||
        (ir_use_count(&g->uses, root) == 1 && continues_chain(g, root, ir_user(&g->uses, root, 0))))
        return;
    Term terms[MAX_PACK_LANES];
    Terms operands = {terms, 0, MAX_PACK_LANES};
    bool repeats = false;
    for (IrValue *link = root, *next = NULL; link && operands.count + 2 <= MAX_PACK_LANES;
         link = next) {
        next = NULL;
        for (uint32_t n = 0; n < 2; n++) {
            IrValue *arg = link->args[n];
            if (!next && continues_chain(g, arg, link))
                next = arg;
            else if (slp_can_seed(g, arg) && arg->op != IR_PHI && slp_info(g, arg)->anchor) {
                repeats |=
                    operands.count &&
                    slp_info(g, arg)->shape == slp_info(g, terms[operands.count - 1].value)->shape;
                terms[operands.count++] = (Term){arg, false};
            }
        }
    }
    if (repeats)
        plant_classes(g, "operands", &operands);
}

void slp_plant_optional_seeds(Graph *g) {
    VEC_EACH (block, g->cfg.order)
        if (g->options->seeds_any_store)
            plant_stored_values(g, block);
    VEC_EACH (block, g->cfg.order)
        plant_phis(g, block);
    for (uint32_t rank = g->cfg.order.count; rank--;)
        IR_EACH_INST_BACKWARDS (inst, g->cfg.order.items[rank])
            plant_operands(g, inst);
}
