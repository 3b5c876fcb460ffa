/* Makes up inputs.
 *
 * A first run, the probe, gets pointers to memory without end, and each value that it loads is
 * invented then, for the type of that load. What it touched becomes the buffers of the input. */
#include "check/input.h"

#include <math.h>

enum { PAGE = 4096, PLAIN_INPUTS = 4, MOST_CONSTANTS = 256, STEPS_PER_FAILURE = 1 << 14 };

typedef enum { SMALL, RANDOM, EDGE, ANY_SIZE, POSITIVE, CONSTANT, REPEAT, ZERO, STYLE_COUNT } Style;

static uint64_t draw(Inventor *inventor) {
    inventor->state += 0x9e3779b97f4a7c15U;
    return hash_mix(hash_mix(0, inventor->state), inventor->state >> 32);
}

static uint64_t below(Inventor *inventor, uint64_t end) {
    return draw(inventor) % end;
}

static void note_constant(Inventor *inventor, const IrValue *constant) {
    Arena *arena = &inventor->program->arena;
    if (constant->op != IR_CONST || constant->type->bits > 64)
        return;
    if (ir_is_float(constant->type) && inventor->floats.count < MOST_CONSTANTS)
        VEC_PUSH(arena, inventor->floats, ir_float_value(constant));
    if (ir_is_int(constant->type) && inventor->integers.count < MOST_CONSTANTS)
        VEC_PUSH(arena, inventor->integers, sign_extend(constant->bits, constant->type->bits));
}

Inventor check_new_inventor(Program *program, IrFunction *fn) {
    Inventor inventor = {.program = program, .fn = fn};
    VEC_PUSH(&program->arena, inventor.integers, 0);
    VEC_PUSH(&program->arena, inventor.floats, 0);
    IR_EACH_BLOCK (block, fn)
        IR_EACH_INST (inst, block)
            for (uint32_t n = 0; inst->op != IR_GEP && n < inst->arg_count; n++) {
                const IrValue *arg = inst->args[n];
                note_constant(&inventor, arg);
                for (uint32_t i = 0; arg->op == IR_ELEMENTS && i < arg->arg_count; i++)
                    note_constant(&inventor, arg->args[i]);
            }
    return inventor;
}

static uint64_t invent_integer(Inventor *inventor, Style style, uint32_t bits) {
    uint64_t nearby = below(inventor, 3) - 1, sign = 0 - below(inventor, 2);
    switch (style) {
    case SMALL: return below(inventor, 9) - 4;
    case POSITIVE: return 1 + below(inventor, 7);
    case ANY_SIZE: return (draw(inventor) & low_bits(1 + below(inventor, bits))) ^ sign;
    case CONSTANT:
        return inventor->integers.items[below(inventor, inventor->integers.count)] + nearby;
    case EDGE: {
        uint32_t ends[] = {0, bits - 1, bits - 1, bits / 2, bits / 2 - 1, below(inventor, bits)};
        uint64_t power = (uint64_t)1 << ends[below(inventor, COUNT(ends))] % 64;
        return ((power ^ sign) - sign) + (below(inventor, 2) ? nearby : 0);
    }
    default: return draw(inventor);
    }
}

static uint64_t invent_float(Inventor *inventor, Style style, uint32_t bits) {
    static const double edges[] = {0,   0,      1,      0.5,    2.5,   INFINITY,
                                   NAN, 0x1p24, 0x1p31, 0x1p32, 0x1p63};
    uint64_t sign = below(inventor, 2) << (bits - 1), infinity = check_float_bits(INFINITY, bits);
    uint64_t nearby = below(inventor, 3) ? 0 : 2 * below(inventor, 2) - 1;
    double fraction = (double)below(inventor, 1ULL << 53) * 0x1p-53;
    switch (style) {
    case SMALL: return check_float_bits((double)below(inventor, 5), bits) | sign;
    case POSITIVE: return check_float_bits((double)(1 + below(inventor, 7)), bits);
    case ANY_SIZE: return check_float_bits(ldexp(fraction, (int)below(inventor, 12)), bits) | sign;
    case CONSTANT:
        return nearby + check_float_bits(
                            inventor->floats.items[below(inventor, inventor->floats.count)], bits);
    case EDGE: {
        uint64_t edge = check_float_bits(edges[below(inventor, COUNT(edges))], bits);
        return (edge || nearby == 1 ? edge + nearby : 0) ^ sign;
    }
    default:
        if (below(inventor, 8) == 0)
            return draw(inventor) | (below(inventor, 4) ? 0 : infinity);
        return check_float_bits(ldexp(fraction, (int)below(inventor, 70) - 6), bits) | sign;
    }
}

static uint64_t invent_in_style(Inventor *inventor, Style style, Piece type) {
    if (style == ZERO)
        return 0;
    if (style != REPEAT || below(inventor, 8) == 0)
        inventor->last = type.kind == TYPE_FLOAT ? invent_float(inventor, style, type.bits)
                                                 : invent_integer(inventor, style, type.bits);
    return inventor->last & low_bits(type.bits);
}

static uint64_t invent(void *context, Piece type) {
    Inventor *inventor = context;
    return invent_in_style(inventor, inventor->styles[below(inventor, 4) == 0], type);
}

