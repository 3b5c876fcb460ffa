"""Uses the page of `slpc explain` in a browser, as a student would.

usage: page.py SLPC
"""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from browser import Browser, find_browser

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
SKIPPED = 77  # The exit status that tells Meson so.


class PageTest(unittest.TestCase):
    slpc: str
    browser: Browser
    folder: Path

    def open(self, source: Path) -> None:
        page = self.folder / f"{source.stem}.html"
        subprocess.run([self.slpc, "explain", source, "--format=html", "-o", page], check=True)
        self.pages.append(page.as_uri())
        self.browser.open(page)

    def setUp(self) -> None:
        self.pages: list[str] = []
        self.browser.requests.clear()
        self.browser.errors.clear()

    def tearDown(self) -> None:
        self.assertEqual(self.browser.errors, [])
        self.assertEqual(self.browser.requests, self.pages)

    def sentence(self) -> str:
        return self.browser.texts("#sentence")[0]

    def test_keys_step_through_the_algorithm(self) -> None:
        self.open(EXAMPLES / "08-merged-masks.ir")
        self.assertIn("1 of 1 seed vectorized", self.sentence())
        nodes = len(self.browser.texts(".node"))
        story: dict[str, str] = {}
        shown = []
        while not self.browser.texts("#next:disabled"):
            self.browser.press("ArrowRight")
            story.setdefault(self.browser.texts("nav .current")[0], self.sentence())
            shown.append(len(self.browser.texts(".node:not(.later)")))
        self.assertEqual(list(story), ["seed", "grow", "reorder", "merge masks", "price", "emit"])
        self.assertIn("[0,1,0,2,3,1,2,3]", story["reorder"])
        self.assertIn("[2,0,2,3,1,0,3,1]", story["merge masks"])
        self.assertEqual((shown[0], shown[-1], shown), (1, nodes, sorted(shown)))

    def test_buttons_step_too(self) -> None:
        self.open(EXAMPLES / "03-load-adjacency.ir")
        self.browser.point("#next", click=True)
        self.assertIn("adjacent memory", self.sentence())
        self.assertEqual(self.browser.texts(".swap:not(.later)"), [])
        self.browser.point("nav button", "swap", click=True)
        self.assertIn("trade places", self.sentence())
        self.assertEqual(len(self.browser.texts(".swap:not(.later)")), 2)

    def test_a_shuffle_is_two_sets_of_wires_until_its_masks_merge(self) -> None:
        self.open(EXAMPLES / "08-merged-masks.ir")
        for phase, wires in (("reorder", [4 + 8, 0]), ("merge masks", [0, 8])):
            self.browser.point("nav button", phase, click=True)
            groups = (f"{group}:not(.later) .wire" for group in (".unmerged", ".shuffled"))
            self.assertEqual([len(self.browser.texts(group)) for group in groups], wires)

    def test_pointing_at_a_lane_lights_it_in_all_four_panes(self) -> None:
        self.open(EXAMPLES / "01-first-pack.ir")
        starts = ((".node .lane", "%sum2"), ("#source .row", "%sum2 ="))
        for selector, text in starts:
            self.browser.point("h1")
            self.assertEqual(self.browser.texts(".lit"), [])
            self.browser.point(selector, text)
            self.assertRegex("".join(self.browser.texts("#source .lit")), r"^\d+%sum2 = [^=]*$")
            self.assertEqual(self.browser.texts(".lane.lit"), ["%sum2"])
            for pane, word in (("#ir", "fadd <4 x float>"), ("#assembly", "vaddps")):
                self.assertIn(word, "".join(self.browser.texts(f"{pane} .row.lit")))
                self.assertTrue(self.browser.texts(f"{pane} .strip .lit:nth-child(3)"))
        self.browser.point("#assembly .row", "vaddps")
        self.assertEqual(self.browser.texts(".lane.lit")[:4], ["%sum0", "%sum1", "%sum2", "%sum3"])

    def test_a_lane_inside_an_idiom_lights_the_idiom(self) -> None:
        self.open(EXAMPLES / "13-narrowing.ir")
        self.browser.point(".node .lane", "%up5")
        self.assertIn("vpavgb", "".join(self.browser.texts("#assembly .row.lit")))

    def test_a_click_keeps_a_lane_lit(self) -> None:
        self.open(EXAMPLES / "01-first-pack.ir")
        self.browser.point(".node .lane", "%a1", click=True)
        self.browser.point("h1")
        self.assertEqual(self.browser.texts(".lane.lit"), ["%a1"])

    def test_every_step_of_every_example_has_a_sentence(self) -> None:
        source = self.folder / "course.ir"
        source.write_text("".join(path.read_text() for path in sorted(EXAMPLES.glob("*.ir"))))
        self.open(source)
        sentences = self.browser.evaluate("""report.functions.flatMap((fn) => {
            show(fn);
            return view.steps.map((_, k) => (goTo(k), byId("sentence").textContent));
        })""")
        self.assertGreater(len(sentences), 100)
        for sentence in sentences:
            self.assertRegex(sentence.strip(), r"^\S.*\.$")
            self.assertNotRegex(sentence, "undefined|null|NaN|object")

    def test_names_stay_text(self) -> None:
        self.open(Path(__file__).with_name("odd-names.ir"))
        self.assertIn('@"</script><u>&amp;"', self.sentence())
        self.assertIn('%"<u>x</u>" = fadd', "".join(self.browser.texts("#source .row")))
        self.assertEqual(self.browser.texts("u"), [])

    def test_the_theme_switches(self) -> None:
        self.open(EXAMPLES / "04-splat.ir")
        colour = "getComputedStyle(document.body).backgroundColor"
        before = self.browser.evaluate(colour)
        self.browser.press("t")
        self.assertNotEqual(self.browser.evaluate(colour), before)


def main() -> int:
    program = find_browser()
    if not program:
        print("skipped: no Chromium on the PATH; install it, or name it in $CHROMIUM")
        return SKIPPED
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        PageTest.slpc, PageTest.folder = sys.argv.pop(1), Path(folder)
        PageTest.browser = Browser(program, PageTest.folder / "profile")
        try:
            return 0 if unittest.main(exit=False).result.wasSuccessful() else 1
        finally:
            PageTest.browser.close()


if __name__ == "__main__":
    sys.exit(main())
