// A unified diff, drawn as added and removed lines.

import { h } from "/shared/dom.js";
import { moreButton } from "/shared/reading.js";

/** @import { Diff } from "./types.js" */

/** @param {string} line */
function diffLine(line) {
  const text = line.slice(1).replace(/\r$/, "") || h("br");
  if (line.startsWith("@")) return h("div", { class: "hunk" }, `From line ${Math.max(1, Number(/\+(\d+)/.exec(line)?.[1] ?? 1))}`);
  if (line.startsWith("+")) return h("ins", {}, text);
  if (line.startsWith("-")) return h("del", {}, text);
  return h("div", { class: line.startsWith("\\") ? "muted" : null }, text);
}

/** @param {Diff} page */
export const diffPage = ({ diff, not_compared, note, next }) => [
  ...(diff ? diff.replace(/\n$/, "").split("\n").map(diffLine) : [h("p", { class: "muted" }, not_compared ?? "No text was changed.")]),
  ...(note && !next ? [h("p", { class: "muted" }, note)] : []),
];

/** @param {(offset: number) => Promise<Diff>} load */
export async function loadDiff(load) {
  const element = h("div", { class: "diff" });
  /** @param {number} offset */
  async function append(offset) {
    const page = await load(offset);
    const { next } = page;
    element.append(...diffPage(page));
    if (next) element.append(moreButton(() => append(next)));
  }
  await append(0);
  return element;
}
