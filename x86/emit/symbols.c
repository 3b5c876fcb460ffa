/* Writes the names of globals, how the linker is to bind them, and the sections that they go in. */
#include <ctype.h>

#include "base/bits.h"
#include "x86/emit/emit.h"

static bool is_plain(const char *name) {
    for (const char *at = name; *at; at++)
        if (!isalnum((uint8_t)*at) && !strchr("_.$", *at))
            return false;
    return *name && *name != '$' && !isdigit((uint8_t)*name) && strcmp(name, ".") != 0;
}

/* The assembler reads these two escapes in a symbol, and no other. */
static void write_name(Text *out, const char *prefix, const char *name) {
    bool quoted = !is_plain(name);
    text_add(out, quoted ? "\"" : "");
    text_add(out, prefix);
    for (const char *at = name; *at; at++) {
        if (*at == '"' || *at == '\\')
            text_char(out, '\\');
        text_char(out, (char)(*at == '\n' ? '?' : *at));
    }
    text_add(out, quoted ? "\"" : "");
}

/* All of our own labels start so, and none goes on with a dot. */
static bool looks_like_label(const IrGlobal *global) {
    return text_starts_with(global->name, ".L");
}

void x86_write_symbol(Text *out, const IrGlobal *global) {
    const char *name = global->name;
    bool is_hidden =
        global->linkage == LINK_PRIVATE || (ir_is_internal(global) && looks_like_label(global));
    if (name[0] == 1) /* LLVM's mark of a name that is to be taken as it is. */
        write_name(out, "", name + 1);
    else
        write_name(out, is_hidden ? ".L." : "", name);
}

bool x86_check_name(const IrGlobal *global, Diagnostics *diags) {
    if (strchr(global->name, '\n') || (global->name[0] == '%' && global->linkage != LINK_PRIVATE))
        diag_error(diags, global->span,
                   "the assembler takes no name that holds a line break or starts with '%%'");
    else if (looks_like_label(global) && !ir_is_internal(global))
        diag_error(
            diags, global->span,
            "the assembler keeps names that start with '.L' for labels, which are not shared");
    else
        return true;
    return false;
}

/* In a shared object the linker takes an exported name for one that a program may override, and
 * refuses a direct reference. `dso_local` promises that none does, so a label serves instead. */
static bool needs_local_alias(const IrModule *module, const IrGlobal *global) {
    return global->dso_local && global->linkage == LINK_EXTERNAL &&
           global->visibility == VISIBILITY_DEFAULT && ir_is_defined(global) && !global->tls &&
           !global->comdat && !(module->flags & MODULE_IS_PROGRAM);
}

/* Within an operand the assembler takes these for syntax, even between quotes. */
static bool needs_stand_in(const IrGlobal *global) {
    return strpbrk(global->name, "\"\\@(),");
}

void x86_write_reference(Text *out, const IrModule *module, const IrGlobal *global) {
    if (needs_local_alias(module, global))
        text_format(out, ".LA%u", global->id);
    else if (needs_stand_in(global))
        text_format(out, ".LS%u", global->id);
    else
        x86_write_symbol(out, global);
}

void x86_write_directive(Text *out, const char *directive, const IrGlobal *global,
                         const char *rest) {
    text_add(out, directive);
    x86_write_symbol(out, global);
    text_add(out, rest);
}

void x86_write_string(Text *out, const char *bytes, uint64_t size) {
    text_char(out, '"');
    for (uint64_t i = 0; i < size; i++) {
        unsigned char byte = (unsigned char)bytes[i];
        if (byte >= ' ' && byte < 127 && byte != '"' && byte != '\\')
            text_char(out, (char)byte);
        else
            text_format(out, "\\%03o", byte);
    }
    text_char(out, '"');
}

static bool starts_with(const char *name, const char *prefix) {
    size_t length = strlen(prefix);
    return !strncmp(name, prefix, length) && (!name[length] || name[length] == '.');
}

static const struct {
    const char *name, *flags;
    uint32_t variant; /* The same for the same flags. */
} kinds[] = {
    [SECTION_CODE] = {".text", "ax", 1},
    [SECTION_CONSTANTS] = {".rodata", "a", 2},
    [SECTION_ADDRESSES] = {".data.rel.ro", "aw", 3},
    [SECTION_DATA] = {".data", "aw", 3},
    [SECTION_ZEROS] = {".bss", "aw", 3},
    [SECTION_THREAD_DATA] = {".tdata", "awT", 4},
    [SECTION_THREAD_ZEROS] = {".tbss", "awT", 4},
};

