/* The algebra of masks: examples of each class and operation, then laws on random masks. */
#include "ir/mask.h"
#include "tests/unit/support.h"

enum { U = MASK_UNDEF, Z = MASK_ZERO };

/* The two arguments that stand for a mask. */
#define M(...) (const int32_t[]){__VA_ARGS__}, (uint32_t)COUNT(((const int32_t[]){__VA_ARGS__}))

static int32_t out[64];

static bool gives(const int32_t *expected, uint32_t length) {
    return !memcmp(out, expected, length * sizeof *out);
}

static uint32_t classes_of(const int32_t *mask, uint32_t length, uint32_t n) {
    uint32_t count, at;
    return ir_mask_is_single_source(mask, length, n) + ir_mask_is_identity(mask, length, n) +
           ir_mask_is_select(mask, length, n) + ir_mask_is_reverse(mask, length, n) +
           ir_mask_is_zero_splat(mask, length, n) + ir_mask_is_transpose(mask, length, n) +
           ir_mask_is_insert(mask, length, n, &count, &at);
}

START_TEST(entries_are_undefined_or_in_range) {
    ck_assert_uint_eq(ir_mask_find_invalid(M(7, U, 0), 4), 3);
    ck_assert_uint_eq(ir_mask_find_invalid(M(8, 0), 4), 0);
    ck_assert_uint_eq(ir_mask_find_invalid(M(0, Z), 4), 1);
    ck_assert_uint_eq(ir_mask_sources(M(U, 5, Z), 4), MASK_READS_B);
}
END_TEST

START_TEST(commuting_exchanges_the_sources) {
    ir_mask_commute(out, M(5, U, 2, 7, Z), 4);
    ck_assert(gives(M(1, U, 6, 3, Z)));
    ir_mask_commute(out, M(0, 6), 4);
    ck_assert(gives(M(4, 2)));
}
END_TEST

START_TEST(single_source) {
    ck_assert(ir_mask_is_single_source(M(6, 4, 4, U), 4));
    ck_assert(ir_mask_is_single_source(M(1, 1, U, 2), 4));
    ck_assert(!ir_mask_is_single_source(M(3, 4, U, U), 4));
    ck_assert(!ir_mask_is_single_source(M(1, 2), 4));
    ck_assert(ir_mask_reads_one_source(M(1, 2), 4));
}
END_TEST

START_TEST(identity) {
    ck_assert(ir_mask_is_identity(M(U, U, 2, 3), 4));
    ck_assert(ir_mask_is_identity(M(U, 5, 6, 7), 4));
    ck_assert(!ir_mask_is_identity(M(0, 1, 3, 2), 4));
    ck_assert(!ir_mask_is_identity(M(0, 5, 2, 3), 4));
    ck_assert(!ir_mask_is_identity(M(0, Z, 2, 3), 4));
}
END_TEST

START_TEST(selection) {
    ck_assert(ir_mask_is_select(M(0, 5, U, 7), 4));
    ck_assert(ir_mask_is_select(M(3, 1, U), 3));
    ck_assert(!ir_mask_is_select(M(4, U, U, 7), 4));
    ck_assert(!ir_mask_is_select(M(0, 4, 2, 7), 4));
}
END_TEST

START_TEST(reverse) {
    ck_assert(ir_mask_is_reverse(M(U, 2, 1, 0), 4));
    ck_assert(ir_mask_is_reverse(M(7, U, 5, U), 4));
    ck_assert(!ir_mask_is_reverse(M(3, 6, 1, 0), 4));
    ck_assert(!ir_mask_is_reverse(M(0), 1));
}
END_TEST

START_TEST(splat_of_lane_zero) {
    ck_assert(ir_mask_is_zero_splat(M(0, U, U, 0), 4));
    ck_assert(ir_mask_is_zero_splat(M(U, 4, 4, 4), 4));
    ck_assert(!ir_mask_is_zero_splat(M(2, 2, 2, 2), 4));
    ck_assert(!ir_mask_is_zero_splat(M(0, 4, 0, 4), 4));
}
END_TEST

START_TEST(transpose) {
    ck_assert(ir_mask_is_transpose(M(0, 2), 2));
    ck_assert(ir_mask_is_transpose(M(1, 9, 3, 11, 5, 13, 7, 15), 8));
    ck_assert(!ir_mask_is_transpose(M(0, 4, U, 6), 4));
    ck_assert(!ir_mask_is_transpose(M(0, 4, 1, 5), 4));
    ck_assert(!ir_mask_is_transpose(M(0, 6, 2, 8, 4, 10), 6));
}
END_TEST

