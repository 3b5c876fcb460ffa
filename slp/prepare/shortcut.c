/* Scalar code often skips work when inputs are zero, as inverse DCTs do for an empty column. Vector
 * code does the work anyway, and needs no select if the answer is the same.
 *
 * With those inputs at zero, each arm is reduced to scale * x + offset in exact arithmetic, for one
 * narrow x. No step may wrap for any x, so neither arm is poison unless x is. */
#include "slp/prepare/shortcut.h"

#include "base/bits.h"

enum { MAX_ZEROS = 32, MAX_STEPS = 256, MAX_DEPTH = 16, MAX_BITS = 32, MAX_X_BITS = 24 };

typedef struct {
    int64_t scale, offset;
} Line;

typedef struct {
    const IrValue *zeros[MAX_ZEROS];
    uint32_t zero_count, steps;
    const IrValue *x; /* An extension. */
} Reduction;

static bool is_zero(const Reduction *r, const IrValue *value) {
    for (uint32_t i = 0; i < r->zero_count; i++)
        if (r->zeros[i] == value)
            return true;
    return false;
}

static bool apply(const IrValue *inst, Line a, Line b, Line *result) {
    int64_t sign = inst->op == IR_SUB ? -1 : 1, factor = b.offset;
    if (inst->op == IR_ADD || inst->op == IR_SUB) {
        *result = (Line){a.scale + sign * b.scale, a.offset + sign * b.offset};
        return true;
    }
    if (b.scale || (inst->op != IR_MUL && (uint64_t)factor >= inst->type->bits))
        return false;
    if (inst->op == IR_ASHR) {
        *result = (Line){a.scale >> factor, a.offset >> factor};
        return trailing_zeros((uint64_t)a.scale) >= factor;
    }
    factor = inst->op == IR_SHL ? (int64_t)1 << factor : factor;
    *result = (Line){a.scale * factor, a.offset * factor};
    return inst->op == IR_MUL || inst->op == IR_SHL;
}

/* Whether the line stays a signed number of so many bits, for x of either signedness. */
static bool never_wraps(const Reduction *r, Line line, uint32_t bits) {
    __int128 swing = line.scale ? (__int128)line.scale * (1 << r->x->args[0]->type->bits) : 0;
    __int128 half = (__int128)1 << (bits - 1);
    swing = swing < 0 ? -swing : swing;
    return line.offset + swing < half && line.offset - swing >= -half;
}

static bool reduce(Reduction *r, const IrValue *value, uint32_t depth, Line *line) {
    bool extends = value->op == IR_SEXT || value->op == IR_ZEXT;
    *line = (Line){0, 0};
    if (++r->steps > MAX_STEPS || depth > MAX_DEPTH || value->type->kind != TYPE_INT ||
        value->type->bits > MAX_BITS)
        return false;
    if (is_zero(r, value) || (extends && is_zero(r, value->args[0])))
        return true;
    if (value->op == IR_CONST) {
        line->offset = sign_extend(value->bits, value->type->bits);
        return true;
    }
    if (value->flags & ~(uint32_t)FLAG_NSW)
        return false;
    if (extends) {
        r->x = r->x ? r->x : value;
        line->scale = 1;
        return r->x == value && value->args[0]->type->bits <= MAX_X_BITS;
    }
    Line a, b;
    return value->arg_count == 2 && ir_op_is(value->op, OP_LANEWISE) &&
           reduce(r, value->args[0], depth + 1, &a) && reduce(r, value->args[1], depth + 1, &b) &&
           apply(value, a, b, line) && never_wraps(r, *line, value->type->bits);
}

static bool is_idle_shortcut(const IrValue *select) {
    const IrValue *test = select->args[0];
    if (test->op != IR_ICMP || test->predicate != ICMP_EQ || !ir_is_const(test->args[1], 0))
        return false;
    Reduction r = {.zeros = {test->args[0]}, .zero_count = 1};
    for (uint32_t i = 0; i < r.zero_count && r.zero_count + 2 <= MAX_ZEROS; i++)
        if (r.zeros[i]->op == IR_OR || r.zeros[i]->op == IR_FREEZE)
            for (uint32_t n = 0; n < r.zeros[i]->arg_count; n++)
                r.zeros[r.zero_count++] = r.zeros[i]->args[n];
    Line quick, general;
    return reduce(&r, select->args[1], 0, &quick) && reduce(&r, select->args[2], 0, &general) &&
           quick.scale == general.scale && quick.offset == general.offset && (quick.scale || !r.x);
}

void slp_drop_shortcuts(IrFunction *fn) {
    IR_EACH_BLOCK (block, fn)
        IR_EACH_INST (inst, block) {
            ir_resolve_args(inst);
            if (inst->op == IR_SELECT && is_idle_shortcut(inst))
                ir_replace(inst, inst->args[2]);
        }
    ir_apply_replacements(fn);
}
