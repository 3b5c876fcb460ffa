#!/usr/bin/env python3
"""operations.py SEED ROUNDS [NAME]: prints a function for each vector operation at random types.

A recipe computes %r from the vectors %a, %b and %c and the mask %m. In it, T is their type, E its
lane, M its mask, U a second type, S the suffix of an intrinsic, and `{kind}` a random constant.
"""

import itertools
import random
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass

LANES = [1, 2, 3, 4, 4, 5, 7, 8, 8, 12, 16, 16, 24, 32, 33, 64]
PLAIN = ["i8", "i16", "i32", "i64"]
INTS = PLAIN * 4 + ["i1", "i5", "i24", "i128"]
FLOATS = ["float", "double"]
ICMPS = "eq ne ugt uge ult ule sgt sge slt sle".split()
FCMPS = "oeq ogt oge olt ole one ord uno ueq ugt uge ult ule une".split()


@dataclass
class Recipe:
    name: str
    lanes: list[str]
    body: str
    result: str = "T"
    others: tuple[str, ...] = ("i8",)


def call(name: str, *args: str) -> str:
    return f"r = call T @llvm.{name}.S({', '.join(f'T {arg}' for arg in args)})"


def integer_recipes() -> Iterator[Recipe]:
    small = "x = lshr T %a, {half}; y = lshr T %b, {half}"
    short = "x = ashr T %a, {half}; y = ashr T %b, {half}"
    for op in "add sub mul and or xor".split():
        yield Recipe(op, INTS, f"r = {op} T %a, %b")
    for kind in "any splat near signs powers".split():
        yield Recipe(f"mul_{kind}", PLAIN, f"r = mul T %a, {{{kind}}}")
        yield Recipe(f"mul_short_{kind}", PLAIN, f"{short}; r = mul T %x, {{{kind}}}")
    yield Recipe("mul_small", PLAIN, f"{small}; r = mul T %x, %y")
    yield Recipe("mul_short", PLAIN, f"{short}; r = mul T %x, %y")
    yield Recipe("and_not", INTS, "x = xor T %a, splat (E -1); r = and T %b, %x")
    for op in "shl lshr ashr".split():
        amounts = "n = urem T %b, {width}"
        yield Recipe(op, INTS, f"{amounts}; r = {op} T %a, %n")
        splat = "s = shufflevector T %n, T poison, W zeroinitializer"
        yield Recipe(f"{op}_shared", PLAIN, f"{amounts}; {splat}; r = {op} T %a, %s")
        yield Recipe(f"{op}_lanes", INTS, f"r = {op} T %a, {{amounts}}")
        yield Recipe(f"{op}_field", ["i8"], f"x = {op} T %a, {{amount}}; r = and T %x, {{any}}")
        yield Recipe(f"{op}_splat", INTS, f"r = {op} T %a, {{amount}}")
        yield Recipe(f"{op}_short", PLAIN, f"{short}; r = {op} T %x, {{amount}}")
    for op in "udiv sdiv urem srem".split():
        divisor = "x = and T %b, splat (E -2); y = or T %x, splat (E 2)"
        yield Recipe(op, PLAIN, f"{divisor}; r = {op} T %a, %y")
        for kind in "divisor divisors powers".split():
            yield Recipe(f"{op}_{kind}", PLAIN, f"r = {op} T %a, {{{kind}}}")
            yield Recipe(f"{op}_small_{kind}", PLAIN, f"{small}; r = {op} T %x, {{{kind}}}")
    for op in "smin smax umin umax sadd.sat uadd.sat ssub.sat usub.sat".split():
        yield Recipe(op, INTS, call(op, "%a", "%b"))
        yield Recipe(f"{op}_short", PLAIN, f"{short}; " + call(op, "%x", "%y"))
    for op in "fshl fshr".split():
        yield Recipe(op, INTS, call(op, "%a", "%b", "%c"))
        for kind in "amount amounts bytes".split():
            yield Recipe(f"{op}_{kind}", PLAIN, call(op, "%a", "%b", f"{{{kind}}}"))
            yield Recipe(f"{op}_rotate_{kind}", PLAIN, call(op, "%a", "%a", f"{{{kind}}}"))
    for op in "ctpop bitreverse".split():
        yield Recipe(op, INTS, call(op, "%a"))
    yield Recipe("bswap", PLAIN[1:], call("bswap", "%a"))
    for op in "abs ctlz cttz".split():
        vary = "n = urem T %b, {width}; x = lshr T %a, %n"
        yield Recipe(op, INTS, f"{vary}; r = call T @llvm.{op}.S(T %x, i1 false)")
    for op in "sadd uadd ssub usub smul umul".split():
        pair = f"p = call {{T, M}} @llvm.{op}.with.overflow.S(T %a, T %b)"
        parts = "x = extractvalue {T, M} %p, 0; o = extractvalue {T, M} %p, 1"
        yield Recipe(f"{op}_overflow", PLAIN, f"{pair}; {parts}; r = select M %o, T %c, T %x")


