/* What each instruction does to bytes, and which one reaches a goal. Private to x86/shuffle/. */
#ifndef X86_SHUFFLE_MOVES_H
#define X86_SHUFFLE_MOVES_H

#include "x86/machine/code.h"

enum { WIDTH = 32, HALF = 16 };

/* What a register should hold: for each byte a byte of some node, MASK_ZERO or MASK_UNDEF. */
typedef struct {
    int32_t at[WIDTH];
} Goal;

static inline int32_t byte_of(uint32_t node, uint32_t offset) {
    return (int32_t)(node << 16 | offset);
}
static inline uint32_t node_of(int32_t byte) {
    return (uint32_t)byte >> 16;
}
static inline uint32_t offset_of(int32_t byte) {
    return (uint32_t)byte & 0xffff;
}
static inline void clear_goal(Goal *goal) {
    memset(goal, MASK_UNDEF, sizeof *goal);
}

typedef enum { STAYS, STAYS_IN_HALF, CROSSES_HALVES } Reach;

typedef struct {
    uint64_t sources; /* A bit for each node that it reads, modulo 64. */
    uint32_t source_count;
    uint32_t grain;  /* The widest lanes that move whole. */
    uint32_t halves; /* A bit for each half that is not all undefined. */
    Reach reach;
    bool has_zero;
} Traits;

/* Looks at every `unit`-th byte. */
Traits x86_goal_traits(const Goal *goal, uint32_t unit);
/* Defines every `unit`-th byte, and no other, of each lane that has a defined byte. */
Goal x86_fill_lanes(const Goal *goal, uint32_t grain, uint32_t unit);

/* Whether a source already holds the goal. */
static inline bool is_reached(const Traits *traits) {
    return traits->source_count == 1 && traits->reach == STAYS && !traits->has_zero;
}

/* How a lane of the result is found. Lanes have `grain` bytes, and move in groups of `span`. */
typedef enum __attribute__((packed)) {
    KEEP,       /* `span` bytes from `start`, then zeros. */
    BLEND,      /* The lane in place, from the argument that its field names. */
    PERMUTE,    /* The lane of its group that its field names. */
    PERMUTE_8,  /* The same, only in the 8 bytes from `start` of each half. */
    PERMUTE_2,  /* The same, with the upper part of each group from the second argument. */
    SPLAT,      /* The lane at `start` of its group. */
    UNPACK,     /* From each argument in turn, counting up from `start`. */
    PACK,       /* The even lanes of the first argument, then those of the second. */
    SHIFT_UP,   /* By as many bytes as the field says. */
    SHIFT_DOWN, /* The same. */
    ALIGN,      /* A window on the second argument followed by the first. */
    EXTEND,     /* Each lane fills a group, with zeros above it. */
    INSERT,     /* The field names a lane of the second argument, and its place from `start`. */
} Pattern;

typedef enum {
    TWO_ARGUMENTS = 1 << 0,
    CROSSES = 1 << 1,
    ONLY_XMM = 1 << 2,
    ONLY_YMM = 1 << 3,
    CLEARS = 1 << 4,      /* It can also write zero to any lane. */
    NEEDS_ZEROS = 1 << 5, /* The lanes that it drops must be zero. */
    CONTROLLED = 1 << 6,  /* The fields are a constant vector instead of an immediate. */
    FROM_MEMORY = 1 << 7, /* The last argument is memory... */
    FROM_SCALAR = 1 << 8, /* ...or a general register. */
} MoveProperty;

typedef struct {
    X86Op op, float_op;
    Pattern pattern;
    uint8_t grain, span, start;
    /* Lane i obeys field i modulo `fields`, which is below `choices`. */
    uint8_t fields, choices;
    uint8_t cost;
    uint16_t properties;
} Move;

/* The name, the opcode for floats, then the columns of Move. Of equal moves the first is taken.
 *
 * A cost is 3 for an instruction that any of three ports can run and for a load, a constant's
 * included; 5 for one that needs port 5; and 6 if it also takes three cycles. */
