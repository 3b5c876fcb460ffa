// Retells a function's record as steps. A step has a phase, a sentence, the lanes that it is about
// and a subject: the node, operand or other part of the record that it brings to light.

const PHASES = ["prepare", "seed", "grow", "swap", "reorder", "merge masks", "price", "emit"];

/** @param {number} count @param {string} noun */
const plural = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
/** @param {Lane} lane */
const laneName = (lane) => (lane.negated ? "-" : "") + (lane.variable ?? lane.name ?? "_");
/** @param {string} text */
const sentence = (text) => text.replace(/^(?!slpc)./, (first) => first.toUpperCase()).replace(/\.?$/, ".");
/** @template T @param {T[]} items @param {number} most */
const shorten = (items, most) => (items.length > most ? [...items.slice(0, most - 2), "…", items.at(-1)] : items);
/** @param {Lane[]} lanes */
const listLanes = (lanes) => shorten(lanes.map(laneName), lanes.length > 4 ? 4 : 5).join(", ");
/** @param {Mask | null} mask */
const showMask = (mask, most = 16) =>
  `[${shorten(
    known(mask).map((entry) => entry ?? "u"),
    most,
  )}]`;
/** @param {Remark} remark */
const tellRemark = ({ text, advice }) => sentence(text) + (advice ? ` Advice: ${advice}.` : "");
/** @param {Remark} remark */
const remarkLanes = (remark) => remark.lines.map((line) => ({ line }));

/** @type {Record<string, (lanes: string) => string>} */
const SEED_STORIES = {
  stores: (lanes) => `The stores to ${lanes} write adjacent memory, so one vector store could do them all.`,
  reduction: (lanes) =>
    `A chain of one operation ends in ${lanes}. Its terms could lie in a vector, to be folded in halving steps.`,
  "built vector": (lanes) => `A vector is built lane by lane from ${lanes}; it could be computed whole.`,
  phis: (lanes) => `The phis ${lanes} carry like values into one block, and could share a register.`,
  conditions: (lanes) => `The comparisons ${lanes} are alike, and follow one another.`,
  operands: (lanes) => `The operands ${lanes} are computed alike.`,
};

/** @type {Record<string, string>} */
const SIGNED_OPERATIONS = { add: "sub", fadd: "fsub" };

/** What each lane of a node does, if they differ: its opcode, or the signs of its operands. @param {GraphNode} node */
function laneOperations(node) {
  if (node.kind === "alternate") return node.lanes.map((lane) => node.operation.split("/")[Number(!!lane.other)]);
  const isLanewise = node.operands.every(({ lanes }) => lanes.length === node.lanes.length);
  if (!isLanewise || !node.operands.some(({ lanes }) => lanes.some((lane) => lane.negated))) return null;

  const signs = node.lanes.map((_, k) => node.operands.map(({ lanes }) => (lanes[k].negated ? "−" : "+")).join(""));
  /** @type {Record<string, string>} */
  const opcodes = { "++": node.operation, "+−": SIGNED_OPERATIONS[node.operation] };
  return signs.every((each) => opcodes[each]) ? signs.map((each) => opcodes[each]) : signs;
}

/**
 * Gives each reduction the rungs that lead from its widest operand down to two lanes. A rung's lane
 * holds a lane of the lower half above it and one of the upper half, and is named by its terms.
 * @param {Explanation} fn
 */
function addLadders(fn) {
  for (const node of fn.nodes.filter((each) => each.kind === "reduction")) {
    const terms = node.operands.map(({ lanes }) => lanes).reduce((a, b) => (b.length > a.length ? b : a), []);
    node.rungs = [];
    for (let count = 2 ** Math.ceil(Math.log2(terms.length)) / 2; count >= 2; count /= 2) {
      const lanes = Array.from({ length: count }, (_, k) => {
        const numbers = [...terms.keys()].filter((term) => term % count === k);
        const name = numbers.length > 2 ? `${numbers[0]},${numbers[1]}…` : numbers.join();
        return { name, terms: numbers.map((term) => terms[term]) };
      });
      node.rungs.push({ lanes });
    }
  }
}

/** @param {GraphNode} node @param {number} index @param {number} k */
function tellRung(node, index, k) {
  const { length } = known(node.rungs)[k].lanes;
  const last = length === 2 ? " One more such step leaves the result." : "";
  return (
    `Rung ${k + 1} of the ladder of #${index}: one ${node.operation.split(" ")[0]} joins the upper half of the lanes ` +
    `with the lower, which leaves ${length}.${last}`
  );
}