def float_recipes() -> Iterator[Recipe]:
    for op in "fadd fsub fmul fdiv".split():
        yield Recipe(op, FLOATS, f"r = {op} T %a, %b")
    yield Recipe("fneg", FLOATS, "r = fneg T %a")
    for op in "canonicalize sqrt fabs floor ceil trunc rint nearbyint roundeven round".split():
        yield Recipe(f"f{op}", FLOATS, call(op, "%a"))
    for op in "copysign minimum maximum".split():
        yield Recipe(op, FLOATS, call(op, "%a", "%b"))
    for op in "minnum maxnum".split():  # Which zero they pick is free, so the add hides it.
        body = call(op, "%a", "%b").replace("r =", "x =")
        yield Recipe(op, FLOATS, f"{body}; r = fadd T %x, zeroinitializer")
    negations = "x = fneg T %a; z = fneg T %c"
    for name, a, c in [("fmadd", "a", "c"), ("fmsub", "a", "z"), ("fnmsub", "x", "z")]:
        yield Recipe(name, FLOATS, f"{negations}; " + call("fma", f"%{a}", "%b", f"%{c}"))
    for kind in "even odd blend mask".split():
        mix = f"{negations}; y = shufflevector T %z, T %c, W {{{kind}}}"
        yield Recipe(f"signs_{kind}", FLOATS, mix.replace("y =", "r ="))
        yield Recipe(f"fsub_signs_{kind}", FLOATS, f"{mix}; r = fsub T %a, %y")
        yield Recipe(f"fadd_signs_{kind}", FLOATS, f"{mix}; r = fadd T %y, %a")
        yield Recipe(f"fma_signs_{kind}", FLOATS, f"{mix}; " + call("fma", "%a", "%b", "%y"))
        both = "x = fsub T %a, %b; y = fadd T %b, %a"
        yield Recipe(f"addsub_{kind}", FLOATS, f"{both}; r = shufflevector T %x, T %y, W {{{kind}}}")


