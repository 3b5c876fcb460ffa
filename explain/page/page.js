// What is on show, and the controls that change it. The place is kept in the URL.

const NAMED_TOTAL = 100; // With more lanes in all, a graph starts without names.
const LARGE_RECORD = 12; // With more nodes and seeds, the lists come before the graph.
const FEW_FUNCTIONS = 3; // A file of more opens with its overview.
const isEmbedded = location.protocol === "about:"; // In the playground, whose URL is its own.

const main = known(document.querySelector("main"));
const menu = known(document.querySelector("select"));

/** @type {ExplainReport} */
let report;
/** @type {(string[] | undefined)[]} The lines of each C file, where its text is known. */
let cLines;
/** @type {View} */
let view;

/**
 * The first step about a subject, in any phase or in the given one; 0 if there is none.
 * @param {Subject} subject @param {string} [phase] @returns {number}
 */
const stepOf = (subject, phase) => view.stepsOf.get(subject)?.find((k) => !phase || view.steps[k].phase === phase) ?? 0;
/** @param {string} phase */
const phaseStart = (phase) => view.steps.findIndex((step) => step.phase === phase);

/** @template {Element} E @param {E} element @param {number} from */
function showFrom(element, from, until = Infinity) {
  view.timed.push({ element, from, until });
  return element;
}

/** @param {Step} step */
function focusOn({ subject, lanes }) {
  for (const element of document.querySelectorAll(".focus")) element.classList.remove("focus");
  const picture = view.elements.get(subject);
  for (const element of picture ? [picture, ...(picture.wires ?? [])] : []) element.classList.add("focus");

  const rows = lanes.map((lane) => view.rows.get(lane.line) ?? []);
  rows.forEach((each, k) => each.forEach((row) => paint(row, picture?.hues?.[k] ?? k).classList.add("focus")));

  const shown = rows.filter((each) => each.length);
  for (const row of [...(shown.at(-1) ?? []), ...(shown[0] ?? [])]) bringIntoView(row);
  if (picture) bringIntoView(picture);
}

/** @param {number} index */
function goTo(index) {
  const last = view.steps.length - 1;
  const at = (view.at = Math.max(0, Math.min(index, last)));
  const step = view.steps[at];
  const time = at || last; // The first step shows the finished picture.
  for (const { element, from, until } of view.timed) element.classList.toggle("later", time < from || time >= until);
  focusOn(step);

  for (const button of byId("phases").querySelectorAll("button"))
    button.classList.toggle("current", button.textContent === step.phase);
  byId("sentence").replaceChildren();
  addProse(byId("sentence"), step.text);
  byId("count").textContent = `${at} / ${last}`;
  Object.assign(byId("progress"), { max: last, value: at });
  byId("back").disabled = at === 0;
  byId("next").disabled = at === last;
  rememberPlace();
}

/** Pressed again, a phase's button goes on to its next step. @param {string} phase */
function goToPhase(phase) {
  const next = view.steps.findIndex((step, k) => k > view.at && step.phase === phase);
  goTo(view.steps[view.at].phase === phase && next >= 0 ? next : phaseStart(phase));
}

/**
 * A graph fits the pane's width, and when it is alone the height too, as far as it stays readable.
 * @param {number} factor
 */
function zoom(factor) {
  view.zoom = Math.max(0.1, Math.min(view.zoom * factor, 6));
  const pane = byId("graph");
  const natural = parseFloat(getComputedStyle(pane).fontSize) / 13;
  const room = document.querySelector("main.alone") ? pane.clientHeight - 16 : Infinity;

  for (const svg of pane.querySelectorAll("svg")) {
    const { width, height } = svg.viewBox.baseVal;
    const fitting = Math.min((pane.clientWidth - 12) / width, room / height, 1.3 * natural);
    const least = (view.named && fitting < 0.5 * natural ? 0.62 : 0.45) * natural;
    svg.style.width = `${width * Math.max(least, fitting) * view.zoom}px`;
  }

  // Narrow graphs lie at the left edge, so the middle is only the place to look if the first is wide.
  pane.scrollLeft = ((pane.querySelector("svg")?.clientWidth ?? 0) - pane.clientWidth) / 2;
  const picture = view.elements.get(view.steps[view.at].subject);
  if (picture) bringIntoView(picture);
}

