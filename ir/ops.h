/* Every opcode, stated once. The lexer, printer, verifier, folder and vectorizer ask this table.
 *
 * A signature gives the result's type, a colon, and each operand's, where they follow a pattern:
 *   T  the one type that the opcode is used at     E  T's lane      M  i1 in the shape of T
 *   U  a second type, in the shape of T            O  {T, M}        P  ptr in the shape of T
 *   p  ptr      n  any scalar integer      b  i8      w  i32      v  void      *  any
 * An empty signature means that the opcode has rules of its own: see its row, or ir/ir.h.
 *
 * A row may end with `.flags`, `.identity` and `.step`, which IrOpInfo explains.
 * The order of the rows means nothing. */
#ifndef IR_OPS_H
#define IR_OPS_H

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    OP_CONSTANT = 1 << 0,
    OP_INT = 1 << 1,        /* T is an integer or a vector of them. */
    OP_FLOAT = 1 << 2,      /* T is a float or a vector of them. */
    OP_LANEWISE = 1 << 3,   /* A lane of the result depends only on that lane of each operand. */
    OP_COMMUTES = 1 << 4,   /* The first two operands may trade places. */
    OP_ASSOCIATES = 1 << 5, /* For floats, only with the reassoc flag. */
    OP_CAST = 1 << 6,
    OP_TRAPS = 1 << 7, /* Some operands make it undefined, so it cannot run on a guess. */
    OP_READS = 1 << 8,
    OP_WRITES = 1 << 9,
    OP_TERMINATOR = 1 << 10,
    OP_INTRINSIC = 1 << 11, /* Written as a call of llvm.SPELLING.TYPES. */
    OP_LIBM = 1 << 12,      /* The C library's function of the same name computes it. */
    OP_REDUCES = 1 << 13,
    OP_IDIOM = 1 << 14,    /* LLVM has no word for it: its expansion defines it. */
    OP_SIGNED = 1 << 15,   /* The signed one of a pair of twins, such as sdiv and udiv. */
    OP_LOW_BITS = 1 << 16, /* The lowest n bits of the result depend only on those of its data. */
    OP_SHIFTS = 1 << 17,
    OP_SATURATES = 1 << 18,
    OP_OVERFLOWS = 1 << 19, /* Gives a pair: the wrapped result, and whether it wrapped. */
    OP_MINIMUM = 1 << 20,
    OP_MAXIMUM = 1 << 21,
    OP_ROUNDS = 1 << 22, /* Float arithmetic whose exact result is rounded once. */
    OP_ATOMIC = 1 << 23, /* Has an `atomic` ordering. No pass moves an access across it. */
} IrOpProperty;

typedef enum {
    IDENTITY_NONE,
    IDENTITY_ZERO,
    IDENTITY_ONE,
    IDENTITY_ALL_ONES,
    IDENTITY_GREATEST, /* As a signed integer, or infinity. */
    IDENTITY_LEAST,
    IDENTITY_MINUS_ZERO
} IrIdentity;

#define INT_OP (OP_INT | OP_LANEWISE)
#define FLOAT_OP (OP_FLOAT | OP_LANEWISE)
#define INT_CALL (INT_OP | OP_INTRINSIC)
#define FLOAT_CALL (FLOAT_OP | OP_INTRINSIC)
#define LIBM_CALL (FLOAT_CALL | OP_LIBM)
#define CAST_OP (OP_CAST | OP_LANEWISE)
#define REGROUPS (OP_COMMUTES | OP_ASSOCIATES)
#define REDUCTION (OP_INTRINSIC | OP_REDUCES)
#define OVERFLOW_CALL (OP_INT | OP_INTRINSIC | OP_OVERFLOWS)
#define ATOMIC_OP (OP_ATOMIC | OP_READS | OP_WRITES)
#define MEMORY_CALL (OP_INTRINSIC | OP_READS | OP_WRITES)

