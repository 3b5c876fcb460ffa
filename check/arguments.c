/* Reads the arguments of `slpc run`. Each function moves past what it reads, and returns whether
 * that was well formed. */
#include <errno.h>
#include <stdlib.h>

#include "check/input.h"
#include "check/notation.h"

enum { TYPE_PROBES = 16, PROBE_STEPS = 1 << 16 };

typedef struct {
    Program *program;
    RunInput *input;
    const char *at;
} Reader;

static bool skip(Reader *r, const char *word) {
    r->at += strspn(r->at, " \t\n");
    bool found = text_starts_with(r->at, word);
    r->at += found ? strlen(word) : 0;
    return found;
}

static bool read_number(Reader *r, Piece type, uint64_t *bits) {
    if (type.bits == 1 && (skip(r, "false") || (*bits = skip(r, "true"))))
        return true;
    char *end = NULL;
    bool raw = skip(r, "0x"), fits = true;
    errno = 0;
    if (type.kind == TYPE_FLOAT && !raw) {
        *bits =
            float_to_bits(type.bits == 32 ? strtof(r->at, &end) : strtod(r->at, &end), type.bits);
    } else if (*r->at == '-') {
        int64_t number = strtoll(r->at, &end, 10);
        fits = !errno && !raw &&
               sign_extend(*bits = number & low_bits(type.bits), type.bits) == number;
    } else {
        *bits = strtoull(r->at, &end, raw ? 16 : 10);
        fits = !errno && *bits <= low_bits(type.bits);
    }
    fits &= end != r->at;
    r->at = end;
    return fits;
}

static bool read_value(Reader *r, Pieces pieces, uint64_t *bits) {
    bool is_list = skip(r, "[");
    VEC_EACH (piece, pieces)
        if ((piece_index && !skip(r, ",")) || !read_number(r, piece, &bits[piece_index]))
            return false;
    return !is_list || skip(r, "]");
}

static int64_t read_offset(Reader *r) {
    char *end = NULL;
    int64_t offset = strtoll(r->at, &end, 10);
    bool modest = offset > -(int64_t)REGION_SIZE / 2 && offset < (int64_t)REGION_SIZE / 2;
    r->at = modest ? end : r->at;
    return modest ? offset : 0;
}

/* 0 if no integer of a buffer has it. */
static uint8_t read_width(Reader *r) {
    int64_t bits = read_offset(r);
    return bits > 0 && bits <= 64 ? bits : 0;
}

/* The type that the function first uses in a region, on inputs that are made up for the purpose. */
static Piece guess_element(Reader *r, uint64_t region) {
    Inventor inventor = check_new_inventor(r->input->routine);
    Piece element = {0};
    for (uint32_t number = 0; number < TYPE_PROBES && !element.bits; number++) {
        Arena arena = {0};
        Run probe = {.arena = &arena, .step_limit = PROBE_STEPS};
        check_invent_input(&inventor, number, &probe, &(RunInput){0});
        const Object *object = check_object_at(&probe, region_home(region));
        if (object)
            element = object->element;
        arena_free(&arena);
    }
    return element.bits         ? element
           : strchr(r->at, '.') ? (Piece){0, 64, TYPE_FLOAT}
                                : (Piece){0, 32, TYPE_INT};
}

static bool read_buffer(Reader *r, uint64_t region, uint64_t *pointer) {
    Piece type = skip(r, "float")    ? (Piece){0, 32, TYPE_FLOAT}
                 : skip(r, "double") ? (Piece){0, 64, TYPE_FLOAT}
                 : skip(r, "i")      ? (Piece){0, read_width(r), TYPE_INT}
                                     : guess_element(r, region);
    if (!type.bits || type.bits % 8 || !skip(r, "["))
        return false;
    Buffer buffer = {.bytes = arena_alloc(&r->program->arena, 8 * strlen(r->at)), .element = type};
    for (uint64_t bits = 0; !skip(r, "]"); buffer.size += type.bits / 8) {
        if ((buffer.size && !skip(r, ",")) || !read_number(r, type, &bits))
            return false;
        memcpy(buffer.bytes + buffer.size, &bits, type.bits / 8);
    }
    int64_t offset = read_offset(r);
    *pointer = region_home(region) + (skip(r, "@") ? read_offset(r) : 0);
    buffer.address = *pointer - offset;
    VEC_PUSH(&r->program->arena, r->input->buffers, buffer);
    return true;
}

