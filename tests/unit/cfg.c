/* Dominators and loops of random graphs, irreducible ones included, against their definitions. */
#include "ir/analysis/cfg.h"
#include "ir/build.h"
#include "tests/unit/support.h"

enum { BLOCKS = 12 };

static IrFunction *empty_blocks(IrModule *module, uint32_t count) {
    IrFunction *fn = parse_ir(module, "define void @f() {\n ret void\n}");
    while (fn->blocks.count < count)
        ir_new_block(fn, NULL);
    return fn;
}

/* The set of blocks that `from` leads to without passing `avoided`. */
static uint32_t reach(const IrFunction *fn, uint32_t from, uint32_t avoided) {
    uint32_t set = from == avoided ? 0 : 1U << from;
    for (int round = 0; round < BLOCKS; round++)
        IR_EACH_BLOCK (block, fn)
            VEC_EACH (succ, block->succs)
                if (set >> block->id & 1 && succ->id != avoided)
                    set |= 1U << succ->id;
    return set;
}

static void check_loop(const IrFunction *fn, const IrCfg *cfg, const IrBlock *header) {
    uint32_t latches = 0;
    VEC_EACH (pred, header->preds)
        latches |= (uint32_t)ir_dominates(cfg, header, pred) << pred->id;
    const IrLoop *loop = cfg->info[header->id].loop;
    ck_assert((loop && loop->header == header) == (latches != 0));
    VEC_EACH (block, cfg->order)
        if (latches)
            ck_assert(ir_loop_contains(cfg, loop, block) ==
                      (block == header || (reach(fn, block->id, header->id) & latches)));
}

START_TEST(random_graphs_agree_with_the_definitions) {
    uint64_t random = 1;
    for (int graph = 0; graph < 300; graph++) {
        IrModule module = {0};
        IrFunction *fn = empty_blocks(&module, BLOCKS);
        IR_EACH_BLOCK (block, fn)
            for (uint64_t edges = 1 + random % 2; edges; edges--) {
                random = hash_mix(random, 1);
                ir_add_edge(fn, block, fn->blocks.items[1 + (random >> 8) % (BLOCKS - 1)]);
            }
        IrCfg cfg = ir_analyze_cfg(fn, &fn->arena);
        VEC_EACH (a, cfg.order) {
            uint32_t dominated = 0;
            IR_EACH_BLOCK (b, fn)
                dominated |= (uint32_t)ir_dominates(&cfg, a, b) << b->id;
            ck_assert_uint_eq(dominated, reach(fn, 0, BLOCKS) & ~reach(fn, 0, a->id));
            check_loop(fn, &cfg, a);
        }
        ir_free_module(&module);
    }
}
END_TEST

START_TEST(loops_may_nest_fifty_thousand_deep) {
    enum { DEPTH = 50000 };
    IrModule module = {0};
    IrFunction *fn = empty_blocks(&module, 2 * DEPTH + 1);
    IrBlock **blocks = fn->blocks.items;
    for (uint32_t i = 0; i < 2 * DEPTH; i++)
        ir_add_edge(fn, blocks[i], blocks[i + 1]);
    for (uint32_t i = 1; i <= DEPTH; i++)
        ir_add_edge(fn, blocks[2 * DEPTH + 1 - i], blocks[i]);
    IrCfg cfg = ir_analyze_cfg(fn, &fn->arena);
    ck_assert_uint_eq(cfg.info[DEPTH].loop->depth, DEPTH);
    ck_assert(ir_loop_contains(&cfg, cfg.info[1].loop, blocks[DEPTH]));
    ir_free_module(&module);
}
END_TEST

SUITE(cfg, random_graphs_agree_with_the_definitions, loops_may_nest_fifty_thousand_deep)
