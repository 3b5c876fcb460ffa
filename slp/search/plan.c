/* Plans a function region by region: first its loops, then the code that is left. Each region is
 * outlined, searched and priced on its own, and the winners are grafted back. */
#include "base/sort.h"
#include "ir/transform/simplify.h"
#include "slp/search/loops.h"
#include "slp/search/regions.h"

static Search *search_region(IrFunction *scalar, const SlpOptions *options, Arena *arena) {
    Search *search = slp_new_search(scalar, options, arena);
    slp_add_version(search, scalar, "");
    slp_prepare_versions(search, slp_extensions());
    slp_run_search(search);
    return search;
}

static void free_search(Search *search) {
    slp_end_search(search);
    ir_free_function(search->scalar.fn);
    ir_free_function(search->result);
}

static void plan_regions(IrOutliner *outliner, IrRegions regions, const SlpOptions *options,
                         Searches *searches) {
    while (regions.count) {
        IrRegion region = VEC_POP(regions);
        if (options->threshold >= 0 && !slp_may_have_seeds(&region))
            continue;
        IrOutline outline = ir_outline(outliner, region);
        if (!outline.fn)
            continue;

        Search *search = search_region(outline.fn, options, outliner->arena);
        search->region = region;
        if (search->wins)
            ir_plan_graft(outliner, &outline, search->best->fn);
        if (search->wins || options->record)
            VEC_PUSH(outliner->arena, *searches, search);
        else
            free_search(search);
    }
}

/* A region that is the whole function needs no outline. */
static void plan_whole(IrFunction *fn, const SlpOptions *options, Arena *arena) {
    Search *search = search_region(fn, options, arena);
    if (options->record)
        slp_record_searches(options->record, &search, 1);
    if (search->wins)
        SWAP(*fn, *search->best->fn);
    slp_end_search(search);
}

static int compare_places(const void *a, const void *b, const void *context) {
    (void)context;
    uint32_t x = (*(Search *const *)a)->region.blocks.items[0]->last->span.start;
    uint32_t y = (*(Search *const *)b)->region.blocks.items[0]->last->span.start;
    return ORDER(x, y);
}

void slp_vectorize(IrFunction *fn, const SlpOptions *options) {
    if (slp_is_enabled(options, TECHNIQUE_LOOPS) && fn->blocks.count > 1)
        slp_unswitch_loops(fn);

    Arena arena = {0};
    bool is_cut = slp_cut_unrelated_code(fn);
    IrOutliner outliner = ir_new_outliner(fn, &arena);
    bool *taken = NEW_ARRAY(&arena, bool, fn->blocks.count);
    Searches searches = {0};
    slp_plan_loops(&outliner, options, taken, &searches);

    IrRegions regions = slp_find_regions(&outliner.cfg, taken, &arena);
    if (regions.count == 1 && regions.items[0].blocks.count == fn->blocks.count) {
        plan_whole(fn, options, &arena);
    } else {
        plan_regions(&outliner, regions, options, &searches);
        sort_items(searches.items, searches.count, sizeof(Search *), compare_places, NULL);
        if (options->record)
            slp_record_searches(options->record, searches.items, searches.count);
        ir_graft_all(&outliner);
    }

    if (is_cut && !outliner.grafts.count)
        ir_simplify(fn);
    VEC_EACH (search, searches)
        free_search(search);
    arena_free(&arena);
}