START_TEST(a_mask_may_be_in_one_class_or_several) {
    ck_assert_uint_eq(classes_of(M(1, 3, 0, 0), 4), 1);
    ck_assert(ir_mask_is_identity(M(0, U, U, U), 4) && ir_mask_is_zero_splat(M(0, U, U, U), 4));
}
END_TEST

START_TEST(an_undefined_mask_is_in_no_class) {
    uint32_t offset;
    ck_assert(ir_mask_is_undefined(M(U, U, U, U)) && !ir_mask_is_undefined(M(U, Z)));
    ck_assert_uint_eq(classes_of(M(U, U, U, U), 4), 0);
    ck_assert(!ir_mask_is_padding(M(U, U, U, U), 2) && !ir_mask_is_concat(M(U, U, U, U), 2));
    ck_assert(!ir_mask_is_prefix(M(U, U), 4) && !ir_mask_is_extract(M(U, U), 4, &offset));
}
END_TEST

START_TEST(a_change_of_length_rules_out_the_classes) {
    ck_assert(ir_mask_changes_length(2, 4) && !ir_mask_increases_length(2, 4));
    ck_assert(ir_mask_increases_length(5, 4) && !ir_mask_changes_length(4, 4));
    ck_assert_uint_eq(classes_of(M(0, 1), 4), 0);
    ck_assert_uint_eq(classes_of(M(0, 0, 0, 0, 0), 4), 0);
    ck_assert_uint_eq(classes_of(M(0, 5), 4), 0);
    ck_assert_uint_eq(classes_of(M(0, 4), 4), 0);
    ck_assert_uint_eq(classes_of(M(0, 4, 5, 3, U), 4), 0);
}
END_TEST

START_TEST(identity_with_padding) {
    ck_assert(ir_mask_is_padding(M(0, U, 2, 3, U), 4));
    ck_assert(ir_mask_is_padding(M(U, 5, U, 7, U, U, U, U), 4));
    ck_assert(!ir_mask_is_padding(M(0, 1, 2, 3, 0, U), 4));
    ck_assert(!ir_mask_is_padding(M(0, 5, 2, 3, U), 4));
    ck_assert(!ir_mask_is_padding(M(0, 1, 2, 3), 4));
}
END_TEST

START_TEST(identity_with_extract) {
    ck_assert(ir_mask_is_prefix(M(U, 1, 2), 4) && ir_mask_is_prefix(M(4, 5), 4));
    ck_assert(!ir_mask_is_prefix(M(1, 2), 4) && !ir_mask_is_prefix(M(0, 5), 4));
}
END_TEST

START_TEST(concatenation) {
    ck_assert(ir_mask_is_concat(M(0, 1, 2, 3), 2) && ir_mask_is_concat(M(U, 1, 2, U), 2));
    ck_assert(!ir_mask_is_concat(M(2, 3, 0, 1), 2) && !ir_mask_is_concat(M(0, 1, 2, 3, U), 2));
    IrModule module = {0};
    IrFunction *fn = parse_ir(
        &module,
        "define void @f(<2 x i8> %a) {\n"
        "%x = shufflevector <2 x i8> %a, <2 x i8> %a, <4 x i32> <i32 0, i32 1, i32 2, i32 3>\n"
        "%y = shufflevector <2 x i8> %a, <2 x i8> undef, <4 x i32> <i32 0, i32 1, i32 2, i32 3>\n"
        "%z = shufflevector <2 x i8> undef, <2 x i8> %a, <4 x i32> <i32 0, i32 1, i32 2, i32 3>\n"
        "ret void\n}");
    const IrValue *whole = fn->blocks.items[0]->first, *padded = whole->next;
    ck_assert(ir_shuffle_is_concat(whole) && !ir_shuffle_is_concat(padded));
    ck_assert(!ir_shuffle_is_concat(padded->next));
    ck_assert(!ir_mask_is_padding(M(0, 1, 2, 3), 2));
    ir_free_module(&module);
}
END_TEST

