/* `if (c) s = k;` with a fixed `k` only asks whether `c` holds in any trip. So the loop carries a
 * flag instead, which is a chain of `or`s, and `s` is `flag ? k : s's first value`. */
#include "ir/analysis/uses.h"
#include "slp/loops/loop.h"

/* The arm of a select that is not `fixed`, if the other is; else NULL. */
static IrValue *other_arm(const IrValue *inst, const IrValue *fixed) {
    if (inst->op != IR_SELECT || (inst->args[1] != fixed && inst->args[2] != fixed))
        return NULL;
    return inst->args[1 + (inst->args[1] == fixed)];
}

/* The one value that selects put in the phi's place, or NULL. */
static IrValue *find_fixed_value(Loop *loop, const IrValue *phi) {
    const IrValue *next = phi->args[loop->latch];
    if (next->op != IR_SELECT)
        return NULL;
    IrValue *fixed = next->args[1 + slp_is_fixed(loop, next->args[2])];
    if (!slp_is_fixed(loop, fixed))
        return NULL;

    const bool *depends = slp_find_dependents(loop, phi);
    for (const IrValue *link = next; link != phi; link = other_arm(link, fixed))
        if (!depends[link->id] || !other_arm(link, fixed) || depends[link->args[0]->id])
            return NULL;
    return fixed;
}

/* Lists the tests of which any one gives `test` the value `outcome`. An unrolled loop joins them.
 */
static void list_tests(Loop *loop, IrValue *test, bool outcome, IrValues *tests) {
    enum { MOST_TESTS = 32 };
    IrValues work = {0};
    VEC_PUSH(&loop->arena, work, test);
    while (work.count) {
        IrValue *part = VEC_POP(work);
        bool is_lazy = part->op == IR_SELECT && ir_is_const(part->args[2 - outcome], outcome);
        if ((is_lazy || part->op == (outcome ? IR_OR : IR_AND)) &&
            tests->count + work.count < MOST_TESTS) {
            VEC_PUSH(&loop->arena, work, part->args[0]);
            VEC_PUSH(&loop->arena, work, part->args[is_lazy ? 1 + outcome : 1]);
        } else {
            VEC_PUSH(&loop->arena, *tests, part);
        }
    }
}

/* Lanes as wide as those that are compared need no packing. */
static const IrType *flag_type(Loop *loop, const IrValue *select, const IrValue *fixed) {
    IrValues tests = {0};
    list_tests(loop, select->args[0], select->args[1] == fixed, &tests);
    const IrValue *test = tests.items[0];
    uint32_t bits = test->op == IR_ICMP || test->op == IR_FCMP ? test->args[0]->type->bits : 8;
    return ir_int_type(loop->fn->module, bits == 16 || bits == 32 || bits == 64 ? bits : 8);
}

static IrValue *carry_flag(Loop *loop, const IrValue *phi, const IrValue *fixed) {
    IrValue *next = phi->args[loop->latch];
    const IrType *type = flag_type(loop, next, fixed);
    IrValue *flag =
        ir_phi(&(IrBuilder){.fn = loop->fn, .block = phi->block, .span = phi->span}, type);
    IrValue *any = flag;

    IrBuilder b = ir_builder_before(loop->fn, next);
    for (const IrValue *link = next; link != phi; link = other_arm(link, fixed)) {
        IrValues tests = {0};
        bool if_true = link->args[1] == fixed;
        list_tests(loop, link->args[0], if_true, &tests);
        VEC_EACH (test, tests) {
            IrValue *holds = ir_resize(&b, ir_unary(&b, IR_FREEZE, test), type->bits, true);
            any = ir_binary(&b, IR_OR, any,
                            if_true ? holds : ir_binary_const(&b, IR_XOR, holds, UINT64_MAX));
        }
    }
    flag->args[!loop->latch] = ir_const(loop->fn->module, type, 0);
    flag->args[loop->latch] = any;
    return flag;
}

/* Each user decides for itself, so that nothing in the loop needs the flag if only what follows
 * does. A phi that uses the old value keeps it alive. */
static void decide_at_users(Loop *loop, const IrValue *phi, IrValue *fixed, IrValue *flag) {
    IrValue *next = phi->args[loop->latch], *start = phi->args[!loop->latch];
    IR_EACH_BLOCK (block, loop->fn)
        IR_EACH_INST (inst, block)
            for (uint32_t n = 0; n < inst->arg_count && inst->op != IR_PHI; n++) {
                if (inst->args[n] != phi && inst->args[n] != next)
                    continue;
                IrBuilder b = ir_builder_before(loop->fn, inst);
                IrValue *seen = inst->args[n] == phi ? flag : flag->args[loop->latch];
                IrValue *is_set = ir_compare(&b, ICMP_NE, seen, flag->args[!loop->latch]);
                inst->args[n] = ir_select(&b, is_set, fixed, start);
            }
}

bool slp_expose_flag(Loop *loop) {
    IR_EACH_PHI (phi, loop->loop->header) {
        IrValue *fixed = find_fixed_value(loop, phi);
        if (fixed) {
            decide_at_users(loop, phi, fixed, carry_flag(loop, phi, fixed));
            ir_remove_dead_code(loop->fn);
            return true;
        }
    }
    return false;
}
