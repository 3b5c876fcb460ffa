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
        return clang_read_c(path, options->cflags, options->wants_c_lines, bytes);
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

static bool parse(Input *input, const char *name, const char *only) {
    input->diags.colour = cli_wants_colour();
    bool ok = pipeline_parse(input, name, only);
    cli_report(input);
    return ok;
}

bool cli_load(Input *input, const char *path, const char *only) {
    *input = (Input){0};
    return cli_read(path, &input->bytes) && parse(input, plain_name(path), only);
}

bool cli_load_input(Input *input, const char *path, const Options *options) {
    return cli_read_input(path, options, &input->bytes) &&
           parse(input, cli_input_name(path, options), options->pipeline.function);
}

bool cli_load_again(Input *twin, const Input *input, const char *only) {
    *twin = (Input){0};
    text_bytes(&twin->bytes, input->bytes.chars, input->bytes.length);
    return parse(twin, input->source.path, only);
}

void cli_print_listing(void *context, const char *pass, const char *listing) {
    (void)context;
    if (listing)
        fprintf(stderr, "; after %s\n%s", pass, listing);
}

int cli_deliver(SlpcResult *result, const char *path) {
    fputs(result->messages, stderr);
    Text output = {(char *)result->output, .length = result->length};
    bool ok = result->status == SLPC_DONE && cli_write(path, &output);
    slpc_free(result);
    return ok ? STATUS_DONE : STATUS_BAD_INPUT;
}
