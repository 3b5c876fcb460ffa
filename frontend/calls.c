/* Reads a call, and works out its signature from the call, its function type and its callee. */
#include "frontend/reader.h"
#include "ir/print.h"

static void check_arguments(Reader *r, const Node *callee, const IrSignature *given,
                            const IrSignature *wanted) {
    if (given->param_count < wanted->param_count ||
        (given->param_count > wanted->param_count && !wanted->variadic))
        FAIL_QUOTING(r, callee->span, "takes %u argument%s, but is given %u", wanted->param_count,
                     wanted->param_count == 1 ? "" : "s", given->param_count);
    const Node *argument = callee->next;
    for (uint32_t i = 0; i < wanted->param_count; i++, argument = argument->next)
        if (given->params[i].type != wanted->params[i].type)
            FAIL_QUOTING(r, argument->span, "has type %s, but '%.*s' takes %s here",
                         type_text(r, given->params[i].type), QUOTE(r, callee->span),
                         type_text(r, wanted->params[i].type));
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

/* Empty inline assembly only hides values and memory from the optimizer. A result must be tied to
 * the first argument, as by "+r" in C, or it would be anything. */
static IrValue *read_empty_asm(Reader *r, Span text, const IrValue *call, IrSignature *signature) {
    bool is_tied = call->arg_count > 1 && call->args[1]->type == call->type &&
                   (span_contains(r, text, "\"=r,0") || span_contains(r, text, "\"=x,0"));
    if (call->type->kind != TYPE_VOID && !is_tied)
        refuse(r, (Span){text.start, (uint32_t)strlen("asm")});

    signature->assembly = arena_string(&r->module->arena, r->chars + text.start, text.length);
    IrValue *barrier =
        ir_build(&r->body.at, IR_ASM, call->type, call->args + 1, call->arg_count - 1);
    barrier->signature = signature;
    return barrier;
}

/* An intrinsic leaves no call to hold what its signature says, so its value gets that as hints. */
static void gather_hints(Reader *r, const Word *intrinsic, const IrValue *call,
                         const IrHint **hints) {
    /* What these become is only one of the things that they may do. */
    static const char narrowed[] = "arithmetic.fence experimental.cttz.elts invariant.start "
                                   "is.constant objectsize smul.fix umul.fix";
    if (text_is_listed(narrowed, " ", intrinsic->spelling, intrinsic->length))
        add_hint(r, hints, intrinsic->spelling);

    const IrSignature *signature = call->signature;
    if (signature->result.attributes & ATTR_NOUNDEF)
        add_hint(r, hints, "noundef");

    /* A memcpy, memmove or memset touches so many bytes, which says most of it for its pointers. */
    uint64_t touched = 0;
    if (text_starts_with(intrinsic->spelling, "mem") && call->arg_count > 3)
        ir_match_const(call->args[3], &touched);

    for (uint32_t i = 0; i < signature->param_count; i++) {
        const IrParam *param = &signature->params[i];
        bool is_touched = touched && param->type->kind == TYPE_PTR;
        for (const IrHint *hint = param->hints; hint; hint = hint->next)
            if (!is_touched || strcmp(hint->text, "nonnull") != 0)
                add_hint(r, hints, arena_format(&r->nodes, "argument %s", hint->text));
        if ((param->attributes & ~(is_touched ? ATTR_NOUNDEF : 0) &
             (ATTR_NOUNDEF | ATTR_NOALIAS)) ||
            param->dereferenceable > touched)
            add_hint(r, hints, "argument attributes");
        if (param->align)
            add_hint(r, hints, arena_format(&r->nodes, "align%u %u", i, param->align));
    }
}

/* Some of the intrinsics that are dropped are there for their metadata. */
static void note_metadata_call(Reader *r, const Node *callee) {
    Span call = r->body.at.span;
    call = (Span){callee->span.start, call.start + call.length - callee->span.start};
    if (span_starts_with(r, callee->span, "@llvm.dbg.")) {
        note_debug_record(r, call);
    } else if (span_contains(r, callee->span, "noalias.scope.decl") && callee->next) {
        Span argument = callee->next->span;
        while (argument.length && r->chars[argument.start] != '!')
            argument = (Span){argument.start + 1, argument.length - 1};
        VEC_PUSH(&r->body.arena, r->body.scopes, {r->body.at.block, argument});
    }
}

IrValue *read_call(Reader *r, const Node *node, Modifiers *modifiers) {
    const Node *callee = node->children, *type = node->argument;
    const Word *intrinsic = find_intrinsic(r, callee);
    bool has_no_code =
        intrinsic && intrinsic->role == WORD_EXPANSION && !expansions[intrinsic->value].expand;
    bool is_kept = has_no_code && r->module->for_checking && expansions[intrinsic->value].variant;
    if (has_no_code && !is_kept) {
        note_metadata_call(r, callee);
        return NULL;
    }
    if (modifiers->bundles && !is_kept)
        refuse_because(r, modifiers->bundles->span, "operand bundles are not supported");
    if (modifiers->bundles)
        add_hint(r, &modifiers->param.hints, "bundle");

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
        return read_empty_asm(r, callee->span, call, signature);
    if (intrinsic && !is_kept) {
        if (r->module->for_checking)
            gather_hints(r, intrinsic, call, &modifiers->param.hints);
        return read_intrinsic(r, callee->span, intrinsic, call);
    }

    const IrType *ptr = ir_ptr_type(r->module);
    if (is_kept) {
        const char *name = find_symbol(r, &r->globals, callee->span)->name;
        call->args[0] = ir_const_address(r->module, ptr, use_library(r, name, signature), 0);
    } else {
        call->args[0] = read_value(r, callee, ptr);
    }
    learn_from_callee(signature, call->args[0], has_type);
    IrValue *comparison = expand_comparison(at, call);
    if (comparison)
        return comparison;
    check_vector_abi(r, callee->span, signature);
    ir_insert(at->block, at->before, call);
    return call;
}
