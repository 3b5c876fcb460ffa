// The playground. All its answers come from slpc's own command line, and the explanation is the page
// of `slpc explain` in a frame. What the user has chosen and typed is kept in the URL.

import { Editor } from "./editor.js";
import { drawMask } from "./mask.js";
import { Runner } from "./runner.js";

const INPUT = "input.ir";
const TYPING_PAUSE = 250; // Milliseconds.

/** @type {Contents} */
const contents = JSON.parse(byId("contents").textContent);
const program = await WebAssembly.compile(Uint8Array.from(atob(contents.program), (c) => c.charCodeAt(0)));
const script = URL.createObjectURL(new Blob([contents.worker], { type: "text/javascript" }));
const compiler = new Runner(program, script);
const grader = new Runner(program, script);
const shuffler = new Runner(program, script);

const editor = new Editor(byId("editor"), compileSoon);
const frame = /** @type {HTMLIFrameElement} */ (document.querySelector("iframe"));
const page = () => /** @type {Window & typeof globalThis} */ (frame.contentWindow);
const tabs = [...byId("tabs").querySelectorAll("button")];
const switches = contents.techniques.map(addSwitch);
/** The examples and exercises as they were last edited. */
const drafts = { ...contents.files };

const isExercise = () => byId("example").value.startsWith("exercises/");

// Messages.

/** @param {string} text @param {boolean} isBusy */
function showStatus(text, isBusy = false) {
  byId("status").textContent = text;
  byId("cancel").hidden = !isBusy;
}

/** @param {string} text @param {boolean} isGood */
function showMessages(text, isGood = false) {
  Object.assign(byId("messages"), { textContent: "", className: isGood ? "code good" : "code bad" });
  for (const line of text.match(/.*\n|.+/g) ?? [])
    add(byId("messages"), "span", line.startsWith("ok ") ? "good" : "", line);
}

// Techniques.

/** @param {Technique} technique */
function addSwitch(technique) {
  const label = Object.assign(add(byId("techniques"), "label", ""), { title: technique.summary });
  const box = Object.assign(add(label, "input", ""), { type: "checkbox", checked: true, onchange: compile });
  label.append(technique.name);
  return { ...technique, box, saving: add(label, "output", "") };
}

/** @param {(technique: Technique) => boolean} isOn */
function setSwitches(isOn) {
  for (const each of switches) each.box.checked = isOn(each);
}

/** The techniques that are off, or would be with one switch flipped. @param {Technique} [flipped] */
const namesOff = (flipped) =>
  switches.filter((each) => each.box.checked === (each === flipped)).map(({ name }) => name);

/** @param {string[]} names */
const disabling = (names) => (names.length ? [`--disable=${names}`] : []);

/** @param {ExplainReport} explained */
const cyclesOf = (explained) => explained.functions.reduce((sum, fn) => sum + fn.cycles, 0);

/** @param {number} cycles */
const rounded = (cycles) => Math.round(100 * cycles) / 100;

/**
 * Compiles once more for each technique, with its switch flipped.
 * @param {import("./runner.js").Slpc} slpc @param {Record<string, string>} files @param {number} cycles
 */
async function priceTechniques(slpc, files, cycles) {
  byId("cycles").textContent = `${rounded(cycles)} ${cycles === 1 ? "cycle" : "cycles"}, and what each saves`;
  for (const each of switches) {
    const { status, output } = await slpc(["explain", INPUT, "--format=json", ...disabling(namesOff(each))], files);
    if (status) continue;

    const flipped = cyclesOf(JSON.parse(output));
    const saved = rounded(each.box.checked ? flipped - cycles : cycles - flipped);
    Object.assign(each.saving, { textContent: saved || "–", className: saved ? (saved > 0 ? "good" : "bad") : "" });
  }
}

// The three kinds of work.

/** @param {import("./runner.js").Slpc} slpc */
async function explain(slpc) {
  const files = { [INPUT]: editor.text };
  const options = disabling(namesOff());
  const { status, output, errors } = await slpc(["explain", INPUT, "--format=json", ...options], files);
  /** @type {ExplainReport | null} */
  const explained = status ? null : JSON.parse(output);
  editor.showMessages(errors);
  showMessages(explained?.functions.length === 0 ? "This text defines no function." : errors);
  document.body.classList.toggle("stale", !explained?.functions.length);
  if (!explained?.functions.length) return showStatus("not compiled");

  page().openReport(explained);
  const assembled = await slpc([INPUT, ...options], files);
  byId("listing").textContent = assembled.output || assembled.errors;

  showStatus("pricing the techniques…", true);
  if (!isExercise()) await priceTechniques(slpc, files, cyclesOf(explained));
  showStatus("ready");
}

let pendingCompile = 0;

/** Drops all work on the text as it was. */
function stop() {
  clearTimeout(pendingCompile);
  compiler.cancel();
  grader.cancel();
}

function prepareToCompile() {
  stop();
  showStatus("compiling…", true);
  byId("cycles").textContent = "";
  for (const { saving } of switches) saving.textContent = "";
}

function compile() {
  prepareToCompile();
  saveState();
  compiler.start(explain);
}

function compileSoon() {
  drafts[byId("example").value] = editor.text;
  prepareToCompile();
  pendingCompile = window.setTimeout(compile, TYPING_PAUSE);
}

