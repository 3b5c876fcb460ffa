/* Writes goals in SMT-LIB and runs Z3 on them.
 *
 * Each term is a signed bit vector, no wider than its range needs. The first round cuts off what
 * the two sides share, which leaves a small question, and mostly the same one for every lane.
 * Cutting can only make a claim stronger. The goals that fail are asked again in full. */
#include "check/proof/solver.h"

#include "check/tool.h"

enum { SHARED_DEPTH = 2, WHOLE = 1 << 20, MOST_TEXT = 1 << 24 };
enum { IN_SOURCE = 1, IN_TARGET = 2, SHARED = 3 };

typedef struct {
    uint32_t stamp, name; /* A name counts from 1, in the order of writing. */
    uint32_t depth;       /* How many more levels of shared terms to write out below it. */
    uint8_t sides;
} Note;

typedef struct {
    Arena arena;
    Text out;
    Note *notes; /* By term id. Those with an old stamp are empty. */
    uint32_t stamp, names;
    VEC(const Term *) stack;
    VEC(const Term *) functions; /* One use of each that is declared. */
    uint64_t work;
} Writer;

static Note *note_of(Writer *w, const Term *term) {
    Note *note = &w->notes[term->id];
    if (note->stamp != w->stamp)
        *note = (Note){.stamp = w->stamp};
    return note;
}

static uint32_t width_of(const Term *term) {
    return 1 + bit_length((uint64_t)(MAX(term->high, 0) | MAX(~term->low, 0)));
}

static void write_number(Writer *w, uint64_t number, uint32_t width) {
    text_format(&w->out, " (_ bv%llu %u)", (unsigned long long)(number & low_bits(width)), width);
}

static void write_use(Writer *w, const Term *term, uint32_t width) {
    uint32_t own = width_of(term), name = note_of(w, term)->name;
    if (width <= own)
        text_format(&w->out, " ((_ extract %u 0) t%u)", width - 1, name);
    else
        text_format(&w->out, " ((_ sign_extend %u) t%u)", width - own, name);
}

static void write_operands(Writer *w, const Term *term, uint32_t width) {
    for (uint32_t i = 0; i < term->count; i++)
        write_use(w, term->args[i], width);
}

static void write_sum(Writer *w, const Term *sum, uint32_t width) {
    text_add(&w->out, " (bvadd");
    write_number(w, sum->offset, width);
    write_number(w, 0, width);
    for (uint32_t i = 0; i < sum->count; i++) {
        text_add(&w->out, " (bvmul");
        write_number(w, sum->factors[i], width);
        write_use(w, sum->args[i], width);
        text_char(&w->out, ')');
    }
    text_char(&w->out, ')');
}

static const char *const spellings[TERM_UNKNOWN] = {
    [IR_MUL] = "bvmul",   [IR_AND] = "bvand",   [IR_OR] = "bvor",     [IR_XOR] = "bvxor",
    [IR_SDIV] = "bvsdiv", [IR_SREM] = "bvsrem", [IR_UDIV] = "bvudiv", [IR_UREM] = "bvurem",
    [IR_SHL] = "bvshl",   [IR_LSHR] = "bvlshr", [IR_ASHR] = "bvashr", [TERM_EITHER] = "bvor",
};