START_TEST(extract_subvector) {
    uint32_t offset;
    ck_assert(ir_mask_is_extract(M(2, 3), 4, &offset) && offset == 2);
    ck_assert(ir_mask_is_extract(M(U, 6, 7), 4, &offset) && offset == 1);
    ck_assert(!ir_mask_is_extract(M(3, U), 4, &offset));
    ck_assert(!ir_mask_is_extract(M(U, 0, 2), 4, &offset));
    ck_assert(!ir_mask_is_extract(M(U, 0, 1), 4, &offset));
    ck_assert(!ir_mask_is_extract(M(1, 3), 4, &offset));
    ck_assert(!ir_mask_is_extract(M(0, 1, 2, 3), 4, &offset));
}
END_TEST

START_TEST(insert_subvector) {
    uint32_t count, at;
    ck_assert(ir_mask_is_insert(M(0, 4, 5, 3), 4, &count, &at) && count == 2 && at == 1);
    ck_assert(ir_mask_is_insert(M(4, 5, 6, 0), 4, &count, &at) && count == 1 && at == 3);
    ck_assert(ir_mask_is_insert(M(0, 4, U, 6), 4, &count, &at) && count == 3 && at == 1);
    ck_assert(!ir_mask_is_insert(M(4, 5, 6, 7), 4, &count, &at));
    ck_assert(!ir_mask_is_insert(M(0, 5, 4, 3), 4, &count, &at));
    ck_assert(!ir_mask_is_insert(M(0, 1, 5, 3), 4, &count, &at));
}
END_TEST

START_TEST(replication) {
    uint32_t factor, lanes;
    ck_assert(ir_mask_is_replication(M(0, 0, 0, 1, 1, 1), &factor, &lanes));
    ck_assert(factor == 3 && lanes == 2);
    ck_assert(ir_mask_is_replication(M(0, U, U, 1, 2, U), &factor, &lanes));
    ck_assert(factor == 2 && lanes == 3);
    ck_assert(ir_mask_is_replication(M(U, U), &factor, &lanes) && factor == 2 && lanes == 1);
    ck_assert(!ir_mask_is_replication(M(0, 0, 0, 1), &factor, &lanes));
    ck_assert(ir_mask_replicates(M(0, 0, 1, 1), 2) && !ir_mask_replicates(M(0, 0, 1, 1), 3));
}
END_TEST

START_TEST(every_replication_is_recovered_and_survives_holes) {
    for (uint32_t r = 1; r <= 8; r++) {
        for (uint32_t v = 1; v <= 8; v++) {
            uint32_t factor, lanes;
            for (uint32_t i = 0; i < r * v; i++)
                out[i] = (int32_t)(i / r);
            ck_assert(ir_mask_is_replication(out, r * v, &factor, &lanes));
            ck_assert(factor == r && lanes == v);
            for (uint32_t i = 0; i < r * v; i += 3)
                out[i] = U;
            ck_assert(ir_mask_is_replication(out, r * v, &factor, &lanes));
            ck_assert(ir_mask_replicates(out, r * v, v));
        }
    }
}
END_TEST

START_TEST(a_replication_found_agrees_with_its_mask) {
    for (uint32_t length = 1, total = 7; length <= 6; length++, total *= 7) {
        for (uint32_t code = 0; code < total; code++) {
            uint32_t factor, lanes;
            for (uint32_t i = 0, rest = code; i < length; i++, rest /= 7)
                out[i] = (int32_t)(rest % 7) - 1;
            if (!ir_mask_is_replication(out, length, &factor, &lanes))
                continue;
            ck_assert_uint_eq(factor * lanes, length);
            for (uint32_t i = 0; i < length; i++)
                ck_assert(out[i] == U || out[i] == (int32_t)(i / factor));
        }
    }
}
END_TEST

START_TEST(narrowing) {
    ir_mask_narrow(out, M(3, U, 0, Z), 2);
    ck_assert(gives(M(6, 7, U, U, 0, 1, Z, Z)));
    ir_mask_narrow(out, M(2, U), 3);
    ck_assert(gives(M(6, 7, 8, U, U, U)));
}
END_TEST

START_TEST(widening) {
    ck_assert(ir_mask_widen(out, M(6, 7, U, 1), 4) && gives(M(3, 0)));
    ck_assert(ir_mask_widen(out, M(Z, U, 2, U), 4) && gives(M(Z, 1)));
    ck_assert(!ir_mask_widen(out, M(1, 2, 4, 5), 4));
    ck_assert(!ir_mask_widen(out, M(0, Z, 2, 3), 4));
    ck_assert(ir_mask_widen(out, M(U, Z, U, U), 4) && gives(M(Z, U)));
    ck_assert(!ir_mask_widen(out, M(0, 3), 4) && !ir_mask_widen(out, M(Z, 1), 4));
    ck_assert(!ir_mask_widen(out, M(0, 1), 3) && !ir_mask_widen(out, M(0, 1, 2), 4));
}
END_TEST

