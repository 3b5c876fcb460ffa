/* What the unit tests share. */
#ifndef TESTS_UNIT_SUPPORT_H
#define TESTS_UNIT_SUPPORT_H

#include <check.h>

#include "ir/ir.h"

/* Defines NAME_suite with the tests given. */
#define SUITE(name, ...)                               \
    Suite *name##_suite(void) {                        \
        const TTest *tests[] = {__VA_ARGS__};          \
        return make_suite(#name, tests, COUNT(tests)); \
    }
Suite *make_suite(const char *name, const TTest *const *tests, size_t count);

/* Fills an empty module from IR that must be valid, and returns its last function. */
IrFunction *parse_ir(IrModule *module, const char *text);

#endif
