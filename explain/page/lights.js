// Lights a scalar in every pane. The panes are linked by lines of the input: each element is filed
// under the lines of the scalars that it stands for. Where slpc has unrolled a loop, a line has several
// copies; a lane that names none, such as a row of the input, stands for them all.

/** A parameter or a constant has no line, and goes by its name. @param {Lane} lane */
const keyOf = ({ line, copy, name }) => (line ? `${line}.${copy ?? ""}` : name);
/** @param {Lane} lane @returns {Lane} */
const everyCopy = ({ line, name }) => ({ line, name });

/** @template {Element} E @param {E} element @param {Lane[]} lanes */
function link(element, lanes) {
  element.lanes = lanes.filter(keyOf);
  for (const { line, name, copy } of element.lanes) {
    if (!view.links.has(line ?? name)) view.links.set(line ?? name, []);
    known(view.links.get(line ?? name)).push({ element, copy });
  }
  return element;
}

/** @param {Lane} lane @returns {Element[]} */
function linkedTo(lane) {
  const links = view.links.get(lane.line ?? lane.name) ?? [];
  return links.filter(({ copy }) => !copy || !lane.copy || copy === lane.copy).map(({ element }) => element);
}

/** For the key of each scalar, the scalars that it is computed from. @param {GraphNode[]} nodes */
function findOperands(nodes) {
  /** @type {Map<unknown, Lane[]>} */
  const operandsOf = new Map();
  /** @param {Lane} lane @param {Lane[]} inputs */
  const note = (lane, inputs) => operandsOf.set(keyOf(lane), [...(operandsOf.get(keyOf(lane)) ?? []), ...inputs]);

  for (const node of nodes) {
    node.lanes.forEach((lane, k) => {
      if (!lane.line) return;
      const inputs = node.operands.flatMap(({ lanes }) => {
        const share = lanes.length / node.lanes.length; // A fold takes several lanes, and a scan all so far.
        return lanes.slice(node.kind === "scan" ? 0 : k * share, Math.ceil((k + 1) * share));
      });
      note(lane, inputs);
      if (lane.copy) note(everyCopy(lane), inputs.map(everyCopy));
    });
  }
  return operandsOf;
}

/**
 * These scalars and all that they are computed from, as far as `isWanted` allows.
 * @param {Lane[]} lanes @param {Map<unknown, Lane[]>} operandsOf @param {(input: Lane) => unknown} isWanted
 */
function findInputs(lanes, operandsOf, isWanted = keyOf) {
  const found = new Map(lanes.map((lane) => [keyOf(lane), lane]));
  for (const key of found.keys()) {
    for (const input of operandsOf.get(key) ?? []) if (isWanted(input)) found.set(keyOf(input), input);
  }
  return [...found.values()];
}

/** @param {Lane[]} lanes @param {string} className */
function mark(lanes, className) {
  for (const element of document.querySelectorAll(`main .${className}`)) element.classList.remove(className);
  for (const element of new Set(lanes.flatMap(linkedTo))) element.classList.add(className);
}

/** @param {Element | null} element */
function nearestWithLanes(element) {
  while (element && !element.lanes) element = element.parentElement;
  return element;
}

/** The pane that `origin` is in stays where it is. @param {Lane[]} lanes @param {Element | null} origin */
function light(lanes, origin = null) {
  mark(lanes, "lit");
  byId("pointed").textContent = lanes.length === 1 ? describeLane(view.fn, lanes[0]) : "";
  for (const pane of document.querySelectorAll("main .pane")) {
    const first = pane.querySelector(".strip .lit") ?? pane.querySelector(".row.lit, .node .lit");
    if (first && !pane.contains(origin)) bringIntoView(first);
  }
  document.dispatchEvent(new CustomEvent("lit", { detail: lanes.map((lane) => lane.line) }));
}

/** Keeps scalars lit, with their inputs; no scalars unpin. @param {Lane[]} lanes @param {Element | null} origin */
function pin(lanes, origin = null) {
  view.pinned = lanes;
  light(lanes, origin);
  mark(findInputs(lanes, view.operandsOf), "feeds");
  rememberPlace();
}

/** @param {Element} target */
function pointAt(target) {
  if (!view.pinned.length) light(nearestWithLanes(target)?.lanes ?? [], target);
}

/** @param {Element} target */
function togglePin(target) {
  const lanes = nearestWithLanes(target)?.lanes ?? [];
  const isPinned = String(lanes.map(keyOf)) === String(view.pinned.map(keyOf));
  pin(isPinned ? [] : lanes, target);
}

/**
 * Tab goes from box to box, and these keys work within one. Returns whether the key was one of them.
 * @param {SVGElement} lane @param {string} key
 */
function pressInLane(lane, key) {
  if (key === "Enter" || key === " ") {
    togglePin(lane);
    return true;
  }
  if (key !== "ArrowLeft" && key !== "ArrowRight") return false;

  const neighbour = key === "ArrowLeft" ? lane.previousElementSibling : lane.nextElementSibling;
  if (neighbour instanceof SVGElement && neighbour.matches(".lane")) neighbour.focus();
  return true;
}
