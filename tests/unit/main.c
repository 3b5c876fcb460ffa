/* Runs the suites that tests/meson.build lists. CK_RUN_SUITE=NAME picks one. */
#include <stdlib.h>

#include "tests/unit/support.h"

#define X(name) Suite *name##_suite(void);
SUITES
#undef X

int main(void) {
    setenv("CK_DEFAULT_TIMEOUT", "600", false); /* A slow machine must not fail a test. */
    SRunner *runner = srunner_create(NULL);
#define X(name) srunner_add_suite(runner, name##_suite());
    SUITES
#undef X
    srunner_run_all(runner, CK_ENV);
    bool passed = srunner_ntests_run(runner) && !srunner_ntests_failed(runner);
    srunner_free(runner);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
