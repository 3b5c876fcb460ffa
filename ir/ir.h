/* The intermediate representation: modules of globals, functions of blocks, values in SSA form.
 *
 * Everything lives in an arena and never moves. Values and blocks also have small ids, which index
 * the side tables of a pass. There are no use lists to keep right: a pass marks a value as replaced
 * and ir_apply_replacements rewrites all uses in one sweep; ir/analysis/uses.h finds users on
 * demand. */
#ifndef IR_IR_H
#define IR_IR_H

#include "base/source.h"
#include "ir/ops.h"
#include "ir/type.h"

typedef struct IrValue IrValue;
typedef struct IrBlock IrBlock;
typedef struct IrFunction IrFunction;
typedef struct IrGlobal IrGlobal;
typedef VEC(IrValue *) IrValues;
typedef VEC(IrBlock *) IrBlocks;

/* The entries of a shuffle mask that are no index. Only the back end uses MASK_ZERO. */
enum { MASK_UNDEF = -1, MASK_ZERO = -2 };

typedef enum {
    ATTR_ZEROEXT = 1 << 0,
    ATTR_SIGNEXT = 1 << 1,
    ATTR_NOALIAS = 1 << 2,
    ATTR_BYVAL = 1 << 3,
    ATTR_SRET = 1 << 4,
    ATTR_NOUNDEF = 1 << 5,
    /* Of a function or a call: */
    ATTR_READNONE = 1 << 6,
    ATTR_READONLY = 1 << 7,
    ATTR_WILLRETURN = 1 << 8,
    ATTR_NOUNWIND = 1 << 9,
    ATTR_NORETURN = 1 << 10,
    ATTR_RETURNS_TWICE = 1 << 11,
    ATTR_COLD = 1 << 12,
    ATTR_NO_RED_ZONE = 1 << 13,
    ATTR_REALIGNS = 1 << 14,    /* Its callers may leave the stack misaligned. */
    ATTR_ELEMENTTYPE = 1 << 15, /* Of an argument of ASM: it stands for the memory it points to. */
    /* These are printed as part of `passed_on`. frontend/attributes.c says what sets each. */
    ATTR_GUARDS_BUFFERS = 1 << 16,
    ATTR_GUARDS_SLOTS = 1 << 17,
    ATTR_GUARDS_ALWAYS = 1 << 18,
    ATTR_PROBES_STACK = 1 << 19,
    ATTR_FRAME_POINTER = 1 << 20,
    ATTR_NO_PLT = 1 << 21,
    ATTR_UNTRACKED = 1 << 22,
    ATTR_NO_BUILTIN = 1 << 23,
    ATTR_LACKS_AVX = 1 << 24,
    ATTR_HAS_AVX512 = 1 << 25,
    ATTR_NO_JUMP_TABLES = 1 << 26,
} IrAttribute;

/* An attribute or a piece of metadata that only the checker reads, as the input spells it. */
typedef struct IrHint {
    const char *text;
    const struct IrHint *next;
} IrHint;

/* A parameter or a result, as a function or a call declares it. */
typedef struct {
    const IrType *type;
    const IrType *pointee; /* With byval, sret or elementtype. */
    uint32_t attributes, align;
    uint64_t dereferenceable;
    const IrHint *hints; /* Those of a result include the function's or the call's own. */
    /* Only in an outlined region (ir/outline.h), of a pointer: */
    uint32_t derived_from; /* 0, or 1 + the index of the parameter whose object it points into. */
    bool is_opaque;        /* It may point into any object that escapes. */
    bool escapes;          /* Code outside of the region lets it. */
} IrParam;

/* Lives in the module's arena. A call's lists every argument; the first `fixed_count` are named. */
typedef struct {
    IrParam result;
    IrParam *params;
    uint32_t param_count, fixed_count, attributes;
    bool variadic;
    const char *passed_on; /* NULL, or more attributes as text, each after a space. */
    const char *assembly;  /* Of an ASM: its text, from `asm` to the end of the constraints. */
} IrSignature;