static bool read_pointer(Reader *r, uint32_t param, uint64_t *pointer) {
    if (skip(r, "null"))
        return true;
    if (text_starts_with(r->at, "0x"))
        return read_number(r, (Piece){0, 64, TYPE_INT}, pointer);
    if (!skip(r, "arg"))
        return param < FIRST_GLOBAL_REGION && read_buffer(r, param, pointer);
    const Routine *routine = r->input->routine;
    uint64_t other = (uint64_t)read_offset(r) - 1;
    if (other >= param || routine->fn->params[other]->type->kind != TYPE_PTR)
        return false;
    *pointer = r->input->args[routine->first_piece[other]] + read_offset(r);
    return true;
}

/* A buffer at the address that `r` is at. */
static bool read_placed_buffer(Reader *r) {
    uint64_t address = 0, pointer = 0;
    if (!read_number(r, (Piece){0, 64, TYPE_INT}, &address) || !skip(r, "=") ||
        region_of(address) >= FIRST_GLOBAL_REGION || !read_buffer(r, region_of(address), &pointer))
        return false;
    VEC_LAST(r->input->buffers).address = address;
    return true;
}

static bool read_global(Reader *r) {
    const char *equals = strrchr(r->at, '=');
    if (!skip(r, "@") || !equals)
        return false;
    if (text_starts_with(r->at, "0x"))
        return read_placed_buffer(r);

    const IrGlobal *global =
        ir_find_global(r->program->module, arena_string(&r->program->arena, r->at, equals - r->at));
    uint64_t start = 0;
    r->at = equals + 1;
    if (!global || global->kind != GLOBAL_VARIABLE ||
        !read_buffer(r, region_of(check_global_address(r->program, global)), &start))
        return false;
    Buffer buffer = VEC_LAST(r->input->buffers);
    return buffer.address >= start && buffer.address + buffer.size <= start + global->type->size;
}

const char *check_parse_input(const Routine *routine, char *const *words, uint32_t count,
                              RunInput *input) {
    Program *program = routine->program;
    const IrFunction *fn = routine->fn;
    Arena *arena = &program->arena;
    uint32_t wanted = fn->signature->param_count, given = count;
    while (given && words[given - 1][0] == '@')
        given--;
    if (given != wanted)
        return arena_format(arena, "@%s takes %u argument%s, not %u", fn->global->name, wanted,
                            wanted == 1 ? "" : "s", given);
    *input = (RunInput){routine, .args = NEW_ARRAY(arena, uint64_t, routine->params.count)};
    uint64_t *args = input->args;
    for (uint32_t i = 0; i < count; i++) {
        Reader r = {program, input, words[i]};
        const IrType *type = i < wanted ? fn->params[i]->type : ir_void_type(program->module);
        Pieces pieces = check_pieces(program, type);
        bool read = i >= wanted              ? read_global(&r)
                    : type->kind == TYPE_PTR ? read_pointer(&r, i, args)
                                             : read_value(&r, pieces, args);
        args += pieces.count;
        if (read && skip(&r, "") && !*r.at)
            continue;
        const char *expected =
            i >= wanted ? "a variable and a list that fits it, such as @table=[1,2]"
            : type->kind == TYPE_PTR
                ? "a list such as [1,2,3,4], of numbers that fit its elements"
                : arena_format(arena, "a value of type %s", ir_type_name(arena, type));
        return arena_format(arena, "argument %u, '%s', should be %s", i + 1, words[i], expected);
    }
    return NULL;
}
