/* Inputs and results as text: what `slpc run` reads and prints, and what `slpc check` hands it. */
#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "check/input.h"

enum { TYPE_PROBES = 16, PROBE_STEPS = 1 << 16, LINE_ALIGN = 64 };

/* Printing. */

static void print_float(Text *out, uint64_t bits, uint32_t width) {
    double number = check_float_value(bits, width);
    char digits[32];
    if (isnan(number) && bits != check_float_bits(NAN, width)) {
        text_format(out, "0x%llx", (unsigned long long)bits);
        return;
    }
    for (int precision = 6; precision <= 17; precision++) {
        (void)snprintf(digits, sizeof digits, "%.*g", precision, number);
        if ((width == 32 ? strtof(digits, NULL) : strtod(digits, NULL)) == number)
            break;
    }
    text_add(out, digits);
}

void check_print_lane(Text *out, Piece type, Lane lane) {
    if (lane.certainty == POISON)
        text_add(out, "poison");
    else if (type.kind == TYPE_FLOAT && lane.certainty == ANY_SIGN &&
             isnan(check_float_value(lane.bits, type.bits)))
        text_add(out, "nan");
    else if (type.kind == TYPE_FLOAT)
        print_float(out, lane.bits, type.bits);
    else if (type.kind == TYPE_PTR)
        text_format(out, "0x%llx", (unsigned long long)lane.bits);
    else
        text_int(out, type.bits == 1 ? (int64_t)lane.bits : sign_extend(lane.bits, type.bits));
}

static void print_element_type(Text *out, Piece type) {
    if (type.kind == TYPE_FLOAT)
        text_add(out, type.bits == 32 ? "float" : "double");
    else
        text_format(out, "i%u", type.bits);
}

void check_print_quoted(Text *out, const char *word) {
    bool plain = *word;
    for (const char *c = word; *c; c++)
        plain &= isalnum((unsigned char)*c) || strchr("+-./_", *c);
    text_add(out, plain ? "" : "'");
    for (const char *c = word; *c; c++)
        *c == '\'' ? text_add(out, "'\\''") : text_char(out, *c);
    text_add(out, plain ? "" : "'");
}

Piece check_shown_element(const Buffer *buffer) {
    Piece type = buffer->element;
    type.kind = type.kind == TYPE_PTR ? TYPE_INT : type.kind;
    return buffer->size % (type.bits / 8) ? (Piece){0, 8, TYPE_INT} : type;
}

/* As the input has it or, if there is a run, as that left it. */
static void print_list(Text *out, const Buffer *buffer, const Run *run) {
    Piece type = check_shown_element(buffer);
    text_char(out, '[');
    for (uint64_t at = 0; at < buffer->size; at += type.bits / 8) {
        Lane lane = {0, EXACT};
        memcpy(&lane.bits, buffer->bytes + at, type.bits / 8);
        text_add(out, !at ? "" : run ? ", " : ",");
        check_print_lane(out, type,
                         run ? check_peek(run, buffer->address + at, type.bits / 8) : lane);
    }
    text_char(out, ']');
}

static void print_buffer(Text *out, const Buffer *buffer, uint64_t pointer) {
    print_element_type(out, check_shown_element(buffer));
    print_list(out, buffer, NULL);
    if (pointer != buffer->address)
        text_format(out, "%+lld", (long long)(pointer - buffer->address));
}

static const Buffer *buffer_at(const RunInput *input, uint64_t address) {
    for (uint32_t i = 0; i < input->buffers.count; i++)
        if (region_of(input->buffers.items[i].address) == region_of(address))
            return &input->buffers.items[i];
    return NULL;
}

/* The first parameter that points into the region of `address`, or their count. */
static uint32_t owner_of(Program *program, const IrFunction *fn, const RunInput *input,
                         uint64_t address, uint64_t *pointer) {
    uint32_t i = 0;
    for (uint32_t piece = 0; i < fn->signature->param_count; i++) {
        const IrType *type = fn->params[i]->type;
        if (type->kind == TYPE_PTR &&
            region_of(*pointer = input->args[piece]) == region_of(address))
            break;
        piece += check_pieces(program, type).count;
    }
    return i;
}

/* Prints the name of what leads to `address`, and returns where that points. */
static uint64_t print_owner(Text *out, Program *program, const IrFunction *fn,
                            const RunInput *input, uint64_t address) {
    uint64_t pointer = 0;
    uint32_t owner = owner_of(program, fn, input, address, &pointer);
    if (owner < fn->signature->param_count) {
        text_add(out, ir_name_values(fn, &program->arena).values[fn->params[owner]->id]);
        return pointer;
    }
    const IrGlobal *global = check_global_in(program, region_of(address));
    text_format(out, "@%s", global ? global->name : "?");
    return region_home(region_of(address));
}

void check_print_place(Text *out, Program *program, const IrFunction *fn, const RunInput *input,
                       uint64_t address, uint32_t element_size) {
    int64_t offset = (int64_t)(address - print_owner(out, program, fn, input, address));
    if (offset % element_size)
        text_format(out, " at byte %lld", (long long)offset);
    else
        text_format(out, "[%lld]", (long long)(offset / element_size));
}