typedef enum __attribute__((packed)) {
    ORDER_NONE,
    ORDER_UNORDERED,
    ORDER_MONOTONIC,
    ORDER_ACQUIRE,
    ORDER_RELEASE,
    ORDER_ACQ_REL,
    ORDER_SEQ_CST
} IrOrdering;

/* What an ATOMIC_UPDATE stores. ir/atomic.c defines each. */
// clang-format off
typedef enum __attribute__((packed)) {
    UPDATE_XCHG, UPDATE_ADD, UPDATE_SUB, UPDATE_AND, UPDATE_NAND, UPDATE_OR, UPDATE_XOR,
    UPDATE_MAX, UPDATE_MIN, UPDATE_UMAX, UPDATE_UMIN,
    UPDATE_FADD, UPDATE_FSUB, UPDATE_FMAX, UPDATE_FMIN, UPDATE_FMAXIMUM, UPDATE_FMINIMUM,
    UPDATE_UINC_WRAP, UPDATE_UDEC_WRAP, UPDATE_USUB_COND, UPDATE_USUB_SAT, UPDATE_COUNT
} IrUpdate;
// clang-format on

typedef struct {
    IrOrdering ordering, on_failure;
    IrUpdate update;
    bool is_weak;       /* A COMPARE_EXCHANGE that may fail for no reason. */
    bool is_one_thread; /* It orders only against this thread's signal handlers. */
} IrAtomic;

/* What the input's alias metadata says of a LOAD or a STORE. A bit stands for a class of the
 * function's accesses, such as those to a float. `{0}` says nothing, and is always true. */
typedef struct {
    uint32_t within;  /* It is of these classes. */
    uint32_t outside; /* It shares no byte with an access of one of these, if either writes. */
} IrClasses;

static inline bool ir_classes_differ(IrClasses a, IrClasses b) {
    return (a.within & b.outside) || (b.within & a.outside);
}
/* What holds for an access that does the work of two. */
static inline IrClasses ir_merge_classes(IrClasses a, IrClasses b) {
    return (IrClasses){a.within & b.within, a.outside & b.outside};
}

/* A constant, a parameter or an instruction. Operands, where no signature in ir/ops.h gives them:
 *
 *   ELEMENTS       a vector's lanes, an array's elements or a struct's fields
 *   DISTANCE       two ADDRESSes: the first less the second, cut to the type
 *   SELECT         condition (one i1, or one a lane), true value, false value
 *   GEP            base, index. Always one index, of i64 lanes, that counts `element`s. In a vector
 *                  GEP both operands are vectors.
 *   SHUFFLE        two vectors of one type; `mask` has an entry for each lane of the result
 *   EXTRACT_VALUE  aggregate; INSERT_VALUE aggregate, member. One `index`: deeper paths are chains.
 *   ALLOCA         how many `element`s
 *   PHI            one for each of the block's `preds`, in that order
 *   CALL           callee, arguments
 *   ASM            arguments. A result is the first of them, of which nothing may be assumed.
 *   BRANCH         condition; the block's `succs` are for true and for false
 *   SWITCH         value, case constants; succs[0] is the default and succs[i] goes with args[i]
 *   RET            the result, if there is one */
