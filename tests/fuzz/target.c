/* For libFuzzer. Any text must get an error or a module. A module must print as text that reads
 * back in, and must get assembly or an error with every check between passes turned on. */
#include <stdio.h>
#include <stdlib.h>

#include "ir/print.h"
#include "ir/transform/expand.h"
#include "pipeline/pipeline.h"

static bool parse(Input *input) {
    return pipeline_parse(input, &input->bytes, "input", NULL);
}

static void require(bool holds, Input *input) {
    if (holds)
        return;
    fwrite(input->diags.text.chars, 1, input->diags.text.length, stderr);
    abort();
}

/* Intrinsics are read as idioms, which are printed as their expansions. */
static void require_readable_print(const uint8_t *data, size_t size) {
    Input input = {0}, printed = {0};
    text_bytes(&input.bytes, (const char *)data, size);
    require(parse(&input), &input);
    VEC_EACH (global, input.module.globals)
        if (global->body)
            ir_expand_idioms(global->body);

    ir_print_module(&printed.bytes, &input.module);
    require(parse(&printed), &printed);
    pipeline_unload(&input);
    pipeline_unload(&printed);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Input input = {0};
    text_bytes(&input.bytes, (const char *)data, size);
    if (parse(&input)) {
        require_readable_print(data, size);
        Compilation compilation = {&input, .options = {.verify = true}};
        bool compiled = pipeline_compile_to_assembly(&compilation);
        text_char(&input.diags.text, '\0');
        require(compiled || input.diags.error_count > 0, &input);
        require(!strstr(input.diags.text.chars, "note: this is a bug in slpc"), &input);
        pipeline_end(&compilation);
    } else {
        require(input.diags.error_count > 0, &input);
    }
    pipeline_unload(&input);
    return 0;
}
