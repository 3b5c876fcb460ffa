/* Each idiom's expansion against the arithmetic that it names, and the range of each operation
 * against every result that it can have. Both by exhaustion, on narrow lanes. */
#include "ir/transform/expand.h"

#include <stdlib.h>

#include "base/bits.h"
#include "ir/analysis/range.h"
#include "ir/transform/evaluate.h"
#include "ir/transform/rewrite.h"
#include "tests/unit/support.h"

enum { BITS = 4, VALUES = 1 << BITS };

/* The parameters of `f` have the lanes in `inputs`. */
typedef struct {
    IrModule module;
    IrBuilder b;
    uint64_t inputs[2][16];
} Bench;

static void start(Bench *bench, const char *type) {
    *bench = (Bench){0};
    const char *text = arena_format(&bench->module.arena,
                                    "define void @f(%s %%x, %s %%y) {\n ret void\n}", type, type);
    IrFunction *fn = parse_ir(&bench->module, text);
    bench->b = ir_builder_before(fn, fn->blocks.items[0]->last);
}

/* An expansion uses a value many times, so each is remembered, by its id. */
typedef struct {
    const IrValue *value;
    uint32_t lane;
    IrNumber number;
} Known;
enum { MOST_KNOWN = 32 };

static IrNumber evaluate(const Bench *bench, Known *all, const IrValue *value, uint32_t lane) {
    if (value->op == IR_PARAM)
        return (IrNumber){.bits = bench->inputs[value->index][lane]};
    if (value->op == IR_SHUFFLE)
        return evaluate(bench, all, value->args[0], (uint32_t)value->mask[lane]);
    if (value->op == IR_ELEMENTS)
        value = value->args[lane];
    if (ir_is_constant(value))
        return (IrNumber){value->bits, value->op == IR_POISON};
    Known *known = &all[value->id % MOST_KNOWN];
    if (known->value == value && known->lane == lane)
        return known->number;

    IrNumber args[3], result = {0};
    for (uint32_t i = 0; i < value->arg_count; i++)
        args[i] = evaluate(bench, all, value->args[i], lane);
    IrOperation operation = ir_operation_of(value);
    result.poison |= ir_evaluate(&operation, args, &result) != FOLD_DONE;
    *known = (Known){value, lane, result};
    return result;
}

static IrNumber lane_of(const Bench *bench, const IrValue *value, uint32_t lane) {
    return evaluate(bench, (Known[MOST_KNOWN]){0}, value, lane);
}

/* The expansion of an idiom of the parameters. */
static IrValue *expand(Bench *bench, IrOp op, uint32_t arg_count) {
    IrValue idiom = {.op = op,
                     .type = ir_int_vector(&bench->module, 8, 1),
                     .args = bench->b.fn->params,
                     .arg_count = arg_count};
    return ir_expand(&bench->b, &idiom);
}

static int64_t clamp(int64_t number, int64_t least, int64_t most) {
    return MIN(MAX(number, least), most);
}

static int64_t moved_bits(int64_t x, int64_t marks, bool gathers) {
    int64_t result = 0;
    for (int bit = 0, rank = 0; bit < 8; bit++)
        if (marks >> bit & 1) {
            result |= gathers ? (x >> bit & 1) << rank : (x >> rank & 1) << bit;
            rank++;
        }
    return result;
}

static int64_t meaning(IrOp op, int64_t ux, int64_t uy) {
    int64_t x = sign_extend((uint64_t)ux, 8), y = sign_extend((uint64_t)uy, 8);
    switch (op) {
    case IR_AVERAGE: return (ux + uy + 1) / 2;
    case IR_SMUL_HIGH: return x * y >> 8;
    case IR_UMUL_HIGH: return ux * uy >> 8;
    case IR_MUL_ROUND: return (x * y + 64) >> 7;
    case IR_APPLY_SIGN: return y < 0 ? -x : y > 0 ? x : 0;
    case IR_SNARROW: return clamp(x, -8, 7) & 15;
    case IR_UNARROW: return clamp(x, 0, 15);
    case IR_DOT_WORDS: return (x * y + (int64_t)-128 * 127) & 0xffff;
    case IR_DOT_BYTES: return clamp(ux * y + (int64_t)128 * 127, -32768, 32767) & 0xffff;
    case IR_GATHER_BITS:
    case IR_SCATTER_BITS: return moved_bits(ux, uy, op == IR_GATHER_BITS);
    case IR_SUM_GROUPS: return ux + 7 * (int64_t)128;
    case IR_OR_GROUPS: return ux | 128;
    case IR_SUM_DIFFS: return llabs(ux - uy) + 7;
    default: ck_abort_msg("%s has no meaning here", ir_op_info[op].spelling);
    }
}

