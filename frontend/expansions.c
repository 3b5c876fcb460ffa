/* The intrinsics that are written out as other operations, so that no later pass need know them.
 * An expansion returns NULL for types or arguments that it cannot take. */
#include <math.h>

#include "base/bits.h"
#include "frontend/reader.h"

static IrValue *number(const Call *c, const IrType *type, uint64_t bits) {
    return ir_const(c->r->module, type, bits);
}

/* The greatest number of the result's type, of any width. */
static IrValue *greatest(const Call *c, bool is_signed) {
    uint64_t words[LIMIT_INT_BITS / 64] = {0};
    for (uint32_t bit = 0; bit < c->type->bits - is_signed; bit++)
        words[bit / 64] |= (uint64_t)1 << bit % 64;
    IrModule *module = c->r->module;
    return ir_const_splat(module, c->type, ir_const_words(module, c->type->lane, words));
}

static IrValue *first_argument(const Call *c) {
    return c->args[0];
}

static IrValue *null_pointer(const Call *c) {
    return number(c, c->type, 0);
}

static IrValue *is_constant(const Call *c) {
    return number(c, ir_int_type(c->r->module, 1), c->args[0]->op == IR_CONST);
}

static IrValue *unknown_size(const Call *c) {
    return number(c, c->type, ir_is_const(c->args[1], 1) ? 0 : UINT64_MAX);
}

static IrValue *add_bytes(const Call *c, IrValue *pointer, IrValue *bytes) {
    return ir_gep(c->b, pointer, ir_resize(c->b, bytes, 64, true), ir_int_type(c->r->module, 8));
}

/* The result points into another object than the table, so it is no GEP. */
static IrValue *load_relative(const Call *c) {
    IrValue *entry = add_bytes(c, c->args[0], c->args[1]);
    IrValue *distance = ir_load(c->b, ir_int_type(c->r->module, 32), entry, 4);
    distance = ir_resize(c->b, distance, 64, true);
    IrValue *table = ir_cast(c->b, IR_PTRTOINT, c->args[0], distance->type);
    return ir_cast(c->b, IR_INTTOPTR, ir_binary(c->b, IR_ADD, table, distance), c->type);
}

/* The result stays based on the pointer, as a round trip through an integer would not. */
static IrValue *mask_pointer(const Call *c) {
    if (!ir_is_ptr(c->type) || !ir_is_int(c->args[1]->type) || c->args[1]->type->bits != 64)
        return NULL;
    IrValue *address = ir_cast(c->b, IR_PTRTOINT, c->args[0], c->args[1]->type);
    return add_bytes(
        c, c->args[0],
        ir_binary(c->b, IR_SUB, ir_binary(c->b, IR_AND, address, c->args[1]), address));
}

static IrValue *copy_va_list(const Call *c) {
    enum { VA_LIST_SIZE = 24 };
    IrValue *args[] = {c->args[0], c->args[1],
                       number(c, ir_int_type(c->r->module, 64), VA_LIST_SIZE)};
    IrValue *copy = ir_build(c->b, IR_MEMCPY, c->type, args, 3);
    copy->align = 8;
    return copy;
}

static IrValue *three_way(const Call *c) {
    if (!ir_is_int(c->type) || c->type->bits < 2)
        return NULL;
    IrValue *greater = ir_compare(c->b, c->variant, c->args[0], c->args[1]);
    IrValue *less = ir_compare(c->b, c->variant, c->args[1], c->args[0]);
    greater = ir_cast(c->b, IR_ZEXT, greater, c->type);
    return ir_binary(c->b, IR_SUB, greater, ir_cast(c->b, IR_ZEXT, less, c->type));
}

