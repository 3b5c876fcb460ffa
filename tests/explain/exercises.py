"""Grades the answer to each exercise of the tutorial, and the ways to cheat at it.

usage: exercises.py SLPC
"""

import re
import subprocess
import sys
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
EXERCISES = sorted((ROOT / "examples" / "exercises").iterdir())
CHAPTERS = re.split(r"^## \d+\. ", (ROOT / "docs" / "tutorial.md").read_text(), flags=re.MULTILINE)[1:]
SLPC = sys.argv.pop(1)
WRONG, FALLS_SHORT = 3, 4


def hand_in(path: Path) -> str:
    """IR is handed in as it is, and C as slpc compiles it."""
    if path.suffix == ".c":
        return subprocess.check_output([SLPC, path, "--emit=ir"], text=True)
    return path.read_text()


def answer_to(exercise: Path) -> str:
    return hand_in(ROOT / "examples" / "answers" / exercise.name)


def widen(answer: str) -> str:
    """The same function, but all that it loads or stores as a vector passes through wider lanes."""

    def detour(source: str, result: str, lanes: str, kind: str) -> str:
        bits = 32 if kind == "float" else int(kind[1:])
        given, narrow, wide = (f"<{lanes} x {each}>" for each in (kind, f"i{bits}", f"i{max(2 * bits, 32)}"))
        return f"""{result}.bits = bitcast {given} {source} to {narrow}
            {result}.wide = zext {narrow} {result}.bits to {wide}
            {result}.narrow = trunc {wide} {result}.wide to {narrow}
            {result} = bitcast {narrow} {result}.narrow to {given}\n"""

    def after_load(load: re.Match[str]) -> str:
        name, instruction, lanes, kind = load.groups()
        return f"{name}.loaded = {instruction}\n" + detour(f"{name}.loaded", name, lanes, kind)

    def before_store(store: re.Match[str]) -> str:
        lanes, kind, name = store.groups()
        return detour(name, f"{name}.stored", lanes, kind) + f"{store[0]}.stored"

    answer = re.sub(r"(%[\w.]+) = (load <(\d+) x (\w+)>.*)", after_load, answer)
    return re.sub(r"store <(\d+) x (\w+)> (%[\w.]+)", before_store, answer)


class ExerciseTest(unittest.TestCase):
    def expect(self, exercise: Path, attempt: str, statuses: list[int], *lines: str) -> None:
        with self.subTest(exercise.name):
            done = subprocess.run([SLPC, "grade", exercise, "-"], input=attempt, capture_output=True, text=True)
            self.assertIn(done.returncode, statuses, done.stdout + done.stderr)
            for line in lines:
                self.assertIn(line, done.stdout)

    def test_the_answer_passes(self) -> None:
        for exercise in EXERCISES:
            self.expect(exercise, answer_to(exercise), [0], "ok    proved")

    def test_the_exercise_as_it_is_handed_out_fails(self) -> None:
        for exercise in EXERCISES:
            self.expect(exercise, hand_in(exercise), [WRONG, FALLS_SHORT])

    def test_the_scalar_file_fails(self) -> None:
        for exercise in EXERCISES:
            scalar = subprocess.check_output(
                [SLPC, ROOT / "examples" / exercise.name, "--no-slp", "--emit=ir"], text=True
            )
            self.expect(exercise, scalar, [FALLS_SHORT], "ok    proved")

    def test_an_empty_file_fails(self) -> None:
        for exercise in EXERCISES:
            self.expect(exercise, "", [FALLS_SHORT], "does not define")

    def test_lanes_that_are_too_wide_fail(self) -> None:
        for exercise in EXERCISES:
            wide = widen(answer_to(exercise))
            self.expect(exercise, wide, [FALLS_SHORT], "ok    proved", "FAIL  bits in the widest lane")

    def test_each_chapter_has_an_exercise_and_ends_with_a_function_that_exists(self) -> None:
        self.assertEqual(len(CHAPTERS), len(EXERCISES))
        for chapter, exercise in zip(CHAPTERS, EXERCISES):
            with self.subTest(exercise.name):
                self.assertRegex(chapter, rf"\*\*Exercise\.\*\*[^*]*exercises/{exercise.name}")
                ending = re.split(r"^## ", chapter, flags=re.MULTILINE)[0].strip().split("\n\n")[-1]
                readings = re.findall(r"`(\w+)`\s+in\s+`([\w/.]+)`", ending)
                self.assertTrue(ending.startswith("**Read**") and readings)
                for function, path in readings:
                    self.assertTrue(re.search(rf"\n\w.*\b{function}\(", (ROOT / path).read_text()), function)


if __name__ == "__main__":
    unittest.main()
