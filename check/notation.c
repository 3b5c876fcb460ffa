/* Writes inputs and results: what `slpc run` prints, and what `slpc check` hands it. */
#include "check/notation.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { LINE_ALIGN = 64 };

static void print_float(Text *out, uint64_t bits, uint32_t width) {
    double number = float_from_bits(bits, width);
    char digits[32];
    if (isnan(number) && bits != float_to_bits(NAN, width)) {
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
             isnan(float_from_bits(lane.bits, type.bits)))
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
    return buffer->size % (type.bits / 8) ? byte_type : type;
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
static uint32_t owner_of(const RunInput *input, uint64_t address, uint64_t *pointer) {
    const Routine *routine = input->routine;
    uint32_t i = 0;
    for (; i < routine->fn->signature->param_count; i++)
        if (routine->fn->params[i]->type->kind == TYPE_PTR &&
            region_of(*pointer = input->args[routine->first_piece[i]]) == region_of(address))
            break;
    return i;
}

/* Prints the name of what leads to `address`, and returns where that points. */
static uint64_t print_owner(Text *out, const RunInput *input, uint64_t address) {
    Program *program = input->routine->program;
    const IrFunction *fn = input->routine->fn;
    uint64_t pointer = 0;
    uint32_t owner = owner_of(input, address, &pointer);
    if (owner < fn->signature->param_count) {
        text_add(out, ir_name_values(fn, &program->arena).values[fn->params[owner]->id]);
        return pointer;
    }
    const IrGlobal *global = check_global_in(program, region_of(address));
    const Buffer *buffer = buffer_at(input, address);
    if (global) {
        text_format(out, "@%s", global->name);
        return region_home(region_of(address));
    }
    pointer = buffer ? buffer->address : address;
    text_format(out, "0x%llx", (unsigned long long)pointer);
    return pointer;
}

void check_print_place(Text *out, const RunInput *input, uint64_t address, uint32_t element_size) {
    int64_t offset = (int64_t)(address - print_owner(out, input, address));
    if (offset % element_size)
        text_format(out, " at byte %lld", (long long)offset);
    else
        text_format(out, "[%lld]", (long long)(offset / element_size));
}

static void print_pointer(Text *out, const RunInput *input, uint32_t param, uint64_t pointer,
                          bool with_alignment) {
    const Buffer *buffer = buffer_at(input, pointer);
    uint64_t first = 0;
    uint32_t owner = owner_of(input, pointer, &first);
    if (!pointer) {
        text_add(out, "null");
    } else if (input->holds_pointers) {
        text_format(out, "0x%llx", (unsigned long long)pointer);
    } else if (owner < param) {
        text_format(out, "arg%u%+lld", owner + 1, (long long)(pointer - first));
    } else if (!buffer) {
        text_add(out, "[]");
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

void check_print_input(Text *out, const RunInput *input, bool with_alignment) {
    Program *program = input->routine->program;
    const IrFunction *fn = input->routine->fn;
    Text word = {0};
    const uint64_t *args = input->args;
    for (uint32_t i = 0; i < fn->signature->param_count; i++) {
        const IrType *type = fn->params[i]->type;
        Pieces pieces = check_pieces(program, type);
        if (type->kind == TYPE_PTR)
            print_pointer(&word, input, i, *args, with_alignment);
        else
            print_value(&word, type, pieces, args, NULL);
        add_word(out, &word, &program->arena);
        args += pieces.count;
    }
    VEC_EACH (buffer, input->buffers) {
        uint64_t start = buffer.address;
        if (region_of(start) >= FIRST_GLOBAL_REGION)
            start = print_owner(&word, input, start);
        else if (input->holds_pointers)
            text_format(&word, "@0x%llx", (unsigned long long)start);
        else
            continue;
        text_char(&word, '=');
        print_buffer(&word, &buffer, start);
        add_word(out, &word, &program->arena);
    }
}

void check_print_effects(Text *out, const Run *run, const RunInput *input) {
    const IrType *type = input->routine->fn->signature->result.type;
    if (type->kind != TYPE_VOID) {
        text_add(out, "result = ");
        print_value(out, type, input->routine->result_pieces, NULL, run->result);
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
        int64_t skipped = (int64_t)(shown->address - print_owner(out, input, used.address));
        if (skipped)
            text_format(out, "%+lld", (long long)skipped);
        text_add(out, " = ");
        print_list(out, shown, run);
        text_char(out, '\n');
    }
}
