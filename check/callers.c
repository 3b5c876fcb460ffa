/* Compiles a module so that the checker can call any of its functions.
 *
 * The compiler itself builds a caller for each, so the checker need know nothing of the calling
 * convention: it fills a frame, which is a struct of the result and the arguments, and calls. */
#include "check/native.h"
#include "ir/build.h"

const char *check_caller_name(Arena *arena, const IrFunction *fn) {
    return arena_format(arena, "slpc.call.%s", fn->global->name);
}

const IrType *check_frame_type(const IrFunction *fn) {
    uint32_t count = fn->signature->param_count + 1;
    const IrType **fields = NEW_ARRAY(&fn->module->arena, const IrType *, count);
    for (uint32_t n = 0; n < count; n++)
        fields[n] = n ? fn->params[n - 1]->type : fn->signature->result.type;
    return ir_struct_type(fn->module, fields, count, true);
}

static void add_caller(IrModule *module, IrFunction *callee, const IrSignature *own) {
    const IrType *layout = check_frame_type(callee);
    IrGlobal *global = ir_add_global(module, check_caller_name(&module->arena, callee));
    global->kind = GLOBAL_FUNCTION, global->signature = own;
    IrFunction *fn = ir_new_function(module, global);
    IrBlock *entry = ir_new_block(fn, NULL), *loop = ir_new_block(fn, NULL);
    IrBuilder b = {.fn = fn, .block = entry};
    IrValue *frame = fn->params[0];
    IrValue **args = NEW_ARRAY(&fn->arena, IrValue *, layout->count);
    args[0] = ir_const_address(module, frame->type, callee->global, 0);
    ir_jump(&b, loop);
    b.block = loop;
    IrValue *left = ir_phi(&b, fn->params[1]->type);
    for (uint32_t n = 1; n < layout->count; n++)
        args[n] =
            ir_load(&b, layout->members[n], ir_offset(&b, frame, (int64_t)layout->offsets[n]), 1);
    IrValue *call = ir_build(&b, IR_CALL, layout->members[0], args, layout->count);
    call->signature = callee->signature;
    if (call->type->kind != TYPE_VOID)
        ir_store(&b, call, frame, 1);
    IrValue *next = ir_binary_const(&b, IR_SUB, left, 1);
    IrBlock *done = ir_new_block(fn, NULL);
    ir_branch(&b, ir_compare_const(&b, ICMP_NE, next, 0), loop, done);
    left->args[0] = fn->params[1], left->args[1] = next;
    b.block = done;
    ir_build(&b, IR_RET, own->result.type, NULL, 0);
}

/* Also makes the variables reachable by name. */
static void add_callers(IrModule *module) {
    IrParam params[] = {{.type = ir_ptr_type(module)}, {.type = ir_int_type(module, 64)}};
    IrSignature *own = NEW(&module->arena, IrSignature);
    *own = (IrSignature){{.type = ir_void_type(module)},
                         COPY_ARRAY(&module->arena, IrParam, params, 2),
                         2,
                         .fixed_count = 2};
    for (uint32_t count = module->globals.count, i = 0; i < count; i++) {
        IrGlobal *global = module->globals.items[i];
        bool is_variable = global->kind == GLOBAL_VARIABLE;
        if (is_variable && !global->initializer)
            global->initializer = ir_const_zero(module, global->type), global->constant = false;
        if (is_variable) /* The loader would run the constructors in .init_array. */
            global->section = NULL;
        if (global->body)
            add_caller(module, global->body, own);
        global->linkage = ir_is_defined(global) ? LINK_EXTERNAL : LINK_EXTERN_WEAK;
        global->dso_local &= global->linkage == LINK_EXTERNAL;
        global->visibility = VISIBILITY_DEFAULT;
        global->tls = global->tls ? TLS_GENERAL_DYNAMIC : TLS_NONE;
    }
}

bool check_assemble(Compilation *compilation) {
    Input *input = compilation->input;
    add_callers(&input->module);
    x86_free_backend(compilation->backend);
    compilation->backend = x86_new_backend(&input->module, compilation->options.tune);

    bool ok = true;
    VEC_EACH (global, input->module.globals) {
        if (!ok || !global->body)
            continue;
        IrFunction *copy = ir_clone_function(global->body);
        ok = pipeline_run(compilation, copy, PASS_LEGALIZE, PASS_EMIT);
        ir_free_function(copy);
    }
    return ok && x86_emit_data(compilation->backend, &compilation->assembly, &input->diags);
}
