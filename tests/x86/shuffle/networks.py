"""Writes a test of random loads, shuffles, inserts, extracts and stores, for tests/drive.

usage: networks.py SEED FUNCTIONS

Each function reads the input, which it may also overwrite, and writes the output. Both lie against
unmapped pages, first at their start and then at their end. The right bytes are worked out here.
"""

import random
import sys
from dataclasses import dataclass

LANES = {"i8": 1, "i16": 2, "i32": 4, "float": 4, "i64": 8, "double": 8}
COUNTS = [1, 2, 3, 4, 4, 5, 7, 8, 8, 9, 12, 16, 16, 21, 24, 32, 48, 64]
Bytes = list[int | None]

DRIVER = """
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
static unsigned char *fenced(void) {
    unsigned char *pages = mmap(0, 4 * 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(pages + 4096, 8192, PROT_READ | PROT_WRITE);
    return pages + 4096;
}
static void run(const char *name, void (*function)(void *, void *), const unsigned char *input,
                int input_size, const short *expected, int size) {
    static unsigned char *in, *out;
    if (!in)
        in = fenced(), out = fenced();
    for (int at_end = 0; at_end < 2; at_end++) {
        unsigned char *from = in + at_end * (8192 - input_size), *to = out + at_end * (8192 - size);
        memcpy(from, input, input_size);
        memset(to, 0xee, size);
        function(from, to);
        for (int i = 0; i < size; i++)
            if (expected[i] >= 0 && to[i] != expected[i]) {
                printf("wrong: %s, byte %d\\n", name, i);
                return;
            }
    }
}
"""


@dataclass
class Vector:
    name: str
    lane: str
    data: Bytes

    @property
    def count(self) -> int:
        return len(self.data) // LANES[self.lane]

    @property
    def type(self) -> str:
        return f"<{self.count} x {self.lane}>"

    def __str__(self) -> str:
        return f"{self.type} {self.name}"

    def at(self, index: int) -> Bytes:
        size = LANES[self.lane]
        return self.data[index * size : (index + 1) * size] if index >= 0 else [None] * size


