"""Explains C files, and checks that each verdict names a line of C and no invented value, and that
the costs add up.

usage: verdicts.py SLPC [OPTION...] FILE...
"""

import json
import re
import subprocess
import sys
from collections.abc import Iterator
from typing import Any

NAME = re.compile(r"%([\w.]*\w)")


def words_in(record: Any) -> Iterator[str]:
    if isinstance(record, str):
        yield record
    elif isinstance(record, (list, dict)):
        for member in record.values() if isinstance(record, dict) else record:
            yield from words_in(member)


def check_names(function: Any, c_text: str) -> None:
    """A name is that of a value of the input, or of a pointer in C."""
    known = set(NAME.findall("\n".join(function["source"]))) | set(re.findall(r"\w+", c_text))
    for words in words_in([function[part] for part in ("seeds", "loops", "nodes", "preparations", "rewrites")]):
        for name in NAME.findall(words):
            assert name in known, f"%{name} is not in the input: {words}"


def check_costs(function: Any) -> None:
    for graph in function["graphs"]:
        nodes = [function["nodes"][index] for index in graph["nodes"]]
        scalar = sum(node["scalar_cost"] for node in nodes)
        vector = sum(node["vector_cost"] + node["extract_cost"] for node in nodes)
        vector += sum(operand["cost"] for node in nodes for operand in node["operands"])
        assert (scalar, vector) == (graph["scalar_cost"], graph["vector_cost"]), "a total is not the sum of its nodes"

        for seed in function["seeds"]:
            if seed["node"] in graph["nodes"]:
                assert seed["gain"] == scalar - vector, f"the gain {seed['gain']} is not {scalar} - {vector}"
                quoted = re.findall(r"\(gain (\S+)\)", (seed["cause"] or {}).get("text", ""))
                assert all(float(gain) == seed["gain"] for gain in quoted), "a cause quotes another gain"


def check_verdicts(function: Any) -> None:
    for verdict in function["seeds"] + function["loops"]:
        assert function["places"].get(str(verdict["line"])), f"line {verdict['line']} has no line of C"
        if not verdict["vectorized"]:
            assert verdict["cause"]["id"], "a cause has no id"


def main() -> int:
    slpc, *words = sys.argv[1:]
    options = [word for word in words if word.startswith("--")]
    paths = [word for word in words if word not in options]
    verdicts = failures = 0
    for path in paths:
        record = json.loads(subprocess.check_output([slpc, "explain", path, "--format=json", *options]))
        c_text = "\n".join(words_in(record["c_files"]))
        for function in record["functions"]:
            verdicts += len(function["seeds"]) + len(function["loops"])
            try:
                check_verdicts(function)
                check_names(function, c_text)
                check_costs(function)
            except AssertionError as error:
                print(f"{path}: {function['name']}: {error}")
                failures += 1
    print(f"{len(paths)} files, {verdicts} verdicts, {failures} functions failed")
    return 1 if failures or not verdicts else 0


if __name__ == "__main__":
    sys.exit(main())
