/* The back end for x86-64-v3: from IR to position-independent GNU assembly.
 *
 * A function goes through legalize, select, optimize, schedule, allocate, lay out and emit, in that
 * order. Its IR must live until the last of them. */
#ifndef X86_X86_H
#define X86_X86_H

#include "ir/target.h"

typedef struct X86Backend X86Backend;
typedef struct X86Function X86Function;

/* One back end serves one module. `tune` may name the one core that its prices are for. */
X86Backend *x86_new_backend(IrModule *module, const char *tune);
void x86_free_backend(X86Backend *backend);
const IrTarget *x86_target(X86Backend *backend);

/* The cycles that a benchmark should measure, which calls `fn` again and again with the same
 * arguments; `visits` says by id how often each block then runs. It is the target's price under
 * those terms, and may likewise change `fn`. */
double x86_predict_repeated_call(X86Backend *backend, IrFunction *fn, const uint32_t *visits);

/* Leaves no ASM, and of the atomics only those that are one instruction. May add blocks. */
void x86_lower(IrFunction *fn);
/* Afterwards every vector has lanes of 8, 16, 32 or 64 bits, and signatures have the types that
 * the ABI passes. Adds scalar instructions of any width. Returns false after
 * an error in `diags`, which may be NULL. */
bool x86_legalize_vectors(IrFunction *fn, Diagnostics *diags);
/* Makes machine instructions in SSA form from legal IR. Returns NULL if `fn` holds something that
 * cannot be compiled, and says what in `diags`, if there are any. */
X86Function *x86_select(X86Backend *backend, IrFunction *fn, Diagnostics *diags);
/* Drops repeated and dead instructions, hoists invariants and folds loads. */
void x86_optimize(X86Function *fn);
void x86_schedule(X86Function *fn);
void x86_allocate(X86Function *fn);
/* Between allocate and lay out: whether each operand holds the value that it should. If not, adds
 * a line about the first fault to `why`. */
bool x86_check_allocation(const X86Function *fn, Text *why);
/* Orders the blocks, sizes the frame and tidies up. */
void x86_lay_out(X86Function *fn);
/* For study, after any of the passes above. */
void x86_print(const X86Function *fn, Text *out);
void x86_free_function(X86Function *fn);

/* Where the line of assembly that starts at `offset` in the output comes from. */
typedef struct {
    size_t offset;
    Span span;
    const Span *lane_spans; /* NULL, or `lane_count` of them, which live as long as the IR. */
    uint32_t lane_count;
} X86Line;

typedef struct {
    Arena *arena;
    VEC(X86Line) lines;
} X86Lines;

/* With `lines`, adds one entry for each instruction that has a place in the source. */
void x86_emit(X86Function *fn, Text *out, X86Lines *lines);
/* Ends the file: variables, aliases, the constant pool and the stack note. Returns
 * false after an error in `diags`. */
bool x86_emit_data(X86Backend *backend, Text *out, Diagnostics *diags);

enum { X86_EXPLAINED_BYTES = 1024 };

/* Lists the instructions for a shuffle of two vectors of `type`, whose lanes have 8, 16, 32 or 64
 * bits. Neither it nor the result may be larger than X86_EXPLAINED_BYTES. */
void x86_explain_shuffle(X86Backend *backend, const IrType *type, const int32_t *mask,
                         uint32_t lanes, Text *out);

#endif