// clang-format off
#define IR_OPS(X) \
    X(CONST, "constant", "", OP_CONSTANT) \
    X(UNDEF, "undef", "", OP_CONSTANT) \
    X(POISON, "poison", "", OP_CONSTANT) \
    X(ZEROS, "zeroinitializer", "", OP_CONSTANT) \
    X(ELEMENTS, "elements", "", OP_CONSTANT) \
    X(STRING, "string", "", OP_CONSTANT) \
    X(ADDRESS, "address", "", OP_CONSTANT) \
    X(DISTANCE, "distance", "", OP_CONSTANT) \
    X(PARAM, "parameter", "", 0) \
    X(ADD, "add", "T:TT", INT_OP | REGROUPS | OP_LOW_BITS, \
      .flags = FLAGS_NO_WRAP, .identity = IDENTITY_ZERO) \
    X(SUB, "sub", "T:TT", INT_OP | OP_LOW_BITS, \
      .flags = FLAGS_NO_WRAP, .identity = IDENTITY_ZERO) \
    X(MUL, "mul", "T:TT", INT_OP | REGROUPS | OP_LOW_BITS, \
      .flags = FLAGS_NO_WRAP, .identity = IDENTITY_ONE) \
    X(UDIV, "udiv", "T:TT", INT_OP | OP_TRAPS, .flags = FLAG_EXACT, .identity = IDENTITY_ONE) \
    X(SDIV, "sdiv", "T:TT", INT_OP | OP_TRAPS | OP_SIGNED, \
      .flags = FLAG_EXACT, .identity = IDENTITY_ONE) \
    X(UREM, "urem", "T:TT", INT_OP | OP_TRAPS) \
    X(SREM, "srem", "T:TT", INT_OP | OP_TRAPS | OP_SIGNED) \
    X(SHL, "shl", "T:TT", INT_OP | OP_SHIFTS, .flags = FLAGS_NO_WRAP, .identity = IDENTITY_ZERO) \
    X(LSHR, "lshr", "T:TT", INT_OP | OP_SHIFTS, .flags = FLAG_EXACT, .identity = IDENTITY_ZERO) \
    X(ASHR, "ashr", "T:TT", INT_OP | OP_SIGNED | OP_SHIFTS, \
      .flags = FLAG_EXACT, .identity = IDENTITY_ZERO) \
    X(AND, "and", "T:TT", INT_OP | REGROUPS | OP_LOW_BITS, .identity = IDENTITY_ALL_ONES) \
    X(OR, "or", "T:TT", INT_OP | REGROUPS | OP_LOW_BITS, \
      .flags = FLAG_DISJOINT, .identity = IDENTITY_ZERO) \
    X(XOR, "xor", "T:TT", INT_OP | REGROUPS | OP_LOW_BITS, .identity = IDENTITY_ZERO) \
    X(FADD, "fadd", "T:TT", FLOAT_OP | REGROUPS | OP_ROUNDS, .identity = IDENTITY_MINUS_ZERO) \
    X(FSUB, "fsub", "T:TT", FLOAT_OP | OP_ROUNDS, .identity = IDENTITY_ZERO) \
    X(FMUL, "fmul", "T:TT", FLOAT_OP | REGROUPS | OP_ROUNDS, .identity = IDENTITY_ONE) \
    X(FDIV, "fdiv", "T:TT", FLOAT_OP | OP_ROUNDS, .identity = IDENTITY_ONE) \
    X(FREM, "frem", "T:TT", FLOAT_OP | OP_ROUNDS) \
    X(FNEG, "fneg", "T:T", FLOAT_OP) \
    X(ICMP, "icmp", "M:TT", OP_LANEWISE, .flags = FLAG_SAMESIGN) \
    X(FCMP, "fcmp", "M:TT", FLOAT_OP, .flags = FLAGS_FAST) \
    X(SELECT, "select", "", OP_LANEWISE | OP_LOW_BITS) \
    X(FREEZE, "freeze", "T:T", OP_LANEWISE | OP_LOW_BITS) \
    X(TRUNC, "trunc", "U:T", CAST_OP | OP_INT | OP_LOW_BITS, .flags = FLAGS_NO_WRAP) \
    X(ZEXT, "zext", "U:T", CAST_OP | OP_INT | OP_LOW_BITS, .flags = FLAG_NNEG) \
    X(SEXT, "sext", "U:T", CAST_OP | OP_INT | OP_SIGNED | OP_LOW_BITS) \
    X(FPTRUNC, "fptrunc", "U:T", CAST_OP | OP_FLOAT | OP_ROUNDS) \
    X(FPEXT, "fpext", "U:T", CAST_OP | OP_FLOAT) \
    X(FPTOUI, "fptoui", "U:T", CAST_OP | OP_FLOAT) \
    X(FPTOSI, "fptosi", "U:T", CAST_OP | OP_FLOAT | OP_SIGNED) \
    X(UITOFP, "uitofp", "U:T", CAST_OP | OP_INT, .flags = FLAG_NNEG) \
    X(SITOFP, "sitofp", "U:T", CAST_OP | OP_INT | OP_SIGNED) \
    X(PTRTOINT, "ptrtoint", "U:T", CAST_OP) \
    X(INTTOPTR, "inttoptr", "U:T", CAST_OP | OP_INT) \
    X(BITCAST, "bitcast", "", OP_CAST) /* Lanewise only if the lane counts agree. */ \
    X(GEP, "getelementptr", "", OP_LANEWISE, .flags = FLAG_INBOUNDS) \
    X(EXTRACT, "extractelement", "E:Tn", OP_LOW_BITS) \
    X(INSERT, "insertelement", "T:TEn", OP_LOW_BITS) \
    X(SHUFFLE, "shufflevector", "", OP_LOW_BITS) \
    X(EXTRACT_VALUE, "extractvalue", "", 0) \
    X(INSERT_VALUE, "insertvalue", "", 0) \
    X(ALLOCA, "alloca", "p:n", 0) \
    X(LOAD, "load", "T:p", OP_READS, .flags = FLAG_VOLATILE) \
    X(STORE, "store", "v:Tp", OP_WRITES, .flags = FLAG_VOLATILE) \
    X(PHI, "phi", "", OP_LOW_BITS) \
    X(CALL, "call", "", OP_READS | OP_WRITES, .flags = FLAG_TAIL | FLAG_MUSTTAIL) \
    X(JUMP, "br", "v:", OP_TERMINATOR) \
    X(BRANCH, "br", "", OP_TERMINATOR) \
    X(SWITCH, "switch", "", OP_TERMINATOR) \
    X(RET, "ret", "", OP_TERMINATOR) \
    X(UNREACHABLE, "unreachable", "v:", OP_TERMINATOR) \
    X(ABS, "abs", "T:T", INT_CALL) \
    X(SMIN, "smin", "T:TT", INT_CALL | REGROUPS | OP_SIGNED | OP_MINIMUM, \
      .identity = IDENTITY_GREATEST) \
    X(SMAX, "smax", "T:TT", INT_CALL | REGROUPS | OP_SIGNED | OP_MAXIMUM, \
      .identity = IDENTITY_LEAST) \
    X(UMIN, "umin", "T:TT", INT_CALL | REGROUPS | OP_MINIMUM, .identity = IDENTITY_ALL_ONES) \
    X(UMAX, "umax", "T:TT", INT_CALL | REGROUPS | OP_MAXIMUM, .identity = IDENTITY_ZERO) \
    X(FSHL, "fshl", "T:TTT", INT_CALL) \
    X(FSHR, "fshr", "T:TTT", INT_CALL) \
    X(SADD_SAT, "sadd.sat", "T:TT", INT_CALL | OP_COMMUTES | OP_SIGNED | OP_SATURATES, \
      .identity = IDENTITY_ZERO, .step = IR_ADD) \
    X(UADD_SAT, "uadd.sat", "T:TT", INT_CALL | OP_COMMUTES | OP_SATURATES, \
      .identity = IDENTITY_ZERO, .step = IR_ADD) \
    X(SSUB_SAT, "ssub.sat", "T:TT", INT_CALL | OP_SIGNED | OP_SATURATES, \
      .identity = IDENTITY_ZERO, .step = IR_SUB) \
    X(USUB_SAT, "usub.sat", "T:TT", INT_CALL | OP_SATURATES, \
      .identity = IDENTITY_ZERO, .step = IR_SUB) \
    X(CTPOP, "ctpop", "T:T", INT_CALL) \
    X(CTLZ, "ctlz", "T:T", INT_CALL) \
    X(CTTZ, "cttz", "T:T", INT_CALL) \
    X(BSWAP, "bswap", "T:T", INT_CALL) \
    X(BITREVERSE, "bitreverse", "T:T", INT_CALL) \
    X(SADD_OVERFLOW, "sadd.with.overflow", "O:TT", OVERFLOW_CALL | OP_SIGNED, .step = IR_ADD) \
    X(UADD_OVERFLOW, "uadd.with.overflow", "O:TT", OVERFLOW_CALL, .step = IR_ADD) \
    X(SSUB_OVERFLOW, "ssub.with.overflow", "O:TT", OVERFLOW_CALL | OP_SIGNED, .step = IR_SUB) \
    X(USUB_OVERFLOW, "usub.with.overflow", "O:TT", OVERFLOW_CALL, .step = IR_SUB) \
    X(SMUL_OVERFLOW, "smul.with.overflow", "O:TT", OVERFLOW_CALL | OP_SIGNED, .step = IR_MUL) \
    X(UMUL_OVERFLOW, "umul.with.overflow", "O:TT", OVERFLOW_CALL, .step = IR_MUL) \
    X(FMA, "fma", "T:TTT", FLOAT_CALL | OP_COMMUTES | OP_ROUNDS) /* llvm.fmuladd too: it is always fused. */ \
    X(SQRT, "sqrt", "T:T", FLOAT_CALL | OP_ROUNDS) \
    X(FABS, "fabs", "T:T", FLOAT_CALL) \
    X(COPYSIGN, "copysign", "T:TT", FLOAT_CALL) \
    X(MINNUM, "minnum", "T:TT", FLOAT_CALL | REGROUPS | OP_MINIMUM) \
    X(MAXNUM, "maxnum", "T:TT", FLOAT_CALL | REGROUPS | OP_MAXIMUM) \
    X(MINIMUM, "minimum", "T:TT", FLOAT_CALL | REGROUPS | OP_MINIMUM, \
      .identity = IDENTITY_GREATEST) \
    X(MAXIMUM, "maximum", "T:TT", FLOAT_CALL | REGROUPS | OP_MAXIMUM, \
      .identity = IDENTITY_LEAST) \
    X(FLOOR, "floor", "T:T", FLOAT_CALL) \
    X(CEIL, "ceil", "T:T", FLOAT_CALL) \
    X(FTRUNC, "trunc", "T:T", FLOAT_CALL) \
    X(RINT, "rint", "T:T", FLOAT_CALL) \
    X(NEARBYINT, "nearbyint", "T:T", FLOAT_CALL) \
    X(ROUNDEVEN, "roundeven", "T:T", FLOAT_CALL) \
    X(ROUND, "round", "T:T", FLOAT_CALL) \
    X(CANONICALIZE, "canonicalize", "T:T", FLOAT_CALL) \
    X(SIN, "sin", "T:T", LIBM_CALL) \
    X(COS, "cos", "T:T", LIBM_CALL) \
    X(TAN, "tan", "T:T", LIBM_CALL) \
    X(EXP, "exp", "T:T", LIBM_CALL) \
    X(EXP2, "exp2", "T:T", LIBM_CALL) \
    X(LOG, "log", "T:T", LIBM_CALL) \
    X(LOG2, "log2", "T:T", LIBM_CALL) \
    X(LOG10, "log10", "T:T", LIBM_CALL) \
    X(POW, "pow", "T:TT", LIBM_CALL) \
    X(LDEXP, "ldexp", "T:TU", LIBM_CALL) \
    X(LRINT, "lrint", "U:T", LIBM_CALL) \
    X(LROUND, "lround", "U:T", LIBM_CALL) \
    X(POWI, "powi", "T:Tw", OP_FLOAT | OP_INTRINSIC) \
    X(REDUCE_ADD, "vector.reduce.add", "E:T", OP_INT | REDUCTION | OP_LOW_BITS, .step = IR_ADD) \
    X(REDUCE_MUL, "vector.reduce.mul", "E:T", OP_INT | REDUCTION | OP_LOW_BITS, .step = IR_MUL) \
    X(REDUCE_AND, "vector.reduce.and", "E:T", OP_INT | REDUCTION | OP_LOW_BITS, .step = IR_AND) \
    X(REDUCE_OR, "vector.reduce.or", "E:T", OP_INT | REDUCTION | OP_LOW_BITS, .step = IR_OR) \
    X(REDUCE_XOR, "vector.reduce.xor", "E:T", OP_INT | REDUCTION | OP_LOW_BITS, .step = IR_XOR) \
    X(REDUCE_SMIN, "vector.reduce.smin", "E:T", OP_INT | REDUCTION | OP_SIGNED, .step = IR_SMIN) \
    X(REDUCE_SMAX, "vector.reduce.smax", "E:T", OP_INT | REDUCTION | OP_SIGNED, .step = IR_SMAX) \
    X(REDUCE_UMIN, "vector.reduce.umin", "E:T", OP_INT | REDUCTION, .step = IR_UMIN) \
    X(REDUCE_UMAX, "vector.reduce.umax", "E:T", OP_INT | REDUCTION, .step = IR_UMAX) \
    X(REDUCE_FADD, "vector.reduce.fadd", "E:ET", OP_FLOAT | REDUCTION, .step = IR_FADD) \
    X(REDUCE_FMUL, "vector.reduce.fmul", "E:ET", OP_FLOAT | REDUCTION, .step = IR_FMUL) \
    X(REDUCE_FMIN, "vector.reduce.fmin", "E:T", OP_FLOAT | REDUCTION, .step = IR_MINNUM) \
    X(REDUCE_FMAX, "vector.reduce.fmax", "E:T", OP_FLOAT | REDUCTION, .step = IR_MAXNUM) \
    X(REDUCE_FMINIMUM, "vector.reduce.fminimum", "E:T", OP_FLOAT | REDUCTION, \
      .step = IR_MINIMUM) \
    X(REDUCE_FMAXIMUM, "vector.reduce.fmaximum", "E:T", OP_FLOAT | REDUCTION, \
      .step = IR_MAXIMUM) \
    X(MEMCPY, "memcpy", "v:ppn", MEMORY_CALL) \
    X(MEMMOVE, "memmove", "v:ppn", MEMORY_CALL) \
    X(MEMSET, "memset", "v:pbn", OP_INTRINSIC | OP_WRITES) \
    X(MASKED_LOAD, "masked.load", "T:pMT", OP_INTRINSIC | OP_READS) \
    X(MASKED_STORE, "masked.store", "v:TpM", OP_INTRINSIC | OP_WRITES) \
    X(MASKED_GATHER, "masked.gather", "T:PMT", OP_INTRINSIC | OP_READS) \
    X(MASKED_SCATTER, "masked.scatter", "v:TPM", OP_INTRINSIC | OP_WRITES) \
    X(PREFETCH, "prefetch", "v:pwww", MEMORY_CALL) \
    X(VA_START, "va_start", "v:p", MEMORY_CALL) \
    X(STACK_SAVE, "stacksave", "p:", MEMORY_CALL) \
    X(STACK_RESTORE, "stackrestore", "v:p", MEMORY_CALL) \
    X(THREAD_ADDRESS, "threadlocal.address", "p:p", OP_INTRINSIC) \
    X(TRAP, "trap", "v:", MEMORY_CALL) \
    X(ATOMIC_LOAD, "load atomic", "T:p", ATOMIC_OP) \
    X(ATOMIC_STORE, "store atomic", "v:Tp", ATOMIC_OP) \
    X(ATOMIC_UPDATE, "atomicrmw", "T:pT", ATOMIC_OP) /* Gives the old value. */ \
    X(COMPARE_EXCHANGE, "cmpxchg", "*:pTT", ATOMIC_OP) /* Gives {old value, success}. */ \
    X(FENCE, "fence", "v:", ATOMIC_OP) \
    X(ASM, "asm", "", OP_READS | OP_WRITES) /* Empty: a barrier that gives its first operand. */ \
    X(MACHINE, "machine", "", 0) /* Made only by a back end, for itself. */ \
    X(AVERAGE, "average", "T:TT", INT_OP | OP_COMMUTES | OP_IDIOM) /* (a + b + 1) >> 1, unsigned */ \
    X(SMUL_HIGH, "smul.high", "T:TT", INT_OP | OP_COMMUTES | OP_IDIOM | OP_SIGNED) \
    X(UMUL_HIGH, "umul.high", "T:TT", INT_OP | OP_COMMUTES | OP_IDIOM) \
    X(MUL_ROUND, "mul.round", "T:TT", INT_OP | OP_COMMUTES | OP_IDIOM) /* i16: (a * b + 2^14) >> 15 */ \
    X(APPLY_SIGN, "apply.sign", "T:TT", INT_OP | OP_IDIOM) /* -a, 0 or a, by the sign of b */ \
    X(SNARROW, "snarrow", "U:T", INT_OP | OP_IDIOM | OP_SIGNED) /* Signed, clamped to half the bits, signed. */ \
    X(UNARROW, "unarrow", "U:T", INT_OP | OP_IDIOM) /* Signed, clamped to half the bits, unsigned. */ \
    X(GATHER_BITS, "gather.bits", "T:TT", OP_INT | OP_IDIOM) /* The bits of a that b marks, together. */ \
    X(SCATTER_BITS, "scatter.bits", "T:TT", OP_INT | OP_IDIOM) /* The low bits of a, where b marks. */ \
    X(LOOKUP, "lookup", "", OP_INT | OP_IDIOM) /* 16 i8 entries, n i8 indices below 16, to n i8 */ \
    X(DOT_WORDS, "dot.words", "", OP_INT | OP_COMMUTES | OP_IDIOM) /* 2n i16 products to n i32 sums */ \
    X(DOT_BYTES, "dot.bytes", "", OP_INT | OP_IDIOM) /* 2n u8 * s8 products to n saturated i16 sums */ \
    X(SUM_GROUPS, "sum.groups", "", OP_INT | OP_IDIOM) /* n << k lanes to n sums of neighbours */ \
    X(OR_GROUPS, "or.groups", "", OP_INT | OP_IDIOM) /* the same with or */ \
    X(SUM_DIFFS, "sum.diffs", "", OP_INT | OP_COMMUTES | OP_IDIOM) /* 8n u8 distances to n i64 sums */
