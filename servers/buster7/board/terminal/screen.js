// Draws frames as rows of text. Every piece has a fixed width, so no font can break the grid.

import { h } from "/shared/dom.js";
import { boxBackground } from "./boxes.js";
import { coloursOf } from "./colours.js";

/** @import { Frame, Run, RunFlag } from "../types.js" */

/** @type {RunFlag[]} */
const CLASSES = ["bold", "italic", "underline", "strike", "wide"];

/** Code points that share the cell of the one before. */
const JOINED = "[\\p{Mn}\\p{Me}\\p{Cf}\\u1160-\\u11ff]";
/** A stretch of ASCII, a stretch of one level line or block, or else one cell. */
const PIECES = new RegExp(`(?<stretch>(?:[ -~]+|─+|━+|█+)(?!${JOINED}))|.${JOINED}*`, "gsu");

/** @param {number} count */
const cells = (count) => `calc(var(--cell) * ${count})`;

/** @param {Run} run */
function drawRun(run) {
  const element = h("span", { class: CLASSES.filter((flag) => run[flag]).join(" ") });
  Object.assign(element.style, coloursOf(run), { width: cells(run.cells) });
  if (/^[ -~]*$/.test(run.text)) {
    element.append(run.text);
    return element;
  }
  for (const { 0: text, groups } of run.text.matchAll(PIECES)) {
    const background = boxBackground(text[0]);
    const piece = h("span", { class: background ? "box" : !groups?.stretch && "glyph" }, text);
    piece.style.width = cells(groups?.stretch ? text.length : run.wide ? 2 : 1);
    if (background) piece.style.background = background;
    element.append(piece);
  }
  return element;
}

export function createScreen() {
  const rows = h("div", { class: "rows" });
  const cursor = h("div", { class: "cursor", hidden: true });
  const element = h("div", { class: "screen", translate: "no" }, rows, cursor);
  /** @type {string[]} */
  let drawn = [];

  /** @param {Frame} frame */
  function draw(frame) {
    element.style.width = cells(frame.size.cols);
    while (rows.children.length > frame.rows.length) rows.lastChild?.remove();
    drawn = frame.rows.map((runs, at) => {
      const json = JSON.stringify(runs);
      const row = rows.children[at] ?? rows.appendChild(h("div"));
      if (json !== drawn[at]) row.replaceChildren(...(runs.length > 0 ? runs.map(drawRun) : [h("br")]));
      return json;
    });
    cursor.hidden = !frame.cursor;
    if (!frame.cursor) return;
    cursor.dataset.shape = frame.cursor.shape;
    cursor.style.left = cells(frame.cursor.col);
    cursor.style.top = `calc(var(--row) * ${frame.cursor.row})`;
  }
  return { element, cursor, draw };
}
