"""Prints random functions that strain the register allocator, for `slpc check` to run.

They keep more variables alive than there are registers, across calls, divisions, switches and
jumps in all directions, loops with several entries included. Fuel makes each one end.
"""

import random
import sys
from itertools import count

TYPES = ("i32", "i64", "i8", "double", "<4 x i32>", "<8 x i32>")
HELPER = """define internal i64 @helper(i64 %a, i64 %b, i64 %c, i64 %d, i64 %e, i64 %f, i64 %g) {
%x = sub i64 %a, %g
%y = mul i64 %x, %d
%z = xor i64 %y, %c
ret i64 %z
}"""


class Function:
    def __init__(self, rng: random.Random) -> None:
        self.rng, self.names = rng, count()
        kinds = ["i64", *rng.sample(TYPES, rng.randint(1, 4))]
        self.types = kinds + rng.choices(kinds, k=rng.choice([3, 12, 25, 50]))

    def value(self, text: str) -> str:
        name = f"%t{next(self.names)}"
        print(f"{name} = {text}")
        return name

    def read(self, t: str) -> str:
        index = self.rng.choice([i for i, own in enumerate(self.types) if own == t])
        return self.value(f"load {t}, ptr %v{index}")

    def compute(self, t: str) -> str:
        x, y, pick = self.read(t), self.read(t), self.rng.randrange(10)
        if pick < 2:
            return x
        if t == "double":
            fused = f"call double @llvm.fma.f64(double {x}, double 0.25, double {y})"
            return self.value(fused if pick < 6 else f"fsub double {x}, {y}")
        if t == "i64" and pick == 2:
            args = ", ".join(f"i64 {self.read(t)}" for _ in range(7))
            return self.value(f"call i64 @helper({args})")
        if t[0] == "i" and pick == 3:
            return self.value(f"urem {t} {x}, {self.value(f'or {t} {y}, 1')}")
        if t[0] == "i" and pick == 4:
            return self.value(f"call {t} @llvm.fshl.{t}({t} {x}, {t} {x}, {t} {y})")
        if pick == 5:
            return self.value(f"select i1 {self.test()}, {t} {x}, {t} {y}")
        if pick == 6:
            number = self.rng.randrange(100)
            y = str(number) if t[0] == "i" else f"splat (i32 {number})"
        return self.value(f"{self.rng.choice(['add', 'sub', 'xor', 'mul'])} {t} {x}, {y}")

    def test(self) -> str:
        return self.value(f"icmp slt i64 {self.read('i64')}, {self.read('i64')}")

    def block(self, number: int, total: int) -> None:
        print(f"b{number}:")
        indices = self.rng.choices(range(len(self.types)), k=self.rng.choice([0, 2, 6, 20]))
        for index, result in [(i, self.compute(self.types[i])) for i in indices]:
            print(f"store {self.types[index]} {result}, ptr %v{index}")
        ahead = [f"label %b{self.rng.randint(number + 1, total)}" for _ in range(6)]
        follows, pick = f"label %b{number + 1}", self.rng.randrange(5)
        if pick < 2:
            fuel = self.value(f"sub i32 {self.value('load i32, ptr %fuel')}, 1")
            print(f"store i32 {fuel}, ptr %fuel")
            again = f"label %b{self.rng.randint(max(number - 3, 0), number)}"
            print(f"br i1 {self.value(f'icmp sgt i32 {fuel}, 0')}, {again}, {follows}")
        elif pick == 2:
            key = self.value(f"and i64 {self.read('i64')}, 7")
            cases = " ".join(f"i64 {i}, {label}" for i, label in enumerate(ahead))
            print(f"switch i64 {key}, {follows} [{cases}]")
        else:
            both = self.value(f"{self.rng.choice(['and', 'or'])} i1 {self.test()}, {self.test()}")
            print(f"br i1 {both}, {follows}, {ahead[0]}")

    def define(self, name: str) -> None:
        print(f"define void @{name}(ptr %data) {{\n%fuel = alloca i32\nstore i32 12, ptr %fuel")
        for i, t in enumerate(self.types):
            print(f"%v{i} = alloca {t}\n%at{i} = getelementptr <8 x i32>, ptr %data, i64 {i}")
            print(f"store {t} {self.value(f'load {t}, ptr %at{i}, align 1')}, ptr %v{i}")
        print("br label %b0")
        total = self.rng.randint(1, 12)
        for number in range(total):
            self.block(number, total)
        print(f"b{total}:")
        for i, t in enumerate(self.types):
            print(f"store {t} {self.value(f'load {t}, ptr %v{i}')}, ptr %at{i}, align 1")
        print("ret void\n}")


print(HELPER)
for seed in range(int(sys.argv[1]), int(sys.argv[1]) + int(sys.argv[2])):
    Function(random.Random(seed)).define(f"tangle{seed}")
