/* The operands of a pack, and their order in each lane. */
#ifndef SLP_REORDER_H
#define SLP_REORDER_H

#include "slp/graph.h"

enum { MAX_TERMS = 16 }; /* Operands of one lane. Only a flattened sum has more than 3. */

typedef Term Row[MAX_TERMS];

/* An operand, among the others of its lane. */
typedef struct {
    IrValue *value;
    bool negated;
    uint8_t load_rank;  /* How many of the others load from lower addresses of its run. */
    uint8_t shape_rank; /* See slp_shape_rank. */
} Candidate;

/* What the lanes so far have put into each operand, or column. */
typedef struct {
    Graph *g;
    uint32_t width;
    int direction;  /* 1, or -1 while the lanes are visited backwards. */
    IrValue *splat; /* A value that every lane has. */
    bool slides;    /* Each lane has one value of the lane before. */
    Candidate above[MAX_TERMS];
    bool has_signs[MAX_TERMS];
} Matching;

/* operands.c: gives a lanewise pack its operands. */
void slp_find_operands(Graph *g, Pack *pack);
/* In a table with a row for each lane, permutes the first `width` terms of each row that is
 * `commuting`, so that each column is as alike as can be. */
void slp_reorder_operands(Graph *g, Pack *pack, Row *rows, uint32_t width, const bool *commuting);
/* All criteria as one number, in which each outweighs those after it. */
uint64_t slp_match_score(const Matching *m, uint32_t column, Candidate candidate);

#endif
