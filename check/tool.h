/* Other programs that checking leans on: the assembler and Z3. */
#ifndef CHECK_TOOL_H
#define CHECK_TOOL_H

#include "base/text.h"

typedef enum { TOOL_SUCCEEDED, TOOL_FAILED, TOOL_MISSING } ToolStatus;

/* Runs a program from the PATH, with no shell, on `input`, and adds all that it writes to `output`.
 * It fails if it takes more than `seconds` of processor time. */
ToolStatus check_run_tool(const char *const *argv, const Text *input, Text *output,
                          uint32_t seconds);
/* For a child process: caps its processor time, and lets a fault end it quietly. */
void check_limit_child(uint32_t seconds);
/* Waits for a child, and returns its status as waitpid gives it. */
int check_wait_for(int child);

#endif