/** @param {Element} pane @param {Explanation} fn */
function drawGraphPane(pane, fn) {
  const hasVerdicts = fn.seeds.length + fn.loops.length > 0;
  const isLarge = fn.nodes.length + fn.seeds.length > LARGE_RECORD;
  if (isLarge && fn.expenses.length) drawExpenses(pane, fn);
  if (isLarge) drawVerdicts(pane, fn);
  for (const graph of fn.graphs) drawGraph(pane, fn, graph);
  if (hasVerdicts && !isLarge) drawVerdicts(pane, fn);
  if (fn.plans.length > 1) drawPlans(pane, fn);
  if (!hasVerdicts) add(pane, "p", "ledger", "There is no graph, since there is no seed.");
}

/** @param {Explanation} fn */
function show(fn, named = fn.nodes.flatMap((node) => node.lanes).length <= NAMED_TOTAL) {
  shareOperands(fn);
  addLadders(fn);
  const steps = makeSteps(fn);
  const stepsOf = new Map();
  steps.forEach(({ subject }, k) => stepsOf.set(subject, [...(stepsOf.get(subject) ?? []), k]));
  view = {
    fn,
    named,
    steps,
    stepsOf,
    at: 0,
    zoom: 1,
    operandsOf: findOperands(fn.nodes),
    links: new Map(),
    rows: new Map(),
    elements: new Map(),
    timed: [],
    pinned: [],
  };

  for (const pane of document.querySelectorAll("main .pane")) {
    pane.replaceChildren();
    pane.scrollTo(0, 0);
  }
  drawSource(fn);
  drawC(fn);
  drawGraphPane(byId("graph"), fn);
  drawListing(byId("ir"), fn, fn.ir);
  drawListing(byId("assembly"), fn, fn.assembly);

  menu.selectedIndex = report.functions.indexOf(fn);
  byId("pointed").textContent = "";
  for (const button of byId("phases").querySelectorAll("button")) button.disabled = phaseStart(button.textContent) < 0;
  zoom(1);
  goTo(0);
}

// The place, and the browser's history.

const isSurveying = () => document.body.classList.contains("surveying");

function currentPlace() {
  const place = new URLSearchParams({ function: view.fn.name, step: String(view.at) });
  if (isSurveying()) place.set("overview", byId("search").value);
  for (const lane of view.pinned) place.append(lane.line ? "line" : "name", known(keyOf(lane)));
  return place;
}

/** @param {URLSearchParams} place */
function restorePlace(place) {
  const withGraph = report.functions.find((fn) => fn.nodes.length) ?? report.functions[0];
  const isLong = report.functions.length > FEW_FUNCTIONS && !isEmbedded;
  document.body.classList.toggle("surveying", place.has("overview") || (isLong && !place.has("function")));
  byId("search").value = place.get("overview") ?? "";
  searchOverview();

  show(report.functions.find((fn) => fn.name === place.get("function")) ?? withGraph);
  goTo(parseInt(place.get("step") ?? "") || 0);
  const lines = place.getAll("line").map((key) => {
    const [line, copy] = key.split(".").map(Number);
    return { line, copy };
  });
  pin([...lines, ...place.getAll("name").map((name) => ({ name }))]);
}

const restoreFromUrl = () => restorePlace(new URLSearchParams(location.hash.slice(1)));
/** @param {"pushState" | "replaceState"} method */
const writeUrl = (method) => isEmbedded || history[method](null, "", `#${currentPlace()}`);

// Browsers limit how often the URL may change, and a key that is held repeats faster than that.
let pendingUrl = 0;
function rememberPlace() {
  clearTimeout(pendingUrl);
  pendingUrl = window.setTimeout(writeUrl, 60, "replaceState");
}

/** Makes a move that Back undoes. @param {() => void} move */
function navigate(move) {
  writeUrl("replaceState");
  move();
  writeUrl("pushState");
}

/**
 * Opens a function, at the step that tells of a seed or a loop if one is given.
 * @param {Explanation} fn @param {Partial<Seed>} [verdict]
 */
function visit(fn, verdict) {
  navigate(() => {
    document.body.classList.remove("surveying");
    show(fn);
    if (verdict) goTo(stepOf(verdict) || stepOf(fn.nodes[verdict.node ?? -1]));
  });
}

