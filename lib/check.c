/* From text to verdicts. */
#include "check/report.h"
#include "lib/call.h"

static CheckOptions choose_options(const SlpcOptions *given) {
    CheckOptions options = check_default_options();
    options.seed = given->seed;
    options.native = !given->no_native;
    if (given->inputs)
        options.inputs = given->inputs;
    if (given->no_solver)
        options.solver_seconds = 0;
    return options;
}

static SlpcStatus check_functions(LibCall *call, CheckSession *session) {
    if (!check_start(session))
        return SLPC_BAD_INPUT;

    bool as_json = strcmp(call->format, "json") == 0;
    for (uint32_t index = 0; check_next(session); index++)
        if (!as_json)
            check_print_verdict(&call->output, session, index);
    if (as_json)
        check_print_json(&call->output, session);
    return session->totals[VERDICT_WRONG] ? SLPC_DIFFERENT : SLPC_DONE;
}

static SlpcStatus write_verdicts(LibCall *call) {
    if (!lib_expect(call, "format", call->format, LIB_CHECK_FORMATS))
        return SLPC_BAD_USAGE;

    const SlpcOptions *options = &call->options;
    CheckSession session = {.texts = {call->input.bytes, call->other},
                            .names = {options->name, call->other.chars ? "<other>" : NULL},
                            .only = options->function,
                            .path = options->name,
                            .options = choose_options(options),
                            .compilation = call->compilation,
                            .colour = options->colour};
    SlpcStatus status = check_functions(call, &session);
    SWAP(call->input.diags.text, session.messages);
    check_end(&session);
    return status;
}

SlpcResult slpc_check(const char *text, size_t length, const char *other, size_t other_length,
                      const char *format, const SlpcOptions *options) {
    LibCall call = {write_verdicts, text, length, .format = format ? format : "text",
                    .other = {(char *)other, .length = other_length}};
    return lib_call(&call, options);
}
