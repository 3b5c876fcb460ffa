/* What the functions of slpc.h have in common. */
#ifndef LIB_CALL_H
#define LIB_CALL_H

#include "check/report.h"

/* One call of the library. The caller sets the first group of fields. */
typedef struct LibCall {
    /* Fills `output`. It finds `compilation` ready to run. */
    SlpcStatus (*work)(struct LibCall *call);
    const char *format;
    Text other; /* A second text, which is only read. */

    Text text;
    SlpcOptions options;
    Input input;
    Compilation compilation;
    Text output;
    SlpcStatus status;
} LibCall;

/* Does the work, whatever the state of the calling program, and packs up the result. */
SlpcResult lib_call(LibCall *call, const char *text, size_t length, const SlpcOptions *options);
/* Adds an error to the messages, and returns false, unless `word` is one of `choices`: a|b|c. */
bool lib_expect(LibCall *call, const char *what, const char *word, const char *choices);

#define LIB_TUNINGS "generic|skylake|zen5"
#define LIB_EXPLAIN_FORMATS "text|html|json|dot|remarks"
#define LIB_CHECK_FORMATS "text|json"

#endif
