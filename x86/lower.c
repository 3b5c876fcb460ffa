/* Rewrites, in plain IR, the operations on memory that no one instruction does: most atomics,
 * empty assembly, and copies and fills that are long but must not call the C library.
 *
 * x86 never reorders two loads, two stores, or a store with an earlier load. So an atomic load or
 * store is a plain move that the compiler keeps in its place, but for a seq_cst store. */
#include "ir/analysis/uses.h"
#include "ir/atomic.h"
#include "ir/transform/edges.h"
#include "x86/machine/code.h"

static void add_compiler_fence(IrBuilder *b) {
    IrValue *fence = ir_build(b, IR_FENCE, ir_void_type(b->fn->module), NULL, 0);
    fence->atomic = (IrAtomic){.ordering = ORDER_SEQ_CST, .is_one_thread = true};
}

static IrValue *make_volatile(IrValue *access) {
    access->flags = FLAG_VOLATILE;
    return access;
}

/* Only integers and pointers are exchanged. */
static IrValue *as_bits(IrBuilder *b, IrValue *value) {
    if (!ir_is_float(value->type))
        return value;
    return ir_cast(b, IR_BITCAST, value, ir_int_type(b->fn->module, value->type->bits));
}

/* Computes the new value from the last one seen, until no other thread has come between. */
static IrValue *update_in_loop(IrBuilder *b, const IrValue *update) {
    IrModule *module = b->fn->module;
    IrValue *pointer = update->args[0];
    const IrType *type = as_bits(b, update->args[1])->type;
    IrValue *first = make_volatile(ir_load(b, type, pointer, update->align));
    IrBlock *rest = ir_cut_block(b), *loop = ir_new_block(b->fn, "retry");
    ir_jump(b, loop);

    b->block = loop;
    IrValue *expected = ir_phi(b, type);
    IrValue *old = ir_cast(b, IR_BITCAST, expected, update->type);
    IrValue *operands[] = {pointer, expected, as_bits(b, ir_atomic_update(b, update, old))};
    const IrType *fields[] = {type, ir_int_type(module, 1)};
    IrValue *pair =
        ir_build(b, IR_COMPARE_EXCHANGE, ir_struct_type(module, fields, 2, false), operands, 3);
    pair->atomic = (IrAtomic){.ordering = ORDER_SEQ_CST, .on_failure = ORDER_SEQ_CST};
    IrValue *seen = ir_extract_member(b, pair, 0);
    ir_branch(b, ir_extract_member(b, pair, 1), rest, loop);

    expected->args[0] = first;
    expected->args[1] = seen;
    return old;
}

static bool has_instruction(const IrValue *update, const IrUses *uses) {
    switch (update->atomic.update) {
    case UPDATE_XCHG: return !ir_is_float(update->type);
    case UPDATE_ADD:
    case UPDATE_SUB: return true;
    case UPDATE_AND:
    case UPDATE_OR:
    case UPDATE_XOR: return !ir_use_count(uses, update); /* These lose the old value. */
    default: return false;
    }
}

static void lower_atomic_load(IrBuilder *b, IrValue *load) {
    IrValue *value = make_volatile(ir_load(b, load->type, load->args[0], load->align));
    add_compiler_fence(b);
    ir_replace(load, value);
}

static void lower_atomic_store(IrBuilder *b, const IrValue *store) {
    if (store->atomic.ordering != ORDER_SEQ_CST) {
        add_compiler_fence(b);
        make_volatile(ir_store(b, store->args[0], store->args[1], store->align));
        return;
    }
    IrValue *operands[] = {store->args[1], as_bits(b, store->args[0])};
    IrValue *exchange = ir_build(b, IR_ATOMIC_UPDATE, operands[1]->type, operands, 2);
    exchange->atomic = (IrAtomic){.ordering = ORDER_SEQ_CST, .update = UPDATE_XCHG};
}

/* The assembly might read its arguments, so they are computed and stored where no pass looks. */
static void lower_assembly(IrBuilder *b, IrValue *inst) {
    IrValue *slot = NULL;
    for (uint32_t i = inst->arg_count; i--;) {
        slot = ir_slot(b, inst->args[i]->type);
        make_volatile(ir_store(b, inst->args[i], slot, 1));
    }
    add_compiler_fence(b);
    if (inst->type->kind != TYPE_VOID)
        ir_replace(inst, make_volatile(ir_load(b, inst->type, slot, 1)));
}

static IrValue *byte_at(IrBuilder *b, IrValue *pointer, IrValue *index) {
    return ir_gep(b, pointer, index, ir_int_type(b->fn->module, 8));
}

static void write_byte_by_byte(IrBuilder *b, const IrValue *inst) {
    IrValue *size = ir_resize(b, inst->args[2], 64, false);
    IrValue *zero = ir_const_zero(b->fn->module, size->type);
    IrBlock *rest = ir_cut_block(b), *loop = ir_new_block(b->fn, "bytes");
    ir_branch(b, ir_compare(b, ICMP_EQ, size, zero), rest, loop);

    b->block = loop;
    IrValue *index = ir_phi(b, size->type), *byte = inst->args[1];
    if (inst->op != IR_MEMSET)
        byte = ir_load(b, ir_int_type(b->fn->module, 8), byte_at(b, inst->args[1], index), 1);
    ir_store(b, byte, byte_at(b, inst->args[0], index), 1);
    IrValue *next = ir_binary_const(b, IR_ADD, index, 1);
    ir_branch(b, ir_compare(b, ICMP_EQ, next, size), rest, loop);

    index->args[0] = zero;
    index->args[1] = next;
}

static bool needs_lowering(const IrValue *inst) {
    if (inst->op == IR_MEMCPY || inst->op == IR_MEMSET)
        return inst->flags & FLAG_INLINE && !x86_is_written_out(inst);
    return inst->op == IR_ASM || ir_op_is(inst->op, OP_ATOMIC);
}

static void lower(IrFunction *fn, IrValue *inst, const IrUses *uses) {
    IrBuilder b = ir_builder_before(fn, inst);
    switch (inst->op) {
    case IR_ASM: lower_assembly(&b, inst); break;
    case IR_ATOMIC_STORE: lower_atomic_store(&b, inst); break;
    case IR_ATOMIC_LOAD: lower_atomic_load(&b, inst); break;
    case IR_ATOMIC_UPDATE:
        if (has_instruction(inst, uses))
            return;
        ir_replace(inst, update_in_loop(&b, inst));
        break;
    case IR_MEMCPY:
    case IR_MEMSET: write_byte_by_byte(&b, inst); break;
    default: return;
    }
    if (inst->block)
        ir_remove(inst);
}

void x86_lower(IrFunction *fn) {
    Arena arena = {0};
    IrValues found = {0};
    IR_EACH_BLOCK (block, fn)
        IR_EACH_INST (inst, block)
            if (needs_lowering(inst))
                VEC_PUSH(&arena, found, inst);
    if (!found.count)
        return;

    IrUses uses = ir_find_uses(fn, &arena);
    while (found.count) /* From the end, so that cutting a block moves each instruction once. */
        lower(fn, VEC_POP(found), &uses);
    ir_apply_replacements(fn);
    arena_free(&arena);
}
