"""Prints a function for each scalar operation at each awkward width, to be run and compared.

usage: operations.py narrow|wide SEED
Operands are cut from wider loads, so their registers hold junk above their bits.
"""

import random
import sys
from collections.abc import Iterator

IS_WIDE = sys.argv[1] == "wide"
WIDTHS = (72, 128, 200) if IS_WIDE else (1, 3, 8, 16, 24, 32, 33, 64)
BINARY = "add sub mul and or xor".split()
INTRINSICS = "smin smax umin umax sadd.sat uadd.sat ssub.sat usub.sat".split()
INT_TESTS = "eq ne ult ule ugt uge slt sle sgt sge".split()
FLOAT_TESTS = "false oeq ogt oge olt ole one ord uno ueq ugt uge ult ule une true".split()
FLOAT_CALLS = "sqrt fabs floor ceil trunc rint nearbyint roundeven round".split()
Case = tuple[str, str]  # The type of %r, and the lines that compute it from %x, %y and %z.


def call(name: str, ty: str, *args: str, result: str = "") -> str:
    suffix = {"float": "f32", "double": "f64"}.get(ty, ty)
    typed = ", ".join(arg if " " in arg else f"{ty} {arg}" for arg in args)
    return f"call {result or ty} @llvm.{name}.{suffix}({typed})"


def constants(bits: int, rng: random.Random) -> list[int]:
    near = [1, 2, 3, 7, 10, 11, 45, 255, -1, -5, -8, 2**31, 2**32 - 1, 2 ** (bits - 1)]
    chosen = [*rng.sample(near, 4), rng.getrandbits(bits)]
    return sorted({number % 2**bits for number in chosen} - {0})


def integer_cases(bits: int, rng: random.Random) -> Iterator[Case]:
    t = f"i{bits}"
    for y in ["%y", *map(str, constants(bits, rng))]:
        for op in BINARY + ("udiv sdiv urem srem".split() if bits <= 128 else []):
            yield t, f"%r = {op} {t} %x, {y}"
        for name in INTRINSICS if y == "%y" else rng.sample(INTRINSICS, 2):
            yield t, f"%r = {call(name, t, '%x', y)}"
        for test in INT_TESTS if y == "%y" else rng.sample(INT_TESTS, 3):
            yield t, f"%c = icmp {test} {t} %x, {y}\n%r = select i1 %c, {t} %z, {t} {y}"
        yield "i1", f"%m = and {t} %x, {y}\n%r = icmp eq {t} %m, 0"
    within = f"%n = and {t} %y, {2 ** (bits.bit_length() - 1) - 1}\n"
    for n in ("%n", str(rng.randrange(bits)), str(bits // 2)):
        for op in ("shl", "lshr", "ashr"):
            yield t, f"{within}%r = {op} {t} %x, {n}"
        for name in ("fshl", "fshr") if bits <= 128 else ():
            yield t, f"%n = freeze {t} %z\n%r = {call(name, t, '%x', rng.choice(['%x', '%y']), n)}"
    yield t, f"{within}%b = shl {t} -1, %n\n%m = xor {t} %b, -1\n%r = and {t} %x, %m"
    yield t, f"%m = add {t} %x, -1\n%r = and {t} %x, %m"
    for name in ["ctpop", "bitreverse"] + ["bswap"] * (bits % 16 == 0):
        yield t, f"%r = {call(name, t, '%x')}"
    for name in ("abs", "ctlz", "cttz"):
        yield t, f"%r = {call(name, t, '%x', 'i1 false')}"
    for name in ("sadd", "uadd", "ssub", "usub", "smul", "umul"):
        pair = f"{{{t}, i1}}"
        checked = call(f"{name}.with.overflow", t, "%x", "%y", result=pair)
        parts = f"%v = extractvalue {pair} %p, 0\n%o = extractvalue {pair} %p, 1"
        yield t, f"%p = {checked}\n{parts}\n%r = select i1 %o, {t} %z, {t} %v"
    for wider in (w for w in WIDTHS if w > bits):
        yield f"i{wider}", f"%r = {rng.choice(['zext', 'sext'])} {t} %x to i{wider}"
    for real in ("float", "double") if bits <= 128 else ():
        for sign in "su":
            yield real, f"%r = {sign}itofp {t} %x to {real}"
            small = f"%s = {'ashr' if sign == 's' else 'lshr'} {t} %x, {int(IS_WIDE)}\n"
            there = f"%f = {sign}itofp {t} %s to {real}\n"
            yield t, f"{small}{there}%r = fpto{sign}i {real} %f to {t}"


def float_cases(t: str) -> Iterator[Case]:
    for op in ("fadd", "fsub", "fmul", "fdiv", "frem"):
        yield t, f"%n = fneg {t} %y\n%r = {op} {t} %x, %n"
    for name in FLOAT_CALLS:
        yield t, f"%r = {call(name, t, '%x')}"
    for name in ("copysign", "minnum", "maxnum", "minimum", "maximum"):
        for y in ("%y", "2.0"):
            yield t, f"%r = {call(name, t, '%x', y)}"
    yield t, f"%n = fneg {t} %y\n%m = fmul {t} %n, %z\n%r = {call('fma', t, '%x', '%n', '%m')}"
    for test in FLOAT_TESTS:
        yield "i1", f"%r = fcmp {test} {t} %x, %y"
        yield "i8", f"%c = fcmp {test} {t} %x, %y\n%r = select i1 %c, i8 3, i8 9"
        for x, y in (("%x", "%y"), ("%y", "%x"), ("%x", "1.0"), ("0.0", "%x")):
            yield t, f"%c = fcmp {test} {t} {x}, {y}\n%r = select i1 %c, {t} %x, {t} {y}"


def define(name: str, t: str, case: Case) -> None:
    print(f"define void @{name}(ptr %in, ptr %out) {{")
    for index, operand in enumerate("xyz"):
        print(f"%{operand}.at = getelementptr i256, ptr %in, i64 {index}")
        if t[0] == "i":
            wide = "i256" if IS_WIDE else "i64"
            cast = "bitcast" if t == wide else "trunc"
            print(f"%{operand}.wide = load {wide}, ptr %{operand}.at, align 1")
            print(f"%{operand} = {cast} {wide} %{operand}.wide to {t}")
        else:
            print(f"%{operand} = load {t}, ptr %{operand}.at")
    print(f"{case[1]}\nstore {case[0]} %r, ptr %out, align 1\nret void\n}}")


def main() -> None:
    rng = random.Random(int(sys.argv[2]))
    for bits in WIDTHS:
        for number, case in enumerate(integer_cases(bits, rng)):
            define(f"i{bits}.{number}", f"i{bits}", case)
    for t in () if IS_WIDE else ("float", "double"):
        for number, case in enumerate(float_cases(t)):
            define(f"{t}.{number}", t, case)


main()
