"""Builds IR into shared objects, with LLVM and with slpc, and runs them through driver.c."""

import functools
import hashlib
import math
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterable
from pathlib import Path

import irtext

HERE = Path(__file__).resolve().parent
SLPC = os.path.abspath(os.environ.get("SLPC", "build/slpc"))
TARGET = ["-mtriple=x86_64-linux-gnu", "-mcpu=x86-64-v3"]
LLC = ["llc-22", *TARGET, "-relocation-model=pic"]
CAPS = ["prlimit", f"--data={2 << 30}", f"--fsize={256 << 20}", "--core=0"]
SOURCES = b"".join((HERE / name).read_bytes() for name in ("driver.c", "irtext.py", "native.py"))
CACHE = Path(tempfile.gettempdir()) / f"slpc-bench-{hashlib.sha1(SOURCES).hexdigest()[:8]}"


class Failed(Exception):
    """A command failed; `status` is its exit status, negative for a signal."""

    def __init__(self, message: str, status: int = 2):
        super().__init__(message)
        self.status = status


def run(*command: object, stdin: str = "", timeout: int = 60) -> str:
    """Returns what a command prints. It runs under caps, since the code under test may run away."""
    words = [str(word) for word in command]
    tool = Path(words[0]).name
    if not shutil.which(words[0]):
        raise SystemExit(f"{words[0]} not found: see docs/performance.md")
    with tempfile.TemporaryFile("w+", errors="replace") as out, tempfile.TemporaryFile("w+", errors="replace") as err:
        try:
            capped = [*CAPS, f"--cpu={timeout}", *words]
            done = subprocess.run(capped, input=stdin, stdout=out, stderr=err, text=True, timeout=timeout)
        except subprocess.TimeoutExpired:
            raise Failed(f"{tool}: no answer in {timeout} s") from None
        out.seek(0), err.seek(0)
        printed, complaint = out.read(), err.read(1 << 16)
    if done.returncode:
        said = (complaint or printed).strip().splitlines() or [f"exit {done.returncode}"]
        first = next((line for line in said if "rror" in line), said[0])
        raise Failed(first if tool == "driver" else f"{tool}: {first}", done.returncode)
    return printed


def slot(*key: object) -> Path:
    """Where the cache keeps what `key` determines."""
    CACHE.mkdir(exist_ok=True)
    return CACHE / hashlib.sha1(repr(key).encode()).hexdigest()


def keep(path: Path, *command: object, stdin: str = "") -> Path:
    """Runs `command -o path` unless the path is there."""
    if not path.exists():
        with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
            run(*command, "-o", f"{scratch}/out", stdin=stdin, timeout=300)
            os.replace(f"{scratch}/out", path)
    return path


def filtered(text: str, *command: object) -> str:
    return keep(slot(text, command), *command, stdin=text).read_text()


@functools.cache
def libgcc() -> str:
    return run("gcc", "-print-libgcc-file-name").strip()


def link(objects: Path, library: Path) -> Path:
    return keep(library, "ld", "-shared", "-Bsymbolic", "-z", "text", objects, libgcc())


def from_assembly(assembly: str, library: Path) -> Path:
    CACHE.mkdir(exist_ok=True)
    return link(keep(library.with_suffix(".o"), "as", stdin=assembly), library)


def from_ir(module: str, library: Path, level: str = "-O0") -> Path:
    CACHE.mkdir(exist_ok=True)
    module = re.sub(r'"(target-cpu|target-features|tune-cpu)"="[^"]*"', "nofree", module)
    return link(keep(library.with_suffix(".o"), *LLC, level, "-filetype=obj", stdin=module), library)


def from_slpc(path: Path, scratch: Path, ways: Iterable[str]) -> list[Path]:
    """Compiles with slpc in each way: `vector` and `scalar` assembly, or vector `ir`."""
    built = []
    for way in ways:
        option = {"vector": [], "scalar": ["--no-slp"], "ir": ["--emit=ir"]}[way]
        text = run(SLPC, *option, path, timeout=20)
        if way == "ir":  # lane by lane, since llc gets some vector IR wrong even at -O0
            text = run("opt-22", "-S", "-passes=scalarizer<load-store>", stdin=text)
        built.append((from_ir if way == "ir" else from_assembly)(text, scratch / f"{way}.so"))
    return built


class Reference:
    """A module as `llc -O0` compiles it: the judge of what each function must do."""

    def __init__(self, text: str):
        self.text = filtered(text, "opt-22", "-S", "-passes=verify")
        self.functions = [f for f in irtext.functions(self.text) if f.callable()]
        self.flags = irtext.flags(self.text)
        self.libraries: list[Path] = []
        self.globals = ""

    def build(self) -> None:
        thunks = "".join(function.thunk() for function in self.functions)
        first, second = (irtext.settle(self.text, value) for value in (0, 1))
        first = re.sub(r"= load (?!volatile|atomic)", "= load volatile ", first)  # touch all it may
        first = irtext.watch_poison(first).replace("\nattributes #", "\n;") + thunks
        second = second.replace("\nattributes #", "\n;")
        self.libraries = [from_ir(first, slot(first).with_suffix(".so"))]
        if irtext.settle(self.text, 0) != self.text:
            self.libraries.append(from_ir(second, slot(second).with_suffix(".so")))
            self.flags += "u"
        rows = [row.split() for row in run("nm", "-DS", self.libraries[0]).splitlines()]
        variables = re.findall(r"^@([\w.$]+) = [^\n]*\bglobal\b", self.text, re.M)
        sizes = {row[3]: int(row[1], 16) for row in rows if len(row) == 4}
        self.globals = ",".join(f"{name}:{sizes[name]}" for name in variables if name in sizes)

    def drive(self, mode: str, function: irtext.Function, libraries: list[Path]) -> str:
        driver = slot().with_name("driver")
        keep(driver, "gcc", "-O2", HERE / "driver.c", "-Wl,--no-as-needed", "-lm", "-ldl")
        spec = [function.name, function.arguments(), function.alignment(), self.flags, self.globals]
        return run(driver, mode, *spec, *libraries)

    def check(self, function: irtext.Function, libraries: list[Path]) -> int:
        """Returns how many inputs were compared; raises Failed at the first difference."""
        if not self.libraries:
            self.build()
        return int(self.drive("check", function, self.libraries + libraries).split()[-1])

    def time(self, function: irtext.Function, libraries: list[Path], count: int) -> list[float]:
        """Nanoseconds per call for each library, with `count` for each integer argument."""
        text = "".join(function.thunk(f".{k}") for k in range(len(libraries) + 1))
        text += f"define void @{function.name}() {{\n  ret void\n}}\n"
        empty = from_ir(text, slot(text).with_suffix(".so"), "-O2")
        return [float(word) for word in self.drive(f"time={count}", function, [empty, *libraries]).split()][1:]


def geomean(values: Iterable[float]) -> float:
    logs = [math.log(value) for value in values]
    return math.exp(sum(logs) / len(logs)) if logs else 0.0
