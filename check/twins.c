/* Compares what two modules declare: types, signatures and globals. */
#include "check/twins.h"

/* Types and signatures. */

static bool same_type(const IrType *a, const IrType *b) {
    if (a->kind != b->kind || a->bits != b->bits || a->lanes != b->lanes || a->size != b->size ||
        a->count != b->count || a->lane->kind != b->lane->kind)
        return false;
    uint64_t members = a->kind == TYPE_STRUCT ? a->count : a->kind == TYPE_ARRAY;
    for (uint64_t i = 0; i < members; i++)
        if (!same_type(a->members[i], b->members[i]))
            return false;
    return true;
}

/* The alignment of the copy that a byval parameter gets on the stack. */
static uint32_t byval_align(const IrParam *param) {
    return MAX(param->align ? param->align : param->pointee->align, 8);
}

/* Whether a value that is passed as `given` says can be received as `taken` says. */
static bool param_fits(const IrParam *given, const IrParam *taken) {
    enum { EXTENDS = ATTR_ZEROEXT | ATTR_SIGNEXT, IN_MEMORY = ATTR_BYVAL | ATTR_SRET };
    if (!same_type(given->type, taken->type) ||
        (taken->attributes & ~given->attributes & EXTENDS) ||
        ((taken->attributes ^ given->attributes) & IN_MEMORY))
        return false;
    if (taken->attributes & ATTR_BYVAL)
        return taken->pointee->size == given->pointee->size &&
               byval_align(taken) == byval_align(given);
    return !(taken->attributes & ATTR_SRET) || taken->pointee->size <= given->pointee->size;
}

bool check_call_fits(const IrSignature *call, const IrSignature *callee) {
    bool fits =
        param_fits(&callee->result, &call->result) && call->param_count >= callee->param_count;
    for (uint32_t i = 0; fits && i < callee->param_count; i++)
        fits = param_fits(&call->params[i], &callee->params[i]);
    return fits;
}

bool check_same_event(const IrValue *a, const IrValue *b) {
    bool same = a->op == b->op && a->arg_count == b->arg_count && same_type(a->type, b->type);
    for (uint32_t n = 0; same && n < a->arg_count; n++)
        same = same_type(a->args[n]->type, b->args[n]->type);
    if (same && ir_op_is(a->op, OP_ATOMIC))
        return memcmp(&a->atomic, &b->atomic, sizeof a->atomic) == 0;
    return same && (a->op != IR_CALL || check_call_fits(b->signature, a->signature));
}

static bool same_signature(const IrSignature *a, const IrSignature *b) {
    bool same = a->param_count == b->param_count && a->variadic == b->variadic &&
                same_type(a->result.type, b->result.type);
    for (uint32_t i = 0; same && i < a->param_count; i++)
        same = same_type(a->params[i].type, b->params[i].type);
    return same;
}

/* Tests and proofs both take their inputs from the source's attributes, and so would miss these. */
static const char *find_new_assumption(const IrSignature *source, const IrSignature *target) {
    for (uint32_t i = 0; i < source->param_count; i++) {
        const IrParam *a = &source->params[i], *b = &target->params[i];
        if (b->attributes & ~a->attributes & ATTR_NOALIAS)
            return "only the output marks a parameter noalias";
        if (MAX(b->align, 1) > MAX(a->align, 1) || b->dereferenceable > a->dereferenceable)
            return "the output gives a parameter a greater align or dereferenceable";
        if (!param_fits(a, b))
            return "the output takes a parameter with another zeroext, signext, byval or sret";
    }
    if (!param_fits(&target->result, &source->result))
        return "the output does not extend its result as the source does";
    return NULL;
}

static bool is_exported(const IrGlobal *global) {
    return !ir_is_internal(global) && global->linkage != LINK_AVAILABLE_EXTERNALLY;
}

const char *check_find_misfit(const IrGlobal *source, const IrGlobal *target) {
    if (is_exported(source) && !is_exported(target))
        return "the output does not export it";
    if (!same_signature(source->signature, target->signature))
        return "its parameters or its result have other types";
    return find_new_assumption(source->signature, target->signature);
}

/* Globals. */

/* The two have the same type. */
static bool same_constant(const IrValue *a, const IrValue *b) {
    if (a->op != b->op)
        return false;
    if (a->op == IR_CONST && a->type->bits > 64)
        return memcmp(a->words, b->words, round_up(a->type->bits, 64) / 8) == 0;
    if (a->op == IR_CONST)
        return a->bits == b->bits;
    if (a->op == IR_STRING)
        return memcmp(a->bytes, b->bytes, a->type->size) == 0;
    if (a->op == IR_ADDRESS)
        return a->offset == b->offset && strcmp(a->global->name, b->global->name) == 0;

    for (uint32_t n = 0; n < a->arg_count; n++)
        if (!same_constant(a->args[n], b->args[n]))
            return false;
    return true;
}

static bool variable_promises_more(const IrGlobal *source, const IrGlobal *target) {
    bool is_defined = source->initializer && target->initializer; /* It may then be aligned anew. */
    return !source->tls != !target->tls || target->type->size > source->type->size ||
           (target->constant && (!source->constant || (target->initializer && !is_defined))) ||
           (!is_defined && check_align_of(target) > check_align_of(source));
}

bool check_is_changed(const Program *program, const IrGlobal *global) {
    const IrGlobal *source = ir_find_global(program->reference, global->name);
    if (!source || source == global)
        return false;
    if (source->kind != global->kind)
        return true;
    if (source->kind == GLOBAL_FUNCTION)
        return false;

    const IrValue *a = source->initializer, *b = global->initializer;
    if (a && b && !(same_type(a->type, b->type) && same_constant(a, b)))
        return true;
    return source->kind == GLOBAL_VARIABLE && variable_promises_more(source, global);
}

bool check_leads_to_change(Program *program, Table *seen, IrValue *constant) {
    IrValues stack = {0};
    VEC_PUSH(&program->arena, stack, constant);
    while (stack.count) {
        IrValue *value = VEC_POP(stack);
        if (!table_add(&program->arena, seen, (uintptr_t)value))
            continue;

        if (value->op == IR_ADDRESS && check_is_changed(program, value->global))
            return true;
        if (value->op == IR_ADDRESS && value->global->initializer)
            VEC_PUSH(&program->arena, stack, value->global->initializer);
        for (uint32_t n = 0; n < value->arg_count; n++)
            if (value->args[n]->op != IR_CONST)
                VEC_PUSH(&program->arena, stack, value->args[n]);
    }
    return false;
}

/* Constants that are `unnamed_addr` may be merged or renamed, so only their contents count. */
bool check_same_place(const Program *source, uint64_t expected, const Program *target,
                      uint64_t actual) {
    const IrGlobal *a = check_global_in(source, region_of(expected));
    const IrGlobal *b = check_global_in(target, region_of(actual));
    if (!check_is_table(a) || !check_is_table(b))
        return !a || expected == actual;
    if (expected == actual && !check_is_changed(target, b))
        return true;

    bool same = expected == actual || a->unnamed_addr;
    uint64_t from = expected - region_home(region_of(expected));
    for (uint64_t to = actual - region_home(region_of(actual)); same && from < a->type->size;
         from++, to++) {
        Lane byte = check_initial_byte(source, a->initializer, from);
        same = byte.certainty != EXACT ||
               (to < b->type->size &&
                byte.bits == check_initial_byte(target, b->initializer, to).bits);
    }
    return same;
}
