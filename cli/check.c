/* slpc check: is the compiler's output, or a second file, a correct version of the input? */
#include <stdio.h>
#include <unistd.h>

#include "check/notation.h"
#include "cli/cli.h"

static bool print_verdicts(CheckSession *session, bool as_json) {
    bool on_terminal = isatty(STDERR_FILENO);
    Text out = {0};
    for (uint32_t index = 0;; index++) {
        cli_print_messages(&session->messages);
        if (on_terminal && index < session->functions.count)
            (void)fprintf(stderr, "checking function %u of %u\r", index + 1,
                          session->functions.count);
        if (!check_next(session))
            break;
        if (on_terminal)
            (void)fprintf(stderr, "%48s\r", "");
        if (!as_json)
            check_print_verdict(&out, session, index);
        if (!cli_print(&out))
            return false;
    }

    if (as_json)
        check_print_json(&out, session);
    check_print_totals(&session->messages, session);
    return cli_print(&out);
}

static int status_of(const CheckSession *session, const char *require) {
    const uint32_t *totals = session->totals;
    if (totals[VERDICT_WRONG])
        return STATUS_DIFFERENT;

    if (require) {
        bool wants_proofs = strcmp(require, "proved") == 0;
        if (!session->verdicts.count || totals[VERDICT_SKIPPED] ||
            (wants_proofs && totals[VERDICT_TESTED]))
            return STATUS_TOO_WEAK;
    }
    return session->has_refusal ? STATUS_BAD_INPUT : STATUS_DONE;
}

static int check(const Options *options) {
    if (options->operand_count == 1 && !options->pipeline.no_native && !options->no_tests)
        cli_enter_scratch_folder(options->arena); /* For what the assembler leaves. */

    CheckSession session = {.no_tests = options->no_tests,
                            .no_proof = options->no_proof,
                            .solver_seconds = options->solver_seconds,
                            .compilation.options = options->pipeline};
    session.compilation.options.name = options->operands[0];

    if (options->cflags) {
        Text words = {0};
        check_print_quoted(&words, arena_format(options->arena, "--cflags=%s", options->cflags));
        text_char(&words, ' ');
        session.run_options = text_finish(&words, options->arena);
    }

    bool ok = true;
    for (int i = 0; ok && i < options->operand_count; i++) {
        session.names[i] = cli_input_name(options->operands[i], options);
        ok = cli_read_input(options->operands[i], options, &session.texts[i]);
    }
    bool as_json = options->format && strcmp(options->format, "json") == 0;
    ok = ok && check_start(&session) && print_verdicts(&session, as_json);
    int status = ok ? status_of(&session, options->require) : STATUS_BAD_INPUT;

    cli_print_messages(&session.messages);
    check_end(&session);
    text_free(&session.texts[0]);
    text_free(&session.texts[1]);
    return status;
}

const Command cli_check_command = {
    .name = "check",
    .operands = "FILE [OTHER]",
    .summary = "Test and prove that the output, or OTHER, does what FILE does",
    .details =
        "Prints a line for each function: proved, tested, skipped or wrong. A proof is about\n"
        "the IR; the native code is tested as well. Exits with 3 if a function is wrong,\n"
        "and with 4 if a verdict is weaker than --require asks.\n",
    .example = "slpc check kernel.ll\n"
               "  slpc check scalar.ir my-answer.ir",
    .options = "--function --no-slp" VECTORIZER_OPTIONS "--print-after --verify "
               "--inputs --no-native "
               "--no-tests --no-proof --no-solver --solver-seconds "
               "--seed --require --format=" LIB_CHECK_FORMATS " --cflags",
    .least_operands = 1,
    .most_operands = 2,
    .run = check,
};