// clang-format off
#define TWO TWO_ARGUMENTS
#define REGISTER_MOVES(X) \
    X(VZERO,        VZERO,        KEEP,       32,  0,  0,  1,  1,  3, 0) \
    X(VKEEP128,     VKEEP128,     KEEP,       16, 16,  0,  1,  1,  1, ONLY_XMM) \
    X(VKEEP64,      VKEEP64,      KEEP,        8,  8,  0,  1,  1,  3, ONLY_XMM) \
    X(VPBLENDD,     VBLENDPS,     BLEND,       4, 32,  0,  8,  2,  3, TWO) \
    X(VPOR,         VORPS,        BLEND,       1, 32,  0, 32,  2,  3, TWO | NEEDS_ZEROS) \
    X(VPSHUFD,      VPERMILPS,    PERMUTE,     4, 16,  0,  4,  4,  5, 0) \
    X(VPERMILPD,    VPERMILPD,    PERMUTE,     8, 16,  0,  4,  2,  5, 0) \
    X(VPUNPCKLQDQ,  VUNPCKLPD,    UNPACK,      8, 16,  0,  1,  1,  5, TWO) \
    X(VPUNPCKHQDQ,  VUNPCKHPD,    UNPACK,      8, 16,  8,  1,  1,  5, TWO) \
    X(VPUNPCKLDQ,   VUNPCKLPS,    UNPACK,      4, 16,  0,  1,  1,  5, TWO) \
    X(VPUNPCKHDQ,   VUNPCKHPS,    UNPACK,      4, 16,  8,  1,  1,  5, TWO) \
    X(VSHUFPD,      VSHUFPD,      PERMUTE_2,   8, 16,  0,  4,  2,  5, TWO) \
    X(VSHUFPS,      VSHUFPS,      PERMUTE_2,   4, 16,  0,  4,  4,  5, TWO) \
    X(VPSLLW,       VPSLLW,       SHIFT_UP,    1,  2,  0,  1,  2,  5, 0) \
    X(VPSRLW,       VPSRLW,       SHIFT_DOWN,  1,  2,  0,  1,  2,  5, 0) \
    X(VPSLLD,       VPSLLD,       SHIFT_UP,    1,  4,  0,  1,  4,  5, 0) \
    X(VPSRLD,       VPSRLD,       SHIFT_DOWN,  1,  4,  0,  1,  4,  5, 0) \
    X(VPSLLQ,       VPSLLQ,       SHIFT_UP,    1,  8,  0,  1,  8,  5, 0) \
    X(VPSRLQ,       VPSRLQ,       SHIFT_DOWN,  1,  8,  0,  1,  8,  5, 0) \
    X(VPSLLDQ,      VPSLLDQ,      SHIFT_UP,    1, 16,  0,  1, 16,  5, 0) \
    X(VPSRLDQ,      VPSRLDQ,      SHIFT_DOWN,  1, 16,  0,  1, 16,  5, 0) \
    X(VPSHUFLW,     VPSHUFLW,     PERMUTE_8,   2,  8,  0,  4,  4,  5, 0) \
    X(VPSHUFHW,     VPSHUFHW,     PERMUTE_8,   2,  8,  8,  4,  4,  5, 0) \
    X(VPBLENDW,     VPBLENDW,     BLEND,       2, 32,  0,  8,  2,  5, TWO) \
    X(VPUNPCKLWD,   VPUNPCKLWD,   UNPACK,      2, 16,  0,  1,  1,  5, TWO) \
    X(VPUNPCKHWD,   VPUNPCKHWD,   UNPACK,      2, 16,  8,  1,  1,  5, TWO) \
    X(VPUNPCKLBW,   VPUNPCKLBW,   UNPACK,      1, 16,  0,  1,  1,  5, TWO) \
    X(VPUNPCKHBW,   VPUNPCKHBW,   UNPACK,      1, 16,  8,  1,  1,  5, TWO) \
    X(VPALIGNR,     VPALIGNR,     ALIGN,       1, 16,  0,  1, 16,  5, TWO) \
    X(VINSERTPS,    VINSERTPS,    INSERT,      4, 16,  0,  1, 16,  5, TWO | ONLY_XMM | CLEARS) \
    X(VPACKUSDW,    VPACKUSDW,    PACK,        2, 16,  0,  1,  1,  5, TWO | NEEDS_ZEROS) \
    X(VPACKUSWB,    VPACKUSWB,    PACK,        1, 16,  0,  1,  1,  5, TWO | NEEDS_ZEROS) \
    X(VEXTRACTI128, VEXTRACTF128, KEEP,       16, 16, 16,  1,  1,  6, CROSSES | ONLY_YMM) \
    X(VINSERTI128,  VINSERTF128,  INSERT,     16, 32,  0,  1,  2,  6, TWO | CROSSES | ONLY_YMM) \
    X(VPBROADCASTQ, VBROADCASTSD, SPLAT,       8, 32,  0,  1,  1,  6, CROSSES | ONLY_YMM) \
    X(VPBROADCASTD, VBROADCASTSS, SPLAT,       4, 32,  0,  1,  1,  6, CROSSES) \
    X(VPBROADCASTW, VPBROADCASTW, SPLAT,       2, 32,  0,  1,  1,  6, CROSSES) \
    X(VPBROADCASTB, VPBROADCASTB, SPLAT,       1, 32,  0,  1,  1,  6, CROSSES) \
    X(VPMOVZXDQ,    VPMOVZXDQ,    EXTEND,      4,  8,  0,  1,  1,  6, CROSSES) \
    X(VPMOVZXWD,    VPMOVZXWD,    EXTEND,      2,  4,  0,  1,  1,  6, CROSSES) \
    X(VPMOVZXWQ,    VPMOVZXWQ,    EXTEND,      2,  8,  0,  1,  1,  6, CROSSES) \
    X(VPMOVZXBW,    VPMOVZXBW,    EXTEND,      1,  2,  0,  1,  1,  6, CROSSES) \
    X(VPMOVZXBD,    VPMOVZXBD,    EXTEND,      1,  4,  0,  1,  1,  6, CROSSES) \
    X(VPMOVZXBQ,    VPMOVZXBQ,    EXTEND,      1,  8,  0,  1,  1,  6, CROSSES) \
    X(VPERMQ,       VPERMPD,      PERMUTE,     8, 32,  0,  4,  4,  6, CROSSES | ONLY_YMM) \
    X(VPERM2I128,   VPERM2F128,   PERMUTE,    16, 64,  0,  2,  4,  6, TWO | CROSSES | ONLY_YMM | CLEARS) \
    X(VPAND,        VANDPS,       KEEP,        1, 32,  0,  1,  1,  6, CONTROLLED | CLEARS) \
    X(VPERMILPS_BY, VPERMILPS_BY, PERMUTE,     4, 16,  0,  8,  4,  8, CONTROLLED) \
    X(VPSHUFB,      VPSHUFB,      PERMUTE,     1, 16,  0, 32, 16,  8, CONTROLLED | CLEARS) \
    X(VPERMD,       VPERMPS,      PERMUTE,     4, 32,  0,  8,  8,  9, CONTROLLED | CROSSES | ONLY_YMM) \
    X(VPBLENDVB,    VPBLENDVB,    BLEND,       1, 32,  0, 32,  2,  9, TWO | CONTROLLED)

