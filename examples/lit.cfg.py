# mypy: disable-error-code="name-defined"
# ruff: noqa: F821
"""Each example is a test too, under the rules of tests/: `tests/lit examples`."""

from pathlib import Path

examples = Path(__file__).resolve().parent
lit_config.load_config(config, str(examples.parent / "tests" / "lit.cfg.py"))
config.name = "examples"
config.test_source_root = str(examples)
config.test_exec_root += "-examples"
config.excludes = ["answers", "exercises"]  # tests/explain/exercises.test grades those.
