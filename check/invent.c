/* Makes up single values: arguments, what memory holds, and what unknown functions give back.
 *
 * Each input has a style or two, such as small numbers, edges, or the constants of the code. */
#include <math.h>

#include "check/draft.h"
#include "check/promises.h"

enum { MOST_CONSTANTS = 256, CALLEE_DEPTH = 2, MOST_CALLEES = 32 };
enum { MOST_TRIPS = 300, MOST_TAPED = 1024 };

typedef enum { SMALL, RANDOM, EDGE, ANY_SIZE, POSITIVE, CONSTANT, REPEAT, ZERO, STYLE_COUNT } Style;

/* Whether the input is left to chance. */
static bool is_free(const Inventor *inventor) {
    return !inventor->for_timing && !inventor->lead && !inventor->long_count;
}

/* Constants. */

static void note_constant(Inventor *inventor, const IrValue *constant) {
    Arena *arena = &inventor->program->arena;
    if (constant->op != IR_CONST || constant->type->bits > 64)
        return;
    if (ir_is_float(constant->type) && inventor->floats.count < MOST_CONSTANTS)
        VEC_PUSH(arena, inventor->floats, ir_float_value(constant));
    if (!ir_is_int(constant->type) || inventor->integers.count == MOST_CONSTANTS)
        return;

    uint64_t number = sign_extend(constant->bits, constant->type->bits);
    VEC_EACH (known, inventor->integers)
        if (known == number)
            return;
    VEC_PUSH(arena, inventor->integers, number);
}

static void note_instruction(Inventor *inventor, const IrValue *inst) {
    bool looks = inst->op == IR_ICMP || inst->op == IR_PTRTOINT;
    inventor->compares_pointers |= looks && ir_is_ptr(inst->args[0]->type);
    for (uint32_t n = 0; inst->op != IR_GEP && n < inst->arg_count; n++) {
        const IrValue *arg = inst->args[n];
        note_constant(inventor, arg);
        for (uint32_t i = 0; arg->op == IR_ELEMENTS && i < arg->arg_count; i++)
            note_constant(inventor, arg->args[i]);
    }
}

static void note_function(Inventor *inventor, const IrFunction *fn, uint32_t depth) {
    inventor->callees++;
    IR_EACH_BLOCK (block, fn)
        IR_EACH_INST (inst, block)
            note_instruction(inventor, inst);
    IR_EACH_BLOCK (block, fn)
        IR_EACH_INST (inst, block)
            if (depth && inventor->callees < MOST_CALLEES && inst->op == IR_CALL &&
                inst->args[0]->op == IR_ADDRESS && inst->args[0]->global->body)
                note_function(inventor, inst->args[0]->global->body, depth - 1);
}

void check_note_constants(Inventor *inventor, const IrFunction *fn) {
    note_function(inventor, fn, CALLEE_DEPTH);
}

Inventor check_new_inventor(const Routine *routine) {
    Inventor inventor = {routine, routine->program, .fn = routine->fn};
    VEC_PUSH(&inventor.program->arena, inventor.integers, 0);
    VEC_PUSH(&inventor.program->arena, inventor.floats, 0);
    check_note_constants(&inventor, routine->fn);
    return inventor;
}

/* Values. */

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
    uint64_t sign = below(inventor, 2) << (bits - 1), infinity = float_to_bits(INFINITY, bits);
    uint64_t nearby = below(inventor, 3) ? 0 : 2 * below(inventor, 2) - 1;
    double fraction = (double)below(inventor, 1ULL << 53) * 0x1p-53;
    switch (style) {
    case SMALL: return float_to_bits((double)below(inventor, 5), bits) | sign;
    case POSITIVE: return float_to_bits((double)(1 + below(inventor, 7)), bits);
    case ANY_SIZE: return float_to_bits(ldexp(fraction, (int)below(inventor, 12)), bits) | sign;
    case CONSTANT:
        return nearby +
               float_to_bits(inventor->floats.items[below(inventor, inventor->floats.count)], bits);
    case EDGE: {
        uint64_t edge = float_to_bits(edges[below(inventor, COUNT(edges))], bits);
        return (edge || nearby == 1 ? edge + nearby : 0) ^ sign;
    }
    default:
        if (below(inventor, 8) == 0)
            return draw(inventor) | (below(inventor, 4) ? 0 : infinity);
        return float_to_bits(ldexp(fraction, (int)below(inventor, 70) - 6), bits) | sign;
    }
}

