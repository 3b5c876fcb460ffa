/* clang joins the loads of two arms into one from a chosen array. Its addresses then jump about,
 * so the load is parted again, into two masked ones that each walk one array.
 *
 *   (c ? x : y)[i]      becomes      c ? (x[i] if c) : (y[i] unless c) */
#include "ir/analysis/uses.h"
#include "slp/loops/loop.h"

enum { MOST_FIELDS = 8 }; /* Of a record, or copies in a body that clang has unrolled. */

/* Whether it would walk up an array, with `root` for the root of its address. */
static bool would_walk(Loop *loop, IrAliases *aliases, const IrValue *load, IrValue *root) {
    IrLinear own = ir_linear_form(ir_linears_of(aliases), load->args[0], false);
    IrSum sum = *ir_linear_form(ir_linears_of(aliases), root, false).sum;
    int64_t stride = 0;
    return ir_add_terms(&sum, own.sum, 1) &&
           ir_rewind_sum(ir_linears_of(aliases), &loop->cfg, loop->loop, &sum, &stride) &&
           stride > 0 && (uint64_t)stride <= MOST_FIELDS * load->type->store_size;
}

static IrValue *build_masked_load(IrBuilder *b, const IrValue *load, IrLinear address, IrValue *root,
                                  IrValue *mask) {
    IrSum sum = *address.sum;
    sum.root = root;
    IrValue *operands[] = {ir_build_sum(b, &sum, address.offset), mask,
                           ir_const_zero(b->fn->module, load->type)};
    IrValue *masked = ir_build(b, IR_MASKED_LOAD, load->type, operands, COUNT(operands));
    masked->align = 1;
    masked->classes = load->classes;
    return masked;
}

void slp_part_chosen_loads(Loop *loop) {
    IrAliases *aliases = NULL;
    bool has_changed = false;
    VEC_EACH (inst, loop->insts) {
        if (inst->op == IR_SELECT && ir_is_ptr(inst->type) && !aliases)
            aliases = ir_analyze_aliases(loop->fn, &loop->arena);
        if (!aliases || inst->op != IR_LOAD || !slp_has_masked_lanes(inst->type))
            continue;
        IrLinear address = ir_linear_form(ir_linears_of(aliases), inst->args[0], false);
        IrValue *choice = address.sum->root;
        if (choice->op != IR_SELECT || ir_is_invariant(&loop->cfg, loop->loop, choice) ||
            !would_walk(loop, aliases, inst, choice->args[1]) ||
            !would_walk(loop, aliases, inst, choice->args[2]))
            continue;

        IrBuilder b = ir_builder_before(loop->fn, inst);
        IrValue *test = choice->args[0];
        IrValue *yes = build_masked_load(&b, inst, address, choice->args[1], test);
        IrValue *no = build_masked_load(&b, inst, address, choice->args[2],
                                        ir_binary_const(&b, IR_XOR, test, 1));
        ir_replace(inst, ir_select(&b, test, yes, no));
        has_changed = true;
    }
    if (has_changed)
        ir_remove_dead_code(loop->fn);
}
