/* What follows the emission of packs, both when a plan is priced and once it is chosen. */
#include "ir/transform/simplify.h"
#include "slp/idioms/combine.h"
#include "slp/loops/accumulate.h"
#include "slp/record/record.h"

bool slp_has_packs(const IrFunction *fn) {
    IR_EACH_BLOCK (block, fn)
        IR_EACH_INST (inst, block)
            if (inst->lane_spans)
                return true;
    return false;
}

static void find_idioms(IrFunction *fn, const SlpOptions *options) {
    SlpRecord *record = options->record;
    IrRewrites rewrites = {.arena = record ? &record->arena : NULL};
    slp_combine(fn, options->target, record ? &rewrites : NULL);
    VEC_EACH (rewrite, rewrites.list) {
        const char *text = arena_format(&record->arena, "%s: %s", rewrite.rule, rewrite.reason);
        const SlpRemark *last = record->rewrites.count ? &VEC_LAST(record->rewrites) : NULL;
        if (last && last->places[0].start == rewrite.span.start && strcmp(last->text, text) == 0)
            continue; /* Each register of a long vector has its own. */
        VEC_PUSH(&record->arena, record->rewrites, (SlpRemark){text, .places = {rewrite.span}});
    }
}

void slp_clean_up(IrFunction *fn, const SlpOptions *options) {
    bool is_packed = slp_has_packs(fn);
    if (is_packed)
        ir_tidy(fn);

    uint32_t values_before = fn->value_count;
    if (slp_is_enabled(options, TECHNIQUE_IDIOMS))
        find_idioms(fn, options);
    if (is_packed && fn->blocks.count > 1 && slp_is_enabled(options, TECHNIQUE_LOOPS)) {
        slp_accumulate_in_vectors(fn, options->target->vector_bits);
        slp_carry_splats(fn, options->target->vector_bits);
    }
    if (is_packed && fn->value_count > values_before)
        ir_tidy(fn);
}
