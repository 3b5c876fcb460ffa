/* Integer arithmetic on at most 64 bits.
 *
 * Narrow values are computed in 32-bit registers with junk above their bits, and are extended only
 * where the junk would matter and is not known to be zero. */
#include "ir/transform/divide.h"
#include "x86/select/scalar.h"

/* The instruction for an operation on two registers. */
static const X86Op plain_forms[] = {
    [IR_AND] = X86_AND,   [IR_OR] = X86_OR,     [IR_XOR] = X86_XOR,   [IR_SHL] = X86_SHLX,
    [IR_LSHR] = X86_SHRX, [IR_ASHR] = X86_SARX, [IR_UDIV] = X86_UDIV, [IR_SDIV] = X86_SDIV,
    [IR_UREM] = X86_UREM, [IR_SREM] = X86_SREM};

/* The same with a number for its second operand. */
static const X86Op immediate_forms[] = {
    [X86_ADD] = X86_ADD_I,  [X86_AND] = X86_AND_I,   [X86_OR] = X86_OR_I,
    [X86_XOR] = X86_XOR_I,  [X86_IMUL] = X86_IMUL_I, [X86_CMP] = X86_CMP_I,
    [X86_SHLX] = X86_SHL_I, [X86_SHRX] = X86_SHR_I,  [X86_SARX] = X86_SAR_I};

X86Reg x86_op_number(X86Selector *s, X86Op op, uint32_t size, X86Reg x, uint64_t number) {
    int64_t immediate = sign_extend(number, size * 8);
    if (x86_fits_immediate(immediate))
        return x86_op_imm(s, immediate_forms[op], size, x, 0, immediate);
    return x86_op(s, op, size, x, x86_int_constant(s, number));
}

static uint32_t known_bits(const X86Selector *s, X86Reg reg) {
    return s->fn->regs.items[reg].zero_from;
}

static X86Reg shift_by(X86Selector *s, X86Op op, uint32_t size, X86Reg x, uint32_t count) {
    if (!count)
        return x;
    uint32_t known = MIN(known_bits(s, x), size * 8);

    if (count < 32 && known + (op == X86_SHL_I ? count : op == X86_SAR_I) <= 32)
        size = 4; /* The encoding is shorter. */
    X86Reg result = x86_op_imm(s, op, size, x, 0, count);
    if (op == X86_SHL_I)
        return x86_zero_from(s, result, known + count);
    if (op == X86_SHR_I || known < size * 8)
        return x86_zero_from(s, result, known - MIN(known, count));
    return result;
}

static X86Reg and_constant(X86Selector *s, uint32_t size, X86Reg x, uint64_t mask) {
    uint32_t known = known_bits(s, x);
    if (!(low_bits(known) & ~mask))
        return x;
    X86Reg result;
    if (mask == UINT8_MAX)
        result = x86_op(s, X86_MOVZB, 4, x, 0);
    else if (mask == UINT16_MAX)
        result = x86_op(s, X86_MOVZW, 4, x, 0);
    else if (mask == UINT32_MAX)
        result = x86_op(s, X86_MOV, 4, x, 0);
    else
        result = x86_op_number(s, X86_AND, mask >> 32 ? size : 4, x, mask);
    return x86_zero_from(s, result, MIN(known, bit_length(mask)));
}

X86Reg x86_extend_reg(X86Selector *s, X86Reg x, uint32_t bits, bool is_signed, uint32_t size) {
    if (bits >= size * 8 || known_bits(s, x) + is_signed <= bits)
        return x;
    const X86Inst *def = x86_def(s->fn, x);
    if (def->op == X86_MOV_I) {
        uint64_t number = (uint64_t)def->immediate & low_bits(bits);
        return x86_int_constant(
            s, is_signed ? (uint64_t)sign_extend(number, bits) & low_bits(size * 8) : number);
    }
    if (!is_signed)
        return and_constant(s, size, x, low_bits(bits));
    if (bits == 8 || bits == 16 || bits == 32)
        return x86_op(s, bits == 8 ? X86_MOVSB : bits == 16 ? X86_MOVSW : X86_MOVSL, size, x, 0);
    if (bits == 1)
        return x86_op(s, X86_NEG, size, and_constant(s, size, x, 1), 0);
    uint32_t spare = size * 8 - bits;
    return shift_by(s, X86_SAR_I, size, shift_by(s, X86_SHL_I, size, x, spare), spare);
}

