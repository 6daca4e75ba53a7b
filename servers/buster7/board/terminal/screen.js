// Draws frames as rows of text. Every piece has a fixed width, so no font can break the grid.

import { h } from "/shared/dom.js";
import { boxBackground } from "./boxes.js";
import { coloursOf } from "./colours.js";
import { piecesOf } from "./pieces.js";

/** @import { Frame, Run, RunFlag } from "../types.js" */
/** @import { Piece } from "./pieces.js" */

/** @type {RunFlag[]} */
const CLASSES = ["bold", "italic", "underline", "strike", "wide"];

/** Asks for the two-cell picture of a character to which terminals give one cell. */
const AS_EMOJI = /[\ufe0f\u20e3]/u;
/** The arrows and slopes that join the parts of a prompt. */
const POWERLINE = /^[\ue0b0-\ue0d7]/u;

/** @param {number} count */
const cells = (count) => `calc(var(--cell) * ${count})`;

/**
 * @param {Piece} piece
 * @param {Piece | undefined} next
 * @param {string} shapeColour
 */
function drawPiece({ text, cells: count, isStretch }, next, shapeColour) {
  const background = boxBackground(text[0]);
  const element = h("span", { class: background ? "box" : !isStretch && "glyph" }, text);
  element.style.width = cells(count);
  if (background) element.style.background = background;
  if (background || POWERLINE.test(text)) element.style.color = shapeColour;
  if (count === 1 && AS_EMOJI.test(text) && next && next.text[0] !== " ") element.classList.add("squeezed");
  if (!isStretch && count > 2) element.classList.add("joined");
  return element;
}

/** @param {Run[]} runs */
function drawRow(runs) {
  const byRun = piecesOf(runs);
  const all = byRun.flat();
  let drawn = 0;
  return runs.map((run, at) => {
    const [pieces, colours] = [byRun[at], coloursOf(run)];
    const element = h("span", { class: CLASSES.filter((flag) => run[flag]).join(" ") });
    const width = cells(pieces.reduce((sum, piece) => sum + piece.cells, 0));
    Object.assign(element.style, { color: colours.text, backgroundColor: colours.paper, width });
    if (/^[ -~]*$/.test(run.text)) element.append(run.text);
    else element.append(...pieces.map((piece, index) => drawPiece(piece, all[drawn + index + 1], colours.shapes)));
    drawn += pieces.length;
    return element;
  });
}

/**
 * The first column and the width of the character that covers a column.
 * @param {Run[]} runs
 * @param {number} col
 */
function characterAt(runs, col) {
  let start = 0;
  for (const run of runs) {
    if (col < start + run.cells) return run.wide ? [col - ((col - start) % 2), 2] : [col, 1];
    start += run.cells;
  }
  return [col, 1];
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
      if (json !== drawn[at]) row.replaceChildren(...(runs.length > 0 ? drawRow(runs) : [h("br")]));
      return json;
    });
    cursor.hidden = !frame.cursor;
    if (!frame.cursor) return;
    cursor.dataset.shape = frame.cursor.shape;
    const [col, width] = characterAt(frame.rows[frame.cursor.row] ?? [], frame.cursor.col);
    cursor.style.left = cells(col);
    cursor.style.setProperty("--width", cells(width));
    cursor.style.top = `calc(var(--row) * ${frame.cursor.row})`;
  }
  return { element, cursor, draw };
}