/* A section's type follows its name. */
static const char *type_of_section(const char *name) {
    static const struct {
        const char *prefix, *type;
    } types[] = {{".bss", "nobits"},
                 {".tbss", "nobits"},
                 {".init_array", "init_array"},
                 {".fini_array", "fini_array"},
                 {".preinit_array", "preinit_array"},
                 {".note", "note"}};
    for (size_t i = 0; i < COUNT(types); i++)
        if (starts_with(name, types[i].prefix))
            return types[i].type;
    return "progbits";
}

/* The linker keeps or drops whole sections, so a global may need one of its own. */
static const char *name_section(Arena *arena, const IrModule *module, const IrGlobal *global,
                                X86SectionKind kind) {
    if (global->section)
        return global->section;
    bool is_apart =
        global->kind == GLOBAL_FUNCTION ? module->function_sections : module->data_sections;
    if (is_apart || global->is_retained)
        return arena_format(arena, "%s.%s", kinds[kind].name, global->name);
    return kinds[kind].name;
}

void x86_write_section(Text *out, const IrModule *module, const IrGlobal *global,
                       X86SectionKind kind) {
    Arena arena = {0};
    const char *name = name_section(&arena, module, global, kind);
    if (name == kinds[SECTION_CODE].name && !global->comdat) {
        text_add(out, "\t.text\n");
        return;
    }
    if (kind != SECTION_CODE && !global->tls && !strcmp(type_of_section(name), "nobits"))
        kind = SECTION_ZEROS;

    text_add(out, "\t.section ");
    if (is_plain(name))
        text_add(out, name);
    else
        x86_write_string(out, name, strlen(name));
    text_format(out, ",\"%s%s%s\",@%s", kinds[kind].flags, global->comdat ? "G" : "",
                global->is_retained ? "R" : "", type_of_section(name));
    if (global->comdat) {
        text_char(out, ',');
        x86_write_string(out, global->comdat, strlen(global->comdat));
        text_add(out, global->is_comdat_unique ? "" : ",comdat");
    }
    /* Globals of several kinds may name one section, and the assembler takes one set of flags. */
    if (global->section && !global->is_comdat_unique)
        text_format(out, ",unique,%u", 2 * kinds[kind].variant + global->is_retained);
    text_char(out, '\n');
    arena_free(&arena);
}

void x86_write_binding(Text *out, const IrModule *module, const IrGlobal *global) {
    if (needs_stand_in(global)) {
        text_format(out, "\t.set .LS%u", global->id);
        x86_write_directive(out, ", ", global, "\n");
    }
    if (ir_is_internal(global))
        return;

    switch (global->linkage) {
    case LINK_EXTERNAL:
    case LINK_APPENDING:
        if (ir_is_defined(global))
            x86_write_directive(out, "\t.globl ", global, "\n");
        break;
    case LINK_COMMON:
    case LINK_AVAILABLE_EXTERNALLY: break;
    default: x86_write_directive(out, "\t.weak ", global, "\n");
    }
    if (global->visibility != VISIBILITY_DEFAULT)
        x86_write_directive(
            out, global->visibility == VISIBILITY_HIDDEN ? "\t.hidden " : "\t.protected ", global,
            "\n");
    if (global->kind == GLOBAL_ALIAS && needs_local_alias(module, global)) {
        text_format(out, "\t.set .LA%u, ", global->id);
        x86_write_reference(out, module, global->initializer->global);
        text_format(out, "%+lld\n", (long long)global->initializer->offset);
    }
}

void x86_begin_global(Text *out, const IrModule *module, const IrGlobal *global,
                      X86SectionKind kind, uint32_t align) {
    x86_write_section(out, module, global, kind);
    x86_write_binding(out, module, global);
    x86_write_directive(out, "\t.type ", global,
                        global->kind == GLOBAL_FUNCTION ? ", @function\n" : ", @object\n");
    text_format(out, "\t.p2align %u", trailing_zeros(align));
    x86_write_directive(out, "\n", global, ":\n");
    if (needs_local_alias(module, global))
        text_format(out, ".LA%u:\n", global->id);
}