def cast_recipes() -> Iterator[Recipe]:
    ints, floats = tuple(INTS), tuple(FLOATS)
    for op in "zext sext trunc".split():
        yield Recipe(op, INTS, f"r = {op} T %a to U", "U", ints)
    for kind in "mask blend pairs".split():
        moved = f"x = shufflevector T %a, T %b, W {{{kind}}}"
        yield Recipe(f"sext_{kind}", PLAIN[:2], f"{moved}; r = sext T %x to U", "U", ("i16", "i32"))
        for op in "shl lshr".split():
            yield Recipe(f"{op}_moved_{kind}", PLAIN, f"{moved}; r = {op} T %x, {{half}}")
    for op in "lshr ashr".split():
        yield Recipe(f"trunc_{op}", PLAIN, f"x = {op} T %a, {{high}}; r = trunc T %x to U", "U", ints)
    for extend, op in itertools.product(["zext", "sext"], ["mul", "add", "udiv"]):
        right = "%y" if op != "udiv" else "splat (F 7)"
        wide = f"x = {extend} T %a to U; y = {extend} T %b to U; p = {op} U %x, {right}"
        choose = "t = icmp sgt U %p, %x; q = lshr U %p, splat (F 5); s = select M %t, U %q, U %y"
        yield Recipe(f"widened_{extend}_{op}", PLAIN[:3], f"{wide}; {choose}; r = trunc U %s to T", "T", ints)
        yield Recipe(
            f"widened_{op}_{extend}", PLAIN[:3], f"{wide}; q = lshr U %p, splat (F 5); r = trunc U %q to T", "T", ints
        )
    for narrow, low, high in [("i8", -128, 127), ("i8", 0, 255), ("i16", -32768, 32767), ("i16", 0, 65535)]:
        clamps = "; ".join(
            f"{x}1 = ashr T %{x}, {{amount}}; {x}2 = call T @llvm.smax.S(T %{x}1, T splat (E {low})); "
            f"{x}3 = call T @llvm.smin.S(T %{x}2, T splat (E {high})); {x}4 = trunc T %{x}3 to U"
            for x in "ab"
        )
        for kind in "mask pairs places".split():
            body = f"{clamps}; r = shufflevector U %a4, U %b4, W {{{kind}}}"
            yield Recipe(f"clamp_{high}_{kind}", PLAIN, body, "U", (narrow,))
    for op in "sitofp uitofp".split():
        yield Recipe(op, [*PLAIN, "i1"], f"r = {op} T %a to U", "U", floats)
    for back, op in [("sitofp", "fptosi"), ("uitofp", "fptoui")]:
        inside = f"x = {back} T %a to U; y = fmul U %x, splat (F 0.75)"
        yield Recipe(op, PLAIN, f"{inside}; r = {op} U %y to T", "T", floats)
    yield Recipe("fpext", ["float"], "r = fpext T %a to U", "U", ("double",))
    yield Recipe("fptrunc", ["double"], "r = fptrunc T %a to U", "U", ("float",))
    pointers = "p = inttoptr T %a to P; q = getelementptr [3 x i32], P %p, T %b"
    yield Recipe("gep", PLAIN, f"{pointers}; r = ptrtoint P %q to T")


def mask_recipes() -> Iterator[Recipe]:
    every = INTS + FLOATS * 4
    for predicate in ICMPS:
        test = f"t = icmp {predicate} T %a, "
        yield Recipe(f"icmp_{predicate}", INTS, f"{test}%b; r = sext M %t to U", "U", tuple(PLAIN))
        yield Recipe(f"select_{predicate}", INTS, f"{test}{{edge}}; r = select M %t, T %b, T %c")
        yield Recipe(f"extreme_{predicate}", PLAIN, f"{test}%b; r = select M %t, T %b, T %a")
    for predicate in FCMPS:
        test = f"t = fcmp {predicate} T %a, %b"
        yield Recipe(f"fcmp_{predicate}", FLOATS, f"{test}; r = select M %t, T %a, T %b")
    for kind in "any edge".split():
        yield Recipe(f"choose_{kind}", PLAIN, f"r = select M %m, T {{{kind}}}, T {{edge}}")
        yield Recipe(f"choose_or_{kind}", PLAIN, f"r = select M %m, T {{{kind}}}, T %a")
    yield Recipe("choose_zero", every, "r = select M %m, T %a, T zeroinitializer")
    yield Recipe("choose_sum", PLAIN, "x = add T %a, {edge}; r = select M %m, T %x, T %a")
    yield Recipe("choose_whole", every, "t = extractelement M %m, i32 0; r = select i1 %t, T %a, T %b")
    for op in "and or xor".split():
        test = "t = icmp ne T %a, %b"
        yield Recipe(f"mask_{op}", INTS, f"{test}; x = {op} M %t, %m; r = select M %x, T %b, T %c")
    yield Recipe("mask_shuffle", PLAIN, "t = icmp sgt T %a, %b; r = shufflevector M %t, M %m, W {mask}", "M")
    yield Recipe("mask_bits", PLAIN, "x = bitcast M %m to B; r = zext B %x to i128", "i128")
    for value in (0, -1):
        yield Recipe(f"mask_is_{-value}", PLAIN, f"x = bitcast M %m to B; r = icmp eq B %x, {value}", "i1")
    for op in "and or xor add umin smin".split():
        yield Recipe(f"mask_reduce_{op}", PLAIN, f"r = call i1 @llvm.vector.reduce.{op}.vNi1(M %m)", "i1")
    for op in "zext sext".split():
        total = "r = call F @llvm.vector.reduce.add.vNF(U %x)"
        yield Recipe(f"sum_{op}", ["i1", "i8", "i16"], f"x = {op} T %a to U; {total}", "F", tuple(PLAIN))


