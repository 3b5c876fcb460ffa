"""Writes random integer vector functions that are idioms, or nearly: generate.py SEED COUNT."""

import random
import sys
from collections.abc import Callable
from typing import NamedTuple

WIDTHS = (8, 16, 32, 64)
NUMBERS = (0, 1, 2, 3, 5, 15, 16, 20, 64, 77, 127, 128, 150, 255, 256, 2217, 4096, 32767, 65535)


class Value(NamedTuple):
    text: str
    bits: int


class Function:
    """Collects instructions on vectors that all have the same number of lanes."""

    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.lanes = self.random.choice((4, 8, 8, 16, 16, 32, 6))
        self.lines: list[str] = []
        self.values: list[Value] = []
        self.loads: dict[tuple[int, int], str] = {}

    def type(self, bits: int) -> str:
        return f"<{self.lanes} x i{bits}>"

    def typed(self, value: Value) -> str:
        return f"{self.type(value.bits)} {value.text}"

    def emit(self, text: str, bits: int) -> Value:
        name = f"%v{len(self.lines)}"
        self.lines.append(f"{name} = {text}")
        return Value(name, bits)

    def near(self, number: int) -> int:
        return number + self.random.choice((-1, 1)) * (self.random.random() < 0.1)

    def constant(self, bits: int, *numbers: int) -> Value:
        cut = [numbers[i % len(numbers)] % (1 << bits) for i in range(self.lanes)]
        return Value("<" + ", ".join(f"i{bits} {n}" for n in cut) + ">", bits)

    def number(self) -> int:
        return self.random.choice(NUMBERS) * self.random.choice((1, 1, 1, -1, 256))

    def op(self, name: str, x: Value, y: Value | int) -> Value:
        if isinstance(y, int):
            y = self.constant(x.bits, y % x.bits if "sh" in name else y)
        if name[1:4] in ("min", "max"):
            call = f"@llvm.{name}.v{self.lanes}i{x.bits}({self.typed(x)}, {self.typed(y)})"
            return self.emit(f"call {self.type(x.bits)} {call}", x.bits)
        return self.emit(f"{name} {self.typed(x)}, {y.text}", 1 if "icmp" in name else x.bits)

    def select(self, test: Value, x: Value, y: Value) -> Value:
        return self.emit(f"select {self.typed(test)}, {self.typed(x)}, {self.typed(y)}", x.bits)

    def resize(self, x: Value, bits: int, signed: bool | None = None) -> Value:
        if signed is None:
            signed = self.random.random() < 0.4
        cast = "trunc" if bits < x.bits else "sext" if signed else "zext"
        if bits == x.bits:
            return x
        return self.emit(f"{cast} {self.typed(x)} to {self.type(bits)}", bits)

    def shuffle(self, x: Value, lanes: int, mask: list[int]) -> Value:
        source = f"<{lanes} x i{x.bits}>"
        picks = self.typed(self.constant(32, *mask))
        return self.emit(f"shufflevector {source} {x.text}, {source} poison, {picks}", x.bits)

    def load(self, bits: int, first: int = 0, step: int = 1, source: int | None = None) -> Value:
        source = self.random.randrange(2) if source is None else source
        whole = f"<{8 * self.lanes} x i{bits}>"
        if (source, bits) not in self.loads:
            self.loads[source, bits] = self.emit(f"load {whole}, ptr %in{source}, align 1", 0).text
        mask = [(first + i * step) % (8 * self.lanes) for i in range(self.lanes)]
        return self.shuffle(Value(self.loads[source, bits], bits), 8 * self.lanes, mask)

    def operand(self, bits: int, narrow: int = 0, signed: bool | None = None) -> Value:
        if self.values and self.random.random() < 0.3:
            return self.resize(self.random.choice(self.values), bits)
        narrow = narrow or self.random.choice((8, 8, 16, 16, 32))
        x = self.load(narrow, self.random.randrange(3), self.random.choice((0, 1, 1, 1, 2)))
        x = self.resize(x, bits, signed if self.random.random() < 0.9 else None)
        if self.random.random() < 0.25:
            x = self.op("and", x, self.random.choice((15, 127, 255, 1023, 32767)))
        return self.op("add", x, self.random.choice((-8, -128))) if self.random.random() < 0.1 else x

    def shift_right(self, x: Value, amount: int) -> Value:
        return self.op(self.random.choice(("lshr", "ashr")), x, self.near(amount))


