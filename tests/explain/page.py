"""Uses the page of `slpc explain` in a browser, as a student would.

usage: page.py SLPC
"""

import re
import shutil
import subprocess
import sys
from pathlib import Path

from browser import BrowserTest, run_tests

ROOT = Path(__file__).resolve().parents[2]
EXAMPLES = ROOT / "examples"
CLANG = shutil.which("clang")
CLANG_FLAGS = """-O3 -march=x86-64-v3 -fno-vectorize -fno-slp-vectorize -mllvm -unroll-threshold=100000
    -S -emit-llvm""".split()


class PageTest(BrowserTest):
    slpc: str

    def open(self, source: Path, width: int = 1600, height: int = 900) -> None:
        page = self.folder / f"{source.stem}.html"
        subprocess.run([self.slpc, "explain", source, "--format=html", "-o", page], check=True)
        self.visit(page.as_uri(), width, height)

    def open_kernel(self, name: str) -> None:
        if not CLANG:
            self.skipTest("no clang")
        source = self.folder / f"{name}.ll"
        subprocess.run([CLANG, *CLANG_FLAGS, ROOT / "bench" / "kernels" / f"{name}.c", "-o", source], check=True)
        self.open(source)

    def open_course(self) -> None:
        source = self.folder / "course.ir"
        lines = [line for path in sorted(EXAMPLES.glob("*.ir")) for line in path.read_text().splitlines(True)]
        source.write_text("".join(line for line in lines if not line.startswith("declare")))
        self.open(source)

    def lit_assembly(self) -> list[str]:
        return [row.partition("#")[0].strip() for row in self.browser.texts("#assembly .row.lit")]

    def is_in_view(self, selector: str, frame: str = "#graph") -> bool:
        return bool(self.browser.evaluate(f"""{{
            const [box, frame] = ["{selector}", "{frame}"]
                .map((each) => document.querySelector(each).getBoundingClientRect());
            box.left >= frame.left && box.right <= frame.right &&
                box.top >= Math.max(frame.top, 0) && box.bottom <= Math.min(frame.bottom, innerHeight);
        }}"""))

    def choose(self, function: str) -> None:
        self.browser.evaluate(f"""byId("function").value = "{function}";
            byId("function").dispatchEvent(new Event("change"))""")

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
        self.open_course()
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

    def test_a_lane_lights_only_its_own_instructions(self) -> None:
        self.open(EXAMPLES / "05-alternate-opcodes.ir")
        self.browser.point(".node .lane", "%a1")
        self.assertRegex("".join(self.lit_assembly()), r"^v\w+ \(%rsi\), %xmm\d+$")
        self.open(EXAMPLES / "14-transposes.ir")
        self.browser.point("#assembly .row", "16(%rsi)")
        self.assertLessEqual({"%m4", "%m5", "%m6", "%m7"}, set(self.browser.texts(".node .lane.lit")))
        self.assertNotIn("%m0", self.browser.texts(".node .lane.lit"))

    def test_each_load_and_store_of_every_example_lights_the_instruction_with_its_address(self) -> None:
        """Where a lane lies is worked out from the IR's text, and where it is lit from the assembly's."""
        self.open_course()
        functions = self.browser.evaluate("""report.functions.map((fn) => {
            show(fn);
            const moved = fn.nodes.filter(({ kind, emitted }) => emitted && ["load", "store"].includes(kind));
            return [fn.source, moved.flatMap(({ lanes }) => lanes).filter(({ line }) => line).map((lane) => {
                light([lane]);
                const rows = [...document.querySelectorAll("#assembly .row.lit")].map((row) => row.title);
                return [fn.source[lane.line - fn.line], rows];
            })];
        })""")
        checked = 0
        for source, lanes in functions:
            addresses = find_addresses(source)
            for text, rows in lanes:
                address = addresses.get(re.findall(r"ptr (%[\w.]+)", text)[-1])
                self.assertTrue(rows, f"{text} lights nothing")
                accesses = [access for row in rows if (access := find_access(row))]
                if address and not any("br " in line for line in source):
                    self.assertTrue(accesses, f"{text} lights {rows}")
                    for register, start, end in accesses:
                        self.assertTrue(register == address[0] and start <= address[1] < end, f"{text} lights {rows}")
                    checked += 1
        self.assertGreater(checked, 150)

    def test_an_output_lane_of_a_wide_store_lights_one_store_and_the_cost_is_ranked(self) -> None:
        self.open_kernel("dct8x8_f32")
        costs = [float(cost) for cost in self.browser.texts(".expenses .bar > :last-child")]
        self.assertGreater(len(costs), 1)
        self.assertEqual(costs, sorted(costs, reverse=True))
        self.assertEqual(sum(costs), self.browser.evaluate("view.fn.graphs[0].vector_cost"))
        self.assertTrue(self.is_in_view(".expenses"))
        self.browser.point(".node .lane")
        self.assertRegex("".join(self.lit_assembly()), r"^v\w+ %ymm\d+, \(%rdi\)$")

    def test_the_copies_of_an_unrolled_loop_are_told_apart(self) -> None:
        if not CLANG:
            self.skipTest("no clang")
        self.open(ROOT / "bench" / "kernels" / "dct8x8_f32.c")
        self.assertNotRegex("".join(self.browser.texts("#source .row")), "dbg|!DI")
        self.browser.point(".node .lane")
        self.assertEqual((len(self.browser.texts(".lane.lit")), len(self.browser.texts("#assembly .strip .lit"))), (1, 1))

    def test_a_lane_of_a_loop_lights_its_instruction_in_every_step(self) -> None:
        self.open(EXAMPLES / "17-loops.ir")
        self.assertTrue(self.is_in_view("#assembly .strip span", "#assembly"))
        reading = [row.strip() for row in self.browser.texts("#assembly .row") if "(%rsi" in row and "lea" not in row]
        self.browser.point("#source .row", "%x = load")
        self.assertGreater(len(reading), 3)
        self.assertEqual(self.lit_assembly(), reading)

    def test_a_click_lights_the_inputs_back_to_the_loads(self) -> None:
        self.open(EXAMPLES / "14-transposes.ir")
        self.browser.point(".node .lane", "%out[1]", click=True)
        inputs = {"%out[1]", "%slope1", "%left1", "%right1", "%m4", "%m5", "%m6", "%m7"}
        self.assertEqual(set(self.browser.texts(".lane.feeds")), inputs)
        self.open_kernel("fft16")
        self.browser.point(".node .lane", click=True)
        self.assertGreaterEqual(sum("= load" in row for row in self.browser.texts("#source .feeds")), 16)

    def test_lanes_show_their_opcodes_and_signs(self) -> None:
        self.open(EXAMPLES / "05-alternate-opcodes.ir")
        self.assertEqual(self.browser.texts(".tag"), ["smin", "smax"] * 2)
        self.choose("@subtract_add")
        self.assertEqual(self.browser.texts(".tag"), ["fsub", "fadd"] * 2)
        self.assertEqual(len(self.browser.texts(".sign")), 2)

    def test_a_shuffle_shows_its_mask(self) -> None:
        self.open(EXAMPLES / "14-transposes.ir")
        self.assertIn("shuffle [1,5,9,13]", self.browser.texts(".operand > text"))

    def test_the_ladder_has_rungs(self) -> None:
        self.open(EXAMPLES / "11-ladder.ir")
        self.assertEqual((len(self.browser.texts(".rung")), len(self.browser.texts(".rung .lane"))), (3, 8 + 4 + 2))
        self.browser.point(".node .lane", "%a11")
        self.assertEqual(self.browser.texts(".rung .lane.lit"), ["3,11", "3,7…", "1,3…"])

    def test_the_overview_finds_a_refusal_and_leads_to_it(self) -> None:
        self.open_course()
        self.assertGreater(len(self.browser.texts("article")), 14)
        self.browser.fill("#search", "too_little left scalar")
        self.assertEqual(self.browser.texts("article:not([hidden]) .function code"), ["@too_little"])
        self.browser.point("article:not([hidden]) .verdict", click=True)
        self.assertIn("@too_little", self.browser.texts("#source .row")[0])
        self.assertEqual(self.browser.texts("nav .current"), ["seed"])

    def test_c_has_a_pane_and_debug_records_have_none(self) -> None:
        if not CLANG:
            self.skipTest("no clang")
        self.open(Path(__file__).with_name("Inputs") / "scale.c")
        self.assertNotRegex("".join(self.browser.texts("#source .row, #ir .row")), "dbg")
        self.assertIn("scale.c:", self.browser.texts("#graph .verdict small")[0])
        self.browser.point(".node .lane", "product")
        lit = self.browser.texts("#c .lit")
        self.assertTrue(len(lit) == 2 and "product = x * 3" in lit[0] and "= triple(" in lit[1], lit)
        self.browser.point("#c .row", "product = x * 3")
        self.assertIn("vmulps", "".join(self.lit_assembly()))

    def test_a_function_of_many_graphs_opens_on_its_refusals(self) -> None:
        def copy(name: int, lanes: int, kind: str) -> str:
            return "".join(
                f"""%from{name}.{k} = getelementptr i32, ptr %a, i64 {100 * name + k}
                %to{name}.{k} = getelementptr i32, ptr %out, i64 {100 * name + k}
                %x{name}.{k} = load i32, ptr %from{name}.{k}
                store {kind} i32 %x{name}.{k}, ptr %to{name}.{k}\n"""
                for k in range(lanes)
            )

        body = "".join(copy(name, 4, "") for name in range(12)) + copy(12, 4, "volatile")
        source = self.folder / "many.ir"
        source.write_text(f"define void @many(ptr noalias %out, ptr %a) {{\n{body}ret void\n}}\n")
        self.open(source, 1280, 720)
        self.assertTrue(self.is_in_view("#graph .verdict .bad"))

    def test_a_small_window_shows_the_whole_graph_and_zoom_keeps_the_step(self) -> None:
        self.open(EXAMPLES / "14-transposes.ir", 1280, 720)
        self.browser.press("g")
        self.assertTrue(self.is_in_view("svg"))
        for key in ("ArrowRight", *"+++"):
            self.browser.press(key)
        self.assertFalse(self.is_in_view("svg"))
        self.assertTrue(self.is_in_view(".node.focus"))

    def test_a_phone_shows_the_whole_sentence_and_keeps_the_stepper(self) -> None:
        self.open(EXAMPLES / "08-merged-masks.ir", 390, 800)
        self.browser.point("nav button", "reorder", click=True)
        self.browser.evaluate("scrollTo(0, 900)")
        self.assertEqual(self.browser.evaluate("[scrollY, document.body.scrollWidth <= innerWidth]"), [900, True])
        self.assertTrue(self.is_in_view("#next", "#story") and self.is_in_view("#sentence", "#story"))
        self.assertTrue(self.browser.evaluate('byId("sentence").scrollHeight <= byId("sentence").clientHeight'))

    def test_the_url_keeps_the_place_and_back_returns(self) -> None:
        self.open(EXAMPLES / "05-alternate-opcodes.ir")
        self.choose("@subtract_add")
        self.browser.point(".node .lane", "%b2", click=True)
        self.browser.press("End")
        self.browser.wait("location.hash === `#${currentPlace()}`")
        url, sentence = self.browser.evaluate("location.href"), self.sentence()

        self.browser.evaluate("history.back()")
        self.browser.wait('byId("function").value === "@min_max"')
        self.assertIn("@min_max", self.browser.texts("#source .row")[0])

        self.visit(url)
        self.assertEqual(self.browser.texts("option:checked"), ["@subtract_add"])
        self.assertEqual((self.sentence(), self.browser.texts(".lane.lit")), (sentence, ["%b2"]))

    def test_typing_in_the_menu_fires_no_shortcut(self) -> None:
        self.open(EXAMPLES / "05-alternate-opcodes.ir")
        self.browser.evaluate('byId("function").focus()')
        for key in "gto":
            self.browser.press(key)
        self.assertEqual(self.browser.texts(".alone, .dark, .surveying"), [])

    def test_the_keyboard_reaches_a_lane_and_pins_it(self) -> None:
        self.open(EXAMPLES / "01-first-pack.ir")
        self.browser.evaluate('byId("larger").focus()')
        for key in ("Tab", "Tab", "ArrowRight", "ArrowRight"):
            self.browser.press(key)
        self.assertEqual(self.browser.texts(".lane.lit"), ["%sum2"])
        self.browser.press("Enter")
        self.assertEqual(self.browser.texts(".lane.feeds"), ["%sum2", "%a2", "%b2"])

    def test_one_click_moves_a_pin_and_escape_drops_it(self) -> None:
        self.open(EXAMPLES / "01-first-pack.ir")
        for name in ("%a1", "%b3"):
            self.browser.point(".node .lane", name, click=True)
        self.browser.point("h1")
        self.assertEqual(self.browser.texts(".lane.lit"), ["%b3"])
        self.browser.press("ArrowRight")
        self.assertEqual(self.browser.texts("nav .current"), ["seed"])
        self.browser.press("Escape")
        self.assertEqual(self.browser.texts(".lit, .feeds"), [])


