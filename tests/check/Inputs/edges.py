"""Prints a function for each operation and type, which stores its result for many edge operands."""

import itertools
import math
import struct

INTEGER = "add sub mul udiv sdiv urem srem shl lshr ashr and or xor"
INTEGER_CALLS = {
    1: "ctpop bitreverse",
    2: "smin smax umin umax sadd.sat uadd.sat ssub.sat usub.sat",
    3: "fshl fshr",
}
FLOAT_CALLS = {
    1: "fabs floor ceil trunc rint nearbyint round roundeven",
    2: "copysign minnum maxnum minimum maximum",
    3: "fma",
}
FLOATS = [0.0, -0.0, 1.0, -1.5, 2.5, 0.1, 1e-40, 3e38, 2.0**31, -(2.0**63), math.inf, math.nan]
numbers = itertools.count()


def edges(kind: str) -> list[str]:
    if kind[0] == "i":
        half = 1 << int(kind[1:]) - 1
        return [str(n) for n in (0, 1, -1, 3, -6, half // 3, half - 1, -half)]
    rounded = [struct.unpack("f", struct.pack("f", x))[0] if kind == "float" else x for x in FLOATS]
    return ["0x" + struct.pack(">d", x).hex() for x in rounded]


def function(result: str, kind: str, count: int, pattern: str) -> None:
    print(f"define void @f{next(numbers)}(ptr %out) {{ ; {pattern}")
    for n, args in enumerate(itertools.product(edges(kind)[:: 1 + count // 3], repeat=count)):
        if pattern[1:4] in ("div", "rem") and args[-1] in ("0", "-1"):
            continue
        print(f"  %r{n} = {pattern.format(*args)}\n  %p{n} = getelementptr i64, ptr %out, i64 {n}")
        print(f"  store {result} %r{n}, ptr %p{n}")
    print("  ret void\n}")


def operations(kind: str, binary: str, compare: str, predicates: str, calls: dict[int, str]) -> None:
    for op in binary.split():
        function(kind, kind, 2, f"{op} {kind} {{}}, {{}}")
    for predicate in predicates.split():
        function("i1", kind, 2, f"{compare} {predicate} {kind} {{}}, {{}}")
    suffix = {"float": "f32", "double": "f64"}.get(kind, kind)
    for count, names in calls.items():
        for name in names.split():
            args = ", ".join([f"{kind} {{}}"] * count)
            function(kind, kind, count, f"call {kind} @llvm.{name}.{suffix}({args})")


for integer in ("i5", "i8", "i32", "i64"):
    operations(integer, INTEGER, "icmp", "eq ne slt sle sgt sge ult ule ugt uge", INTEGER_CALLS)
    for op in ("abs", "ctlz", "cttz"):
        for poison in ("true", "false"):
            function(integer, integer, 1, f"call {integer} @llvm.{op}.{integer}({integer} {{}}, i1 {poison})")
    for real, sign in itertools.product(("float", "double"), "su"):
        function(real, integer, 1, f"{sign}itofp {integer} {{}} to {real}")
        function(integer, real, 1, f"fpto{sign}i {real} {{}} to {integer}")
for real in ("float", "double"):
    ordered = "oeq ogt oge olt ole one ord uno ueq ugt uge ult ule une"
    operations(real, "fadd fsub fmul fdiv frem", "fcmp", ordered, FLOAT_CALLS)
function("float", "double", 1, "fptrunc double {} to float")
function("double", "float", 1, "fpext float {} to double")
