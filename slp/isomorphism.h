/* Whether scalars do the same operation, and the pack that they then form. */
#ifndef SLP_ISOMORPHISM_H
#define SLP_ISOMORPHISM_H

#include "slp/graph.h"

enum { MAX_FORMS = 8 };

typedef struct {
    Form items[MAX_FORMS];
    uint32_t count;
} Forms;

bool slp_is_packable(const Graph *g, const IrValue *value);
/* A scalar as an operand. */
Term slp_term(const Graph *g, IrValue *value, bool negated);
/* The operands with which `form` computes `value`, up to 3; 0 if it cannot. With `stretch`, also
 * where the form does more work than the value needs. */
uint32_t slp_read_as(Graph *g, Form form, IrValue *value, bool stretch, Term *terms);
bool slp_fits(Graph *g, Form form, IrValue *value);
/* The form that all of these values can be read as, if there is one. */
bool slp_common_form(Graph *g, const Terms *values, Form *form);
/* A pack, still without operands, for the `open` scalars of a bundle. If there is none, the
 * bundle's `refusal` says why. */
Pack *slp_make_alike(Graph *g, Bundle *bundle, const Terms *open);

#endif
