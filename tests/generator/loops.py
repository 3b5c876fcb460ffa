#!/usr/bin/env python3
"""Prints the IR of random functions with loops, one for each seed of a range.

A seed also decides its function's source: IR with its variables in stack slots or in phis, or C that
clang leaves rolled, unrolls or vectorizes. One run prints the functions of one source. Counts are
small, so that a check is quick.
"""

import argparse
import os
import shutil
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from random import Random

from loops_writer import BITS, Value, Writer, constant, is_float

SLPC = Path(os.environ.get("SLPC", Path(__file__).resolve().parents[2] / "build" / "slpc"))
CLANG = [shutil.which("clang-22") or "clang", *"-O2 -march=x86-64-v3 -w -S -emit-llvm -xc - -o -".split()]
SCALAR_CLANG = [*CLANG, "-fno-vectorize", "-fno-slp-vectorize"]
FILTERS = {
    "slots": ["cat"],
    "phis": [str(SLPC), "--no-slp", "--emit=ir", "-"],
    "rolled": [*SCALAR_CLANG, "-fno-unroll-loops"],
    "unrolled": [*SCALAR_CLANG, "-fno-strict-aliasing"],
    "vectorized": CLANG,
}
SOURCES = ["phis"] * 10 + ["slots", "rolled", "rolled", "unrolled", "unrolled", "vectorized"]
TYPES = ["i8", "i16", "i32", "i32", "i32", "i64", "float", "float", "double"]
INTEGERS = ["i8", "i16", "i32", "i64"]
OPPOSITES = {"lt": "ge", "le": "gt", "gt": "le", "ge": "lt", "ne": "eq"}
STACK_BYTES = 1024
LONG_COUNT = 8200  # Enough for a count in each of 32 bytes to wrap.

# `remember` lets a pointer escape, and `disturb` writes through it.
IR_HELPERS = """@kept = global ptr null
define void @remember(ptr %p) noinline {
  store ptr %p, ptr @kept
  ret void
}
define void @disturb(ptr %p) noinline {
  %q = load ptr, ptr @kept
  %x = load i64, ptr %q
  %y = add i64 %x, 3
  store i64 %y, ptr %q
  store i64 %x, ptr %p
  ret void
}
"""
C_HELPERS = """char *kept;
__attribute__((noinline)) void remember(char *p) { kept = p; }
__attribute__((noinline)) void disturb(char *p) { long x = *(long *)kept; *(long *)kept = x + 3ul; *(long *)p = x; }
"""


@dataclass
class Variable:
    slot: Value
    type: str


@dataclass
class Array:
    pointer: Value
    type: str
    is_small: bool = False  # It has STACK_BYTES, which are enough for a stride of 1.
    stride: int = 1
    factor: Value | None = None  # Of its stride, known only when the function runs.
    index_type: str = "i64"  # In which its indices are computed, and may wrap.
    cursor: Variable | None = None  # A pointer that walks over it.


