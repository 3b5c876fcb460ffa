/* Makes a module smaller for as long as it keeps some property. */
#ifndef CLI_SHRINK_H
#define CLI_SHRINK_H

#include "base/text.h"

typedef bool ShrinkJudge(void *context, const Text *candidate);

/* `text` is valid IR that the judge accepts, and stays so. The judge sees only valid IR. */
void cli_shrink(Text *text, ShrinkJudge *judge, void *context);

#endif
