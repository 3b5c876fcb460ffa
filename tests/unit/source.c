/* Places in a source, its encodings, and the messages that quote it. */
#include "tests/unit/support.h"

#define OPEN(source, bytes) source_open(source, "a.ir", bytes, sizeof(bytes) - 1)

static void expect_message(Source *source, Span span, bool colour, const char *expected) {
    Diagnostics diags = {.source = source, .colour = colour};
    diag_error(&diags, span, "bad");
    const char *message = text_finish(&diags.text, &source->arena);
    ck_assert_str_eq(message, expected);
    arena_free(&source->arena);
}

START_TEST(a_column_counts_characters_and_the_caret_follows_tabs) {
    Source source;
    OPEN(&source, "one\r\n\t\xc3\xa9 two\r\n");
    expect_message(&source, (Span){9, 3}, false, "a.ir:2:4: error: bad\n\t\xc3\xa9 two\n\t  ^~~\n");
}
END_TEST

START_TEST(control_characters_are_not_quoted) {
    Source source;
    OPEN(&source, "x\033[2J");
    expect_message(&source, (Span){0, 1}, false, "a.ir:1:1: error: bad\nx?[2J\n^\n");
}
END_TEST

START_TEST(colour_marks_the_place_the_kind_and_the_caret) {
    Source source;
    OPEN(&source, "x");
    expect_message(&source, (Span){0, 1}, true,
                   "\033[1ma.ir:1:1: \033[1;31merror: \033[0mbad\nx\n\033[1;32m^\033[0m\n");
}
END_TEST

START_TEST(utf16_in_either_order_becomes_utf8) {
    Source little, big;
    OPEN(&little, "\xff\xfe;\0\xe9\0\x3d\xd8\x00\xde");
    OPEN(&big, "\xfe\xff\0;\0\xe9\xd8\x3d\xde\x00");
    ck_assert_str_eq(little.chars, ";\xc3\xa9\xf0\x9f\x98\x80");
    ck_assert_str_eq(big.chars, little.chars);
    arena_free(&little.arena);
    arena_free(&big.arena);
}
END_TEST

SUITE(source, a_column_counts_characters_and_the_caret_follows_tabs,
      control_characters_are_not_quoted, colour_marks_the_place_the_kind_and_the_caret,
      utf16_in_either_order_becomes_utf8)
