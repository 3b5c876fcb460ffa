/* Writes symbols, sections and data: variables, aliases and the constant pool. */
#include "base/bits.h"
#include "x86/emit/emit.h"

enum { BYTES_PER_LINE = 64 };

static bool is_plain(const char *name, const char *others) {
    for (const char *at = name; *at; at++) {
        bool is_letter = ((*at | 32) >= 'a' && (*at | 32) <= 'z') || *at == '_' || *at == '.';
        if (!is_letter && !(at != name && ((*at >= '0' && *at <= '9') || strchr(others, *at))))
            return false;
    }
    return *name && strcmp(name, ".") != 0;
}

/* The assembler reads these two escapes in a symbol, and no other. */
static void write_name(Text *out, const char *prefix, const char *name) {
    bool quoted = !is_plain(name, "$");
    text_add(out, quoted ? "\"" : "");
    text_add(out, prefix);
    for (const char *at = name; *at; at++) {
        if (*at == '"' || *at == '\\')
            text_char(out, '\\');
        text_char(out, (char)(*at == '\n' ? '?' : *at));
    }
    text_add(out, quoted ? "\"" : "");
}

void x86_write_symbol(Text *out, const IrGlobal *global) {
    const char *name = global->name;
    if (name[0] == 1) /* LLVM's mark of a name that is to be taken as it is. */
        write_name(out, "", name + 1);
    else
        write_name(out, global->linkage == LINK_PRIVATE ? ".L." : "", name);
}

/* Within an operand the assembler takes these for syntax, even between quotes. */
static bool needs_stand_in(const IrGlobal *global) {
    return strpbrk(global->name, "\"\\@(),");
}

void x86_write_reference(Text *out, const IrGlobal *global) {
    if (needs_stand_in(global))
        text_format(out, ".LS%u", global->id);
    else
        x86_write_symbol(out, global);
}

static void write_directive(Text *out, const char *directive, const IrGlobal *global,
                            const char *rest) {
    text_add(out, directive);
    x86_write_symbol(out, global);
    text_add(out, rest);
}

static void write_string(Text *out, const char *bytes, uint64_t size) {
    text_char(out, '"');
    for (uint64_t i = 0; i < size; i++) {
        unsigned char byte = (unsigned char)bytes[i];
        if (byte >= ' ' && byte < 127 && byte != '"' && byte != '\\') {
            text_char(out, (char)byte);
            continue;
        }
        text_char(out, '\\');
        for (int shift = 6; shift >= 0; shift -= 3)
            text_char(out, (char)('0' + (byte >> shift & 7)));
    }
    text_char(out, '"');
}

static bool starts_with(const char *name, const char *prefix) {
    size_t length = strlen(prefix);
    return !strncmp(name, prefix, length) && (!name[length] || name[length] == '.');
}

static void write_section(Text *out, const IrGlobal *global, const char *usual) {
    const char *name = global->section ? global->section : usual;
    if (!global->comdat && !strcmp(name, ".text")) {
        text_add(out, "\t.text\n");
        return;
    }
    bool is_text = starts_with(name, ".text"), is_function = global->kind == GLOBAL_FUNCTION;
    const char *flags = is_text || is_function                                       ? "ax"
                        : global->tls                                                ? "awT"
                        : starts_with(name, ".rodata") || starts_with(name, ".note") ? "a"
                                                                                     : "aw";
    const char *type = starts_with(name, ".bss") || starts_with(name, ".tbss") ? "nobits"
                       : starts_with(name, ".init_array")                      ? "init_array"
                       : starts_with(name, ".fini_array")                      ? "fini_array"
                       : starts_with(name, ".preinit_array")                   ? "preinit_array"
                       : starts_with(name, ".note")                            ? "note"
                                                                               : "progbits";
    text_add(out, "\t.section ");
    if (is_plain(name, "$"))
        text_add(out, name);
    else
        write_string(out, name, strlen(name));
    text_format(out, ",\"%s%s\",@%s", flags, global->comdat ? "G" : "", type);
    if (global->comdat) {
        text_char(out, ',');
        write_string(out, global->comdat, strlen(global->comdat));
        text_add(out, ",comdat");
    }
    /* Variables may name the same section, and the assembler takes one set of flags for each. */
    text_add(out, is_function && !is_text ? ",unique,1\n" : "\n");
}

