/* What `slpc explain` knows about a file: for each function the vectorizer's record and the code
 * that came of it. The four formats only render this. */
#ifndef CLI_EXPLAIN_REPORT_H
#define CLI_EXPLAIN_REPORT_H

#include "slp/record.h"

/* A line of generated code, and the lines of the input that it stands for; 0 is none. */
typedef struct {
    const char *text;
    uint32_t line, lane_count;
    uint32_t *lanes;
} CodeLine;

typedef VEC(CodeLine) Listing;

/* Nodes that are joined by operands, and so are accepted or refused together. */
typedef struct {
    VEC(uint32_t) nodes;
    int scalar_cost, vector_cost;
    bool emitted;
} Graph;

typedef struct {
    const char *name; /* With its @, and quoted as in the IR. */
    uint32_t first_line, last_line;
    SlpRecord record;
    VEC(Graph) graphs;
    Listing ir, assembly;
} Explanation;

typedef struct {
    Arena arena;
    Source *source;
    VEC(Explanation *) functions;
} Report;

void report_text(Text *out, const Report *report);
void report_json(Text *out, const Report *report);
void report_dot(Text *out, const Report *report);
void report_html(Text *out, const Report *report);

/* Fills `graphs` from the record. */
void report_find_graphs(Explanation *function, Arena *arena);
/* The line of a span, or 0 if it is no place. */
uint32_t report_line(const Report *report, Span span);
/* What a node's operand is called: "value", "left", "condition". */
const char *report_role(const SlpNode *node, uint32_t operand);
/* The shuffle that puts an operand's distinct scalars in order: the inverse of its `order`. */
int32_t *report_reorder_mask(const SlpOperand *operand, Arena *arena, uint32_t *length);
/* Writes [1,0,u,2]. */
void report_mask(Text *out, const int32_t *mask, uint32_t length);
/* Copies text as valid UTF-8. `escape` writes each character below 128 as its format needs. */
void report_escape(Text *out, const char *chars, size_t length, void (*escape)(Text *, char));

static inline double report_instructions(int64_t cost) {
    return (double)cost / COST_UNIT;
}

#endif
