/* For libFuzzer. Any text must get an error or a module. A module must print as text that reads
 * back in, and must get assembly or an error with every check between passes turned on. */
#include <stdio.h>
#include <stdlib.h>

#include "cli/cli.h"
#include "frontend/frontend.h"
#include "ir/print.h"

_Noreturn void out_of_memory(void) {
    abort();
}

static bool parse(Input *input) {
    source_open(&input->source, "input", input->bytes.chars, (uint32_t)input->bytes.length);
    input->diags = (Diagnostics){.source = &input->source};
    return frontend_parse(&input->module, &input->diags, NULL);
}

static void require(bool holds, Input *input) {
    if (holds)
        return;
    cli_report(input);
    abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Input input = {0}, printed = {0};
    text_bytes(&input.bytes, (const char *)data, size);
    if (parse(&input)) {
        ir_print_module(&printed.bytes, &input.module);
        require(parse(&printed), &printed);
        Compilation compilation = {&input, .options = &(Options){.verify = true}};
        bool compiled = cli_compile_to_assembly(&compilation);
        text_char(&input.diags.text, '\0');
        require(compiled || input.diags.error_count > 0, &input);
        require(!strstr(input.diags.text.chars, "note: this is a bug in slpc"), &input);
        cli_end_compilation(&compilation);
    } else {
        require(input.diags.error_count > 0, &input);
    }
    cli_unload(&input);
    cli_unload(&printed);
    return 0;
}