X86Reg x86_extended(X86Selector *s, IrValue *value, bool is_signed, uint32_t size) {
    if (is_signed && value->op == IR_SEXT && x86_has_one_use(s, value))
        value = value->args[0];
    return x86_extend_reg(s, x86_reg(s, value), value->type->bits, is_signed, size);
}

static X86Reg lea(X86Selector *s, uint32_t size, X86Reg base, X86Reg index, int64_t scale,
                  int64_t offset) {
    X86Address address = {base, index, {.scale = (uint8_t)scale, .offset = (int32_t)offset}};
    return x86_memory_op(s, X86_LEA, size, address, 0, 0)->result;
}

X86Reg x86_add_constant(X86Selector *s, uint32_t size, X86Reg x, int64_t number) {
    return number ? x86_op_number(s, X86_ADD, size, x, (uint64_t)number) : x;
}

static bool is_lea_factor(int64_t factor) {
    return factor == 3 || factor == 5 || factor == 9;
}

/* Two one-cycle steps at most: any more, and the multiplier is as fast. */
X86Reg x86_multiply_constant(X86Selector *s, uint32_t size, X86Reg x, int64_t factor) {
    if (!factor)
        return x86_int_constant(s, 0);
    uint32_t shift = trailing_zeros((uint64_t)factor);
    int64_t odd = factor >> shift;
    if (odd == 1 || odd == -1) {
        x = shift_by(s, X86_SHL_I, size, x, shift);
        return odd == 1 ? x : x86_op(s, X86_NEG, size, x, 0);
    }
    if (is_lea_factor(odd))
        return shift_by(s, X86_SHL_I, size, lea(s, size, x, x, odd - 1, 0), shift);

    for (int64_t first = 3; first <= 9 && factor > 0; first = 2 * first - 1) {
        if (factor % first == 0 && is_lea_factor(factor / first)) {
            x = lea(s, size, x, x, first - 1, 0);
            return lea(s, size, x, x, factor / first - 1, 0);
        }
        if (factor % first == 1 && is_lea_factor(factor / first + 1))
            return lea(s, size, x, lea(s, size, x, x, first - 1, 0), factor / first, 0);
    }
    if (is_power_of_two((uint64_t)factor - 1))
        return x86_op(s, X86_ADD, size,
                      shift_by(s, X86_SHL_I, size, x, trailing_zeros((uint64_t)factor - 1)), x);
    return x86_op_number(s, X86_IMUL, size, x, (uint64_t)factor);
}

/* Whether `value` is a left shift by 1 to 3 that an address can do instead. */
static bool is_scaling(const X86Selector *s, const IrValue *value) {
    return value->op == IR_SHL && value->args[1]->op == IR_CONST && value->args[1]->bits - 1 < 3 &&
           x86_has_one_use(s, value);
}

static X86Reg select_add(X86Selector *s, uint32_t size, IrValue *x, IrValue *y) {
    int64_t number;
    if (is_scaling(s, x))
        SWAP(x, y);
    if (is_scaling(s, y)) {
        X86Reg index = x86_reg(s, y->args[0]);
        int64_t scale = 1L << y->args[1]->bits;
        if (x86_is_immediate(x, &number))
            return lea(s, size, 0, index, scale, number);
        return lea(s, size, x86_reg(s, x), index, scale, 0);
    }
    X86Reg a = x86_reg(s, x), b = x86_reg(s, y);
    uint32_t known = MAX(known_bits(s, a), known_bits(s, b)) + 1;
    size = known <= 32 ? 4 : size;
    if (x86_is_immediate(y, &number))
        return number < 0 ? x86_add_constant(s, size, a, number)
                          : x86_zero_from(s, x86_add_constant(s, size, a, number), known);

    return x86_zero_from(s, x86_op(s, X86_ADD, size, a, b), known);
}

/* Whether `value` is `x op number`. */
static bool is_op_with(const IrValue *value, IrOp op, uint64_t number) {
    return value->op == op && ir_is_const(value->args[1], number);
}

/* The `n` for which `value` is a mask of the lowest `n` bits, or NULL. */
static IrValue *mask_length(const IrValue *value) {
    if (value->op == IR_ZEXT && value->args[0]->type->bits >= 8)
        value = value->args[0];
    uint64_t shifted = is_op_with(value, IR_ADD, UINT64_MAX) ? 1 : UINT64_MAX;
    if (shifted != 1 && !is_op_with(value, IR_XOR, UINT64_MAX))
        return NULL;
    const IrValue *shift = value->args[0];
    return shift->op == IR_SHL && ir_is_const(shift->args[0], shifted) ? shift->args[1] : NULL;
}

