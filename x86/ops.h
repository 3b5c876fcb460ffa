/* The properties of instructions, and the rows of the scalar ones and the moves.
 * x86/machine/code.h explains the columns. */
#ifndef X86_OPS_H
#define X86_OPS_H

typedef enum {
    X86_COMMUTES = 1 << 0, /* a and b may trade places. */
    X86_TIED = 1 << 1,     /* The result overwrites a. */
    /* a * b + c. The row gives the 213 form, "c*,b,v"; the allocator picks among the three. */
    X86_FMA = 1 << 2,
    X86_LOADS = 1 << 3,  /* From `m`. */
    X86_STORES = 1 << 4, /* To `m`. */
    X86_SETS_FLAGS = 1 << 5,
    X86_USES_FLAGS = 1 << 6,
    X86_GLUED = 1 << 7,
    X86_TESTS_RESULT = 1 << 8, /* Sets the zero and sign flags by its result. */
    X86_COPIES_MEMORY = 1 << 9,
    X86_BARRIER = 1 << 10, /* Stays, and keeps its order with all that touches memory. */
    X86_TRAPS = 1 << 11,
    X86_ENDS_BLOCK = 1 << 12,
    X86_CLOBBERS = 1 << 13,   /* Every register that the caller saves. */
    X86_RAX_TO_RAX = 1 << 14, /* These two take a in %rax, and overwrite %rax and %rdx. */
    X86_RAX_TO_RDX = 1 << 15,
    X86_COUNT_IN_CL = 1 << 16,
    X86_RETURNS = 1 << 17, /* Leaves the function for good. */
    X86_SWAPS = 1 << 18,   /* Exchanges a and the result. */
    X86_IS_FREE = 1 << 19, /* A constant that is made more cheaply than it is copied. */
    X86_FIXED_RESULT = X86_RAX_TO_RAX | X86_RAX_TO_RDX,
    X86_READS_FLAGS = X86_USES_FLAGS | X86_GLUED,
    X86_PLAIN_LOAD = X86_LOADS | X86_COPIES_MEMORY, /* The result starts with the bytes at `m`. */
    X86_UPDATES = X86_LOADS | X86_STORES | X86_SETS_FLAGS,
    X86_HAS_EFFECT = X86_STORES | X86_BARRIER | X86_ENDS_BLOCK,
    X86_CALLS = X86_BARRIER | X86_CLOBBERS | X86_SETS_FLAGS,
} X86Property;

/* In the processor's order, so that `^ 1` negates one. The last two take two jumps. */
// clang-format off
typedef enum __attribute__((packed)) {
    CC_O, CC_NO, CC_B, CC_AE, CC_E, CC_NE, CC_BE, CC_A,
    CC_S, CC_NS, CC_P, CC_NP, CC_L, CC_GE, CC_LE, CC_G, CC_E_AND_NP, CC_NE_OR_P
} X86Condition;

// clang-format on

#define ARITHMETIC (X86_TIED | X86_SETS_FLAGS | X86_TESTS_RESULT)
#define FLAGS_OP (X86_TIED | X86_SETS_FLAGS)
#define CARRY_OP (FLAGS_OP | X86_READS_FLAGS)
#define LOCKED_OP (X86_UPDATES | X86_BARRIER)

