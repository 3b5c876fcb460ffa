// Draws a graph as SVG. Each node is a box of lanes, and so is each operand that takes work to make.
// A box lies one layer above its highest user, and wires join lane to lane.

const BOX_HEIGHT = 50,
  LANE_HEIGHT = 22,
  TAG_HEIGHT = 15,
  PADDING = 5,
  GAP = 22,
  CHARACTER = 7.9,
  NAMED_LANES = 16;
const CROWD = 40; // In a graph of more boxes, only the wires in focus are drawn boldly.

/**
 * @param {Row} subject @param {GraphNode} node @param {string} title @param {string} cost @param {string} style @returns {Box}
 */
function makeBox(subject, node, title, cost, style) {
  const { lanes } = subject;
  const hasNames = view.named && lanes.length <= NAMED_LANES;
  const tags = subject === node ? laneOperations(node) : null;
  const longest = Math.max(...lanes.map((lane) => laneName(lane).length), ...(tags ?? []).map((tag) => tag.length));
  const least = hasNames ? Math.min(Math.max(longest, 4), 10) * CHARACTER + 10 : 12;
  const pitch = Math.max(least, ((title.length + cost.length + 3) * CHARACTER) / lanes.length);

  const size = { pitch, width: pitch * lanes.length + 2 * PADDING, height: BOX_HEIGHT + (tags ? TAG_HEIGHT : 0) };
  return {
    subject,
    node,
    lanes,
    title,
    cost,
    style,
    tags,
    ...size,
    inputs: [],
    wires: [],
    wishes: [],
    hues: [],
    layer: 0,
    x: 0,
    y: 0,
  };
}

/** @param {Box} box @returns {Origin[]} */
const lanesOf = (box) => box.lanes.map((_, lane) => ({ box, lane }));

/** @param {GraphNode} node @param {number} index */
function makeNodeBox(node, index) {
  const opcodes = new Set(laneOperations(node)?.filter((tag) => /\w/.test(tag)));
  const operation = opcodes.size && node.kind !== "alternate" ? [...opcodes].join("/") : node.operation;
  const style = node.emitted ? "node" : "node refused";
  if (!view.named) return makeBox(node, node, `#${index} ${operation}`, "", style);

  const cost = `${node.scalar_cost}→${node.vector_cost + node.extract_cost}`;
  return makeBox(node, node, `#${index} ${operation} ${node.type}`, cost, style);
}

/** @param {Operand} operand @param {GraphNode} user */
function makeOperandBox(operand, user) {
  const style = `operand ${operand.how}`;
  if (!view.named) return makeBox(operand, user, operand.how, "", style);

  const title = operand.mask ? `${operand.how} ${showMask(operand.mask)}` : operand.how;
  return makeBox(operand, user, title, `+${operand.cost}`, style);
}

/**
 * Puts a reduction's rungs between its box and its inputs. An input joins at the first that is narrower.
 * @param {Box} user
 */
function makeLadder(user) {
  const operation = user.node.operation.split(" ")[0];
  const rungs = known(user.node.rungs).map((rung, k) =>
    makeBox(rung, user.node, `rung ${k + 1}: ${operation}`, "", "rung"),
  );
  const ladder = [...rungs, user];

  for (const input of user.inputs.splice(0)) {
    const box = rungs.find(({ lanes }) => lanes.length < input.origins.length) ?? user;
    box.inputs.push({ ...input, halved: true });
  }
  rungs.forEach((box, k) => {
    ladder[k + 1].inputs.push({ sources: [box], origins: lanesOf(box), halved: true });
  });
  return rungs;
}

/**
 * For each lane of an operand, the box and the lane in it that it comes from, if any.
 * @param {Operand} operand @param {Box[]} sources
 */
function findOrigins(operand, sources) {
  const row = sources.flatMap(lanesOf);
  return operand.lanes.map((_, lane) => row[operand.mask ? (operand.mask[lane] ?? -1) : lane]);
}

/** @param {Explanation} fn @param {Graph} graph @returns {Box[]} */
function makeBoxes(fn, graph) {
  const boxOf = new Map(graph.nodes.map((index) => [index, makeNodeBox(fn.nodes[index], index)]));
  const boxes = [...boxOf.values()],
    made = new Map();
  for (const user of boxOf.values()) {
    for (const operand of user.node.operands) {
      const sources = operand.sources.map((source) => known(boxOf.get(source)));
      const looped =
        user.node.kind === "phi" &&
        operand.lanes.some((lane, k) => (lane.line ?? 0) > (user.lanes[k].line ?? Infinity));
      if (operand.how === "node") {
        user.inputs.push({ sources, looped, origins: findOrigins(operand, sources), wanted: operand.lanes });
        continue;
      }
      if (!made.has(operand)) {
        const box = makeOperandBox(operand, user.node);
        box.inputs.push({ sources, origins: findOrigins(operand, sources), shuffled: true });
        made.set(operand, box);
      }
      const box = made.get(operand);
      user.inputs.push({ sources: [box], looped, origins: lanesOf(box) });
    }
  }
  return [...boxes, ...made.values(), ...boxes.filter(({ node }) => node.rungs).flatMap(makeLadder)];
}