/* `x & y` as one instruction of BMI, or 0. */
static X86Reg select_bit_trick(X86Selector *s, uint32_t size, IrValue *x, IrValue *y) {
    if (mask_length(y) && x->type->bits >= 8)
        return x86_binary(s, X86_BZHI, size, x, mask_length(y));
    if (is_op_with(y, IR_ADD, UINT64_MAX) && y->args[0] == x)
        return x86_op(s, X86_BLSR, size, x86_reg(s, x), 0);
    if (y->op == IR_SUB && ir_is_const(y->args[0], 0) && y->args[1] == x)
        return x86_op(s, X86_BLSI, size, x86_reg(s, x), 0);
    if (is_op_with(y, IR_XOR, UINT64_MAX) && x->op != IR_CONST) {
        X86Reg inverted = x86_reg(s, y->args[0]);
        return x86_op(s, X86_ANDN, size, inverted, x86_reg(s, x));
    }
    return 0;
}

/* A register whose lowest `count` bits are those of `value`. Unlike a shift, a rotation leaves its
 * operand alone, which saves a copy where one word is cut into fields. */
static X86Reg low_bits_of(X86Selector *s, IrValue *value, uint32_t count) {
    X86Reg plain = x86_reg(s, value);
    if (value->op != IR_LSHR || value->args[1]->op != IR_CONST || value->type->bits > 64 ||
        !x86_has_one_use(s, value) || x86_has_one_use(s, value->args[0]) ||
        value->block != s->origin->block)
        return plain;
    uint64_t shift = value->args[1]->bits;
    if (!shift || shift >= 64 || shift + count > value->type->bits || known_bits(s, plain) <= count)
        return plain;
    return x86_op_imm(s, X86_RORX, shift + count <= 32 ? 4 : 8, x86_reg(s, value->args[0]), 0,
                      (int64_t)shift);
}

static X86Reg select_logic(X86Selector *s, IrOp op, uint32_t size, IrValue *x, IrValue *y) {
    X86Reg result = op == IR_AND ? select_bit_trick(s, size, x, y) : 0;
    if (result || (op == IR_AND && (result = select_bit_trick(s, size, y, x))))
        return result;
    if (op == IR_AND && y->op == IR_CONST)
        return and_constant(s, size, low_bits_of(s, x, bit_length(y->bits)), y->bits);
    X86Reg a = x86_reg(s, x), b = x86_reg(s, y);
    uint32_t p = known_bits(s, a), q = known_bits(s, b);
    size = MAX(p, q) <= 32 ? 4 : size;
    if (op == IR_XOR && ir_is_const(y, UINT64_MAX) && y->type->bits >= 32)
        return x86_op(s, X86_NOT, size, a, 0);
    if (y->op == IR_CONST)
        result = x86_op_number(s, plain_forms[op], size, a, y->bits);
    else
        result = x86_op(s, plain_forms[op], size, a, b);
    return x86_zero_from(s, result, op == IR_AND ? MIN(p, q) : MAX(p, q));
}

/* The processor reads only the low 5 or 6 bits of a count. */
static X86Reg shift_count(X86Selector *s, IrValue *count, uint32_t read_bits) {
    if (count->op == IR_ZEXT && count->args[0]->type->bits >= 8)
        count = count->args[0];
    if (count->op == IR_AND && count->args[1]->op == IR_CONST && count->type->bits >= 8 &&
        !(~count->args[1]->bits & low_bits(read_bits)))
        count = count->args[0];
    return count->type->bits < 8 ? x86_extended(s, count, false, 4) : x86_reg(s, count);
}

/* How many low bits `x >> count` extends, if `x` is a left shift by as much; else 0. */
static uint32_t field_width(const IrValue *x, const IrValue *count) {
    if (x->op != IR_SHL || x->args[1] != count || count->op != IR_CONST)
        return 0;
    uint64_t width = x->type->bits - count->bits;
    return count->bits < x->type->bits && (width == 8 || width == 16 || width == 32) ? width : 0;
}

