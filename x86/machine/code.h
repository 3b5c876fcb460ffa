/* Machine code: x86 instructions in SSA form over virtual registers.
 *
 * Three tables state the instructions, a row each:
 *
 *     X(VPADDD, "vpaddd", "b*,a,v", X86_COMMUTES, "015", 1)
 *       name    mnemonic  operands  properties    micro-ops, latency (on Skylake)
 *
 * Mnemonic   `?` stands for the suffix of the instruction's size and `@` for its condition.
 * Operands   In AT&T order: `a`, `b`, `c` are the arguments, `i` the immediate, `m` an address, and
 *            the result is `r` in a general register or `v` in a vector register. Each is as wide
 *            as the instruction's size, unless a count of bytes (`a4`) or a fraction (`a/2`)
 *            follows. The width names the register, and is the bytes read if the operand is
 *            memory. (Beside a vector register, a general one is named by 32 bits or more.)
 *            `*` marks the argument that may be memory: later passes fold loads, constants and
 *            spilled values into it.
 * Micro-ops  For each, the ports that can run it; `-` needs none, and `d5` keeps the divider busy
 *            for 5 cycles at 16 bytes or less. Leave loads and stores out.
 *
 * The flags are no value. An instruction that reads them is glued to the one before it, and passes
 * move, keep or drop such a group as a whole. */
#ifndef X86_MACHINE_CODE_H
#define X86_MACHINE_CODE_H

#include "ir/analysis/alias.h"
#include "ir/analysis/cfg.h"
#include "x86/ops.h"
#include "x86/ops_shuffle.h"
#include "x86/ops_vector.h"
#include "x86/registers.h"
#include "x86/x86.h"

#define X86_OPS(X) X86_SCALAR_OPS(X) X86_VECTOR_OPS(X) X86_SHUFFLE_OPS(X)
#define AS_ENUM(op, ...) X86_##op,
typedef enum __attribute__((packed)) { X86_NO_OP, X86_OPS(AS_ENUM) X86_OP_COUNT } X86Op;
#undef AS_ENUM

typedef struct {
    const char *mnemonic, *operands;
    uint32_t properties;
    const char *micro_ops;
    uint8_t latency;
} X86OpInfo;

extern const X86OpInfo x86_op_info[X86_OP_COUNT];

typedef struct {
    char letter;
    uint8_t bytes, shift; /* The width is `bytes`, or else the size shifted right. */
} X86Operand;

enum { X86_MAX_MICRO_OPS = 6 };

/* A row's strings, decoded. */
typedef struct {
    X86Operand operands[4], result, memory; /* A missing one has no letter. */
    uint8_t operand_count, micro_op_count, divider;
    uint8_t ports[X86_MAX_MICRO_OPS]; /* For each micro-op, a bit for each port. */
} X86Form;

X86Form x86_decode_form(X86Op op);

static inline uint32_t x86_operand_width(X86Operand operand, uint32_t size) {
    return operand.bytes ? operand.bytes : size >> operand.shift;
}

/* A virtual register; 0 is none. */
typedef uint32_t X86Reg;

typedef struct {
    uint8_t bytes[32];
    uint32_t size;
    uint32_t label; /* 0 until some emitted instruction needs it. */
} X86Constant;

typedef enum __attribute__((packed)) {
    AT_REGISTERS,
    AT_SLOT,     /* In the frame. */
    AT_SPILL,    /* The home of the virtual register `slot`. */
    AT_INCOMING, /* Among the arguments on the stack. */
    AT_OUTGOING, /* Among those of the next call. */
    AT_CONSTANT, /* This and the rest go by %rip. */
    AT_TABLE,    /* The jump table of `block`. */
    AT_GLOBAL,
    AT_GOT,       /* Where the global's address is kept. */
    AT_GOT_TPOFF, /* Where its distance from the thread pointer is kept. */
} X86Anchor;

/* An address, but for its registers. */
typedef struct {
    X86Anchor anchor;
    uint8_t scale;
    bool is_volatile;
    int32_t offset;
    union {
        uintptr_t slot;
        const struct X86Block *block;
        X86Constant *constant;
        const IrGlobal *global;
    };
    const IrBase *region; /* For alias analysis; NULL if it may be anywhere. */
    int64_t position;     /* From the start of `region`. */
} X86Place;

typedef struct {
    X86Reg base, index;
    X86Place place;
} X86Address;

