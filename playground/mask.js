// Draws a mask: the lanes of both sources above those of the result, joined by wires.

const PITCH = 34;
const LANE_HEIGHT = 22;
const DROP = 110;

/** @param {Element} svg @param {number} x @param {number} y @param {string} name @param {number | null} hue */
function drawLane(svg, x, y, name, hue) {
  const cell = paint(draw(svg, "g", { class: hue === null ? "lane idle" : "lane" }), hue ?? 0);
  draw(cell, "rect", { x: x - PITCH / 2 + 1.5, y, width: PITCH - 3, height: LANE_HEIGHT, rx: 4 });
  draw(cell, "text", { x, y: y + 15.5 }, name);
}

/** @param {Element} svg @param {number} n The lanes of a source. @param {string[]} mask Numbers, `u` and `z`. */
export function drawMask(svg, n, mask) {
  const sources = Array.from({ length: 2 * n }, (_, lane) => ({
    name: `${lane < n ? "a" : "b"}${lane % n}`,
    x: (lane - n + (lane < n ? 0 : 1)) * PITCH,
    hue: mask.includes(String(lane)) ? lane : null,
  }));
  const width = Math.max(2 * n + 1, mask.length) * PITCH;
  svg.setAttribute("viewBox", `${-width / 2} 0 ${width} ${DROP + LANE_HEIGHT}`);
  svg.replaceChildren();
  for (const { x, name, hue } of sources) drawLane(svg, x, 0, name, hue);

  mask.forEach((entry, lane) => {
    const x = (lane + 0.5 - mask.length / 2) * PITCH;
    const source = sources[Number(entry)];
    drawLane(svg, x, DROP, source?.name ?? entry, source?.hue ?? null);
    if (!source) return;

    const middle = (LANE_HEIGHT + DROP) / 2;
    const d = `M${source.x} ${LANE_HEIGHT}C${source.x} ${middle} ${x} ${middle} ${x} ${DROP}`;
    paint(draw(svg, "path", { class: "wire", d }), Number(entry));
  });
}