// clang-format on

#define AS_ENUM(op, ...) IR_##op,
typedef enum __attribute__((packed)) { IR_OPS(AS_ENUM) IR_OP_COUNT } IrOp;
#undef AS_ENUM

typedef struct {
    const char *spelling, *signature;
    uint32_t properties;
    uint32_t flags; /* Those it may have, besides the fast-math flags of whatever gives a float. */
    IrIdentity identity; /* The right operand that leaves the left one as it is. */
    IrOp step;           /* The plain operation within one that saturates, overflows or reduces. */
} IrOpInfo;

extern const IrOpInfo ir_op_info[IR_OP_COUNT];

/* Whether the opcode has any of these properties. */
static inline bool ir_op_is(IrOp op, uint32_t properties) {
    return ir_op_info[op].properties & properties;
}

static inline IrOp ir_op_step(IrOp op) {
    return ir_op_info[op].step;
}
/* The reduction that repeats an operation, or IR_OP_COUNT. */
IrOp ir_reduction_of(IrOp step);

/* A predicate is the set of outcomes for which it holds. */
enum {
    CMP_EQUAL = 1,
    CMP_GREATER = 2,
    CMP_LESS = 4,
    CMP_UNORDERED = 8,
    CMP_INTEGER = 16,
    CMP_SIGNED = 32
};

