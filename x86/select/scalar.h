/* What the files that select scalar code share. */
#ifndef X86_SELECT_SCALAR_H
#define X86_SELECT_SCALAR_H

#include "base/bits.h"
#include "x86/select/select.h"

enum { MAX_AGGREGATE_PARTS = 4096 };

/* A scalar or a vector within a value. */
typedef struct {
    const IrType *type;
    uint64_t offset;
} X86Leaf;
typedef VEC(X86Leaf) X86Leaves;

/* An edge of the IR: its target, and which of the target's predecessors it comes from. */
typedef struct {
    IrBlock *to;
    uint32_t index;
} X86Edge;

typedef struct {
    X86Block *start;
    X86Block *landing; /* Where the block being selected goes to get here. */
    VEC(X86Edge) edges;
} X86BlockState;

struct X86Scalars {
    Diagnostics *diags;
    bool failed;
    VEC(const X86Reg *) parts; /* By value id. */
    X86BlockState *blocks;     /* By the IR block's id. */
    Table constants;
    IrBlock scratch;
    X86Reg result_pointer; /* Where a result in memory goes. */

    uint32_t guard_slot; /* Of the stack protector; 0 if there is none. */
    bool is_stack_surveyed;
    uint64_t static_room; /* For allocas at fixed places in the frame. */
    /* Of a variadic function: where its unnamed arguments start. */
    X86Address saved_registers;
    uint32_t named_general, named_vector;
    uint64_t named_stack;
};

static inline bool x86_is_wide(const IrType *type) {
    return type->kind == TYPE_INT && type->bits > 64;
}
/* The operand size for an integer or a pointer of at most 64 bits. */
static inline uint32_t x86_size_of(const IrType *type) {
    return type->bits <= 32 ? 4 : 8;
}
static inline bool x86_fits_immediate(int64_t number) {
    return number == (int32_t)number;
}
/* Whether `value` is a constant that an instruction can hold, and which. */
static inline bool x86_is_immediate(const IrValue *value, int64_t *number) {
    if (value->op != IR_CONST || value->type->bits > 64)
        return false;
    *number = sign_extend(value->bits, value->type->bits);
    return x86_fits_immediate(*number);
}
/* NULL unless it has just one use. */
static inline const IrValue *x86_only_user(const X86Selector *s, const IrValue *value) {
    return ir_use_count(&s->uses, value) == 1 ? ir_user(&s->uses, value, 0) : NULL;
}
static inline bool x86_is_compare(const IrValue *value) {
    return value->op == IR_ICMP || value->op == IR_FCMP;
}
static inline bool x86_has_one_use(const X86Selector *s, const IrValue *value) {
    return ir_use_count(&s->uses, value) <= 1;
}

static inline X86Reg x86_binary(X86Selector *s, X86Op op, uint32_t size, IrValue *x, IrValue *y) {
    X86Reg a = x86_reg(s, x);
    return x86_op(s, op, size, a, x86_reg(s, y));
}

/* registers.c */
X86Leaves x86_leaves(X86Selector *s, const IrType *type);
bool x86_in_vector_register(const IrType *leaf);
uint32_t x86_part_size(const IrType *leaf);
X86Reg *x86_new_parts(X86Selector *s, const IrValue *value);
/* The result of an instruction in no block, which the allocator repeats where it is needed. */
X86Reg x86_address_constant(X86Selector *s, X86Op op, X86Place place);
void x86_select_member(X86Selector *s, IrValue *inst);

/* select.c */
void x86_select_inst(X86Selector *s, IrValue *inst);

/* address.c */
bool x86_only_addresses(const X86Selector *s, const IrValue *gep);
X86Reg x86_address_value(X86Selector *s, X86Address address);
X86Reg x86_global_address(X86Selector *s, const IrGlobal *global, int64_t offset);
void x86_select_gep(X86Selector *s, IrValue *gep);

/* integer.c, wide.c and expand.c. The last gives simpler IR for what x86 has no instruction for. */
/* ADD, AND, OR, XOR, IMUL or CMP with a number, as an immediate if that can hold it. */
X86Reg x86_op_number(X86Selector *s, X86Op op, uint32_t size, X86Reg x, uint64_t number);
X86Reg x86_add_constant(X86Selector *s, uint32_t size, X86Reg x, int64_t number);
X86Reg x86_multiply_constant(X86Selector *s, uint32_t size, X86Reg x, int64_t factor);
X86Reg x86_extend_reg(X86Selector *s, X86Reg x, uint32_t bits, bool is_signed, uint32_t size);
void x86_select_integer(X86Selector *s, IrValue *inst);
void x86_select_wide(X86Selector *s, IrValue *inst);
X86Condition x86_compare_wide(X86Selector *s, IrPredicate predicate, IrValue *x, IrValue *y);
void x86_expand(X86Selector *s, IrValue *inst);

/* float.c */
/* The scalar form of a packed float instruction, if it has one; else that instruction. */
X86Op x86_one_lane_form(X86Op packed);
void x86_select_float(X86Selector *s, IrValue *inst);
X86Reg x86_choose_float(X86Selector *s, const IrValue *select);

/* condition.c. The first three set the flags; take the other operands of their reader beforehand.
 */
X86Condition x86_test(X86Selector *s, IrValue *condition);
X86Condition x86_compare(X86Selector *s, IrPredicate predicate, IrValue *x, IrValue *y);
X86Condition x86_compare_regs(X86Selector *s, IrPredicate predicate, uint32_t size, X86Reg a,
                              X86Reg b);
X86Condition x86_integer_condition(IrPredicate predicate);
X86Reg x86_move_if(X86Selector *s, X86Condition condition, uint32_t size, X86Reg yes, X86Reg no);
void x86_select_choice(X86Selector *s, IrValue *select);

/* indices.c */
void x86_prepare_indices(IrFunction *fn);

/* loops.c */
void x86_prepare_loops(IrFunction *fn, const IrCfg *cfg);

/* recurrences.c */
void x86_shorten_recurrences(IrFunction *fn, const IrCfg *cfg);

/* prepare.c */
void x86_prepare_branches(IrFunction *fn);
/* The load that gives a computed goto its target, or NULL. */
IrValue *x86_loaded_label(const IrValue *terminator);

/* branch.c */
void x86_select_branch(X86Selector *s, IrValue *terminator);

/* memory.c */
void x86_select_memory(X86Selector *s, IrValue *inst);

/* A MEMCPY, or a MEMSET with the byte `from`. */
void x86_write_bytes(X86Selector *s, IrOp op, IrValue *to, IrValue *from, uint64_t size);

/* atomic.c */
void x86_select_atomic(X86Selector *s, const IrValue *inst);

/* guard.c. The first comes on entry, and the second before each way out. */
void x86_place_guard(X86Selector *s);
void x86_check_guard(X86Selector *s);

/* abi.c */
void x86_select_parameters(X86Selector *s);
void x86_select_call(X86Selector *s, IrValue *call);
void x86_select_return(X86Selector *s, IrValue *ret);
void x86_select_va_start(X86Selector *s, IrValue *inst);
/* Makes room in the frame for the arguments of every call in the function. */
void x86_reserve_outgoing(X86Selector *s);
/* Calls a function of the C library or of the compiler's runtime. */
IrValue *x86_call_library(X86Selector *s, const char *name, const IrType *result,
                          IrValue *const *args, uint32_t count);
/* What the call added last left in a register. */
X86Reg x86_result(X86Selector *s, uint32_t reg, uint32_t size);

#endif