struct IrValue {
    IrOp op;
    IrPredicate predicate;
    uint32_t flags;
    uint32_t id; /* From 1 and below the function's `value_count`. Every constant has 0. */
    uint32_t arg_count;
    const IrType *type;
    IrBlock *block; /* NULL for a constant, a parameter or a removed instruction. */
    IrValue *replacement;
    IrValue **args;
    union {
        struct { /* CONST: an integer, zero-extended; a float's bits; a pointer's address. */
            uint64_t bits;
            const uint64_t *words; /* Only above 64 bits: all its words, the lowest first. */
        };
        struct { /* ADDRESS, whose type is ptr or an integer. */
            IrGlobal *global;
            int64_t offset;
        };
        struct { /* GEP, ALLOCA and the instructions that touch memory. */
            union {
                const IrType *element;
                IrAtomic atomic;
                IrClasses classes;
            };
            uint32_t align;
            /* Accesses with the same nonzero scope and different groups share no byte. */
            uint16_t scope, group;
        };
        struct { /* MACHINE: an instruction of the target, done on each register of a vector. */
            uint32_t opcode, immediate;
        };
        const char *bytes;            /* STRING: as many as the type's size. */
        const int32_t *mask;          /* SHUFFLE */
        const IrSignature *signature; /* CALL, ASM */
        uint32_t index;               /* PARAM, EXTRACT_VALUE, INSERT_VALUE */
        uint32_t capacity;            /* PHI: of `args` once they have grown, and else 0. */
    };
    IrValue *prev, *next;
    const char *name; /* Without the %, in the module's arena. May be NULL, or not unique. */
    Span span;
    const Span *lane_spans; /* NULL, or for each lane the input value that it stands for. */
};

struct IrBlock {
    uint32_t id; /* Its index in the function's `blocks`. */
    const char *name;
    Span span;
    IrValue *first, *last; /* Phis come first and the terminator last. */
    IrValue *last_phi;     /* NULL if it has none. */
    IrBlocks preds;        /* Each predecessor once, however many edges come from it. */
    IrBlocks succs;        /* The terminator's targets, which may repeat. */
    uint32_t trips;        /* Of a loop's header: how often it is expected to run, or 0. */
    uint8_t unlikely;      /* 0, or 1 + the index in `succs` of a branch's rare side. */
    bool fallback;         /* The original code behind an overlap test: it stays scalar. */
};

struct IrFunction {
    Arena arena; /* Holds the parameters, blocks and instructions. */
    IrModule *module;
    IrGlobal *global;
    const IrSignature *signature;
    IrValue **params;
    IrBlocks blocks; /* The first is the entry, which has no predecessor. */
    uint32_t value_count;
    uint16_t scope_count; /* The last scope of accesses handed out. */
    Table hints;          /* An instruction's first IrHint, by its address. Not cloned. */
};

typedef enum { GLOBAL_VARIABLE, GLOBAL_FUNCTION, GLOBAL_ALIAS } IrGlobalKind;
typedef enum {
    LINK_EXTERNAL,
    LINK_PRIVATE,
    LINK_INTERNAL,
    LINK_AVAILABLE_EXTERNALLY,
    LINK_LINKONCE,
    LINK_LINKONCE_ODR,
    LINK_WEAK,
    LINK_WEAK_ODR,
    LINK_COMMON,
    LINK_APPENDING,
    LINK_EXTERN_WEAK,
} IrLinkage;
typedef enum { VISIBILITY_DEFAULT, VISIBILITY_HIDDEN, VISIBILITY_PROTECTED } IrVisibility;
typedef enum {
    TLS_NONE,
    TLS_GENERAL_DYNAMIC,
    TLS_LOCAL_DYNAMIC,
    TLS_INITIAL_EXEC,
    TLS_LOCAL_EXEC
} IrTlsModel;

struct IrGlobal {
    IrGlobalKind kind;
    uint32_t id;      /* Its index in the module's `globals`. */
    const char *name; /* Without the @, quotes or escapes. */
    Span span;
    IrLinkage linkage;
    IrVisibility visibility;
    IrTlsModel tls;
    bool dso_local, unnamed_addr, constant;
    bool is_retained;      /* It is in llvm.used: the linker must keep it. */
    bool is_comdat_unique; /* Its comdat is never merged with another of the same name. */
    uint32_t align;        /* 0 if none is given. */
    const char *section, *comdat;
    const IrType *type;           /* Of a variable. */
    IrValue *initializer;         /* NULL in a declaration. What an alias stands for. */
    const IrSignature *signature; /* Of a function. */
    IrFunction *body;             /* NULL in a declaration. */
    const char *refusal; /* In a `forgiving` module: NULL, or why the function has lost its body. */
    Span refusal_span;
};