def plain(f: Function, bits: int) -> Value:
    x = f.operand(bits)
    kind = f.random.random()
    if kind < 0.25:
        amounts = [f.random.randrange(bits) for _ in range(f.random.choice((1, 1, 3)))]
        return f.op(f.random.choice(("shl", "lshr", "ashr")), x, f.constant(bits, *amounts))
    if kind < 0.35:
        return f.op(f.random.choice(("udiv", "sdiv", "urem", "srem")), x, f.random.choice((3, 10, -7)))
    y = f.operand(bits) if kind < 0.8 else f.constant(bits, f.number())
    if kind < 0.5:
        test = f.op("icmp " + f.random.choice(("slt", "sge", "ult", "ugt", "eq")), x, y)
        return f.select(test, f.operand(bits), y)
    names = ("add", "sub", "mul", "and", "or", "xor", "smin", "smax", "umin", "umax", "add nsw")
    return f.op(f.random.choice(names), x, y)


def average(f: Function, bits: int) -> Value:
    narrow, signed = f.random.choice((8, 16, 32)), f.random.random() < 0.4
    x, shift = f.operand(bits, narrow, signed), f.random.choice((1, 1, 1, 2, 6, 15))
    total = f.op("add", x, f.near(1 << shift - 1)) if f.random.random() < 0.7 else x
    return f.shift_right(f.op("add", total, f.operand(bits, narrow, signed)) if shift == 1 else total, shift)


def distance(f: Function, bits: int) -> Value:
    narrow, signed = f.random.choice((8, 8, 16)), f.random.random() < 0.3
    x = f.op("sub", f.operand(bits, narrow, signed), f.operand(bits, narrow, signed))
    return f.emit(f"call {f.type(bits)} @llvm.abs.v{f.lanes}i{bits}({f.typed(x)}, i1 0)", bits)


def product(f: Function, bits: int) -> Value:
    x = f.operand(bits, f.random.choice((8, 16)))
    if f.random.random() < 0.2:
        x = f.op("shl", x, f.random.randrange(4))
    if f.random.random() < 0.5:
        return f.op("mul", x, f.constant(bits, *(f.number() for _ in range(f.random.choice((1, 1, 2))))))
    return f.op("mul", x, f.operand(bits, f.random.choice((8, 16))))


def fixed_point(f: Function, bits: int) -> Value:
    x, shift = product(f, bits), f.random.choice((8, 12, 14, 15, 15, 16, 16, 17, 20))
    if f.random.random() < 0.5:
        x = f.op("add", x, f.near(1 << shift - 1))
    if f.random.random() < 0.3:
        x = f.op("add", x, f.op("shl", f.operand(bits, 8), f.random.choice((shift, 12, 16))))
    return f.shift_right(x, shift)


def by_255(f: Function, bits: int) -> Value:
    x = f.random.choice((product, Function.operand))(f, bits)
    return f.shift_right(f.op("add", x, f.shift_right(x, 8)), 8)


def signed_by(f: Function, bits: int) -> Value:
    sign = f.operand(bits)
    x = f.random.choice((f.operand(bits), f.op("mul", sign, f.operand(bits)), sign))
    arms = [f.op("sub", f.constant(bits, 0), x), x]
    f.random.shuffle(arms)
    name, limit = f.random.choice((("slt", 0), ("sgt", -1)))
    return f.select(f.op("icmp " + name, sign, f.near(limit)), *arms)


def clamp(f: Function, bits: int) -> Value:
    narrow, signed = f.random.choice((8, 16)), f.random.random() < 0.5
    x = f.random.choice((fixed_point, Function.operand, plain))(f, bits)
    if f.random.random() < 0.4:
        terms = [f.operand(bits, narrow, signed) for _ in range(2)]
        x = f.op(f.random.choice(("add", "sub")), *terms)
    low = f.near(-(1 << narrow - 1) * signed)
    high = f.near(f.random.choice(((1 << narrow - signed) - 1,) * 3 + (100,)))
    if f.random.random() < 0.2:
        outside = f.resize(f.op("icmp sgt", x, f.near(-1)), narrow, True)
        return f.select(f.op("icmp ugt", x, high), outside, f.resize(x, narrow))
    if f.random.random() < 0.3:
        x = f.select(f.op("icmp slt", x, f.near(low)), f.constant(bits, low), f.op("smin", x, high))
    else:
        x = f.op(f.random.choice(("smin", "umin")), f.op("smax", x, low), high)
    return f.resize(x, narrow)


