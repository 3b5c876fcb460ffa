/* A tool for tests: `prepare STEPS < FILE` simplifies, then takes each step whether it pays or not,
 * and prints what the steps report and the result. STEPS names any of unroll, convert, version and
 * tidy. */
#include <stdio.h>
#include <stdlib.h>

#include "frontend/frontend.h"
#include "ir/print.h"
#include "ir/transform/simplify.h"
#include "ir/verify.h"
#include "slp/prepare/prepare.h"

static bool is_sound(IrFunction *fn, Diagnostics *diags) {
    ir_simplify(fn);
    return ir_verify_function(fn, diags);
}

static bool prepare(IrFunction *fn, const char *steps, SlpChanges *changes, Diagnostics *diags) {
    if (!ir_verify_function(fn, diags) || !is_sound(fn, diags))
        return false;
    static const struct {
        const char *name;
        SlpPreparation *apply;
    } table[] = {{"unroll", slp_unroll_loops},
                 {"convert", slp_convert_branches},
                 {"version", slp_version_blocks}};
    for (size_t i = 0; i < COUNT(table); i++) {
        uint32_t known = changes->list.count;
        if (strstr(steps, table[i].name))
            table[i].apply(fn, changes);
        if (changes->list.count > known && !is_sound(fn, diags))
            return false;
    }
    if (strstr(steps, "tidy"))
        ir_tidy(fn);
    return ir_verify_function(fn, diags);
}

static void print_change(Text *out, const IrGlobal *global, SlpChange change) {
    text_format(out, "; @%s: ", global->name);
    if (change.kind == CHANGE_OVERLAP_TEST)
        text_format(out, "tests %s against %s\n", change.names[0] ? change.names[0] : "?",
                    change.names[1] ? change.names[1] : "?");
    else
        text_format(out, "%s %u\n", change.kind == CHANGE_UNROLLED ? "unrolls" : "converts",
                    change.count);
}

int main(int argc, char **argv) {
    Text in = {0}, out = {0};
    for (int c = 0; (c = getchar()) != EOF;)
        text_char(&in, (char)c);
    Source source = {.path = "-", .length = (uint32_t)in.length};
    source.chars = text_finish(&in, &source.arena);
    Diagnostics diags = {.source = &source};
    IrModule module = {0};
    bool fine = argc == 2 && frontend_parse(&module, &diags, NULL);
    VEC_EACH (global, module.globals) {
        SlpChanges changes = {.arena = &source.arena};
        fine = fine && (!global->body || prepare(global->body, argv[1], &changes, &diags));
        VEC_EACH (change, changes.list)
            print_change(&out, global, change);
    }
    if (fine)
        ir_print_module(&out, &module);
    fputs(text_finish(&out, &source.arena), stdout);
    fputs(text_finish(&diags.text, &source.arena), stderr);
    ir_free_module(&module);
    arena_free(&source.arena);
    return !fine;
}