typedef enum {
    MODULE_MARKS_TARGETS = 1 << 0,
    MODULE_SHADOW_STACK = 1 << 1,
    MODULE_NO_PLT = 1 << 2,
    MODULE_IS_PROGRAM = 1 << 3, /* It will not be linked into a shared object. */
} IrModuleFlag;

/* `{0}` is an empty module. It must not move once it is used. */
struct IrModule {
    Arena arena;
    VEC(IrGlobal *) globals;
    Table globals_by_name, types, constants;
    VEC(const IrType *) named_structs;
    bool old_int_alignment; /* Before LLVM 18, integers of over 64 bits were aligned to 8 bytes. */
    const IrType *scalar_types[TYPE_PTR + 1][65];
    /* What was last asked for, by a few bits of its key. Most requests need no more than this. */
    const IrType *recent_vectors[61];
    IrValue *recent_numbers[509];

    uint32_t flags;
    VEC(const char *) flag_texts; /* The module flags to print, as the input spells them. */
    const char *obstacle;         /* NULL, or why the back end must refuse the module. */
    Span obstacle_span;

    /* See ir/location.h. */
    Table locations, variables;
    VEC(struct IrFile *) files;

    /* Settings that the text does not hold. The first two must be made before it is parsed. */
    bool for_checking; /* Keep hints, assumptions and lifetimes. No pass may see the module. */
    bool forgiving;    /* A function that uses what is not supported becomes a declaration. */
    bool function_sections, data_sections; /* Each global gets a section of its own. */
};

