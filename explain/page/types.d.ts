// The JSON of docs/explain.md, and what the page adds to it, as tsc needs them to check the JSDoc.

type Line = number | null;
type Mask = (number | null)[];
type Lane = {
  name?: string | null;
  line?: Line;
  copy?: number | null;
  variable?: string;
  negated?: boolean;
  other?: boolean;
  /** In a rung of a ladder, the scalars that it has joined. */
  terms?: Lane[];
};
type Remark = { text: string; advice: string | null; lines: number[] };
type Seed = { kind: string; line: Line; lanes: Lane[]; node: number | null; vectorized: boolean; cause: Remark | null };
type Loop = { line: Line; vectorized: boolean; cause: Remark | null };
type Operand = {
  role: string;
  how: string;
  lanes: Lane[];
  sources: number[];
  mask: Mask | null;
  reorder: Mask | null;
  reuse: Mask | null;
  cost: number;
  remark: Remark | null;
};
type GraphNode = {
  kind: string;
  operation: string;
  type: string;
  lanes: Lane[];
  operands: Operand[];
  emitted: boolean;
  swaps: { lane: number; reason: string }[];
  notes: string[];
  scalar_cost: number;
  vector_cost: number;
  extract_cost: number;
  rungs?: Row[];
};
type Graph = { nodes: number[]; scalar_cost: number; vector_cost: number; emitted: boolean };
type CodeLine = { text: string; line: Line; lanes: Line[]; copies: (number | null)[] };
type Frame = { file: number; line: number; column: number; function: string | null };

interface Explanation {
  name: string;
  line: number;
  cycles: number;
  expenses: { kind: string; count: number; cost: number }[];
  plans: { description: string; cycles: number | null; chosen: boolean }[];
  seeds: Seed[];
  loops: Loop[];
  nodes: GraphNode[];
  graphs: Graph[];
  preparations: Remark[];
  rewrites: Remark[];
  source: string[];
  places: Record<number, Frame[]>;
  ir: CodeLine[];
  assembly: CodeLine[];
}

type ExplainReport = { file: string; c_files: { path: string; text: string | null }[]; functions: Explanation[] };

/** Any part of the record that a step can be about. */
type Subject = object | null;
type Step = { phase: string; subject: Subject; lanes: Lane[]; text: string };

/** What a box shows: a node, an operand or a rung. */
type Row = { lanes: Lane[] } & Partial<GraphNode & Operand>;
type Origin = { box: Box; lane: number };
type BoxInput = {
  sources: Box[];
  origins: (Origin | undefined)[];
  wanted?: Lane[];
  shuffled?: boolean;
  looped?: boolean;
  halved?: boolean;
};
type Box = {
  subject: Row;
  node: GraphNode;
  lanes: Lane[];
  title: string;
  cost: string;
  style: string;
  tags: string[] | null;
  hues: number[];
  inputs: BoxInput[];
  wires: Element[];
  layer: number;
  /** The middles of its users. */
  wishes: number[];
  x: number;
  y: number;
  width: number;
  height: number;
  pitch: number;
};

/** What is known about the function on show. */
type View = {
  fn: Explanation;
  named: boolean;
  steps: Step[];
  stepsOf: Map<Subject, number[]>;
  at: number;
  zoom: number;
  operandsOf: Map<unknown, Lane[]>;
  /** By the line or the name of a scalar, the elements that stand for it. */
  links: Map<unknown, { element: Element; copy?: number | null }[]>;
  /** By a line of the input, its rows in the panes of IR and of C. */
  rows: Map<Line | undefined, HTMLElement[]>;
  elements: Map<Subject, Element & Partial<Pick<Box, "hues" | "wires">>>;
  timed: { element: Element; from: number; until: number }[];
  pinned: Lane[];
};

interface Element {
  /** The scalars that it stands for. */
  lanes?: Lane[];
}