/* A scalar integer is often a count or a stride, so it is small more often as probes fail. */
static uint64_t invent_argument(Inventor *inventor, const IrType *type, Piece piece) {
    if (type->kind != TYPE_INT)
        return invent(inventor, piece);
    if (inventor->for_timing)
        return 16 & low_bits(piece.bits);
    if (below(inventor, 3 + inventor->failures) < 2)
        return invent(inventor, piece);
    return below(inventor, below(inventor, 2) ? 9 : 40) & low_bits(piece.bits);
}

typedef struct {
    uint64_t *pointer; /* In the input's arguments. */
    Buffer used;
    uint64_t align;
} Use;
typedef VEC(Use) Uses;

static void move_use(Use *use, uint64_t distance) {
    *use->pointer += distance;
    use->used.address += distance;
}

/* Moves `use` to overlap `other`, or to just miss it, or to the same pointer. */
static void move_near(Inventor *inventor, Use *use, const Use *other) {
    uint64_t before = other->used.address - use->used.size,
             span = use->used.size + other->used.size;
    uint64_t fringe = below(inventor, 3) * use->align;
    uint64_t starts[] = {before + below(inventor, span),
                         before + below(inventor, span),
                         other->used.address + below(inventor, 9) * use->align - 4 * use->align,
                         other->used.address,
                         before + fringe,
                         before + span - fringe};
    move_use(use, (starts[below(inventor, COUNT(starts))] - use->used.address) & -use->align);
}

/* Makes one buffer of all these uses, and slides it against an end of its pages. */
static Buffer join_uses(Inventor *inventor, Arena *arena, Uses uses) {
    uint64_t start = UINT64_MAX, end = 0, align = inventor->for_timing ? 64 : 1;
    VEC_EACH (use, uses) {
        start = MIN(start, use.used.address);
        end = MAX(end, use.used.address + use.used.size);
        align = MAX(align, use.align);
    }
    Buffer buffer = {start, end - start, arena_alloc(arena, end - start),
                     uses.items[0].used.element, align};
    uint64_t slide = below(inventor, 3) ? (-end % PAGE) & -align : round_up(-start % PAGE, align);
    if (inventor->for_timing) /* Addresses that agree in their low bits stall the processor. */
        slide = round_up(region_of(start) * 11 % 64 * 64, align);
    VEC_EACH (use, uses) {
        memcpy(buffer.bytes + (use.used.address - start), use.used.bytes, use.used.size);
        *use.pointer += slide;
    }
    buffer.address += slide;
    return buffer;
}

static void lay_out(Inventor *inventor, const Run *probe, RunInput *input, bool overlap) {
    const IrSignature *signature = inventor->fn->signature;
    Arena *arena = probe->arena;
    Uses shared = {0};
    VEC_EACH (object, probe->objects)
        if (object->global && !(object->global->constant && object->global->initializer))
            VEC_PUSH(arena, input->buffers, check_used_part(arena, object));
    /* An overlap could lead to parts of a variable that the probe has not seen. */
    overlap &= !input->buffers.count && !probe->relies_on_noalias;
    for (uint32_t i = 0, piece = 0; i < signature->param_count; i++) {
        const IrParam *param = &signature->params[i];
        uint64_t *pointer = &input->args[piece];
        piece += check_pieces(inventor->program, param->type).count;
        const Object *object = check_object_at(probe, region_home(i));
        if (!object || param->type->kind != TYPE_PTR)
            continue;
        Use use = {pointer, check_used_part(arena, object), MAX(object->align, param->align)};
        bool alone = param->attributes & (ATTR_NOALIAS | ATTR_BYVAL | ATTR_SRET);
        if (!use.used.size)
            continue;
        if (alone || !overlap || below(inventor, 5) == 0) {
            VEC_PUSH(arena, input->buffers, join_uses(inventor, arena, (Uses){&use, 1, 1}));
            continue;
        }
        if (shared.count)
            move_near(inventor, &use, &shared.items[below(inventor, shared.count)]);
        VEC_PUSH(arena, shared, use);
    }
    if (shared.count)
        VEC_PUSH(arena, input->buffers, join_uses(inventor, arena, shared));
}

bool check_invent_input(Inventor *inventor, uint32_t number, Run *probe, RunInput *input) {
    const IrSignature *signature = inventor->fn->signature;
    inventor->state = hash_mix(number, inventor->fn->value_count);
    /* The first inputs have small numbers, which are easy to read; then each style has a turn. */
    uint32_t turn = number < PLAIN_INPUTS ? SMALL : number - PLAIN_INPUTS + 1;
    for (uint32_t i = 0; i < COUNT(inventor->styles); i++)
        inventor->styles[i] = inventor->for_timing ? POSITIVE
                              : turn <= CONSTANT   ? turn
                                                   : below(inventor, STYLE_COUNT);
    uint32_t count = check_routine(inventor->program, inventor->fn)->params.count, at = 0;
    *input = (RunInput){.args = NEW_ARRAY(probe->arena, uint64_t, count)};
    for (uint32_t i = 0; i < signature->param_count; i++) {
        const IrType *type = signature->params[i].type;
        VEC_EACH (piece, check_pieces(inventor->program, type))
            input->args[at++] = type->kind == TYPE_PTR && i < FIRST_GLOBAL_REGION
                                    ? region_home(i)
                                    : invent_argument(inventor, type, piece);
    }
    probe->invent = invent, probe->inventor = inventor;
    if (!check_run(probe, inventor->fn, input)) {
        inventor->failures += 1 + probe->steps / STEPS_PER_FAILURE;
        return false;
    }
    lay_out(inventor, probe, input, !inventor->for_timing && number % 2);
    return true;
}