START_TEST(composition) {
    ir_mask_compose(out, M(2, 0, 3, 1), M(1, 1, U, 2));
    ck_assert(gives(M(0, 0, U, 3)));
    ir_mask_compose(out, M(1, 1, U, 2), M(2, 0, 3, 1));
    ck_assert(gives(M(U, 1, 2, 1)));
    ir_mask_compose(out, M(Z, 0), M(0, Z, 2));
    ck_assert(gives(M(Z, Z, U)));
}
END_TEST

START_TEST(inversion) {
    ir_mask_invert(out, M(1, 2, 3, 0));
    ck_assert(gives(M(3, 0, 1, 2)));
    ir_mask_invert(out, M(2, U, 0, 1));
    ck_assert(gives(M(2, 3, 0, U)));
}
END_TEST

static uint32_t random_below(uint64_t *seed, uint32_t end) {
    *seed = hash_mix(*seed, 1);
    return (uint32_t)(*seed >> 32) % end;
}

static void random_mask(uint64_t *seed, int32_t *mask, uint32_t n) {
    for (uint32_t i = 0; i < n; i++)
        mask[i] = (int32_t)random_below(seed, 2 * n + 2) - 2;
}

START_TEST(random_masks_obey_the_laws) {
    uint64_t seed = 1;
    for (int round = 0; round < 3000; round++) {
        uint32_t n = 1 + random_below(&seed, 6);
        int32_t f[6], g[6], h[6], left[6];
        random_mask(&seed, f, n);
        random_mask(&seed, g, n);
        random_mask(&seed, h, n);
        ir_mask_commute(out, f, n, n);
        ck_assert(ir_mask_is_select(out, n, n) == ir_mask_is_select(f, n, n));
        ir_mask_commute(out, out, n, n);
        ck_assert(gives(f, n));

        ir_mask_narrow(out, f, n, 2);
        ck_assert(ir_mask_widen(out, out, 2 * n, 2 * n) && gives(f, n));

        ir_mask_compose(left, f, n, g, n);
        ir_mask_compose(left, (int32_t *)memcpy(out, left, sizeof left), n, h, n);
        ir_mask_compose(out, g, n, h, n);
        ir_mask_compose(out, f, n, out, n);
        ck_assert(gives(left, n));

        bool is_single = ir_mask_is_single_source(f, n, n);
        ck_assert(is_single || !(ir_mask_is_identity(f, n, n) || ir_mask_is_reverse(f, n, n) ||
                                 ir_mask_is_zero_splat(f, n, n)));
        ck_assert(!is_single || !(ir_mask_is_select(f, n, n) || ir_mask_is_transpose(f, n, n)));
    }
}
END_TEST

START_TEST(a_permutation_and_its_inverse_cancel) {
    uint64_t seed = 2;
    for (uint32_t n = 1; n <= 64; n++) {
        int32_t order[64], inverse[64];
        for (uint32_t i = 0; i < n; i++) {
            uint32_t other = random_below(&seed, i + 1);
            order[i] = (int32_t)i;
            SWAP(order[i], order[other]);
        }
        ir_mask_invert(inverse, order, n);
        ir_mask_compose(out, order, n, inverse, n);
        ck_assert(ir_mask_is_identity(out, n, n));
        ir_mask_compose(out, inverse, n, order, n);
        ck_assert(ir_mask_is_identity(out, n, n));
    }
}
END_TEST

SUITE(mask, entries_are_undefined_or_in_range, commuting_exchanges_the_sources, single_source,
      identity, selection, reverse, splat_of_lane_zero, transpose,
      a_mask_may_be_in_one_class_or_several, an_undefined_mask_is_in_no_class,
      a_change_of_length_rules_out_the_classes, identity_with_padding, identity_with_extract,
      concatenation, extract_subvector, insert_subvector, replication,
      every_replication_is_recovered_and_survives_holes, a_replication_found_agrees_with_its_mask,
      narrowing, widening, composition, inversion, random_masks_obey_the_laws,
      a_permutation_and_its_inverse_cancel)
