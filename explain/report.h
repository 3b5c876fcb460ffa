/* What `slpc explain` knows about a file: for each function the vectorizer's record and the code
 * that came of it. The formats only render this. */
#ifndef EXPLAIN_REPORT_H
#define EXPLAIN_REPORT_H

#include <math.h>

#include "ir/location.h"
#include "pipeline/pipeline.h"
#include "slp/record/record.h"

/* A line of generated code, and the lines of the input that it stands for; 0 is none. */
typedef struct {
    const char *text;
    uint32_t line, lane_count;
    uint32_t *lanes, *copies; /* For each lane its line, and which copy of that line, or 0. */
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

typedef struct {
    const char *name; /* With its @, and quoted as in the IR. */
    Span span;
    VEC(Span) located; /* Its instructions that have a line of C. */
    uint32_t first_line, last_line;
    SlpRecord record;
    VEC(Graph) graphs;
    uint32_t *graph_of;        /* By node. */
    VEC(Expense) expenses;     /* The dearest first. */
    int64_t price;             /* Of the code that came out. */
    Table copies, copy_counts; /* By a span's start and a scalar's id; by the start alone. */
    Listing ir, assembly;
} Explanation;

typedef struct {
    Arena arena;
    Source *source;
    const IrModule *module;
    Source *c_files; /* By the id of an IrFile; without `chars` if its text is not to be had. */
    X86Backend *pricer;
    VEC(Explanation *) functions;
} Report;

/* Compiles each function of the input into `report`, which starts as `{0}`. Free it either way. */
bool report_explain(Report *report, Compilation *compilation);
/* `format` is "text", "html", "json", "dot" or "remarks". */
void report_write(Text *out, const Report *report, const char *format);
void report_free(Report *report);

void report_text(Text *out, const Report *report);
void report_json(Text *out, const Report *report);
void report_dot(Text *out, const Report *report);
void report_html(Text *out, const Report *report);
/* `FILE:LINE:COL: remark: ...`, a line for each loop and each seed. */
void report_remarks(Text *out, const Report *report);

/* The input as C. Each of these makes do with the IR where there is no debug information. */

void report_open_c_files(Report *report);

/* The text of that line without its indent, or NULL. */
const char *report_c_line(const Report *report, const IrLocation *location, Arena *arena);
/* Writes FILE:LINE:COL. */
void report_place(Text *out, const Report *report, Span span);
/* For an instruction with a line of C, writes "scale, inlined into main at mix.c:9". */
void report_callers(Text *out, const Report *report, Span span);
/* `span`, unless only later instructions have a line of C: then the next of those. */
Span report_nearest_place(const Report *report, const Explanation *function, Span span);
Span report_seed_place(const Report *report, const Explanation *function, const SlpSeed *seed);
/* The left side of the assignment that a store comes from, as written. NULL if that cannot be told,
 * as within a macro. */
const char *report_assigned(const Report *report, Span store, Arena *arena);
/* Writes "stores %out[0] .. %out[7]", or in C "8 stores to out[i]". */
void report_seed_title(Text *out, const Report *report, const SlpSeed *seed);
/* With its sign, and as the C variable if one holds it. */
const char *report_lane_name(const SlpLane *lane, Arena *arena);

/* What else the formats share. */

/* Fills `graphs` from the record. */
void report_find_graphs(Explanation *function, Arena *arena);
/* Numbers the scalars of the record that are copies of one instruction, as in an unrolled loop. */
void report_number_copies(Explanation *function, Arena *arena);
/* That number, from 1; or 0 if there are no copies to tell apart. */
uint32_t report_copy(const Explanation *function, Span span, uint32_t id);
void report_rank_expenses(Explanation *function, Arena *arena);
/* Writes "gain 14.75 instructions": the difference of the two costs of a vectorized seed's graph.
 */
void report_gain(Text *out, const Explanation *function, const SlpSeed *seed);
/* What the back end expects one call of `fn` to take. */
int64_t report_price(X86Backend *backend, const IrFunction *fn);
/* The line of a span, or 0 if it is no place. */
uint32_t report_line(const Report *report, Span span);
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
