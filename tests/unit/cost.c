/* The prices of single instructions. */
#include "tests/unit/support.h"
#include "x86/x86.h"

/* The cost of the instruction that `function` starts with. */
static int first_cost(const char *function) {
    IrModule module = {0};
    const IrFunction *fn = parse_ir(&module, function);
    X86Backend *backend = x86_new_backend(&module, NULL);
    const IrTarget *target = x86_target(backend);
    int cost = target->inst_cost(target, fn->blocks.items[0]->first);
    ck_assert_int_eq(target->inst_cost(target, fn->blocks.items[0]->first), cost);
    x86_free_backend(backend);
    ir_free_module(&module);
    return cost;
}

#define COST(type, op, right)                                                                \
    first_cost("define void @f(" type " %x, " type " %y) {\n%r = " op " " type " %x, " right \
               "\nret void\n}")

START_TEST(a_direct_operation_costs_one_for_each_register) {
    ck_assert_int_eq(COST("i32", "add", "%y"), COST_UNIT);
    ck_assert_int_eq(COST("<3 x i32>", "add", "%y"), COST_UNIT);
    ck_assert_int_eq(COST("<24 x i32>", "add", "%y"), 3 * COST_UNIT);
}
END_TEST

START_TEST(a_sequence_costs_its_instructions) {
    ck_assert_int_eq(COST("<32 x i8>", "lshr", "splat (i8 3)"), 2 * COST_UNIT);
    ck_assert_int_eq(COST("<4 x i64>", "icmp sgt", "%y"), COST_UNIT);
    ck_assert_int_eq(COST("<4 x i64>", "icmp ugt", "%y"), 3 * COST_UNIT);
}
END_TEST

START_TEST(a_constant_operand_counts) {
    ck_assert_int_eq(COST("<4 x i64>", "mul", "splat (i64 8)"), COST_UNIT);
    ck_assert_int_lt(COST("<4 x i64>", "mul", "splat (i64 1000)"), COST("<4 x i64>", "mul", "%y"));
}
END_TEST

START_TEST(an_operation_with_no_sequence_costs_more_than_its_scalars) {
    ck_assert_int_gt(COST("<4 x i64>", "udiv", "%y"), 4 * COST("i64", "udiv", "%y"));
}
END_TEST

SUITE(cost, a_direct_operation_costs_one_for_each_register, a_sequence_costs_its_instructions,
      a_constant_operand_counts, an_operation_with_no_sequence_costs_more_than_its_scalars)
