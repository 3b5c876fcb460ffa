#include "slp/slp.h"

void slp_vectorize(IrFunction *fn, const SlpOptions *options) {
    (void)fn, (void)options;
}