def whole_vector_recipes() -> Iterator[Recipe]:
    every, plain = INTS + FLOATS * 4, PLAIN + FLOATS
    for op in "add mul and or xor smin smax umin umax".split():
        yield Recipe(f"reduce_{op}", INTS, f"r = call E @llvm.vector.reduce.{op}.S(T %a)", "E")
    for op in "fminimum fmaximum".split():
        yield Recipe(f"reduce_{op}", FLOATS, f"r = call E @llvm.vector.reduce.{op}.S(T %a)", "E")
    for op in "fadd fmul".split():
        total = f"r = call E @llvm.vector.reduce.{op}.S(E %x, T %a)"
        yield Recipe(f"reduce_{op}", FLOATS, f"x = extractelement T %b, i32 0; {total}", "E")
    index = "k = load i8, ptr %pc; i = urem i8 %k, N; x = extractelement T %a, i8 %i"
    yield Recipe("move_lane", every, f"{index}; r = insertelement T %b, E %x, i8 %i")
    for op in "add sub fadd fsub".split():
        pairs = "x = shufflevector T %a, T %b, W {pairs}; y = shufflevector T %a, T %b, W {partners}"
        yield Recipe(f"pairs_{op}", FLOATS if op[0] == "f" else PLAIN, f"{pairs}; r = {op} T %x, %y")
    yield Recipe("shuffle", every, "r = shufflevector T %a, T %b, W {mask}")
    yield Recipe("masked_load", plain, "r = call T @llvm.masked.load.S.p0(ptr %out, i32 1, M %m, T %b)")
    after = "r = load T, ptr %pb, align 1"
    yield Recipe("masked_store", plain, f"call void @llvm.masked.store.S.p0(T %a, ptr %pb, i32 1, M %m); {after}")
    places = "p = getelementptr E, ptr %pb, W {places}"
    yield Recipe("gather", plain, f"{places}; r = call T @llvm.masked.gather.S.vNp0(P %p, i32 1, M %m, T %a)")
    yield Recipe("scatter", plain, f"{places}; call void @llvm.masked.scatter.S.vNp0(T %a, P %p, i32 1, M %m); {after}")


def width(lane: str) -> int:
    return {"float": 32, "double": 64}.get(lane) or int(lane[1:])


