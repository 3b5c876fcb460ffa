/* Checks a function: by testing first, which finds nearly every fault and can show it, then by
 * proof.
 *
 * The target is right if it refines the source. Where the source has undefined behaviour anything
 * goes, and where it leaves a value open any value will do. */
#include "check/check.h"

#include <math.h>

#include "check/input.h"

enum {
    BATCH = 128,
    STEPS_PER_RUN = 1 << 19,
    STEPS_PER_INPUT = 1 << 13, /* On average, so that a slow function gets fewer inputs. */
    ATTEMPTS_PER_INPUT = 4,
    LEAST_ATTEMPTS = 48,
};

typedef struct {
    Checker *checker;
    IrFunction *source, *target;
    Inventor inventor;
    uint64_t steps;
    uint32_t attempts;  /* Inputs that were tried. */
    uint32_t completed; /* Those on which the source returned. */
    Verdict verdict;
    /* The inputs that wait for the native code, and what the source made of them. */
    Arena arena;
    RunInput inputs[BATCH];
    Run expected[BATCH];
    uint32_t count;
} Tester;

/* Comparing two runs. */

static bool refines(Lane source, Lane target, uint32_t bits) {
    if (source.certainty > ANY_SIGN)
        return true;
    if (target.certainty == POISON || source.certainty == EXACT)
        return target.certainty != POISON && source.bits == target.bits;
    double number = check_float_value(target.bits, bits);
    return isnan(check_float_value(source.bits, bits)) ? isnan(number) : number == 0;
}

static void print_difference(Text *why, const char *side, Piece type, Lane source, Lane target) {
    target.certainty = target.certainty == POISON ? POISON : EXACT;
    text_add(why, " is ");
    check_print_lane(why, type, target);
    text_format(why, " in the %s but ", side);
    check_print_lane(why, type, source);
    text_add(why, " in the source");
}

/* The first address at which `actual` is wrong, or 0. */
static uint64_t find_wrong_byte(const Object *object, const Run *actual) {
    const Object *twin = check_object_at(actual, object->start);
    if (object->global && object->global->constant)
        return 0;
    for (uint64_t i = 0; i < object->size; i++) {
        const Cell *cell = &object->cells[i];
        uint64_t address = object->start + i, size = MAX(cell->float_size, 1);
        if (!(cell->marks & CELL_FILLED) || i + size > object->size)
            continue;
        bool has_cells =
            twin && address >= twin->start && address + size <= twin->start + twin->size;
        Lane source = check_read_cells(cell, size), target = {0, LOOSE};
        if (has_cells)
            target = check_read_cells(twin->cells + (address - twin->start), size);
        if (!refines(source, target, 8 * size))
            return address;
    }
    return 0;
}

static bool runs_agree(const Tester *t, uint32_t index, const Run *actual, const char *side,
                       Text *why) {
    const Run *expected = &t->expected[index];
    Pieces pieces = check_pieces(expected->program, t->source->signature->result.type);
    VEC_EACH (piece, pieces) {
        Lane source = expected->result[piece_index], target = actual->result[piece_index];
        if (refines(source, target, piece.bits))
            continue;
        if (pieces.count > 1)
            text_format(why, "lane %u of ", piece_index);
        text_add(why, "the result");
        print_difference(why, side, piece, source, target);
        return false;
    }
    VEC_EACH (object, expected->objects) {
        uint64_t address = find_wrong_byte(object, actual);
        if (!address)
            continue;
        Buffer used = check_used_part(expected->arena, object);
        Piece type = check_shown_element(&used);
        uint32_t size = type.bits / 8;
        address -= (address - used.address) % size;
        check_print_place(why, expected->program, t->source, &t->inputs[index], address, size);
        print_difference(why, side, type, check_peek(expected, address, size),
                         check_peek(actual, address, size));
        return false;
    }
    return true;
}

/* Whether the run has effects, but leaves them all open. */
static bool says_nothing(const Run *run, uint32_t result_count) {
    bool open = result_count;
    for (uint32_t i = 0; i < result_count; i++)
        if (run->result[i].certainty <= ANY_SIGN)
            return false;
    VEC_EACH (object, run->objects)
        for (const Cell *cell = object->cells; cell < object->cells + object->size; cell++) {
            if ((cell->marks & CELL_WRITTEN) && cell->certainty <= ANY_SIGN)
                return false;
            open |= cell->marks & CELL_WRITTEN;
        }
    return open;
}

/* Testing. */

static void condemn(Tester *t, uint32_t index, Text *why, const IrValue *where) {
    Program *program = &t->checker->source;
    Text arguments = {0};
    t->verdict.kind = VERDICT_WRONG, t->verdict.where = where;
    t->verdict.why = text_finish(why, &program->arena);
    bool with_alignment = strstr(t->verdict.why, "aligned");
    check_print_input(&arguments, program, t->source, &t->inputs[index], with_alignment);
    t->verdict.arguments = text_finish(&arguments, &program->arena);
}

static void set_aside(Tester *t, const char *side, const Run *run, const IrValue *where) {
    /* What the interpreter lacks tells more than how some random input went wrong. */
    if (t->verdict.why && run->outcome != RUN_UNSUPPORTED)
        return;
    t->verdict.why = arena_format(&t->checker->source.arena, "%s%s %s",
                                  run->outcome == RUN_UNSUPPORTED ? "" : "on each input tried, ",
                                  side, run->why);
    t->verdict.where = where;
}

