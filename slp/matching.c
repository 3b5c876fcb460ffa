/* Operand reordering: decides, lane by lane, which term of a commutative operation goes into which
 * operand. Each term is scored against the term above it in each column, and the best pairs win.
 *
 * Porpodas, Rocha and Góes, "Look-Ahead SLP", CGO 2018. Hashes of whole expressions (facts.c) take
 * the place of a deep search, so that only two levels are compared one by one. */
#include "slp/graph.h"

/* A term's score is a sum of these, the weightiest first. */
enum {
    SCORE_SPLAT = 1024,
    SCORE_EXACT_SHAPE = 192,
    SCORE_SHAPE = 192,
    SCORE_RANK = 96,
    SCORE_ADJACENT = 40,
    SCORE_SAME = 36,
    SCORE_NEIGHBOURS = 32,
    SCORE_OPCODE = 16,
    SCORE_KIND = 8,
    SCORE_SIGN = 2,
    SCORE_ORDER = 1,
    LOOK_AHEAD = 2,
};

typedef struct {
    Graph *g;
    uint32_t width;
    IrValue *splat; /* A value that every lane has. */
    Term above[MAX_TERMS];
    uint32_t ranks[MAX_TERMS]; /* Of the terms in `above`. */
    bool has_signs[MAX_TERMS];
} Matching;

static IrOp family(IrOp op) {
    return op == IR_SUB ? IR_ADD : op == IR_FSUB ? IR_FADD : op == IR_SHL ? IR_MUL : op;
}

static int score_loads(const Access *a, const Access *b) {
    if (!a || !b)
        return SCORE_KIND;
    if (a->run && a->run == b->run)
        return b->index == a->index + 1 ? SCORE_ADJACENT : SCORE_NEIGHBOURS;
    return a->address.base->object == b->address.base->object ? SCORE_OPCODE : SCORE_KIND;
}

static int look_ahead(const Graph *g, IrValue *a, IrValue *b, uint32_t depth) {
    a = slp_term(a, false).value;
    b = slp_term(b, false).value;
    if (a == b)
        return SCORE_SAME;
    if (ir_is_constant(a) || ir_is_constant(b))
        return ir_is_constant(a) && ir_is_constant(b) ? SCORE_NEIGHBOURS : 0;
    if (slp_fate(g, a)->home && slp_fate(g, a)->home == slp_fate(g, b)->home)
        return SCORE_NEIGHBOURS;
    if (family(a->op) != family(b->op) || a->block != b->block)
        return 0;
    if (a->op == IR_LOAD)
        return score_loads(slp_access(g, a), slp_access(g, b));
    if (a->op == IR_EXTRACT)
        return a->args[0] == b->args[0] ? SCORE_NEIGHBOURS : SCORE_KIND;
    if (!ir_op_is(a->op, OP_LANEWISE))
        return SCORE_KIND;
    int score =
        SCORE_OPCODE + (slp_facts(g, a)->height == slp_facts(g, b)->height ? SCORE_KIND / 2 : 0);
    if (!depth)
        return score;
    uint32_t last = a->arg_count > 1;
    int straight = look_ahead(g, a->args[0], b->args[0], depth - 1) +
                   look_ahead(g, a->args[last], b->args[last], depth - 1);
    if (last && ir_op_is(family(b->op), OP_COMMUTES)) {
        int crossed = look_ahead(g, a->args[0], b->args[1], depth - 1) +
                      look_ahead(g, a->args[1], b->args[0], depth - 1);
        straight = MAX(straight, crossed);
    }
    return score + straight / 4;
}

static bool same_shape(const Graph *g, const IrValue *a, const IrValue *b) {
    return a->block && b->block && slp_facts(g, a)->shape == slp_facts(g, b)->shape;
}

