/* The versions of a region's scalar code: as it is, and prepared so that lanes can meet. */
#include "ir/transform/simplify.h"
#include "slp/search/search.h"

/* Each builds on those before it, whether or not they pay by themselves. */
static const struct {
    SlpTechnique technique;
    SlpPreparation *apply;
    const char *description;
    bool vectorizes; /* It does part of the graph's work, which leaves less gain to show. */
    bool tests_overlap;
} table[] = {
    {TECHNIQUE_UNROLL, slp_unroll_loops, "loops unrolled; ", .vectorizes = false},
    {TECHNIQUE_IF_CONVERT, slp_convert_branches, "branches turned into selects; ",
     .vectorizes = false},
    {TECHNIQUE_MASKS, slp_mask_accesses, "accesses masked; ", .vectorizes = true},
    {TECHNIQUE_MASKS, slp_mask_tested_accesses, "pointers tested for overlap; accesses masked; ",
     .vectorizes = true, .tests_overlap = true},
    {TECHNIQUE_OVERLAP, slp_version_blocks, "pointers tested for overlap; ", .vectorizes = false},
    {TECHNIQUE_EVEN_SUMS, slp_even_out_sums, "sums evened out; ", .vectorizes = true},
    {TECHNIQUE_TABLES, slp_inline_tables, "small tables held in registers; ", .vectorizes = true},
    {TECHNIQUE_OVERFLOWS, slp_expand_overflow_checks, "overflow checks expanded; ",
     .vectorizes = true},
    {TECHNIQUE_CHAINS, slp_break_select_chains, "chains of selects broken; ", .vectorizes = true},
    {TECHNIQUE_WORDS, slp_split_words, "returned fields made lanes; ", .vectorizes = true},
};
_Static_assert(COUNT(table) < MOST_VERSIONS, "each preparation may add a version");

/* Addresses cost next to nothing, to run or to plan. */
static uint32_t count_instructions(const IrFunction *fn) {
    uint32_t count = 0;
    IR_EACH_BLOCK (block, fn)
        IR_EACH_INST (inst, block)
            count += inst->op != IR_GEP;
    return count;
}

Version *slp_add_version(Search *search, IrFunction *fn, const char *description) {
    Version *version = &search->versions[search->version_count++];
    *version = (Version){.fn = fn,
                         .description = description,
                         .change_count = search->changes.list.count,
                         .size = count_instructions(fn)};
    return version;
}

/* NULL if the preparation changes nothing. It works on `fn` itself, which then trades bodies with
 * the copy that was saved. */
static IrFunction *prepare_copy(IrFunction *fn, SlpPreparation *apply, SlpChanges *changes) {
    uint32_t known = changes->list.count;
    changes->watched = fn;
    changes->saved = NULL;
    apply(fn, changes);
    changes->watched = NULL;

    if (changes->saved)
        SWAP(*fn, *changes->saved);
    if (changes->list.count > known)
        return changes->saved;
    ir_free_function(changes->saved);
    return NULL;
}

void slp_prepare_versions(Search *search, SlpTechniques preparations) {
    preparations &= ~search->options.disabled;
    for (size_t i = 0; i < COUNT(table); i++) {
        const Version *last = &search->versions[search->version_count - 1];
        SlpTechniques needed = slp_only(table[i].technique);
        if (table[i].tests_overlap)
            needed |= slp_only(TECHNIQUE_OVERLAP);
        if (needed & ~preparations)
            continue;

        IrFunction *copy = prepare_copy(last->fn, table[i].apply, &search->changes);
        if (!copy)
            continue;

        ir_simplify(copy);
        Version *version = slp_add_version(
            search, copy,
            arena_format(search->arena, "%s%s", last->description, table[i].description));
        version->preparations = last->preparations | needed;
        version->must_gain = !table[i].vectorizes;
    }
}

void slp_prepare(IrFunction *fn, SlpTechniques preparations) {
    for (size_t i = 0; i < COUNT(table); i++)
        if (preparations & slp_only(table[i].technique)) {
            table[i].apply(fn, &(SlpChanges){.arena = &fn->arena});
            ir_simplify(fn);
        }
}
