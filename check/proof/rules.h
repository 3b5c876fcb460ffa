/* What meaning.c asks of the rules for integers and for floats. Each takes a value as a term of
 * which only the lowest `bits` bits count. */
#ifndef CHECK_PROOF_RULES_H
#define CHECK_PROOF_RULES_H

#include "check/proof/meaning.h"

/* The fast-math flags that allow another result, where the others make it poison. */
enum { FLAGS_LIBERTY = FLAGS_FAST & ~FLAGS_POISON };

/* integers.c */

const Term *check_integer_result(Meaning *m, const IrOperation *does, const Symbolic *args);
/* Whether the operation makes poison of operands that are none. */
const Term *check_integer_breach(Terms *t, const IrOperation *does, const Term *a, const Term *b);
/* The result as a signed number, if it does not wrap. */
const Term *check_whole_result(Terms *t, const IrOperation *does, const Symbolic *args);
const Term *check_choose(Terms *t, const Term *condition, const Term *yes, const Term *no,
                         uint32_t bits);
/* An unknown function of up to three values. */
const Term *check_opaque(Terms *t, uint64_t name, uint32_t result_bits, const Term *const *args,
                         uint32_t count, uint32_t bits);
/* Whether the whole of `number` is beyond the range of the type. */
const Term *check_outside(Terms *t, const Term *number, uint32_t bits, bool is_signed);

/* floats.c */

const Term *check_float_result(Meaning *m, const IrOperation *does, const Symbolic *args,
                               const Term **breach);
const Term *check_to_float(Terms *t, const IrOperation *does, const Term *a);
/* Makes the result of a float operation or a select as open, or as poisonous, as its flags say. */
void check_apply_fast_math(Meaning *m, const IrOperation *does, const Symbolic *args,
                           Symbolic *result);
/* `llvm.arithmetic.fence` is read as a freeze, so that keeps flags from reaching through. */
const Term *check_fenced(Meaning *m, const Term *value, uint32_t bits);
/* The operand, if the value is the unknown function of this name; else the value. */
const Term *check_unwrap(const Term *value, uint32_t name, uint32_t bits);

static inline uint64_t sign_bit(uint32_t bits) {
    return (uint64_t)1 << (bits - 1);
}
static inline const Term *equals(Terms *t, const Term *a, uint64_t number, uint32_t bits) {
    return term_not(t, term_differ(t, a, term_const(t, number), bits));
}

#endif