/* Among the terms of its own shape, which one it is by address, from 1; 0 if it has no like. */
static uint32_t rank_in_row(const Matching *m, const Term *row, uint32_t n) {
    uint32_t rank = 1, alike = 0;
    for (uint32_t other = 0; other < m->width && slp_facts(m->g, row[n].value)->anchor; other++)
        if (other != n && same_shape(m->g, row[n].value, row[other].value)) {
            alike++;
            rank += slp_compare_anchors(m->g, row[other].value, row[n].value) < 0;
        }
    return alike ? rank : 0;
}

static int score(const Matching *m, uint32_t column, Term term, uint32_t rank) {
    IrValue *above = m->above[column].value;
    bool alike = same_shape(m->g, above, term.value);
    int total = term.negated && m->has_signs[column] ? SCORE_SIGN : 0;
    if (above == m->splat && term.value == m->splat)
        total += SCORE_SPLAT;
    if (alike) {
        total += SCORE_SHAPE + (rank && rank == m->ranks[column] ? SCORE_RANK : 0);
        if (slp_facts(m->g, above)->exact_shape == slp_facts(m->g, term.value)->exact_shape)
            total += SCORE_EXACT_SHAPE;
    }
    return total + look_ahead(m->g, above, term.value, alike || m->width > 2 ? 0 : LOOK_AHEAD);
}

static SwapReason reason_for(const Matching *m, const Term *row) {
    SwapReason reason = SWAP_LIKENESS;
    for (uint32_t n = 0; n < m->width; n++) {
        IrValue *above = m->above[n].value, *value = row[n].value;
        if (above == value && !ir_is_constant(value))
            return SWAP_SPLAT;
        if (above->op == IR_LOAD && look_ahead(m->g, above, value, 0) == SCORE_ADJACENT)
            reason = SWAP_ADJACENT;
        else if (above->op == value->op && above->block && above->op != IR_LOAD)
            reason = SWAP_OPCODE;
    }
    return reason;
}

static bool is_earlier(const Graph *g, const Term *pair) {
    return slp_facts(g, pair[0].value)->position <= slp_facts(g, pair[1].value)->position;
}

/* Sets `from[column]` to the term that goes there. */
static void assign(const Matching *m, const Term *row, uint32_t *from) {
    int scores[MAX_TERMS][MAX_TERMS] = {{0}};
    for (uint32_t n = 0; n < m->width; n++) {
        uint32_t rank = rank_in_row(m, row, n);
        for (uint32_t column = 0; column < m->width; column++)
            scores[column][n] = score(m, column, row[n], rank);
    }
    if (m->width == 2) {
        int order =
            is_earlier(m->g, row) == is_earlier(m->g, m->above) ? SCORE_ORDER : -SCORE_ORDER;
        from[0] = scores[0][1] + scores[1][0] > scores[0][0] + scores[1][1] + order;
        from[1] = !from[0];
        return;
    }
    for (uint32_t free_columns = (1U << m->width) - 1, free_terms = free_columns; free_columns;) {
        uint32_t best_column = 0, best_term = 0;
        int best = -1;
        for (uint32_t column = 0; column < m->width; column++)
            for (uint32_t n = 0; n < m->width && free_columns >> column & 1; n++)
                if (free_terms >> n & 1 && scores[column][n] > best) {
                    best = scores[column][n];
                    best_column = column;
                    best_term = n;
                }
        from[best_column] = best_term;
        free_columns &= ~(1U << best_column);
        free_terms &= ~(1U << best_term);
    }
}

static void follow(Matching *m, const Term *row) {
    for (uint32_t n = 0; n < m->width; n++) {
        /* A constant that fills in for a missing term says nothing about its column. */
        if (m->width > 2 && m->above[n].value && ir_is_constant(row[n].value))
            continue;
        m->above[n] = row[n];
        m->ranks[n] = rank_in_row(m, row, n);
        m->has_signs[n] |= row[n].negated;
    }
}