// The terms come from the exercise as it was handed out, whatever the answer says.
function grade() {
  stop();
  showStatus("grading…", true);
  grader.start(async (slpc) => {
    const files = { ...contents.files, [INPUT]: editor.text };
    const { status, output, errors } = await slpc(["grade", byId("example").value, INPUT], files);
    showMessages(errors + output, status === 0);
    showStatus(status === 0 ? "passed" : "not passed");
  });
}

function explainMask() {
  shuffler.start(async (slpc) => {
    const { status, output, errors } = await slpc(["shuffle", "--", byId("type").value, byId("mask").value]);
    byId("properties").textContent = output + errors;
    byId("masks").classList.toggle("bad", status !== 0);
    if (status) return;

    const [lanes] = known(byId("type").value.match(/\d+/));
    const [, mask] = known(output.match(/^mask: (.*)/));
    drawMask(byId("picture"), Number(lanes), mask.split(","));
  });
}

// The state in the URL.

/** @param {string} name */
function showTab(name) {
  const offered = tabs.filter((tab) => isExercise() || !tab.matches(".of-exercise"));
  const current = offered.find((tab) => tab.value === name) ?? offered[0];
  for (const tab of tabs) {
    tab.classList.toggle("current", tab === current);
    byId(tab.value).hidden = tab !== current;
  }
}

/** @param {string | null} path */
function openExample(path) {
  const found = Object.keys(drafts).find((each) => each === path) ?? Object.keys(drafts)[0];
  byId("example").value = found;
  editor.text = drafts[found];
  document.body.classList.toggle("exercise", isExercise());
  if (!isExercise()) return;

  const [, reference, name] = known(contents.files[found].match(/reference: \.\.\/(.*)\n; function: (.*)/));
  const functions = contents.files[reference].split(/(?<=^}\n)/m);
  const scalar = known(functions.find((text) => text.includes(`@${name}(`))).trim();
  byId("scalar").replaceChildren();
  addMarked(byId("scalar"), scalar, /(;.*)|((?<=^ *|= )[a-z]+(?= ))/m, ["i", "b"]);
}

const currentTab = () => tabs.find((tab) => tab.matches(".current"))?.value ?? "";

function chooseExample() {
  openExample(byId("example").value);
  showTab(isExercise() ? "reference" : currentTab());
}

function reset() {
  editor.edit(contents.files[byId("example").value]);
}

function saveState() {
  const example = byId("example").value;
  const state = new URLSearchParams({
    example,
    tab: currentTab(),
    off: namesOff().join(),
    type: byId("type").value,
    mask: byId("mask").value,
  });
  if (editor.text !== contents.files[example]) state.set("text", editor.text);
  history.replaceState(null, "", `#${state}`);
}

function loadState() {
  const state = new URLSearchParams(location.hash.slice(1));
  openExample(state.get("example"));
  editor.text = drafts[byId("example").value] = state.get("text") ?? contents.files[byId("example").value];
  showTab(state.get("tab") ?? "");
  setSwitches(({ name }) => !state.get("off")?.split(",").includes(name));
  byId("type").value = state.get("type") ?? "<8 x float>";
  byId("mask").value = state.get("mask") ?? "7,6,5,4,3,2,1,0";

  compile();
  explainMask();
}

async function share() {
  saveState();
  try {
    await navigator.clipboard.writeText(location.href);
    byId("status").textContent = "the link is copied";
  } catch {
    byId("status").textContent = "the link is in the address bar";
  }
}

// The start.

function listExamples() {
  const examples = Object.assign(add(byId("example"), "optgroup", ""), { label: "Examples" });
  const exercises = Object.assign(add(byId("example"), "optgroup", ""), { label: "Exercises" });
  for (const path of Object.keys(contents.files)) {
    const title = path.replace("exercises/", "exercise ").replace(/\.ir$/, "").replaceAll("-", " ");
    add(path.startsWith("exercises/") ? exercises : examples, "option", "", title).setAttribute("value", path);
  }
}

/** @param {boolean} isDark */
function setTheme(isDark) {
  for (const each of [document, page().document]) each.documentElement.classList.toggle("dark", isDark);
}

/** The page of an empty file, into which each report is then put. @param {import("./runner.js").Slpc} slpc */
async function loadPage(slpc) {
  frame.srcdoc = (await slpc(["explain", INPUT, "--format=html"], { [INPUT]: "" })).output;
  await new Promise((resolve) => (frame.onload = resolve));
  page().document.addEventListener("lit", (event) => editor.light(/** @type {CustomEvent} */ (event).detail));
}

/** Has a control do these things in turn. @param {Element} control @param {string} event @param {(() => void)[]} steps */
const on = (control, event, ...steps) => control.addEventListener(event, () => steps.forEach((step) => step()));

function connectControls() {
  on(byId("example"), "change", chooseExample, compile);
  on(byId("textbook"), "click", () => setSwitches(({ isCore }) => isCore), compile);
  on(byId("all"), "click", () => setSwitches(() => true), compile);
  on(byId("cancel"), "click", stop, () => showStatus("cancelled"));
  on(byId("reset"), "click", reset);
  on(byId("grade"), "click", grade);
  on(byId("share"), "click", share);
  on(byId("shuffle"), "input", saveState, explainMask);
  on(byId("theme"), "click", () => setTheme(!document.documentElement.matches(".dark")));
  for (const tab of tabs) on(tab, "click", () => showTab(tab.value), saveState);
  window.onhashchange = loadState;
}

listExamples();
await compiler.start(loadPage);
setTheme(matchMedia("(prefers-color-scheme: dark)").matches);
connectControls();
loadState();
