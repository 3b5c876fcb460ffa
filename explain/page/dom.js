// Makes elements. Text from the input only ever becomes text nodes.

const HUES = [215, 28, 150, 320, 185, 0, 95, 265];

/** @param {string} id */
const byId = (id) => /** @type {HTMLInputElement} */ (document.getElementById(id));

/** @type {<T>(value: T | null | undefined) => T} Tells tsc of a value that must be there. */
const known = (value) => /** @type {any} */ (value);

/** @type {(parent: Element, tag: string, className: string, text?: string | number) => HTMLElement} */
const add = (parent, tag, className, text = "") =>
  parent.appendChild(Object.assign(document.createElement(tag), { className, textContent: String(text) }));

/** @type {(parent: Element, tag: string, attributes: object, text?: string) => SVGElement} */
const draw = (parent, tag, attributes, text = "") => {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return parent.appendChild(element);
};

/** Gives an element the colour of a lane. @template {HTMLElement | SVGElement} E @param {E} element @param {number} lane */
function paint(element, lane) {
  element.style.setProperty("--hue", String(HUES[lane % HUES.length]));
  return element;
}

/**
 * Wraps each match of the pattern's groups in the tag for that group.
 * @param {Element} parent @param {string} text @param {RegExp} pattern @param {string[]} tags
 */
function addMarked(parent, text, pattern, tags) {
  text.split(pattern).forEach((piece, k) => {
    const tag = tags[(k % (tags.length + 1)) - 1];
    if (piece && tag) add(parent, tag, "", piece);
    else if (piece) parent.append(piece);
  });
}

/** @param {Element} parent @param {string} text */
const addProse = (parent, text) =>
  addMarked(parent, text, /([%@](?:"[^"]*"|[\w.$]*\w)(?:'\d+)?(?:\[[^\]]*\])?|\[[\du,…]+\]|<\d+ x \w+>)/, ["code"]);

/** Scrolls the element's pane, and nothing around that. @param {Element} element */
function bringIntoView(element) {
  const pane = known(element.closest(".pane"));
  const frame = pane.getBoundingClientRect();
  const box = element.getBoundingClientRect();

  /** @param {"left" | "top"} from @param {"right" | "bottom"} to */
  function offset(from, to) {
    if (box[from] >= frame[from] && box[to] <= frame[to]) return 0;
    return (box[from] + box[to] - frame[from] - frame[to]) / 2;
  }
  pane.scrollBy(offset("left", "right"), offset("top", "bottom"));
}
