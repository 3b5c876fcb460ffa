/* Every technique of the vectorizer, stated once. `--disable` switches one off by its name, and
 * `--textbook` switches off all that are not of the core. */
#ifndef SLP_TECHNIQUE_H
#define SLP_TECHNIQUE_H

#include <stdbool.h>
#include <stdint.h>

enum { EXTENSION, CORE };

// clang-format off
#define SLP_TECHNIQUES(X) \
    X(SWAP, "swap", CORE, "exchange the operands of a commutative operation, lane by lane") \
    X(ADJACENCY, "adjacency", CORE, "choose that order by the addresses of loads") \
    X(LOOK_AHEAD, "look-ahead", CORE, "choose that order by the operands' own operands") \
    X(ALTERNATE, "alternate", CORE, "do lanes of two opcodes as two operations and a blend") \
    X(REORDER, "reorder", CORE, "shuffle lanes that lie in another order") \
    X(REUSE, "reuse", CORE, "compute a repeated scalar once, and copy it by a shuffle") \
    X(SIGNS, "signs", EXTENSION, "read a - b as a + -b, and move signs to where they are free") \
    X(READINGS, "readings", EXTENSION, "read one operation as another, such as x << 3 as x * 8") \
    X(PADDING, "padding", EXTENSION, "give a lane the operation that it lacks, as in x + 0") \
    X(FLATTEN, "flatten", EXTENSION, "match the terms of whole sums, however they are grouped") \
    X(SHAPES, "shapes", EXTENSION, "order operands by hashes of their whole expressions") \
    X(BUTTERFLIES, "butterflies", EXTENSION, "cross the operands of x + y and x - y") \
    X(SLIDES, "slides", EXTENSION, "keep each value and that of the lane before in operands of their own") \
    X(REGROUP, "regroup", EXTENSION, "sort unlike lanes into packs of like ones") \
    X(RECOMPUTE, "recompute", EXTENSION, "compute cheap lanes again instead of shuffling them") \
    X(LAYOUT, "layout", EXTENSION, "choose the order of lanes over the whole graph") \
    X(REDUCTIONS, "reductions", EXTENSION, "add up the terms of a long sum across lanes") \
    X(SCANS, "scans", EXTENSION, "compute all the partial sums of a sum at once") \
    X(ROWS, "rows", EXTENSION, "join short runs of stores, such as the rows of a tile") \
    X(OPTIONAL_SEEDS, "optional-seeds", EXTENSION, "start from like phis and like operands too") \
    X(UNROLL, "unroll", EXTENSION, "unroll loops with short constant trip counts completely") \
    X(IF_CONVERT, "if-convert", EXTENSION, "turn branches into selects") \
    X(MASKS, "masks", EXTENSION, "turn conditional loads and stores into masked ones") \
    X(OVERLAP, "overlap", EXTENSION, "test pointers for overlap at run time") \
    X(EVEN_SUMS, "even-sums", EXTENSION, "write a long sum of unlike terms as one weighted reduction") \
    X(TABLES, "tables", EXTENSION, "hold small constant tables in registers") \
    X(OVERFLOWS, "overflows", EXTENSION, "check sums for overflow by comparing") \
    X(CHAINS, "chains", EXTENSION, "make all the tests of a search or a conditional sum at once") \
    X(WORDS, "words", EXTENSION, "read the fields of a struct in registers as lanes") \
    X(LOOPS, "loops", EXTENSION, "make lanes of the trips of a loop") \
    X(STRIDES, "strides", EXTENSION, "test at run time whether a loop's stride leaves no gaps") \
    X(SCATTERS, "scatters", EXTENSION, "compute as lanes what a loop stores to places that lie apart") \
    X(THREAD, "thread", EXTENSION, "copy short code between two branches on one condition") \
    X(IDIOMS, "idioms", EXTENSION, "narrow lanes, and find averages, dot products and saturation") \
    X(SEARCH, "search", EXTENSION, "try several plans, and price them as machine code")
// clang-format on

#define AS_ENUM(technique, ...) TECHNIQUE_##technique,
typedef enum { SLP_TECHNIQUES(AS_ENUM) TECHNIQUE_COUNT } SlpTechnique;
#undef AS_ENUM

/* A set of techniques: bit `t` stands for technique `t`. */
typedef uint64_t SlpTechniques;

typedef struct {
    const char *name;
    bool is_core;
    const char *summary;
} SlpTechniqueInfo;

extern const SlpTechniqueInfo slp_technique_info[TECHNIQUE_COUNT];

static inline SlpTechniques slp_only(SlpTechnique technique) {
    return (SlpTechniques)1 << technique;
}
/* All that are not of the core. */
SlpTechniques slp_extensions(void);
/* Adds the techniques of a list of names between commas to `set`. Returns NULL, or the first name
 * that is none. */
const char *slp_read_techniques(const char *list, SlpTechniques *set);

#endif