def find_addresses(source: list[str]) -> dict[str, tuple[str, int]]:
    """For each pointer that is a parameter or a constant away from one: its register and its offset."""
    parameters = re.findall(r"(ptr|i\d+)[^,%]* (%[\w.]+)", source[0].partition("(")[2])
    registers = zip(parameters, ("rdi", "rsi", "rdx", "rcx", "r8", "r9"))
    addresses = {name: (register, 0) for (_, name), register in registers}
    sizes = {"i8": 1, "i16": 2, "i32": 4, "i64": 8, "float": 4, "double": 8}
    for name, kind, base, index in re.findall(r"(%\S+) = getelementptr (\w+), ptr (\S+), i64 (\d+)", "\n".join(source)):
        if base in addresses:
            addresses[name] = (addresses[base][0], addresses[base][1] + sizes[kind] * int(index))
    return addresses


def find_access(instruction: str) -> tuple[str, int, int] | None:
    """The register and the range of offsets that an instruction may touch."""
    found = re.search(r"(\d*)\(%(r(?!ip)\w+)\)", instruction)
    if not found or instruction.startswith("lea"):
        return None
    start = int(found[1] or 0)
    return found[2], start, start + (32 if "%ymm" in instruction else 16)


if __name__ == "__main__":
    PageTest.slpc = sys.argv.pop(1)
    sys.exit(run_tests())
