/* Applies a table of rules to instructions. The clean-ups, the idioms and the legalizer are each
 * such a table.
 *
 * A rule looks at one instruction, and builds what may stand for it with a builder that folds. What
 * it builds is visited next, so a rule can build naively and leave the rest to the others. It may
 * also give up after building: what nothing uses is dead code, and counts as no one's user. */
#ifndef IR_TRANSFORM_REWRITE_H
#define IR_TRANSFORM_REWRITE_H

#include "ir/analysis/cfg.h"
#include "ir/analysis/range.h"
#include "ir/build.h"
#include "ir/target.h"

typedef struct IrRewriter IrRewriter;

/* Returns a value that may stand for `inst`; or `inst` itself, to keep it and try no more rules; or
 * NULL, to go on to the next rule. */
typedef IrValue *IrRule(IrRewriter *r, IrValue *inst);

/* A row of a table: `{ON(IR_ADD, IR_SUB), rule}`. Rows are tried from the top. */
typedef struct {
    const IrOp *roots;
    IrRule *apply;
    const char *name, *reason; /* For the log. A rule that only tidies has none. */
} IrRuleRow;

#define ON(...) .roots = ((const IrOp[]){__VA_ARGS__, IR_OP_COUNT})
#define ON_ANY .roots = NULL

/* One rewrite, for the record. Both strings are static. */
typedef struct {
    Span span;
    const char *rule, *reason;
} IrRewrite;

/* The rewrites made, in order. `arena` is the caller's, and holds the list. */
typedef struct {
    Arena *arena;
    VEC(IrRewrite) list;
} IrRewrites;

struct IrRewriter {
    IrFunction *fn;
    IrModule *module;
    Arena *arena;
    IrBuilder *b; /* Builds before the instruction at hand. */
    IrRanges ranges;
    Table memo;             /* For the rules' own use. */
    uint32_t first_new_id;  /* Values from this id on were made since the start. */
    uint64_t rewrite_count; /* Since the start. */

    /* The caller may set these. */
    const IrCfg *cfg; /* Without it, values are shared only within a block. */
    const IrTarget *target;
    IrRewrites *log;
    /* Replacements wait until the end. Rules then always see the operands and the counts of users
     * that an instruction started with, and the order of the work does not matter. */
    bool defers;
    bool drops_flags; /* A shared value may lose flags. No rule may then rely on ranges. */

    /* The rest is private. */
    const IrRuleRow *rows;
    uint64_t rows_for[IR_OP_COUNT], rows_for_any; /* A bit for each row. */
    VEC(uint32_t) users;                          /* By value id. */
    IrValues made, work, dead;
    Table values;
};

/* Lives in `arena`. A table has at most 64 rows. */
IrRewriter *ir_new_rewriter(IrFunction *fn, Arena *arena, const IrRuleRow *rows, uint32_t count);
/* Starts to count users, for rules that ask. The function has no dead code. */
void ir_count_users(IrRewriter *r);
/* A user counts once for each operand. */
static inline uint32_t ir_user_count(const IrRewriter *r, const IrValue *value) {
    return value->id < r->users.count ? r->users.items[value->id] : 0;
}

/* False unless users are counted, and replacements do not wait. */
static inline bool ir_is_dead(const IrRewriter *r, const IrValue *value) {
    return r->users.count && !r->defers && !ir_user_count(r, value) && !ir_is_constant(value) &&
           !ir_has_effect(value);
}

/* Applies the rules to `inst`, and to what they build. The caller visits operands before their
 * users, and ends with ir_remove_dead_code, which also applies the replacements. */
void ir_rewrite(IrRewriter *r, IrValue *inst);
/* For a rule that has changed `inst` in place: has it visited again, and returns it. */
IrValue *ir_revisit(IrRewriter *r, IrValue *inst);

/* For a step that is no rule: a builder like `r->b`, before `inst` or after the phis if it is one;
 * the replacement of `old` with what that has built; and a line in the log. */
IrBuilder ir_folding_builder(IrRewriter *r, IrValue *inst);
void ir_commit(IrRewriter *r, IrValue *old, IrValue *value);
void ir_log_rewrite(IrRewriter *r, const IrValue *inst, const char *rule, const char *reason);

/* A constant with a number for each lane. */
IrValue *ir_const_lanes(IrRewriter *r, const IrType *type, const uint64_t *numbers);

/* Rules that several tables have. */

/* Moves a constant to the right, and then does what ir_fold does. */
IrRule ir_rule_fold;
/* Two extensions or truncations in a row are one, or none. */
IrRule ir_rule_merge_casts;
/* An equal value that dominates `inst`, among those that this rule has seen. */
IrRule ir_rule_share;

#endif
