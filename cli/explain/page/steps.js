// Retells a function's record as steps. A step has a phase, a sentence, the lanes that it is about
// and a subject: the node, operand or other part of the record that it brings to light.

const PHASES = ["prepare", "seed", "grow", "swap", "reorder", "merge masks", "price", "emit"];

const plural = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
const laneName = (lane) => (lane.negated ? "-" : "") + (lane.name ?? "_");
const sentence = (text) => text[0].toUpperCase() + text.slice(1).replace(/\.?$/, ".");
const shorten = (items, most) => (items.length > most ? [...items.slice(0, most - 2), "…", items.at(-1)] : items);
const listLanes = (lanes) => shorten(lanes.map(laneName), lanes.length > 4 ? 4 : 5).join(", ");
const showMask = (mask, most = 16) =>
  `[${shorten(
    mask.map((entry) => entry ?? "u"),
    most,
  )}]`;
const tellRemark = ({ text, advice }) => sentence(text) + (advice ? ` Advice: ${advice}.` : "");
const remarkLanes = (remark) => remark.lines.map((line) => ({ line }));

const SEED_STORIES = {
  stores: (lanes) => `The stores to ${lanes} write adjacent memory, so one vector store could do them all.`,
  reduction: (lanes) =>
    `A chain of one operation ends in ${lanes}. Its terms could lie in a vector, to be folded in halving steps.`,
  "built vector": (lanes) => `A vector is built lane by lane from ${lanes}; it could be computed whole.`,
  phis: (lanes) => `The phis ${lanes} carry like values into one block, and could share a register.`,
  operands: (lanes) => `The operands ${lanes} are computed alike.`,
};

function tellNode(node, index) {
  const lanes = listLanes(node.lanes);
  const stories = {
    load: `${lanes} lie together in memory, so node #${index} loads them as a ${node.type}.`,
    alternate: `${lanes} use two operations, ${node.operation}. They become node #${index}, which does both.`,
    fold: `Each of ${lanes} sums a run of terms, so node #${index} adds neighbouring lanes of one wide vector.`,
    scan: `Each of ${lanes} builds on the one before it. Node #${index} finds all such partial results in doubling steps.`,
    phi: `The phis ${lanes} become one vector phi, node #${index}, so the values stay in a register.`,
    vector: `${lanes} are lanes of a vector that the input already has: node #${index}.`,
  };
  return (
    stories[node.kind] ?? `${lanes} are alike, so they become node #${index}, one ${node.operation} of ${node.type}.`
  );
}

function tellOperand(operand, index) {
  const opening = `The ${operand.role} operand of #${index}`;
  const lanes = listLanes(operand.lanes);
  return {
    constant: `${opening} is all constants, ${lanes}: one constant vector.`,
    splat: `${opening} is ${operand.lanes.find((lane) => lane.name)?.name} in every lane: a splat, made by one broadcast.`,
    gather: `${opening}, ${lanes}, has to be gathered lane by lane. ${operand.remark ? tellRemark(operand.remark) : ""}`,
  }[operand.how];
}

function tellShuffle(operand, index) {
  const sources = shorten(
    operand.sources.map((source) => `#${source}`),
    4,
  ).join(", ");
  const wish = `Node #${index} wants ${listLanes(operand.lanes)}`;
  if (operand.sources.length > 1)
    return `${wish}. They lie in ${sources}, so the shuffle ${showMask(operand.mask)} collects them.`;
  if (operand.reorder && operand.reuse)
    return (
      `${wish}. The reorder mask ${showMask(operand.reorder)} puts the distinct scalars of ${sources} ` +
      `in order, and the reuse mask ${showMask(operand.reuse)} repeats them.`
    );
  if (operand.reuse)
    return `${wish}, with repeats. Node ${sources} has each once, and the reuse mask ${showMask(operand.mask)} copies them.`;
  return `${wish}. They lie in other lanes of ${sources}, so the shuffle ${showMask(operand.mask)} moves them.`;
}

function tellSwaps(node, index) {
  const lanes = node.swaps.map((swap) => swap.lane);
  const reasons = [...new Set(node.swaps.map((swap) => swap.reason))];
  return (
    `In node #${index} the operands of lane${lanes.length > 1 ? "s" : ""} ${shorten(lanes, 8).join(", ")} ` +
    `trade places: ${shorten(reasons, 4).join("; ")}. ` +
    `The ${node.operands[0].role} operands are now ${listLanes(node.operands[0].lanes)}.`
  );
}

