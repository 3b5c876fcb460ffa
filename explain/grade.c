/* Grades the answer to an exercise: a proof, and then each measure against its limit. */
#include "explain/grade.h"

#include <stdio.h>

#include "check/report.h"
#include "explain/report.h"
#include "ir/mask.h"

enum { INPUTS_TRIED = 200 }; /* They only serve to show what is wrong with a wrong answer. */

/* Measures. */

enum {
    INSTRUCTIONS,
    SHUFFLES,
    GENERAL_SHUFFLES,
    REDUCTIONS,
    ACCESSES,
    SCALAR_ACCESSES,
    LANE_BITS,
    CYCLES
};

static const struct {
    const char *name, *meaning;
} measures[] = {
    [INSTRUCTIONS] = {"instructions", "instructions of IR"},
    [SHUFFLES] = {"shuffles", "shuffles"},
    [GENERAL_SHUFFLES] = {"general-shuffles", "shuffles that are no permute and no blend"},
    [REDUCTIONS] = {"reductions", "calls of llvm.vector.reduce"},
    [ACCESSES] = {"accesses", "loads and stores"},
    [SCALAR_ACCESSES] = {"scalar-accesses", "loads and stores of one scalar"},
    [LANE_BITS] = {"lane-bits", "bits in the widest lane"},
    [CYCLES] = {"cycles", "cycles as machine code"},
};

static void count_instruction(double *amounts, const IrValue *inst) {
    amounts[INSTRUCTIONS]++;
    if (inst->op == IR_SHUFFLE) {
        uint32_t length = inst->type->lanes, n = inst->args[0]->type->lanes;
        amounts[SHUFFLES]++;
        amounts[GENERAL_SHUFFLES] += !ir_mask_reads_one_source(inst->mask, length, n) &&
                                     !ir_mask_is_select(inst->mask, length, n);
    }
    amounts[REDUCTIONS] += ir_op_is(inst->op, OP_REDUCES);
    amounts[ACCESSES] += ir_op_is(inst->op, OP_READS | OP_WRITES);
    if (inst->op == IR_LOAD || inst->op == IR_STORE)
        amounts[SCALAR_ACCESSES] += ir_data_type(inst)->lanes == 1;
    if (ir_is_vector(inst->type))
        amounts[LANE_BITS] = MAX(amounts[LANE_BITS], inst->type->bits);
}

static double measure(const IrFunction *fn, uint32_t which) {
    double amounts[COUNT(measures)] = {0};
    IR_EACH_BLOCK (block, fn)
        IR_EACH_INST (inst, block)
            count_instruction(amounts, inst);
    return which == CYCLES ? report_cycles(report_price(fn, NULL)) : amounts[which];
}

/* The terms. */

static void read_limit(Exercise *exercise, Diagnostics *diags, Span line, const char *name,
                       double most) {
    for (uint32_t which = 0; which < COUNT(measures); which++)
        if (strcmp(name, measures[which].name) == 0) {
            VEC_PUSH(&diags->source->arena, exercise->limits, (Limit){which, most});
            return;
        }
    diag_error(diags, line, "'%s' is no measure", name);
}

static void read_term(Exercise *exercise, Diagnostics *diags, Span line) {
    Arena *arena = &diags->source->arena;
    const char *text = arena_string(arena, diags->source->chars + line.start, line.length);
    char *word = arena_alloc(arena, line.length + 1);
    double most = 0;

    if (sscanf(text, "%*[;/] reference: %s", word) == 1) {
        exercise->reference = word;
    } else if (sscanf(text, "%*[;/] function: %s", word) == 1) {
        exercise->function = word;
    } else if (sscanf(text, "%*[;/] limit: %s", word) == 1) {
        /* NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): any number will do. */
        if (sscanf(text, "%*[;/] limit: %*s %lf", &most) == 1)
            read_limit(exercise, diags, line, word, most);
        else
            diag_error(diags, line, "expected a measure and a number, as in 'instructions 8'");
    }
}

bool grade_read_exercise(Exercise *exercise, Diagnostics *diags) {
    Source *source = diags->source;
    uint32_t last = source_line(source, (Span){source->length, 1});
    *exercise = (Exercise){0};
    for (uint32_t line = 1; line <= last; line++)
        read_term(exercise, diags, source_line_span(source, line));

    bool complete = exercise->reference && exercise->function && exercise->limits.count;
    if (!complete && !diags->error_count)
        diag_error(diags, (Span){0},
                   "an exercise needs the lines '; reference:', '; function:' and '; limit:'");
    return !diags->error_count;
}

/* The grade. */

static Grade grade_meaning(Input *reference, Input *answer, const char *name, Text *out) {
    CheckSession session = {
        .texts = {reference->bytes, answer->bytes},
        .names = {reference->source.path, answer->source.path},
        .compilation.options = {.function = name, .inputs = INPUTS_TRIED, .no_solver = true}};
    Verdict verdict = {VERDICT_SKIPPED, .why = "the checker cannot read it"};
    if (check_start(&session) && check_next(&session))
        verdict = session.verdicts.items[0];

    Grade grade = GRADE_NOT_YET;
    if (verdict.kind == VERDICT_PROVED) {
        text_add(out, "ok    proved to do what the reference does\n");
        grade = GRADE_PASSED;
    } else if (verdict.kind == VERDICT_WRONG) {
        text_format(out, "FAIL  wrong: %s\n", verdict.why);
        if (verdict.arguments)
            text_format(out, "      on the input%s\n", verdict.arguments);
        grade = GRADE_WRONG;
    } else {
        text_format(out, "FAIL  not proved: %s\n",
                    verdict.kind == VERDICT_TESTED ? "no test fails, but no proof was found"
                                                   : verdict.why);
    }

    check_end(&session);
    return grade;
}

Grade grade_answer(const Exercise *exercise, Input *reference, Input *answer, Text *out) {
    const IrGlobal *global = ir_find_global(&answer->module, exercise->function);
    if (!global || !global->body) {
        text_format(out, "FAIL  the answer does not define @%s\nnot passed\n", exercise->function);
        return GRADE_NOT_YET;
    }
    if (ir_has_op(global->body, IR_CALL)) { /* What a callee does would escape every measure. */
        text_format(out, "FAIL  @%s calls a function\nnot passed\n", exercise->function);
        return GRADE_NOT_YET;
    }

    Grade grade = grade_meaning(reference, answer, exercise->function, out);
    VEC_EACH (limit, exercise->limits) {
        double amount = measure(global->body, limit.measure);
        bool kept = amount <= limit.most;
        text_format(out, "%-6s%s: %g, at most %g\n", kept ? "ok" : "FAIL",
                    measures[limit.measure].meaning, amount, limit.most);
        if (!kept && grade == GRADE_PASSED)
            grade = GRADE_NOT_YET;
    }
    text_add(out, grade == GRADE_PASSED ? "passed\n" : "not passed\n");
    return grade;
}