/** @param {GraphNode} node @param {number} index */
function tellNode(node, index) {
  const lanes = listLanes(node.lanes);
  /** @type {Record<string, string>} */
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

/** @param {Operand} operand @param {number} index */
function tellOperand(operand, index) {
  const opening = `The ${operand.role} operand of #${index}`;
  const lanes = listLanes(operand.lanes);
  return {
    constant: `${opening} is all constants, ${lanes}: one constant vector.`,
    splat: `${opening} is ${operand.lanes.find((lane) => lane.name)?.name} in every lane: a splat, made by one broadcast.`,
    gather: `${opening}, ${lanes}, has to be gathered lane by lane. ${operand.remark ? tellRemark(operand.remark) : ""}`,
  }[operand.how];
}

/** @param {Operand} operand @param {number} index */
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

/** @param {GraphNode} node @param {number} index */
function tellSwaps(node, index) {
  const lanes = node.swaps.map((swap) => swap.lane);
  const reasons = [...new Set(node.swaps.map((swap) => swap.reason))];
  return (
    `In node #${index} the operands of lane${lanes.length > 1 ? "s" : ""} ${shorten(lanes, 8).join(", ")} ` +
    `trade places: ${shorten(reasons, 4).join("; ")}. ` +
    `The ${node.operands[0].role} operands are now ${listLanes(node.operands[0].lanes)}.`
  );
}

/** @param {Explanation["plans"]} plans */
function tellPlans(plans) {
  const chosen = known(plans.find((plan) => plan.chosen));
  const prices = plans.map((plan) => plan.cycles).filter((cycles) => cycles !== null);
  if (plans.length === 1) return "No vector plan pays, so the scalar one stands.";
  if (prices.length < 2 || chosen.cycles === null)
    return `The table of costs settles it. The plan is: ${chosen.description}.`;
  return (
    `The back end prices ${prices.length} complete plans as machine code, from ${Math.max(...prices)} ` +
    `down to ${plural(Math.min(...prices), "cycle")}. The winner is: ${chosen.description}.`
  );
}

/** @param {Explanation} fn */
function tellCounts({ seeds, loops }) {
  /** @param {(Seed | Loop)[]} all @param {string} noun */
  const count = (all, noun) => `${all.filter((each) => each.vectorized).length} of ${plural(all.length, noun)}`;
  const counts = [loops.length && count(loops, "loop"), seeds.length && count(seeds, "seed")].filter(Boolean);
  return counts.length ? `${counts.join(" and ")} vectorized` : "no seeds";
}

/** @param {Explanation} fn */
function tellOverview(fn) {
  const verdicts = [...fn.loops, ...fn.seeds];
  if (!verdicts.length)
    return `${fn.name} has no seeds: no adjacent stores, reduction, built vector or phis to start from.`;

  const opening = `${fn.name}: ${tellCounts(fn)}.`;
  if (verdicts.every((each) => !each.vectorized)) return `${opening} ${tellRemark(known(verdicts[0].cause))}`;
  return `${opening} Press → to see how. Point at a lane to follow it to the assembly, or click it to see its inputs.`;
}

/** @param {Explanation} fn @param {Loop} loop */
function tellLoop(fn, { line, vectorized, cause }) {
  const outcome = vectorized ? "is vectorized" : "stays scalar";
  return `The loop at ${describePlace(fn, line) || "no known line"} ${outcome}. ${cause ? tellRemark(cause) : ""}`;
}

/**
 * Operands that are built alike from the same scalars become one object, which is told and drawn once.
 * Constants stay apart, since a box beside each user reads better than long wires.
 * @param {Explanation} fn
 */
function shareOperands(fn) {
  const shared = new Map();
  for (const node of fn.nodes)
    node.operands = node.operands.map((operand) => {
      if (operand.how === "node" || operand.how === "constant") return operand;
      const key = JSON.stringify([node.emitted, operand.sources, operand.mask, operand.lanes]);
      if (!shared.has(key)) shared.set(key, operand);
      shared.get(key).cost = Math.max(shared.get(key).cost, operand.cost);
      return shared.get(key);
    });
}

/** @param {Seed} seed */
function tellSeed({ kind, lanes, node, cause }) {
  const outcome = node === null && cause ? `The seed stays scalar. ${tellRemark(cause)}` : "That is a seed.";
  return `${SEED_STORIES[kind]?.(listLanes(lanes)) ?? ""} ${outcome}`;
}

/** @param {Operand} operand */
const tellMerge = ({ reuse, reorder, mask }) =>
  `Two shuffles in a row are one: look each entry of the reuse mask ${showMask(reuse)} up in the reorder mask ` +
  `${showMask(reorder)}, and you get ${showMask(mask)}.`;

/** @param {Explanation} fn @param {Graph} graph */
function tellPrice(fn, graph) {
  const cause = fn.seeds.find((seed) => seed.cause && graph.nodes.includes(seed.node ?? -1))?.cause;
  return (
    `The scalars of this graph cost ${plural(graph.scalar_cost, "instruction")}, and its vectors ${graph.vector_cost}. ` +
    `${graph.emitted ? "It is accepted." : "It stays scalar."} ${cause ? tellRemark(cause) : ""}`
  );
}

/** @typedef {(phase: string, subject: Subject, lanes: Lane[], text?: string) => unknown} AddStep */

/** Returns each operand's first user. @param {Explanation} fn @param {AddStep} addStep */
function addGrowth(fn, addStep) {
  /** @type {Map<Operand, number>} */
  const firstUser = new Map();
  const seedOf = new Map(fn.seeds.map((seed) => [seed.node, seed]));

  fn.nodes.forEach((node, index) => {
    const seed = seedOf.get(index);
    if (seed) addStep("seed", node, seed.lanes, tellSeed(seed));
    else addStep("grow", node, node.lanes, tellNode(node, index));
    for (const note of node.notes) addStep("grow", node, node.lanes, sentence(note));

    const swapped = node.lanes.map((lane, k) => (node.swaps.some((swap) => swap.lane === k) ? lane : {}));
    if (node.swaps.length) addStep("swap", node, swapped, tellSwaps(node, index));

    for (const operand of node.operands) {
      if (firstUser.has(operand)) continue;
      firstUser.set(operand, index);
      addStep("grow", operand, operand.lanes, tellOperand(operand, index));
    }
  });

  for (const [index, node] of fn.nodes.entries()) {
    node.rungs?.forEach((rung, k) => addStep("grow", rung, [], tellRung(node, index, k)));
  }
  for (const seed of fn.seeds) if (seed.node === null) addStep("seed", seed, seed.lanes, tellSeed(seed));
  return firstUser;
}

/** @param {Explanation} fn @param {AddStep} addStep */
function addEmission(fn, addStep) {
  const vectors = fn.nodes.some((node) => node.emitted)
    ? "Each accepted node becomes a vector instruction, and the scalars that it replaces are deleted."
    : "No graph was accepted, so the function keeps its scalar instructions.";
  const machine =
    "The back end picks AVX2 instructions and registers. Point at one to see the scalars that it stands for.";

  addStep("emit", fn.ir, [], vectors);
  for (const remark of fn.rewrites) addStep("emit", remark, remarkLanes(remark), tellRemark(remark));
  addStep("emit", fn.assembly, [], machine);
}

/** @param {Explanation} fn */
function makeSteps(fn) {
  /** @type {Step[]} */
  const steps = [];
  /** @type {AddStep} */
  const addStep = (phase, subject, lanes, text) => text && steps.push({ phase, subject, lanes, text });

  addStep("overview", null, [], tellOverview(fn));
  for (const loop of fn.loops) addStep("prepare", loop, [{ line: loop.line }], tellLoop(fn, loop));
  for (const remark of fn.preparations) addStep("prepare", remark, remarkLanes(remark), tellRemark(remark));

  for (const [operand, index] of addGrowth(fn, addStep)) {
    if (operand.how !== "shuffle") continue;
    addStep("reorder", operand, operand.lanes, tellShuffle(operand, index));
    if (operand.reorder && operand.reuse) addStep("merge masks", operand, operand.lanes, tellMerge(operand));
  }

  for (const graph of fn.graphs) addStep("price", fn.nodes[graph.nodes[0]], [], tellPrice(fn, graph));
  if (fn.seeds.length && fn.plans.some((plan) => plan.chosen)) addStep("price", fn.plans, [], tellPlans(fn.plans));
  addEmission(fn, addStep);
  return steps;
}
