#!/usr/bin/env python3
"""Prints a 512-bit reduction ladder for each operation, lane width and form, with FileCheck lines.

Each must take one step on ymm registers and the rest on xmm, with the instruction in the table.
"""

import itertools
from collections.abc import Iterator

# The operation or the predicate of its compare; the identity; the steps for 32 and for 64 bits.
OPERATIONS = [
    ("add", "0", "vpaddd", "vpaddq"),
    ("mul", "1", "vpmulld", "vpsllq"),
    ("and", "-1", "vpand", "vpand"),
    ("or", "0", "vpor", "vpor"),
    ("xor", "0", "vpxor", "vpxor"),
    ("icmp sgt", "LEAST", "vpmaxsd", "vpcmpgtq"),
    ("icmp slt", "MOST", "vpminsd", "vpcmpgtq"),
    ("icmp ugt", "0", "vpmaxud", "vpcmpgtq"),
    ("icmp ult", "-1", "vpminud", "vpcmpgtq"),
    ("fadd", "-0.0", "vaddps", "vaddpd"),
    ("fmul", "1.0", "vmulps", "vmulpd"),
    ("fcmp ogt", "0xFFF0000000000000", "vmaxps", "vmaxpd"),
    ("fcmp olt", "0x7FF0000000000000", "vminps", "vminpd"),
]


def shuffle(name: str, vector: str, source: str, mask: list[int]) -> str:
    entries = ", ".join(f"i32 {entry}" for entry in mask)
    return f"%{name} = shufflevector {vector} {source}, {vector} poison, <{len(mask)} x i32> <{entries}>"


def ladder(op: str, lane: str, lanes: int, shrinks: bool) -> Iterator[str]:
    value, half = "%start", lanes // 2
    while half:
        vector = f"<{lanes} x {lane}>"
        if shrinks:
            yield shuffle(f"low{half}", vector, value, list(range(half)))
            yield shuffle(f"high{half}", vector, value, list(range(half, lanes)))
            value, lanes = f"%low{half}", half
        else:
            yield shuffle(f"high{half}", vector, value, [i ^ half for i in range(lanes)])
        vector = f"<{lanes} x {lane}>"
        if "cmp" in op:
            yield f"%test{half} = {op} {vector} {value}, %high{half}"
            yield f"%step{half} = select <{lanes} x i1> %test{half}, {vector} {value}, {vector} %high{half}"
        else:
            yield f"%step{half} = {op} {vector} {value}, %high{half}"
        value, half = f"%step{half}", half // 2
    yield f"%total = extractelement <{lanes} x {lane}> {value}, i32 0"


def main() -> None:
    forms = itertools.product(OPERATIONS, (32, 64), (False, True), (False, True))
    for (op, identity, *steps), bits, shrinks, masked in forms:
        lane = {32: "float", 64: "double"}[bits] if op[0] == "f" else f"i{bits}"
        lanes = 512 // bits
        vector = f"<{lanes} x {lane}>"
        least = -(1 << bits - 1)
        identity = {"LEAST": str(least), "MOST": str(~least)}.get(identity, identity)
        name = f"{op.split()[-1]}_{lane}{'_shrinking' * shrinks}{'_masked' * masked}"
        step = steps[bits == 64]
        print(f"; CHECK-LABEL: {{{{^}}}}{name}:")
        print(f"; CHECK: {step} {{{{.*}}}}%ymm")
        print("; CHECK: vextract{{[fi]128 .*}}\n; CHECK-NOT: %ymm")
        print(f"; CHECK: {step} {{{{.*}}}}%xmm\n; CHECK-NOT: %ymm\n; CHECK: ret")
        print(f"define {lane} @{name}({vector} %x, i{lanes} %bits) {{")
        print(f"  %mask = bitcast i{lanes} %bits to <{lanes} x i1>")
        condition = f"<{lanes} x i1> %mask" if masked else "i1 true"
        print(f"  %start = select {condition}, {vector} %x, {vector} splat ({lane} {identity})")
        print(*(f"  {line}" for line in ladder(op, lane, lanes, shrinks)), sep="\n")
        print(f"  ret {lane} %total\n}}\n")


if __name__ == "__main__":
    main()
