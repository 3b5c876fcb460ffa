"""Each limit from both sides: input at it compiles, and input past it gets an error that names it."""

import resource
import subprocess
import sys
from collections.abc import Callable

MEMORY = 512 << 20


def function(body: str) -> str:
    return f"define void @f(ptr %p, ptr %q) {{\n{body}\n  ret void\n}}\n"


def copy(type_name: str) -> str:
    return function(f"%x = load {type_name}, ptr %p\nstore {type_name} %x, ptr %q")


def chain_of_types(depth: int) -> str:
    types = "".join(f"%t{i + 1} = type {{ %t{i} }}\n" for i in range(1, depth))
    return f"%t1 = type {{ i8 }}\n{types}@g = global %t{depth} zeroinitializer"


def nested_constant(depth: int) -> str:
    return "@g = global i64 " + "add (i64 1, i64 " * depth + "1" + ")" * depth


LIMITS: list[tuple[int, str, Callable[[int], str]]] = [
    (256, "levels of nesting", lambda n: "@g = global " + "[1 x " * n + "i8" + "]" * n + " zeroinitializer"),
    (256, "levels of nesting", chain_of_types),
    (256, "levels of nesting", nested_constant),
    (1024, "lanes", lambda n: copy(f"<{n} x i8>")),
    (1024, "bits", lambda n: copy(f"i{n}")),
    (4096, "members", lambda n: copy(f"[{n} x i8]")),
    (1 << 40, "bytes in an object", lambda n: f"@g = global [{n} x i8] zeroinitializer"),
    (1 << 30, "bytes in a function's stack", lambda n: function(f"%a = alloca [{n} x i8]\nstore ptr %a, ptr %p")),
]


def cap_memory() -> None:
    resource.setrlimit(resource.RLIMIT_STACK, (1 << 20, 1 << 20))
    if "--no-cap" not in sys.argv:
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))


def expect(text: str, error: str = "") -> None:
    done = subprocess.run(["slpc", "-"], input=text, text=True, capture_output=True, preexec_fn=cap_memory)
    assert done.returncode == bool(error) and error in done.stderr, (text[:200], done.returncode, done.stderr)


for limit, unit, make in LIMITS:
    expect(make(limit))
    expect(make(limit + 1), f"past the limit of {limit} {unit}")
    if unit == "levels of nesting":
        expect(make(50_000), f"past the limit of {limit} {unit}")
expect(f"@g = global i8 0, align {1 << 28}")
expect(f"@g = global i8 0, align {1 << 29}", f"past the limit of {1 << 28} bytes of alignment")
expect(f"@g = global [{1 << 40} x [{1 << 40} x i8]] zeroinitializer", "bytes in an object")

# A type whose tree is exponential in its text.
doubling = "%t0 = type {}\n" + "".join(f"%t{i + 1} = type {{ %t{i}, %t{i} }}\n" for i in range(100))
expect(doubling + "@g = global %t100 zeroinitializer")
expect(doubling + copy("%t100"), "members")

# What has no limit takes no stack.
adds = "".join(f"%x{i + 1} = mul i32 %x{i}, %x{i}\n" for i in range(30_000))
expect(function(f"%x0 = load i32, ptr %p\n{adds}store i32 %x30000, ptr %q"))
expect(function("".join(f"store volatile i8 0, ptr %p\nbr label %b{i}\nb{i}:\n" for i in range(30_000))))
