// Draws a graph as SVG. Each node is a box of lanes, and so is each operand that takes work to make.
// A box lies one layer above its highest user, and wires join lane to lane.

const BOX_HEIGHT = 50,
  LANE_HEIGHT = 22,
  PADDING = 5,
  GAP = 22,
  CHARACTER = 7.9,
  NAMED_LANES = 16;
const CROWD = 40; // In a graph of more boxes, only the wires in focus are drawn boldly.

function makeBox(subject, node, title, cost, style) {
  const { lanes } = subject;
  const longest = Math.max(...lanes.map((lane) => laneName(lane).length));
  const least = lanes.length > NAMED_LANES || !view.named ? 12 : Math.min(Math.max(longest, 4), 10) * CHARACTER + 10;
  const pitch = Math.max(least, ((title.length + cost.length + 2) * CHARACTER) / lanes.length);
  const width = pitch * lanes.length + 2 * PADDING;
  return { subject, node, lanes, title, cost, style, pitch, width, inputs: [], wires: [], wishes: [], layer: 0 };
}

// For each lane of an operand, the box and the lane in it that it comes from, if any.
function findOrigins(operand, boxOf) {
  const row = operand.sources.flatMap((source) =>
    boxOf.get(source).lanes.map((_, lane) => ({ box: boxOf.get(source), lane })),
  );
  return operand.lanes.map((_, lane) => row[operand.mask ? operand.mask[lane] : lane]);
}

function makeBoxes(fn, graph) {
  const boxOf = new Map(
    graph.nodes.map((index) => {
      const node = fn.nodes[index];
      const cost = view.named ? `${node.scalar_cost}→${node.vector_cost + node.extract_cost}` : "";
      const title = `#${index} ${node.operation}` + (view.named ? ` ${node.type}` : "");
      return [index, makeBox(node, node, title, cost, node.emitted ? "node" : "node refused")];
    }),
  );
  const boxes = [...boxOf.values()],
    made = new Map();
  for (const user of boxOf.values()) {
    for (const operand of user.node.operands) {
      const sources = operand.sources.map((source) => boxOf.get(source));
      const looped =
        user.node.kind === "phi" && operand.lanes.some((lane, k) => lane.line > (user.lanes[k].line ?? Infinity));
      if (operand.how === "node") {
        user.inputs.push({ sources, looped, origins: findOrigins(operand, boxOf) });
        continue;
      }
      if (!made.has(operand)) {
        const box = makeBox(
          operand,
          user.node,
          operand.how,
          view.named ? `+${operand.cost}` : "",
          `operand ${operand.how}`,
        );
        box.inputs.push({ sources, origins: findOrigins(operand, boxOf), shuffled: true });
        made.set(operand, box);
      }
      const box = made.get(operand);
      user.inputs.push({ sources: [box], looped, origins: box.lanes.map((_, lane) => ({ box, lane })) });
    }
  }
  return [...boxes, ...made.values()];
}

const sourcesOf = (box) => [...new Set(box.inputs.flatMap((input) => (input.looped ? [] : input.sources)))];

// Users come before their sources, as far as cycles allow.
function sortUsersFirst(boxes) {
  const seen = new Set(),
    order = [];
  const stack = [{ left: [...boxes].reverse() }];
  while (stack.length) {
    const box = stack.at(-1).left.pop();
    if (!box) order.push(stack.pop().box);
    else if (!seen.has(box)) {
      seen.add(box);
      stack.push({ box, left: sourcesOf(box) });
    }
  }
  return order.reverse().slice(1);
}

const mean = (numbers) => numbers.reduce((sum, number) => sum + number, 0) / (numbers.length || 1);

// Each box wishes to be above its users; a layer is packed in that order and then centred on them.
function layOut(boxes) {
  const layers = [],
    done = new Set();
  for (const box of sortUsersFirst(boxes)) {
    done.add(box);
    (layers[box.layer] ??= []).push(box);
    for (const source of sourcesOf(box)) if (!done.has(source)) source.layer = Math.max(source.layer, box.layer + 1);
  }
  let y = 0;
  for (const layer of layers) {
    let edge = -Infinity;
    for (const box of layer) box.wish = mean(box.wishes);
    for (const box of layer.sort((a, b) => a.wish - b.wish)) {
      box.x = Math.max(box.wish - box.width / 2, edge);
      edge = box.x + box.width + GAP;
    }
    const drift = mean(layer.map((box) => box.x + box.width / 2 - box.wish));
    y -= BOX_HEIGHT;
    for (const box of layer) {
      box.x -= drift;
      box.y = y;
      sourcesOf(box).forEach((source, k, all) => source.wishes.push(box.x + box.width / 2 + k - (all.length - 1) / 2));
    }
    y -= Math.max(
      ...layer.map((box) =>
        box.subject.reorder && box.subject.reuse ? 130 : box.inputs[0]?.shuffled || box.inputs.length > 1 ? 72 : 36,
      ),
    );
  }
}

