/* clang joins the loads of two arms into one from a chosen array. Its addresses then jump about,
 * so the load is parted again, into two masked ones that each walk one array.
 *
 *   (c ? x : y)[i]      becomes      c ? (x[i] if c) : (y[i] unless c) */
#include "slp/loops/loop.h"

enum { MOST_FIELDS = 8 }; /* Of a record, or copies in a body that clang has unrolled. */

/* A plain sum, since the pointer of an arm may be poison in the trips that do not choose it. */
typedef struct {
    IrSum sum;
    int64_t offset;
} Arm;

/* Puts `root` for the root of a load's address. False unless it then walks up an array. */
static bool find_arm(Loop *loop, const IrValue *load, IrValue *root, Arm *arm) {
    IrLinear own = ir_linear_form(loop->linears, load->args[0], false);
    IrLinear start = ir_linear_form(loop->linears, root, false);
    *arm = (Arm){*start.sum, (int64_t)((uint64_t)start.offset + (uint64_t)own.offset)};
    if (!ir_add_terms(&arm->sum, own.sum, 1))
        return false;

    IrSum first = arm->sum;
    int64_t stride = 0;
    return ir_rewind_sum(loop->linears, &loop->cfg, loop->loop, &first, &stride) && stride > 0 &&
           (uint64_t)stride <= MOST_FIELDS * load->type->store_size;
}

static IrValue *build_masked_load(IrBuilder *b, const IrValue *load, const Arm *arm,
                                  IrValue *mask) {
    IrValue *operands[] = {ir_build_sum(b, &arm->sum, arm->offset), mask,
                           ir_const_zero(b->fn->module, load->type)};
    IrValue *masked = ir_build(b, IR_MASKED_LOAD, load->type, operands, COUNT(operands));
    masked->align = 1;
    masked->classes = load->classes;
    return masked;
}

IrValue *slp_part_chosen_load(Loop *loop, IrBuilder *b, IrValue *load) {
    if (load->op != IR_LOAD || !slp_has_masked_lanes(load->type))
        return NULL;
    IrValue *choice = ir_linear_form(loop->linears, load->args[0], false).sum->root;
    Arm arms[2];
    if (choice->op != IR_SELECT || slp_is_fixed(loop, choice) ||
        !find_arm(loop, load, choice->args[1], &arms[0]) ||
        !find_arm(loop, load, choice->args[2], &arms[1]))
        return NULL;

    IrValue *test = choice->args[0];
    IrValue *yes = build_masked_load(b, load, &arms[0], test);
    IrValue *no = build_masked_load(b, load, &arms[1], ir_binary_const(b, IR_XOR, test, 1));
    return ir_select(b, test, yes, no);
}
