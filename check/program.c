/* Gives the types, globals and constants of a module the form that runs and proofs need. */
#include "check/program.h"

/* Pieces. */

static void add_pieces(Arena *arena, Pieces *pieces, const IrType *type, uint32_t offset) {
    for (uint64_t i = 0; ir_is_aggregate(type) && type->size && i < type->count; i++)
        add_pieces(arena, pieces, ir_member_type(type, i), offset + 8 * ir_member_offset(type, i));
    for (uint32_t i = 0; !ir_is_aggregate(type) && i < type->lanes; i++)
        for (uint32_t low = 0; low < type->bits; low += 64)
            VEC_PUSH(arena, *pieces,
                     {offset + i * type->bits + low, MIN(type->bits - low, 64), type->lane->kind});
}

Pieces check_pieces(Program *program, const IrType *type) {
    Arena *arena = &program->arena;
    void **known = table_at(arena, &program->pieces, (uintptr_t)type);
    if (!*known)
        add_pieces(arena, *known = NEW(arena, Pieces), type, 0);
    return *(Pieces *)*known;
}

/* Globals. */

uint64_t check_global_address(const Program *program, const IrGlobal *global) {
    const IrGlobal *twin = ir_find_global(program->reference, global->name);
    uint32_t index = twin ? twin->id : program->reference->globals.count + global->id;
    return region_home(FIRST_GLOBAL_REGION + index);
}

const IrGlobal *check_global_in(const Program *program, uint64_t region) {
    uint64_t index = region - FIRST_GLOBAL_REGION, shared = program->reference->globals.count;
    if (index < shared)
        return ir_find_global(program->module, program->reference->globals.items[index]->name);
    index -= shared;
    return index < program->module->globals.count ? program->module->globals.items[index] : NULL;
}

/* Constants. */

Lane check_constant(const Program *program, const IrValue *constant, uint32_t word) {
    uint64_t mask = low_bits(constant->type->bits - 64 * word), offset = 0;
    if (constant->op == IR_CONST)
        return (Lane){word ? constant->words[word] : constant->bits, EXACT};
    if (constant->op == IR_DISTANCE) {
        uint64_t to = check_constant(program, constant->args[0], 0).bits;
        return (Lane){(to - check_constant(program, constant->args[1], 0).bits) & mask, PLACED};
    }
    for (uint32_t hops = 0; constant->op == IR_ADDRESS && hops <= program->module->globals.count;
         hops++, constant = constant->global->initializer) {
        offset += (uint64_t)constant->offset;
        if (constant->global->kind != GLOBAL_ALIAS)
            return (Lane){(check_global_address(program, constant->global) + offset) & mask,
                          PLACED};
    }
    return (Lane){GARBAGE & mask, constant->op == IR_POISON ? POISON : LOOSE};
}

Lane check_initial_byte(const Program *program, IrValue *constant, uint64_t offset) {
    while (ir_is_aggregate(constant->type) && constant->op != IR_ZEROS) {
        const IrType *type = constant->type;
        uint64_t index = ir_member_at(type, offset);
        if (index >= type->count)
            return (Lane){0, LOOSE};
        offset -= ir_member_offset(type, index);
        constant = ir_const_element(program->module, constant, index);
    }
    const IrType *type = constant->type;
    Lane byte = {0, offset < type->store_size || constant->op == IR_ZEROS ? EXACT : LOOSE};
    for (uint64_t bit = 8 * offset; bit < MIN(8 * offset + 8, (uint64_t)type->lanes * type->bits);
         bit++) {
        IrValue *lane = ir_const_element(program->module, constant, bit / type->bits);
        Lane word = check_constant(program, lane, bit % type->bits / 64);
        byte.bits |= (word.bits >> bit % type->bits % 64 & 1) << bit % 8;
        byte.certainty = MAX(byte.certainty, word.certainty);
    }
    return byte;
}
