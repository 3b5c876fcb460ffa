/* The evaluator at the edges: where results wrap, round, turn to poison or are undefined. */
#include "ir/transform/evaluate.h"
#include "tests/unit/support.h"

enum { POISON = 0xbad, UNDEFINED = 0xdead };

static const struct {
    const char *type, *code;
    uint64_t result;
} cases[] = {
    {"i8", "add i8 127, 1", 128},
    {"i8", "add nsw i8 127, 1", POISON},
    {"i8", "sub nuw i8 1, 2", POISON},
    {"i64", "mul nuw i64 -1, -1", POISON},
    {"i64", "mul nsw i64 -1, -1", 1},
    {"i8", "shl nsw i8 -1, 7", 128},
    {"i8", "shl nsw i8 1, 7", POISON},
    {"i8", "lshr i8 1, 8", POISON},
    {"i8", "ashr exact i8 -3, 1", POISON},
    {"i8", "srem i8 -7, 2", 255},
    {"i8", "sdiv i8 -128, -1", UNDEFINED},
    {"i8", "udiv i8 1, poison", UNDEFINED},
    {"i8", "or disjoint i8 3, 1", POISON},
    {"i8", "select i1 true, i8 4, i8 poison", 4},
    {"i8", "trunc nsw i16 128 to i8", POISON},
    {"i5", "call i5 @llvm.fshl.i5(i5 1, i5 16, i5 6)", 3},
    {"i8", "call i8 @llvm.ssub.sat.i8(i8 -100, i8 100)", 128},
    {"i8", "call i8 @llvm.cttz.i8(i8 0, i1 false)", 8},
    {"i8", "call i8 @llvm.abs.i8(i8 -128, i1 true)", POISON},
    {"i8", "fptoui float -0.5 to i8", 0},
    {"i8", "fptosi float 128.0 to i8", POISON},
    {"i1", "fcmp une float 0x7FF8000000000000, 1.0", 1},
    {"float", "fdiv ninf float 1.0, 0.0", POISON},
    {"float", "call float @llvm.minimum.f32(float 0.0, float -0.0)", 0x80000000},
    /* 2^60 + 2^36 + 1 would round down by way of a double. */
    {"float", "uitofp i64 1152921573326323713 to float", 0x5d800001},
};

START_TEST(edge_cases_have_their_results) {
    for (size_t i = 0; i < COUNT(cases); i++) {
        IrModule module = {0};
        Arena arena = {0};
        const char *text = arena_format(&arena, "define %s @f() {\n %%r = %s\n ret %s %%r\n}",
                                        cases[i].type, cases[i].code, cases[i].type);
        const IrValue *inst = parse_ir(&module, text)->blocks.items[0]->first;
        IrNumber args[3], result = {UNDEFINED, false};
        for (uint32_t n = 0; n < inst->arg_count; n++)
            args[n] = (IrNumber){inst->args[n]->bits, inst->args[n]->op == IR_POISON};
        IrOperation operation = ir_operation_of(inst);
        IrFoldStatus status = ir_evaluate(&operation, args, &result);
        ck_assert_int_eq(status, cases[i].result == UNDEFINED ? FOLD_UNDEFINED : FOLD_DONE);
        ck_assert_msg((result.poison ? POISON : result.bits) == cases[i].result, "%s",
                      cases[i].code);
        ir_free_module(&module);
        arena_free(&arena);
    }
}
END_TEST

START_TEST(each_lanewise_opcode_has_a_meaning) {
    for (int op = 0; op < IR_OP_COUNT; op++)
        if (ir_op_is(op, OP_LANEWISE) && !ir_op_is(op, OP_IDIOM))
            ck_assert_msg(ir_can_evaluate(op), "%s has no meaning", ir_op_info[op].spelling);
}
END_TEST

SUITE(evaluate, edge_cases_have_their_results, each_lanewise_opcode_has_a_meaning)