START_TEST(idioms_mean_what_they_say) {
    for (int op = 0; op < IR_OP_COUNT; op++) {
        if (!ir_op_is(op, OP_IDIOM) || op == IR_LOOKUP)
            continue;
        Bench bench;
        start(&bench, "<8 x i8>");
        IrValue *plain = expand(&bench, op, op == IR_SNARROW || op == IR_UNARROW ? 1 : 2);
        for (int lane = 1; lane < 8; lane++)
            bench.inputs[0][lane] = 128, bench.inputs[1][lane] = 127;
        uint32_t wrong = 0;
        for (uint32_t both = 0; both < 1 << 16; both++) {
            bench.inputs[0][0] = both & 255, bench.inputs[1][0] = both >> 8;
            uint64_t expected = (uint64_t)meaning(op, both & 255, both >> 8);
            IrNumber found = lane_of(&bench, plain, 0);
            wrong += found.poison || found.bits != (expected & low_bits(plain->type->bits));
        }
        ck_assert_msg(!wrong, "%s is wrong", ir_op_info[op].spelling);
        ir_free_module(&bench.module);
    }
}
END_TEST

START_TEST(lookup_picks_an_entry) {
    Bench bench;
    start(&bench, "<16 x i8>");
    IrValue *plain = expand(&bench, IR_LOOKUP, 2);
    for (uint32_t i = 0; i < 16; i++)
        bench.inputs[0][i] = 100 + i, bench.inputs[1][i] = 16 - i;
    ck_assert(lane_of(&bench, plain, 0).poison);
    for (uint32_t i = 1; i < 16; i++)
        ck_assert_uint_eq(lane_of(&bench, plain, i).bits, 116 - i);
    ir_free_module(&bench.module);
}
END_TEST

static bool holds(IrRange range, uint64_t word, uint32_t bits) {
    int64_t number = sign_extend(word, bits);
    return !(word & range.zeros) && !(~word & range.ones) && range.umin <= word &&
           word <= range.umax && range.smin <= number && number <= range.smax;
}

/* Gives `inst` operands with random ranges, and tries each pair of numbers in them. */
static bool range_covers_results(Bench *bench, IrValue *inst, const IrValue *plain, uint64_t seed) {
    IrRanges ranges = {.arena = &bench->b.fn->arena};
    IrRange given[2];
    const IrType *type = bench->b.fn->params[0]->type;
    for (uint32_t i = 0; i < 2; i++, seed >>= 2 * BITS) {
        IrValue *ends[] = {ir_const(&bench->module, type->lane, seed),
                           ir_const(&bench->module, type->lane, seed >> BITS)};
        IrValue *constant = ir_const_elements(&bench->module, type, ends);
        given[i] = ir_range(&ranges, constant);
        if (i < inst->arg_count)
            inst->args[i] = constant;
    }
    IrRange range = ir_range(&ranges, inst);
    for (uint32_t both = 0; both < VALUES * VALUES; both++) {
        uint64_t x = both % VALUES, y = both / VALUES;
        /* A dot product knows its constant weights one by one, so its own two lanes vary instead.
         */
        bool dot = inst->op == IR_DOT_WORDS || inst->op == IR_DOT_BYTES;
        if (!holds(given[0], x, BITS) || !holds(given[!dot], y, BITS))
            continue;
        for (uint32_t lane = 0; lane < 2; lane++) {
            bench->inputs[0][lane] = dot && lane ? y : x;
            bench->inputs[1][lane] = dot ? inst->args[1]->args[lane]->bits : y;
        }
        IrNumber result = lane_of(bench, plain, 0);
        if (!result.poison && !holds(range, result.bits, inst->type->bits))
            return false;
    }
    return true;
}