/* Those that bring bytes in. All but the insertions make a register from nothing. */
#define LOADING_MOVES(X) \
    X(VLOAD32,      VLOAD32,      KEEP,        4,  4,  0,  1,  1,  3, FROM_MEMORY | ONLY_XMM) \
    X(VLOAD64,      VLOAD64,      KEEP,        8,  8,  0,  1,  1,  3, FROM_MEMORY | ONLY_XMM) \
    X(VLOAD128,     VLOAD128,     KEEP,       16, 16,  0,  1,  1,  3, FROM_MEMORY | ONLY_XMM) \
    X(VLOAD,        VLOAD,        KEEP,       16, 32,  0,  1,  1,  3, FROM_MEMORY) \
    X(VSPLAT32,     VSPLAT32,     SPLAT,       4, 32,  0,  1,  1,  3, FROM_MEMORY) \
    X(VSPLAT64,     VSPLAT64,     SPLAT,       8, 32,  0,  1,  1,  3, FROM_MEMORY) \
    X(VSPLAT128,    VSPLAT128,    SPLAT,      16, 32,  0,  1,  1,  3, FROM_MEMORY | ONLY_YMM) \
    X(VLOAD_EVEN32, VLOAD_EVEN32, SPLAT,       4,  8,  0,  1,  1,  3, FROM_MEMORY) \
    X(VLOAD_ODD32,  VLOAD_ODD32,  SPLAT,       4,  8,  4,  1,  1,  3, FROM_MEMORY) \
    X(VLOAD_EVEN64, VLOAD_EVEN64, SPLAT,       8, 16,  0,  1,  1,  3, FROM_MEMORY | ONLY_YMM) \
    X(VSPLAT16,     VSPLAT16,     SPLAT,       2, 32,  0,  1,  1,  7, FROM_MEMORY) \
    X(VSPLAT8,      VSPLAT8,      SPLAT,       1, 32,  0,  1,  1,  7, FROM_MEMORY) \
    X(VMOVD,        VMOVD,        KEEP,        4,  4,  0,  1,  1,  5, FROM_SCALAR | ONLY_XMM) \
    X(VMOVQ,        VMOVQ,        KEEP,        8,  8,  0,  1,  1,  5, FROM_SCALAR | ONLY_XMM) \
    X(VINSERT_LOAD, VINSERTF128,  INSERT,     16, 32,  0,  1,  2,  6, TWO | FROM_MEMORY | ONLY_YMM) \
    X(VMOVLHPS,     VMOVLHPS,     INSERT,      8, 16,  8,  1,  1,  6, TWO | FROM_MEMORY | ONLY_XMM) \
    X(VPINSRB,      VPINSRB,      INSERT,      1, 16,  0,  1, 16,  8, PUTS_SCALAR) \
    X(VPINSRW,      VPINSRW,      INSERT,      2, 16,  0,  1,  8,  8, PUTS_SCALAR) \
    X(VPINSRD,      VPINSRD,      INSERT,      4, 16,  0,  1,  4,  8, PUTS_SCALAR) \
    X(VPINSRQ,      VPINSRQ,      INSERT,      8, 16,  0,  1,  2,  8, PUTS_SCALAR)