static void write_binding(Text *out, const IrGlobal *global) {
    if (global->linkage == LINK_PRIVATE || global->linkage == LINK_INTERNAL)
        return;
    bool is_defined = global->body || global->initializer;
    if (global->linkage != LINK_EXTERNAL && global->linkage != LINK_COMMON &&
        global->linkage != LINK_APPENDING)
        write_directive(out, "\t.weak ", global, "\n");
    else if (is_defined && global->linkage != LINK_COMMON)
        write_directive(out, "\t.globl ", global, "\n");
    if (global->visibility != VISIBILITY_DEFAULT)
        write_directive(out,
                        global->visibility == VISIBILITY_HIDDEN ? "\t.hidden " : "\t.protected ",
                        global, "\n");
}

void x86_begin_global(Text *out, const IrGlobal *global, const char *usual, uint32_t align) {
    write_section(out, global, usual);
    write_binding(out, global);
    write_directive(out, "\t.type ", global,
                    global->kind == GLOBAL_FUNCTION ? ", @function\n" : ", @object\n");
    text_add(out, "\t.p2align ");
    text_int(out, trailing_zeros(align));
    write_directive(out, "\n", global, ":\n");
}

static void write_zeros(Text *out, uint64_t count) {
    if (!count)
        return;
    text_add(out, "\t.zero ");
    text_int(out, (int64_t)count);
    text_char(out, '\n');
}

static void write_words(Text *out, const uint64_t *words, uint64_t size) {
    static const char *const directives[] = {"\t.byte ", "\t.short ", "\t.long ", "\t.quad "};
    for (uint64_t at = 0, piece; at < size; at += piece) {
        uint32_t log = MIN(bit_length(size - at) - 1, 3);
        piece = 1U << log;
        text_add(out, directives[log]);
        text_int(out, (int64_t)(words[at / 8] >> (at % 8 * 8) & low_bits(8U << log)));
        text_char(out, '\n');
    }
}

static void write_address(Text *out, const IrValue *address, bool is_negated) {
    x86_write_symbol(out, address->global);
    if (address->offset)
        text_format(
            out, "%+lld",
            (long long)(is_negated ? -(uint64_t)address->offset : (uint64_t)address->offset));
}

/* Lanes that are no whole bytes, or whose type has padding, are packed bit by bit. */
static void write_packed(Text *out, const IrValue *vector) {
    uint64_t word = 0, at = 0, size = vector->type->store_size;
    for (uint32_t i = 0; i < vector->arg_count; i++) {
        const IrValue *lane = vector->args[i];
        for (uint32_t bit = 0; bit < lane->type->bits; bit++) {
            if (lane->op == IR_CONST)
                word |=
                    ((lane->type->bits > 64 ? lane->words[bit / 64] : lane->bits) >> bit % 64 & 1)
                    << at % 64;
            if (++at % 64 == 0) {
                write_words(out, &word, 8);
                word = 0;
            }
        }
    }
    write_words(out, &word, size - at / 64 * 8);
}

/* Writes the type's store size. The front end bounds the depth of constants. */
static void write_value(Text *out, const IrValue *value) {
    const IrType *type = value->type;
    uint64_t at = 0;
    if (value->op == IR_CONST) {
        write_words(out, type->bits > 64 ? value->words : &value->bits, at = type->store_size);
    } else if (value->op == IR_STRING) {
        for (uint64_t length; at < type->size; at += length) {
            text_add(out, "\t.ascii ");
            write_string(out, value->bytes + at, length = MIN(type->size - at, BYTES_PER_LINE));
            text_char(out, '\n');
        }
    } else if (value->op == IR_ADDRESS || value->op == IR_DISTANCE) {
        at = type->store_size >= 8 ? 8 : type->store_size >= 4 ? 4 : type->store_size >= 2 ? 2 : 1;
        text_format(out, at == 1 ? "\t.byte " : "\t.%ubyte ", (unsigned)at);
        write_address(out, value->op == IR_ADDRESS ? value : value->args[0], false);
        if (value->op == IR_DISTANCE) {
            text_char(out, '-');
            write_address(out, value->args[1], true);
        }
        text_char(out, '\n');
    } else if (value->op == IR_ELEMENTS && ir_is_vector(type) &&
               type->bits != type->lane->size * 8) {
        write_packed(out, value);
        at = type->store_size;
    } else if (value->op == IR_ELEMENTS) {
        for (uint32_t i = 0; i < value->arg_count; i++) {
            uint64_t offset = ir_is_vector(type) ? i * type->lane->size : ir_member_offset(type, i);
            write_zeros(out, offset - at);
            write_value(out, value->args[i]);
            at = offset + value->args[i]->type->store_size;
        }
    }
    write_zeros(out, type->store_size - at);
}

