/* The shuffle planner: from goals to a network of steps. Private to x86/shuffle/.
 *
 *   siblings.c  whether goals should share registers, or be made from each other
 *   loads.c     the cheapest way to bring bytes in from memory and general registers
 *   assemble.c  loads and insertions that put bytes in their places
 *   search.c    the cheapest stages, for goals over registers
 *   splits.c    ways to reach goals in two stages
 *   network.c   the steps, and what can be read off them */
#ifndef X86_SHUFFLE_PLAN_H
#define X86_SHUFFLE_PLAN_H

#include "x86/shuffle/moves.h"

enum { MAX_GOALS = 32, MAX_INNER = 64 };

typedef enum { IN_VECTOR, IN_SCALAR, IN_MEMORY } InputKind;

typedef struct {
    InputKind kind;
    uint32_t size; /* The bytes that may be read from a scalar or from memory. */
    X86Reg reg;    /* For memory, the load that marks it. */
} Input;

/* The first nodes are the inputs, and have no move. Each later one reads only earlier ones. */
typedef struct {
    Arena *arena;
    VEC(Input) inputs;
    VEC(Step) nodes;
} Network;

typedef struct X86Planner {
    Arena *arena;
    Table plans, tilings;
    int budget; /* What is left for the current search. */
    /* In the current goals, only the first of each `unit` bytes is given: the rest go with it. */
    uint32_t unit;
    bool is_rough;                      /* Time is short, so guesses stand for deep searches. */
    uint64_t candidates[TRAIT_CLASSES]; /* The memo of x86_match_step. */
    Network network;
} Planner;

/* The back end's planner, with an empty network. */
Planner *x86_start_plan(X86Backend *backend);
/* Adds an input, before any step. Returns its node. */
uint32_t x86_add_input(Planner *planner, Input input);
/* Chooses the unit, and thins the goals to it. */
void x86_thin_goals(Planner *planner, Goal *goals, uint32_t count);
/* Adds steps for at most MAX_GOALS goals over the inputs, and says which node holds each. `stored`
 * has a bit for each goal that only goes to memory. */
void x86_plan(Planner *planner, const Goal *goals, uint32_t count, uint32_t stored,
              uint32_t *results);
/* The same for thinned goals, with a register for each goal throughout. */
void x86_plan_loads(Planner *planner, const Goal *goals, uint32_t count, uint32_t *results);
/* The cost of the steps from node `first` on. */
int x86_network_cost(const Network *network, uint32_t first);

/* The node that holds this step's result, which is added unless there is one. */
uint32_t x86_add_step(Network *network, Step step);
/* Makes goals that read node `n` read `nodes[n]` instead. */
void x86_rename_sources(Goal *goals, uint32_t count, const uint32_t *nodes);
/* For thinned goals over vector registers: their cost, if below `limit`, and their steps. */
int x86_price_goals(Planner *planner, const Goal *goals, uint32_t count, int limit);
void x86_build_goals(Planner *planner, const Goal *goals, uint32_t count, uint32_t *results);

/* Adds a key to the `count` that are in order already. */
static inline void insert_key(uint64_t *keys, uint32_t count, uint64_t key) {
    for (; count && keys[count - 1] > key; count--)
        keys[count] = keys[count - 1];
    keys[count] = key;
}

enum { NO_NODE = UINT16_MAX, LOW_HALF = 0xffff };

/* Sets of a goal's bytes, a bit for each. */
typedef struct {
    uint32_t defined, loaded, zeros;
    bool has_scalar;
} ByteSets;

ByteSets x86_byte_sets(const Planner *planner, const Goal *goal);
/* The node that holds the goal after one load, or NO_NODE. */
uint32_t x86_load_at_once(Planner *planner, const Goal *goal);
/* The same after any number. Only bytes of a scalar that are out of order make it fail. */
uint32_t x86_assemble(Planner *planner, const Goal *goal);

/* Goals in two stages: `inner` over the same sources, then `outer` over the inner ones. */
typedef struct {
    uint32_t inner_count;
    Goal inner[MAX_INNER], outer[MAX_GOALS];
    bool ends_in_step; /* `last` is given instead of `outer`. */
    struct {
        const Move *move;
        uint32_t args[2];
    } last[MAX_GOALS];
} Stages;

enum { SPLIT_COUNT = 37 };

/* Whether a rough search tries this split on a goal with so many sources. */
bool x86_is_common_split(uint32_t number, uint32_t source_count);
/* Whether the split with this number applies to the goals, whose sources are numbered from 0 in
 * the order of their first use. For several goals, it must leave them something to share. */
bool x86_split(uint32_t number, const Goal *goals, const Traits *traits, uint32_t count,
               uint32_t unit, Stages *stages);

/* Appends a step's lanes in the way of llc, "%v = %a[1,0],zero", for a result of `size` bytes. */
void x86_describe_step(Text *text, const Step *step, uint32_t size, const char *const names[2]);
/* The byte of an input that ends up in byte `i` of a node, or MASK_ZERO. */
int32_t x86_source_byte(const Network *network, uint32_t node, uint32_t i);
/* For each node, a bit for each byte that is read; on entry, those that are read from outside. */
void x86_find_needed_bytes(const Network *network, uint32_t *needed);
/* The size at which a step runs when these of its bytes are needed: 16 or 32. */
uint32_t x86_step_size(const Step *step, uint32_t needed);

#endif
