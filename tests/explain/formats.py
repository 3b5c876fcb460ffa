"""Explains each file in all four formats, and checks that they hold one sound record.

usage: formats.py SLPC FILE...
"""

import json
import re
import shutil
import subprocess
import sys
from typing import Any

DOT = ["dot", "-Tsvg", "-Gnslimit=0.1", "-Gmclimit=0.01", "-Gsplines=false"]  # A quick layout will do.


def check_operand(operand: Any, nodes: Any) -> None:
    """The masks must lead from the sources to the scalars that the operand wants."""
    row = [lane for source in operand["sources"] for lane in nodes[source]["lanes"]]
    mask = operand["mask"] or []
    assert all(entry is None or entry < len(row) for entry in mask), f"mask {mask} is out of range"
    for lane, entry in zip(operand["lanes"], mask):
        if entry is not None and lane["line"] and row[entry]["line"]:
            assert lane["name"] == row[entry]["name"], f"mask {mask} does not give {lane['name']}"
    if operand["reorder"] and operand["reuse"]:
        merged = [None if k is None else operand["reorder"][k] for k in operand["reuse"]]
        assert merged == mask, f"the masks merge into {merged}, not {mask}"


def check_function(function: Any, text: str) -> None:
    nodes = function["nodes"]
    for seed in function["seeds"]:
        if seed["vectorized"]:
            assert nodes[seed["node"]]["emitted"], "a vectorized seed has no emitted node"
            graph = next(graph for graph in function["graphs"] if seed["node"] in graph["nodes"])
            gain = re.escape(f"{graph['scalar_cost'] - graph['vector_cost']:.15g}")
            assert re.search(rf"from #{seed['node']}, gain {gain}\s", text), "a gain is not that of the costs"
        else:
            assert seed["cause"], f"a seed of {seed['kind']} is left scalar without a cause"
            assert seed["cause"]["text"] in text, "the text omits a cause"
    for loop in function["loops"]:
        assert loop["cause"] and loop["cause"]["text"] in text, "the text omits what became of a loop"
    for verdict in function["seeds"] + function["loops"] if function["places"] else []:
        assert str(verdict["line"]) in function["places"], "a verdict names no line of C"
    emitted = sum(graph["vector_cost"] for graph in function["graphs"] if graph["emitted"])
    assert emitted == sum(expense["cost"] for expense in function["expenses"]), "the costs do not add up"
    for node in nodes:
        for operand in node["operands"]:
            check_operand(operand, nodes)
    in_graphs = sorted(node for graph in function["graphs"] for node in graph["nodes"])
    assert in_graphs == list(range(len(nodes))), "each node must be in one graph"
    chosen = sum(plan["chosen"] for plan in function["plans"])
    assert chosen == 1 or not function["seeds"], f"{chosen} plans are chosen"
    assert function["source"] and function["ir"] and function["assembly"], "a listing is empty"


def check_file(slpc: str, path: str) -> None:
    text, record, graph, page = (
        subprocess.check_output([slpc, "explain", path, f"--format={name}"]) for name in ("text", "json", "dot", "html")
    )
    for function in json.loads(record.decode())["functions"]:
        check_function(function, text.decode(errors="replace"))
    assert record in page, "the page holds another record"
    if shutil.which("dot"):
        drawn = subprocess.run(DOT, input=graph, capture_output=True, check=False)
        assert not drawn.returncode and b"Error" not in drawn.stderr, drawn.stderr.decode()


def main() -> int:
    slpc, *paths = sys.argv[1:]
    if not shutil.which("dot"):
        print("no dot on the PATH: the graphs are written but not drawn")
    failures = 0
    for path in paths:
        try:
            check_file(slpc, path)
        except (AssertionError, ValueError, subprocess.CalledProcessError) as error:
            print(f"{path}: {error}")
            failures += 1
    print(f"{len(paths)} files, {failures} failed")
    return 1 if failures or not paths else 0


if __name__ == "__main__":
    sys.exit(main())