/** @param {Box} box */
const sourcesOf = (box) => [...new Set(box.inputs.flatMap((input) => (input.looped ? [] : input.sources)))];

/** Users come before their sources, as far as cycles allow. @param {Box[]} boxes @returns {Box[]} */
function sortUsersFirst(boxes) {
  const seen = new Set(),
    order = [];
  /** @type {{box?: Box, left: Box[]}[]} */
  const stack = [{ left: [...boxes].reverse() }];
  while (stack.length) {
    const box = known(stack.at(-1)).left.pop();
    if (!box) order.push(known(stack.pop()).box);
    else if (!seen.has(box)) {
      seen.add(box);
      stack.push({ box, left: sourcesOf(box) });
    }
  }
  return order.reverse().slice(1).map(known);
}

/** @param {number[]} numbers */
const mean = (numbers) => numbers.reduce((sum, number) => sum + number, 0) / (numbers.length || 1);

/** Above a box. Wires that cross need more, and masks that are still to merge a row of lanes too. @param {Box} box */
function roomForWires({ subject, inputs }) {
  if (subject.reorder && subject.reuse) return 130;
  return inputs[0]?.shuffled || inputs.length > 1 ? 64 : 36;
}

/**
 * Each box wishes to be above its users; a layer is packed in that order and then centred on them.
 * @param {Box[]} boxes
 */
function layOut(boxes) {
  /** @type {Box[][]} */
  const layers = [];
  const done = new Set();
  for (const box of sortUsersFirst(boxes)) {
    done.add(box);
    (layers[box.layer] ??= []).push(box);
    for (const source of sourcesOf(box)) if (!done.has(source)) source.layer = Math.max(source.layer, box.layer + 1);
  }

  let y = 0;
  for (const layer of layers) {
    let edge = -Infinity;
    for (const box of layer.sort((a, b) => mean(a.wishes) - mean(b.wishes))) {
      box.x = Math.max(mean(box.wishes) - box.width / 2, edge);
      edge = box.x + box.width + GAP;
    }
    const drift = mean(layer.map((box) => box.x + box.width / 2 - mean(box.wishes)));
    y -= Math.max(...layer.map((box) => box.height));
    for (const box of layer) {
      box.x -= drift;
      box.y = y;
      sourcesOf(box).forEach((source, k, all) => source.wishes.push(box.x + box.width / 2 + k - (all.length - 1) / 2));
    }
    y -= Math.max(...layer.map(roomForWires));
  }
}

/** @param {Box} box */
const firstStep = (box) =>
  box.subject === box.node ? stepOf(box.node) : stepOf(box.subject, "grow") || stepOf(box.node);
/** @param {Box} box @param {number} lane */
const laneX = (box, lane) => box.x + PADDING + (lane + 0.5) * box.pitch;

/** @param {Element} parent @param {number[]} start @param {number[]} end @param {Lane} lane @param {number} hue */
function drawWire(parent, [x1, y1], [x2, y2], lane, hue) {
  const bend = y2 > y1 ? Math.min((y2 - y1) / 2, 60) : 90;
  const wire = draw(parent, "path", {
    class: "wire",
    d: `M${x1} ${y1}C${x1} ${y1 + bend} ${x2} ${y2 - bend} ${x2} ${y2}`,
  });
  link(paint(wire, hue), lane.terms ?? [lane]);
}

/**
 * @param {Element} parent @param {number} x @param {number} y @param {number} pitch @param {Lane} lane @param {number} hue
 */
function drawLane(parent, x, y, pitch, lane, hue) {
  const cell = draw(parent, "g", { class: lane.name ? "lane" : "lane idle" });
  const name = laneName(lane),
    room = Math.round((pitch - 8) / CHARACTER);
  draw(cell, "rect", { x: x - pitch / 2 + 1.5, y, width: pitch - 3, height: LANE_HEIGHT, rx: 4 });
  if (room > 2) draw(cell, "text", { x, y: y + 15.5 }, name.length > room ? `…${name.slice(1 - room)}` : name);
  return link(paint(cell, hue), lane.terms ?? [lane]);
}

/**
 * The reorder and the reuse shuffle, with the distinct scalars between them, before they merge.
 * @param {Element} parent @param {Box} box @param {Box} source
 */
function drawUnmerged(parent, box, source) {
  const reorder = known(box.subject.reorder);
  const reuse = known(box.subject.reuse);
  const y = box.y - 76,
    xs = reorder.map((_, k) => box.x + box.width / 2 + (k + 0.5 - reorder.length / 2) * box.pitch);
  reorder.forEach((from, k) => {
    if (from === null) return;
    drawWire(parent, [laneX(source, from), source.y + source.height], [xs[k], y], source.lanes[from], from);
    drawLane(parent, xs[k], y, box.pitch, source.lanes[from], from);
  });
  reuse.forEach(
    (k, lane) =>
      k !== null &&
      drawWire(parent, [xs[k], y + LANE_HEIGHT], [laneX(box, lane), box.y], box.lanes[lane], known(reorder[k])),
  );
}