static inline X86Address x86_displace(X86Address address, int64_t bytes) {
    address.place.offset += (int32_t)bytes;
    address.place.position += bytes;
    return address;
}

/* The indices of an instruction's `uses`. A phi has one from USE_A on for each predecessor. A call
 * or a return lists what it passes in registers from USE_PASSED on. An indirect call goes
 * through %r11. */
enum { USE_BASE, USE_INDEX, USE_A, USE_B, USE_C, USE_PASSED };

typedef struct X86Block X86Block;

typedef struct X86Inst {
    const IrValue *origin; /* Gives its span and its lanes' spans. May be NULL. */
    /* NULL, or text in which %v, %a, %b and %c stand for the operands: "%v = %a[1,0]". */
    const char *comment;
    union {
        int64_t immediate;
        const uint8_t *passed_in; /* The register of each use from USE_PASSED on. */
    };
    X86Place place;
    /* What every pass reads comes last, in one cache line. */
    X86Block *block; /* NULL for a constant: the allocator makes those where they are needed. */
    struct X86Inst *prev, *next;
    X86Op op;
    uint8_t size; /* In bytes: 1 to 8 for general registers, 16 or 32 for vectors. */
    X86Condition condition;
    uint8_t folded; /* 0, or the index of the use that `place` has replaced. */
    uint8_t result_at, uses_at[USE_PASSED]; /* The registers, once allocated. */
    bool is_copy;                           /* The allocator added it to move a value. */
    uint32_t position;                      /* For each pass to number instructions as it likes. */
    X86Reg result;
    uint32_t use_count;
    X86Reg uses[];
} X86Inst;

#define X86_RARE (1 / 1024.0F) /* The odds of an unlikely branch. */

typedef VEC(X86Block *) X86Blocks;

typedef struct X86Loop {
    X86Block *header;
    struct X86Loop *parent;
    uint32_t id;   /* Its index in the function's `loops`, where it follows its parent. */
    uint32_t last; /* The id of its last block: a loop's blocks are numbered in a row. */

    uint32_t height; /* How many levels of loops lie within it. */
    float trips;     /* How often it is expected to go round. */
} X86Loop;

struct X86Block {
    uint32_t id; /* Its index in the function's `blocks`. */
    X86Inst *first, *last;
    X86Blocks preds, succs; /* A branch goes to succs[0] if its condition holds. */
    uint32_t pred_index;    /* Among the predecessors of its one successor. */
    VEC(uint32_t) table;    /* The entries of a jump table, as indices in `succs`. */
    const IrBlock *source;  /* What it was made for. */
    bool is_extra;          /* An edge or a part of a switch: taken to dominate no other block. */
    X86Loop *loop;
    X86Block *dominator;
    float odds;      /* That a branch goes to succs[0]. */
    float frequency; /* How often it is expected to run in one call. */
    bool is_rare;    /* Only unlikely branches lead here. */
    bool aligned, has_label;
    bool in_frame,
        opens_frame; /* The prologue has run by its first instruction, or runs just there. */
};

typedef struct {
    X86Inst *def;
    bool is_vector;
    uint8_t size;      /* The bytes that count, and that a spill keeps. */
    uint8_t zero_from; /* Of a general register: all bits from this one up are known to be 0. */
    uint32_t slot;     /* Its home in the frame, if it is ever spilled. */
} X86RegInfo;

/* Each kind lies above those before it, so that the overrun of a buffer meets the guard first. */
typedef enum { SLOT_PLAIN, SLOT_BUFFER, SLOT_GUARD } X86SlotKind;

typedef struct {
    uint64_t size;
    uint32_t align;
    X86SlotKind kind;
    int64_t offset; /* From the stack pointer after the prologue. */
} X86Slot;

typedef struct {
    VEC(X86Slot) slots; /* From 1. */
    uint64_t outgoing;  /* The bytes of arguments that calls pass on the stack. */
    uint64_t size;      /* What the prologue takes from the stack pointer, after its pushes. */
    uint32_t align;
    uint32_t used;   /* A bit for each register that is ever written. */
    uint32_t pushed; /* Those that the prologue saves, but for a frame pointer. */
    bool has_calls, is_dynamic, has_pointer, returns_twice;
    bool keeps_pointer; /* Profilers follow %rbp, so the frame opens on entry. */
} X86Frame;

