/* From text to verdicts. */
#include "lib/call.h"

static SlpcStatus write_verdicts(LibCall *call) {
    if (!lib_expect(call, "format", call->format, LIB_CHECK_FORMATS))
        return SLPC_BAD_USAGE;

    CheckSession session = {.texts = {call->text, call->other},
                            .names = {call->options.name, call->other.chars ? "<other>" : NULL},
                            .compilation.options = call->options};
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
