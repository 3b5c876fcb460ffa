/* Answers the one question behind every move of a load or a store: which of the accesses so far is
 * the latest that may share a byte with this one?
 *
 * A pass walks over the code, forwards or backwards, with one history for reads and one for writes.
 * Both noting and asking take constant time. */
#ifndef IR_ANALYSIS_HISTORY_H
#define IR_ANALYSIS_HISTORY_H

#include "ir/analysis/alias.h"

enum { IR_TRACKED_BASES = 24 };

/* `{0}` stands for none. */
typedef struct {
    IrAddress address; /* With no base, it may touch anything, as a call does. */
    uint32_t time;     /* From 1. A greater one is later. */
    void *access;      /* The caller's own. */
} IrEvent;

/* The caller sets the first two. */
typedef struct {
    IrAliases *aliases;
    Arena *arena;
    Table lines;                            /* The latest event at each byte of each base. */
    const IrEvent *bases[IR_TRACKED_BASES]; /* The latest event through each of the recent bases. */
    uint32_t base_count;
    const IrEvent *barrier; /* The latest event that counts as touching anything. */
} IrHistory;

void ir_note_event(IrHistory *history, IrEvent event);
/* The latest event that may share a byte with `address`. It errs on the late side. */
IrEvent ir_last_conflict(const IrHistory *history, IrAddress address);
/* The latest event that surely touched this byte, through this base. Others may have since. */
IrEvent ir_last_touch(const IrHistory *history, const IrBase *base, uint64_t offset);

#endif