START_TEST(ranges_cover_every_result) {
    static const uint32_t flags[] = {0, FLAG_NSW, FLAG_NUW};
    for (int op = 0; op < IR_OP_COUNT; op++) {
        bool dot = op == IR_DOT_WORDS || op == IR_DOT_BYTES;
        bool halves = op == IR_TRUNC || op == IR_SNARROW || op == IR_UNARROW;
        bool doubles = dot || op == IR_ZEXT || op == IR_SEXT;
        const char *signature = ir_op_info[op].signature;
        if (!ir_op_is(op, OP_INT) ||
            !(halves || doubles || !strcmp(signature, "T:T") || !strcmp(signature, "T:TT")) ||
            op == IR_BSWAP)
            continue;
        Bench bench;
        start(&bench, "<2 x i4>");
        IrFunction *fn = bench.b.fn;
        uint32_t count = dot || strlen(signature) == 4 ? 2 : 1;
        const IrType *type =
            ir_with_int_bits(&bench.module, fn->params[0]->type, (BITS << doubles) >> halves);
        IrValue *inst = ir_new_inst(fn, op, type, fn->params, count);
        IrValue *plain =
            ir_op_is(op, OP_IDIOM) ? expand(&bench, op, count) : ir_copy_inst(fn, inst);
        for (uint64_t round = 0; round < 3000; round++) {
            if (op == IR_ADD || op == IR_SUB || op == IR_MUL || op == IR_SHL)
                inst->flags = plain->flags = flags[round % COUNT(flags)];
            ck_assert_msg(range_covers_results(&bench, inst, plain, hash_mix(op, round)),
                          "%s, round %d", ir_op_info[op].spelling, (int)round);
        }
        ir_free_module(&bench.module);
    }
}
END_TEST

START_TEST(ranges_follow_a_long_chain_and_stop_at_freeze) {
    Bench bench;
    start(&bench, "i8");
    IrValue *byte = ir_resize(&bench.b, bench.b.fn->params[0], 32, false), *sum = byte;
    for (int i = 1; i < 200000; i++)
        sum = ir_binary(&bench.b, IR_ADD, sum, byte);
    IrRanges ranges = {.arena = &bench.b.fn->arena};
    ck_assert_uint_eq(ir_range(&ranges, sum).umax, (uint64_t)255 * 200000);
    ck_assert(!ir_fits(&ranges, ir_unary(&bench.b, IR_FREEZE, byte), 31, false));
    ir_free_module(&bench.module);
}
END_TEST

static IrValue *build_and_give_up(IrRewriter *r, IrValue *inst) {
    ir_binary(r->b, IR_XOR, ir_binary(r->b, IR_AND, inst->args[0], inst->args[1]), inst->args[1]);
    return NULL;
}

static IrValue *expand_rule(IrRewriter *r, IrValue *inst) {
    return ir_expand(r->b, inst);
}

START_TEST(users_are_counted_through_rewrites) {
    static const IrOp roots[] = {IR_UMIN, IR_USUB_SAT, IR_UMAX, IR_OP_COUNT};
    const IrRuleRow rows[] = {{.roots = roots, build_and_give_up}, {.roots = roots, expand_rule}};
    IrModule module = {0};
    IrFunction *fn = parse_ir(&module, "define i8 @f(i8 %x, i8 %y) {\n"
                                       "  %r = call i8 @llvm.usub.sat.i8(i8 %x, i8 %y)\n"
                                       "  ret i8 %r\n}");
    IrRewriter *r = ir_new_rewriter(fn, &fn->arena, rows, COUNT(rows));
    ir_count_users(r);
    ir_rewrite(r, fn->blocks.items[0]->first);

    /* What is left is select(x > y, x, y) - y. */
    ck_assert_uint_eq(r->rewrite_count, 2);
    ck_assert_uint_eq(ir_user_count(r, fn->params[0]), 2);
    ck_assert_uint_eq(ir_user_count(r, fn->params[1]), 3);
    ir_free_module(&module);
}
END_TEST

SUITE(expand, users_are_counted_through_rewrites, idioms_mean_what_they_say, lookup_picks_an_entry,
      ranges_cover_every_result, ranges_follow_a_long_chain_and_stop_at_freeze)