struct X86Function {
    Arena arena;
    X86Backend *backend;
    IrFunction *ir;
    IrAliases *aliases;
    IrCfg cfg;
    VEC(X86Loop *) loops;
    X86Blocks blocks; /* Each comes after its dominator, and no edge is critical. */
    VEC(X86RegInfo) regs;
    X86Frame frame;
    bool is_allocated;
};

struct X86Backend {
    IrTarget target; /* Its `state` is this back end. */
    Arena arena;
    IrModule *module;
    const char *tune;
    X86Form forms[X86_OP_COUNT];
    Table constants;
    VEC(X86Constant *) pool;    /* Those that have a label. */
    struct X86Planner *planner; /* The memos of x86/shuffle/, in `arena`; NULL at first. */
    Table inst_costs;           /* The memo of x86_inst_cost. */
};

#define X86_EACH_INST(inst, block)                                                               \
    for (X86Inst *inst = (block)->first, *inst##_next; inst && (inst##_next = inst->next, true); \
         inst = inst##_next)

#define X86_EACH_PHI(phi, block) \
    for (X86Inst *phi = (block)->first; phi->op == X86_PHI; phi = phi->next)

/* Whether the instruction has any of these properties. */
static inline bool x86_is(const X86Inst *inst, uint32_t properties) {
    return x86_op_info[inst->op].properties & properties;
}
static inline const X86Form *x86_form(const X86Function *fn, const X86Inst *inst) {
    return &fn->backend->forms[inst->op];
}
static inline X86Inst *x86_def(const X86Function *fn, X86Reg reg) {
    return fn->regs.items[reg].def;
}
static inline bool x86_is_constant(const X86Function *fn, X86Reg reg) {
    return !x86_def(fn, reg)->block;
}
static inline bool x86_reads_memory(const X86Inst *inst) {
    return inst->folded || x86_is(inst, X86_LOADS);
}
/* Whether it stays although nothing uses it. No load passes one without asking x86_may_alias. */
static inline bool x86_has_effect(const X86Inst *inst) {
    return x86_is(inst, X86_HAS_EFFECT) || inst->place.is_volatile;
}
/* Whether it only copies memory, and may be moved or repeated. */
static inline bool x86_is_plain_load(const X86Inst *inst) {
    return x86_is(inst, X86_COPIES_MEMORY) && !inst->place.is_volatile;
}
/* What a phi takes from a predecessor; 0 if that is undefined. */
static inline X86Reg x86_phi_operand(const X86Inst *phi, const X86Block *pred) {
    return phi->uses[USE_A + pred->pred_index];
}
/* How many bytes it touches, or would with a load folded in. */
static inline uint32_t x86_memory_width(const X86Function *fn, const X86Inst *inst) {
    return x86_operand_width(x86_form(fn, inst)->memory, inst->size);
}

/* An instruction in no block, with room for `use_count` uses and never fewer than USE_PASSED. */
X86Inst *x86_new_inst(X86Function *fn, X86Op op, uint32_t size, uint32_t use_count);
X86Inst *x86_copy_inst(X86Function *fn, const X86Inst *inst);
/* Gives `def` a result. */
X86Reg x86_new_reg(X86Function *fn, X86Inst *def, bool is_vector, uint32_t size);
/* Links `inst` into `block` before `before`, or at the end if that is NULL. */
void x86_insert(X86Block *block, X86Inst *before, X86Inst *inst);
void x86_remove(X86Inst *inst);
/* Takes `inst` from where it is, and inserts it. */
void x86_move(X86Block *block, X86Inst *before, X86Inst *inst);
void x86_set_address(X86Inst *inst, X86Address address);
X86Address x86_address_in(const X86Inst *inst);
uint32_t x86_new_slot(X86Function *fn, uint64_t size, uint32_t align);
/* Whether the symbol is sure to be in the same program or library as the code. */
bool x86_is_local(const IrGlobal *global);

X86Block *x86_new_block(X86Function *fn, const IrBlock *source, bool is_extra);
void x86_add_edge(X86Function *fn, X86Block *from, X86Block *to);
/* Whether it has at most so many instructions. */
bool x86_is_short(const X86Block *block, uint32_t most);
/* Once registers are allocated: replaces a block's jump by copies of the blocks that it leads
 * through, up to a return or a jump table. Those stay, and no list of predecessors changes. */
void x86_copy_tail(X86Function *fn, X86Block *block);
/* Splits critical edges, orders the blocks, and finds their loops, dominators and frequencies. */
void x86_analyze_flow(X86Function *fn);
/* That a block goes on to the successor of this index. */
float x86_edge_odds(const X86Block *from, uint32_t index);
static inline bool x86_in_loop(const X86Loop *loop, const X86Block *block) {
    return block->id >= loop->header->id && block->id <= loop->last;
}
/* Whether the register gets its value within the loop. Takes 0 too. */
static inline bool x86_is_made_in(const X86Function *fn, const X86Loop *loop, X86Reg reg) {
    return reg && !x86_is_constant(fn, reg) && x86_in_loop(loop, x86_def(fn, reg)->block);
}
/* The first instruction of the glued group that `inst` is in. */
static inline X86Inst *x86_group_start(X86Inst *inst) {
    while (x86_is(inst, X86_GLUED))
        inst = inst->prev;
    return inst;
}
static inline bool x86_feeds_next(const X86Inst *inst) {
    return inst->next && x86_is(inst->next, X86_GLUED);
}
/* How many of the operands are this register. */
uint32_t x86_count_reads(const X86Inst *inst, X86Reg reg);
/* How often each virtual register is read. */
uint32_t *x86_count_uses(const X86Function *fn, Arena *arena);
/* Whether its result depends on its operands alone, and it can be anywhere that they are. */
static inline bool x86_is_pure(const X86Inst *inst) {
    return inst->result && inst->op != X86_PHI && !inst->folded &&
           !x86_is(inst, X86_HAS_EFFECT | X86_LOADS | X86_GLUED) && !x86_feeds_next(inst);
}
void x86_sink(X86Function *fn, Arena *arena);
/* Whether two addresses differ at most in their offsets. */
bool x86_same_base(const X86Inst *a, const X86Inst *b);
/* Whether two instructions that touch memory may share a byte. */
bool x86_may_alias(const X86Function *fn, const X86Inst *a, const X86Inst *b);

/* What x86/select/ knows of particular instructions. */

/* Whether a copy or a fill is short enough to be written out as loads and stores. */
bool x86_is_written_out(const IrValue *inst);
/* The plain load and store of 1, 2, 4 or 8 bytes, or for a vector register 4, 8, 16 or 32. */
X86Op x86_load_op(bool is_vector, uint32_t size);
X86Op x86_store_op(bool is_vector, uint32_t size);
X86Op x86_copy_op(bool is_vector);
/* X86_NO_OP if two such registers cannot be exchanged at once. */
X86Op x86_swap_op(bool is_vector);

/* The registers that an instruction insists on. */
typedef struct {
    uint8_t use, use_at; /* The index of an operand, or 0; and where it must be. */
    uint8_t result_at;
    RegisterSet destroyed; /* If any, both of those are among them. */
} X86Fixed;
X86Fixed x86_fixed_registers(const X86Inst *inst);
/* Lets the result overwrite the use of that index: USE_A or USE_C. */
void x86_tie_fma(X86Inst *inst, uint32_t index);
uint32_t x86_tied_use(const X86Inst *inst);
/* Lets a and b trade places, if that can be done without changing the result. */
bool x86_commute(X86Inst *inst);
typedef bool X86FoldTest(const void *context, const X86Inst *inst, uint32_t index);
/* The index of a use that may be memory and passes the test, or 0. It may commute to get one. */
uint32_t x86_choose_fold(const X86Function *fn, X86Inst *inst, X86FoldTest *test,
                         const void *context);
/* Whether it extends a value whose upper bits are clear already. */
bool x86_is_idle(const X86Function *fn, const X86Inst *inst);

void x86_scale_fields(X86Function *fn, const uint32_t *use_counts);
void x86_derive_windows(X86Function *fn);
void x86_fold_memory(X86Function *fn, const uint32_t *use_counts, Arena *arena);
/* Turns a tied instruction into one that leaves its operands alone, if there is such a one. */
bool x86_untie(X86Inst *inst);

/* The members of IrTarget. */
int x86_inst_cost(const IrTarget *target, const IrValue *inst);
int x86_shuffle_cost(const IrTarget *target, uint32_t lane_bits, const int32_t *mask,
                     uint32_t lanes, bool in_memory);
int64_t x86_price(const IrTarget *target, IrFunction *fn, bool is_predicted);

#endif
