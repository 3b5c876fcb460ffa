/* The life of a back end and of the functions that it makes. */
#include "x86/machine/code.h"

X86Backend *x86_new_backend(IrModule *module, const char *tune) {
    Arena arena = {0};
    X86Backend *backend = NEW(&arena, X86Backend);
    backend->arena = arena;
    backend->module = module;
    backend->tune = tune;
    backend->target = (IrTarget){.vector_bits = 256,
                                 .state = backend,
                                 .inst_cost = x86_inst_cost,
                                 .shuffle_cost = x86_shuffle_cost,
                                 .price = x86_price};
    for (uint32_t op = 0; op < X86_OP_COUNT; op++)
        backend->forms[op] = x86_decode_form((X86Op)op);
    return backend;
}

void x86_free_backend(X86Backend *backend) {
    if (!backend)
        return;
    Arena arena = backend->arena; /* The back end lives in it. */
    arena_free(&arena);
}

const IrTarget *x86_target(X86Backend *backend) {
    return &backend->target;
}

void x86_free_function(X86Function *fn) {
    if (!fn)
        return;
    Arena arena = fn->arena;
    arena_free(&arena);
}
