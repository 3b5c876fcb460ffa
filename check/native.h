/* Runs compiled functions on inputs, in a child process. */
#ifndef CHECK_NATIVE_H
#define CHECK_NATIVE_H

#include "check/run.h"
#include "pipeline/pipeline.h"

/* Compiles a vectorized module for check_load, and leaves its functions as they are. Each gets a
 * caller, which takes a frame and how often to call. */
bool check_assemble(Compilation *compilation);
const char *check_caller_name(Arena *arena, const IrFunction *fn);
/* A packed struct of the result and the arguments. */
const IrType *check_frame_type(const IrFunction *fn);

typedef struct {
    void *library;       /* NULL if nothing could be loaded. */
    const char *why_not; /* In the arena. */
    bool is_fault;       /* The reason lies in the assembly, not in this machine. */
} Native;

/* Assembles and loads. No code of the module runs in this process. */
Native check_load(const Text *assembly, Arena *arena);
void check_unload(Native *native);

/* Calls the function on each input, with the buffers at their own addresses and nothing mapped
 * around their pages. Returns the index of the first call that crashes or does not end as its
 * `expected` run did, or `count`, or -1 if the calls could not be set up. */
int64_t check_call_natively(const Native *native, const RunInput *inputs, const Run *expected,
                            uint32_t count, Text *why);
/* The nanoseconds that one call takes in each of two libraries, measured in turns. If `restores`,
 * each call gets a fresh copy of the input, and the time to make that is included. */
bool check_time_natively(const Native natives[2], const RunInput *input, bool restores,
                         double nanoseconds[2]);

#endif