// The controls.

function toggleOverview() {
  navigate(() => document.body.classList.toggle("surveying"));
  if (isSurveying()) byId("search").focus();
  else zoom(1);
}

function toggleNames() {
  const { fn, named, at, pinned } = view;
  show(fn, !named);
  goTo(at);
  pin(pinned);
}

function toggleAlone() {
  main.classList.toggle("alone");
  zoom(1);
}

function letGo() {
  /** @type {HTMLElement} */ (document.activeElement).blur();
  if (isSurveying()) toggleOverview();
  else pin([]);
}

const toggleTheme = () => document.documentElement.classList.toggle("dark");

// Each has its keys, and perhaps the id of a button.
const ACTIONS = [
  { button: "back", keys: ["ArrowLeft", "PageUp"], run: () => goTo(view.at - 1) },
  { button: "next", keys: ["ArrowRight", "PageDown"], run: () => goTo(view.at + 1) },
  { keys: ["Home"], run: () => goTo(0) },
  { keys: ["End"], run: () => goTo(Infinity) },
  { button: "larger", keys: ["+", "="], run: () => zoom(1.25) },
  { button: "smaller", keys: ["-"], run: () => zoom(0.8) },
  { button: "names", keys: ["n"], run: toggleNames },
  { button: "alone", keys: ["g"], run: toggleAlone },
  { button: "theme", keys: ["t"], run: toggleTheme, anywhere: true },
  { button: "survey", keys: ["o", "/"], run: toggleOverview, anywhere: true },
  { keys: ["Escape"], run: letGo, anywhere: true },
];

/** @param {Event} event */
const targetOf = (event) => /** @type {SVGElement} */ (event.target);

/** @param {KeyboardEvent} event */
function handleKey(event) {
  const { key } = event;
  const target = targetOf(event);
  const isTyping = target.matches("select, #search") && key !== "Escape";
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  if (target.matches(".lane") && pressInLane(target, key)) return event.preventDefault();

  const action = ACTIONS.find(({ keys }) => keys.includes(key));
  if (!action || (isSurveying() && !action.anywhere)) return;
  event.preventDefault();
  action.run();
}

function connectControls() {
  for (const { button, run } of ACTIONS) if (button) byId(button).onclick = run;
  for (const phase of PHASES) add(byId("phases"), "button", "", phase).onclick = () => goToPhase(phase);
  byId("progress").oninput = () => goTo(Number(byId("progress").value));
  menu.onchange = () => visit(report.functions[menu.selectedIndex]);
  byId("search").addEventListener("input", searchOverview);
  byId("search").addEventListener("input", rememberPlace);

  document.onkeydown = handleKey;
  document.onpointerover = (event) => pointAt(targetOf(event));
  main.addEventListener("focusin", (event) => pointAt(targetOf(event)));
  main.onclick = (event) => targetOf(event).closest(".pane") && togglePin(targetOf(event));
  // A click must not leave the focus on a lane, where the arrow keys would no longer step.
  main.onmouseup = (event) => targetOf(event).closest("g")?.blur();
  window.onresize = () => zoom(1);
  window.onpopstate = restoreFromUrl;
}

/**
 * Shows a report. The playground calls this again after each edit, and the place is kept.
 * @param {ExplainReport} opened
 */
function openReport(opened) {
  const place = view && currentPlace();
  report = opened;
  cLines = report.c_files.map(({ text }) => text?.split(/\r?\n/));
  document.title = `${report.file} · slpc explain`;
  byId("file").textContent = report.file;
  if (!report.functions.length) return byId("sentence").append("This file defines no function.");

  menu.replaceChildren();
  for (const fn of report.functions) add(menu, "option", "", fn.name);
  drawOverview();
  if (!place) {
    connectControls();
    return restoreFromUrl();
  }

  place.delete("line"); // An edit may have moved it.
  if (!report.functions.some((fn) => fn.name === place.get("function"))) place.delete("step");
  restorePlace(place);
}

if (matchMedia("(prefers-color-scheme: dark)").matches) toggleTheme();
document.body.classList.toggle("embedded", isEmbedded);
openReport(JSON.parse(byId("report").textContent));
