#include "slp/combine/combine.h"

void slp_combine(IrFunction *fn, const IrTarget *target, SlpRewrites *log) {
    (void)fn, (void)target, (void)log;
}
