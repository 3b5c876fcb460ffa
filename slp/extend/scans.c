/* Packs that hold all the partial sums of one sum: `a`, `a + b`, `a + b + c` and so on. */
#include "slp/extend/extend.h"

Pack *slp_pack_scan(Graph *g, Bundle *bundle) {
    Term *lanes = bundle->lanes;
    const IrValue *model = lanes[bundle->count - 1].value;
    if (bundle->count < SHORT_SUM || !model || !slp_is_variable(lanes[0]) || !slp_has_room(g, 1) ||
        slp_sum_op(model) != model->op || !ir_identity(g->module, model->op, model->type))
        return NULL;
    for (uint32_t i = 1; i < bundle->count; i++) {
        const IrValue *value = lanes[i].value, *before = lanes[i - 1].value;
        if (!value || value->op != model->op || slp_sum_op(value) != model->op ||
            !slp_is_packable(g, value) || value->block != model->block ||
            slp_state(g, value)->home || slp_info(g, value)->is_counter ||
            (value->args[0] != before && value->args[1] != before))
            return NULL;
    }
    /* Adding an identity to the first lane would change the bits of a float that is only copied. */
    if (ir_is_constant(lanes[0].value) ||
        (ir_is_float(model->type) && lanes[0].value->op != model->op))
        return NULL;
    Pack *pack = slp_new_sum(g, PACK_SCAN, model, bundle->count);
    Bundle *operand = slp_add_operand(g, pack, pack->type, bundle->count);
    operand->lanes[0].value = lanes[0].value;
    /* The first lane goes through the steps too, and the identity may be an infinity. */
    pack->flags[0] &= lanes[0].value->flags & ~(uint32_t)FLAG_NINF;
    for (uint32_t i = 1; i < bundle->count; i++) {
        IrValue *value = pack->lanes[i].scalar = lanes[i].value;
        operand->lanes[i] = slp_term(g, value->args[value->args[0] == lanes[i - 1].value], false);
        pack->flags[0] &= value->flags;
    }
    pack->lanes[0].scalar = lanes[0].value =
        slp_stand_in(g, (Term){lanes[0].value, false}, pack->block);
    return pack;
}

/* Within a block each lane adds the one 1, 2, 4... before it (Hillis and Steele). Then each block
 * adds the last lane of the blocks before it (Sklansky). */
IrValue *slp_build_scan(IrBuilder *b, const Pack *pack, IrValue *sums) {
    uint32_t block = BLOCK_BITS / MAX(pack->type->bits, 8), count = pack->count;
    IrValue *identity = ir_identity(b->fn->module, pack->forms[0].op, sums->type);
    for (uint32_t distance = 1; distance < count; distance *= 2) {
        int32_t mask[MAX_LANES];
        for (uint32_t i = 0; i < count; i++)
            if (distance < block)
                mask[i] = (int32_t)(i % block >= distance ? i - distance : count + i);
            else
                mask[i] = (int32_t)(i & distance ? i / distance * distance - 1 : count + i);
        sums = slp_sum_step(b, pack, sums, ir_shuffle(b, sums, identity, mask, count));
    }
    return sums;
}
