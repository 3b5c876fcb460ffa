/* The shuffle planner on random goals, in the full and the rough search: each byte of the result is
 * traced back through the steps. tests/x86/shuffle/moves.test ties the steps to the processor. */
#include "tests/unit/support.h"
#include "x86/shuffle/plan.h"

enum { WRONG = -3 };

static uint32_t random_below(uint64_t *seed, uint32_t end) {
    *seed = hash_mix(*seed, 1);
    return (uint32_t)(*seed >> 32) % end;
}

static int32_t trace(const Network *network, uint32_t node, uint32_t i) {
    const Step *step = &network->nodes.items[node];
    if (!step->move)
        return byte_of(node, i);
    if (step->move->op == X86_VPOR) {
        int32_t a = trace(network, step->args[0], i), b = trace(network, step->args[1], i);
        return a == MASK_ZERO ? b : b == MASK_ZERO ? a : WRONG;
    }
    int32_t byte = x86_step_byte(step, i);
    if (byte < 0)
        return byte;
    uint32_t arg = step->args[byte >= WIDTH], at = (uint32_t)byte % WIDTH,
             grain = step->move->grain;
    for (uint32_t k = 0; step->move->pattern == PACK && k < grain; k++)
        if (trace(network, arg, (at & -grain) + grain + k) != MASK_ZERO)
            return WRONG;
    if (arg >= network->inputs.count || network->inputs.items[arg].kind == IN_VECTOR)
        return trace(network, arg, at);
    at += step->offset;
    return at < network->inputs.items[arg].size ? byte_of(arg, at) : WRONG;
}

static Goal random_goal(uint64_t *seed, const Network *network, uint32_t grain) {
    Goal goal;
    clear_goal(&goal);
    uint32_t length = WIDTH >> random_below(seed, 3), holes = random_below(seed, 3);
    bool stays = !random_below(seed, 4);
    for (uint32_t lane = 0; lane < length; lane += grain) {
        uint32_t input = random_below(seed, network->inputs.count);
        uint32_t size = network->inputs.items[input].size, roll = random_below(seed, 8);
        uint32_t from =
            stays && lane + grain <= size ? lane : random_below(seed, size / grain) * grain;
        for (uint32_t i = 0; i < grain; i++)
            goal.at[lane + i] =
                roll < holes ? (roll ? MASK_ZERO : MASK_UNDEF) : byte_of(input, from + i);
    }
    return goal;
}

static void check_random_goals(bool is_rough, int rounds) {
    X86Backend backend = {0};
    uint64_t seed = 1 + is_rough;
    for (int round = 0; round < rounds; round++) {
        Planner *planner = x86_start_plan(&backend);
        planner->is_rough = is_rough;
        uint32_t grain = 1U << random_below(&seed, 4), kinds = 1 + random_below(&seed, 3);
        for (uint32_t n = 1 + random_below(&seed, round % 4 ? 3 : 12); n > 0; n--) {
            InputKind kind = random_below(&seed, kinds);
            uint32_t size = kind == IN_VECTOR   ? WIDTH
                            : kind == IN_SCALAR ? 8
                                                : grain * (1 + random_below(&seed, 40));
            x86_add_input(planner, (Input){kind, size, 0});
        }
        Goal goals[4];
        uint32_t count = 1 + random_below(&seed, 4), results[4];
        for (uint32_t g = 0; g < count; g++)
            goals[g] = random_goal(&seed, &planner->network, grain);
        x86_plan(planner, goals, count, 0, results);
        for (uint32_t i = 0; i < count * WIDTH; i++) {
            int32_t wanted = goals[i / WIDTH].at[i % WIDTH];
            if (wanted != MASK_UNDEF &&
                wanted != trace(&planner->network, results[i / WIDTH], i % WIDTH))
                ck_abort_msg("round %d: byte %u is wrong", round, i);
        }
    }
    arena_free(&backend.arena);
}

START_TEST(the_full_search_reaches_random_goals) {
    check_random_goals(false, 200);
}
END_TEST

START_TEST(the_rough_search_reaches_random_goals) {
    check_random_goals(true, 1000);
}
END_TEST

START_TEST(prices_follow_the_steps) {
    IrModule module = {0};
    X86Backend *backend = x86_new_backend(&module, NULL);
    const IrTarget *target = x86_target(backend);
    const int32_t in_place[] = {0, 1, 2, 3, 4, 5, 6, 7}, splat[] = {3, 3, 3, 3, 3, 3, 3, 3};
    const int32_t three_sources[] = {0, 9, 18, 3, 12, 21, 6, 15};
    int32_t transpose[64];
    for (int32_t i = 0; i < 64; i++)
        transpose[i] = i % 8 * 8 + i / 8;
    ck_assert_int_eq(target->shuffle_cost(target, 32, in_place, 8, false), 0);
    ck_assert_int_eq(target->shuffle_cost(target, 32, splat, 8, true),
                     x86_moves[MOVE_VSPLAT32].cost);
    ck_assert_int_eq(target->shuffle_cost(target, 32, splat, 8, false),
                     x86_moves[MOVE_VPERMD].cost);
    ck_assert_int_eq(target->shuffle_cost(target, 32, three_sources, 8, false),
                     2 * x86_moves[MOVE_VPBLENDD].cost);
    int steps = 16 * x86_moves[MOVE_VSHUFPS].cost + 8 * x86_moves[MOVE_VPERM2I128].cost;
    ck_assert_int_ge(target->shuffle_cost(target, 32, transpose, 64, false), steps);
    ck_assert_int_le(target->shuffle_cost(target, 32, transpose, 64, false), 3 * steps);
    x86_free_backend(backend);
    ir_free_module(&module);
}
END_TEST

SUITE(planner, the_full_search_reaches_random_goals, the_rough_search_reaches_random_goals,
      prices_follow_the_steps)
