/* The instructions that move lanes. x86/machine/code.h explains the columns. */
#ifndef X86_OPS_SHUFFLE_H
#define X86_OPS_SHUFFLE_H

// clang-format off
#define X86_EXTEND_OPS(X, KIND, kind) \
    X(KIND##BW, kind "bw", "a/2*,v", 0, "5", 3) \
    X(KIND##BD, kind "bd", "a/4*,v", 0, "5", 3) \
    X(KIND##BQ, kind "bq", "a/8*,v", 0, "5", 3) \
    X(KIND##WD, kind "wd", "a/2*,v", 0, "5", 3) \
    X(KIND##WQ, kind "wq", "a/4*,v", 0, "5", 3) \
    X(KIND##DQ, kind "dq", "a/2*,v", 0, "5", 3)

#define X86_UNPACK_OPS(X, SIDE, side) \
    X(VPUNPCK##SIDE##BW, "vpunpck" side "bw", "b*,a,v", 0, "5", 1) \
    X(VPUNPCK##SIDE##WD, "vpunpck" side "wd", "b*,a,v", 0, "5", 1) \
    X(VPUNPCK##SIDE##DQ, "vpunpck" side "dq", "b*,a,v", 0, "5", 1) \
    X(VPUNPCK##SIDE##QDQ, "vpunpck" side "qdq", "b*,a,v", 0, "5", 1) \
    X(VUNPCK##SIDE##PS, "vunpck" side "ps", "b*,a,v", 0, "5", 1) \
    X(VUNPCK##SIDE##PD, "vunpck" side "pd", "b*,a,v", 0, "5", 1)

#define X86_SHUFFLE_OPS(X) \
    X(DEMAND, "demand", "v", 0, "", 0) /* Holds the place of shuffles until they are planned. */ \
    X(VPBLENDD, "vpblendd", "i,b*,a,v", 0, "015", 1) \
    X(VBLENDPS, "vblendps", "i,b*,a,v", 0, "015", 1) \
    X(VPBLENDW, "vpblendw", "i,b*,a,v", 0, "5", 1) \
    X(VPBLENDVB, "vpblendvb", "c,b*,a,v", 0, "015 015", 2) /* c < 0 ? b : a */ \
    X(VPSHUFD, "vpshufd", "i,a*,v", 0, "5", 1) \
    X(VPSHUFLW, "vpshuflw", "i,a*,v", 0, "5", 1) \
    X(VPSHUFHW, "vpshufhw", "i,a*,v", 0, "5", 1) \
    X(VPSHUFB, "vpshufb", "b*,a,v", 0, "5", 1) /* b picks from a. */ \
    X(VPERMILPS, "vpermilps", "i,a*,v", 0, "5", 1) \
    X(VPERMILPS_BY, "vpermilps", "b*,a,v", 0, "5", 1) \
    X(VPERMILPD, "vpermilpd", "i,a*,v", 0, "5", 1) \
    X(VMOVSLDUP, "vmovsldup", "a,v", 0, "5", 1) \
    X(VMOVSHDUP, "vmovshdup", "a,v", 0, "5", 1) \
    X(VMOVDDUP, "vmovddup", "a,v", 0, "5", 1) \
    X(VSHUFPS, "vshufps", "i,b*,a,v", 0, "5", 1) \
    X(VSHUFPD, "vshufpd", "i,b*,a,v", 0, "5", 1) \
    X(VINSERTPS, "vinsertps", "i,b,a,v", 0, "5", 1) \
    X(VMOVLHPS, "vmovlhps", "b8*,a,v", 0, "5", 1) /* With memory it is spelt vmovhps. */ \
    X(VPALIGNR, "vpalignr", "i,b*,a,v", 0, "5", 1) /* b has the low bytes. */ \
    X(VPSLLDQ, "vpslldq", "i,a,v", 0, "5", 1) \
    X(VPSRLDQ, "vpsrldq", "i,a,v", 0, "5", 1) \
    X86_UNPACK_OPS(X, L, "l") \
    X86_UNPACK_OPS(X, H, "h") \
    X(VKEEP64, "vmovq", "a8,v16", 0, "015", 1) /* These two clear the other bytes. */ \
    X(VKEEP128, "vmovaps", "a16,v16", 0, "-", 0) \
    X(VPERMQ, "vpermq", "i,a*,v", 0, "5", 3) \
    X(VPERMPD, "vpermpd", "i,a*,v", 0, "5", 3) \
    X(VPERMD, "vpermd", "b*,a,v", 0, "5", 3) /* a picks from b. */ \
    X(VPERMPS, "vpermps", "b*,a,v", 0, "5", 3) \
    X(VPERM2I128, "vperm2i128", "i,b*,a,v", 0, "5", 3) \
    X(VPERM2F128, "vperm2f128", "i,b*,a,v", 0, "5", 3) \
    X(VINSERTI128, "vinserti128", "i,b16*,a,v", 0, "5", 3) \
    X(VINSERTF128, "vinsertf128", "i,b16*,a,v", 0, "5", 3) \
    X(VEXTRACTI128, "vextracti128", "i,a32,v16", 0, "5", 3) \
    X(VEXTRACTF128, "vextractf128", "i,a32,v16", 0, "5", 3) \
    X86_EXTEND_OPS(X, VPMOVZX, "vpmovzx") \
    X86_EXTEND_OPS(X, VPMOVSX, "vpmovsx") \
    X(VPBROADCASTB, "vpbroadcastb", "a1*,v", 0, "5", 3) \
    X(VPBROADCASTW, "vpbroadcastw", "a2*,v", 0, "5", 3) \
    X(VPBROADCASTD, "vpbroadcastd", "a4*,v", 0, "5", 3) \
    X(VPBROADCASTQ, "vpbroadcastq", "a8*,v", 0, "5", 3) \
    X(VBROADCASTSS, "vbroadcastss", "a4*,v", 0, "5", 3) \
    X(VBROADCASTSD, "vbroadcastsd", "a8*,v", 0, "5", 3) \
    X(VPINSRB, "vpinsrb", "i,b1*,a,v", 0, "5 5", 2) /* b is a general register. */ \
    X(VPINSRW, "vpinsrw", "i,b2*,a,v", 0, "5 5", 2) \
    X(VPINSRD, "vpinsrd", "i,b4*,a,v", 0, "5 5", 2) \
    X(VPINSRQ, "vpinsrq", "i,b8*,a,v", 0, "5 5", 2) \
    X(VPEXTRB, "vpextrb", "i,a16,r4", 0, "0 5", 3) \
    X(VPEXTRW, "vpextrw", "i,a16,r4", 0, "0 5", 3) \
    X(VPEXTRD, "vpextrd", "i,a16,r4", 0, "0 5", 3) \
    X(VPEXTRQ, "vpextrq", "i,a16,r8", 0, "0 5", 3) \
    X(VSPLAT8, "vpbroadcastb", "m1,v", X86_LOADS, "5", 1) \
    X(VSPLAT16, "vpbroadcastw", "m2,v", X86_LOADS, "5", 1) \
    X(VSPLAT32, "vbroadcastss", "m4,v", X86_LOADS, "", 0) /* The load unit does these six alone. */ \
    X(VSPLAT64, "vpbroadcastq", "m8,v", X86_LOADS, "", 0) \
    X(VSPLAT128, "vbroadcastf128", "m16,v", X86_LOADS, "", 0) \
    X(VLOAD_EVEN32, "vmovsldup", "m,v", X86_LOADS, "", 0) \
    X(VLOAD_ODD32, "vmovshdup", "m,v", X86_LOADS, "", 0) \
    X(VLOAD_EVEN64, "vmovddup", "m32,v32", X86_LOADS, "", 0) \
    X(VSTORE_LANE8, "vpextrb", "i,a16,m1", X86_STORES, "5", 0) \
    X(VSTORE_LANE16, "vpextrw", "i,a16,m2", X86_STORES, "5", 0) \
    X(VSTORE_LANE32, "vextractps", "i,a16,m4", X86_STORES, "5", 0) \
    X(VSTORE_HIGH64, "vmovhps", "a16,m8", X86_STORES, "", 0) \
    X(VSTORE_HIGH128, "vextractf128", "i,a32,m16", X86_STORES, "", 0)
// clang-format on

#endif
