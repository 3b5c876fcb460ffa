/* From text to verdicts. */
#include "lib/call.h"

enum { DEFAULT_INPUTS = 1000, DEFAULT_SOLVER_SECONDS = 5 };

CheckSession lib_start_check(const SlpcOptions *options) {
    return (CheckSession){
        .options = {.inputs = options->inputs ? options->inputs : DEFAULT_INPUTS,
                    .solver_seconds = options->no_solver ? 0 : DEFAULT_SOLVER_SECONDS,
                    .seed = options->seed,
                    .prove = true,
                    .native = !options->no_native},
        .compilation.options = *options};
}

static SlpcStatus write_verdicts(LibCall *call) {
    if (!lib_expect(call, "format", call->format, LIB_CHECK_FORMATS))
        return SLPC_BAD_USAGE;

    CheckSession session = lib_start_check(&call->options);
    session.texts[0] = call->text;
    session.texts[1] = call->other;
    session.names[0] = call->options.name;
    session.names[1] = call->other.chars ? "<other>" : NULL;
    bool ok = check_start(&session), as_json = strcmp(call->format, "json") == 0;
    for (uint32_t index = 0; ok && check_next(&session); index++)
        if (!as_json)
            check_print_verdict(&call->output, &session, index);
    if (ok && as_json)
        check_print_json(&call->output, &session);

    SWAP(call->input.diags.text, session.messages);
    check_end(&session);
    return !ok ? SLPC_BAD_INPUT : session.totals[VERDICT_WRONG] ? SLPC_DIFFERENT : SLPC_DONE;
}

SlpcResult slpc_check(const char *text, size_t length, const char *other, size_t other_length,
                      const char *format, const SlpcOptions *options) {
    LibCall call = {write_verdicts, format, .other = {(char *)other, .length = other_length}};
    return lib_call(&call, text, length, options);
}
