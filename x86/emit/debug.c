/* Writes the line table, by which a debugger or a profiler names the C line of an instruction.
 *
 * The assembler builds the table from `.loc` directives. We add the one entry of DWARF 4 that
 * leads a reader to it: a compile unit, with the address ranges of its functions. */
#include "x86/emit/emit.h"

static void write_path(Text *out, const IrFile *file) {
    Text path = {0};
    if (file->name[0] != '/' && file->directory[0])
        text_format(&path, "%s/", file->directory);
    text_add(&path, file->name);
    x86_write_string(out, path.chars, path.length);
    text_free(&path);
}

void x86_declare_files(Text *out, const IrModule *module) {
    VEC_EACH (file, module->files) {
        text_format(out, "\t.file %u ", file->id + 1);
        write_path(out, file);
        text_char(out, '\n');
    }
}

void x86_write_location(Text *out, const IrLocation *place, const char *options) {
    text_format(out, "\t.loc %u %u %u%s\n", place->file->id + 1, place->line, place->column,
                options);
}

static const char abbreviation[] = "\t.section .debug_abbrev,\"\",@progbits\n"
                                   ".LDabbrev:\n"
                                   "\t.byte 1, 0x11, 0 # a compile unit with no children\n"
                                   "\t.byte 0x10, 0x17 # its line table\n"
                                   "\t.byte 0x11, 0x01 # its base address\n"
                                   "\t.byte 0x55, 0x17 # its ranges\n"
                                   "\t.byte 0x25, 0x08 # its producer\n"
                                   "\t.byte 0x03, 0x08 # its name\n"
                                   "\t.byte 0, 0, 0\n";

/* All but the name, which ends it. */
static const char unit[] = "\t.section .debug_line,\"\",@progbits\n"
                           ".LDline:\n"
                           "\t.section .debug_info,\"\",@progbits\n"
                           "\t.long .LDend-.LDstart\n"
                           ".LDstart:\n"
                           "\t.short 4\n"
                           "\t.long .LDabbrev\n"
                           "\t.byte 8, 1\n"
                           "\t.long .LDline\n"
                           "\t.quad 0\n"
                           "\t.long .LDranges\n"
                           "\t.asciz \"slpc\"\n"
                           "\t.asciz ";

void x86_write_compile_unit(Text *out, const IrModule *module) {
    const IrFile *main_file = NULL;
    VEC_EACH (global, module->globals) {
        const IrLocation *place = ir_location_at(module, global->span);
        if (!place || !global->body || global->linkage == LINK_AVAILABLE_EXTERNALLY)
            continue;
        if (!main_file)
            text_add(out, "\t.section .debug_ranges,\"\",@progbits\n.LDranges:\n");
        main_file = module->files.items[0];
        text_format(out, "\t.quad .LFB%u, .LFE%u\n", global->id, global->id);
    }
    if (!main_file)
        return;

    text_format(out, "\t.quad 0, 0\n%s%s", abbreviation, unit);
    write_path(out, main_file);
    text_add(out, "\n.LDend:\n");
}