def linear(f: Function, bits: int) -> Value:
    narrow, count = f.random.choice((8, 8, 16)), f.random.choice((2, 3, 4, 4, 8))
    step, signed = f.random.choice((1, count)), f.random.random() < 0.4
    mask, field = f.random.choice((-1, -1, 15, 127)), f.random.choice((0, 0, 0, 1, 4, 8, 16))
    weighted, total = f.random.random() < 0.4, None
    for k in range(count):
        x = f.op("and", f.load(narrow, k, step, 0), f.near(mask))
        x = f.resize(f.op("icmp slt", x, 9) if field == 1 else x, bits, signed and not field)
        if field:
            x = f.op("shl", x, f.near(field * k))
        elif weighted:
            x = f.op("mul", x, f.resize(f.load(narrow, k, step, 1), bits, f.random.random() < 0.9))
        else:
            x = f.op("mul", x, f.random.choice((f.number(), f.random.randrange(-20, 160))))
        name = f.random.choice(("add",) * 4 + (("or",) * 9 if field else ("sub",)))
        total = f.op(name, total, x) if total else x
    assert total
    return total


def packed(f: Function, bits: int) -> Value:
    width, total = f.random.choice((8, 16)), f.constant(bits, 0)
    words, join = [f.load(bits, source=n) for n in range(2)], f.random.choice(("or", "or", "add"))
    name, in_place = f.random.choice(("add", "sub", "umin", "xor", "mul")), f.random.random() < 0.5
    for at in range(0, bits, width):
        a, b = (f.op("and", f.shift_right(word, at), (1 << width) - 1) for word in words)
        field = f.op("and", f.op("lshr", f.op(name, a, b), 1), (1 << width) - 1)
        field = f.op("shl", field, at * (join == "or"))
        if in_place:
            mask = (1 << width) - 1 << at
            field = f.op("and", f.op(name, words[0], f.op("and", words[1], f.near(mask))), mask)
        total = f.op(join, total, field)
    return total


def fields(f: Function, bits: int) -> Value:
    x, length = f.load(bits, 0, f.random.choice((0, 0, 1))), f.random.choice((1, 1, 2, 3, 4, 5, 8))
    places = [i * length % (bits - length + 1) for i in range(f.lanes)]
    kind = f.random.random()
    if kind < 0.3:
        x = f.op("shl", x, f.constant(bits, *(bits - length - at for at in places)))
        x = f.shift_right(x, bits - length)
    elif kind < 0.5:
        x = f.op("and", x, f.constant(bits, *(1 << at for at in places)))
        x = f.op(f.random.choice(("icmp ne", "icmp eq", "icmp slt", "icmp sgt")), x, f.near(0))
    else:
        x = f.op(f.random.choice(("lshr", "ashr")), x, f.constant(bits, *places))
        x = f.op("and", f.resize(x, f.random.choice(WIDTHS)), f.near((1 << length) - 1))
    return f.resize(x, f.random.choice(WIDTHS))


def flags(f: Function, bits: int) -> Value:
    test = f.op("icmp ult", f.operand(8), f.operand(8))
    places = [f.near(i) % bits for i in range(f.lanes)]
    if f.random.random() < 0.5:
        arms = [f.constant(bits, *(1 << at for at in places)), f.constant(bits, 0)]
        f.random.shuffle(arms)
        return f.select(test, *arms)
    return f.op("shl", f.resize(test, bits), f.constant(bits, *f.random.choice((places, [0], [2]))))


def straddling(f: Function, bits: int) -> Value:
    low = f.random.choice((4, 4, 3))
    x = f.op("lshr", f.load(8, 0, 2, 0), f.constant(8, f.near(0), f.near(low)))
    y = f.op("and", f.load(8, f.near(1), 2, 0), f.constant(8, f.near(15), 255))
    y = f.op("shl", f.resize(y, bits, f.random.random() < 0.2), f.constant(bits, 8, f.near(8 - low)))
    joined = f.op("or", f.resize(x, bits, f.random.random() < 0.1), y)
    return f.op("and", joined, 1023) if f.random.random() < 0.3 else joined


