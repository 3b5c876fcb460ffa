/* The allocation checker finds planted faults, and prices follow the processor's bottlenecks. */
#include "tests/unit/support.h"
#include "x86/machine/code.h"

static const char *const swapping_loop = "declare void @g()\n"
                                         "define i32 @f(i32 %a, i32 %b, i32 %n) {\n"
                                         "entry: br label %body\n"
                                         "body:\n"
                                         "  %x = phi i32 [ %a, %entry ], [ %y, %body ]\n"
                                         "  %y = phi i32 [ %b, %entry ], [ %z, %body ]\n"
                                         "  call void @g()\n"
                                         "  %z = udiv i32 %x, %y\n"
                                         "  %more = icmp ult i32 %z, %n\n"
                                         "  br i1 %more, label %body, label %exit\n"
                                         "exit: ret i32 %x\n"
                                         "}";

static bool passes_check(const X86Function *fn) {
    Text why = {0};
    bool passes = x86_check_allocation(fn, &why);
    ck_assert(passes == !why.length);
    text_free(&why);
    return passes;
}

START_TEST(the_checker_misses_no_dropped_copy_or_wrong_register) {
    IrModule module = {0};
    IrFunction *ir = parse_ir(&module, swapping_loop);
    X86Backend *backend = x86_new_backend(&module, NULL);
    ck_assert(x86_legalize_vectors(ir, NULL));
    X86Function *fn = x86_select(backend, ir, NULL);
    x86_optimize(fn);
    x86_allocate(fn);
    uint32_t faults = 0;
    VEC_EACH (block, fn->blocks) {
        X86_EACH_INST (inst, block) {
            if (inst->is_copy) {
                x86_remove(inst);
                ck_assert(!passes_check(fn));
                x86_insert(block, inst->next, inst);
                faults++;
            } else if (inst->op != X86_PHI && inst->uses[USE_B]) {
                SWAP(inst->uses_at[USE_A], inst->uses_at[USE_B]);
                ck_assert(!passes_check(fn));
                SWAP(inst->uses_at[USE_A], inst->uses_at[USE_B]);
                faults++;
            }
            ck_assert(passes_check(fn));
        }
    }
    ck_assert_uint_ge(faults, 6);
    x86_free_function(fn);
    x86_free_backend(backend);
    ir_free_module(&module);
}
END_TEST

/* In cycles, for a loop of 1000 trips that computes %y from the last trip's %x and a loaded %v. */
static double cycles_per_trip(const char *body) {
    IrModule module = {0};
    const char *text = arena_format(&module.arena,
                                    "define float @f(ptr %%p) {\n"
                                    "entry: br label %%body\n"
                                    "body:\n"
                                    "  %%i = phi i64 [ 0, %%entry ], [ %%next, %%body ]\n"
                                    "  %%x = phi float [ 0.0, %%entry ], [ %%y, %%body ]\n"
                                    "  %%v = load volatile float, ptr %%p\n"
                                    "  %s\n"
                                    "  %%next = add i64 %%i, 1\n"
                                    "  %%more = icmp ult i64 %%next, 1000\n"
                                    "  br i1 %%more, label %%body, label %%exit\n"
                                    "exit: ret float %%y\n"
                                    "}",
                                    body);
    IrFunction *fn = parse_ir(&module, text);
    X86Backend *backend = x86_new_backend(&module, NULL);
    int64_t price = x86_target(backend)->price(x86_target(backend), fn, false);
    x86_free_backend(backend);
    ir_free_module(&module);
    return (double)price / (4 * COST_UNIT) / 1000;
}

START_TEST(a_loop_is_as_slow_as_its_recurrence) {
    ck_assert_double_eq_tol(cycles_per_trip("%y = fadd float %x, %v"), 4, 0.5);
    ck_assert_double_eq_tol(cycles_per_trip("%t = fmul float %x, %v %y = fadd float %t, %v"), 8,
                            0.5);
    ck_assert_double_lt(cycles_per_trip("%t = fmul float %v, %v %y = fadd float %t, %v"), 2.5);
}
END_TEST

START_TEST(the_divider_is_a_bottleneck) {
    const char *body = "%t = fdiv float 1.0, %v %u = fdiv float %t, %v %y = fadd float %x, %u";
    ck_assert_double_eq_tol(cycles_per_trip(body), 6.5, 1);
}
END_TEST

SUITE(backend, the_checker_misses_no_dropped_copy_or_wrong_register,
      a_loop_is_as_slow_as_its_recurrence, the_divider_is_a_bottleneck)
