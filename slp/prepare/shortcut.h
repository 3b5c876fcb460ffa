/* Removes shortcuts for zeros that give what the general formula would have given. */
#ifndef SLP_PREPARE_SHORTCUT_H
#define SLP_PREPARE_SHORTCUT_H

#include "ir/ir.h"

/* Replaces each such select on `(a | b | ...) == 0` with its false arm, in a simplified function.
 * Every freeze in it must come from if-conversion, so that it hides nothing the source tests. */
void slp_drop_shortcuts(IrFunction *fn);

#endif
