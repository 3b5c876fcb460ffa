/* Why scalars got no pack, or why a pack was given up. */
#ifndef SLP_REFUSAL_H
#define SLP_REFUSAL_H

/* The id is for programs and never changes. The sentence is for people. */
// clang-format off
#define SLP_REFUSALS(X) \
    X(UNLIKE, "unlike-operations", "they are different operations") \
    X(OTHER_BLOCKS, "different-blocks", "in the IR they lie in different blocks") \
    X(COUNTER, "loop-counter", "slpc takes one of them for a loop counter, and keeps those apart from data") \
    X(LONG_SUMS, "long-sums", "each lane is a long sum of its own") \
    X(NO_REORDER, "reorder-disabled", "they lie in another order, and reorder masks are disabled") \
    X(NO_REUSE, "reuse-disabled", "some of them repeat, and reuse masks are disabled") \
    X(CYCLE, "dependent-lanes", "one of its lanes needs another, directly or through other nodes") \
    X(LATE_VALUE, "late-value", "its value is not ready before the stores must be done") \
    X(THROTTLED, "dear-operands", "gathering its operands costs more than gathering its results") \
    X(UNUSED, "unused", "no vector code uses it") \
    X(NO_GAIN, "no-gain", "it does not pay")
// clang-format on

#define AS_ENUM(refusal, ...) REFUSAL_##refusal,
typedef enum { REFUSAL_NONE, SLP_REFUSALS(AS_ENUM) REFUSAL_COUNT } Refusal;
#undef AS_ENUM

#endif
