/* Writes out a short memcmp or bcmp of constant length as loads and compares.
 *
 * Two pieces of one width cover the bytes, the second of which may overlap the first:
 *
 *   7 bytes   0 1 2 3 4 5 6
 *   first     0 1 2 3
 *   last            3 4 5 6 */
#include "base/bits.h"
#include "frontend/reader.h"

typedef struct {
    IrValue *left, *right;
} Sides;

static Sides load_sides(IrBuilder *b, const IrValue *call, uint32_t width, uint64_t offset) {
    IrModule *module = b->fn->module;
    const IrType *type =
        width <= 8 ? ir_int_type(module, 8 * width) : ir_int_vector(module, 64, width / 8);
    IrValue *left = ir_load(b, type, ir_offset(b, call->args[1], (int64_t)offset), 1);
    return (Sides){left, ir_load(b, type, ir_offset(b, call->args[2], (int64_t)offset), 1)};
}

static IrValue *differing_bits(IrBuilder *b, Sides sides) {
    return ir_binary(b, IR_XOR, sides.left, sides.right);
}

static IrValue *any_difference(IrBuilder *b, Sides first, Sides last) {
    IrValue *bits = differing_bits(b, first);
    bits = ir_binary(b, IR_OR, bits, differing_bits(b, last));
    IrValue *differs = ir_compare_const(b, ICMP_NE, bits, 0);
    if (ir_is_vector(bits->type))
        differs = ir_reduce(b, IR_OR, differs);
    return ir_resize(b, differs, 32, false);
}

static IrValue *byte_at(IrBuilder *b, IrValue *word, IrValue *place) {
    IrValue *byte = ir_resize(b, ir_binary(b, IR_LSHR, word, place), 8, false);
    return ir_resize(b, byte, 32, false);
}

/* The first byte that differs is the lowest. With none, the place wraps round to 0. */
static IrValue *first_difference(IrBuilder *b, Sides first, Sides last) {
    IrValue *is_early = ir_compare(b, ICMP_NE, first.left, first.right);
    Sides sides = {ir_select(b, is_early, first.left, last.left), NULL};
    sides.right = ir_select(b, is_early, first.right, last.right);

    IrValue *place = ir_unary(b, IR_CTTZ, differing_bits(b, sides));
    place = ir_binary_const(b, IR_AND, place, place->type->bits - 8);
    IrValue *left = byte_at(b, sides.left, place);
    return ir_binary(b, IR_SUB, left, byte_at(b, sides.right, place));
}

static bool calls_library(const IrFunction *fn, const IrValue *call, const char *name) {
    const IrValue *callee = call->args[0];
    return callee->op == IR_ADDRESS && !callee->offset && !strcmp(callee->global->name, name) &&
           callee->global->linkage == LINK_EXTERNAL &&
           !((call->signature->attributes | fn->signature->attributes) & ATTR_NO_BUILTIN) &&
           call->type == ir_int_type(fn->module, 32) && call->arg_count == 4 &&
           call->args[1]->type->kind == TYPE_PTR && call->args[2]->type->kind == TYPE_PTR &&
           call->args[3]->op == IR_CONST && call->args[3]->type == ir_int_type(fn->module, 64);
}

IrValue *expand_comparison(IrBuilder *b, const IrValue *call) {
    bool needs_order = calls_library(b->fn, call, "memcmp");
    if (!needs_order && !calls_library(b->fn, call, "bcmp"))
        return NULL;
    uint64_t size = call->args[3]->bits, widest = needs_order ? 8 : 32;
    if (!size || size > 2 * widest)
        return NULL;

    uint32_t width = (uint32_t)MIN(next_power_of_two(size + 1) / 2, widest);
    Sides first = load_sides(b, call, width, 0);
    Sides last = size == width ? first : load_sides(b, call, width, size - width);
    return needs_order ? first_difference(b, first, last) : any_difference(b, first, last);
}