static uint64_t invent_number(Inventor *inventor, Piece type) {
    struct Draft *draft = &inventor->draft;
    Style style = draft->styles[below(inventor, 4) == 0];
    if (style == ZERO)
        return 0;
    if (style != REPEAT || below(inventor, 8) == 0)
        draft->last = type.kind == TYPE_FLOAT ? invent_float(inventor, style, type.bits)
                                              : invent_integer(inventor, style, type.bits);
    return draft->last;
}

/* A number of trips. A vectorized loop goes another way at each multiple of its steps. */
static uint64_t invent_count(Inventor *inventor) {
    struct Draft *draft = &inventor->draft;
    uint64_t step = 4 << below(inventor, 5);
    uint64_t first = draft->overlaps && inventor->compares_pointers ? 4 : 0;
    switch (draft->is_plain ? 0 : first + below(inventor, 8 - first)) {
    case 3:
    case 4: return below(inventor, 40);
    case 5:
    case 6: return step * (1 + below(inventor, 4)) + below(inventor, 5) - 2;
    case 7: return below(inventor, MOST_TRIPS >> below(inventor, 2));
    default: return below(inventor, 9);
    }
}

/* A scalar integer is often a count or a stride, so it is one more often as probes fail. It may
 * also be where a counter starts, just before it wraps, or where that counter ends. */
static uint64_t invent_integer_argument(Inventor *inventor, Piece type) {
    if (inventor->for_timing)
        return 16;
    uint64_t swept = inventor->draft.swept_count;
    inventor->draft.swept_count = 0;
    if (swept)
        return swept;
    if (below(inventor, 3 + inventor->failures) < 2)
        return invent_number(inventor, type);

    uint64_t count = invent_count(inventor), before = inventor->draft.last_argument;
    bool follows_start = before > MOST_TRIPS || (before && type.bits <= 8);
    if (follows_start && below(inventor, 2))
        return below(inventor, 4) ? before + count : before - count;
    if (!before && inventor->draft.styles[0] == EDGE && below(inventor, 2))
        return low_bits(MIN(type.bits, 8U << below(inventor, 4)) - below(inventor, 2)) - count;
    return count;
}

/* Takes the number of the model if there is one, but for a few. */
static uint64_t invent_taped(Inventor *inventor, Piece type, bool is_argument) {
    struct Draft *draft = &inventor->draft;
    uint64_t number = 0;
    if (inventor->long_count && type.kind == TYPE_INT)
        number = is_argument && type.bits > 16 ? inventor->long_count : inventor->fill;
    else if (draft->tape.count < draft->model.count && below(inventor, draft->model.count + 2) >= 2)
        number = draft->model.items[draft->tape.count];
    else if (is_argument)
        number = invent_integer_argument(inventor, type);
    else
        number = invent_number(inventor, type);

    if (draft->tape.count < MOST_TAPED)
        VEC_PUSH(draft->arena, draft->tape, number);
    return number & low_bits(type.bits);
}

/* `fresh`, or at times null, or the end of an array that the last pointer starts. */
static uint64_t vary_pointer(Inventor *inventor, uint64_t fresh) {
    uint64_t start = inventor->draft.last_pointer;
    bool varies = inventor->compares_pointers && is_free(inventor);
    if (varies && start && below(inventor, 12 + inventor->failures) >= 10 && below(inventor, 2)) {
        mark_shared(inventor, start);
        return start + (invent_count(inventor) << below(inventor, 4));
    }
    if (varies && below(inventor, 16) == 0)
        return 0;
    return inventor->draft.last_pointer = fresh;
}

uint64_t check_invent_result(Inventor *inventor, Piece type) {
    if (type.kind != TYPE_PTR)
        return invent_taped(inventor, type, false);

    /* Null gets likelier with each object, so that lists and trees end. */
    uint64_t *count = &inventor->draft.region_count;
    uint64_t chances =
        inventor->for_timing ? 0 : 2 + MIN(*count - inventor->fn->signature->param_count, 40);
    if (*count == FIRST_GLOBAL_REGION || below(inventor, 64) < chances)
        return 0;
    return vary_pointer(inventor, region_home((*count)++));
}

