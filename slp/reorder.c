/* Operand reordering: decides, lane by lane, which operand of a commutative operation goes left and
 * which goes right, so that each side can become a vector.
 *
 *            as written        after reordering
 *   lane 0   a[0] * b[0]       a[0] * b[0]     leads
 *   lane 1   b[1] * a[1]       a[1] * b[1]     swapped: a[1] follows a[0] in memory
 *   lane 2   a[2] * b[2]       a[2] * b[2]
 *
 * Each lane is held against its settled neighbour, in the written order and swapped. The `criteria`
 * are asked in turn. The first that tells the two orders apart decides, and is the recorded reason.
 *
 * Porpodas, Rocha and Góes, "Look-Ahead SLP", CGO 2018. */
#include "slp/reorder.h"

#include "slp/extend/extend.h"

/* Splat: a value that every lane has stays on one side, where one broadcast makes the vector. */
static int keeps_splat(const Matching *m, uint32_t column, Candidate candidate) {
    return candidate.value == m->splat && m->above[column].value == m->splat;
}

/* Load adjacency: a load goes below the one that it follows in memory, so that one vector load
 * serves both. A lane's loads from one array keep their order: below `a[0] + a[1]`, a[2] does not
 * go under a[1], since the columns are the even elements and the odd ones. */
static int follows_load(const Matching *m, uint32_t column, Candidate candidate) {
    const Access *above = slp_load_in_run(m->g, m->above[column].value);
    const Access *load = slp_load_in_run(m->g, candidate.value);
    if (!above || !load || above->run != load->run)
        return 0;
    return load->index == above->index + (uint32_t)m->direction &&
           candidate.load_rank == m->above[column].load_rank;
}

/* Opcodes that can share a pack, if only by alternating. */
static IrOp family(IrOp op) {
    switch (op) {
    case IR_SUB: return IR_ADD;
    case IR_FSUB: return IR_FADD;
    case IR_SHL: return IR_MUL;
    default: return op;
    }
}

static bool same_opcode(const IrValue *a, const IrValue *b) {
    return family(a->op) == family(b->op) && a->block == b->block;
}

/* Opcode: a column of one operation can be the next pack, and one of constants is a constant. */
static int keeps_opcode(const Matching *m, uint32_t column, Candidate candidate) {
    return same_opcode(m->above[column].value, candidate.value);
}

/* How well two values would do as neighbouring lanes. */
enum {
    LIKE_ADJACENT = 40,
    LIKE_SAME_VALUE = 36,
    LIKE_SAME_VECTOR = 32,
    LIKE_OPERATION = 16,
    LIKE_KIND = 8,
    LIKE_HEIGHT = 4,
    LOOK_AHEAD_DEPTH = 2,
    LOOK_AHEAD_DISCOUNT = 4, /* Each level counts so many times less than the one above it. */
};

static int likeness_of_loads(const Graph *g, const Access *a, const Access *b) {
    if (!a || !b || !slp_uses(g, TECHNIQUE_ADJACENCY))
        return LIKE_KIND;
    if (a->run && a->run == b->run)
        return b->index == a->index + 1 ? LIKE_ADJACENT : LIKE_SAME_VECTOR;
    return a->address.base->object == b->address.base->object ? LIKE_OPERATION : LIKE_KIND;
}

static int likeness(const Graph *g, IrValue *a, IrValue *b, uint32_t depth) {
    a = slp_term(g, a, false).value;
    b = slp_term(g, b, false).value;
    if (a == b)
        return LIKE_SAME_VALUE;
    if (ir_is_constant(a) || ir_is_constant(b))
        return ir_is_constant(a) && ir_is_constant(b) ? LIKE_SAME_VECTOR : 0;
    if (slp_state(g, a)->home && slp_state(g, a)->home == slp_state(g, b)->home)
        return LIKE_SAME_VECTOR;
    if (!same_opcode(a, b))
        return 0;

    if (a->op == IR_LOAD)
        return likeness_of_loads(g, slp_access(g, a), slp_access(g, b));
    if (a->op == IR_EXTRACT)
        return a->args[0] == b->args[0] ? LIKE_SAME_VECTOR : LIKE_KIND;
    if (!ir_op_is(a->op, OP_LANEWISE))
        return LIKE_KIND;

    int own = LIKE_OPERATION;
    if (slp_info(g, a)->height == slp_info(g, b)->height)
        own += LIKE_HEIGHT;
    if (!depth)
        return own;

    uint32_t second = a->arg_count > 1;
    int below = likeness(g, a->args[0], b->args[0], depth - 1) +
                likeness(g, a->args[second], b->args[second], depth - 1);
    if (second && ir_op_is(family(b->op), OP_COMMUTES)) {
        int crossed = likeness(g, a->args[0], b->args[1], depth - 1) +
                      likeness(g, a->args[1], b->args[0], depth - 1);
        below = MAX(below, crossed);
    }
    return own + below / LOOK_AHEAD_DISCOUNT;
}