def numbers(rng: random.Random, kind: str, bits: int, count: int) -> list[int]:
    """The lanes of a constant of this kind."""

    def divisor() -> int:
        return rng.choice([1, 2, 3, 7, 10, 14, -7, -8, 1 << bits - 1, rng.getrandbits(bits) & ~1 | 2])

    splats = {
        "splat": lambda: rng.getrandbits(rng.randint(1, bits)),
        "near": lambda: rng.choice([1, -1]) * (1 << rng.randrange(bits)) + rng.randint(-1, 1),
        "edge": lambda: rng.choice([0, 0, 1, -1, -1, 1 << bits - 1, 5]),
        "amount": lambda: rng.choice([rng.randrange(bits), bits - 1, bits // 2]),
        "bytes": lambda: 8 * rng.randrange(9),
        "half": lambda: bits // 2 + rng.randint(0, 1),
        "high": lambda: bits - rng.choice([n for n in (7, 8, 16, 32) if n <= bits]),
        "width": lambda: bits,
        "divisor": divisor,
    }
    if kind in splats:
        return [splats[kind]()] * count
    lanes = {
        "any": lambda i: rng.getrandbits(bits),
        "signs": lambda i: rng.choice([1, -1, 1, -1, 0] if count % 3 == 0 else [1, -1]),
        "powers": lambda i: 1 << rng.randrange(bits),
        "amounts": lambda i: rng.randrange(bits),
        "divisors": lambda i: divisor(),
        "even": lambda i: i + i % 2 * count,
        "odd": lambda i: i + (i + 1) % 2 * count,
        "pairs": lambda i: 2 * i,
        "partners": lambda i: 2 * i + 1,
        "blend": lambda i: i + rng.choice([0, count]),
        "mask": lambda i: rng.randrange(2 * count),
        "places": lambda i: rng.randrange(count),
    }
    return [lanes[kind](i) for i in range(count)]


def constant(rng: random.Random, kind: str, lane: str, count: int) -> str:
    if kind in ("even", "odd", "pairs", "partners", "blend", "mask", "places"):
        lane = "i32"
    bits = width(lane)
    return "<" + ", ".join(f"{lane} {n % (1 << bits)}" for n in numbers(rng, kind, bits, count)) + ">"


def operands(lane: str, count: int) -> list[str]:
    """Padding bits in memory are undefined, so lanes that would leave some are cut from bytes."""
    lines = []
    for name in "abc":
        if width(lane) * count % 8:
            lines += [f"w{name} = load <N x i8>, ptr %p{name}, align 1", f"{name} = trunc <N x i8> %w{name} to T"]
        else:
            lines += [f"{name} = load T, ptr %p{name}, align 1"]
    return lines


def mask_source(rng: random.Random) -> list[str]:
    lane = f"<N x {rng.choice(PLAIN)}>"
    load = f"source = load {lane}, ptr %pc, align 1"
    return rng.choice(
        [
            [load, f"m = icmp {rng.choice(ICMPS)} {lane} %source, splat ({lane[5:-1]} {rng.choice([0, -1, 3])})"],
            [load, f"m = trunc {lane} %source to M"],
            ["source = load i128, ptr %pc, align 1", "bits = trunc i128 %source to B", "m = bitcast B %bits to M"],
        ]
    )


def function(rng: random.Random, recipe: Recipe, number: int) -> str:
    lane, other, count = rng.choice(recipe.lanes), rng.choice(recipe.others), rng.choice(LANES)
    grows, shrinks = re.search(r"[sz]ext T", recipe.body), "trunc T" in recipe.body
    if (grows and width(other) <= width(lane)) or (shrinks and width(other) >= width(lane)):
        return function(rng, recipe, number)
    if lane not in PLAIN + FLOATS + ["i1"]:
        count = min(count, 8)
    lines = operands(lane, count) + mask_source(rng) + recipe.body.split("; ")
    result = {"T": lane, "U": other, "M": "i1", "E": lane, "F": other}.get(recipe.result, recipe.result)
    if width(result) % 8:
        wide = "<N x i8>" if recipe.result in ("T", "U", "M") else "i8"
        lines += [f"wide = zext {recipe.result} %r to {wide}", f"store {wide} %wide, ptr %out, align 1"]
    else:
        lines += [f"store {recipe.result} %r, ptr %out, align 1"]
    text = "".join(f"  {'%' if ' = ' in line else ''}{line}\n" for line in lines)
    text = re.sub(r"\{(\w+)\}", lambda match: constant(rng, match[1], lane, count), text)
    suffix = {"float": "f32", "double": "f64"}.get(lane, lane)
    words = {
        "T": f"<N x {lane}>",
        "U": f"<N x {other}>",
        "M": "<N x i1>",
        "W": "<N x i32>",
        "P": "<N x ptr>",
        "E": lane,
        "F": other,
        "B": "iN",
        "S": f"vN{suffix}",
    }
    text = re.sub("[A-MO-Z]", lambda match: words[match[0]], text).replace("N", str(count))
    name = f"{recipe.name.replace('.', '_')}_v{count}{suffix}_{number}"
    return f"define void @{name}(ptr noalias %out, ptr noalias %pa, ptr noalias %pb, ptr noalias %pc) {{\n{text}  ret void\n}}\n"


def main() -> None:
    rng = random.Random(int(sys.argv[1]))
    pattern = sys.argv[3] if len(sys.argv) > 3 else ""
    for family in (integer_recipes, float_recipes, cast_recipes, mask_recipes, whole_vector_recipes):
        for recipe in family():
            for number in range(int(sys.argv[2]) if re.search(pattern, recipe.name) else 0):
                print(function(rng, recipe, number))


if __name__ == "__main__":
    main()
