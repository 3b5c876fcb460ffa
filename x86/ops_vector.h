/* The vector operations. x86/machine/code.h explains the columns. */
#ifndef X86_OPS_VECTOR_H
#define X86_OPS_VECTOR_H

// clang-format off
#define BINARY "b*,a,v"

#define X86_PACKED_FLOAT_OPS(X, S, s, divide, root) \
    X(VADD##S, "vadd" s, BINARY, X86_COMMUTES, "01", 4) \
    X(VSUB##S, "vsub" s, BINARY, 0, "01", 4) \
    X(VADDSUB##S, "vaddsub" s, BINARY, 0, "01", 4) /* Even lanes subtract. */ \
    X(VMUL##S, "vmul" s, BINARY, X86_COMMUTES, "01", 4) \
    X(VDIV##S, "vdiv" s, BINARY, 0, divide, 12) \
    X(VMIN##S, "vmin" s, BINARY, 0, "01", 4) /* a < b ? a : b */ \
    X(VMAX##S, "vmax" s, BINARY, 0, "01", 4) /* a > b ? a : b */ \
    X(VSQRT##S, "vsqrt" s, "a*,v", 0, root, 14) \
    X(VROUND##S, "vround" s, "i,a*,v", 0, "01 01", 8) \
    X(VCMP##S, "vcmp" s, "i,b*,a,v", 0, "01", 4) \
    X(VMOVMSK##S, "vmovmsk" s, "a,r4", 0, "0", 2) \
    X(VFMADD##S, "vfmadd213" s, "c*,b,v", X86_FMA, "01", 4) \
    X(VFMSUB##S, "vfmsub213" s, "c*,b,v", X86_FMA, "01", 4) \
    X(VFNMADD##S, "vfnmadd213" s, "c*,b,v", X86_FMA, "01", 4) \
    X(VFNMSUB##S, "vfnmsub213" s, "c*,b,v", X86_FMA, "01", 4) \
    X(VFMADDSUB##S, "vfmaddsub213" s, "c*,b,v", X86_FMA, "01", 4) /* Even lanes subtract. */ \
    X(VFMSUBADD##S, "vfmsubadd213" s, "c*,b,v", X86_FMA, "01", 4) /* Odd lanes subtract. */

/* A row for each of the first two, three or four lane widths. */
#define X86_BW(X, NAME, name, ...) \
    X(NAME##B, name "b", __VA_ARGS__) X(NAME##W, name "w", __VA_ARGS__)
#define X86_BWD(X, NAME, name, ...) \
    X86_BW(X, NAME, name, __VA_ARGS__) X(NAME##D, name "d", __VA_ARGS__)
#define X86_BWDQ(X, NAME, name, ...) \
    X86_BWD(X, NAME, name, __VA_ARGS__) X(NAME##Q, name "q", __VA_ARGS__)

#define X86_VECTOR_OPS(X) \
    X(VPAND, "vpand", BINARY, X86_COMMUTES, "015", 1) \
    X(VPANDN, "vpandn", BINARY, 0, "015", 1) /* ~a & b */ \
    X(VPOR, "vpor", BINARY, X86_COMMUTES, "015", 1) \
    X(VPXOR, "vpxor", BINARY, X86_COMMUTES, "015", 1) \
    X86_BWDQ(X, VPADD, "vpadd", BINARY, X86_COMMUTES, "015", 1) \
    X86_BWDQ(X, VPSUB, "vpsub", BINARY, 0, "015", 1) \
    X86_BW(X, VPADDS, "vpadds", BINARY, X86_COMMUTES, "01", 1) \
    X86_BW(X, VPADDUS, "vpaddus", BINARY, X86_COMMUTES, "01", 1) \
    X86_BW(X, VPSUBS, "vpsubs", BINARY, 0, "01", 1) \
    X86_BW(X, VPSUBUS, "vpsubus", BINARY, 0, "01", 1) \
    X86_BW(X, VPAVG, "vpavg", BINARY, X86_COMMUTES, "01", 1) \
    X86_BWD(X, VPMINS, "vpmins", BINARY, X86_COMMUTES, "01", 1) \
    X86_BWD(X, VPMAXS, "vpmaxs", BINARY, X86_COMMUTES, "01", 1) \
    X86_BWD(X, VPMINU, "vpminu", BINARY, X86_COMMUTES, "01", 1) \
    X86_BWD(X, VPMAXU, "vpmaxu", BINARY, X86_COMMUTES, "01", 1) \
    X86_BWD(X, VPABS, "vpabs", "a*,v", 0, "01", 1) \
    X86_BWD(X, VPSIGN, "vpsign", BINARY, 0, "01", 1) \
    X86_BWDQ(X, VPCMPEQ, "vpcmpeq", BINARY, X86_COMMUTES, "01", 1) \
    X86_BWD(X, VPCMPGT, "vpcmpgt", BINARY, 0, "01", 1) \
    X(VPCMPGTQ, "vpcmpgtq", BINARY, 0, "5", 3) \
    X(VPMULLW, "vpmullw", BINARY, X86_COMMUTES, "01", 5) \
    X(VPMULLD, "vpmulld", BINARY, X86_COMMUTES, "01 01", 10) \
    X(VPMULHW, "vpmulhw", BINARY, X86_COMMUTES, "01", 5) \
    X(VPMULHUW, "vpmulhuw", BINARY, X86_COMMUTES, "01", 5) \
    X(VPMULHRSW, "vpmulhrsw", BINARY, X86_COMMUTES, "01", 5) \
    X(VPMULDQ, "vpmuldq", BINARY, X86_COMMUTES, "01", 5) \
    X(VPMULUDQ, "vpmuludq", BINARY, X86_COMMUTES, "01", 5) \
    X(VPMADDWD, "vpmaddwd", BINARY, X86_COMMUTES, "01", 5) \
    X(VPMADDUBSW, "vpmaddubsw", BINARY, 0, "01", 5) \
    X(VPSADBW, "vpsadbw", BINARY, X86_COMMUTES, "5", 3) \
    X(VPHMINPOSUW, "vphminposuw", "a*,v", 0, "0", 4) \
    X(VPSLLW, "vpsllw", "i,a,v", 0, "01", 1) \
    X(VPSLLD, "vpslld", "i,a,v", 0, "01", 1) \
    X(VPSLLQ, "vpsllq", "i,a,v", 0, "01", 1) \
    X(VPSRLW, "vpsrlw", "i,a,v", 0, "01", 1) \
    X(VPSRLD, "vpsrld", "i,a,v", 0, "01", 1) \
    X(VPSRLQ, "vpsrlq", "i,a,v", 0, "01", 1) \
    X(VPSRAW, "vpsraw", "i,a,v", 0, "01", 1) \
    X(VPSRAD, "vpsrad", "i,a,v", 0, "01", 1) \
    X(VPSLLW_BY, "vpsllw", "b16,a,v", 0, "01 5", 4) /* All lanes by the first 64 bits of b. */ \
    X(VPSRLW_BY, "vpsrlw", "b16,a,v", 0, "01 5", 4) \
    X(VPSRAW_BY, "vpsraw", "b16,a,v", 0, "01 5", 4) \
    X(VPSLLVD, "vpsllvd", BINARY, 0, "01", 1) \
    X(VPSLLVQ, "vpsllvq", BINARY, 0, "01", 1) \
    X(VPSRLVD, "vpsrlvd", BINARY, 0, "01", 1) \
    X(VPSRLVQ, "vpsrlvq", BINARY, 0, "01", 1) \
    X(VPSRAVD, "vpsravd", BINARY, 0, "01", 1) \
    X(VPACKSSWB, "vpacksswb", BINARY, 0, "5", 1) \
    X(VPACKSSDW, "vpackssdw", BINARY, 0, "5", 1) \
    X(VPACKUSWB, "vpackuswb", BINARY, 0, "5", 1) \
    X(VPACKUSDW, "vpackusdw", BINARY, 0, "5", 1) \
    X(VPMOVMSKB, "vpmovmskb", "a,r4", 0, "0", 2) \
    X(VCVTDQ2PS, "vcvtdq2ps", "a*,v", 0, "01", 4) \
    X(VCVTTPS2DQ, "vcvttps2dq", "a*,v", 0, "01", 4) \
    X(VCVTPS2DQ, "vcvtps2dq", "a*,v", 0, "01", 4) \
    X(VCVTDQ2PD, "vcvtdq2pd", "a/2*,v", 0, "01 5", 7) \
    X(VCVTPS2PD, "vcvtps2pd", "a/2*,v", 0, "01 5", 7) \
    X(VCVTPD2PS, "vcvtpd2ps", "a,v/2", 0, "01 5", 7) \
    X(VCVTTPD2DQ, "vcvttpd2dq", "a,v/2", 0, "01 5", 7) \
    X(VMASKLOADD, "vpmaskmovd", "m,a,v", X86_LOADS, "015", 2) /* Where a is negative. */ \
    X(VMASKLOADQ, "vpmaskmovq", "m,a,v", X86_LOADS, "015", 2) \
    X(VMASKSTORED, "vpmaskmovd", "b,a,m", X86_LOADS | X86_STORES, "0", 2) \
    X(VMASKSTOREQ, "vpmaskmovq", "b,a,m", X86_LOADS | X86_STORES, "0", 2) \
    X86_PACKED_FLOAT_OPS(X, PS, "ps", "0 d3", "0 d3") \
    X86_PACKED_FLOAT_OPS(X, PD, "pd", "0 d4", "0 d6")
// clang-format on

#endif
