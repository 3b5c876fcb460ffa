"""The benchmark kernels, and the scalar IR that slpc gets for each."""

import subprocess
from pathlib import Path

BENCH = Path(__file__).resolve().parent
KERNELS = sorted(path for path in BENCH.glob("*/*.c") if path.parent.name != "tools")


def output(*command: object, stdin: str = "") -> str:
    return subprocess.run(list(map(str, command)), input=stdin, stdout=subprocess.PIPE, text=True, check=True).stdout


def scalar_ir(kernel: Path) -> str:
    unroll = ["--unroll=none"] if "loop" in kernel.parent.name else []
    return output(BENCH / "tools" / "race", "--ir", *unroll, kernel)
