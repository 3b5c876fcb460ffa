/* What `slpc explain` knows about a file: for each function the vectorizer's record and the code
 * that came of it. The formats only render this. */
#ifndef EXPLAIN_REPORT_H
#define EXPLAIN_REPORT_H

#include <math.h>

#include "ir/location.h"
#include "pipeline/pipeline.h"
#include "slp/record/record.h"

/* A line of generated code, and what it stands for in the input. */
typedef struct {
    const char *text;
    Span span;
    const Span *lanes;
    uint32_t lane_count;
} CodeLine;

typedef VEC(CodeLine) Listing;

/* Nodes that are joined by operands, and so are accepted or refused together. */
typedef struct {
    VEC(uint32_t) nodes;
    int scalar_cost, vector_cost;
    uint32_t seed_count; /* Of the vectorized seeds. */
    bool emitted;
} Graph;

/* What one kind of work costs in all the emitted graphs. */
typedef struct {
    const char *kind; /* "node", or how an operand is made. */
    int count, cost;
} Expense;

/* How the formats speak of a seed. */
typedef struct {
    Span place;
    const char *title; /* "stores %out[0] .. %out[7]", or in C "8 stores to out[i]" */
    const char *gain; /* If it is vectorized: "gain 14.75 instructions", that of its whole graph. */
} SeedLabel;

typedef struct {
    const char *name; /* With its @, and quoted as in the IR. */
    Span span;
    VEC(Span) located; /* Its instructions that have a line of C. */
    uint32_t last_line;
    SlpRecord record;
    VEC(SeedLabel) labels; /* By seed. */
    VEC(Graph) graphs;
    uint32_t *graph_of;        /* By node. */
    VEC(Expense) expenses;     /* The dearest first. */
    int64_t price;             /* Of the code that came out. */
    Table copies, copy_counts; /* By a span's start and a scalar's id; by the start alone. */
    Listing ir, assembly;
} Explanation;

typedef struct {
    Arena arena; /* Also holds the strings that the functions below return. */
    Source *source;
    const IrModule *module;
    Source *c_files; /* By the id of an IrFile; without `chars` if its text is not to be had. */
    VEC(Explanation *) functions;
} Report;

/* Compiles each function of the input, and writes the report unless that fails. `format` is "text",
 * "html", "json", "dot" or "remarks". */
bool report_explain(Text *out, Compilation *compilation, const char *format);

void report_text(Text *out, Report *report);
void report_json(Text *out, Report *report);
void report_dot(Text *out, Report *report);
void report_html(Text *out, Report *report);
/* `FILE:LINE:COL: remark: ...`, a line for each loop and each seed. */
void report_remarks(Text *out, Report *report);

/* The input as C. Each of these makes do with the IR where there is no debug information. */

void report_open_c_files(Report *report);

/* The text of that line without its indent, or NULL. */
const char *report_c_line(Report *report, const IrLocation *location);
/* FILE:LINE:COL */
const char *report_place(Report *report, Span span);
/* For an instruction with a line of C, "scale, inlined into main at mix.c:9". */
const char *report_callers(Report *report, Span span);
/* Fills `labels`, and moves each loop to the nearest place that has a line of C. Needs the graphs.
 */
void report_label(Report *report, Explanation *function);
/* The left side of the assignment that a store comes from, as written. NULL if that cannot be told,
 * as within a macro. */
const char *report_assigned(Report *report, Span store);
/* With its sign, and as the C variable if one holds it. */
const char *report_lane_name(Report *report, const SlpLane *lane);

/* What else the formats share. */

/* Fills `graphs`, `expenses` and `copies` from the record. */
void report_digest(Explanation *function, Arena *arena);
/* Which copy of its instruction a scalar is, as in an unrolled loop. From 1; or 0 if there are no
 * copies to tell apart. */
uint32_t report_copy(const Explanation *function, Span span, uint32_t id);
/* What the back end expects one call of `fn` to take. */
int64_t report_price(const IrFunction *fn, const char *tune);
/* The line of a span, or 0 if it is no place. */
uint32_t report_line(Report *report, Span span);
/* What a node's operand is called: "value", "left", "condition". */
const char *report_role(const SlpNode *node, uint32_t operand);

/* Copies text as valid UTF-8. `escape` writes each character below 128 as its format needs. */
void report_escape(Text *out, const char *chars, size_t length, void (*escape)(Text *, char));

void report_escape_json(Text *out, char c);

static inline double report_instructions(int64_t cost) {
    return (double)cost / COST_UNIT;
}

/* A price is the instructions that the core could have issued in the time. To two decimals. */
static inline double report_cycles(int64_t price) {
    enum { ISSUE_WIDTH = 4 };
    return round(100 * report_instructions(price) / ISSUE_WIDTH) / 100;
}

#endif