/* Writes the operation at `width`, which is enough for the term and for each operand. */
static void write_operation(Writer *w, const Term *term, uint32_t width) {
    Text *out = &w->out;
    if (term->op == TERM_SUM) {
        write_sum(w, term, width);
    } else if (term->op == IR_SMIN || term->op == IR_SMAX) {
        for (uint32_t i = 0; i < term->count; i++) {
            text_add(out, i ? " (let ((m (let ((x" : " (let ((m");
            write_use(w, term->args[i], width);
            text_format(out, i ? ")) (ite (%s x m) x m))))" : "))",
                        term->op == IR_SMIN ? "bvslt" : "bvsgt");
        }
        text_add(out, " m");
        for (uint32_t i = 0; i < term->count; i++)
            text_char(out, ')');
    } else if (term->op == IR_SELECT) {
        text_add(out, " (ite (= #b1");
        for (uint32_t i = 0; i < term->count; i++) {
            write_use(w, term->args[i], i ? width : 1);
            text_add(out, i == 1 ? "" : ")");
        }
    } else if (term->op == TERM_LESS || term->op == TERM_ZERO) {
        text_add(out, term->op == TERM_LESS ? " (ite (bvslt" : " (ite (=");
        write_operands(w, term, width);
        if (term->op == TERM_ZERO)
            write_number(w, 0, width);
        text_format(out, ") (_ bv1 %u) (_ bv0 %u))", width, width);
    } else {
        bool is_cut = term->op == TERM_LOW, is_shift = term->op == TERM_SHIFT;
        text_format(out, " (%s", is_cut ? "bvand" : is_shift ? "bvashr" : spellings[term->op]);
        write_operands(w, term, width);
        if (is_cut || is_shift)
            write_number(w, is_cut ? low_bits(term->detail) : MIN(term->detail, width - 1), width);
        text_char(out, ')');
    }
}

/* Declares the function if need be, and returns its number. */
static uint32_t function_of(Writer *w, const Term *term) {
    VEC_EACH (known, w->functions)
        if (known->detail == term->detail && known->count == term->count &&
            width_of(known) == width_of(term))
            return known_index;
    text_format(&w->out, "(declare-fun f%u (", w->functions.count);
    for (uint32_t i = 0; i < term->count; i++)
        text_add(&w->out, "(_ BitVec 64)");
    text_format(&w->out, ") (_ BitVec %u))\n", width_of(term));
    VEC_PUSH(&w->arena, w->functions, term);
    return w->functions.count - 1;
}

/* Whether the term is written as a variable, of which only the range is known. */
static bool is_cut_off(Writer *w, const Term *term) {
    const Note *note = note_of(w, term);
    if (term->op == TERM_UNKNOWN)
        return note->sides == SHARED || !term->count || (term->count == 1 && term->high == 255);
    return note->sides == SHARED && !note->depth && term->op != TERM_SUM;
}

static void write_term(Writer *w, const Term *term) {
    uint32_t own = width_of(term), width = own, name = note_of(w, term)->name = ++w->names;
    bool is_variable = is_cut_off(w, term);
    if (is_variable) {
        text_format(&w->out, "(declare-const t%u (_ BitVec %u))\n", name, own);
    } else if (term->op == TERM_UNKNOWN) {
        uint32_t function = function_of(w, term);
        text_format(&w->out, "(define-fun t%u () (_ BitVec %u) (f%u", name, own, function);
        write_operands(w, term, 64);
        text_add(&w->out, "))\n");
    } else {
        for (uint32_t i = 0; i < term->count; i++)
            width = MAX(width, width_of(term->args[i]));
        text_format(&w->out, "(define-fun t%u () (_ BitVec %u) ((_ extract %u 0)", name, own,
                    own - 1);
        write_operation(w, term, width);
        text_add(&w->out, "))\n");
    }
    if (is_variable || term->op == TERM_UNKNOWN) {
        text_format(&w->out, "(assert (and (bvsge t%u", name);
        write_number(w, term->low, own);
        text_format(&w->out, ") (bvsle t%u", name);
        write_number(w, term->high, own);
        text_add(&w->out, ")))\n");
    }
}

static void mark_side(Writer *w, const Term *root, uint8_t side) {
    VEC_PUSH(&w->arena, w->stack, root);
    while (w->stack.count) {
        const Term *term = VEC_POP(w->stack);
        Note *note = note_of(w, term);
        for (uint32_t i = 0; !(note->sides & side) && i < term->count; i++)
            VEC_PUSH(&w->arena, w->stack, term->args[i]);
        note->sides |= side;
        w->work++;
    }
}

/* Hands `depth` down through the terms that are not shared, and one less through each that is. */
static void mark_depths(Writer *w, const Term *root, uint32_t depth) {
    note_of(w, root)->depth = depth;
    VEC_PUSH(&w->arena, w->stack, root);
    while (w->stack.count) {
        const Term *term = VEC_POP(w->stack);
        const Note *note = note_of(w, term);
        uint32_t below =
            note->depth - (note->sides == SHARED && term->op != TERM_SUM && depth != WHOLE);
        for (uint32_t i = 0; i < term->count; i++) {
            if (note_of(w, term->args[i])->depth >= below)
                continue;
            note_of(w, term->args[i])->depth = below;
            VEC_PUSH(&w->arena, w->stack, term->args[i]);
        }
    }
}

