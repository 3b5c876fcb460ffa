/* What is known of two pointers, %a and %b, through each of which four bytes are written. */
#include "ir/analysis/alias.h"
#include "tests/unit/support.h"

typedef enum { ADJACENT, APART, MAY_ALIAS } Relation;

static Relation relate(const char *code) {
    IrModule module = {0};
    Arena arena = {0};
    IrFunction *fn = parse_ir(
        &module,
        arena_format(&arena,
                     "@g = global i32 0\n@h = global i32 0\n@k = constant i32 0\n"
                     "define void @f(ptr %%p, ptr %%q, ptr noalias %%own, i32 %%i, i1 %%c) {\n"
                     "entry:\n%s\n store i32 0, ptr %%a\n store i32 0, ptr %%b\n ret void\n}",
                     code));
    IrAliases *aliases = ir_analyze_aliases(fn, &arena);
    const IrValue *last = VEC_LAST(fn->blocks)->last->prev;
    IrAddress a = ir_address_of(aliases, last->prev), b = ir_address_of(aliases, last);
    Relation relation = ir_may_alias(aliases, a, b) ? MAY_ALIAS : APART;
    if (a.base == b.base && b.offset == a.offset + 4)
        relation = ADJACENT;
    ir_free_module(&module);
    arena_free(&arena);
    return relation;
}

#define AT(name, pointer) "%" name " = getelementptr i8, ptr " pointer ", i64 0\n"
#define INDEXED(next, extend)                                                       \
    "%j = " next "\n%x = " extend " i32 %i to i64\n%y = " extend " i32 %j to i64\n" \
    "%a = getelementptr i32, ptr %p, i64 %x\n%b = getelementptr i32, ptr %p, i64 %y"

START_TEST(an_index_is_seen_through_only_if_it_cannot_wrap) {
    ck_assert_int_eq(relate(INDEXED("add nsw i32 %i, 1", "sext")), ADJACENT);
    ck_assert_int_eq(relate(INDEXED("sub nsw i32 %i, -1", "sext")), ADJACENT);
    ck_assert_int_eq(relate(INDEXED("add nuw i32 %i, 1", "zext")), ADJACENT);
    ck_assert_int_eq(relate(INDEXED("or disjoint i32 %i, 1", "zext")), ADJACENT);
    ck_assert_int_eq(relate(INDEXED("add nuw i32 %i, 1", "sext")), MAY_ALIAS);
    ck_assert_int_eq(relate(INDEXED("add nsw i32 %i, 1", "zext")), MAY_ALIAS);
    ck_assert_int_eq(relate(INDEXED("or i32 %i, 1", "zext")), MAY_ALIAS);
}
END_TEST

START_TEST(objects_are_told_apart) {
    ck_assert_int_eq(relate(AT("a", "%p") AT("b", "%q")), MAY_ALIAS);
    ck_assert_int_eq(relate(AT("a", "%p") AT("b", "@g")), MAY_ALIAS);
    ck_assert_int_eq(relate(AT("a", "%p") AT("b", "%own")), APART);
    ck_assert_int_eq(relate(AT("a", "%p") AT("b", "@k")), APART);
    ck_assert_int_eq(relate(AT("a", "@h") AT("b", "@g")), APART);
    ck_assert_int_eq(relate(AT("a", "%p") "%b = alloca i32"), APART);
}
END_TEST

START_TEST(a_loaded_pointer_reaches_only_what_escapes) {
    ck_assert_int_eq(relate("%a = alloca i32\n%b = load ptr, ptr %p"), APART);
    ck_assert_int_eq(relate("%a = alloca i32\nstore ptr %a, ptr %q\n%b = load ptr, ptr %p"),
                     MAY_ALIAS);
    ck_assert_int_eq(
        relate(AT("a", "%own") "%n = ptrtoint ptr %a to i64\n%b = inttoptr i64 %n to ptr"),
        MAY_ALIAS);
}
END_TEST

START_TEST(noalias_passes_through_phis_and_selects) {
    ck_assert_int_eq(relate("br label %loop\nloop:\n%a = phi ptr [%own, %entry], [%next, %loop]\n"
                            "%next = getelementptr i32, ptr %a, i64 1\n"
                            "br i1 %c, label %loop, label %done\ndone:\n" AT("b", "%p")),
                     APART);
    ck_assert_int_eq(relate(AT("a", "%own") "%b = select i1 %c, ptr %p, ptr %q"), APART);
    ck_assert_int_eq(relate(AT("a", "%own") "%b = select i1 %c, ptr %p, ptr %own"), MAY_ALIAS);
}
END_TEST

SUITE(alias, an_index_is_seen_through_only_if_it_cannot_wrap, objects_are_told_apart,
      a_loaded_pointer_reaches_only_what_escapes, noalias_passes_through_phis_and_selects)