static IrValue *find_splat(const Pack *pack, Row *rows, uint32_t width, const Term *first) {
    for (uint32_t candidate = 0; candidate < width; candidate++) {
        IrValue *value = first[candidate].value;
        bool everywhere = !ir_is_constant(value);
        for (uint32_t i = 0; i < pack->count && everywhere; i++) {
            everywhere = !pack->lanes[i].scalar;
            for (uint32_t n = 0; n < width; n++)
                everywhere |= rows[i][n].value == value;
        }
        if (everywhere)
            return value;
    }
    return NULL;
}

/* In a butterfly two lanes share both operands, as in `x + y` and `x - y`. Read as `x + y` and
 * `-y + x`, one operand is the vector of the stage before as it stands, and only the other needs a
 * shuffle. */
static void cross_butterflies(Graph *g, Pack *pack, Row *rows, const bool *commuting) {
    uint32_t partners[MAX_LANES], stamp = slp_new_stamp(g), pairs = 0;
    for (uint32_t i = 0; i < pack->count; i++) {
        IrValue *x = rows[i][0].value, *y = rows[i][1].value;
        if (!commuting[i] || !x->block || !y->block ||
            slp_facts(g, x)->height != slp_facts(g, y)->height)
            return;
        partners[i] = i;
        for (uint32_t j = 0; slp_fate(g, x)->stamp == stamp && j < i; j++)
            if (partners[j] == j && ((rows[j][0].value == x && rows[j][1].value == y) ||
                                     (rows[j][0].value == y && rows[j][1].value == x))) {
                partners[i] = j;
                partners[j] = i;
                pairs++;
                break;
            }
        slp_fate(g, x)->stamp = slp_fate(g, y)->stamp = stamp;
    }
    for (uint32_t i = 0; 2 * pairs == pack->count && i < pack->count; i++)
        if ((slp_compare_anchors(g, rows[i][0].value, rows[i][1].value) < 0) != (i < partners[i])) {
            SWAP(rows[i][0], rows[i][1]);
            pack->lanes[i].swap = pack->lanes[i].swap ? SWAP_NONE : SWAP_BUTTERFLY;
        }
}

/* The lane that the others follow: one that cannot be reordered, else one with the most to say. */
static uint32_t leading_lane(const Pack *pack, Row *rows, uint32_t width, const bool *commuting) {
    uint32_t best = 0, best_count = 0;
    for (uint32_t i = 0; i < pack->count; i++) {
        if (!pack->lanes[i].scalar)
            continue;
        if (!commuting[i])
            return i;
        uint32_t count = 1;
        for (uint32_t n = 0; n < width && width > 2; n++)
            count += !ir_is_constant(rows[i][n].value);
        if (count > best_count) {
            best = i;
            best_count = count;
        }
    }
    return best;
}

static void match_lane(Matching *m, PackLane *lane, Term *row) {
    uint32_t from[MAX_TERMS] = {0};
    Row written;
    bool moved = false;
    assign(m, row, from);
    memcpy(written, row, m->width * sizeof(Term));
    for (uint32_t n = 0; n < m->width; n++) {
        row[n] = written[from[n]];
        moved |= from[n] != n;
    }
    if (moved)
        lane->swap = reason_for(m, row);
}

void slp_match_operands(Graph *g, Pack *pack, Row *rows, uint32_t width, const bool *commuting) {
    uint32_t leader = leading_lane(pack, rows, width, commuting);
    Matching start = {.g = g, .width = width, .splat = find_splat(pack, rows, width, rows[leader])};
    follow(&start, rows[leader]);
    for (int step = 1; step >= -1; step -= 2) {
        Matching m = start;
        for (uint32_t i = leader + (uint32_t)step; i < pack->count; i += (uint32_t)step) {
            if (commuting[i])
                match_lane(&m, &pack->lanes[i], rows[i]);
            if (pack->lanes[i].scalar && (pack->kind == PACK_ALTERNATE || commuting[i]))
                follow(&m, rows[i]);
        }
    }
    if (width == 2 && pack->forms[0].op != IR_FMA)
        cross_butterflies(g, pack, rows, commuting);
}
