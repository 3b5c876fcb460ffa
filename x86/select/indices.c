/* Writes indices so that they take fewer instructions.
 *
 *   table[a - b], of two bytes      movzbl, movzbl, subl, movslq   becomes   movzbl, movzbl, subq
 *   (p + stride) + stride           leaq, (%rax,%rsi)              becomes   (%rdi,%rsi,2)
 *
 * Arithmetic that cannot overflow commutes with the extension, and what is extended anyway is as
 * quickly extended further. Other users of a narrow value read the low half of the wide one. */
#include "x86/select/scalar.h"

enum { MAX_DEPTH = 5 };

typedef struct {
    IrFunction *fn;
    uint32_t first_new_id;
} Widener;

static bool is_widened(const Widener *w, const IrValue *value) {
    return value->op == IR_TRUNC && value->id >= w->first_new_id;
}

static bool commutes_with_extension(const IrValue *value) {
    switch (value->op) {
    case IR_ADD:
    case IR_SUB:
    case IR_MUL: return value->flags & FLAG_NSW;
    case IR_SHL: return value->flags & FLAG_NSW && value->args[1]->op == IR_CONST;
    case IR_ASHR: return value->args[1]->op == IR_CONST;
    default: return false;
    }
}

static bool widens_for_free(const Widener *w, IrValue *value, int depth) {
    value = ir_resolve(value);
    if (value->op == IR_CONST || ir_is_extension(value) || is_widened(w, value))
        return true;
    return depth < MAX_DEPTH && commutes_with_extension(value) &&
           widens_for_free(w, value->args[0], depth + 1) &&
           widens_for_free(w, value->args[1], depth + 1);
}

static IrValue *widen(const Widener *w, IrValue *value) {
    const IrType *word = ir_int_type(w->fn->module, 64);
    value = ir_resolve(value);
    if (value->op == IR_CONST)
        return ir_const(w->fn->module, word, (uint64_t)sign_extend(value->bits, 32));
    if (is_widened(w, value))
        return value->args[0];

    IrBuilder b = ir_builder_before(w->fn, value);
    IrValue *wide = NULL;
    if (ir_is_extension(value)) {
        wide = ir_cast(&b, value->op, ir_resolve(value->args[0]), word);
    } else {
        IrValue *first = widen(w, value->args[0]);
        wide = ir_binary(&b, value->op, first, widen(w, value->args[1]));
    }
    ir_replace(value, ir_cast(&b, IR_TRUNC, wide, value->type));
    return wide;
}

static bool extends_index(const IrValue *inst) {
    return inst->op == IR_SEXT && !ir_is_vector(inst->type) && inst->type->bits == 64 &&
           inst->args[0]->type->bits == 32;
}

/* Rows that each follow the one before then need an address of their own only every other time. */
static bool join_equal_steps(IrModule *module, IrValue *gep) {
    const IrValue *inner = gep->args[0];
    uint64_t size = gep->element->size;
    if (inner->op != IR_GEP || inner->block != gep->block || inner->args[1] != gep->args[1] ||
        inner->element->size != size || ir_is_vector(gep->type) || ir_is_constant(gep->args[1]) ||
        (size != 1 && size != 2 && size != 4))
        return false;
    gep->args[0] = inner->args[0];
    gep->element = ir_int_type(module, 2 * 8 * (uint32_t)size);
    gep->flags = 0;
    return true;
}

void x86_prepare_indices(IrFunction *fn) {
    Widener w = {fn, fn->value_count};
    bool has_joined = false;
    IR_EACH_BLOCK (block, fn)
        IR_EACH_INST (inst, block) {
            while (inst->op == IR_GEP && join_equal_steps(fn->module, inst))
                has_joined = true;
            if (extends_index(inst) && widens_for_free(&w, inst->args[0], 0))
                ir_replace(inst, widen(&w, inst->args[0]));
        }

    if (has_joined || fn->value_count > w.first_new_id) {
        ir_apply_replacements(fn);
        ir_remove_dead_code(fn);
    }
}
