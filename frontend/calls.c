/* Reads a call, and works out its signature from the call, its function type and its callee. */
#include "frontend/reader.h"
#include "ir/print.h"

static void check_arguments(Reader *r, const Node *callee, const IrSignature *given,
                            const IrSignature *wanted) {
    if (given->param_count < wanted->param_count ||
        (given->param_count > wanted->param_count && !wanted->variadic))
        fail(r, callee->span, "'%.*s' takes %u argument%s, but is given %u", QUOTE(r, callee->span),
             wanted->param_count, wanted->param_count == 1 ? "" : "s", given->param_count);
    const Node *argument = callee->next;
    for (uint32_t i = 0; i < wanted->param_count; i++, argument = argument->next)
        if (given->params[i].type != wanted->params[i].type)
            fail(r, argument->span, "'%.*s' has type %s, but '%.*s' takes %s here",
                 QUOTE(r, argument->span), type_text(r, given->params[i].type),
                 QUOTE(r, callee->span), type_text(r, wanted->params[i].type));
}

static bool fits(const IrSignature *given, const IrSignature *declared) {
    if (given->result.type != declared->result.type || given->param_count < declared->param_count ||
        (given->param_count > declared->param_count && !declared->variadic))
        return false;
    for (uint32_t i = 0; i < declared->param_count; i++)
        if (given->params[i].type != declared->params[i].type)
            return false;
    return true;
}

static void inherit(IrParam *param, const IrParam *declared) {
    if (!param->pointee && declared->pointee) {
        param->pointee = declared->pointee;
        param->align = declared->align;
        param->attributes |= declared->attributes & (ATTR_BYVAL | ATTR_SRET);
    }
    if (!(param->attributes & (ATTR_ZEROEXT | ATTR_SIGNEXT)))
        param->attributes |= declared->attributes & (ATTR_ZEROEXT | ATTR_SIGNEXT);
}

/* C calls a function without a prototype with whatever it is given, so a misfit is no error. */
static void learn_from_callee(IrSignature *signature, const IrValue *callee, bool has_type) {
    const IrSignature *declared =
        callee->op == IR_ADDRESS && !callee->offset ? callee->global->signature : NULL;
    if (!declared || !fits(signature, declared))
        return;
    signature->attributes |= declared->attributes & ~(uint32_t)(ATTR_NO_RED_ZONE | ATTR_REALIGNS);
    inherit(&signature->result, &declared->result);
    for (uint32_t i = 0; i < declared->param_count; i++)
        inherit(&signature->params[i], &declared->params[i]);
    if (!has_type) {
        signature->variadic = declared->variadic;
        signature->fixed_count = declared->param_count;
    }
}

/* Stores a value where no pass looks, and returns that slot. */
static IrValue *hide(IrBuilder *at, IrValue *value) {
    IrValue *slot = ir_slot(at, value->type);
    ir_store(at, value, slot, 1)->flags = FLAG_VOLATILE;
    return slot;
}

/* Empty inline assembly only hides values and memory from the optimizer. So do volatile accesses.
 * A result must be tied to the first argument, as by "+r" in C, or it would be anything. */
static IrValue *read_empty_asm(Reader *r, Span text, const IrValue *call) {
    IrBuilder *at = &r->body.at;
    bool has_result = call->type->kind != TYPE_VOID;
    bool is_tied = call->arg_count > 1 && call->args[1]->type == call->type &&
                   (span_contains(r, text, "\"=r,0") || span_contains(r, text, "\"=x,0"));
    if (has_result && !is_tied)
        refuse(r, (Span){text.start, (uint32_t)strlen("asm")});
    IrValue *slot =
        hide(at, call->arg_count > 1 ? call->args[1]
                                     : ir_const(r->module, ir_int_type(r->module, 8), 0));
    for (uint32_t i = 2; i < call->arg_count; i++)
        hide(at, call->args[i]);
    if (!has_result)
        return NULL;
    IrValue *result = ir_load(at, call->type, slot, 1);
    result->flags = FLAG_VOLATILE;
    return result;
}

IrValue *read_call(Reader *r, const Node *node, const Modifiers *modifiers) {
    const Node *callee = node->children, *type = node->argument;
    const Word *intrinsic = find_intrinsic(r, callee);
    if (intrinsic && is_dropped_intrinsic(intrinsic))
        return NULL;
    if (modifiers->bundles)
        fail(r, modifiers->bundles->span, "operand bundles are not supported");
    bool has_type = type->kind == NODE_FUNCTION_TYPE;
    IrSignature *signature = read_signature(r, has_type ? type->argument : type, callee->next,
                                            node->count - 1, modifiers);
    if (has_type) {
        const IrSignature *written =
            read_signature(r, type->argument, type->children, type->count, modifiers);
        check_arguments(r, callee, signature, written);
        signature->variadic = written->variadic;
        signature->fixed_count = written->param_count;
    }
    IrBuilder *at = &r->body.at;
    IrValue *call = ir_new_inst(at->fn, IR_CALL, signature->result.type, NULL, node->count);
    call->signature = signature;
    call->span = at->span;
    call->flags = modifiers->flags & ir_allowed_flags(call);
    const Node *argument = callee->next;
    for (uint32_t i = 0; argument; i++, argument = argument->next)
        call->args[i + 1] = read_value(r, argument, signature->params[i].type);
    if (callee->kind == NODE_EMPTY_ASM)
        return read_empty_asm(r, callee->span, call);
    if (intrinsic)
        return read_intrinsic(r, callee->span, intrinsic, call);
    call->args[0] = read_value(r, callee, ir_ptr_type(r->module));
    learn_from_callee(signature, call->args[0], has_type);
    ir_insert(at->block, at->before, call);
    return call;
}