def funnelled(f: Function, bits: int) -> Value:
    """Joins two parts of one value, perhaps with zeros between them."""
    x, cut = f.load(32), f.random.choice((1, 4))
    low = f.op("shl", x, f.near(cut)) if f.random.random() < 0.5 else f.op("and", x, (1 << 32 - cut) - 1)
    operands = ", ".join(map(f.typed, (f.op("lshr", x, 32 - cut), low, f.constant(32, 5, f.near(7)))))
    name = f.random.choice(("fshl", "fshl", "fshr"))
    joined = f.emit(f"call {f.type(32)} @llvm.{name}.v{f.lanes}i32({operands})", 32)
    return f.resize(f.resize(joined, 16), bits)


def moved_bytes(f: Function, bits: int) -> Value:
    x, parts = f.load(bits), []
    for at in f.random.sample(range(0, bits, 8), 2):
        shift = f.near(f.random.randrange(0, bits, 8))
        moved = f.op(f.random.choice(("shl", "lshr", "ashr")), x, shift)
        parts.append(f.op("and", moved, f.near(255) << f.near(at) % bits))
    return f.op("or", f.op("or", *parts), f.op("and", x, f.random.choice((0, 0, 0xFF00))))


def taps(f: Function, bits: int) -> Value:
    narrow, signed, total = f.random.choice((8, 16)), f.random.random() < 0.5, f.constant(bits, 16)
    for k in range(f.random.randrange(2, 6)):
        at = f.emit(f"getelementptr i{narrow}, ptr %in0, i64 {f.near(k + 1)}", 0).text
        x = f.resize(f.emit(f"load {f.type(narrow)}, ptr {at}, align 1", narrow), bits, signed)
        if f.random.random() < 0.1:
            f.lines.append(f"store i8 7, ptr {at}")
        weight = f.constant(bits, f.random.randrange(-40, 90))
        if f.random.random() < 0.4:
            at = f.emit(f"getelementptr i{narrow}, ptr %in1, i64 {f.near(k + 1)}", 0).text
            tap = f.emit(f"load i{narrow}, ptr {at}, align 1", 0).text
            first = f.emit(f"insertelement {f.type(narrow)} poison, i{narrow} {tap}, i64 0", narrow)
            weight = f.resize(f.shuffle(first, f.lanes, [0] * f.lanes), bits, True)
        total = f.op(f.random.choice(("add", "add", "sub")), total, f.op("mul", x, weight))
    return total


def permuted(f: Function, bits: int) -> Value:
    order = f.random.sample(range(f.lanes), f.lanes)
    total = f.operand(bits)
    for _ in range(3):
        order = order if f.random.random() < 0.8 else order[::-1]
        x = f.shuffle(f.operand(bits), f.lanes, order)
        x = f.op("xor", x, f.constant(bits, 1, 2, 3)) if f.random.random() < 0.5 else x
        total = f.op("add", total, x if f.random.random() < 0.7 else f.operand(bits))
    return total