// clang-format off
#define X86_FLOAT_OPS(X, S, s, n, divide, root) \
    X(VADD##S, "vadd" s, "b" n "*,a" n ",v" n, X86_COMMUTES, "01", 4) \
    X(VSUB##S, "vsub" s, "b" n "*,a" n ",v" n, 0, "01", 4) \
    X(VMUL##S, "vmul" s, "b" n "*,a" n ",v" n, X86_COMMUTES, "01", 4) \
    X(VDIV##S, "vdiv" s, "b" n "*,a" n ",v" n, 0, divide, 12) \
    X(VMIN##S, "vmin" s, "b" n "*,a" n ",v" n, 0, "01", 4) /* a < b ? a : b */ \
    X(VMAX##S, "vmax" s, "b" n "*,a" n ",v" n, 0, "01", 4) /* a > b ? a : b */ \
    X(VSQRT##S, "vsqrt" s, "a" n ",a" n ",v" n, 0, root, 14) \
    X(VROUND##S, "vround" s, "i,a" n ",a" n ",v" n, 0, "01 01", 8) \
    X(VCMP##S, "vcmp" s, "i,b" n "*,a" n ",v" n, 0, "01", 4) \
    X(VUCOMI##S, "vucomi" s, "b" n "*,a" n, X86_SETS_FLAGS, "0", 2) \
    X(VFMADD##S, "vfmadd213" s, "c" n "*,b" n ",v" n, X86_FMA, "01", 4) \
    X(VFMSUB##S, "vfmsub213" s, "c" n "*,b" n ",v" n, X86_FMA, "01", 4) \
    X(VFNMADD##S, "vfnmadd213" s, "c" n "*,b" n ",v" n, X86_FMA, "01", 4) \
    X(VFNMSUB##S, "vfnmsub213" s, "c" n "*,b" n ",v" n, X86_FMA, "01", 4) \
    X(VCVTSI2##S, "vcvtsi2" s "?", "b*,a16,v" n, 0, "01 5", 5) /* a only breaks a dependence. */ \
    X(VCVTT##S##2SI, "vcvtt" s "2si", "a" n "*,r", 0, "0 01", 6) \
    X(VCVT##S##2SI, "vcvt" s "2si", "a" n "*,r", 0, "0 01", 6)

#define X86_SCALAR_OPS(X) \
    X(PHI, "phi", "", 0, "", 0) \
    X(ENTRY, "entry", "", X86_BARRIER, "", 0) \
    X(RESULT, "result", "", X86_GLUED, "", 0) /* What a call or the caller left in register i. */ \
    X(MOV, "mov?", "a*,r", 0, "-", 0) \
    X(MOV_I, "mov?", "i,r", 0, "0156", 1) \
    X(CLEAR, "xorl", "r4,r4", X86_SETS_FLAGS, "-", 0) \
    X(XCHG, "xchgq", "a8,r8", X86_SWAPS, "0156 0156 0156", 2) \
    X(LEA, "lea?", "m,r", 0, "15", 1) \
    X(LOAD8, "movzbl", "m1,r4", X86_PLAIN_LOAD, "", 0) \
    X(LOAD16, "movzwl", "m2,r4", X86_PLAIN_LOAD, "", 0) \
    X(LOAD, "mov?", "m,r", X86_PLAIN_LOAD, "", 0) \
    X(STORE, "mov?", "a,m", X86_STORES, "", 0) \
    X(STORE_I, "mov?", "i,m", X86_STORES, "", 0) \
    X(MOVBE_LOAD, "movbe?", "m,r", X86_LOADS, "15", 1) \
    X(MOVZB, "movzbl", "a1*,r4", 0, "0156", 1) \
    X(MOVZW, "movzwl", "a2*,r4", 0, "0156", 1) \
    X(MOVSB, "movsb?", "a1*,r", 0, "0156", 1) \
    X(MOVSW, "movsw?", "a2*,r", 0, "0156", 1) \
    X(MOVSL, "movslq", "a4*,r8", 0, "0156", 1) \
    X(ADD, "add?", "b*,r", ARITHMETIC | X86_COMMUTES, "0156", 1) \
    X(ADD_I, "add?", "i,r", ARITHMETIC, "0156", 1) \
    X(ADD_M, "add?", "a,m", X86_UPDATES, "0156", 1) \
    X(ADD_MI, "add?", "i,m", X86_UPDATES, "0156", 1) \
    X(SUB, "sub?", "b*,r", ARITHMETIC, "0156", 1) \
    X(SUB_M, "sub?", "a,m", X86_UPDATES, "0156", 1) \
    X(AND, "and?", "b*,r", ARITHMETIC | X86_COMMUTES, "0156", 1) \
    X(AND_I, "and?", "i,r", ARITHMETIC, "0156", 1) \
    X(AND_M, "and?", "a,m", X86_UPDATES, "0156", 1) \
    X(AND_MI, "and?", "i,m", X86_UPDATES, "0156", 1) \
    X(OR, "or?", "b*,r", ARITHMETIC | X86_COMMUTES, "0156", 1) \
    X(OR_I, "or?", "i,r", ARITHMETIC, "0156", 1) \
    X(OR_M, "or?", "a,m", X86_UPDATES, "0156", 1) \
    X(OR_MI, "or?", "i,m", X86_UPDATES, "0156", 1) \
    X(XOR, "xor?", "b*,r", ARITHMETIC | X86_COMMUTES, "0156", 1) \
    X(XOR_I, "xor?", "i,r", ARITHMETIC, "0156", 1) \
    X(XOR_M, "xor?", "a,m", X86_UPDATES, "0156", 1) \
    X(XOR_MI, "xor?", "i,m", X86_UPDATES, "0156", 1) \
    X(ADC, "adc?", "b*,r", CARRY_OP | X86_COMMUTES, "06", 1) \
    X(SBB, "sbb?", "b*,r", CARRY_OP, "06", 1) \
    X(NEG, "neg?", "r", ARITHMETIC, "0156", 1) \
    X(NOT, "not?", "r", X86_TIED, "0156", 1) \
    X(IMUL, "imul?", "b*,r", FLAGS_OP | X86_COMMUTES, "1", 3) \
    X(IMUL_I, "imul?", "i,a*,r", X86_SETS_FLAGS, "1", 3) \
    X(UMUL_HIGH, "mul?", "b*", X86_SETS_FLAGS | X86_RAX_TO_RDX, "1 5", 4) \
    X(SMUL_HIGH, "imul?", "b*", X86_SETS_FLAGS | X86_RAX_TO_RDX, "1 5", 4) \
    X(UDIV, "div?", "b", X86_SETS_FLAGS | X86_RAX_TO_RAX | X86_TRAPS, "0 1 5 06 06 d8", 26) \
    X(SDIV, "idiv?", "b", X86_SETS_FLAGS | X86_RAX_TO_RAX | X86_TRAPS, "0 1 5 06 06 d8", 26) \
    X(UREM, "div?", "b", X86_SETS_FLAGS | X86_RAX_TO_RDX | X86_TRAPS, "0 1 5 06 06 d8", 26) \
    X(SREM, "idiv?", "b", X86_SETS_FLAGS | X86_RAX_TO_RDX | X86_TRAPS, "0 1 5 06 06 d8", 26) \
    X(SHL_I, "shl?", "i,r", ARITHMETIC, "06", 1) \
    X(SHR_I, "shr?", "i,r", ARITHMETIC, "06", 1) \
    X(SAR_I, "sar?", "i,r", ARITHMETIC, "06", 1) /* No shift is by 0, which sets no flag. */ \
    X(ROL_I, "rol?", "i,r", FLAGS_OP, "06", 1) \
    X(SHLD_I, "shld?", "i,b,r", FLAGS_OP, "1", 3) \
    X(ROL, "rol?", "b1,r", FLAGS_OP | X86_COUNT_IN_CL, "06 06 06", 2) \
    X(ROR, "ror?", "b1,r", FLAGS_OP | X86_COUNT_IN_CL, "06 06 06", 2) \
    X(RORX, "rorx?", "i,a*,r", 0, "06", 1) \
    X(SHLX, "shlx?", "b,a*,r", 0, "06", 1) \
    X(SHRX, "shrx?", "b,a*,r", 0, "06", 1) \
    X(SARX, "sarx?", "b,a*,r", 0, "06", 1) \
    X(ANDN, "andn?", "b*,a,r", X86_SETS_FLAGS | X86_TESTS_RESULT, "15", 1) /* ~a & b */ \
    X(BZHI, "bzhi?", "b,a*,r", X86_SETS_FLAGS, "15", 1) \
    X(BLSR, "blsr?", "a*,r", X86_SETS_FLAGS | X86_TESTS_RESULT, "15", 1) \
    X(BLSI, "blsi?", "a*,r", X86_SETS_FLAGS | X86_TESTS_RESULT, "15", 1) \
    X(PEXT, "pext?", "b*,a,r", 0, "1", 3) \
    X(PDEP, "pdep?", "b*,a,r", 0, "1", 3) \
    X(POPCNT, "popcnt?", "a*,r", X86_SETS_FLAGS, "1", 3) \
    X(LZCNT, "lzcnt?", "a*,r", X86_SETS_FLAGS, "1", 3) \
    X(TZCNT, "tzcnt?", "a*,r", X86_SETS_FLAGS, "1", 3) \
    X(BSWAP, "bswap?", "r", X86_TIED, "15", 1) \
    X(CMP, "cmp?", "b*,a", X86_SETS_FLAGS, "0156", 1) \
    X(CMP_FIRST, "cmp?", "b,a*", X86_SETS_FLAGS, "0156", 1) \
    X(CMP_I, "cmp?", "i,a*", X86_SETS_FLAGS, "0156", 1) \
    X(TEST, "test?", "b*,a", X86_SETS_FLAGS | X86_COMMUTES, "0156", 1) \
    X(TEST_I, "test?", "i,a*", X86_SETS_FLAGS, "0156", 1) \
    X(BT, "bt?", "b,a", X86_SETS_FLAGS, "06", 1) \
    X(SETCC, "set@", "r1", X86_READS_FLAGS, "06", 1) \
    X(CMOV, "cmov@?", "b*,r", X86_TIED | X86_READS_FLAGS, "06", 1) /* condition ? b : a */ \
    X(PREFETCH, "prefetch", "m1", X86_BARRIER, "23", 0) \
    X(GET_STACK, "movq %rsp,", "r8", X86_BARRIER, "-", 0) \
    X(SET_STACK, "movq", "a8", X86_BARRIER, "-", 0) \
    X(THREAD_POINTER, "movq %fs:0,", "r8", 0, "23", 5) \
    X(LOAD_GUARD, "movq %fs:40,", "r8", X86_BARRIER, "23", 5) /* The stack protector's word. */ \
    X(CHECK_GUARD, "cmpq", "a8,m8", X86_LOADS | X86_BARRIER | X86_SETS_FLAGS, "0156 6", 1) \
    X(PROBE_STACK, "movq", "a8", X86_BARRIER | X86_SETS_FLAGS, "0156 6", 1) /* As SET_STACK. */ \
    X(EXCHANGE, "xchg?", "r,m", LOCKED_OP | X86_TIED, "0156 0156 06", 18) \
    X(LOCK_XADD, "lock xadd?", "r,m", LOCKED_OP | X86_TIED, "0156 0156 06", 18) \
    X(LOCK_AND, "lock and?", "a,m", LOCKED_OP, "0156 06", 18) \
    X(LOCK_OR, "lock or?", "a,m", LOCKED_OP, "0156 06", 18) \
    X(LOCK_XOR, "lock xor?", "a,m", LOCKED_OP, "0156 06", 18) \
    X(LOCK_CMPXCHG, "lock cmpxchg?", "b,m", LOCKED_OP | X86_RAX_TO_RAX, "0156 0156 06", 18) \
    X(MFENCE, "mfence", "", X86_BARRIER, "23", 33) \
    X(ORDER, "# barrier", "", X86_BARRIER, "", 0) /* Only the compiler needs it. */ \
    X(X87_PUSH, "fld", "m", X86_LOADS | X86_BARRIER, "", 0) \
    X(X87_POP, "fstp", "m", X86_STORES | X86_BARRIER, "", 0) \
    X(TLS_CALL, "call", "", X86_CALLS, "6 0156", 10) \
    X(CALL, "call", "", X86_CALLS, "6 0156", 5) \
    X(TRAP, "ud2", "", X86_BARRIER, "", 0) \
    X(JUMP, "jmp", "", X86_ENDS_BLOCK, "", 0) \
    X(BRANCH, "j@", "", X86_ENDS_BLOCK | X86_READS_FLAGS, "", 0) \
    X(JUMP_THROUGH, "jmpq", "m8", X86_ENDS_BLOCK | X86_LOADS, "6", 0) \
    X(RET, "retq", "", X86_ENDS_BLOCK | X86_RETURNS, "6", 0) \
    X(TAIL_CALL, "jmp", "", X86_ENDS_BLOCK | X86_RETURNS, "6", 0) \
    X(UNREACHABLE, "ud2", "", X86_ENDS_BLOCK, "", 0) \
    X(VMOVAPS, "vmovaps", "a,v", 0, "-", 0) \
    X(VZEROUPPER, "vzeroupper", "", X86_BARRIER, "- - - -", 0) \
    X(VZERO, "vxorps", "v16,v16,v16", X86_IS_FREE, "-", 0) \
    X(VONES, "vpcmpeqd", "v,v,v", 0, "01", 1) \
    X(VLOAD, "vmovups", "m,v", X86_PLAIN_LOAD, "", 0) \
    X(VLOAD32, "vmovss", "m4,v16", X86_PLAIN_LOAD, "", 0) /* These two clear the other lanes. */ \
    X(VLOAD64, "vmovsd", "m8,v16", X86_PLAIN_LOAD, "", 0) \
    X(VSTORE, "vmovups", "a,m", X86_STORES, "", 0) \
    X(VSTORE32, "vmovss", "a4,m4", X86_STORES, "", 0) \
    X(VSTORE64, "vmovsd", "a8,m8", X86_STORES, "", 0) \
    X(VMOVD, "vmovd", "a4*,v16", 0, "5", 2) /* From a general register; clears the other lanes. */ \
    X(VMOVQ, "vmovq", "a8*,v16", 0, "5", 2) \
    X(VMOVD_OUT, "vmovd", "a4,r4", 0, "0", 2) \
    X(VMOVQ_OUT, "vmovq", "a8,r8", 0, "0", 2) \
    X(VANDPS, "vandps", "b*,a,v", X86_COMMUTES, "015", 1) \
    X(VANDNPS, "vandnps", "b*,a,v", 0, "015", 1) /* ~a & b */ \
    X(VORPS, "vorps", "b*,a,v", X86_COMMUTES, "015", 1) \
    X(VXORPS, "vxorps", "b*,a,v", X86_COMMUTES, "015", 1) \
    X(VBLENDVPS, "vblendvps", "c,b*,a,v", 0, "015 015", 2) /* c < 0 ? b : a */ \
    X(VBLENDVPD, "vblendvpd", "c,b*,a,v", 0, "015 015", 2) \
    X(VCVTSS2SD, "vcvtss2sd", "a4,a4,v8", 0, "01 5", 5) \
    X(VCVTSD2SS, "vcvtsd2ss", "a8,a8,v4", 0, "01 5", 5) \
    X86_FLOAT_OPS(X, SS, "ss", "4", "0 d3", "0 d3") \
    X86_FLOAT_OPS(X, SD, "sd", "8", "0 d4", "0 d6")
// clang-format on

#endif