class Function:
    def __init__(self, seed: int, source: str) -> None:
        self.random = Random(seed)
        self.pick = self.random.choice
        self.w = Writer(source not in ("slots", "phis"))
        self.name = f"{'v' if source == 'vectorized' else 's'}{seed}_loops"
        self.usual_type = self.pick(TYPES)
        self.is_signed = self.chance(0.3)
        self.regroups = self.chance(0.7)
        self.known_bytes = 0
        self.arrays = [Array(self.w.named(name, "ptr"), self.some_type()) for name in "abc"]
        self.risk = "nuw" if self.chance(0.1) else ""  # With it, many values may be poison.
        self.invariants = [self.w.binary("add", self.w.named("x", "i64"), 2 * bool(self.risk), self.risk)]
        self.few, self.pitch = (self.w.binary("and", self.invariants[0], most) for most in (3, 127))
        self.is_rare = self.w.compare("sgt", self.invariants[0], constant("i64", 3))
        if self.risk:
            self.arrays[0].pointer = self.w.element("i64", self.arrays[0].pointer, self.few)
        self.results = 0
        self.lasting: list[Variable] = []  # Those that an outer loop carries too.

        # Of the loop that is being written.
        self.preheader = self.w.lines
        self.variables: list[Variable] = []
        self.values: list[Value] = []
        self.index = self.counter = self.count = constant("i64", 0)
        self.exit = ""

    def chance(self, share: float) -> bool:
        return self.random.random() < share

    def some_type(self) -> str:
        return self.usual_type if self.chance(0.75) else self.pick(TYPES)

    def some_integer(self) -> str:
        type = self.some_type()
        return self.pick(INTEGERS) if is_float(type) else type

    # Variables and addresses.

    def variable(self, start: Value) -> Variable:
        slot = self.w.slot(BITS[start.type] // 8)
        self.w.store(start, slot)
        return Variable(slot, start.type)

    def get(self, variable: Variable) -> Value:
        return self.w.load(variable.type, variable.slot)

    @contextmanager
    def before_loop(self) -> Iterator[None]:
        body, self.w.lines = self.w.lines, self.preheader
        yield
        self.w.lines = body

    def carried(self, type: str) -> Variable:
        """A variable that is set before the loop and stored after it."""
        for variable in self.lasting:
            if variable.type == type and self.chance(0.6):
                return variable
        with self.before_loop():
            self.variables.append(self.variable(self.invariant(type)))
        return self.variables[-1]

    def address(self, array: Array, distance: int = 0) -> Value:
        if array.cursor:
            start = self.get(array.cursor)
        elif array.stride < 0:
            start = self.w.element(array.type, array.pointer, self.w.binary("sub", self.count, self.index))
        else:
            index = self.w.binary("mul", self.index, array.factor or array.stride)
            if array.index_type != "i64":
                index = self.w.binary("add", self.w.convert(index, array.index_type), distance)
                index = self.w.binary("add", index, self.fixed(self.pitch, array.index_type))
                return self.w.element(array.type, array.pointer, self.w.convert(index, "i64", self.is_signed))
            start = self.w.element(array.type, array.pointer, index)
        return self.w.element(array.type, start, constant("i64", distance))

    def some_address(self, array: Array) -> Value:
        distance = self.random.randrange(min(array.stride, 4)) if array.stride > 1 else 0
        return self.address(array, distance + (self.pick([1, 1, 2, 3, 8]) if self.chance(0.1) else 0))

    # Expressions.

    def invariant(self, type: str) -> Value:
        if self.chance(0.5):
            return constant(type, self.pick([0, 0, 1, 2, 3, -1, 7, 100, 127, 255]))
        if self.chance(0.3):
            return self.w.load(type, self.w.named("out", "ptr"))
        return self.fixed(self.pick(self.invariants), type)

    def fixed(self, value: Value, type: str) -> Value:
        with self.before_loop():
            return self.w.convert(value, type, True)

    def loaded(self, type: str) -> Value:
        array = self.pick(self.arrays if self.chance(0.3) else self.arrays[1:])
        own = self.pick(TYPES) if self.chance(0.02) else array.type
        address = self.looked_up(array) if self.chance(0.02) else self.some_address(array)
        if self.chance(0.02):
            address = self.chosen(array)
        value = self.w.load(own, address, "volatile" * self.chance(0.002))
        return self.w.convert(value, type, self.chance(0.5))

    def looked_up(self, array: Array) -> Value:
        return self.w.element(array.type, array.pointer, self.w.binary("and", self.loaded("i64"), 15))

    def chosen(self, array: Array) -> Value:
        """An element of one of two arrays."""
        other, test = self.pick(self.arrays), self.condition()
        if self.chance(0.3):  # In the first trip, one arm is poison.
            before = self.w.element(array.type, other.pointer, self.w.binary("sub", self.index, 1, "nuw"))
            return self.w.select(test, self.address(array), before)
        if self.chance(0.5):
            return self.w.select(test, self.address(array), self.address(other))
        return self.w.element(array.type, self.w.select(test, array.pointer, other.pointer), self.index)

    def operand(self, type: str) -> Value:
        if self.values and self.chance(0.3):
            return self.w.convert(self.pick(self.values), type, self.chance(0.5))
        if self.chance(0.12):
            return self.w.convert(self.pick([self.counter, self.index]), type, self.chance(0.5))
        return self.invariant(type) if self.chance(0.3) else self.loaded(type)

    def condition(self) -> Value:
        if self.chance(0.08):
            order = self.pick(["ult", "uge", "slt", "ne"])
            return self.w.compare(order, self.counter, self.invariant(self.counter.type))
        type = self.some_type()
        floats = ["olt", "ole", "ogt", "oge", "une", "ult"]
        predicate = self.pick(floats if is_float(type) else ["slt", "sgt", "sge", "ult", "ugt", "ule", "eq", "ne"])
        value = self.loaded(type)
        if self.risk and not is_float(type):
            value = self.w.binary("add", value, self.operand(type), "nsw")
        return self.w.compare(predicate, value, self.operand(type))

    def expression(self, type: str) -> Value:
        own = type if self.chance(0.8) else self.some_type()
        value = self.loaded(own)
        for _ in range(self.pick([0, 1, 1, 2])):
            if self.chance(0.1):
                value = self.w.select(self.condition(), value, self.operand(own))
            elif self.chance(0.15):
                value = self.rarer_operation(value)
            elif is_float(own):
                value = self.w.binary(self.pick(["fadd", "fsub", "fmul"]), value, self.operand(own))
            elif self.chance(0.2):
                value = self.w.binary(self.pick(["shl", "lshr", "ashr", "udiv", "sdiv"]), value, self.pick([1, 3, 7]))
            else:
                op = self.pick(["add", "add", "sub", "mul", "mul", "and", "or", "xor", "smin", "umax"])
                value = self.w.binary(op, value, self.operand(own), self.flags(op))
        return self.w.convert(value, type, self.chance(0.5))

    def rarer_operation(self, value: Value) -> Value:
        w, other = self.w, self.operand(value.type)
        if is_float(value.type):
            name = self.pick(["fabs", "floor", "fmuladd", "fdiv"])
            if name == "fdiv":
                return w.binary(name, value, other)
            return w.intrinsic(name, [value, other, self.operand(value.type)] if name == "fmuladd" else [value])

        name = self.pick(["abs", "abs", "ctpop", "uadd.sat", "sadd.sat", "usub.sat", "ssub.sat", "shl", "urem"])
        if name in ("abs", "ctpop"):
            return w.intrinsic(name, [w.binary("sub", value, other)])
        if name == "urem":
            other = w.binary("or", other, 1)
        return w.binary(name, value, w.binary("and", other, 7) if name == "shl" else other)

    def flags(self, op: str) -> str:
        if op in ("add", "sub", "mul"):
            return self.pick(["nsw", "nsw", "nuw"]) if self.chance(0.7 if self.risk else 0.15) else ""
        return "nnan nsz" if op in ("minnum", "maxnum") else ""

    # Statements of a loop's body.

    def map(self) -> None:
        array = self.arrays[0] if self.chance(0.8) else self.pick(self.arrays)
        if 1 < array.stride <= 4 and self.chance(0.7):
            for field in self.random.sample(range(array.stride), array.stride):
                self.w.store(self.expression(array.type), self.address(array, field))
        else:
            self.w.store(self.expression(array.type), self.some_address(array))

    def dependence(self) -> None:
        array = self.arrays[0]
        distances = [0, self.pick([self.random.randrange(41), self.random.randrange(9), 4, 8, 16])]
        self.random.shuffle(distances)
        earlier = self.w.load(array.type, self.address(array, distances[0]))
        value = self.w.binary("fadd" if is_float(array.type) else "add", earlier, self.operand(array.type))
        self.w.store(value, self.address(array, distances[1]))

    def accumulate(self, slot: Value, type: str) -> None:
        ops = ["add"] * 5 + ["sub", "mul", "and", "or", "xor", "smin", "smax", "umin", "umax"]
        op = self.pick(["fadd", "fadd", "fsub", "fmul", "minnum", "maxnum"] if is_float(type) else ops)
        flags = "reassoc nsz" if op[0] == "f" and self.regroups else self.flags(op)
        for _ in range(self.pick([1, 1, 1, 2])):
            before = self.w.load(type, slot)
            term = self.w.convert(self.condition(), type) if self.chance(0.1) else self.expression(type)
            if op == "fadd" and self.chance(0.3):
                after = self.w.intrinsic("fmuladd", [term, self.loaded(type), before], flags)
            else:
                after = self.w.binary(op, *((term, before) if self.chance(0.2) else (before, term)), flags)
            self.w.store(self.w.select(self.condition(), after, before) if self.chance(0.15) else after, slot)

    def reduction(self) -> Variable:
        total = self.carried(self.some_type() if self.chance(0.7) else self.pick(["i32", "i64"]))
        self.accumulate(total.slot, total.type)
        return total

    def reduction_by_field(self) -> None:
        array, op = self.pick(self.arrays), self.pick(["add", "smin", "umax", "xor"])
        type = self.pick(INTEGERS) if is_float(array.type) or self.chance(0.4) else array.type
        for field in range(self.pick([2, 2, 3])):
            total, own = self.carried(type), op if self.chance(0.9) else "smax"
            term = self.w.convert(self.w.load(array.type, self.address(array, field)), type, self.chance(0.5))
            self.w.store(self.w.binary(own, self.get(total), term), total.slot)

    def reduction_in_memory(self) -> None:
        self.accumulate(self.arrays[0].pointer, self.arrays[0].type)

    def scan(self) -> None:
        total = self.get(self.reduction())
        self.w.store(self.w.convert(total, self.arrays[0].type), self.address(self.arrays[0]))

    def sum_of_sums(self) -> None:
        value = self.expression(self.some_integer())
        for _ in range(self.pick([2, 2, 3])):
            total = self.carried(value.type)
            before = self.get(total)
            after = self.w.binary(self.pick(["add", "add", "add", "sub"]), before, value)
            self.w.store(after, total.slot)
            value = after if self.chance(0.8) else before

    def polynomial(self) -> None:
        total = self.carried(self.some_integer())
        scaled = self.w.binary("mul", self.get(total), self.pick([2, 3, 31, 33, -1, 65599]), self.flags("mul"))
        self.w.store(self.w.binary(self.pick(["add", "sub"]), scaled, self.expression(total.type)), total.slot)

    def tangle(self) -> None:
        """Several variables that are made of each other."""
        type, op = self.some_integer(), self.pick(["add", "add", "add", "xor", "smax"])
        variables = [self.carried(type) for _ in range(self.pick([2, 2, 3]))]
        known = [self.get(variable) for variable in variables]
        for _ in range(self.pick([2, 3, 4])):
            term = self.pick(known) if self.chance(0.4) else self.expression(type)
            known.append(self.w.binary(op if self.chance(0.85) else "sub", self.pick(known), term))
        for variable in variables:
            self.w.store(self.pick(known[1:]), variable.slot)
        self.values += known

    def second_counter(self) -> None:
        counter = self.carried(self.some_type())
        before, op = self.get(counter), "fadd" if is_float(counter.type) else "add"
        step = self.fixed(self.invariants[0], counter.type) if self.chance(0.4) else self.pick([1, 3, -2, 100])
        after = self.w.binary(op, before, step, "reassoc nsz" if op == "fadd" and self.regroups else self.flags(op))
        self.w.store(after, counter.slot)
        self.values += [before, before, after]
        self.map()

    def previous_value(self) -> None:
        value = self.expression(self.some_type())
        for _ in range(self.pick([1, 1, 2])):
            previous = self.carried(value.type)
            older = self.get(previous)
            self.w.store(value, previous.slot)
            value = older
        self.values += [value] * 3
        self.map()

    def kept_load(self) -> None:
        """Keeps what a trip loads for the next ones, as compilers do. Mostly it starts from memory too."""
        array = self.pick(self.arrays)
        value = self.w.load(array.type, self.address(array))
        for back in range(1, self.pick([2, 2, 3])):
            with self.before_loop():
                place = self.w.element(array.type, array.pointer, constant("i64", -back - self.chance(0.1)))
                kept = self.variable(self.w.load(array.type, place))
            older = self.get(kept)
            self.w.store(value, kept.slot)
            value = older
            self.values += [value] * 2
        self.pick([self.map, self.map, self.reduction, self.dependence])()

    def last_value(self) -> None:
        value = self.pick([self.counter, self.expression(self.some_type())])
        self.w.store(value, self.carried(value.type).slot)
        self.map()

    def set_if(self, test: Value, values: list[Value]) -> None:
        for value in values:
            variable = self.carried(value.type)
            self.w.store(self.w.select(test, value, self.get(variable)), variable.slot)

    def extreme(self) -> None:
        best = self.carried(self.some_type())
        key, before = self.expression(best.type), self.get(best)
        if is_float(best.type) and self.chance(0.4):
            key = self.w.intrinsic("fabs", [key])
        sign, order = self.pick("ooou" if is_float(best.type) else "su"), self.pick(["lt", "le", "gt", "ge"])
        wins = self.w.compare(sign + order, *self.random.sample([key, before], 2))
        self.w.store(self.w.select(wins, key, before), best.slot)
        self.set_if(wins, [self.counter] + [self.loaded(self.some_type())] * self.chance(0.3))

    def extreme_by_index(self) -> None:
        """Keeps only the index, and loads the best again in each trip."""
        w, array, type = self.w, self.arrays[1], self.pick([self.counter.type, "i64"])
        with self.before_loop():
            best = self.variable(w.convert(self.few, type))
        self.variables.append(best)

        before, key = self.get(best), w.load(array.type, self.some_address(array))
        place = w.element(array.type, array.pointer, w.convert(before, "i64", self.chance(0.5)))
        order = self.pick("o" if is_float(array.type) else "su") + self.pick(["lt", "le", "gt"])
        wins = w.compare(order, key, w.load(array.type, place))
        w.store(w.select(wins, self.index if type == "i64" else self.counter, before), best.slot)

    def find_last(self) -> None:
        self.set_if(self.condition(), [self.pick([self.counter, self.operand(self.some_type()), self.few])])

    def conditional(self) -> None:
        test = self.is_rare if self.chance(0.15) else self.condition()
        for _ in range(1 + self.chance(0.1)):
            self.arms(test)

    def arms(self, test: Value) -> None:
        yes, no, end = self.w.label(), self.w.label(), self.w.label()
        self.w.branch(test, yes, no)
        known = list(self.values)
        for label in (yes, no):
            self.w.place(label)
            if label == yes or self.chance(0.4):
                self.pick([self.map] * 6 + [self.reduction] * 2 + [self.conditional, self.dependence])()
            self.w.jump(end)
            self.values = list(known)
        self.w.place(end)

    def guarded(self) -> None:
        """What is defined only where a test holds: a quotient, or an element before the index."""
        w, array, end = self.w, self.arrays[0], self.w.label()
        if self.chance(0.3):
            divisor = self.loaded(self.some_integer())
            w.leave_if(w.compare("eq", divisor, constant(divisor.type, 0)), end)
            value, place = w.binary("udiv", self.operand(divisor.type), divisor), self.address(array)
        else:
            index, back = w.convert(self.index, "i32"), self.pick([1, 2, 9])
            w.leave_if(w.compare("ult", index, constant("i32", back)), end)
            index = w.convert(w.binary("sub", index, back, "nuw"), "i64")
            value, place = self.expression(array.type), w.element(array.type, array.pointer, index)
        w.store(w.convert(value, array.type), place)
        w.continue_in(end)

    def scatter(self) -> None:
        array = self.arrays[0]
        if self.chance(0.2):
            self.accumulate(self.looked_up(array), array.type)
        else:
            self.w.store(self.expression(array.type), self.looked_up(array))

    def early_exit(self) -> None:
        self.known_bytes = self.known_bytes or self.pick([100, 256, 512])
        for _ in range(self.pick([1, 1, 2])):
            value = self.expression(self.some_type())
            wanted = constant(value.type, self.pick([-4, 2, 7, 100]))
            self.w.leave_if(self.w.compare("oeq" if is_float(value.type) else "eq", value, wanted), self.exit)

    def inner_loop(self) -> None:
        """Sums a window or a column, of a constant or an unknown length."""
        w, array, outer = self.w, self.arrays[1], self.index
        length = self.few if self.chance(0.6) else constant("i64", self.pick([1, 2, 4]))
        total, row = self.variable(self.operand(array.type)), self.variable(constant("i64", 0))
        header, end = w.label(), w.label()
        w.continue_in(header)

        start = w.binary("mul", self.get(row), self.pitch if self.chance(0.25) else self.pick([1, 1, 8]))
        term = w.load(array.type, w.element(array.type, array.pointer, w.binary("add", outer, start)))
        op, times = ("fadd", "fmul") if is_float(array.type) else (self.pick(["add", "xor", "smax"]), "mul")
        if self.chance(0.5):
            weight = w.load(array.type, w.element(array.type, self.arrays[2].pointer, self.get(row)))
            term = w.binary(times, term, weight)
        w.store(w.binary(op, self.get(total), term), total.slot)
        if self.chance(0.1):
            w.store(term, w.element(array.type, self.arrays[0].pointer, w.binary("add", outer, start)))
        w.store(w.binary("add", self.get(row), 1), row.slot)
        w.branch(w.compare("ule", self.get(row), length), header, end)

        w.place(end)
        w.store(w.convert(self.get(total), self.arrays[0].type), self.address(self.arrays[0]))

    def column(self) -> None:
        """Stores down a column. Its pitch may be too short to keep the trips apart."""
        w, array, outer = self.w, self.arrays[0], self.index
        pitch = self.pitch if self.chance(0.5) else constant("i64", self.pick([1, 3, 8, 12, 31, 32, 64, 80]))
        length = self.few if self.chance(0.7) else constant("i64", self.pick([2, 5]))
        fields, walks = self.pick([1, 1, 1, 2]), self.chance(0.3)
        top = w.binary("mul", outer, fields)
        last, row = self.variable(self.operand(array.type)), self.variable(constant("i64", 0))
        cursor = self.variable(w.element(array.type, array.pointer, top))
        skew = self.variable(constant("i32", 1)) if self.chance(0.15) else None
        header, end = w.label(), w.label()
        w.continue_in(header)
        if skew:  # A number that is no counter picks the row, and shifts the column.
            with self.before_loop():
                often_zero = w.convert(w.binary("lshr", self.pitch, 6), "i32")
            down = w.binary("mul", self.get(skew), often_zero, "nsw")
            top = w.binary("add", w.binary("mul", w.convert(down, "i64", True), 64), top)
            top = w.binary("add", top, w.convert(self.get(skew), "i64", True))
            pitch = constant("i64", 0)
            w.store(w.binary("xor", self.get(skew), 3), skew.slot)

        def cell(of: Array, down: int) -> Value:
            across = self.pick([-1, 1, 4, 9]) if self.chance(0.08) else self.random.randrange(fields)
            rest = w.binary("add", w.binary("mul", pitch, down), across)
            if walks and of is array:
                return w.element(array.type, self.get(cursor), rest)
            start = w.binary("add", w.binary("mul", self.get(row), pitch), top)
            return w.element(array.type, of.pointer, w.binary("add", start, rest))

        for _ in range(self.pick([1, 1, 2])):
            term = w.load(array.type, cell(self.pick(self.arrays[:2] + [array]), self.pick([0, 0, 1])))
            value = w.binary("fadd" if is_float(array.type) else "add", term, self.get(last))
            w.store(value, cell(array, self.pick([0, 1])))
            w.store(value, last.slot)
        w.store(w.element(array.type, self.get(cursor), pitch), cursor.slot)
        w.store(w.binary("add", self.get(row), 1), row.slot)
        w.branch(w.compare("ule", self.get(row), length), header, end)
        w.place(end)

    def choose_statements(self) -> list[Callable[[], object]]:
        mixable: list[Callable[[], object]] = [self.map, self.map, self.reduction, self.reduction, self.dependence]
        mixable *= 3
        can_mask = all(BITS[array.type] >= 32 for array in self.arrays) or self.chance(0.15)
        mixable += ([self.conditional] * 4 + [self.guarded]) * can_mask
        mixable += [self.scan, self.sum_of_sums, self.polynomial, self.previous_value]
        mixable += [self.reduction_in_memory, self.last_value, self.early_exit, self.early_exit]
        mixable += [self.reduction_by_field, self.tangle, self.second_counter, self.kept_load, self.find_last]
        choices = [self.extreme, self.extreme, self.extreme_by_index, self.find_last]
        kinds = self.pick([mixable] * 10 + [choices, [self.inner_loop], [self.column] * 5 + [self.map]])
        return [self.pick(kinds) for _ in range(self.pick([1, 1, 1, 1, 2, 2, 3]))] + [self.scatter] * self.chance(0.04)

    # Loops.

    def advance(self, value: Value, distance: Value, flags: str = "") -> Value:
        if value.type == "ptr":
            return self.w.element("i8", value, distance)
        return self.w.binary("add", value, self.w.convert(distance, value.type), flags)

    def counter_range(self, type: str, step: int, order: str) -> tuple[Value, Value]:
        """A start, often just before the counter wraps, and a bound about `count` steps from it."""
        if type == "ptr":
            start = self.arrays[1].pointer
        elif self.chance(0.5):
            start = constant(type, 0) if step > 0 else self.w.convert(self.w.binary("mul", self.count, -step), type)
        else:
            edge = self.pick([0, 0, 1 << BITS[type] - 1]) - step * self.pick([0, 20, 50, 70, 130])
            start = self.w.binary("add", self.w.convert(self.w.binary("and", self.invariants[0], 15), type), edge)

        slack = step if order == "ne" else self.random.randrange(abs(step))
        distance = self.w.binary("add", self.w.binary("mul", self.count, step), slack)
        return start, self.advance(start, distance)

    def choose_walks(self, odd_share: float) -> None:
        for array in self.arrays:
            array.stride, array.factor, array.cursor = 1, None, None
            array.index_type = self.pick(["i8", "i32"]) if self.chance(0.04) and not array.is_small else "i64"
            if self.chance(odd_share):
                array.stride = self.pick([-1, 0] if array.is_small else [-1, -1, -1, 0, 2, 2, 2, 3, 3, 4, 4, 20])
            elif self.chance(odd_share / 6) and not array.is_small:
                any_factor = self.w.binary("sub", self.few, 1)
                array.factor = self.w.select(self.is_rare, any_factor, constant("i64", 1))
            if self.chance(0.15):
                first = self.count if array.stride < 0 else constant("i64", 0)
                array.cursor = self.variable(self.w.element(array.type, array.pointer, first))

    def has_small_array(self) -> bool:
        return any(array.is_small for array in self.arrays)

    def join_tests(self, counted: Value, stays: bool) -> Value:
        """Makes one test of the counter's and that of an early exit."""
        value = self.loaded(self.some_integer())
        other = self.w.compare("ne" if stays else "eq", value, constant(value.type, self.pick([-4, 7, 100])))
        first, second = self.random.sample([counted, other], 2)
        if self.chance(0.5):
            return self.w.binary("and" if stays else "or", first, second)
        fixed = Value(str(int(not stays)), "i1")
        return self.w.select(first, *((second, fixed) if stays else (fixed, second)))

    def loop(self) -> None:
        w, is_plain, statements = self.w, self.chance(0.75 if self.w.is_c else 0.4), self.choose_statements()
        most = 63 if self.has_small_array() else self.pick([63, 63, 127, 255])
        self.count = w.binary("and", w.binary("add", w.named("n", "i64"), self.pick([0, 15, 30, 32]), self.risk), most)
        if self.chance(0.15):
            self.count = constant("i64", self.pick([self.random.randrange(most), 7, 8, 15, 31, 32, 48, 63]))
        elif most > 127 and statements == [self.reduction] and self.chance(0.05):
            self.count = w.binary("add", self.count, LONG_COUNT)

        type = self.pick(["i32", "i64"] if is_plain else [*INTEGERS, "ptr"])
        step = 1 if is_plain else self.pick([1, 1, 1, 2, 3, 4, 7]) * self.pick([1, -1])
        order = self.pick(["lt", "le", "ne"] if step > 0 else ["gt", "ge", "ne"])
        sign = "" if order == "ne" else "u" if type == "ptr" else self.pick("su")
        start, bound = self.counter_range(type, step, order)
        if is_plain:
            start, bound = constant(type, 0), w.convert(w.binary("add", self.count, 1), type)
        flags = self.pick(["nsw", "nuw"]) if is_plain and self.chance(0.8 if type == "i32" else 0.5) else ""

        def test(value: Value, goes_on: str) -> None:
            stays = self.chance(0.5)
            is_cut = type == "i64" and self.chance(0.2)
            sides = [w.convert(value, "i32"), self.fixed(bound, "i32")] if is_cut else [value, bound]
            holds = w.compare(sign + (order if stays else OPPOSITES[order]), *sides)
            if self.early_exit in statements and self.chance(0.4):
                holds = self.join_tests(holds, stays)
            w.branch(holds, *((goes_on, self.exit) if stays else (self.exit, goes_on)))

        self.choose_walks(0.06 if self.conditional in statements else 0.8 if self.reduction_by_field in statements else 0.2)
        counter, trip = self.variable(start), self.variable(constant("i64", 0))
        places = ["bottom", "next", "next", "next"] + ["top"] * 2 * {self.inner_loop, self.column}.isdisjoint(statements)
        header, self.exit, place = w.label(), w.label(), self.pick(places)
        self.preheader, w.lines, self.variables, self.values = w.lines, [], [], []
        w.continue_in(header)

        current = self.get(counter)
        self.index = w.convert(current, "i64", flags == "nsw") if is_plain else self.get(trip)
        if type in ("i8", "i16") and abs(step) == 1 and self.chance(0.5) and not self.has_small_array():
            self.index = w.convert(w.binary("add", current, self.pick([0, 0, 1, -1])), "i64", self.chance(0.5))
        self.counter = self.index if type == "ptr" else current
        if place == "top":
            body = w.label()
            test(current, body)
            w.place(body)
        for statement in statements:
            statement()

        self.step_walks(trip)
        following = self.advance(current, constant("i64", step), flags)
        w.store(following, counter.slot)
        if place == "top":
            w.jump(header)
        else:
            test(following if place == "next" else current, header)

        w.place(self.exit)
        self.preheader = w.lines = self.preheader + w.lines
        self.keep_results(self.variables + [trip if type == "ptr" else counter] * self.chance(0.3))

    def step_walks(self, trip: Variable) -> None:
        self.w.store(self.w.binary("add", self.get(trip), 1), trip.slot)
        for array in self.arrays:
            if array.cursor:
                distance = array.factor or constant("i64", array.stride)
                self.w.store(self.w.element(array.type, self.get(array.cursor), distance), array.cursor.slot)

    def keep_results(self, variables: list[Variable]) -> None:
        for variable in variables:
            self.invariants.append(self.get(variable))
            self.results += 1
            place = self.w.element("i64", self.w.named("out", "ptr"), constant("i64", self.results))
            self.w.store(self.invariants[-1], place)

    # Functions of several parts.

    def add_stack_array(self) -> None:
        array = Array(self.w.slot(STACK_BYTES), self.some_type(), True)
        self.w.copy(array.pointer, self.pick(self.arrays).pointer, STACK_BYTES)
        self.arrays.append(array)

    def add_derived_array(self) -> None:
        w, (first, second) = self.w, self.random.sample(self.arrays, 2)
        if first.is_small or self.chance(0.5):
            w.call("remember", first.pointer)
            w.call("disturb", w.named("out", "ptr"))
            pointer = w.load("ptr", Value("&kept" if w.is_c else "@kept", "ptr"))
        else:
            pointer = w.element(first.type, first.pointer, w.binary("and", self.invariants[0], 7))
        if self.chance(0.4):
            pointer = w.select(w.compare("sgt", self.invariants[0], constant("i64", 2)), pointer, second.pointer)
        self.arrays.append(Array(pointer, first.type, first.is_small or second.is_small))

    def straight_code(self) -> None:
        target, source = self.arrays[:2]
        op, term = "fadd" if is_float(target.type) else "add", self.invariant(target.type)
        for lane in range(4):
            value = self.w.load(target.type, self.w.element(target.type, source.pointer, constant("i64", lane)))
            place = self.w.element(target.type, target.pointer, constant("i64", lane))
            self.w.store(self.w.binary(op, value, term), place)

    def parts(self) -> None:
        for _ in range(self.pick([0, 1, 2])):
            self.pick([self.add_stack_array, self.add_derived_array, self.add_derived_array])()
        again, header, end = self.variable(constant("i64", 0)), self.w.label(), self.w.label()
        self.w.continue_in(header)
        for part in (self.pick([self.loop, self.straight_code]), self.loop, self.straight_code):
            self.random.shuffle(self.arrays)
            part()

        if self.chance(0.3):
            self.w.store(self.w.binary("add", self.get(again), 1), again.slot)
            self.w.leave_if(self.w.compare("ult", self.get(again), self.few), header)
        self.w.continue_in(end)
        for array in self.arrays:
            if array.is_small:
                self.w.copy(self.w.named("a", "ptr"), array.pointer, 256)

    def rows(self) -> None:
        """An outer loop over rows, which may overlap, and whose sums may go on from row to row."""
        w, header = self.w, self.w.label()
        self.lasting = [self.variable(self.invariant(type)) for type in (self.usual_type, "i32")]
        row = self.variable(constant("i64", 0))
        w.continue_in(header)
        for array in self.arrays:
            start = w.binary("mul", self.get(row), self.pitch if self.chance(0.4) else self.pick([0, 1, 64]))
            array.pointer = w.element(array.type, array.pointer, start)
        self.loop()

        w.store(w.binary("add", self.get(row), 1), row.slot)
        w.leave_if(w.compare("ult", self.get(row), self.few), header)
        self.keep_results(self.lasting)

    def c_head(self, name: str, apart: list[bool]) -> str:
        size = f"static {self.known_bytes}" if self.known_bytes else ""
        arrays = [f"char {array}[{'restrict' * alone} {size}]" for array, alone in zip("abc", apart)]
        return f"void {name}({', '.join(arrays)}, char *restrict out, long n, long x)"

    def text(self) -> str:
        self.pick([self.loop] * 14 + [self.parts, self.rows])()
        self.w.do("ret void", "return")
        body = "\n".join(["", *self.w.slots, *self.w.lines, "}\n"])
        apart = [self.chance(0.5) for _ in "abc"] if self.chance(0.7) else [True] * 3
        if not self.w.is_c:
            size = f"dereferenceable({self.known_bytes})" if self.known_bytes else ""
            arrays = [f"ptr {'noalias' * alone} {size} %{name}" for name, alone in zip("abc", apart)]
            return f"define void @{self.name}({', '.join(arrays)}, ptr noalias %out, i64 %n, i64 %x) {{{body}"

        body = "\n#pragma clang fp reassociate(on)" * (self.regroups and self.chance(0.5)) + body
        if self.chance(0.8):
            return f"{self.c_head(self.name, apart)} {{{body}"

        # Once it is inlined, `restrict` is only metadata.
        inner = f"static inline __attribute__((always_inline)) {self.c_head('in_' + self.name, apart)} {{{body}"
        return f"{inner}{self.c_head(self.name, [False] * 3)} {{ in_{self.name}(a, b, c, out, n, x); }}\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("first", type=int)
    parser.add_argument("count", type=int)
    parser.add_argument("source", choices=FILTERS)
    given = parser.parse_args()
    seeds = [n for n in range(given.first, given.first + given.count) if SOURCES[n % len(SOURCES)] == given.source]
    helpers = IR_HELPERS if given.source in ("slots", "phis") else C_HELPERS
    functions = "".join(Function(seed, given.source).text() for seed in seeds)
    subprocess.run(FILTERS[given.source], input=helpers + functions, text=True, check=True)


if __name__ == "__main__":
    main()
