// The panes of code: the C, the scalar IR, and the two listings of the output.

const DEBUG_RECORD = /^\s*(#dbg_|(tail )?call void @llvm\.dbg\.)/;
const DEBUG_LABEL = /^\.LF[BE]\d+:/;
const METADATA = /,? ![a-zA-Z][\w.]* !\d+/g;
const MEMORY_OPERAND = /\([%,](?!rip)/;
const CONTEXT = 2; // Lines of C that are shown around one that has code.

/** @param {Explanation} fn @param {Line | undefined} line @returns {Frame[]} The innermost first. */
const framesOf = (fn, line) => fn.places[line ?? 0] ?? [];

/** @param {number} file */
const fileName = (file) => report.c_files[file].path.replace(/.*\//, "");

/** @param {Frame} frame */
const cText = ({ file, line }) => cLines[file]?.[line - 1] ?? "";

/** "mix.c:4, inlined at mix.c:9", or else a line of the IR. @param {Explanation} fn @param {Line} line */
function describePlace(fn, line) {
  const frames = framesOf(fn, line).map((frame) => `${fileName(frame.file)}:${frame.line}`);
  return frames.join(", inlined at ") || (line ? `line ${line}` : "");
}

/** @param {Explanation} fn @param {Lane} lane */
function describeLane(fn, { line, name }) {
  if (!line) return name ?? "";
  const [frame] = framesOf(fn, line);
  if (frame) return `${describePlace(fn, line)}: ${cText(frame).trim()}`;
  return fn.source[line - fn.line]?.replace(METADATA, "").trim() ?? "";
}

/** @param {Element} pane @param {string} text */
function addRow(pane, text) {
  const row = add(pane, "div", text.includes("= getelementptr") ? "row address" : "row");
  row.title = text.trim();
  return row;
}

/** @param {Element} row @param {string} text */
function addCode(row, text) {
  const plain = text.trim().replace(/\s+/g, " ");
  addMarked(add(row, "span", ""), plain, /(; .*|# .*)|((?<=^|= )[a-z]\w*(?= |$))/, ["i", "b"]);
}

/** @param {Explanation} fn */
function drawSource(fn) {
  fn.source.forEach((whole, k) => {
    if (DEBUG_RECORD.test(whole)) return;
    const line = fn.line + k;
    const text = whole.replace(METADATA, "");
    const row = link(addRow(byId("source"), text), [{ line }]);
    add(row, "span", "", line);
    addCode(row, text);
    view.rows.set(line, [row]);
  });
}

/** For each file, the lines of C that have code, with the scalars of each. @param {Explanation} fn */
function groupByCLine(fn) {
  /** @type {Map<number, Map<number, Lane[]>>} */
  const files = new Map();
  for (const [irLine, frames] of Object.entries(fn.places)) {
    for (const { file, line } of frames.toReversed()) {
      const lines = files.get(file) ?? new Map();
      if (!lines.has(line)) lines.set(line, []);
      lines.get(line).push({ line: Number(irLine) });
      files.set(file, lines);
    }
  }
  return files;
}

/** @param {number} file @param {Map<number, Lane[]>} lanesOn */
function drawExcerpts(file, lanesOn) {
  const pane = byId("c");
  const text = known(cLines[file]);
  let shown = 0;
  for (const middle of [...lanesOn.keys()].sort((a, b) => a - b)) {
    const first = Math.max(middle - CONTEXT, shown + 1);
    if (shown && first > shown + 1) add(pane, "hr", "");
    shown = Math.min(middle + CONTEXT, text.length);

    for (let line = first; line <= shown; line++) {
      const code = text[line - 1];
      const lanes = lanesOn.get(line) ?? [];
      const row = link(addRow(pane, code), lanes);
      row.style.setProperty("--indent", `${code.replaceAll("\t", "    ").search(/\S|$/) + 2}ch`);
      add(row, "span", "", line);
      addMarked(add(row, "span", ""), code, /(\/\/.*|\/\*.*)|\b(for|while|do|if|else|return)\b/, ["i", "b"]);
      for (const lane of lanes) view.rows.get(lane.line)?.push(row);
    }
  }
}

/** Shows the function's C, and that of all that was inlined into it. @param {Explanation} fn */
function drawC(fn) {
  const files = [...groupByCLine(fn)].filter(([file]) => cLines[file]);
  byId("c-section").hidden = !files.length;
  files.forEach(([file, lanesOn], k) => {
    if (k) add(byId("c"), "h3", "", fileName(file));
    else byId("c-file").textContent = fileName(file);
    drawExcerpts(file, lanesOn);
  });
}

/** @param {CodeLine} code @returns {Lane[]} */
const scalarsOf = ({ line, lanes, copies }) =>
  lanes.length ? lanes.map((each, k) => ({ line: each, copy: copies[k] })) : [{ line }];

/**
 * A scalar with no instruction of its own in a listing, such as a folded load or a part of an idiom,
 * goes with the nearest users that have one. Of their instructions, a load goes with those that read memory.
 * @param {Explanation} fn @param {CodeLine[]} listing
 * @returns {(own: Lane, text: string) => Lane[]} All that a lane of an instruction so stands for.
 */
function findAbsorbed(fn, listing) {
  const operandsOf = findOperands(fn.nodes.filter((node) => node.emitted));
  const listed = new Set(listing.flatMap(scalarsOf).map(keyOf));
  const loadLanes = fn.nodes.flatMap(({ kind, lanes }) => (kind === "load" ? lanes : []));
  const repeatedLoads = new Set(loadLanes.flatMap((lane) => (lane.copy ? keyOf(everyCopy(lane)) : [])));
  const loads = new Set([...loadLanes.map(keyOf), ...repeatedLoads]);
  const withMemory = new Set(
    listing.flatMap((code) => (MEMORY_OPERAND.test(code.text) ? scalarsOf(code).map(keyOf) : [])),
  );

  return (own, text) => {
    if (!own.line || own.line === fn.line) return []; // All parameters share the first line.
    const usesMemory = MEMORY_OPERAND.test(text);
    const takesLoads = usesMemory || !withMemory.has(keyOf(own));

    /** @param {Lane} input */
    function isAbsorbed(input) {
      const key = keyOf(input);
      if (usesMemory && repeatedLoads.has(key)) return true; // One step of a loop may fold what another does not.
      return input.line && !listed.has(key) && (takesLoads || !loads.has(key));
    }
    return findInputs([own], operandsOf, isAbsorbed);
  };
}

/** @param {Element} pane @param {Explanation} fn @param {CodeLine[]} listing */
function drawListing(pane, fn, listing) {
  const absorbed = findAbsorbed(fn, listing);
  showFrom(pane, stepOf(listing));
  for (const code of listing) {
    if (DEBUG_RECORD.test(code.text) || DEBUG_LABEL.test(code.text)) continue;
    const cells = scalarsOf(code).map((own) => absorbed(own, code.text));
    const row = link(addRow(pane, code.text), cells.flat());
    const strip = add(row, "span", "strip");
    code.lanes.forEach((_, k) => link(paint(add(strip, "span", ""), k), cells[k]));
    addCode(row, code.text);
  }

  const firstVector = pane.querySelector(".strip span");
  if (firstVector) bringIntoView(firstVector);
}