static X86Reg select_shift(X86Selector *s, IrOp op, uint32_t size, IrValue *x, IrValue *y) {
    if (op == IR_ASHR && field_width(x, y))
        return x86_extend_reg(s, x86_reg(s, x->args[0]), field_width(x, y), true, size);

    X86Reg a = op == IR_SHL ? x86_reg(s, x) : x86_extended(s, x, op == IR_ASHR, size);
    if (y->op == IR_CONST)
        return shift_by(s, immediate_forms[plain_forms[op]], size, a,
                        (uint32_t)y->bits & (size * 8 - 1));
    X86Reg result = x86_op(s, plain_forms[op], size, a, shift_count(s, y, size == 4 ? 5 : 6));
    return op == IR_LSHR ? x86_zero_from(s, result, known_bits(s, a)) : result;
}

static X86Reg select_funnel(X86Selector *s, const IrValue *inst) {
    IrValue *x = inst->args[0], *y = inst->args[1], *count = inst->args[2];
    uint32_t bits = inst->type->bits;
    if (bits < 8 || !is_power_of_two(bits) || (x != y && (count->op != IR_CONST || bits < 32)))
        return 0;
    X86Reg a = x86_reg(s, x), b = x86_reg(s, y);
    if (count->op != IR_CONST)
        return x86_op(s, inst->op == IR_FSHL ? X86_ROL : X86_ROR, bits / 8, a,
                      shift_count(s, count, trailing_zeros(bits)));
    uint32_t left = (uint32_t)((inst->op == IR_FSHL ? count->bits : -count->bits) % bits);
    if (!left)
        return inst->op == IR_FSHL ? a : b;
    if (x != y)
        return x86_op_imm(s, X86_SHLD_I, bits / 8, a, b, left);
    return bits < 32 ? x86_op_imm(s, X86_ROL_I, bits / 8, a, 0, left)
                     : x86_op_imm(s, X86_RORX, bits / 8, a, 0, bits - left);
}

/* A dividend of 32 bits or fewer is divided in 64, where the whole product fits. */
static X86Reg divide_unsigned(X86Selector *s, IrValue *dividend, uint64_t divisor) {
    X86Reg x = x86_extended(s, dividend, false, 8);
    if (is_power_of_two(divisor))
        return shift_by(s, X86_SHR_I, x86_size_of(dividend->type), x, trailing_zeros(divisor));
    uint32_t known = MAX(known_bits(s, x), 2), bits = known <= 32 && !(divisor >> 32) ? 32 : 64;
    IrMagic magic = ir_unsigned_magic(divisor, bits, known);
    X86Reg q = shift_by(s, X86_SHR_I, 8, x, magic.pre_shift);
    if (bits == 32) {
        q = x86_multiply_constant(s, 8, q, (int64_t)magic.multiplier);
        if (!magic.add)
            return shift_by(s, X86_SHR_I, 8, q, 32 + magic.shift);
        q = shift_by(s, X86_SHR_I, 8, q, 32);
    } else {
        q = x86_op(s, X86_UMUL_HIGH, 8, x86_int_constant(s, magic.multiplier), q);
    }
    if (magic.add)
        q = x86_op(s, X86_ADD, 8, shift_by(s, X86_SHR_I, 8, x86_op(s, X86_SUB, 8, x, q), 1), q);
    return x86_zero_from(s, shift_by(s, X86_SHR_I, 8, q, magic.shift), known);
}

static X86Reg divide_signed(X86Selector *s, IrValue *dividend, int64_t divisor, bool is_exact) {
    uint32_t size = x86_size_of(dividend->type), bits = size * 8;
    uint64_t magnitude = divisor < 0 ? -(uint64_t)divisor : (uint64_t)divisor;
    X86Reg q;
    if (is_power_of_two(magnitude)) {
        uint32_t shift = trailing_zeros(magnitude);
        q = x86_extended(s, dividend, true, size);
        if (shift && !is_exact) {
            X86Reg sign = shift_by(s, X86_SAR_I, size, q, shift == 1 ? 0 : bits - 1);
            q = x86_op(s, X86_ADD, size, shift_by(s, X86_SHR_I, size, sign, bits - shift), q);
        }
        q = shift_by(s, X86_SAR_I, size, q, shift);
    } else {
        IrMagic magic = ir_signed_magic(divisor, bits);
        X86Reg x = x86_extended(s, dividend, true, 8);
        if (bits == 32) { /* Read as unsigned, the multiplier includes the add. */
            int64_t factor = sign_extend(magic.multiplier, 32) + ((int64_t)magic.add << 32);
            q = shift_by(s, X86_SAR_I, 8, x86_multiply_constant(s, 8, x, factor), 32 + magic.shift);
        } else {
            q = x86_op(s, X86_SMUL_HIGH, 8, x86_int_constant(s, magic.multiplier), x);
            q = shift_by(s, X86_SAR_I, 8, magic.add ? x86_op(s, X86_ADD, 8, q, x) : q, magic.shift);
        }
        q = x86_op(s, X86_ADD, size, q, shift_by(s, X86_SHR_I, 8, x, 63));
    }
    return divisor < 0 ? x86_op(s, X86_NEG, size, q, 0) : q;
}