static void try_input(Tester *t) {
    Checker *checker = t->checker;
    RunInput *input = &t->inputs[t->count];
    Run *expected = &t->expected[t->count];
    uint64_t limit = STEPS_PER_RUN + 64 * (uint64_t)t->source->value_count;
    Run probe = *expected =
        (Run){.program = &checker->source, .arena = &t->arena, .step_limit = limit};
    bool valid = check_invent_input(&t->inventor, t->attempts++, &probe, input);
    valid = valid && check_run(expected, t->source, input);
    t->steps += probe.steps + expected->steps;
    if (!valid) {
        const Run *failed = probe.why ? &probe : expected;
        set_aside(t, "it", failed, failed->where);
        return;
    }
    Run actual = {.program = &checker->target, .arena = &t->arena, .reference = expected};
    actual.step_limit = limit + 256 * expected->steps;
    Text why = {0};
    if (check_run(&actual, t->target, input)) {
        runs_agree(t, t->count, &actual, "output", &why);
    } else if (actual.outcome == RUN_UNSUPPORTED) {
        set_aside(t, "the output", &actual, NULL);
        return;
    } else {
        text_format(&why, "the output %s", actual.why);
    }
    if (why.length) {
        condemn(t, t->count, &why, actual.why ? actual.where : NULL);
        return;
    }
    t->count++, t->completed++;
    t->verdict.inputs +=
        !says_nothing(expected, check_routine(&checker->source, t->source)->result_pieces.count);
}

static bool judge_native(void *context, uint32_t index, const Run *after, Text *why) {
    return runs_agree(context, index, after, "native code", why);
}

static void finish_batch(Tester *t) {
    Checker *checker = t->checker;
    if (checker->native.library && t->count && t->verdict.kind != VERDICT_WRONG) {
        Text why = {0};
        int64_t index = check_call_natively(&checker->native, &checker->source, t->source,
                                            t->inputs, t->count, judge_native, t, &why);
        t->verdict.ran_natively = index >= 0;
        if (index >= 0 && index < t->count)
            condemn(t, index, &why, NULL);
        text_free(&why);
    }
    arena_free(&t->arena);
    t->count = 0;
}

static void test(Tester *t) {
    uint64_t wanted = t->checker->inputs;
    uint64_t most_steps = wanted * STEPS_PER_INPUT + STEPS_PER_RUN;
    while (t->verdict.kind != VERDICT_WRONG && t->verdict.inputs < wanted &&
           t->attempts < MAX(wanted * ATTEMPTS_PER_INPUT, LEAST_ATTEMPTS) &&
           (t->steps < most_steps || t->attempts < 8)) {
        try_input(t);
        if (t->count == BATCH || t->arena.total > 1 << 24)
            finish_batch(t);
    }
    finish_batch(t);
}

static bool same_type(Arena *arena, const IrType *a, const IrType *b) {
    return strcmp(ir_type_name(arena, a), ir_type_name(arena, b)) == 0;
}

static bool same_signature(Arena *arena, const IrSignature *a, const IrSignature *b) {
    bool same =
        a->param_count == b->param_count && same_type(arena, a->result.type, b->result.type);
    for (uint32_t i = 0; same && i < a->param_count; i++)
        same = same_type(arena, a->params[i].type, b->params[i].type);
    return same;
}

/* Tests and proofs both take their inputs from the source's attributes, and so would miss these. */
static const char *find_new_assumption(const IrSignature *source, const IrSignature *target) {
    enum { EXTENDS = ATTR_ZEROEXT | ATTR_SIGNEXT };
    for (uint32_t i = 0; i < source->param_count; i++) {
        const IrParam *a = &source->params[i], *b = &target->params[i];
        if (b->attributes & ~a->attributes & ATTR_NOALIAS)
            return "only the output marks a parameter noalias";
        if (MAX(b->align, 1) > MAX(a->align, 1) || b->dereferenceable > a->dereferenceable)
            return "the output gives a parameter a greater align or dereferenceable";
        if ((b->attributes & ~a->attributes & EXTENDS) ||
            ((a->attributes ^ b->attributes) & ATTR_BYVAL))
            return "the output takes a parameter with another zeroext, signext or byval";
    }
    return source->result.attributes & ~target->result.attributes & EXTENDS
               ? "the output does not extend its result as the source does"
               : NULL;
}

Verdict check_function(Checker *checker, IrFunction *fn) {
    const IrGlobal *twin = ir_find_global(checker->target.module, fn->global->name);
    if (!twin || !twin->body)
        return (Verdict){VERDICT_SKIPPED, .why = "the other file does not define it"};
    if (!same_signature(&checker->source.arena, fn->signature, twin->signature))
        return (Verdict){VERDICT_WRONG, .why = "its parameters or its result have other types"};
    const char *assumption = find_new_assumption(fn->signature, twin->signature);
    if (assumption)
        return (Verdict){VERDICT_WRONG, .why = assumption};
    if (!checker->inputs)
        return (Verdict){checker->prove && check_prove(checker, fn, twin->body) ? VERDICT_PROVED
                                                                                : VERDICT_SKIPPED,
                         .why = "no proof was found"};
    Tester t = {checker, fn, twin->body, .verdict.kind = VERDICT_TESTED};
    check_routine(&checker->source, fn);
    t.inventor = check_new_inventor(&checker->source, fn);
    test(&t);
    if (t.verdict.kind == VERDICT_WRONG)
        return t.verdict;
    if (t.completed && !t.verdict.inputs)
        t.verdict.why = "on each input tried, its results are poison or left open",
        t.verdict.where = NULL;
    if (t.completed && checker->prove && check_prove(checker, fn, twin->body))
        t.verdict.kind = VERDICT_PROVED;
    else if (!t.verdict.inputs)
        t.verdict.kind = VERDICT_SKIPPED;
    return t.verdict;
}