/* Each class of floats is a range of magnitudes, for one sign or both. */
static IrValue *classify(const Call *c) {
    uint32_t bits = c->args[0]->type->bits;
    uint64_t sign = (uint64_t)1 << (bits - 1), normal = (uint64_t)1 << (bits == 32 ? 23 : 52);
    uint64_t infinity = sign - normal, quiet = infinity + normal / 2, wanted = 0;
    const struct {
        uint64_t positive, negative, first, end;
    } classes[] = {{64, 32, 0, 1},
                   {128, 16, 1, normal},
                   {256, 8, normal, infinity},
                   {512, 4, infinity, infinity + 1},
                   {1, 1, infinity + 1, quiet},
                   {2, 2, quiet, sign}};
    if (!ir_match_const(c->args[1], &wanted))
        return NULL;
    IrValue *word =
        ir_cast(c->b, IR_BITCAST, c->args[0], ir_with_int_bits(c->r->module, c->type, bits));
    IrValue *result = number(c, c->type, 0);
    for (size_t i = 0; i < COUNT(classes); i++) {
        bool positive = wanted & classes[i].positive, negative = wanted & classes[i].negative;
        if (!positive && !negative)
            continue;
        IrValue *x = positive && negative ? ir_binary_const(c->b, IR_AND, word, sign - 1) : word;
        x = ir_binary_const(c->b, IR_SUB, x, classes[i].first + (positive ? 0 : sign));
        result = ir_binary(c->b, IR_OR, result,
                           ir_compare_const(c->b, ICMP_ULT, x, classes[i].end - classes[i].first));
    }
    return result;
}

static IrValue *convert_saturating(const Call *c) {
    IrValue *x = c->args[0];
    bool is_signed = c->variant == IR_FPTOSI;
    if (!ir_is_int(c->type))
        return NULL;
    IrValue *most = greatest(c, is_signed), *zero = number(c, c->type, 0);
    IrValue *least = is_signed ? ir_binary_const(c->b, IR_ADD, most, 1) : zero;
    double bound = ldexp(1, (int)c->type->bits - is_signed);
    IrValue *result = ir_cast(c->b, c->variant, x, c->type);
    IrValue *high = ir_compare(c->b, FCMP_OGE, x, ir_const_float(c->r->module, x->type, bound));
    result = ir_select(c->b, high, most, result);
    IrValue *low = ir_compare(c->b, FCMP_OLE, x,
                              ir_const_float(c->r->module, x->type, is_signed ? -bound : 0));
    result = ir_select(c->b, low, least, result);
    return ir_select(c->b, ir_compare(c->b, FCMP_UNO, x, x), zero, result);
}

static IrValue *shift_saturating(const Call *c) {
    IrValue *x = c->args[0], *shifted = ir_binary(c->b, IR_SHL, x, c->args[1]);
    IrValue *limit = greatest(c, c->variant == IR_ASHR);
    if (c->variant == IR_ASHR)
        limit =
            ir_binary(c->b, IR_XOR, limit, ir_binary_const(c->b, IR_ASHR, x, c->type->bits - 1));
    IrValue *fits = ir_compare(c->b, ICMP_EQ, ir_binary(c->b, c->variant, shifted, c->args[1]), x);
    return ir_select(c->b, fits, shifted, limit);
}

static IrValue *multiply_fixed(const Call *c) {
    uint32_t bits = c->type->bits;
    uint64_t scale = 0;
    if (!ir_match_const(c->args[2], &scale) || scale > bits || 2 * bits > LIMIT_INT_BITS)
        return NULL;
    IrValue *x = ir_resize(c->b, c->args[0], 2 * bits, c->variant),
            *y = ir_resize(c->b, c->args[1], 2 * bits, c->variant);
    return ir_resize(c->b, ir_binary_const(c->b, IR_LSHR, ir_binary(c->b, IR_MUL, x, y), scale),
                     bits, false);
}

/* As minimum and maximum, except that a NaN gives way to the other operand. */
static IrValue *extreme_number(const Call *c) {
    IrValue *x = c->args[0], *y = c->args[1];
    IrValue *left = ir_select(c->b, ir_compare(c->b, FCMP_UNO, x, x), y, x);
    IrValue *right = ir_select(c->b, ir_compare(c->b, FCMP_UNO, y, y), x, y);
    return ir_binary(c->b, c->variant, left, right);
}

/* Whether `part` is so many lanes of `whole`, from the lane that `index` gives. */
static bool is_part(const IrType *whole, const IrType *part, const IrValue *index,
                    uint64_t *first) {
    return ir_is_vector(whole) && ir_is_vector(part) && whole->lane == part->lane &&
           ir_match_const(index, first) && *first < whole->lanes &&
           *first + part->lanes <= whole->lanes;
}

static IrValue *extract_part(const Call *c) {
    uint64_t first = 0;
    if (!is_part(c->args[0]->type, c->type, c->args[1], &first))
        return NULL;
    return ir_slice(c->b, c->args[0], (uint32_t)first, 1, c->type->lanes);
}

