/* Calls each function of the library on the file that is its argument: first rightly, then wrongly,
 * and then with each allocation failing in turn. */
#include <assert.h>
#include <fenv.h>
#include <slpc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// NOLINTBEGIN(bugprone-reserved-identifier)
void *__libc_realloc(void *block, size_t size);
void *__libc_calloc(size_t count, size_t size);
void __libc_free(void *block);
// NOLINTEND(bugprone-reserved-identifier)

static long allowed = -1, live;

void *malloc(size_t size) {
    return realloc(NULL, size);
}

void *calloc(size_t count, size_t size) {
    live++;
    return __libc_calloc(count, size);
}

void *realloc(void *block, size_t size) {
    if (allowed == 0)
        return NULL;
    allowed -= allowed > 0;
    live += !block;
    return __libc_realloc(block, size);
}

void free(void *block) {
    live -= block != NULL;
    __libc_free(block);
}

static SlpcResult as_json(const char *text, size_t length, const SlpcOptions *options) {
    return slpc_explain(text, length, "json", options);
}

static SlpcResult as_verdicts(const char *text, size_t length, const SlpcOptions *options) {
    (void)options;
    SlpcOptions quick = {.inputs = 2, .no_native = true, .no_solver = true};
    return slpc_check(text, length, NULL, 0, "json", &quick);
}

static void expect(SlpcResult result, SlpcStatus status, const char *words) {
    assert(result.status == status);
    assert(strlen(result.output) == result.length);
    assert(strstr(result.length ? result.output : result.messages, words));
    slpc_free(&result);
}

int main(int argc, char **argv) {
    static char text[1 << 16];
    FILE *file = fopen(argv[argc - 1], "r");
    size_t length = fread(text, 1, sizeof text, file);
    fclose(file);

    expect(slpc_ir(text, length, NULL), SLPC_DONE, "<4 x ");
    expect(as_json(text, length, NULL), SLPC_DONE, "\"version\"");
    expect(slpc_ir("nonsense", 8, &(SlpcOptions){.name = "x"}), SLPC_BAD_INPUT, "x:1:1: error");
    expect(slpc_ir(text, length, &(SlpcOptions){.disable = "nope"}), SLPC_BAD_USAGE, "'nope'");
    expect(slpc_ir(text, length, &(SlpcOptions){.tune = "nope"}), SLPC_BAD_USAGE, "'nope'");
    expect(slpc_explain(text, length, "nope", NULL), SLPC_BAD_USAGE, "'nope'");

    const char *one = "define i8 @f() {\n ret i8 1\n}", *two = "define i8 @f() {\n ret i8 2\n}";
    expect(slpc_check(text, length, NULL, 0, "text", NULL), SLPC_DONE, ": proved");
    expect(slpc_check(one, strlen(one), two, strlen(two), "text", NULL), SLPC_DIFFERENT, "wrong");

    /* The program's rounding neither reaches constant folding, nor is lost. */
    const char *sum = "define double @f() {\n %r = fadd double 1.0, 1.0e-30\n ret double %r\n}";
    fesetround(FE_UPWARD);
    expect(slpc_ir(sum, strlen(sum), NULL), SLPC_DONE, "ret double 1.0");
    assert(fegetround() == FE_UPWARD);

    SlpcResult (*const functions[])(const char *, size_t, const SlpcOptions *) = {
        slpc_assembly, slpc_ir, as_json, as_verdicts};
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++) {
        SlpcStatus status = SLPC_OUT_OF_MEMORY;
        long budget = 0;
        while (status == SLPC_OUT_OF_MEMORY) {
            long before = live;
            allowed = budget++;
            SlpcResult result = functions[i](text, length, NULL);
            allowed = -1;
            status = result.status;
            slpc_free(&result);
            assert(live == before);
        }
        assert(status == SLPC_DONE && budget > 10);
    }
    return 0;
}