class Function:
    def __init__(self, rng: random.Random) -> None:
        self.rng = rng
        self.lines: list[str] = []
        self.output: Bytes = []
        lane = rng.choice(list(LANES))
        count = min(rng.choice(COUNTS), 256 // LANES[lane])
        self.input = [rng.randrange(1, 127) for _ in range(count * LANES[lane] * rng.choice([1, 2, 3]))]
        self.memory: Bytes = list(self.input)
        self.vectors = [self.load(lane, count) for _ in range(rng.randrange(1, 4))]
        steps = [self.shuffle] * 6 + [self.insert] * 2 + [self.recast, self.extend, self.overwrite]
        for _ in range(rng.randrange(1, 7)):
            self.vectors.append(rng.choice(steps)(rng.choice(self.vectors[-3:])))
        for vector in self.vectors[-rng.randrange(1, 4) :]:
            self.store(vector)

    def emit(self, text: str) -> str:
        self.lines.append(f"%v{len(self.lines)} = {text}")
        return f"%v{len(self.lines) - 1}"

    def address(self, base: str, offset: int) -> str:
        return "ptr " + self.emit(f"getelementptr i8, ptr {base}, i64 {offset}") + ", align 1"

    def place(self, size: int) -> int:
        last = len(self.memory) - size
        return self.rng.choice([0, last, self.rng.randint(0, last)])

    def load(self, lane: str, count: int) -> Vector:
        start, size = self.place(count * LANES[lane]), count * LANES[lane]
        name = self.emit(f"load <{count} x {lane}>, {self.address('%in', start)}")
        vector = Vector(name, lane, self.memory[start : start + size])
        if self.rng.random() < 0.5:
            return vector
        # Arithmetic puts the vector in registers.
        raw = self.cast(vector, "i8")
        data = [None if byte is None else (byte + 1) % 256 for byte in raw.data]
        return self.cast(Vector(self.emit(f"add {raw}, splat (i8 1)"), "i8", data), lane)

    def cast(self, vector: Vector, lane: str) -> Vector:
        result = Vector("", lane, vector.data)
        result.name = self.emit(f"bitcast {vector} to {result.type}")
        return result

    def recast(self, vector: Vector) -> Vector:
        if None in vector.data:
            return vector
        return self.cast(vector, self.rng.choice([k for k, size in LANES.items() if len(vector.data) % size == 0]))

    def extend(self, vector: Vector) -> Vector:
        wider = [k for k in ("i16", "i32", "i64") if LANES[vector.lane] < LANES[k] <= 256 // vector.count]
        if not wider or vector.lane == "float" or None in vector.data:
            return vector
        result, op = Vector("", self.rng.choice(wider), []), self.rng.choice(["zext", "sext"])
        for lane in map(vector.at, range(vector.count)):
            fill = 255 if op == "sext" and (lane[-1] or 0) > 127 else 0
            result.data += lane + [fill] * (LANES[result.lane] - len(lane))
        result.name = self.emit(f"{op} {vector} to {result.type}")
        return result

    def mask(self, n: int, length: int) -> list[int]:
        rng = self.rng
        start, step, group = rng.randrange(2 * n), rng.choice([0, 1, 1, 2, 3, 4, 8, -1]), rng.choice([2, 3, 4, 8])
        starts = [rng.randrange(2 * n) for _ in range(length)]
        rule = rng.choice(
            [
                lambda i: starts[i],
                lambda i: starts[i] % n,
                lambda i: start + i * step,
                lambda i: i % n + starts[i] % 2 * n,
                lambda i: starts[i // group] + i % group,
                lambda i: i % group * (2 * n // group) + i // group,
                lambda i: i * group % (2 * n) + i * group // (2 * n),
                lambda i: i ^ start,
            ]
        )
        holes = rng.choice([0, 0, 0.3])
        return [-1 if rng.random() < holes else rule(i) % (2 * n) for i in range(length)]

    def shuffle(self, a: Vector) -> Vector:
        others = [v for v in self.vectors if v.type == a.type]
        b = self.rng.choice([*others, *others, Vector("zeroinitializer", a.lane, [0] * len(a.data))])
        if a.lane == "i8" and self.rng.random() < 0.1:
            b = Vector("splat (i8 7)", "i8", [7] * a.count)
        mask = self.mask(a.count, min(self.rng.choice([*COUNTS, *[a.count] * 9, 2 * a.count]), 256 // LANES[a.lane]))
        entries = ", ".join(f"i32 {i if i >= 0 else 'poison'}" for i in mask)
        both = Vector("", a.lane, a.data + b.data)
        name = self.emit(f"shufflevector {a}, {b}, <{len(mask)} x i32> <{entries}>")
        return Vector(name, a.lane, [byte for i in mask for byte in both.at(i)])

    def insert(self, vector: Vector) -> Vector:
        size, lane = LANES[vector.lane], vector.lane
        for index in self.rng.sample(range(vector.count), self.rng.choice([1, min(vector.count, 16)])):
            start, kind = self.place(size) if size <= len(self.memory) else -1, self.rng.randrange(3)
            if kind and start >= 0:
                scalar, data = self.emit(f"load {lane}, {self.address('%in', start)}"), self.memory[start:][:size]
                if kind == 2 and lane[0] == "i":
                    scalar = self.emit(f"xor {lane} {scalar}, -1")
                    data = [None if byte is None else byte ^ 255 for byte in data]
            else:
                source = self.rng.randrange(vector.count)
                scalar, data = self.emit(f"extractelement {vector}, i32 {source}"), vector.at(source)
            name = self.emit(f"insertelement {vector}, {lane} {scalar}, i32 {index}")
            vector = Vector(name, lane, vector.data[: index * size] + data + vector.data[(index + 1) * size :])
        return vector

    def overwrite(self, vector: Vector) -> Vector:
        """Changes the input under the loads that have read it."""
        size = self.rng.randint(1, len(self.memory))
        start = self.place(size)
        self.lines.append(f"store <{size} x i8> splat (i8 -3), {self.address('%in', start)}")
        self.memory[start : start + size] = [253] * size
        return vector

    def store(self, vector: Vector) -> None:
        value, data = str(vector), vector.data
        if self.rng.random() < 0.15:
            index = self.rng.randrange(vector.count)
            value, data = f"{vector.lane} " + self.emit(f"extractelement {vector}, i32 {index}"), vector.at(index)
        gap: Bytes = [0xEE] if self.output else []
        self.lines.append(f"store {value}, {self.address('%out', len(self.output + gap))}")
        self.output += gap + data


def main() -> None:
    rng = random.Random(int(sys.argv[1]))
    functions = [Function(rng) for _ in range(int(sys.argv[2]))]
    print(";--- code.ir")
    for n, function in enumerate(functions):
        print(f"define void @f{n}(ptr %in, ptr %out) {{", *function.lines, "ret void\n}", sep="\n")
    print(";--- driver.c", DRIVER, sep="\n")
    for n, function in enumerate(functions):
        expected = ",".join(str(-1 if byte is None else byte) for byte in function.output)
        print(f"void f{n}(void *, void *);\nstatic const short out{n}[] = {{{expected}}};")
        print(f"static const unsigned char in{n}[] = {{{','.join(map(str, function.input))}}};")
    print("int main(void) {")
    for n in range(len(functions)):
        print(f'run("f{n}", f{n}, in{n}, sizeof in{n}, out{n}, sizeof out{n} / 2);')
    print('puts("done");\n}')


if __name__ == "__main__":
    main()
