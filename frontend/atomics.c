/* Reads atomic accesses and fences, and checks their orderings and their types. */
#include "base/bits.h"
#include "frontend/reader.h"
#include "ir/atomic.h"

/* A bit for each ordering that the instruction may have. */
static uint32_t allowed_orderings(IrOp op) {
    const uint32_t relaxed = 1 << ORDER_UNORDERED | 1 << ORDER_MONOTONIC;
    const uint32_t strong =
        1 << ORDER_ACQUIRE | 1 << ORDER_RELEASE | 1 << ORDER_ACQ_REL | 1 << ORDER_SEQ_CST;
    switch (op) {
    case IR_ATOMIC_LOAD: return relaxed | 1 << ORDER_ACQUIRE | 1 << ORDER_SEQ_CST;
    case IR_ATOMIC_STORE: return relaxed | 1 << ORDER_RELEASE | 1 << ORDER_SEQ_CST;
    case IR_FENCE: return strong;
    default: return strong | 1 << ORDER_MONOTONIC;
    }
}

static void set_ordering(Reader *r, IrValue *inst, IrAtomic atomic) {
    const uint32_t on_failure = inst->op == IR_COMPARE_EXCHANGE
                                    ? 1 << ORDER_MONOTONIC | 1 << ORDER_ACQUIRE | 1 << ORDER_SEQ_CST
                                    : 1 << ORDER_NONE;
    if (!(allowed_orderings(inst->op) >> atomic.ordering & 1) ||
        !(on_failure >> atomic.on_failure & 1))
        fail(r, inst->span, "'%s' needs %s, such as seq_cst", ir_op_info[inst->op].spelling,
             inst->op == IR_COMPARE_EXCHANGE ? "two orderings that fit it"
                                             : "one ordering that fits it");
    inst->atomic = atomic;
}

/* x86 does one aligned access of up to 8 bytes as a whole. */
static void check_access(Reader *r, const IrValue *access, const IrType *type) {
    if (ir_is_vector(type) || type->bits < 8 || type->bits > 64 || !is_power_of_two(type->bits))
        refuse_because(r, access->span, "an atomic access to %s is not supported",
                       type_text(r, type));
    if (access->align < type->store_size)
        refuse_because(r, access->span, "a misaligned atomic access is not supported");
}

void make_atomic(Reader *r, IrValue *access, IrAtomic atomic) {
    check_access(r, access, ir_data_type(access));
    access->op = access->op == IR_LOAD ? IR_ATOMIC_LOAD : IR_ATOMIC_STORE;
    set_ordering(r, access, atomic);
}

static void check_operation(Reader *r, const IrValue *inst, const IrType *type) {
    IrOp step = inst->op == IR_ATOMIC_UPDATE ? ir_update_info[inst->atomic.update].op : IR_ICMP;
    if ((ir_op_is(step, OP_INT) && !ir_is_int(type)) ||
        (ir_op_is(step, OP_FLOAT) && !ir_is_float(type)) || (step == IR_ICMP && ir_is_float(type)))
        fail(r, inst->span, "this '%s' cannot take %s", ir_op_info[inst->op].spelling,
             type_text(r, type));
}

IrValue *read_atomic(Reader *r, const Node *node, const Modifiers *modifiers) {
    IrOp op = modifiers->op;
    if (op == IR_ATOMIC_UPDATE && !modifiers->has_update)
        fail(r, node->span, "'atomicrmw' needs an operation, such as add or xchg");
    IrValue **args = NEW_ARRAY(&r->nodes, IrValue *, node->count), **next = args;
    EACH_NODE (child, node->children)
        *next++ = read_operand(r, child);

    const IrType *data = node->count ? args[node->count - 1]->type : ir_void_type(r->module);
    const IrType *pair[] = {data, ir_int_type(r->module, 1)};
    const IrType *type =
        op == IR_COMPARE_EXCHANGE ? ir_struct_type(r->module, pair, 2, false) : data;
    IrValue *inst = checked(r, ir_build(&r->body.at, op, type, args, node->count));
    set_ordering(r, inst, modifiers->atomic);
    if (op == IR_FENCE)
        return inst;

    inst->flags = modifiers->flags & FLAG_VOLATILE;
    inst->align = modifiers->param.align ? modifiers->param.align : data->align;
    check_access(r, inst, data);
    check_operation(r, inst, data);
    return inst;
}