def ladder(f: Function, bits: int) -> Value:
    """Sums groups of neighbours, and repeats the sums to fill the lanes."""
    whole = f.lanes
    x = f.resize(f.random.choice((product, distance, flags, Function.operand))(f, bits), bits)
    name = f.random.choice(("add", "add", "or"))
    for _ in range(f.random.randrange(1, 4)):
        if f.lanes % 2 == 0:
            reach, lanes = f.random.choice((1, 1, 1, 2)) if f.lanes % 4 == 0 else 1, f.lanes
            f.lanes //= 2
            low = [i // reach * 2 * reach + i % reach for i in range(f.lanes)]
            if f.random.random() < 0.3:
                f.random.shuffle(low)
            x = f.op(name, f.shuffle(x, lanes, low), f.shuffle(x, lanes, [i + reach for i in low]))
    sums, f.lanes = f.lanes, whole
    return f.shuffle(x, sums, [i % sums for i in range(whole)])


SHAPES: tuple[Callable[[Function, int], Value], ...] = (
    plain, plain, plain, average, distance, product, fixed_point, fixed_point, by_255, signed_by,
    clamp, clamp, linear, linear, linear, packed, fields, flags, 
    straddling, funnelled, moved_bytes, taps, taps, permuted, ladder, ladder,
)  # fmt: skip


def scalar_sum(f: Function) -> str:
    """A long scalar sum that widens as it goes, with flags that may or may not hold."""
    bits, narrow = f.random.choice((8, 16, 32)), f.random.choice((8, 8, 16))
    kind, total, other = f.random.randrange(5), "0", "0"

    def emit(text: str) -> str:
        return f.emit(text, 0).text

    def resize(x: str, old: int, new: int, cast: str) -> str:
        cast = "trunc" if new < old else cast
        return x if old == new else emit(f"{cast} i{old} {x} to i{new}")

    for i in range(f.random.randrange(8, 20)):
        cast = f.random.choice(("zext",) * 12 + ("sext",))
        x = emit(f"load i{narrow}, ptr " + emit(f"getelementptr i{narrow}, ptr %in0, i64 {i}"))
        if bits < 32 and f.random.random() < 0.3:
            total, other = resize(total, bits, 2 * bits, cast), resize(other, bits, 2 * bits, cast)
            bits *= 2
        x, name = resize(x, narrow, bits, cast), f.random.choice(("add", "add", "add nuw", "sub nsw"))
        if kind == 0:
            x = emit(f"{f.random.choice(('lshr', 'shl'))} i{bits} {x}, {f.random.randrange(8)}")
            x, name = emit(f"and i{bits} {x}, {1 << f.near(i) % bits}"), "or"
        elif kind == 1:
            test = emit(f"icmp ult i{bits} {x}, 99")
            x = emit(f"select i1 {test}, i{bits} {1 << i % bits}, i{bits} 0")
        elif kind == 2:
            total = emit(f"mul i{bits} {total}, {f.random.choice((31, 31, -3))}")
        else:
            x = emit(f"lshr i{bits} {x}, 5")
        total = emit(f"{name} i{bits} {total}, {x}")
        other = emit(f"add i{bits} {other}, {total}") if kind == 3 else other
    return f"i{bits} " + emit(f"xor i{bits} {total}, {other}")


def function(seed: int) -> str:
    f = Function(seed)
    bits = f.random.choice((16, 32, 32, 32, 32, 64))
    loops = f.random.random() < 0.2
    if loops:
        start = f.operand(bits)
        f.lines += ["br label %loop", "loop:", "%i = phi i32 [ 0, %0 ], [ %next, %loop ]"]
        f.values.append(f.emit(f"phi {f.type(bits)} [ {start.text}, %0 ], [ %carried, %loop ]", bits))
    for _ in range(f.random.choice((1, 1, 2, 3, 6))):
        f.values.append(f.random.choice(SHAPES)(f, bits))
    x = f.values[-1]
    if loops:
        step = f.random.choice(("add", "add nsw", "xor", "mul", "umax", "smin"))
        x = f.op(step, f.random.choice((f.values[0], f.shift_right(f.values[0], 3))), f.resize(x, bits))
        f.lines += [f"%carried = or {f.typed(x)}, zeroinitializer", "%next = add i32 %i, 1"]
        f.lines += ["%more = icmp ult i32 %next, 3", "br i1 %more, label %loop, label %done", "done:"]
        f.values.append(x)
    if f.random.random() < 0.08:
        stored = scalar_sum(f)
    elif f.random.random() < 0.3:
        name, sums = f.random.choice(("add",) * 5 + ("or", "smax", "umin")), []
        for value in f.values[-2:]:
            call = f"@llvm.vector.reduce.{name}.v{f.lanes}i{bits}({f.typed(f.resize(value, bits))})"
            sums.append(f.emit(f"call i{bits} {call}", bits).text)
        stored = f"i{bits} " + f.emit(f"add i{bits} {sums[0]}, {sums[-1]}", bits).text
    else:
        stored = f.typed(f.resize(x, f.random.choice((8, 16, x.bits, x.bits))))
    body = "\n  ".join([*f.lines, f"store {stored}, ptr %out, align 1", "ret void"])
    return f"define void @f{seed}(ptr noalias %out, ptr %in0, ptr %in1) {{\n  {body}\n}}\n"


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:])
    print("\n".join(function(seed) for seed in range(first, first + count)))
