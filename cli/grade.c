/* slpc grade: does an answer meet the terms of an exercise? */
#include "explain/grade.h"

#include "cli/cli.h"

static bool load_exercise(Input *input, const char *path, Exercise *exercise) {
    if (!cli_read(path, &input->bytes))
        return false;
    source_open(&input->source, path, input->bytes.chars, (uint32_t)input->bytes.length);
    input->diags.source = &input->source;

    bool ok = grade_read_exercise(exercise, &input->diags);
    cli_report(input);
    return ok;
}

/* `name` as seen from the folder of `path`. */
static const char *beside(Arena *arena, const char *path, const char *name) {
    const char *slash = strrchr(path, '/');
    int folder_length = slash && *name != '/' ? (int)(slash + 1 - path) : 0;
    return arena_format(arena, "%.*s%s", folder_length, path, name);
}

static bool load_reference(Input *input, const char *path, const Exercise *exercise,
                           Options options) {
    options.pipeline.function = exercise->function;
    return cli_load_input(input, beside(options.arena, path, exercise->reference), &options);
}

static int grade(const Options *options) {
    static const int statuses[] = {[GRADE_PASSED] = STATUS_DONE,
                                   [GRADE_WRONG] = STATUS_DIFFERENT,
                                   [GRADE_NOT_YET] = STATUS_TOO_WEAK};
    const char *path = options->operands[0];
    Input terms = {0}, reference = {0}, answer = {0};
    Exercise exercise;
    Text out = {0};

    int status = STATUS_BAD_INPUT;
    if (load_exercise(&terms, path, &exercise) &&
        load_reference(&reference, path, &exercise, *options) &&
        cli_load_input(&answer, options->operands[options->operand_count - 1], options)) {
        Grade earned = grade_answer(&exercise, &reference, &answer, &out);
        if (cli_print(&out))
            status = statuses[earned];
    }

    pipeline_unload(&terms);
    pipeline_unload(&reference);
    pipeline_unload(&answer);
    return status;
}

const Command cli_grade_command = {
    .name = "grade",
    .operands = "EXERCISE [ANSWER]",
    .summary = "Grade the answer to an exercise of the tutorial",
    .details =
        "The answer, or else the exercise as you have edited it, must be proved right and\n"
        "keep the exercise's limits. Exits with 3 if it is wrong, and 4 if it falls short.\n",
    .example = "slpc grade examples/exercises/06-reorder.ir my-answer.ir",
    .options = "",
    .least_operands = 1,
    .most_operands = 2,
    .run = grade,
};