static void write_assertion(Writer *w, const Term *root, uint32_t depth, bool holds) {
    mark_depths(w, root, depth);
    VEC_PUSH(&w->arena, w->stack, root);
    while (w->stack.count) {
        const Term *term = VEC_LAST(w->stack);
        uint32_t height = w->stack.count;
        for (uint32_t i = 0; !note_of(w, term)->name && !is_cut_off(w, term) && i < term->count;
             i++)
            if (!note_of(w, term->args[i])->name)
                VEC_PUSH(&w->arena, w->stack, term->args[i]);
        if (w->stack.count > height)
            continue;
        w->stack.count--;
        if (!note_of(w, term)->name)
            write_term(w, term);
    }
    text_format(&w->out, "(assert (= #b%d", holds);
    write_use(w, root, 1);
    text_add(&w->out, "))\n");
}

static const char *write_goal(Writer *w, const Goal *goal, uint32_t depth) {
    w->stamp++;
    w->names = w->functions.count = 0;
    mark_side(w, goal->source, IN_SOURCE);
    mark_side(w, goal->target, IN_TARGET);
    text_add(&w->out, "(set-logic QF_UFBV)\n");
    write_assertion(w, goal->fault, depth, true);
    if (depth == WHOLE || goal->source == goal->excuse)
        write_assertion(w, goal->excuse, depth, false);
    text_add(&w->out, "(check-sat)\n(reset)\n");
    return text_finish(&w->out, &w->arena);
}

typedef struct {
    const char *text;
    uint32_t number;
} Question;

static bool same_question(const void *item, const void *key) {
    return strcmp(((const Question *)item)->text, key) == 0;
}

/* Keeps the goals that are not proved. Returns false if Z3 is missing. */
static bool ask(Writer *w, Goal *goals, uint32_t *count, uint32_t depth, uint32_t seconds) {
    Table questions = {0};
    Text script = {0}, answers = {0};
    uint32_t *numbers = NEW_ARRAY(&w->arena, uint32_t, *count), asked = 0, left = 0;
    for (uint32_t i = 0; i < *count && w->arena.total + w->work < 4 * (size_t)MOST_TEXT; i++) {
        const char *text = write_goal(w, &goals[i], depth);
        void **slot = table_slot(&w->arena, &questions, hash_bytes(0, text, strlen(text)),
                                 same_question, text);
        if (!*slot) {
            *slot = arena_copy(&w->arena, &(Question){text, ++asked}, sizeof(Question));
            text_add(&script, text);
        }
        numbers[i] = ((Question *)*slot)->number;
    }
    ToolStatus status = check_run_tool((const char *[]){"z3", "-smt2", "-in", "-memory:1000", NULL},
                                       &script, &answers, seconds);
    bool *proved = NEW_ARRAY(&w->arena, bool, asked + 1);
    const char *answer = text_finish(&answers, &w->arena);
    for (uint32_t number = 1; number <= asked && strchr(answer, '\n') && *answer != '('; number++) {
        proved[number] = strncmp(answer, "unsat\n", 6) == 0;
        answer = strchr(answer, '\n') + 1;
    }
    for (uint32_t i = 0; i < *count; i++)
        if (!proved[numbers[i]])
            goals[left++] = goals[i];
    *count = left;
    text_free(&script);
    return status != TOOL_MISSING;
}

SolverAnswer check_solve(Terms *t, Goal *goals, uint32_t count, uint32_t seconds) {
    Writer w = {0};
    w.notes = NEW_ARRAY(&w.arena, Note, t->count);
    bool found = ask(&w, goals, &count, SHARED_DEPTH, (seconds + 1) / 2);
    if (found && count)
        ask(&w, goals, &count, WHOLE, (seconds + 1) / 2);
    arena_free(&w.arena);
    return !found ? SOLVER_MISSING : count ? SOLVER_FAILED : SOLVER_PROVED;
}
