// Draws a unified diff, inline or side by side. Each line's number is a button for a comment.

import { h } from "/shared/dom.js";

/**
 * @typedef {object} Line
 * @property {"kept" | "added" | "removed"} kind
 * @property {string} text
 * @property {number} before Its number in the base, or that of the next line there.
 * @property {number} after Its number in the worktree, likewise.
 * @property {[number, number]} [changed] The part that differs from the line that it replaces.
 */
/** @typedef {{heading: string, blocks: {kept?: Line, removed: Line[], added: Line[]}[]}} Hunk */

/** @param {string} patch */
function hunksOf(patch) {
  /** @type {Hunk[]} */
  const hunks = [];
  let [before, after] = [0, 0];
  for (const row of patch.split("\n")) {
    const start = row.match(/^@@ -(\d+)\S* \+(\d+)/);
    const blocks = hunks.at(-1)?.blocks;
    const text = row.slice(1).replace(/\r$/, "");
    if (start) {
      [before, after] = [Number(start[1]), Number(start[2])];
      hunks.push({ heading: row, blocks: [] });
    } else if (blocks && row[0] === " ") {
      blocks.push({ kept: { kind: "kept", text, before: before++, after: after++ }, removed: [], added: [] });
    } else if (blocks && /^[-+]/.test(row)) {
      if (blocks.length === 0 || blocks.at(-1)?.kept) blocks.push({ removed: [], added: [] });
      const block = blocks[blocks.length - 1];
      if (row[0] === "-") block.removed.push({ kind: "removed", text, before: before++, after });
      else block.added.push({ kind: "added", text, before, after: after++ });
    }
  }
  for (const { removed, added } of hunks.flatMap(({ blocks }) => blocks)) {
    if (removed.length === added.length) removed.forEach((line, at) => markChange(line, added[at]));
  }
  return hunks;
}

/**
 * Marks the words between what two lines have in common at their start and at their end.
 * @param {Line} old
 * @param {Line} fresh
 */
function markChange(old, fresh) {
  const [a, b] = [old, fresh].map(({ text }) => text.match(/[\p{L}\p{N}\p{M}_]+|./gsu) ?? []);
  const shorter = Math.min(a.length, b.length);
  let [start, end] = [0, 0];
  while (start < shorter && a[start] === b[start]) start++;
  while (start + end < shorter && a.at(-1 - end) === b.at(-1 - end)) end++;
  const [lead, tail] = [a.slice(0, start), a.slice(a.length - end)].map((words) => words.join("").length);
  if (lead + tail > 0) for (const line of [old, fresh]) line.changed = [lead, line.text.length - tail];
}

/**
 * @param {Line | undefined} line
 * @param {"before" | "after"} side
 * @param {(line: Line) => void} comment
 */
function cellsOf(line, side, comment) {
  if (!line) return [h("span", { class: "number blank" }), h("span", { class: "blank" })];
  const { kind, text, changed } = line;
  const label = `Comment on ${kind === "removed" ? "removed " : ""}line ${kind === "removed" ? line.before : line.after}`;
  const parts = changed ? [text.slice(0, changed[0]), h("mark", {}, text.slice(...changed)), text.slice(changed[1])] : [text];
  return [
    h("button", { class: `number ${kind}`, title: label, "aria-label": label, onclick: () => comment(line) }, String(line[side])),
    h("span", { class: `code ${kind}` }, ...parts),
  ];
}

/**
 * @param {string} patch
 * @param {boolean} sideBySide
 * @param {(line: Line) => void} comment
 * @returns {HTMLElement | undefined} Nothing for a diff without lines, as that of a binary file.
 */
export function drawDiff(patch, sideBySide, comment) {
  /** @type {(left: Line | undefined, right: Line | undefined) => HTMLElement} */
  const pair = (left, right) => h("div", {}, ...cellsOf(left, "before", comment), ...cellsOf(right, "after", comment));
  /** @type {(line: Line) => HTMLElement} */
  const single = (line) => h("div", {}, ...cellsOf(line, line.kind === "removed" ? "before" : "after", comment));
  const element = h("div", { class: `diff ${sideBySide ? "split" : ""}`, translate: "no" });
  for (const { heading, blocks } of hunksOf(patch)) {
    element.append(h("p", { class: "hunk clip" }, heading));
    for (const { kept, removed, added } of blocks) {
      if (kept) element.append(sideBySide ? pair(kept, kept) : single(kept));
      else if (!sideBySide) for (const line of [...removed, ...added]) element.append(single(line));
      else for (let at = 0; at < Math.max(removed.length, added.length); at++) element.append(pair(removed[at], added[at]));
    }
  }
  return element.firstChild ? element : undefined;
}
