/* The stack protector: a secret word lies above the frame's variables, and is checked on the way
 * out. An overrun that reaches the return address has changed it.
 * Cowan and others, "StackGuard", USENIX Security 1998. */
#include "x86/select/scalar.h"

/* A variable that is still in memory here has had its address taken. */
static bool needs_guard(const IrFunction *fn) {
    uint32_t attributes = fn->signature->attributes;
    if (!(attributes & (ATTR_GUARDS_SLOTS | ATTR_GUARDS_BUFFERS)))
        return attributes & ATTR_GUARDS_ALWAYS;
    IR_EACH_BLOCK (block, fn)
        IR_EACH_INST (inst, block)
            if (inst->op == IR_ALLOCA &&
                (attributes & ATTR_GUARDS_SLOTS || ir_is_aggregate(inst->element) ||
                 !ir_is_const(inst->args[0], 1)))
                return true;
    return attributes & ATTR_GUARDS_ALWAYS;
}

static X86Address guard_of(const X86Selector *s) {
    return (X86Address){
        .place = {.anchor = AT_SLOT, .slot = s->scalars->guard_slot, .is_volatile = true}};
}

void x86_place_guard(X86Selector *s) {
    if (!needs_guard(s->fn->ir))
        return;
    s->scalars->guard_slot = x86_new_slot(s->fn, 8, 8);
    s->fn->frame.slots.items[s->scalars->guard_slot].kind = SLOT_GUARD;
    s->fn->frame.has_calls = true; /* That of __stack_chk_fail. */
    x86_store(s, 8, guard_of(s), x86_op(s, X86_LOAD_GUARD, 8, 0, 0));
}

void x86_check_guard(X86Selector *s) {
    if (!s->scalars->guard_slot)
        return;
    X86Reg secret = x86_op(s, X86_LOAD_GUARD, 8, 0, 0);
    x86_memory_op(s, X86_CHECK_GUARD, 8, guard_of(s), secret, 0);
}
