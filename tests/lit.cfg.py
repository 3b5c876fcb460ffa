# mypy: disable-error-code="name-defined, import-not-found"
# ruff: noqa: F821
"""Tells lit where the tests and their tools are. lit itself defines `config` and `lit_config`."""

import os
import re
import shutil
from pathlib import Path

import lit.formats

tests = Path(__file__).resolve().parent
slpc = Path(os.environ.get("SLPC", tests.parent / "build" / "slpc")).resolve()
if not slpc.is_file():
    lit_config.fatal(f"{slpc} is not built; set SLPC if it is elsewhere")

config.name = "slpc"
config.test_format = lit.formats.ShTest(execute_external=True)
config.suffixes = [".ir", ".test"]
config.excludes = ["Inputs", "unit"]
config.test_source_root = str(tests)
config.test_exec_root = str(slpc.parent / "lit")

# Debian and Ubuntu keep the plain names of LLVM's tools in a folder for each version.
llvms = sorted(Path("/usr/lib").glob("llvm-*/bin"), key=lambda p: -int(re.sub(r"\D", "", str(p))))
path = os.pathsep.join(map(str, [slpc.parent, slpc.parent / "tests", *llvms, os.environ["PATH"]]))
config.environment.update(PATH=path, SLPC_VERIFY="1", CC=os.environ.get("CC", "cc"))
for name in ("HOME", "ASAN_OPTIONS", "UBSAN_OPTIONS"):
    if name in os.environ:
        config.environment[name] = os.environ[name]
for tool in ("FileCheck", "not", "split-file"):
    if not shutil.which(tool, path=path):
        lit_config.fatal(f"LLVM's {tool} is not installed; scripts/test installs it")

compilers = ("clang", "clang-14", "clang-22", "opt-22", "llc-22")
for tool in (*compilers, "z3", "dot", "chromium", "make", "cmake", "pkg-config"):
    if shutil.which(tool, path=path):
        config.available_features.add(tool)
cpu = Path("/proc/cpuinfo")
if cpu.exists() and {"avx2", "fma", "bmi2"} <= set(cpu.read_text().split()):
    config.available_features.add("avx2")
if all(Path("/usr/include", name).exists() for name in ("cglm", "stb", "xxhash.h")):
    config.available_features.add("bench-libraries")
if b"__asan_init" in slpc.read_bytes():
    config.available_features.add("asan")

config.substitutions += [
    ("%cc", config.environment["CC"]),
    ("%drive", f"{tests / 'drive'} %s %t"),
    ("%install", f"meson install -C {slpc.parent} --no-rebuild --quiet --destdir"),
    ("%root", str(tests.parent)),
    ("%no-cap-under-asan", "--no-cap" if "asan" in config.available_features else ""),
]
