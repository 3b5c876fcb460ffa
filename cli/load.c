/* Brings a file of the command line to the compiler, and its messages and output back. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/clang.h"

bool cli_wants_colour(void) {
    const char *refusal = getenv("NO_COLOR"), *terminal = getenv("TERM");
    return !(refusal && *refusal) && !(terminal && !strcmp(terminal, "dumb")) &&
           isatty(STDERR_FILENO);
}

bool cli_read_input(const char *path, const Options *options, Text *bytes) {
    if (cli_ends_with(path, ".c"))
        return clang_read_c(path, options, bytes);
    return cli_read(path, bytes);
}

static const char *plain_name(const char *path) {
    return strcmp(path, "-") ? path : "<stdin>";
}

const char *cli_input_name(const char *path, const Options *options) {
    if (cli_ends_with(path, ".c"))
        return arena_format(options->arena, "%s" IR_OF_C, path);
    return plain_name(path);
}

void cli_report(Input *input) {
    cli_print_messages(&input->diags.text);
    input->diags.error_count = 0;
}

static bool parse(Input *input, const Text *text, const char *name, const char *only) {
    input->diags.colour = cli_wants_colour();
    bool ok = pipeline_parse(input, text, name, only);
    cli_report(input);
    return ok;
}

bool cli_load(Input *input, const char *path) {
    return cli_read(path, &input->bytes) && parse(input, &input->bytes, plain_name(path), NULL);
}

bool cli_load_input(Input *input, const char *path, const Options *options) {
    return cli_read_input(path, options, &input->bytes) &&
           parse(input, &input->bytes, cli_input_name(path, options), options->pipeline.function);
}

bool cli_load_again(Input *twin, const Input *input, const char *only) {
    return parse(twin, &input->bytes, input->source.path, only);
}

void cli_print_listing(void *context, const char *pass, const char *listing) {
    (void)context;
    if (listing)
        fprintf(stderr, "; after %s\n%s", pass, listing);
}

int cli_translate(const Options *options) {
    const char *path = options->operands[0];
    SlpcOptions chosen = options->pipeline;
    chosen.name = cli_input_name(path, options);

    Text text = {0};
    bool ok = cli_read_input(path, options, &text);
    if (ok) {
        SlpcResult result = options->format
                                ? slpc_explain(text.chars, text.length, options->format, &chosen)
                                : (strcmp(options->emit, "ir") == 0 ? slpc_ir : slpc_assembly)(
                                      text.chars, text.length, &chosen);
        fputs(result.messages, stderr);
        ok = result.status == SLPC_DONE &&
             cli_write(options->output, &(Text){(char *)result.output, .length = result.length});
        slpc_free(&result);
    }
    text_free(&text);
    return ok ? STATUS_DONE : STATUS_BAD_INPUT;
}
