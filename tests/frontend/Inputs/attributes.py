"""Checks that docs/ir.md has the rows of frontend/attributes.c, and that slpc does as they say."""

import ast
import re
import subprocess
import sys
from pathlib import Path

PLACES = {
    "ON_GLOBAL": "global",
    "ON_PARAMETER": "parameter",
    "ON_FUNCTION": "function",
    "IN_FEATURES": "feature",
    "ON_MODULE": "module",
}
STRINGS = r'((?:\s*"(?:[^"\\]|\\.)*")+)'


def read_rules(source):
    for place, fate, *texts in re.findall(rf"{{(\w+), FATE_(\w+),{STRINGS},{STRINGS}", source):
        names, reason = (ast.literal_eval(f"({text})") for text in texts)
        names = re.findall(r'"[^"]+"|\S+', names)
        yield PLACES[place], fate.lower().replace("_", " "), names, reason


def as_row(place, fate, names, reason):
    words = " ".join(f"`{name}`" for name in names)
    reason = re.sub(r"\B'(.+?)'", r"`\1`", reason)
    return f"| {place} | {words} | {fate} | {reason} |"


def program(place, name):
    value = '="true"' if name.startswith('"') else ' "large"' * (name in ("code_model", "partition"))
    return {
        "global": f"@g = global i8 0, {name}{value}",
        "parameter": f"define void @f(ptr {name}) {{ ret void }}",
        "function": f"define void @f() {name}{value} {{ ret void }}",
        "feature": f'define void @f() "target-features"="+cx8,{name}" {{ ret void }}',
        "module": f"!llvm.module.flags = !{{!0}}\n!0 = !{{i32 1, !{name}, i32 4}}",
    }[place]


def observe(place, name):
    """The fates that fit what slpc does with the name."""
    text = program(place, name)
    ir, code = (
        subprocess.run(["slpc", emit, "-"], input=text, capture_output=True, text=True, check=False)
        for emit in ("--emit=ir", "--emit=asm")
    )
    if code.stderr and name not in code.stderr.splitlines()[0]:
        return set()
    if ir.returncode:
        return {"refused"}
    if code.returncode:
        return {"no code"}
    if code.stderr:
        return {"warned"}
    return {"honoured", "passed on"} if name in ir.stdout else {"honoured", "dropped"}


def main():
    root = Path(sys.argv[1])
    rules = list(read_rules((root / "frontend/attributes.c").read_text()))
    page = (root / "docs/ir.md").read_text()
    rows = re.findall(rf"^\| (?:{'|'.join(PLACES.values())}) \|.*", page, re.MULTILINE)
    wanted = [as_row(*rule) for rule in rules]
    if rows != wanted:
        print("docs/ir.md should have these rows:", *wanted, sep="\n")

    count = 0
    for place, fate, names, _ in rules:
        if fate == "honoured" and place in ("global", "parameter"):
            continue  # These have a syntax of their own, and tests of their own.
        for name in names:
            count += 1
            if fate not in observe(place, name):
                print(f"{name} on a {place} is not {fate}")
    print(f"{count} names")


main()
