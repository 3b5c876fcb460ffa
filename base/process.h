/* Runs other programs, such as clang, the assembler and Z3. */
#ifndef BASE_PROCESS_H
#define BASE_PROCESS_H

#include "base/text.h"

/* A status is what a shell would give: the exit status, or one of these. */
enum { PROCESS_NOT_FOUND = 127, PROCESS_KILLED = 128 /* Plus the number of the signal. */ };

/* A stream that is NULL is shared with this process. `output` and `errors` may be one text. */
typedef struct {
    const char *const *argv; /* Ends with NULL. The program is sought on the PATH, with no shell. */
    const Text *input;
    Text *output, *errors;
    uint32_t seconds;                 /* Of processor time, or 0 for no limit. */
    int (*call)(const void *context); /* Runs in the child instead of a program, if it is set. */
    const void *context;
} Process;

/* Runs the program to its end, adds what it wrote to the texts, and returns its status. */
int process_run(const Process *process);

/* For a child process: caps its processor time, and lets a fault end it quietly. */
void process_limit(uint32_t seconds);
/* Waits for a child, and returns its status. SIGCHLD must not be ignored. */
int process_wait(int child);

#endif
