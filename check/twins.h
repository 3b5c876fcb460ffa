/* What the source and the target must agree on, besides what their code does. Two modules share no
 * type and no constant, so `==` cannot compare those. */
#ifndef CHECK_TWINS_H
#define CHECK_TWINS_H

#include "check/program.h"

/* Whether a call with the first signature hands a function with the second what it expects. */
bool check_call_fits(const IrSignature *call, const IrSignature *callee);
/* Whether two instructions are the same kind of event on the same types. */
bool check_same_event(const IrValue *a, const IrValue *b);
/* NULL, or why the callers of the source's function cannot call the target's instead. */
const char *check_find_misfit(const IrGlobal *source, const IrGlobal *target);

/* Whether a global has other contents than its namesake in the reference, or promises more. */
bool check_is_changed(const Program *program, const IrGlobal *global);
/* The same for all that a constant leads to. `seen` holds the constants to pass over, and grows. */
bool check_leads_to_change(Program *program, Table *seen, IrValue *constant);
/* Whether a pointer of the target may stand for one of the source, if that is to a global. */
bool check_same_place(const Program *source, uint64_t expected, const Program *target,
                      uint64_t actual);

#endif
