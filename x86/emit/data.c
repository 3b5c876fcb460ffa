/* Writes all but the code: variables, aliases, constructors, the constant pool and notes. */
#include <stdio.h>

#include "base/bits.h"
#include "x86/emit/emit.h"

enum { BYTES_PER_LINE = 64 };

static void write_zeros(Text *out, uint64_t count) {
    if (count)
        text_format(out, "\t.zero %llu\n", (unsigned long long)count);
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
            x86_write_string(out, value->bytes + at, length = MIN(type->size - at, BYTES_PER_LINE));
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

static X86SectionKind section_for(const IrGlobal *global, Contents kind) {
    if (global->tls)
        return kind == ALL_ZEROS ? SECTION_THREAD_ZEROS : SECTION_THREAD_DATA;
    if (global->constant)
        return kind == HAS_ADDRESSES ? SECTION_ADDRESSES : SECTION_CONSTANTS;
    return kind == ALL_ZEROS ? SECTION_ZEROS : SECTION_DATA;
}

static void write_variable(Text *out, const IrModule *module, const IrGlobal *global) {
    uint64_t size = global->type->size;
    uint32_t align = global->align
                         ? global->align
                         : MAX(global->type->align, size >= 16 && !global->section ? 16 : 1);
    if (global->linkage == LINK_COMMON) {
        x86_write_binding(out, module, global);
        x86_write_directive(out, global->tls ? "\t.tls_common " : "\t.comm ", global, "");
        text_format(out, ", %llu, %u\n", (unsigned long long)MAX(size, 1), align);
        return;
    }
    Contents kind = contents(global->initializer);
    x86_begin_global(out, module, global, section_for(global, kind), align);
    if (kind)
        write_value(out, global->initializer);
    write_zeros(out, kind ? size - global->type->store_size : MAX(size, !global->section));
    x86_write_directive(out, "\t.size ", global, ", ");
    text_int(out, (int64_t)size);
    text_add(out, "\n\n");
}

static void write_alias(Text *out, const IrModule *module, const IrGlobal *global) {
    x86_write_binding(out, module, global);
    x86_write_directive(out, "\t.set ", global, ", ");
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
                text_format(out, "0x%02x%02x%02x%02x", at[3], at[2], at[1], at[0]);
                text_add(out, at + 4 < constant->bytes + size ? ", " : "\n");
            }
        }
    }
}

/* Each entry becomes a pointer in a section that the C library runs through. It joins the comdat of
 * the global that it is for, to be dropped with it. */
static void write_constructors(Text *out, const IrModule *module, const IrValue *list,
                               const char *section) {
    for (uint32_t i = 0; i < list->arg_count; i++) {
        const IrValue *entry = list->args[i];
        uint16_t priority = (uint16_t)entry->args[0]->bits;
        char name[sizeof ".init_array.65535"];
        snprintf(name, sizeof name, priority == UINT16_MAX ? "%s" : "%s.%05u", section, priority);

        IrGlobal slot = {.section = name};
        if (entry->arg_count > 2 && entry->args[2]->op == IR_ADDRESS) {
            slot.comdat = entry->args[2]->global->comdat;
            slot.is_comdat_unique = entry->args[2]->global->is_comdat_unique;
        }
        x86_write_section(out, module, &slot, SECTION_DATA);
        text_add(out, "\t.p2align 3\n");
        write_value(out, entry->args[1]);
    }
}

static void write_global(Text *out, const IrModule *module, const IrGlobal *global) {
    bool is_only_for_llvm = text_starts_with(global->name, "llvm.") ||
                            (global->section && !strcmp(global->section, "llvm.metadata"));
    if (global->linkage == LINK_AVAILABLE_EXTERNALLY || !ir_is_defined(global))
        x86_write_binding(out, module, global);
    else if (global->body)
        return;
    else if (!strcmp(global->name, "llvm.global_ctors"))
        write_constructors(out, module, global->initializer, ".init_array");
    else if (!strcmp(global->name, "llvm.global_dtors"))
        write_constructors(out, module, global->initializer, ".fini_array");
    else if (global->kind == GLOBAL_ALIAS)
        write_alias(out, module, global);
    else if (!is_only_for_llvm)
        write_variable(out, module, global);
}

/* The loader turns these checks on only if every object of a program says that it is ready. */
static void write_protection_note(Text *out, const IrModule *module) {
    uint32_t features = (module->flags & MODULE_MARKS_TARGETS ? 1 : 0) |
                        (module->flags & MODULE_SHADOW_STACK ? 2 : 0);
    if (features)
        text_format(out,
                    "\t.section .note.gnu.property,\"a\",@note\n\t.p2align 3\n"
                    "\t.long 4, 16, 5\n\t.asciz \"GNU\"\n\t.long 0xc0000002, 4, %u, 0\n",
                    features);
}

bool x86_emit_data(X86Backend *backend, Text *out, Diagnostics *diags) {
    const IrModule *module = backend->module;
    if (module->obstacle) {
        diag_error(diags, module->obstacle_span, "%s", module->obstacle);
        return false;
    }
    VEC_EACH (global, module->globals) {
        if (!x86_check_name(global, diags))
            return false;
        write_global(out, module, global);
    }

    write_pool(out, backend);
    x86_write_compile_unit(out, module);
    write_protection_note(out, module);
    text_add(out, "\t.section .note.GNU-stack,\"\",@progbits\n");
    return true;
}
