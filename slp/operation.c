/* The instructions that each kind of pack becomes, once its operands are vectors. */
#include "slp/alternate.h"
#include "slp/emit.h"
#include "slp/extend/extend.h"

IrValue *slp_build_form(IrBuilder *b, const Pack *pack, uint32_t which, IrValue **operands) {
    Form form = pack->forms[which];
    IrValue *inst = ir_build(b, form.op, ir_vector_type(b->fn->module, pack->type, pack->count),
                             operands, pack->operands.count);
    inst->predicate = form.predicate;
    inst->element = form.element;
    return slp_flagged(inst, pack->flags[which]);
}

static IrValue *build_over(IrBuilder *b, const Bundle *lanes, IrValue *vector, IrValue *start) {
    int32_t mask[MAX_LANES];
    for (uint32_t i = 0; i < lanes->count; i++)
        mask[i] = (int32_t)(lanes->lanes[i].value ? i : lanes->count + i);
    return start->op == IR_POISON ? vector : ir_shuffle(b, vector, start, mask, lanes->count);
}

static IrValue *build_access(IrBuilder *b, const Pack *pack, IrValue *value) {
    const IrValue *lowest = pack->lanes[0].scalar;
    IrValue *pointer = ir_offset(b, pack->pointer, pack->offset);
    IrValue *access = value ? ir_store(b, value, pointer, lowest->align)
                            : ir_load(b, ir_vector_type(b->fn->module, pack->type, pack->count),
                                      pointer, lowest->align);
    access->scope = lowest->scope;
    access->group = lowest->group;
    return access;
}

/* The textbook makes no reductions, no long sums and no signs, so it starts at the switch. */
IrValue *slp_build_operation(IrBuilder *b, const Pack *pack, IrValue **operands) {
    if (pack->kind == PACK_REDUCTION)
        return slp_build_reduction(b, pack, operands);
    if (slp_is_general_sum(pack))
        return slp_build_sum(b, pack, operands);

    for (uint32_t n = 0; n < pack->operands.count; n++)
        operands[n] = slp_apply_signs(b, pack->operands.items[n], operands[n]);

    switch (pack->kind) {
    case PACK_ALTERNATE: return slp_build_alternate(b, pack, operands);
    case PACK_LOAD: return build_access(b, pack, NULL);
    case PACK_STORE: return build_access(b, pack, operands[0]);
    case PACK_BUILD: return build_over(b, pack->operands.items[0], operands[0], operands[1]);
    case PACK_GROUPED_REDUCTION: return slp_build_grouped_reduction(b, pack, operands[0]);
    case PACK_SCAN: return slp_build_scan(b, pack, operands[0]);
    default: return slp_build_form(b, pack, 0, operands);
    }
}