#define PUTS_SCALAR (TWO | ONLY_XMM | FROM_MEMORY | FROM_SCALAR)
// clang-format on

#define AS_ENUM(name, ...) MOVE_##name,
typedef enum { REGISTER_MOVES(AS_ENUM) LOADING_MOVES(AS_ENUM) MOVE_COUNT } MoveName;
#undef AS_ENUM
enum { FIRST_LOADING_MOVE = MOVE_VLOAD32 };
static_assert(FIRST_LOADING_MOVE <= 64, "a word holds a set of them");

extern const Move x86_moves[MOVE_COUNT];

/* One use of a move. Its arguments are nodes; without a second one, the first is repeated. */
typedef struct {
    const Move *move;
    uint32_t args[2];
    uint32_t offset;  /* Where in its memory it starts to read. */
    uint32_t cleared; /* A bit for the first byte of each lane that CLEARS applies to. */
    uint8_t field[WIDTH];
} Step;

/* As an argument: a register full of zeros. */
enum { ZERO_NODE = 0x7fff };

/* What lands in byte `i`: a byte of the first argument, WIDTH plus one of the second, or zero. */
int32_t x86_step_byte(const Step *step, uint32_t i);
enum { TRAIT_CLASSES = 3 * 5 * 4 };
/* The cheapest single step to a goal over nodes 0 and 1. Returns its cost, or NO_PLAN. The memo
 * starts as zeros. */
int x86_match_step(const Goal *goal, const Traits *traits, uint64_t memo[TRAIT_CLASSES],
                   Step *step);
X86Op x86_step_opcode(const Step *step, bool is_float);
int64_t x86_step_immediate(const Step *step);
/* The constant of a CONTROLLED move. */
void x86_step_control(const Step *step, uint8_t control[WIDTH]);

enum { NO_PLAN = 1 << 20 };

#endif