typedef enum { ALL_ZEROS = 0, HAS_NUMBERS = 1, HAS_ADDRESSES = 2 } Contents;

static Contents contents(const IrValue *value) {
    if (value->op == IR_ADDRESS || value->op == IR_DISTANCE)
        return HAS_ADDRESSES;
    if (value->op == IR_STRING ||
        (value->op == IR_CONST && (value->bits || value->type->bits > 64)))
        return HAS_NUMBERS;
    Contents most = ALL_ZEROS;
    for (uint32_t i = 0; i < value->arg_count && most != HAS_ADDRESSES; i++) {
        Contents own = contents(value->args[i]);
        most = MAX(most, own);
    }
    return most;
}

static void write_variable(Text *out, const IrGlobal *global) {
    uint64_t size = global->type->size;
    uint32_t align = global->align
                         ? global->align
                         : MAX(global->type->align, size >= 16 && !global->section ? 16 : 1);
    if (global->linkage == LINK_COMMON) {
        write_binding(out, global);
        write_directive(out, global->tls ? "\t.tls_common " : "\t.comm ", global, "");
        text_format(out, ", %llu, %u\n", (unsigned long long)MAX(size, 1), align);
        return;
    }
    Contents kind = contents(global->initializer);
    const char *section = global->tls             ? (kind ? ".tdata" : ".tbss")
                          : !global->constant     ? (kind ? ".data" : ".bss")
                          : kind == HAS_ADDRESSES ? ".data.rel.ro"
                                                  : ".rodata";
    x86_begin_global(out, global, section, align);
    if (kind)
        write_value(out, global->initializer);
    write_zeros(out, kind ? size - global->type->store_size : MAX(size, !global->section));
    write_directive(out, "\t.size ", global, ", ");
    text_int(out, (int64_t)size);
    text_add(out, "\n\n");
}

static void write_alias(Text *out, const IrGlobal *global) {
    write_binding(out, global);
    write_directive(out, "\t.set ", global, ", ");
    write_address(out, global->initializer, false);
    text_char(out, '\n');
}

void x86_write_constant_label(Text *out, X86Backend *backend, X86Constant *constant) {
    if (!constant->label) {
        VEC_PUSH(&backend->arena, backend->pool, constant);
        constant->label = backend->pool.count;
    }
    text_add(out, ".LC");
    text_int(out, constant->label);
}

/* The largest come first, so that one alignment serves all. */
static void write_pool(Text *out, X86Backend *backend) {
    if (backend->pool.count)
        text_add(out, "\t.section .rodata\n\t.p2align 5\n");
    for (uint32_t size = 32; size >= 4; size /= 2) {
        VEC_EACH (constant, backend->pool) {
            if (constant->size != size)
                continue;
            x86_write_constant_label(out, backend, constant);
            text_add(out, ":\n\t.long ");
            for (const uint8_t *at = constant->bytes; at < constant->bytes + size; at += 4) {
                text_add(out, "0x");
                for (int digit = 7; digit >= 0; digit--)
                    text_char(out, "0123456789abcdef"[at[digit / 2] >> digit % 2 * 4 & 15]);
                text_add(out, at + 4 < constant->bytes + size ? ", " : "\n");
            }
        }
    }
}

static bool check_global(const IrGlobal *global, Diagnostics *diags) {
    if (strchr(global->name, '\n') || (global->name[0] == '%' && global->linkage != LINK_PRIVATE))
        diag_error(diags, global->span,
                   "the assembler takes no name that holds a line break or starts with '%%'");
    else if (global->kind == GLOBAL_ALIAS && global->initializer->op != IR_ADDRESS)
        diag_error(diags, global->span, "an alias must stand for the address of a global");
    else
        return true;
    return false;
}

bool x86_emit_data(X86Backend *backend, Text *out, Diagnostics *diags) {
    VEC_EACH (global, backend->module->globals) {
        if (!check_global(global, diags))
            return false;
        if (needs_stand_in(global)) {
            text_format(out, "\t.set .LS%u", global->id);
            write_directive(out, ", ", global, "\n");
        }
        if (global->body || global->linkage == LINK_AVAILABLE_EXTERNALLY ||
            (starts_with(global->name, "llvm") && global->name[4]))
            continue;
        if (global->kind == GLOBAL_ALIAS)
            write_alias(out, global);
        else if (global->initializer)
            write_variable(out, global);
        else if (global->linkage == LINK_EXTERN_WEAK)
            write_binding(out, global);
    }
    write_pool(out, backend);
    text_add(out, "\t.section .note.GNU-stack,\"\",@progbits\n");
    return true;
}