typedef enum __attribute__((packed)) {
    FCMP_FALSE,
    FCMP_OEQ,
    FCMP_OGT,
    FCMP_OGE,
    FCMP_OLT,
    FCMP_OLE,
    FCMP_ONE,
    FCMP_ORD,
    FCMP_UNO,
    FCMP_UEQ,
    FCMP_UGT,
    FCMP_UGE,
    FCMP_ULT,
    FCMP_ULE,
    FCMP_UNE,
    FCMP_TRUE,
    ICMP_EQ = CMP_INTEGER | CMP_EQUAL,
    ICMP_UGT,
    ICMP_UGE,
    ICMP_ULT,
    ICMP_ULE,
    ICMP_NE,
    ICMP_SGT = CMP_INTEGER | CMP_SIGNED | CMP_GREATER,
    ICMP_SGE,
    ICMP_SLT,
    ICMP_SLE,
    IR_PREDICATE_END
} IrPredicate;

/* NULL at the numbers that are no predicate. */
extern const char *const ir_predicate_spelling[IR_PREDICATE_END];

/* The predicate that gives the same answer with the operands exchanged. */
static inline IrPredicate ir_mirror(IrPredicate p) {
    bool one_sided = !(p & CMP_GREATER) != !(p & CMP_LESS);
    return one_sided ? p ^ (CMP_GREATER | CMP_LESS) : p;
}
/* The predicate that gives the opposite answer. */
static inline IrPredicate ir_negate(IrPredicate p) {
    return p ^ (CMP_EQUAL | CMP_GREATER | CMP_LESS | (p & CMP_INTEGER ? 0 : CMP_UNORDERED));
}

