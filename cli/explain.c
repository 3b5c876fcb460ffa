/* slpc explain: what the vectorizer did, and why. */
#include "cli/cli.h"

static int explain(const Options *given) {
    Options options = *given;
    options.wants_c_lines = true;
    if (!options.format)
        options.format = "text";
    return cli_translate(&options);
}

const Command cli_explain_command = {
    .name = "explain",
    .operands = "FILE",
    .summary = "Show what the vectorizer did, and why",
    .details =
        "For each function: the seeds, the graph with its lanes side by side, swaps, masks,\n"
        "costs and the plans compared; for each seed left scalar, the cause and advice.\n"
        "The HTML page steps through the algorithm, and works offline.\n",
    .example = "slpc explain kernel.c --format=html -o kernel.html",
    .options = "-o --format=" LIB_EXPLAIN_FORMATS " --cflags --function" VECTORIZER_OPTIONS,
    .least_operands = 1,
    .most_operands = 1,
    .run = explain,
};
