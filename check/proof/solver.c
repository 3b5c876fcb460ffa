/* Writes goals in SMT-LIB and runs Z3 on them.
 *
 * Each term is a signed bit vector, no wider than its range needs. The first round cuts off what
 * the two sides share, which leaves a small question, and mostly the same one for every lane.
 * Cutting can only make a claim stronger. The goals that fail are asked again in full. */
#include "check/proof/solver.h"

#include <stdlib.h>

#include "base/process.h"
#include "check/proof/meaning.h"

enum { SHARED_DEPTH = 2, WHOLE = 1 << 20, MOST_TEXT = 1 << 24, LEAD_SECONDS = 1 };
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
    uint32_t stamp;
    VEC(const Term *) stack;
    VEC(const Term *) functions; /* One use of each that is declared. */
    VEC(const Term *) written;   /* By name, less one. */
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
    VEC_PUSH(&w->arena, w->written, term);
    uint32_t own = width_of(term), width = own, name = note_of(w, term)->name = w->written.count;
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

static void write_terms(Writer *w, const Term *root, uint32_t depth) {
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
}

static void write_assertion(Writer *w, const Term *root, uint32_t depth, bool holds) {
    write_terms(w, root, depth);
    text_format(&w->out, "(assert (= #b%d", holds);
    write_use(w, root, 1);
    text_add(&w->out, "))\n");
}

static void write_goal(Writer *w, const Goal *goal, uint32_t depth) {
    w->stamp++;
    w->written.count = w->functions.count = 0;
    mark_side(w, goal->source, IN_SOURCE);
    mark_side(w, goal->target, IN_TARGET);
    text_add(&w->out, "(set-logic QF_UFBV)\n");
    write_assertion(w, goal->fault, depth, true);
    if (depth == WHOLE || goal->source == goal->excuse)
        write_assertion(w, goal->excuse, depth, false);
}

/* NULL if there is no Z3. */
static const char *run_solver(Writer *w, const Text *script, uint32_t seconds) {
    const char *argv[] = {"z3", "-smt2", "-in", "-memory:1000", NULL};
    Text said = {0};
    int status = process_run(&(Process){argv, script, &said, &said, .seconds = seconds});
    const char *answers = text_finish(&said, &w->arena);
    return status == PROCESS_NOT_FOUND ? NULL : answers;
}

typedef struct {
    const char *text, *answer;
} Question;

static bool same_question(const void *item, const void *key) {
    return strcmp(((const Question *)item)->text, key) == 0;
}

/* Keeps the goals that are not proved. Returns false if Z3 is missing. */
static bool ask(Writer *w, Goal *goals, uint32_t *count, uint32_t depth, uint32_t seconds) {
    Table questions = {0};
    Text script = {0};
    VEC(Question *) asked = {0}, of_goal = {0};
    for (uint32_t i = 0; i < *count && w->arena.total + w->work < 4 * (size_t)MOST_TEXT; i++) {
        write_goal(w, &goals[i], depth);
        text_add(&w->out, "(check-sat)\n(reset)\n");
        const char *text = text_finish(&w->out, &w->arena);
        void **slot = table_slot(&w->arena, &questions, hash_bytes(0, text, strlen(text)),
                                 same_question, text);
        if (!*slot) {
            *slot = arena_copy(&w->arena, &(Question){text, ""}, sizeof(Question));
            VEC_PUSH(&w->arena, asked, *slot);
            text_add(&script, text);
        }
        VEC_PUSH(&w->arena, of_goal, *slot);
    }

    const char *answer = run_solver(w, &script, seconds);
    text_free(&script);
    if (!answer)
        return false;

    VEC_EACH (question, asked) {
        if (!strchr(answer, '\n') || *answer == '(')
            break;
        question->answer = answer;
        answer = strchr(answer, '\n') + 1;
    }
    uint32_t left = 0;
    for (uint32_t i = 0; i < *count; i++) {
        answer = i < of_goal.count ? of_goal.items[i]->answer : "";
        goals[i].is_false = strncmp(answer, "sat\n", 4) == 0;
        if (strncmp(answer, "unsat\n", 6) != 0)
            goals[left++] = goals[i];
    }
    *count = left;
    return true;
}

bool check_solve(Terms *t, Goals *goals, uint32_t seconds) {
    Writer w = {0};
    w.notes = NEW_ARRAY(&w.arena, Note, t->count);
    bool found = ask(&w, goals->items, &goals->count, SHARED_DEPTH, (seconds + 1) / 2);
    if (found && goals->count)
        ask(&w, goals->items, &goals->count, WHOLE, (seconds + 1) / 2);
    arena_free(&w.arena);
    return found;
}

/* Leads. */

/* Whether the term is part of the input, and under which key a lead has it. */
static bool find_key(const Term *term, uint64_t *key) {
    *key = term->detail >> 8;
    if (!is_named(term, NAME_BYTE))
        return is_named(term, NAME_ARGUMENT);

    const Term *address = term->args[0];
    if (address->atom_count != 1 || !is_named(address->atoms[0], NAME_POINTER))
        return false;
    *key = region_home(address->atoms[0]->detail >> 8) + address->offset;
    return true;
}

/* Has Z3 print a line `=KEY`, and then the value in 64 bits. */
static void ask_value(Writer *w, const Term *term, uint64_t key) {
    text_format(&w->out, "(echo \"=%llu\")(eval", (unsigned long long)key);
    write_use(w, term, 64);
    text_add(&w->out, " :completion true)\n");
}

bool check_find_leads(Terms *t, Goals goals, uint32_t count_piece, Arena *arena, Leads *leads) {
    Writer w = {0};
    w.notes = NEW_ARRAY(&w.arena, Note, t->count);
    VEC_EACH (goal, goals) {
        write_goal(&w, &goal, WHOLE);
        if (goal.count)
            write_terms(&w, goal.count, WHOLE);
        text_add(&w.out, "(check-sat)\n");
        uint64_t key = 0;
        VEC_EACH (term, w.written)
            if (find_key(term, &key))
                ask_value(&w, term, key);
        if (goal.count)
            ask_value(&w, goal.count, count_piece);
        text_add(&w.out, "(reset)\n");
    }

    const char *answers = run_solver(&w, &w.out, LEAD_SECONDS);
    for (const char *line = answers; line && strchr(line, '\n'); line = strchr(line, '\n') + 1) {
        char *end = NULL;
        uint64_t key = strtoull(line + 1, &end, 10);
        if (strncmp(line, "sat\n", 4) == 0)
            VEC_PUSH(arena, *leads, {0});
        if (*line != '=' || strncmp(end, "\n#x", 3) != 0 || !leads->count)
            continue;
        uint64_t value = strtoull(end + 3, NULL, 16);
        table_put(arena, &VEC_LAST(*leads), key, arena_copy(arena, &value, sizeof value));
    }
    text_free(&w.out);
    arena_free(&w.arena);
    return answers;
}