/** @param {Element} parent @param {Box} box @param {BoxInput} input */
function drawInput(parent, box, { sources, origins, shuffled, looped, halved, wanted }) {
  /** @param {number} lane */
  const landing = (lane) => (halved ? lane % box.lanes.length : Math.floor((lane * box.lanes.length) / origins.length));
  const wires = draw(parent, "g", { class: shuffled ? "shuffled" : looped ? "straight looped" : "straight" });
  box.wires.push(wires);
  const reordered = stepOf(box.subject, "reorder"),
    merged = stepOf(box.subject, "merge masks");
  showFrom(wires, Math.max(reordered, merged, firstStep(box), ...sources.map(firstStep)));
  if (merged) drawUnmerged(showFrom(draw(parent, "g", { class: "unmerged" }), reordered, merged), box, sources[0]);

  origins.forEach(
    (origin, lane) =>
      origin &&
      drawWire(
        wires,
        [laneX(origin.box, origin.lane), origin.box.y + origin.box.height],
        [laneX(box, landing(lane)), box.y],
        origin.box.lanes[origin.lane],
        origin.box.hues[origin.lane],
      ),
  );

  // A box of its own would show these signs in its lanes.
  wanted?.forEach(({ negated }, lane) => {
    const origin = negated && origins[lane];
    if (!origin) return;
    const y = origin.box.y + origin.box.height + 14;
    draw(wires, "text", { class: "sign", x: laneX(origin.box, origin.lane), y }, "⊖");
  });
}

/** @param {Element} parent @param {Box} box */
function drawBox(parent, box) {
  const { x, y, width, height, subject } = box;
  const group = showFrom(draw(parent, "g", { class: box.style }), firstStep(box));
  view.elements.set(subject, Object.assign(group, { hues: box.hues, wires: box.wires }));
  const card = draw(group, "rect", { class: "card", x, y, width, height, rx: 7 });
  link(
    card,
    box.lanes.flatMap((lane) => lane.terms ?? lane),
  );

  const masked = subject.mask && !view.named && `${box.title} ${showMask(subject.mask)}`;
  const fits = masked && (masked.length + box.cost.length + 2) * CHARACTER < width;
  draw(group, "text", { x: x + 8, y: y + 16.5 }, fits ? masked : box.title);
  showFrom(draw(group, "text", { class: "cost", x: x + width - 8, y: y + 16.5 }, box.cost), phaseStart("price"));
  box.tags?.forEach((tag, k) => {
    const fitsLane = tag.length * CHARACTER < box.pitch;
    const isOther = tag !== box.tags?.[0];
    const sign = tag.includes("sub") || tag.includes("−") ? "−" : "+";
    const short = subject.kind === "alternate" ? (box.lanes[k].other ? "2" : "1") : sign;
    draw(group, "text", { class: isOther ? "tag other" : "tag", x: laneX(box, k), y: y + 33 }, fitsLane ? tag : short);
  });

  box.lanes.forEach((lane, k) => {
    const cell = drawLane(group, laneX(box, k), y + height - LANE_HEIGHT - PADDING, box.pitch, lane, box.hues[k]);
    const label = `${box.title}, lane ${k}: ${laneName(lane)}`;
    Object.assign(cell, { tabIndex: k ? -1 : 0, role: "button", ariaLabel: label });
  });
  for (const swap of subject.swaps ?? [])
    showFrom(draw(group, "text", { class: "swap", x: laneX(box, swap.lane), y: y - 3 }, "⇄"), stepOf(subject, "swap"));
}

/** @param {Element} pane @param {Explanation} fn @param {Graph} graph */
function drawGraph(pane, fn, graph) {
  const boxes = makeBoxes(fn, graph);
  layOut(boxes);
  // A shuffled lane keeps the colour of the lane that it came from.
  for (const box of boxes) {
    const origins = box.inputs[0]?.shuffled ? box.inputs[0].origins : [];
    box.hues = box.lanes.map((_, k) => origins[k]?.lane ?? k);
  }

  /** @param {(box: Box) => number} measure */
  const least = (measure) => boxes.reduce((low, box) => Math.min(low, measure(box)), Infinity);
  const left = least((box) => box.x) - 12,
    top = least((box) => box.y) - 12;
  const width = 12 - least((box) => -box.x - box.width) - left;

  const svg = draw(pane, "svg", {
    viewBox: `${left} ${top} ${width} ${12 - top}`,
    class: boxes.length > CROWD ? "crowded" : "",
    role: "group",
    "aria-label": "Graph of vector nodes",
  });
  for (const box of boxes) for (const input of box.inputs) drawInput(svg, box, input);
  for (const box of boxes) drawBox(svg, box);
}
