/* Takes loads from small constant tables of bytes out of memory.
 *
 * A table of up to 16 bytes is two 64-bit numbers, and an entry is a select and a shift. That is no
 * gain as scalar code, but its lanes can meet, and slp/idioms/ then makes it one LOOKUP. */
#include "ir/analysis/range.h"
#include "ir/build.h"
#include "ir/transform/simplify.h"
#include "slp/prepare/prepare.h"

enum { ENTRIES = 16, LEAST_LOADS = 8 };

/* Whether `load` reads one of the first 16 bytes of a constant, and those that it may read. */
static bool read_table(IrModule *module, IrRanges *ranges, const IrValue *load,
                       uint64_t halves[2]) {
    if (load->op != IR_LOAD || load->type->kind != TYPE_INT || load->type->bits != 8)
        return false;
    const IrValue *gep = load->args[0];
    if (gep->op != IR_GEP || gep->element->size != 1 || gep->args[0]->op != IR_ADDRESS)
        return false;
    const IrValue *table = gep->args[0];
    uint64_t last = ir_range(ranges, gep->args[1]).umax;
    halves[0] = halves[1] = 0;
    for (uint64_t i = 0; last < ENTRIES && i <= last; i++) {
        IrValue *address =
            ir_const_address(module, table->type, table->global, table->offset + (int64_t)i);
        IrValue probe = *load;
        probe.args = &address;
        const IrValue *entry = ir_fold_constants(module, &probe);
        if (!entry || entry->op != IR_CONST)
            return false;
        halves[i / 8] |= entry->bits << i % 8 * 8;
    }
    return last < ENTRIES;
}

static void compute_entry(IrFunction *fn, IrValue *load, const uint64_t halves[2]) {
    IrBuilder b = ir_builder_before(fn, load);
    const IrType *word = ir_int_type(fn->module, 64);
    IrValue *index = ir_resize(&b, ir_resolve(load->args[0]->args[1]), 8, false);
    IrValue *is_low = ir_compare_const(&b, ICMP_ULT, index, 8);
    IrValue *half = ir_select(&b, is_low, ir_const(fn->module, word, halves[0]),
                              ir_const(fn->module, word, halves[1]));
    IrValue *place = ir_binary_const(&b, IR_AND, ir_binary_const(&b, IR_SHL, index, 3), 63);
    IrValue *entry = ir_binary(&b, IR_LSHR, half, ir_resize(&b, place, 64, false));
    entry = ir_resize(&b, entry, 8, false);
    entry->name = load->name;
    ir_replace(load, entry);
}

void slp_inline_tables(IrFunction *fn, SlpChanges *changes) {
    Arena arena = {0};
    IrRanges ranges = {.arena = &arena};
    uint64_t halves[2];
    IR_EACH_BLOCK (block, fn) {
        IrValues loads = {0};
        IR_EACH_INST (inst, block)
            if (!block->fallback && read_table(fn->module, &ranges, inst, halves))
                VEC_PUSH(&arena, loads, inst);
        if (loads.count < LEAST_LOADS)
            continue;
        slp_report(changes, (SlpChange){CHANGE_TABLE, loads.items[0]->span, .count = loads.count});
        VEC_EACH (load, loads)
            if (read_table(fn->module, &ranges, load, halves))
                compute_entry(fn, load, halves);
    }
    arena_free(&arena);
}
