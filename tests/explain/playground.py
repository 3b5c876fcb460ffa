"""Uses the playground in a browser, as a student would. `scripts/playground --test` runs this.

usage: playground.py SLPC PLAYGROUND.html
"""

import json
import subprocess
import sys
from pathlib import Path

from browser import BrowserTest, run_tests

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
PAGE = 'document.querySelector("iframe").contentDocument'
SUM = """define <4 x i32> @mine(<4 x i32> %x) {
  %twice = add <4 x i32> %x, %x
  ret <4 x i32> %twice
}
"""


class PlaygroundTest(BrowserTest):
    slpc: str
    url: str

    def open(self, example: str = "") -> None:
        self.visit(f"{self.url}#example={example}")
        self.await_status("ready")

    def await_status(self, status: str) -> None:
        self.browser.wait(f'byId("status").textContent === {json.dumps(status)}')

    def text(self, selector: str) -> str:
        return self.browser.texts(selector)[0]

    def sentence(self) -> str:
        return str(self.browser.evaluate(f'{PAGE}.getElementById("sentence").textContent'))

    def edit(self, text: str, status: str = "ready") -> None:
        self.browser.fill(".cm-content", text)
        self.browser.wait(f"new URLSearchParams(location.hash).get('text') === {json.dumps(text)}")
        self.await_status(status)

    def choose(self, example: str) -> None:
        self.browser.evaluate(f"""byId("listing").textContent = ""; byId("example").value = "{example}";
            byId("example").dispatchEvent(new Event("change"))""")
        self.browser.wait('byId("listing").textContent')

    def native(self, *words: str | Path) -> str:
        return subprocess.check_output([self.slpc, *words], text=True)

    def test_the_assembly_of_every_example_is_the_native_one(self) -> None:
        self.open()
        paths = sorted(EXAMPLES.glob("*.ir"))
        self.assertEqual(len(self.browser.texts("[label=Examples] option")), len(paths))
        for path in paths:
            self.choose(path.name)
            self.assertEqual(self.text("#listing"), self.native(path), path.name)

    def test_an_edit_is_explained(self) -> None:
        self.open()
        self.assertIn("1 of 1 seed vectorized", self.sentence())
        self.edit(SUM)
        self.assertIn("@mine", self.sentence())
        self.assertIn("vpaddd", self.text("#listing"))

    def test_a_lit_lane_lights_its_line_in_the_editor(self) -> None:
        self.open("01-first-pack.ir")
        self.browser.evaluate(f"""[...{PAGE}.querySelectorAll(".lane")].find((lane) => lane.textContent === "%a2")
            .dispatchEvent(new Event("pointerover", {{ bubbles: true }}))""")
        self.assertRegex(self.text(".cm-line.lit"), "^ *%a2 = load")

    def test_an_error_is_shown_in_place_until_it_is_mended(self) -> None:
        self.open()
        self.edit(SUM.replace("%x, %x", "%x, %y"), "not compiled")
        self.assertRegex(self.text("#messages"), r"^input.ir:2:30: error: .*%y")
        self.assertEqual(self.browser.texts(".cm-lintRange-error"), ["%y"])
        self.edit(SUM)
        self.assertEqual((self.text("#messages"), self.browser.texts(".cm-lintRange-error, .stale")), ("", []))

    def test_a_switch_changes_the_code_by_the_cost_that_it_shows(self) -> None:
        self.open("13-narrowing.ir")
        saved = float(next(label for label in self.browser.texts("#techniques label") if "idioms" in label)[6:])
        before = float(self.text("#cycles").split()[0])
        self.assertGreater(saved, 0)

        self.browser.point("#techniques label", "idioms", click=True)
        self.await_status("ready")
        self.assertEqual(self.text("#listing"), self.native(EXAMPLES / "13-narrowing.ir", "--disable=idioms"))
        self.assertAlmostEqual(float(self.text("#cycles").split()[0]), before + saved)

        self.browser.point("#textbook", click=True)
        self.await_status("ready")
        self.assertEqual(self.text("#listing"), self.native(EXAMPLES / "13-narrowing.ir", "--textbook"))

    def test_a_mask_is_explained(self) -> None:
        self.open()
        self.browser.point("#tabs button", "masks", click=True)
        for mask, answer in (("0,9,2,11,4,13,6,15", "vblendps"), ("0,99", "error")):
            self.browser.fill("#mask", mask)
            self.browser.wait(f'byId("properties").textContent.includes("{answer}")')
            self.assertEqual(self.browser.texts("#picture .lane")[16:], "a0 b1 a2 b3 a4 b5 a6 b7".split())

    def test_a_shared_link_opens_the_same_work(self) -> None:
        self.open()
        self.edit(f"; é & #100% + </script>\n{SUM}")
        self.browser.point("#techniques label", "reuse", click=True)
        self.await_status("ready")
        self.browser.point("#share", click=True)
        self.browser.wait('byId("status").textContent.includes("link")')

        self.visit(self.browser.evaluate("location.href"))
        self.await_status("ready")
        self.assertEqual(self.text(".cm-line"), "; é & #100% + </script>")
        self.assertIn("@mine", self.sentence())
        self.assertRegex("".join(self.browser.texts("#techniques label:has(:not(:checked):is(input))")), "^reuse.$")

    def test_an_exercise_is_graded(self) -> None:
        self.open("exercises/13-narrowing.ir")
        answer = (EXAMPLES / "answers" / "13-narrowing.ir").read_text()
        attempts = (
            (answer.replace("i16", "i32"), "not passed", "FAIL  bits in the widest lane"),
            (answer.replace("splat (i16 1)", "splat (i16 2)"), "not passed", "FAIL  wrong"),
            (answer, "passed", "ok    proved"),
        )
        for text, status, reason in attempts:
            self.edit(text)
            self.browser.point("#grade", click=True)
            self.await_status(status)
            self.assertIn(reason, self.text("#messages"))

    def test_every_exercise_in_ir_shows_its_reference_and_passes_with_its_answer(self) -> None:
        self.open()
        for answer in sorted(EXAMPLES.glob("answers/*.ir")):
            self.choose(f"exercises/{answer.name}")
            signature = next(line for line in answer.read_text().splitlines() if line.startswith("define"))
            self.assertIn(signature, self.text("#reference:not([hidden])"))
            self.edit(answer.read_text())
            self.browser.point("#grade", click=True)
            self.await_status("passed")

    def test_an_edit_outlives_a_look_at_another_example_until_it_is_reset(self) -> None:
        self.open("01-first-pack.ir")
        self.edit(SUM)
        self.choose("04-splat.ir")
        self.choose("01-first-pack.ir")
        self.assertIn("@mine", self.sentence())
        self.browser.point("#reset", click=True)
        self.await_status("ready")
        self.assertIn("@add4", self.sentence())

    def test_work_can_be_cancelled(self) -> None:
        self.open()
        self.browser.evaluate('byId("all").click(); byId("cancel").click()')
        self.assertEqual((self.text("#status"), self.text("#cycles")), ("cancelled", ""))
        self.edit(SUM)
        self.assertIn("@mine", self.sentence())


if __name__ == "__main__":
    PlaygroundTest.slpc, PlaygroundTest.url = sys.argv.pop(1), Path(sys.argv.pop(1)).resolve().as_uri()
    sys.exit(run_tests())