static X86Reg select_division(X86Selector *s, const IrValue *inst, uint32_t size) {
    IrValue *x = inst->args[0], *y = inst->args[1];
    bool is_signed = ir_op_is(inst->op, OP_SIGNED);
    bool is_remainder = inst->op == IR_UREM || inst->op == IR_SREM;
    if (y->op != IR_CONST || !y->bits) {
        X86Reg a = x86_extended(s, x, is_signed, size), b = x86_extended(s, y, is_signed, size);

        return x86_op(s, plain_forms[inst->op], size, a, b);
    }
    if (inst->op == IR_UREM && is_power_of_two(y->bits))
        return and_constant(s, size, x86_reg(s, x), y->bits - 1);
    int64_t divisor = sign_extend(y->bits, y->type->bits);
    X86Reg q = is_signed ? divide_signed(s, x, divisor, inst->flags & FLAG_EXACT)
                         : divide_unsigned(s, x, y->bits);
    if (!is_remainder)
        return q;
    X86Reg product = x86_multiply_constant(s, size, q, divisor);
    return x86_op(s, X86_SUB, size, x86_reg(s, x), product);
}

static X86Reg select_count(X86Selector *s, const IrValue *inst, uint32_t size) {
    uint32_t bits = inst->type->bits, spare = size * 8 - bits;
    X86Reg result;
    if (inst->op == IR_CTTZ) {
        X86Reg x = x86_reg(s, inst->args[0]);
        if (spare && !(inst->flags & FLAG_EDGE_POISON))
            x = x86_op_number(s, X86_OR, size, x, (uint64_t)1 << bits);
        result = x86_op(s, X86_TZCNT, size, x, 0);
    } else {
        X86Reg x = x86_extended(s, inst->args[0], false, size);
        result = inst->op == IR_CTPOP
                     ? x86_op(s, X86_POPCNT, size, x, 0)
                     : x86_add_constant(s, size, x86_op(s, X86_LZCNT, size, x, 0), -(int64_t)spare);
    }
    return x86_zero_from(s, result, 7);
}

/* In a clamp, the second bound can be compared with the value itself, and need not wait for the
 * first. Returns that value, or else the first operand. */
static IrValue *unclamped(const IrValue *inst) {
    IrValue *inner = inst->args[0];
    bool is_upper = inst->op == IR_SMIN;
    int64_t first, second;
    if (!ir_op_is(inst->op, OP_SIGNED) || inner->op != (is_upper ? IR_SMAX : IR_SMIN) ||
        inner->block != inst->block || !x86_is_immediate(inner->args[1], &first) ||
        !x86_is_immediate(inst->args[1], &second))
        return inner;
    return (is_upper ? first < second : first > second) ? inner->args[0] : inner;
}

static X86Reg select_extreme(X86Selector *s, const IrValue *inst, uint32_t size) {
    static const IrPredicate keeps_first[] = {
        [IR_SMIN] = ICMP_SLT, [IR_SMAX] = ICMP_SGT, [IR_UMIN] = ICMP_ULT, [IR_UMAX] = ICMP_UGT};
    IrPredicate predicate = keeps_first[inst->op];
    X86Reg a = x86_extended(s, inst->args[0], predicate & CMP_SIGNED, size);
    X86Reg b = x86_extended(s, inst->args[1], predicate & CMP_SIGNED, size);
    X86Reg tested = x86_extended(s, unclamped(inst), predicate & CMP_SIGNED, size);
    return x86_move_if(s, x86_compare_regs(s, predicate, size, tested, b), size, a, b);
}