#define IR_EACH_BLOCK(block, fn) VEC_EACH (block, (fn)->blocks)
/* The body may remove `inst`. What it inserts next to `inst` is not visited. */
#define IR_EACH_INST(inst, block)                                                                \
    for (IrValue *inst = (block)->first, *inst##_next; inst && (inst##_next = inst->next, true); \
         inst = inst##_next)
#define IR_EACH_INST_BACKWARDS(inst, block) \
    for (IrValue *inst = (block)->last; inst; inst = inst->prev)
#define IR_EACH_PHI(phi, block)                      \
    for (IrValue *phi = (block)->first, *phi##_next; \
         phi && phi->op == IR_PHI && (phi##_next = phi->next, true); phi = phi##_next)

/* Modules and functions. */

static inline bool ir_is_defined(const IrGlobal *global) {
    return global->body || global->initializer;
}
static inline bool ir_is_internal(const IrGlobal *global) {
    return global->linkage == LINK_PRIVATE || global->linkage == LINK_INTERNAL;
}
IrGlobal *ir_find_global(const IrModule *module, const char *name);
/* The global of this name, which is added if the module has none. */
IrGlobal *ir_add_global(IrModule *module, const char *name);
void ir_free_module(IrModule *module);
/* Gives `global`, which has a signature, a body with parameters and no block. */
IrFunction *ir_new_function(IrModule *module, IrGlobal *global);
/* One that belongs to no global's `body`, and whose parameters are still NULL. */
IrFunction *ir_empty_function(IrModule *module, IrGlobal *global);
/* A scratch copy with the same ids, which the caller frees. SWAP exchanges two bodies. */
IrFunction *ir_clone_function(const IrFunction *fn);
void ir_free_function(IrFunction *fn);
bool ir_has_op(const IrFunction *fn, IrOp op);

/* Instructions. ir/build.h is the handy way to make them. */

/* An instruction in no block. With no `args`, its operands start as NULL. */
IrValue *ir_new_inst(IrFunction *fn, IrOp op, const IrType *type, IrValue *const *args,
                     uint32_t arg_count);
/* A copy in no block, with a new id and the same operands. */
IrValue *ir_copy_inst(IrFunction *fn, const IrValue *inst);
/* Links `inst` into `block` before `before`, or at the end if that is NULL. */
void ir_insert(IrBlock *block, IrValue *before, IrValue *inst);
void ir_remove(IrValue *inst);
/* Removes `old` and marks its uses to become uses of `value`. */
void ir_replace(IrValue *old, IrValue *value);
/* What a value has been replaced with, or the value itself. */
IrValue *ir_resolve(IrValue *value);
void ir_resolve_args(IrValue *inst);
void ir_apply_replacements(IrFunction *fn);
IrValue *ir_first_non_phi(const IrBlock *block);

static inline bool ir_is_constant(const IrValue *value) {
    return value->id == 0;
}
static inline bool ir_is_undefined(const IrValue *value) {
    return value->op == IR_UNDEF || value->op == IR_POISON;
}
/* A stack slot of a fixed size, in the entry block. */
static inline bool ir_is_static_slot(const IrValue *value) {
    return value->op == IR_ALLOCA && value->block && value->block->id == 0 &&
           value->args[0]->op == IR_CONST;
}
/* The type of the value that a store writes, or of any other instruction's result. */
static inline const IrType *ir_data_type(const IrValue *inst) {
    return (inst->op == IR_STORE ? inst->args[0] : inst)->type;
}
/* How many `lane_spans` it has, if any. */
static inline uint32_t ir_lane_span_count(const IrValue *inst) {
    return ir_data_type(inst)->lanes;
}
bool ir_has_byval(const IrSignature *signature);
/* A call reads its byval arguments to copy them, whatever the callee does. */
bool ir_reads_memory(const IrValue *inst);
/* A volatile access counts as a write, and so does a call that may not return. */
bool ir_writes_memory(const IrValue *inst);
/* Whether it must stay although nothing uses it. */
bool ir_has_effect(const IrValue *inst);

/* Blocks and edges. */

IrBlock *ir_new_block(IrFunction *fn, const char *name);
/* Adds a target to `from`. If that makes it a new predecessor, each phi of `to` gains a last
 * operand, which is NULL until the caller sets it. */
void ir_add_edge(IrFunction *fn, IrBlock *from, IrBlock *to);
/* The index of `pred` in `block->preds`, or their count if it is none of them. */
uint32_t ir_pred_index(const IrBlock *block, const IrBlock *pred);
/* Drops a predecessor and its operand in each phi. The last predecessor takes its index. */
void ir_remove_pred(IrBlock *block, const IrBlock *pred);

/* Constants. A module holds each once, so `==` compares them. A vector constant is always UNDEF,
 * POISON or ELEMENTS; only arrays and structs can be ZEROS, and only arrays of i8 a STRING. */

/* `bits` is cut to the lane's width, or zero-extended to it. For a vector type, a splat. */
IrValue *ir_const(IrModule *module, const IrType *type, uint64_t bits);
/* A scalar integer of any width, from as many words as it needs. */
IrValue *ir_const_words(IrModule *module, const IrType *type, const uint64_t *words);
IrValue *ir_const_float(IrModule *module, const IrType *type, double number);
IrValue *ir_const_zero(IrModule *module, const IrType *type);
IrValue *ir_undef(IrModule *module, const IrType *type);
IrValue *ir_poison(IrModule *module, const IrType *type);
IrValue *ir_const_elements(IrModule *module, const IrType *type, IrValue *const *elements);
/* `lane` itself if the type is no vector. */
IrValue *ir_const_splat(IrModule *module, const IrType *type, IrValue *lane);
IrValue *ir_const_string(IrModule *module, const IrType *type, const char *bytes);
IrValue *ir_const_address(IrModule *module, const IrType *type, IrGlobal *global, int64_t offset);
IrValue *ir_const_distance(IrModule *module, const IrType *type, IrValue *to, IrValue *from);
/* A lane, element or field of a constant. A scalar is its own lane. */
IrValue *ir_const_element(IrModule *module, IrValue *constant, uint64_t index);
/* Whether `value` is one number of at most 64 bits in each lane that is not poison, and which. */
bool ir_match_const(const IrValue *value, uint64_t *bits);
bool ir_is_const(const IrValue *value, uint64_t bits); /* `bits` is first cut to the lane. */
double ir_float_value(const IrValue *constant);
/* The constant `c` for which `x op c` is `x`, or NULL. */
IrValue *ir_identity(IrModule *module, IrOp op, const IrType *type);

#endif
