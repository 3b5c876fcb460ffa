"""Compiles transposes, which include interleaves and their inverses, and counts their shuffles."""

import re
import subprocess

# lane, rows, columns, whether the source is memory, the most shuffles allowed
CASES = [
    ("float", 8, 8, False, 24),
    ("float", 8, 8, True, 16),
    ("double", 4, 4, True, 4),
    ("float", 4, 4, False, 4),
    ("i16", 8, 8, False, 16),
    ("i16", 8, 8, True, 12),
    ("i16", 16, 16, False, 64),
    ("float", 8, 2, True, 2),
    ("float", 8, 3, False, 6),
    ("float", 3, 8, False, 3),
    ("i8", 32, 4, True, 12),
    ("i8", 4, 32, False, 12),
    ("i16", 2, 16, False, 4),
]
SHUFFLE = re.compile(r"^\s+v(p?unpck|p?shuf|perm|palignr|pack|extract|insert\w+ \$\d+, %)", re.M)


def count_shuffles(lane: str, rows: int, columns: int, in_memory: bool) -> int:
    vector = f"<{rows * columns} x {lane}>"
    mask = ", ".join(f"i32 {r * columns + c}" for c in range(columns) for r in range(rows))
    add = "add" if lane[0] == "i" else "fadd"
    source = f"""define void @f(ptr %p, ptr %q) {{
        %loaded = load {vector}, ptr %p
        %computed = {add} {vector} %loaded, splat ({lane} 1)
        %t = shufflevector {vector} {"%loaded" if in_memory else "%computed"}, {vector} poison,
                           <{rows * columns} x i32> <{mask}>
        %used = {add} {vector} %t, splat ({lane} 2)
        store {vector} %used, ptr %q
        ret void
    }}"""
    return len(SHUFFLE.findall(subprocess.check_output(["slpc", "--no-slp", "-"], input=source, text=True)))


def main() -> None:
    for lane, rows, columns, in_memory, most in CASES:
        count = count_shuffles(lane, rows, columns, in_memory)
        assert 0 < count <= most, f"{rows} x {columns} {lane} takes {count} shuffles"


if __name__ == "__main__":
    main()