/* Look-ahead: where the opcodes are the same either way, what they are computed from decides. */
static int looks_alike(const Matching *m, uint32_t column, Candidate candidate) {
    IrValue *first = m->above[column].value, *second = candidate.value;
    if (m->direction < 0)
        SWAP(first, second);
    if (first->op == IR_LOAD && likeness(m->g, first, second, 0) == LIKE_ADJACENT)
        return LIKE_SAME_VECTOR; /* Whether that counts is for `follows_load` to say. */

    bool has_been_searched =
        slp_uses(m->g, TECHNIQUE_SHAPES) && slp_same_shape(m->g, first, second);
    uint32_t depth = has_been_searched || m->width > 2 ? 0 : LOOK_AHEAD_DEPTH;
    return likeness(m->g, first, second, depth);
}

typedef struct {
    SlpTechnique technique;
    int (*score)(const Matching *m, uint32_t column, Candidate candidate); /* From 0 to 255. */
    SwapReason reason;
} Criterion;

// clang-format off
static const Criterion criteria[] = {
    {TECHNIQUE_SWAP,       keeps_splat,       SWAP_SPLAT},
    {TECHNIQUE_ADJACENCY,  follows_load,      SWAP_ADJACENT},
    {TECHNIQUE_SLIDES,     slp_keeps_sliding, SWAP_SLIDE},      /* An extension. */
    {TECHNIQUE_SWAP,       keeps_opcode,      SWAP_OPCODE},
    {TECHNIQUE_SHAPES,     slp_keeps_shape,   SWAP_SHAPE},      /* An extension. */
    {TECHNIQUE_LOOK_AHEAD, looks_alike,       SWAP_LOOK_AHEAD},
    {TECHNIQUE_SIGNS,      slp_keeps_sign,    SWAP_SIGN},       /* An extension. */
};
// clang-format on
static_assert(COUNT(criteria) <= 8, "a score has a byte for each");

uint64_t slp_match_score(const Matching *m, uint32_t column, Candidate candidate) {
    uint64_t score = 0;
    for (const Criterion *c = criteria; c < criteria + COUNT(criteria); c++)
        if (slp_uses(m->g, c->technique))
            score = score << 8 | (uint64_t)c->score(m, column, candidate);
    return score;
}

/* Why `row[from[column]]` should go into each column; SWAP_NONE if the written order is as good. */
static SwapReason decide(const Matching *m, const Candidate *row, const uint32_t *from) {
    for (const Criterion *c = criteria; c < criteria + COUNT(criteria); c++) {
        if (!slp_uses(m->g, c->technique))
            continue;

        int advantage = 0;
        for (uint32_t column = 0; column < m->width; column++)
            advantage += c->score(m, column, row[from[column]]) - c->score(m, column, row[column]);
        if (advantage)
            return advantage > 0 ? c->reason : SWAP_NONE;
    }
    return SWAP_NONE;
}

static void list_candidates(const Matching *m, const Term *row, Candidate *candidates) {
    for (uint32_t n = 0; n < m->width; n++) {
        candidates[n] = (Candidate){.value = row[n].value, .negated = row[n].negated};
        if (slp_uses(m->g, TECHNIQUE_SHAPES))
            candidates[n].shape_rank = slp_shape_rank(m, row, n);

        const Access *load = slp_load_in_run(m->g, row[n].value);
        for (uint32_t k = 0; load && k < m->width; k++) {
            const Access *other = slp_load_in_run(m->g, row[k].value);
            if (other && other->run == load->run && other->index < load->index)
                candidates[n].load_rank++;
        }
    }
}

/* The commutative swap. */
static SwapReason reorder_lane(const Matching *m, Term *row) {
    Candidate written[MAX_TERMS];
    list_candidates(m, row, written);

    uint32_t from[MAX_TERMS] = {1, 0};
    if (m->width > 2)
        slp_match_terms(m, written, from);

    SwapReason reason = decide(m, written, from);
    for (uint32_t n = 0; reason != SWAP_NONE && n < m->width; n++)
        row[n] = (Term){written[from[n]].value, written[from[n]].negated};
    return reason;
}

/* Makes `row` the one that the next lane is held against. */
static void follow(Matching *m, const Term *row) {
    Candidate candidates[MAX_TERMS];
    list_candidates(m, row, candidates);
    for (uint32_t n = 0; n < m->width; n++) {
        /* A constant that fills in for a missing term says nothing about its column. */
        if (m->width > 2 && m->above[n].value && ir_is_constant(row[n].value))
            continue;
        m->above[n] = candidates[n];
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

void slp_reorder_operands(Graph *g, Pack *pack, Row *rows, uint32_t width, const bool *commuting) {
    uint32_t leader = leading_lane(pack, rows, width, commuting);
    Matching start = {.g = g, .width = width, .splat = find_splat(pack, rows, width, rows[leader])};
    start.slides = slp_uses(g, TECHNIQUE_SLIDES) && width == 2 && slp_slides(pack, rows);
    follow(&start, rows[leader]);

    /* From the leader to the last lane, and then from the leader back to the first. */
    for (int step = 1; step >= -1; step -= 2) {
        Matching m = start;
        m.direction = step;
        for (uint32_t i = leader + (uint32_t)step; i < pack->count; i += (uint32_t)step) {
            if (commuting[i])
                pack->lanes[i].swap = reorder_lane(&m, rows[i]);
            if (pack->lanes[i].scalar && (pack->kind == PACK_ALTERNATE || commuting[i]))
                follow(&m, rows[i]);
        }
    }

    if (slp_uses(g, TECHNIQUE_BUTTERFLIES) && width == 2 && pack->forms[0].op != IR_FMA)
        slp_cross_butterflies(g, pack, rows, commuting);
}