const firstStep = (box) =>
  box.subject === box.node ? stepOf(box.node) : stepOf(box.subject, "grow") || stepOf(box.node);
const laneX = (box, lane) => box.x + PADDING + (lane + 0.5) * box.pitch;

function drawWire(parent, [x1, y1], [x2, y2], lane, hue) {
  const bend = y2 > y1 ? Math.min((y2 - y1) / 2, 60) : 90;
  const wire = draw(parent, "path", {
    class: "wire",
    d: `M${x1} ${y1}C${x1} ${y1 + bend} ${x2} ${y2 - bend} ${x2} ${y2}`,
  });
  link(paint(wire, hue), [lane]);
}

function drawLane(parent, x, y, pitch, lane, hue) {
  const cell = draw(parent, "g", { class: lane.name ? "lane" : "lane idle" });
  const name = laneName(lane),
    room = Math.round((pitch - 8) / CHARACTER);
  draw(cell, "rect", { x: x - pitch / 2 + 1.5, y, width: pitch - 3, height: LANE_HEIGHT, rx: 4 });
  if (room > 2) draw(cell, "text", { x, y: y + 15.5 }, name.length > room ? `…${name.slice(1 - room)}` : name);
  link(paint(cell, hue), [lane]);
}

// The reorder and the reuse shuffle, with the distinct scalars between them, before they merge.
function drawUnmerged(parent, box, source) {
  const { reorder, reuse } = box.subject;
  const y = box.y - 76,
    xs = reorder.map((_, k) => box.x + box.width / 2 + (k + 0.5 - reorder.length / 2) * box.pitch);
  reorder.forEach((from, k) => {
    if (from === null) return;
    drawWire(parent, [laneX(source, from), source.y + BOX_HEIGHT], [xs[k], y], source.lanes[from], from);
    drawLane(parent, xs[k], y, box.pitch, source.lanes[from], from);
  });
  reuse.forEach(
    (k, lane) =>
      k !== null && drawWire(parent, [xs[k], y + LANE_HEIGHT], [laneX(box, lane), box.y], box.lanes[lane], reorder[k]),
  );
}

function drawInput(parent, box, { sources, origins, shuffled, looped }) {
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
        [laneX(origin.box, origin.lane), origin.box.y + BOX_HEIGHT],
        [laneX(box, Math.floor((lane * box.lanes.length) / origins.length)), box.y],
        origin.box.lanes[origin.lane],
        origin.box.hues[origin.lane],
      ),
  );
}

function drawBox(parent, box) {
  const { x, y, width, subject } = box;
  const group = showFrom(draw(parent, "g", { class: box.style }), firstStep(box));
  view.elements.set(subject, Object.assign(group, { hues: box.hues, wires: box.wires }));
  draw(group, "rect", { class: "card", x, y, width, height: BOX_HEIGHT, rx: 7 });
  link(group.firstChild, box.lanes);
  const masked = subject.mask && `${box.title} ${showMask(subject.mask)}`;
  const fits = masked && (masked.length + box.cost.length + 2) * CHARACTER < width;
  draw(group, "text", { x: x + 8, y: y + 16.5 }, fits ? masked : box.title);
  showFrom(draw(group, "text", { class: "cost", x: x + width - 8, y: y + 16.5 }, box.cost), phaseStart("price"));
  box.lanes.forEach((lane, k) =>
    drawLane(group, laneX(box, k), y + BOX_HEIGHT - LANE_HEIGHT - PADDING, box.pitch, lane, box.hues[k]),
  );
  for (const swap of subject.swaps ?? [])
    showFrom(draw(group, "text", { class: "swap", x: laneX(box, swap.lane), y: y - 3 }, "⇄"), stepOf(subject, "swap"));
}

function drawGraph(pane, fn, graph) {
  const boxes = makeBoxes(fn, graph);
  layOut(boxes);
  // A shuffled lane keeps the colour of the lane that it came from.
  for (const box of boxes) {
    const origins = box.inputs[0]?.shuffled ? box.inputs[0].origins : [];
    box.hues = box.lanes.map((_, k) => origins[k]?.lane ?? k);
  }
  const least = (measure) => boxes.reduce((low, box) => Math.min(low, measure(box)), Infinity);
  const left = least((box) => box.x) - 12,
    top = least((box) => box.y) - 12;
  const width = 12 - least((box) => -box.x - box.width) - left;
  const svg = draw(pane, "svg", {
    viewBox: `${left} ${top} ${width} ${12 - top}`,
    class: boxes.length > CROWD ? "crowded" : "",
    role: "img",
    "aria-label": "Graph of vector nodes",
  });
  for (const box of boxes) for (const input of box.inputs) drawInput(svg, box, input);
  for (const box of boxes) drawBox(svg, box);
}
