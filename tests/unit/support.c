/* The helpers of support.h. */
#include "tests/unit/support.h"

#include "frontend/frontend.h"

Suite *make_suite(const char *name, const TTest *const *tests, size_t count) {
    Suite *suite = suite_create(name);
    TCase *all = tcase_create(name);
    for (size_t i = 0; i < count; i++)
        tcase_add_test(all, tests[i]);
    suite_add_tcase(suite, all);
    return suite;
}

IrFunction *parse_ir(IrModule *module, const char *text) {
    Source source;
    source_open(&source, "test.ir", text, (uint32_t)strlen(text));
    Diagnostics diags = {.source = &source};
    bool ok = frontend_parse(module, &diags, NULL);
    ck_assert_msg(ok, "%.*s", (int)diags.text.length, diags.text.chars);
    arena_free(&source.arena);
    IrFunction *last = NULL;
    VEC_EACH (global, module->globals)
        last = global->body ? global->body : last;
    return last;
}
