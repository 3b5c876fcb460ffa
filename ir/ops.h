/* Every opcode, stated once. The lexer, printer, verifier, folder and vectorizer ask this table.
 *
 * A signature gives the result's type, a colon, and each operand's, where they follow a pattern:
 *   T  the one type that the opcode is used at     E  T's lane      M  i1 in the shape of T
 *   U  a second type, in the shape of T            O  {T, M}        P  ptr in the shape of T
 *   p  ptr      n  any scalar integer      b  i8      w  i32      v  void      *  any
 * An empty signature means that the opcode has rules of its own, given in ir/ir.h. */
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
    OP_IDIOM = 1 << 14, /* Has no spelling in LLVM: ir/idiom.h expands it into plain operations. */
} IrOpProperty;

#define INT_OP (OP_INT | OP_LANEWISE)
#define FLOAT_OP (OP_FLOAT | OP_LANEWISE)
#define INT_CALL (INT_OP | OP_INTRINSIC)
#define FLOAT_CALL (FLOAT_OP | OP_INTRINSIC)
#define LIBM_CALL (FLOAT_CALL | OP_LIBM)
#define CAST_OP (OP_CAST | OP_LANEWISE)
#define REGROUPS (OP_COMMUTES | OP_ASSOCIATES)
#define REDUCTION (OP_INTRINSIC | OP_REDUCES)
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
    X(ADD, "add", "T:TT", INT_OP | REGROUPS) \
    X(SUB, "sub", "T:TT", INT_OP) \
    X(MUL, "mul", "T:TT", INT_OP | REGROUPS) \
    X(UDIV, "udiv", "T:TT", INT_OP | OP_TRAPS) \
    X(SDIV, "sdiv", "T:TT", INT_OP | OP_TRAPS) \
    X(UREM, "urem", "T:TT", INT_OP | OP_TRAPS) \
    X(SREM, "srem", "T:TT", INT_OP | OP_TRAPS) \
    X(SHL, "shl", "T:TT", INT_OP) \
    X(LSHR, "lshr", "T:TT", INT_OP) \
    X(ASHR, "ashr", "T:TT", INT_OP) \
    X(AND, "and", "T:TT", INT_OP | REGROUPS) \
    X(OR, "or", "T:TT", INT_OP | REGROUPS) \
    X(XOR, "xor", "T:TT", INT_OP | REGROUPS) \
    X(FADD, "fadd", "T:TT", FLOAT_OP | REGROUPS) \
    X(FSUB, "fsub", "T:TT", FLOAT_OP) \
    X(FMUL, "fmul", "T:TT", FLOAT_OP | REGROUPS) \
    X(FDIV, "fdiv", "T:TT", FLOAT_OP) \
    X(FREM, "frem", "T:TT", FLOAT_OP) \
    X(FNEG, "fneg", "T:T", FLOAT_OP) \
    X(ICMP, "icmp", "M:TT", OP_LANEWISE) \
    X(FCMP, "fcmp", "M:TT", FLOAT_OP) \
    X(SELECT, "select", "", OP_LANEWISE) \
    X(FREEZE, "freeze", "T:T", OP_LANEWISE) \
    X(TRUNC, "trunc", "U:T", CAST_OP | OP_INT) \
    X(ZEXT, "zext", "U:T", CAST_OP | OP_INT) \
    X(SEXT, "sext", "U:T", CAST_OP | OP_INT) \
    X(FPTRUNC, "fptrunc", "U:T", CAST_OP | OP_FLOAT) \
    X(FPEXT, "fpext", "U:T", CAST_OP | OP_FLOAT) \
    X(FPTOUI, "fptoui", "U:T", CAST_OP | OP_FLOAT) \
    X(FPTOSI, "fptosi", "U:T", CAST_OP | OP_FLOAT) \
    X(UITOFP, "uitofp", "U:T", CAST_OP | OP_INT) \
    X(SITOFP, "sitofp", "U:T", CAST_OP | OP_INT) \
    X(PTRTOINT, "ptrtoint", "U:T", CAST_OP) \
    X(INTTOPTR, "inttoptr", "U:T", CAST_OP | OP_INT) \
    X(BITCAST, "bitcast", "", OP_CAST) /* Lanewise only if the lane counts agree. */ \
    X(GEP, "getelementptr", "", OP_LANEWISE) \
    X(EXTRACT, "extractelement", "E:Tn", 0) \
    X(INSERT, "insertelement", "T:TEn", 0) \
    X(SHUFFLE, "shufflevector", "", 0) \
    X(EXTRACT_VALUE, "extractvalue", "", 0) \
    X(INSERT_VALUE, "insertvalue", "", 0) \
    X(ALLOCA, "alloca", "p:n", 0) \
    X(LOAD, "load", "T:p", OP_READS) \
    X(STORE, "store", "v:Tp", OP_WRITES) \
    X(PHI, "phi", "", 0) \
    X(CALL, "call", "", OP_READS | OP_WRITES) \
    X(JUMP, "br", "v:", OP_TERMINATOR) \
    X(BRANCH, "br", "", OP_TERMINATOR) \
    X(SWITCH, "switch", "", OP_TERMINATOR) \
    X(RET, "ret", "", OP_TERMINATOR) \
    X(UNREACHABLE, "unreachable", "v:", OP_TERMINATOR) \
    X(ABS, "abs", "T:T", INT_CALL) \
    X(SMIN, "smin", "T:TT", INT_CALL | REGROUPS) \
    X(SMAX, "smax", "T:TT", INT_CALL | REGROUPS) \
    X(UMIN, "umin", "T:TT", INT_CALL | REGROUPS) \
    X(UMAX, "umax", "T:TT", INT_CALL | REGROUPS) \
    X(FSHL, "fshl", "T:TTT", INT_CALL) \
    X(FSHR, "fshr", "T:TTT", INT_CALL) \
    X(SADD_SAT, "sadd.sat", "T:TT", INT_CALL | OP_COMMUTES) \
    X(UADD_SAT, "uadd.sat", "T:TT", INT_CALL | OP_COMMUTES) \
    X(SSUB_SAT, "ssub.sat", "T:TT", INT_CALL) \
    X(USUB_SAT, "usub.sat", "T:TT", INT_CALL) \
    X(CTPOP, "ctpop", "T:T", INT_CALL) \
    X(CTLZ, "ctlz", "T:T", INT_CALL) \
    X(CTTZ, "cttz", "T:T", INT_CALL) \
    X(BSWAP, "bswap", "T:T", INT_CALL) \
    X(BITREVERSE, "bitreverse", "T:T", INT_CALL) \
    X(SADD_OVERFLOW, "sadd.with.overflow", "O:TT", OP_INT | OP_INTRINSIC) \
    X(UADD_OVERFLOW, "uadd.with.overflow", "O:TT", OP_INT | OP_INTRINSIC) \
    X(SSUB_OVERFLOW, "ssub.with.overflow", "O:TT", OP_INT | OP_INTRINSIC) \
    X(USUB_OVERFLOW, "usub.with.overflow", "O:TT", OP_INT | OP_INTRINSIC) \
    X(SMUL_OVERFLOW, "smul.with.overflow", "O:TT", OP_INT | OP_INTRINSIC) \
    X(UMUL_OVERFLOW, "umul.with.overflow", "O:TT", OP_INT | OP_INTRINSIC) \
    X(FMA, "fma", "T:TTT", FLOAT_CALL | OP_COMMUTES) /* llvm.fmuladd too: it is always fused. */ \
    X(SQRT, "sqrt", "T:T", FLOAT_CALL) \
    X(FABS, "fabs", "T:T", FLOAT_CALL) \
    X(COPYSIGN, "copysign", "T:TT", FLOAT_CALL) \
    X(MINNUM, "minnum", "T:TT", FLOAT_CALL | REGROUPS) \
    X(MAXNUM, "maxnum", "T:TT", FLOAT_CALL | REGROUPS) \
    X(MINIMUM, "minimum", "T:TT", FLOAT_CALL | REGROUPS) \
    X(MAXIMUM, "maximum", "T:TT", FLOAT_CALL | REGROUPS) \
    X(FLOOR, "floor", "T:T", FLOAT_CALL) \
    X(CEIL, "ceil", "T:T", FLOAT_CALL) \
    X(FTRUNC, "trunc", "T:T", FLOAT_CALL) \
    X(RINT, "rint", "T:T", FLOAT_CALL) \
    X(NEARBYINT, "nearbyint", "T:T", FLOAT_CALL) \
    X(ROUNDEVEN, "roundeven", "T:T", FLOAT_CALL) \
    X(ROUND, "round", "T:T", FLOAT_CALL) \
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
    X(REDUCE_ADD, "vector.reduce.add", "E:T", OP_INT | REDUCTION) \
    X(REDUCE_MUL, "vector.reduce.mul", "E:T", OP_INT | REDUCTION) \
    X(REDUCE_AND, "vector.reduce.and", "E:T", OP_INT | REDUCTION) \
    X(REDUCE_OR, "vector.reduce.or", "E:T", OP_INT | REDUCTION) \
    X(REDUCE_XOR, "vector.reduce.xor", "E:T", OP_INT | REDUCTION) \
    X(REDUCE_SMIN, "vector.reduce.smin", "E:T", OP_INT | REDUCTION) \
    X(REDUCE_SMAX, "vector.reduce.smax", "E:T", OP_INT | REDUCTION) \
    X(REDUCE_UMIN, "vector.reduce.umin", "E:T", OP_INT | REDUCTION) \
    X(REDUCE_UMAX, "vector.reduce.umax", "E:T", OP_INT | REDUCTION) \
    X(REDUCE_FADD, "vector.reduce.fadd", "E:ET", OP_FLOAT | REDUCTION) \
    X(REDUCE_FMUL, "vector.reduce.fmul", "E:ET", OP_FLOAT | REDUCTION) \
    X(REDUCE_FMIN, "vector.reduce.fmin", "E:T", OP_FLOAT | REDUCTION) \
    X(REDUCE_FMAX, "vector.reduce.fmax", "E:T", OP_FLOAT | REDUCTION) \
    X(REDUCE_FMINIMUM, "vector.reduce.fminimum", "E:T", OP_FLOAT | REDUCTION) \
    X(REDUCE_FMAXIMUM, "vector.reduce.fmaximum", "E:T", OP_FLOAT | REDUCTION) \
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
    X(MACHINE, "machine", "", 0) /* Made only by a back end, for itself. */ \
    X(AVERAGE, "average", "T:TT", INT_OP | OP_COMMUTES | OP_IDIOM) /* (a + b + 1) >> 1, unsigned */ \
    X(SMUL_HIGH, "smul.high", "T:TT", INT_OP | OP_COMMUTES | OP_IDIOM) \
    X(UMUL_HIGH, "umul.high", "T:TT", INT_OP | OP_COMMUTES | OP_IDIOM) \
    X(MUL_ROUND, "mul.round", "T:TT", INT_OP | OP_COMMUTES | OP_IDIOM) /* i16: (a * b + 2^14) >> 15 */ \
    X(APPLY_SIGN, "apply.sign", "T:TT", INT_OP | OP_IDIOM) /* -a, 0 or a, by the sign of b */ \
    X(SNARROW, "snarrow", "U:T", INT_OP | OP_IDIOM) /* Signed, clamped to half the bits, signed. */ \
    X(UNARROW, "unarrow", "U:T", INT_OP | OP_IDIOM) /* Signed, clamped to half the bits, unsigned. */ \
    X(LOOKUP, "lookup", "", OP_INT | OP_IDIOM) /* 16 i8 entries, n i8 indices below 16, to n i8 */ \
    X(DOT_WORDS, "dot.words", "", OP_INT | OP_COMMUTES | OP_IDIOM) /* 2n i16 products to n i32 sums */ \
    X(DOT_BYTES, "dot.bytes", "", OP_INT | OP_IDIOM) /* 2n u8 * s8 products to n saturated i16 sums */ \
    X(SUM_DIFFS, "sum.diffs", "", OP_INT | OP_COMMUTES | OP_IDIOM) /* 8n u8 distances to n i64 sums */
