// The verdicts and the costs as lists: of one function beside its graph, and of the whole file.

/** @typedef {{subject: Seed | Loop, title: string, lanes: Lane[], place: string, outcome: string}} Verdict */

/** A function's loops and seeds, the refused ones first. @param {Explanation} fn @returns {Verdict[]} */
function listVerdicts(fn) {
  const loops = fn.loops.map((loop) => ({
    subject: loop,
    title: "loop",
    lanes: [{ line: loop.line }],
    place: describePlace(fn, loop.line),
    outcome: loop.vectorized ? "vectorized" : "left scalar",
  }));
  const seeds = fn.seeds.map((seed) => ({
    subject: seed,
    title: `${seed.kind} ${listLanes(seed.lanes)}`,
    lanes: seed.lanes,
    place: describePlace(fn, seed.line),
    outcome: seed.vectorized ? tellGain(fn, seed) : "left scalar",
  }));
  return [...loops, ...seeds].sort((a, b) => Number(a.subject.vectorized) - Number(b.subject.vectorized));
}

/** @param {Explanation} fn @param {Seed} seed */
function tellGain(fn, seed) {
  const graph = known(fn.graphs.find(({ nodes }) => nodes.includes(seed.node ?? -1)));
  const { length } = fn.seeds.filter((each) => each.vectorized && graph.nodes.includes(each.node ?? -1));
  return `gain ${graph.scalar_cost - graph.vector_cost}${length > 1 ? ` among ${length} seeds` : ""}`;
}

/** @param {Element} row @param {Verdict} verdict */
function addVerdict(row, { subject, title, place, outcome }) {
  add(row, "b", subject.vectorized ? "badge good" : "badge bad", outcome);
  addProse(row, ` ${title} `);
  add(row, "small", "", place);
  if (subject.cause) addProse(add(row, "span", "cause"), tellRemark(subject.cause));
}

/** @param {Element} parent @param {string} label @param {string} figure @param {number} share */
function addBar(parent, label, figure, share) {
  const bar = add(parent, "p", "bar");
  bar.style.setProperty("--share", `${100 * share}%`);
  add(bar, "span", "", label);
  add(bar, "span", "", figure);
  return bar;
}

/** @param {Element} pane @param {Explanation} fn */
function drawExpenses(pane, fn) {
  const ledger = add(pane, "div", "ledger expenses");
  add(ledger, "h3", "", "Where the cost goes, in instructions");
  const dearest = Math.max(1, fn.expenses[0].cost);
  for (const { kind, count, cost } of fn.expenses) addBar(ledger, plural(count, kind), String(cost), cost / dearest);
}

/** @param {Element} pane @param {Explanation} fn */
function drawVerdicts(pane, fn) {
  const ledger = add(pane, "div", "ledger");
  add(ledger, "h3", "", fn.loops.length ? "Loops and seeds" : "Seeds");
  for (const verdict of listVerdicts(fn)) {
    const row = add(ledger, "p", "verdict");
    row.lanes = verdict.lanes.filter(keyOf);
    view.elements.set(verdict.subject, row);
    addVerdict(row, verdict);
  }
}

/** @param {Element} pane @param {Explanation} fn */
function drawPlans(pane, fn) {
  const ledger = showFrom(add(pane, "div", "ledger plans"), stepOf(fn.plans));
  view.elements.set(fn.plans, ledger);
  add(ledger, "h3", "", "Plans, priced as machine code");

  const dearest = Math.max(0.01, ...fn.plans.map((plan) => plan.cycles ?? 0));
  for (const { description, cycles, chosen } of fn.plans) {
    const figure = cycles === null ? "not priced" : plural(cycles, "cycle");
    addBar(ledger, description, figure, (cycles ?? 0) / dearest).classList.toggle("chosen", chosen);
  }
}

/** Lists the whole file. */
function drawOverview() {
  byId("verdicts").replaceChildren();
  for (const fn of report.functions) {
    const entry = add(byId("verdicts"), "article", "");
    const heading = add(entry, "button", "function");
    add(heading, "code", "", fn.name);
    add(heading, "small", "", tellCounts(fn));
    heading.onclick = () => visit(fn);

    for (const verdict of listVerdicts(fn)) {
      const row = add(entry, "button", "verdict");
      addVerdict(row, verdict);
      row.onclick = () => visit(fn, verdict.subject);
    }
  }
  searchOverview();
}

/** Keeps the rows that hold every word of the search, themselves or in their function's name. */
function searchOverview() {
  const words = byId("search").value.toLowerCase().split(/\s+/);
  let found = 0;
  for (const entry of byId("verdicts").querySelectorAll("article")) {
    const [heading, ...rows] = entry.querySelectorAll("button");
    /** @param {string | null} text */
    const matches = (text) =>
      words.every((word) => `${heading.firstChild?.textContent} ${text}`.toLowerCase().includes(word));

    for (const row of rows) row.hidden = !matches(row.textContent);
    entry.hidden = !matches("") && rows.every((row) => row.hidden);
    found += Number(!entry.hidden);
  }
  byId("found").textContent = `${found} of ${plural(report.functions.length, "function")} in ${report.file}`;
}