static void print_pointer(Text *out, Program *program, const IrFunction *fn, const RunInput *input,
                          uint32_t param, uint64_t pointer, bool with_alignment) {
    const Buffer *buffer = buffer_at(input, pointer);
    uint64_t first = 0;
    uint32_t owner = owner_of(program, fn, input, pointer, &first);
    if (!buffer) {
        text_add(out, "[]");
    } else if (owner < param) {
        text_format(out, "arg%u%+lld", owner + 1, (long long)(pointer - first));
    } else {
        print_buffer(out, buffer, pointer);
        if (pointer % (with_alignment ? LINE_ALIGN : buffer->align))
            text_format(out, "@%u", (unsigned)(pointer % LINE_ALIGN));
    }
}

static void print_value(Text *out, const IrType *type, Pieces pieces, const uint64_t *bits,
                        const Lane *lanes) {
    bool is_list = pieces.count != 1 || ir_is_vector(type);
    text_add(out, is_list ? "[" : "");
    VEC_EACH (piece, pieces) {
        text_add(out, !piece_index ? "" : lanes ? ", " : ",");
        check_print_lane(out, piece, lanes ? lanes[piece_index] : (Lane){bits[piece_index], EXACT});
    }
    text_add(out, is_list ? "]" : "");
}

static void add_word(Text *out, Text *word, Arena *arena) {
    text_char(out, ' ');
    check_print_quoted(out, text_finish(word, arena));
}

void check_print_input(Text *out, Program *program, const IrFunction *fn, const RunInput *input,
                       bool with_alignment) {
    Text word = {0};
    const uint64_t *args = input->args;
    for (uint32_t i = 0; i < fn->signature->param_count; i++) {
        const IrType *type = fn->params[i]->type;
        Pieces pieces = check_pieces(program, type);
        if (type->kind == TYPE_PTR)
            print_pointer(&word, program, fn, input, i, *args, with_alignment);
        else
            print_value(&word, type, pieces, args, NULL);
        add_word(out, &word, &program->arena);
        args += pieces.count;
    }
    VEC_EACH (buffer, input->buffers)
        if (region_of(buffer.address) >= FIRST_GLOBAL_REGION) {
            uint64_t start = print_owner(&word, program, fn, input, buffer.address);
            text_char(&word, '=');
            print_buffer(&word, &buffer, start);
            add_word(out, &word, &program->arena);
        }
}

void check_print_effects(Text *out, const Run *run, const IrFunction *fn, const RunInput *input) {
    const IrType *type = fn->signature->result.type;
    if (type->kind != TYPE_VOID) {
        text_add(out, "result = ");
        print_value(out, type, check_pieces(run->program, type), NULL, run->result);
        text_char(out, '\n');
    }
    VEC_EACH (object, run->objects) {
        bool changed = false;
        for (const Cell *cell = object->cells; cell < object->cells + object->size; cell++)
            changed |= (cell->marks & CELL_WRITTEN) &&
                       (cell->value != cell->initial || cell->certainty == POISON);
        if (!changed)
            continue;
        Buffer used = check_used_part(run->arena, object);
        const Buffer *shown = object->global ? &used : buffer_at(input, object->lower);
        int64_t skipped =
            (int64_t)(shown->address - print_owner(out, run->program, fn, input, used.address));
        if (skipped)
            text_format(out, "%+lld", (long long)skipped);
        text_add(out, " = ");
        print_list(out, shown, run);
        text_char(out, '\n');
    }
}

/* Parsing. Each function moves past what it reads, and returns whether that was well formed. */

typedef struct {
    Program *program;
    IrFunction *fn;
    RunInput *input;
    const char *at;
} Reader;

static bool skip(Reader *r, const char *word) {
    r->at += strspn(r->at, " \t\n");
    bool found = strncmp(r->at, word, strlen(word)) == 0;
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
        *bits = check_float_bits(type.bits == 32 ? strtof(r->at, &end) : strtod(r->at, &end),
                                 type.bits);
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
    bool modest = offset > -(1LL << 30) && offset < 1LL << 30;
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
    Inventor inventor = check_new_inventor(r->program, r->fn);
    Piece element = {0};
    for (uint32_t number = 0; number < TYPE_PROBES && !element.bits; number++) {
        Arena arena = {0};
        Run probe = {.program = r->program, .arena = &arena, .step_limit = PROBE_STEPS};
        check_invent_input(&inventor, number, &probe, &(RunInput){0});
        const Object *object = check_object_at(&probe, region_home(region));
        element = object ? object->element : element;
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
    if (!skip(r, "arg"))
        return param < FIRST_GLOBAL_REGION && read_buffer(r, param, pointer);
    uint64_t other = (uint64_t)read_offset(r) - 1, piece = 0;
    if (other >= param || r->fn->params[other]->type->kind != TYPE_PTR)
        return false;
    while (other--)
        piece += check_pieces(r->program, r->fn->params[other]->type).count;
    *pointer = r->input->args[piece] + read_offset(r);
    return true;
}

static bool read_global(Reader *r) {
    const char *equals = strrchr(r->at, '=');
    if (!skip(r, "@") || !equals)
        return false;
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

const char *check_parse_input(Program *program, IrFunction *fn, char *const *words, uint32_t count,
                              RunInput *input) {
    Arena *arena = &program->arena;
    uint32_t wanted = fn->signature->param_count, given = count;
    while (given && words[given - 1][0] == '@')
        given--;
    if (given != wanted)
        return arena_format(arena, "@%s takes %u argument%s, not %u", fn->global->name, wanted,
                            wanted == 1 ? "" : "s", given);
    *input =
        (RunInput){.args = NEW_ARRAY(arena, uint64_t, check_routine(program, fn)->params.count)};
    uint64_t *args = input->args;
    for (uint32_t i = 0; i < count; i++) {
        Reader r = {program, fn, input, words[i]};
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