function tellPlans(plans) {
  const chosen = plans.find((plan) => plan.chosen);
  const priced = plans.filter((plan) => plan.price !== null);
  if (plans.length === 1) return "No vector plan pays, so the scalar one stands.";
  if (priced.length < 2 || chosen.price === null)
    return `The table of costs settles it. The plan is: ${chosen.description}.`;
  return (
    `The back end prices ${priced.length} complete plans as machine code, from ${Math.max(...priced.map((plan) => plan.price))} ` +
    `down to ${Math.min(...priced.map((plan) => plan.price))}. The winner is: ${chosen.description}.`
  );
}

function tellOverview({ name, seeds }) {
  if (!seeds.length)
    return (
      `${name} has no seeds: no adjacent stores, reduction, built vector or phis to start from. ` +
      "A loop that does one element at a time has none until it is unrolled."
    );
  const refused = seeds.filter((seed) => !seed.vectorized);
  return (
    `${name}: ${seeds.length - refused.length} of ${plural(seeds.length, "seed")} vectorized. ` +
    (refused.length === seeds.length
      ? tellRemark(refused[0].cause)
      : "Press → to see how, or point at a lane to follow it to the assembly.")
  );
}

// Operands that are built alike from the same scalars become one object, which is told and drawn once.
// Constants stay apart, since a box beside each user reads better than long wires.
function shareOperands(fn) {
  const known = new Map();
  for (const node of fn.nodes)
    node.operands = node.operands.map((operand) => {
      if (operand.how === "node" || operand.how === "constant") return operand;
      const key = JSON.stringify([node.emitted, operand.sources, operand.mask, operand.lanes]);
      if (!known.has(key)) known.set(key, operand);
      known.get(key).cost = Math.max(known.get(key).cost, operand.cost);
      return known.get(key);
    });
}

function makeSteps(fn) {
  const steps = [],
    firstUser = new Map();
  const add = (phase, subject, lanes, text) => text && steps.push({ phase, subject, lanes, text });
  const addSeed = (seed, subject) =>
    add(
      "seed",
      subject,
      seed.lanes,
      `${SEED_STORIES[seed.kind]?.(listLanes(seed.lanes)) ?? ""} ` +
        (seed.node === null && seed.cause ? `The seed stays scalar. ${tellRemark(seed.cause)}` : "That is a seed."),
    );

  add("overview", null, [], tellOverview(fn));
  for (const remark of fn.preparations) add("prepare", remark, remarkLanes(remark), tellRemark(remark));
  const seedOf = new Map(fn.seeds.map((seed) => [seed.node, seed]));
  fn.nodes.forEach((node, index) => {
    if (seedOf.has(index)) addSeed(seedOf.get(index), node);
    else add("grow", node, node.lanes, tellNode(node, index));
    for (const note of node.notes) add("grow", node, node.lanes, sentence(note));
    if (node.swaps.length)
      add(
        "swap",
        node,
        node.lanes.map((lane, k) => (node.swaps.some((swap) => swap.lane === k) ? lane : {})),
        tellSwaps(node, index),
      );
    for (const operand of node.operands) {
      if (firstUser.has(operand)) continue;
      firstUser.set(operand, index);
      add("grow", operand, operand.lanes, tellOperand(operand, index));
    }
  });
  for (const seed of fn.seeds) if (seed.node === null) addSeed(seed, seed);

  for (const [operand, index] of firstUser) {
    if (operand.how !== "shuffle") continue;
    add("reorder", operand, operand.lanes, tellShuffle(operand, index));
    if (operand.reorder && operand.reuse)
      add(
        "merge masks",
        operand,
        operand.lanes,
        "Two shuffles in a row are one: look each entry of the reuse mask " +
          `${showMask(operand.reuse)} up in the reorder mask ${showMask(operand.reorder)}, and you get ${showMask(operand.mask)}.`,
      );
  }

  for (const graph of fn.graphs) {
    const cause = graph.nodes.map((index) => seedOf.get(index)?.cause).find(Boolean);
    add(
      "price",
      fn.nodes[graph.nodes[0]],
      [],
      `The scalars of this graph cost ${plural(graph.scalar_cost, "instruction")}, and its vectors ${graph.vector_cost}. ` +
        (graph.emitted ? "It is accepted." : `It stays scalar. ${cause ? tellRemark(cause) : ""}`),
    );
  }
  if (fn.seeds.length && fn.plans.some((plan) => plan.chosen)) add("price", fn.plans, [], tellPlans(fn.plans));
  add(
    "emit",
    fn.ir,
    [],
    fn.nodes.some((node) => node.emitted)
      ? "Each accepted node becomes a vector instruction, and the scalars that it replaces are deleted."
      : "No graph was accepted, so the function keeps its scalar instructions.",
  );
  for (const remark of fn.rewrites) add("emit", remark, remarkLanes(remark), tellRemark(remark));
  add(
    "emit",
    fn.assembly,
    [],
    "The back end picks AVX2 instructions and registers. Point at one to see the scalars that it stands for.",
  );
  return steps;
}