static IrValue *insert_part(const Call *c) {
    uint64_t first = 0;
    uint32_t lanes = c->type->lanes;
    if (!is_part(c->type, c->args[1]->type, c->args[2], &first))
        return NULL;
    int32_t *mask = NEW_ARRAY(&c->r->nodes, int32_t, lanes);
    for (uint32_t i = 0; i < lanes; i++)
        mask[i] = (int32_t)(i - first < c->args[1]->type->lanes ? lanes + i - first : i);
    return ir_shuffle(c->b, c->args[0], ir_slice(c->b, c->args[1], 0, 1, lanes), mask, lanes);
}

static IrValue *reverse_lanes(const Call *c) {
    uint32_t lanes = c->type->lanes;
    return ir_is_vector(c->type) ? ir_slice(c->b, c->args[0], lanes - 1, UINT32_MAX, lanes) : NULL;
}

static IrValue *count_leading_false(const Call *c) {
    if (c->args[0]->type->bits != 1 || c->type->kind != TYPE_INT)
        return NULL;
    IrValue *bits = ir_as_integer(c->b, c->args[0]);
    return ir_resize(c->b, ir_unary(c->b, IR_CTTZ, bits), c->type->bits, false);
}

static IrValue *last_active(const Call *c) {
    uint32_t lanes = c->args[0]->type->lanes;
    IrValue *bits = ir_as_integer(c->b, c->args[1]);
    IrValue *after =
        ir_resize(c->b, ir_unary(c->b, IR_CTLZ, ir_binary_const(c->b, IR_OR, bits, 1)), 64, false);
    IrValue *index = ir_const_binary(c->b, IR_SUB, lanes - 1, after);
    IrValue *lane = ir_build(c->b, IR_EXTRACT, c->type, (IrValue *[]){c->args[0], index}, 2);
    return ir_select(c->b, ir_compare_const(c->b, ICMP_NE, bits, 0), lane, c->args[2]);
}

/* Calls the C library's function of this name, for the type of the first argument. */
static IrValue *call_library(const Call *c, const char *name, const IrType *result,
                             IrValue *const *args, uint32_t count, uint32_t attributes) {
    IrModule *module = c->r->module;
    IrSignature *signature = NEW(&module->arena, IrSignature);
    *signature = (IrSignature){.result.type = result,
                               .params = NEW_ARRAY(&module->arena, IrParam, count),
                               .param_count = count,
                               .fixed_count = count,
                               .attributes = attributes | ATTR_WILLRETURN | ATTR_NOUNWIND};
    IrValue *operands[4] = {NULL};
    for (uint32_t i = 0; i < count; i++)
        signature->params[i].type = (operands[i + 1] = args[i])->type;
    name = arena_format(&c->r->nodes, args[0]->type->bits == 32 ? "%sf" : "%s", name);
    operands[0] =
        ir_const_address(module, ir_ptr_type(module), use_library(c->r, name, signature), 0);
    IrValue *call = ir_build(c->b, IR_CALL, result, operands, count + 1);
    call->signature = signature;
    return call;
}

static IrValue *library_function(const Call *c) {
    uint32_t count = (uint32_t)c->variant;
    if (!ir_is_vector(c->type))
        return call_library(c, c->name, c->type, c->args, count, ATTR_READNONE);
    IrValue *result = ir_poison(c->r->module, c->type), *args[2] = {NULL};
    for (uint32_t lane = 0; lane < c->type->lanes; lane++) {
        for (uint32_t i = 0; i < count; i++)
            args[i] = ir_extract(c->b, c->args[i], lane);
        result = ir_insert_lane(c->b, result,
                                call_library(c, c->name, c->type->lane, args, count, ATTR_READNONE),
                                lane);
    }
    return result;
}

static IrValue *make_pair(const Call *c, IrValue *first, IrValue *second) {
    const IrType *type =
        ir_struct_type(c->r->module, (const IrType *[]){first->type, second->type}, 2, false);
    IrValue *half = ir_insert_member(c->b, ir_poison(c->r->module, type), first, 0);
    return ir_insert_member(c->b, half, second, 1);
}

static IrValue *sine_and_cosine(const Call *c) {
    IrValue *sine = ir_unary(c->b, IR_SIN, c->args[0]);
    return make_pair(c, sine, ir_unary(c->b, IR_COS, c->args[0]));
}