uint64_t check_invent_contents(Inventor *inventor, Piece type, uint64_t address) {
    uint64_t word = check_invent_result(inventor, type);
    if (type.kind == TYPE_PTR)
        VEC_PUSH(inventor->draft.arena, inventor->draft.holders, address);
    for (uint32_t at = 0; inventor->lead && type.kind != TYPE_PTR && at < type.bits; at += 8) {
        const uint64_t *byte = table_get(inventor->lead, address + at / 8);
        if (byte)
            word = (word & ~((uint64_t)0xff << at)) | *byte << at;
    }
    return word;
}

bool check_invent_change(Inventor *inventor, Piece type) {
    return below(inventor, type.kind == TYPE_PTR ? 32 : 8) == 0;
}

Piece check_invent_type(Inventor *inventor, uint64_t size) {
    bool may_be_pointers = size % 8 == 0 && size <= 64 && inventor->failures > PLAIN_INPUTS;
    return may_be_pointers && below(inventor, 2) ? (Piece){0, 64, TYPE_PTR} : byte_type;
}

void check_invent_arguments(Inventor *inventor, RunInput *input) {
    const IrSignature *signature = inventor->fn->signature;
    for (uint32_t i = 0, at = 0; i < signature->param_count; i++) {
        const IrParam *param = &signature->params[i];
        if (param->type->kind == TYPE_PTR && i < FIRST_GLOBAL_REGION) {
            bool is_alone = param->attributes & (ATTR_NOALIAS | ATTR_BYVAL | ATTR_SRET);
            input->args[at++] = is_alone ? region_home(i) : vary_pointer(inventor, region_home(i));
            continue;
        }

        Promise promise = check_read_param(param);
        VEC_EACH (piece, check_pieces(inventor->program, param->type)) {
            const uint64_t *led = inventor->lead ? table_get(inventor->lead, at) : NULL;
            uint64_t bits = invent_taped(inventor, piece, param->type->kind == TYPE_INT);
            uint64_t mask = low_bits(piece.bits), length = (promise.high - promise.low) & mask;
            if (promise.has_range && length)
                bits = promise.low + ((bits - promise.low) & mask) % length;
            input->args[at++] = (led ? *led : bits) & mask;
        }
        if (param->type->kind == TYPE_INT)
            inventor->draft.last_argument = input->args[at - 1];
    }
}

/* Drafts. */

void check_start_draft(Inventor *inventor, uint32_t number, Arena *arena) {
    const IrSignature *signature = inventor->fn->signature;
    struct Draft *draft = &inventor->draft;
    *draft = (struct Draft){
        arena, hash_mix(number + (inventor->seed << 32), inventor->fn->value_count),
        .region_count = MIN(signature->param_count + signature->variadic, FIRST_GLOBAL_REGION)};

    /* The first inputs have small numbers, which are easy to read; then each style has a turn. */
    draft->is_plain = number < PLAIN_INPUTS || inventor->wants_plain;
    draft->overlaps = is_free(inventor) && number % 2;
    if (!draft->is_plain && number % 8 == 0) /* In turn 7, 8, 9, 15, 16, 17 and so on. */
        draft->swept_count = 7 + number / 8 % 3 + number / 24 % (MOST_TRIPS / 8) * 8;
    uint32_t turn = draft->is_plain ? SMALL : number - PLAIN_INPUTS + 1;
    for (uint32_t i = 0; i < COUNT(draft->styles); i++) {
        draft->styles[i] = turn <= CONSTANT ? turn : below(inventor, STYLE_COUNT);
        if (inventor->for_timing)
            draft->styles[i] = POSITIVE;
    }

    /* The later of the kept inputs have got further. */
    uint32_t kept = inventor->kept.count;
    if (kept && turn > STYLE_COUNT && below(inventor, 3) == 0) {
        draft->model = inventor->kept.items[kept - 1 - below(inventor, 1 + below(inventor, kept))];
        draft->styles[0] = CONSTANT;
    }
}

void check_keep_input(Inventor *inventor) {
    Arena *arena = &inventor->program->arena;
    Tape tape = inventor->draft.tape;
    tape.items = COPY_ARRAY(arena, uint64_t, tape.items, tape.count);
    VEC_PUSH(arena, inventor->kept, tape);
}
