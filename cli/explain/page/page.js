// The four panes and the controls. The panes are linked by lines of the input: each element is filed
// under the lines of the scalars that it stands for. Text from the input only ever becomes text nodes.

const byId = (id) => document.getElementById(id);
const report = JSON.parse(byId("report").textContent);
const HUES = [215, 28, 150, 320, 185, 0, 95, 265];
const NAMED_TOTAL = 100; // With more lanes in all, a graph starts without names.
let view; // What is known about the function on show.

function add(parent, tag, className, text) {
  const element = Object.assign(document.createElement(tag), { className, textContent: text ?? "" });
  return parent.appendChild(element);
}

function draw(parent, tag, attributes, text) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text ?? "";
  return parent.appendChild(element);
}

function paint(element, lane) {
  element.style.setProperty("--hue", HUES[lane % HUES.length]);
  return element;
}

// Wraps each match of the pattern's groups in the tag for that group.
function addMarked(parent, text, pattern, tags) {
  text.split(pattern).forEach((piece, k) => {
    const tag = tags[(k % (tags.length + 1)) - 1];
    if (piece) tag ? add(parent, tag, "", piece) : parent.append(piece);
  });
}

const addProse = (parent, text) =>
  addMarked(parent, text, /([%@](?:"[^"]*"|[\w.$]*\w)(?:\[[^\]]*\])?|\[[\du,…]+\]|<\d+ x \w+>)/, ["code"]);
const addCode = (parent, text) =>
  addMarked(parent, text.trim().replace(/\s+/g, " "), /(; .*|# .*)|((?<=^|= )[a-z]\w*(?= |$))/, ["i", "b"]);

// A parameter or a constant has no line, and goes by its name.
const keyOf = (lane) => lane.line ?? lane.name;

function link(element, lanes) {
  element.lanes = lanes.filter(keyOf);
  for (const key of new Set(element.lanes.map(keyOf))) {
    if (!view.links.has(key)) view.links.set(key, []);
    view.links.get(key).push(element);
  }
  return element;
}

function bringIntoView(element) {
  const pane = element.closest(".pane"),
    frame = pane.getBoundingClientRect(),
    box = element.getBoundingClientRect();
  const offset = (from, to) =>
    box[from] < frame[from] || box[to] > frame[to] ? (box[from] + box[to] - frame[from] - frame[to]) / 2 : 0;
  pane.scrollBy(offset("left", "right"), offset("top", "bottom"));
}

function light(target) {
  while (target && !target.lanes) target = target.parentElement;
  for (const element of view.lit) element.classList.remove("lit");
  const lanes = target?.lanes ?? [];
  view.lit = lanes.flatMap((lane) => view.links.get(keyOf(lane)));
  for (const element of view.lit) element.classList.add("lit");
  byId("pointed").textContent =
    lanes.length === 1 ? (view.fn.source[lanes[0].line - view.fn.line]?.trim() ?? lanes[0].name) : "";
  for (const pane of document.querySelectorAll(".pane")) {
    const first = !pane.contains(target) && pane.querySelector(".row.lit, .node .lit");
    if (first) bringIntoView(first);
  }
}

// The first step about a subject, in any phase or in the given one; 0 if there is none.
const stepOf = (subject, phase) => view.stepsOf.get(subject)?.find((k) => !phase || view.steps[k].phase === phase) ?? 0;
const phaseStart = (phase) => view.steps.findIndex((step) => step.phase === phase);

function showFrom(element, from, until = Infinity) {
  view.timed.push({ element, from, until });
  return element;
}

function goTo(index) {
  const last = view.steps.length - 1,
    at = (view.at = Math.max(0, Math.min(index, last)));
  const { phase, subject, lanes, text } = view.steps[at];
  const time = at || last; // The overview shows the finished picture.
  for (const { element, from, until } of view.timed) element.classList.toggle("later", time < from || time >= until);
  for (const element of document.querySelectorAll(".focus")) element.classList.remove("focus");
  const rows = lanes.map((lane) => byId("source").children[(lane.line ?? 0) - view.fn.line]);
  const picture = view.elements.get(subject);
  rows.forEach((row, k) => row && paint(row, picture?.hues?.[k] ?? k).classList.add("focus"));
  for (const element of picture ? [picture, ...(picture.wires ?? [])] : []) element.classList.add("focus");
  for (const element of [rows.findLast(Boolean), rows.find(Boolean), picture]) if (element) bringIntoView(element);
  for (const button of byId("phases").children) button.classList.toggle("current", button.textContent === phase);
  byId("sentence").replaceChildren();
  addProse(byId("sentence"), text);
  byId("count").textContent = `${at} / ${last}`;
  Object.assign(byId("progress"), { max: last, value: at });
  byId("back").disabled = at === 0;
  byId("next").disabled = at === last;
}

const addRow = (pane, text) =>
  Object.assign(add(pane, "div", text.includes("= getelementptr") ? "row address" : "row"), { title: text.trim() });

function drawSource(fn) {
  fn.source.forEach((text, k) => {
    const row = link(addRow(byId("source"), text), [{ line: fn.line + k }]);
    add(row, "span", "", fn.line + k);
    addCode(add(row, "span", ""), text);
  });
}

// A scalar with no instruction of its own in a listing, such as a folded load or a part of an idiom,
// goes with the nearest user that has one. Returns for each line the lanes that it so stands for.
function findAbsorbed(fn, listing) {
  const operandsOf = new Map();
  for (const node of fn.nodes.filter((each) => each.emitted))
    for (const { lanes } of node.operands)
      lanes.forEach(({ line }, k) => {
        const user = node.lanes[Math.floor((k * node.lanes.length) / lanes.length)].line;
        if (line) operandsOf.set(user, (operandsOf.get(user) ?? new Set()).add(line));
      });
  const listed = new Set(listing.flatMap(({ line, lanes }) => (lanes.length ? lanes : [line])));
  const taken = new Set(listed);
  return new Map(
    [...listed].map((own) => {
      const lines = new Set(own ? [own] : []);
      for (const user of lines)
        for (const line of operandsOf.get(user) ?? [])
          if (!taken.has(line)) [taken, lines].forEach((set) => set.add(line));
      return [own, [...lines].map((line) => ({ line }))];
    }),
  );
}

function drawListing(pane, fn, listing) {
  const absorbed = findAbsorbed(fn, listing);
  showFrom(pane, stepOf(listing));
  for (const { text, line, lanes } of listing) {
    const row = link(
      addRow(pane, text),
      (lanes.length ? lanes : [line]).flatMap((each) => absorbed.get(each)),
    );
    const strip = add(row, "span", "strip");
    lanes.forEach((each, k) => link(paint(add(strip, "span", ""), k), absorbed.get(each)));
    addCode(add(row, "span", ""), text);
  }
}

function drawLedger(pane, fn) {
  const seeds = add(pane, "div", "ledger"),
    plans = showFrom(add(pane, "div", "ledger"), stepOf(fn.plans));
  showFrom(add(seeds, "h3", "", "Seeds"), phaseStart("price"));
  for (const seed of fn.seeds) {
    const row = add(seeds, "p", "");
    view.elements.set(seed, showFrom(row, stepOf(seed) || phaseStart("price")));
    row.lanes = seed.lanes.filter((lane) => view.links.has(keyOf(lane)));
    addProse(row, `${seed.kind} ${listLanes(seed.lanes)}: `);
    add(row, "b", seed.vectorized ? "good" : "bad", seed.vectorized ? `gain ${seed.gain}` : "left scalar. ");
    if (seed.cause) addProse(row, tellRemark(seed.cause));
  }
  add(plans, "h3", "", "Plans, priced as machine code");
  view.elements.set(fn.plans, plans);
  const dearest = Math.max(1, ...fn.plans.map((plan) => plan.price));
  for (const { description, price, chosen } of fn.plans) {
    const row = add(plans, "p", chosen ? "plan chosen" : "plan");
    row.style.setProperty("--share", `${(100 * price) / dearest}%`);
    add(row, "span", "", description + (chosen ? " ✓" : ""));
    add(row, "span", "", price ?? "not priced");
  }
}

// A graph fits the pane's width as far as its names stay readable.
function zoom(factor) {
  view.zoom = Math.max(0.1, Math.min(view.zoom * factor, 6));
  const pane = byId("graph"),
    natural = parseFloat(getComputedStyle(pane).fontSize) / 13;
  for (const svg of pane.querySelectorAll("svg")) {
    const { width } = svg.viewBox.baseVal;
    const scale = Math.max(
      (view.named ? 0.62 : 0.45) * natural,
      Math.min((pane.clientWidth - 12) / width, 1.15 * natural),
    );
    svg.style.width = `${width * scale * view.zoom}px`;
  }
  pane.scrollLeft = (pane.scrollWidth - pane.clientWidth) / 2;
}

function show(fn, named = fn.nodes.flatMap((node) => node.lanes).length <= NAMED_TOTAL) {
  shareOperands(fn);
  const steps = makeSteps(fn),
    stepsOf = new Map();
  steps.forEach(({ subject }, k) => stepsOf.set(subject, [...(stepsOf.get(subject) ?? []), k]));
  view = {
    fn,
    named,
    steps,
    stepsOf,
    links: new Map(),
    elements: new Map(),
    timed: [],
    lit: [],
    zoom: 1,
    pinned: false,
  };
  for (const pane of document.querySelectorAll(".pane")) pane.replaceChildren();
  drawSource(fn);
  for (const graph of fn.graphs) drawGraph(byId("graph"), fn, graph);
  if (fn.seeds.length) drawLedger(byId("graph"), fn);
  drawListing(byId("ir"), fn, fn.ir);
  drawListing(byId("assembly"), fn, fn.assembly);
  for (const button of byId("phases").children) button.disabled = phaseStart(button.textContent) < 0;
  zoom(1);
  goTo(0);
}

// Pressed again, a phase's button goes on to its next step.
function goToPhase(phase) {
  const next = view.steps.findIndex((step, k) => k > view.at && step.phase === phase);
  goTo(view.steps[view.at].phase === phase && next >= 0 ? next : phaseStart(phase));
}

function start() {
  const toggleTheme = () => document.documentElement.classList.toggle("dark");
  if (matchMedia("(prefers-color-scheme: dark)").matches) toggleTheme();
  document.title = `${report.file} · slpc explain`;
  byId("file").textContent = report.file;
  if (!report.functions.length) return byId("sentence").append("This file defines no function.");

  const back = () => goTo(view.at - 1),
    next = () => goTo(view.at + 1);
  const larger = () => zoom(1.25),
    smaller = () => zoom(0.8);
  const names = () => {
    const { fn, named, at } = view;
    show(fn, !named);
    goTo(at);
  };
  const alone = () => {
    document.querySelector("main").classList.toggle("alone");
    zoom(1);
  };
  const buttons = { back, next, larger, smaller, names, alone, theme: toggleTheme };
  const keys = {
    ArrowLeft: back,
    PageUp: back,
    ArrowRight: next,
    PageDown: next,
    Home: () => goTo(0),
    End: () => goTo(Infinity),
    "+": larger,
    "=": larger,
    "-": smaller,
    n: names,
    g: alone,
    t: toggleTheme,
  };
  for (const [id, action] of Object.entries(buttons)) byId(id).onclick = action;
  for (const phase of PHASES) add(byId("phases"), "button", "", phase).onclick = () => goToPhase(phase);
  document.onkeydown = (event) => {
    if (!keys[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    keys[event.key]();
  };
  byId("progress").oninput = ({ target }) => goTo(Number(target.value));
  document.onpointerover = ({ target }) => view.pinned || light(target);
  document.querySelector("main").onclick = ({ target }) => {
    if (target.closest("button")) return;
    light(target);
    view.pinned = !view.pinned && view.lit.length > 0;
  };
  window.onresize = () => zoom(1);

  const menu = byId("function");
  for (const fn of report.functions) add(menu, "option", "", fn.name);
  menu.selectedIndex = Math.max(
    0,
    report.functions.findIndex((fn) => fn.nodes.length),
  );
  menu.onchange = () => show(report.functions[menu.selectedIndex]);
  menu.onchange();
}

start();