static IrValue *split_fraction(const Call *c) {
    IrValue *x = c->args[0], *whole = ir_unary(c->b, IR_FTRUNC, x);
    IrValue *is_whole = ir_compare(c->b, FCMP_OEQ, x, whole); /* Infinities are. */
    IrValue *rest =
        ir_select(c->b, is_whole, number(c, x->type, 0), ir_binary(c->b, IR_FSUB, x, whole));
    return make_pair(c, ir_binary(c->b, IR_COPYSIGN, rest, x), whole);
}

static IrValue *split_exponent(const Call *c) {
    if (ir_is_vector(c->args[0]->type))
        return NULL;
    const IrType *exponent = ir_int_type(c->r->module, 32);
    IrValue *slot = ir_slot(c->b, exponent);
    IrValue *fraction =
        call_library(c, c->name, c->args[0]->type, (IrValue *[]){c->args[0], slot}, 2, 0);
    return make_pair(c, fraction, ir_load(c->b, exponent, slot, 4));
}

const Expansion expansions[] = {
    {"assume lifetime.end lifetime.start", NULL, 0, true, NULL, 0}, /* The checker reads these. */
    {"clear_cache dbg.assign dbg.declare dbg.label dbg.value donothing "
     "experimental.noalias.scope.decl fake.use invariant.end "
     "pseudoprobe sideeffect va_end var.annotation",
     NULL, 0, 0, NULL, 0},
    {"ssa.copy launder.invariant.group strip.invariant.group", "T:T", 0, 0, first_argument, 0},
    {"annotation", "T:Tppn", OP_INT, 0, first_argument, 0},
    {"ptr.annotation", "p:pppnp", 0, 0, first_argument, 0},
    {"expect", "T:TT", OP_INT, 0, first_argument, 0},
    {"expect.with.probability", "T:TT*", OP_INT, 0, first_argument, 0},
    {"invariant.start", "p:np", 0, 0, null_pointer, 0},
    {"is.constant", "n:T", 0, 0, is_constant, 0},
    {"objectsize", "n:pnnn", 0, 0, unknown_size, 0},
    {"load.relative", "p:pn", 0, 0, load_relative, 0},
    {"ptrmask", "T:TU", 0, 0, mask_pointer, 0},
    {"va_copy", "v:pp", 0, 0, copy_va_list, 0},
    {"scmp", "U:TT", OP_INT, ICMP_SGT, three_way, 0},
    {"ucmp", "U:TT", OP_INT, ICMP_UGT, three_way, 0},
    {"is.fpclass", "M:Tw", OP_FLOAT, 0, classify, 0},
    {"fptosi.sat", "U:T", OP_FLOAT, IR_FPTOSI, convert_saturating, 0},
    {"fptoui.sat", "U:T", OP_FLOAT, IR_FPTOUI, convert_saturating, 0},
    {"sshl.sat", "T:TT", OP_INT, IR_ASHR, shift_saturating, 0},
    {"ushl.sat", "T:TT", OP_INT, IR_LSHR, shift_saturating, 0},
    {"smul.fix", "T:TTw", OP_INT, true, multiply_fixed, 0},
    {"umul.fix", "T:TTw", OP_INT, false, multiply_fixed, 0},
    {"minimumnum", "T:TT", OP_FLOAT, IR_MINIMUM, extreme_number, 0},
    {"maximumnum", "T:TT", OP_FLOAT, IR_MAXIMUM, extreme_number, 0},
    {"vector.extract experimental.vector.extract", "*:Tn", 0, 0, extract_part, 0},
    {"vector.insert experimental.vector.insert", "T:T*n", 0, 0, insert_part, 0},
    {"vector.reverse experimental.vector.reverse", "T:T", 0, 0, reverse_lanes, 0},
    {"experimental.cttz.elts", "n:Tn", OP_INT, 0, count_leading_false, 0},
    {"experimental.vector.extract.last.active", "E:TME", 0, 0, last_active, 0},
    {"acos asin atan cosh exp10 sinh tanh", "T:T", OP_FLOAT, 1, library_function, 0},
    {"atan2", "T:TT", OP_FLOAT, 2, library_function, 0},
    {"sincos", "*:T", OP_FLOAT, 0, sine_and_cosine, 0},
    {"modf", "*:T", OP_FLOAT, 0, split_fraction, 0},
    {"frexp", "*:T", OP_FLOAT, 0, split_exponent, 0},
    {0},
};