typedef enum {
    FLAG_NSW = 1 << 0,
    FLAG_NUW = 1 << 1,
    FLAG_EXACT = 1 << 2,
    FLAG_DISJOINT = 1 << 3,
    FLAG_NNEG = 1 << 4,
    FLAG_INBOUNDS = 1 << 5,
    FLAG_EDGE_POISON = 1 << 6, /* The i1 argument of abs, ctlz and cttz. */
    FLAG_NNAN = 1 << 7,
    FLAG_NINF = 1 << 8,
    FLAG_NSZ = 1 << 9,
    FLAG_ARCP = 1 << 10,
    FLAG_CONTRACT = 1 << 11,
    FLAG_AFN = 1 << 12,
    FLAG_REASSOC = 1 << 13,
    FLAG_VOLATILE = 1 << 14,
    FLAG_SAMESIGN = 1 << 15, /* For the checker alone: the clean-ups drop it. */
    FLAG_TAIL = 1 << 16,
    FLAG_MUSTTAIL = 1 << 17,
    FLAG_INLINE = 1 << 18, /* A memcpy or a memset that must not call the C library. */
    /* Hints, from metadata. On a select or a branch: */
    FLAG_RARELY_TRUE = 1 << 19,
    FLAG_RARELY_FALSE = 1 << 20,
    FLAG_UNPREDICTABLE = 1 << 21,
    FLAG_KEEP_SCALAR = 1 << 22, /* On a latch's terminator: the loop is not to be vectorized. */
    FLAG_LOST_SCOPE = 1 << 23,  /* On an access: one of its alias scopes has got no class. */
    FLAGS_NO_WRAP = FLAG_NSW | FLAG_NUW,
    FLAGS_FAST =
        FLAG_NNAN | FLAG_NINF | FLAG_NSZ | FLAG_ARCP | FLAG_CONTRACT | FLAG_AFN | FLAG_REASSOC,
    /* The promises whose breach makes the result poison. Dropping them is always right. */
    FLAGS_POISON = FLAG_NSW | FLAG_NUW | FLAG_EXACT | FLAG_DISJOINT | FLAG_NNEG | FLAG_INBOUNDS |
                   FLAG_EDGE_POISON | FLAG_NNAN | FLAG_NINF | FLAG_SAMESIGN,
} IrFlag;

#endif
