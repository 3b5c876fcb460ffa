/* The steps of the vectorizer's core, each through its own header. */
#include "slp/cost.h"
#include "slp/grow.h"
#include "slp/schedule.h"
#include "slp/seeds.h"
#include "slp/shuffle_builder.h"
#include "slp/value_set.h"
#include "tests/unit/support.h"
#include "x86/x86.h"

static const char function[] = "define void @f(ptr noalias %out, ptr %p, i32 %k) {\n"
                               "  %p1 = getelementptr i32, ptr %p, i64 1\n"
                               "  %p2 = getelementptr i32, ptr %p, i64 2\n"
                               "  %p3 = getelementptr i32, ptr %p, i64 3\n"
                               "  %out1 = getelementptr i32, ptr %out, i64 1\n"
                               "  %a = load i32, ptr %p\n"
                               "  %b = load i32, ptr %p1\n"
                               "  %c = load i32, ptr %p2\n"
                               "  %d = load i32, ptr %p3\n"
                               "  %s = add i32 %a, %c\n"
                               "  %t = sub i32 %b, %d\n"
                               "  %u = add i32 %s, %k\n"
                               "  %q = udiv i32 %b, %d\n"
                               "  store i32 %s, ptr %out\n"
                               "  store i32 %t, ptr %out1\n"
                               "  ret void\n"
                               "}";

typedef struct {
    IrModule module;
    X86Backend *backend;
    SlpOptions options;
    Graph g;
} Fixture;

/* Measures `function`, for a graph of the textbook less the techniques in `disabled`. */
static Graph *set_up(Fixture *f, SlpTechniques disabled) {
    *f = (Fixture){0};
    IrFunction *fn = parse_ir(&f->module, function);
    f->backend = x86_new_backend(&f->module, NULL);
    f->options =
        (SlpOptions){.target = x86_target(f->backend), .disabled = slp_extensions() | disabled};
    f->g =
        (Graph){.fn = fn, .module = &f->module, .options = &f->options, .strategy.seed_bits = 256};
    slp_measure_scalars(&f->g);
    return &f->g;
}

static void tear_down(Fixture *f) {
    arena_free(&f->g.facts);
    arena_free(&f->g.arena);
    x86_free_backend(f->backend);
    ir_free_module(&f->module);
}

/* A bundle with a lane for each letter: the instruction of that name, or an idle one. */
static Bundle *bundle_of(Graph *g, const char *letters) {
    IrBlock *block = g->fn->blocks.items[0];
    Bundle *bundle =
        slp_new_bundle(g, ir_int_type(g->module, 32), (uint32_t)strlen(letters), block);
    for (uint32_t i = 0; i < bundle->count; i++)
        IR_EACH_INST (inst, block)
            if (inst->name && inst->name[0] == letters[i] && !inst->name[1])
                bundle->lanes[i].value = inst;
    return bundle;
}

static Bundle *resolved(Graph *g, const char *letters) {
    Bundle *bundle = bundle_of(g, letters);
    slp_resolve(g, bundle);
    return bundle;
}

static Bundle *grown(Graph *g, const char *letters) {
    Bundle *bundle = bundle_of(g, letters);
    slp_demand(g, bundle);
    slp_grow(g);
    return bundle;
}

#define ASSERT_MASK(mask, ...) \
    ck_assert_mem_eq(mask, ((int32_t[]){__VA_ARGS__}), sizeof((int32_t[]){__VA_ARGS__}))

START_TEST(reorder_and_reuse_merge_into_one_mask) {
    Fixture f;
    const Bundle *bundle = resolved(set_up(&f, 0), "cac_d");
    ASSERT_MASK(bundle->reuse, 0, 1, 0, MASK_UNDEF, 2);
    ASSERT_MASK(bundle->reorder, 2, 0, 3);
    ASSERT_MASK(bundle->mask, 2, 0, 2, MASK_UNDEF, 3);
    ck_assert_uint_eq(bundle->insert_count, 0);
    tear_down(&f);
}
END_TEST

START_TEST(a_merged_identity_needs_no_shuffle) {
    Fixture f;
    Graph *g = set_up(&f, slp_only(TECHNIQUE_REORDER));
    ck_assert(slp_is_identity(resolved(g, "a_cd")));
    tear_down(&f);
}
END_TEST

START_TEST(lanes_are_inserted_where_their_mask_is_disabled) {
    Fixture f;
    Graph *g = set_up(&f, slp_only(TECHNIQUE_REORDER) | slp_only(TECHNIQUE_REUSE));
    const Bundle *reversed = resolved(g, "dcba"), *repeated = resolved(g, "aabb");
    ck_assert_int_eq(reversed->refusal, REFUSAL_NO_REORDER);
    ck_assert_uint_eq(reversed->insert_count, 4);
    ck_assert_int_eq(repeated->refusal, REFUSAL_NO_REUSE);
    ck_assert_uint_eq(repeated->insert_count, 4);
    tear_down(&f);
}
END_TEST

START_TEST(a_run_of_stores_grows_an_alternate_pack) {
    Fixture f;
    Graph *g = set_up(&f, 0);
    slp_build_graph(g, false);
    ck_assert_uint_eq(g->seeds.count, 1);

    const Pack *pack = g->seeds.items[0].pack->operands.items[0]->first_home;
    ck_assert_int_eq(pack->kind, PACK_ALTERNATE);
    ck_assert(!pack->lanes[0].other && pack->lanes[1].other);
    tear_down(&f);
}
END_TEST

START_TEST(a_division_never_alternates) {
    Fixture f;
    const Bundle *bundle = grown(set_up(&f, 0), "sq");
    ck_assert_ptr_null(bundle->first_home);
    ck_assert_int_eq(bundle->refusal, REFUSAL_UNLIKE);
    tear_down(&f);
}
END_TEST

START_TEST(a_pack_that_needs_itself_is_dissolved) {
    Fixture f;
    Graph *g = set_up(&f, 0);
    const Pack *pack = grown(g, "su")->first_home;
    slp_schedule(g);
    ck_assert_int_eq(pack->refusal, REFUSAL_CYCLE);
    tear_down(&f);
}
END_TEST

START_TEST(a_gain_below_the_threshold_dissolves_the_graph) {
    Fixture f;
    Graph *g = set_up(&f, 0);
    f.options.threshold = 100;
    slp_build_graph(g, false);
    slp_schedule(g);
    slp_find_live(g);
    ck_assert_int_eq(slp_weigh(g), 0);
    ck_assert_int_eq(g->seeds.items[0].pack->refusal, REFUSAL_NO_GAIN);
    tear_down(&f);
}
END_TEST

START_TEST(a_full_set_numbers_its_values_as_they_came) {
    enum { MOST = 2 * MAX_LANES };
    static IrValue values[MOST];
    ValueSet set;
    slp_empty_set(&set, MOST);
    for (uint32_t i = 0; i < MOST; i++)
        ck_assert(!slp_has_value(&set, &values[i]) && slp_add_value(&set, &values[i]));
    for (uint32_t i = 0; i < MOST; i++)
        ck_assert_uint_eq(slp_number_value(&set, &values[i]), i);
}
END_TEST

SUITE(slp, reorder_and_reuse_merge_into_one_mask, a_merged_identity_needs_no_shuffle,
      lanes_are_inserted_where_their_mask_is_disabled, a_run_of_stores_grows_an_alternate_pack,
      a_division_never_alternates, a_pack_that_needs_itself_is_dissolved,
      a_gain_below_the_threshold_dissolves_the_graph, a_full_set_numbers_its_values_as_they_came)