static bool select_overflow(X86Selector *s, const IrValue *inst) {
    static const struct {
        X86Op op;
        X86Condition overflows;
    } rows[IR_OP_COUNT] = {[IR_SADD_OVERFLOW] = {X86_ADD, CC_O},
                           [IR_UADD_OVERFLOW] = {X86_ADD, CC_B},
                           [IR_SSUB_OVERFLOW] = {X86_SUB, CC_O},
                           [IR_USUB_OVERFLOW] = {X86_SUB, CC_B},
                           [IR_SMUL_OVERFLOW] = {X86_IMUL, CC_O}};
    uint32_t bits = inst->args[0]->type->bits;
    if ((bits != 32 && bits != 64) || !rows[inst->op].op)
        return false;
    X86Reg a = x86_reg(s, inst->args[0]), b = x86_reg(s, inst->args[1]);
    X86Reg *parts = x86_new_parts(s, inst);
    parts[0] = x86_op(s, rows[inst->op].op, bits / 8, a, b);
    parts[1] = x86_set_if(s, rows[inst->op].overflows);
    return true;
}

/* Returns 0 for an operation that takes an expansion. */
static X86Reg select_operation(X86Selector *s, const IrValue *inst) {
    IrValue *x = inst->args[0], *y = inst->args[inst->arg_count > 1];
    uint32_t size = x86_size_of(inst->type), bits = inst->type->bits;
    if (ir_op_is(inst->op, OP_COMMUTES) && x->op == IR_CONST)
        SWAP(x, y);
    switch (inst->op) {
    case IR_TRUNC: return low_bits_of(s, x, bits);
    case IR_BITCAST:
    case IR_PTRTOINT: return x86_reg(s, x);
    case IR_INTTOPTR:
    case IR_ZEXT: return x86_extended(s, x, false, size);
    case IR_SEXT: return x86_extended(s, x, true, size);
    case IR_ADD: return select_add(s, size, x, y);
    case IR_SUB:
        if (ir_is_const(x, 0))
            return x86_op(s, X86_NEG, size, x86_reg(s, y), 0);
        if (y->op == IR_CONST)
            return x86_add_constant(s, size, x86_reg(s, x), sign_extend(-y->bits, bits));
        return x86_binary(s, X86_SUB, size, x, y);
    case IR_MUL:
        if (y->op == IR_CONST)
            return x86_multiply_constant(s, size, x86_reg(s, x), sign_extend(y->bits, bits));
        return x86_binary(s, X86_IMUL, size, x, y);
    case IR_OR:
        if (inst->flags & FLAG_DISJOINT &&
            (is_scaling(s, x) || is_scaling(s, y) || (y->op == IR_CONST && bits >= 32)))
            return select_add(s, size, x, y);
        return select_logic(s, inst->op, size, x, y);
    case IR_AND:
    case IR_XOR: return select_logic(s, inst->op, size, x, y);
    case IR_SHL:
    case IR_LSHR:
    case IR_ASHR: return select_shift(s, inst->op, size, x, y);
    case IR_FSHL:
    case IR_FSHR: return select_funnel(s, inst);
    case IR_UDIV:
    case IR_SDIV:
    case IR_UREM:
    case IR_SREM: return select_division(s, inst, size);
    case IR_CTPOP:
    case IR_CTLZ:
    case IR_CTTZ: return select_count(s, inst, size);
    case IR_GATHER_BITS: return x86_binary(s, X86_PEXT, size, inst->args[0], inst->args[1]);
    case IR_SCATTER_BITS: return x86_binary(s, X86_PDEP, size, inst->args[0], inst->args[1]);
    case IR_SMIN:
    case IR_SMAX:
    case IR_UMIN:
    case IR_UMAX: return select_extreme(s, inst, size);
    case IR_ABS: {
        X86Reg a = x86_extended(s, x, true, size);
        return x86_move_if(s, CC_S, size, a, x86_op(s, X86_NEG, size, a, 0));
    }
    case IR_BSWAP:
        if (bits == 16)
            return x86_op_imm(s, X86_ROL_I, 2, x86_reg(s, x), 0, 8);
        return shift_by(s, X86_SHR_I, size, x86_op(s, X86_BSWAP, size, x86_reg(s, x), 0),
                        size * 8 - bits);
    case IR_UMUL_HIGH:
    case IR_SMUL_HIGH:
        if (bits != 64)
            return 0;
        return x86_binary(s, inst->op == IR_UMUL_HIGH ? X86_UMUL_HIGH : X86_SMUL_HIGH, 8, x, y);
    default: return 0;
    }
}

void x86_select_integer(X86Selector *s, IrValue *inst) {
    if (ir_is_aggregate(inst->type) && select_overflow(s, inst))
        return;
    X86Reg result = select_operation(s, inst);
    if (result)
        x86_set_reg(s, inst, result);
    else
        x86_expand(s, inst);
}
