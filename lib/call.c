/* Stands between a program and the compiler: checks the options, gives the compiler the locale and
 * the rounding that it counts on, and turns a lack of memory into a status. */
#include "lib/call.h"

#include <fenv.h>
#include <locale.h>

#include "frontend/frontend.h"

bool lib_expect(LibCall *call, const char *what, const char *word, const char *choices) {
    if (text_is_listed(choices, "|", word, strlen(word)))
        return true;
    text_format(&call->input.diags.text, "slpc: error: the %s is one of %s, not '%s'\n", what,
                choices, word);
    return false;
}

static SlpcStatus check_arguments(LibCall *call) {
    const SlpcOptions *options = &call->options;
    Text *messages = &call->input.diags.text;
    if (options->tune && !lib_expect(call, "tuning", options->tune, LIB_TUNINGS))
        return SLPC_BAD_USAGE;

    SlpTechniques disabled = 0;
    const char *unknown = slp_read_techniques(options->disable ? options->disable : "", &disabled);
    if (unknown) {
        text_format(messages, "slpc: error: no technique is called '%.*s'\n",
                    (int)strcspn(unknown, ","), unknown);
        return SLPC_BAD_USAGE;
    }

    if (MAX(call->text.length, call->other.length) > LIMIT_FILE_SIZE) {
        text_format(messages, "slpc: error: the text is past the limit of %d MiB\n",
                    LIMIT_FILE_SIZE >> 20);
        return SLPC_BAD_INPUT;
    }
    return SLPC_DONE;
}

static void work_guarded(void *context) {
    LibCall *call = context;
    Input *input = &call->input;
    input->diags.colour = call->options.colour;
    call->compilation = (Compilation){input, .options = call->options};

    call->status = check_arguments(call);
    if (call->status == SLPC_DONE)
        call->status = call->work(call);
    if (call->compilation.found_bug)
        call->status = SLPC_BUG;
    if (call->status != SLPC_DONE && call->status != SLPC_DIFFERENT)
        call->output.length = 0;
    text_char(&call->output, '\0');
    text_char(&input->diags.text, '\0');
}

static SlpcResult pack_up(LibCall *call) {
    Input *input = &call->input;
    SlpcResult result = {call->status, call->output.chars, call->output.length - 1,
                         input->diags.text.chars};

    /* Both now belong to the program. */
    input->diags.text = (Text){0};
    pipeline_end(&call->compilation);
    pipeline_unload(input);
    return result;
}

SlpcResult lib_call(LibCall *call, const char *text, size_t length, const SlpcOptions *options) {
    SlpcResult result = {SLPC_OUT_OF_MEMORY, "", 0, "slpc: error: out of memory\n"};
    call->text = (Text){(char *)text, .length = length};
    if (!call->format)
        call->format = "text";
    if (options)
        call->options = *options;
    if (!call->options.name)
        call->options.name = "<input>";

    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain)
        return result;
    locale_t their_locale = uselocale(plain);
    fenv_t their_rounding;
    fegetenv(&their_rounding);
    fesetenv(FE_DFL_ENV);

    if (memory_guard(work_guarded, call))
        result = pack_up(call);

    fesetenv(&their_rounding);
    uselocale(their_locale);
    freelocale(plain);
    return result;
}

void slpc_free(SlpcResult *result) {
    if (result->status != SLPC_OUT_OF_MEMORY) {
        memory_free((char *)result->output);
        memory_free((char *)result->messages);
    }
    *result = (SlpcResult){0};
}