// clang-format on

#define AS_ENUM(op, ...) IR_##op,
typedef enum __attribute__((packed)) { IR_OPS(AS_ENUM) IR_OP_COUNT } IrOp;
#undef AS_ENUM

typedef struct {
    const char *spelling, *signature;
    uint32_t properties;
} IrOpInfo;

extern const IrOpInfo ir_op_info[IR_OP_COUNT];

/* Whether the opcode has any of these properties. */
static inline bool ir_op_is(IrOp op, uint32_t properties) {
    return ir_op_info[op].properties & properties;
}

/* The operation that a reduction repeats, and the converse. IR_OP_COUNT where there is none. */
IrOp ir_reduction_step(IrOp reduction);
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
    FLAGS_FAST =
        FLAG_NNAN | FLAG_NINF | FLAG_NSZ | FLAG_ARCP | FLAG_CONTRACT | FLAG_AFN | FLAG_REASSOC,
    /* The promises whose breach makes the result poison. Dropping them is always right. */
    FLAGS_POISON = FLAG_NSW | FLAG_NUW | FLAG_EXACT | FLAG_DISJOINT | FLAG_NNEG | FLAG_INBOUNDS |
                   FLAG_EDGE_POISON | FLAG_NNAN | FLAG_NINF | FLAG_SAMESIGN,
} IrFlag;

#endif
