// The lines inside a folder's files and documents that hold some text.

import { emptyState, input } from "/shared/controls.js";
import { h } from "/shared/dom.js";
import { icon } from "/shared/icons.js";
import { panel } from "../panel.js";
import { go, linkTo } from "../routes.js";
import { ask } from "../server.js";
import { count } from "../words.js";
import { crumbs } from "./actions.js";
import { encodingMenu } from "./encodings.js";

/** @import { Place } from "../routes.js" */
/** @import { Found, Match, View } from "../types.js" */

const MAX_MATCHES = 200;

/**
 * The line, with the first occurrence of `wanted` marked.
 * @param {string} text
 * @param {string} wanted
 */
function marked(text, wanted) {
  const at = text.toLowerCase().indexOf(wanted.toLowerCase());
  const end = at + wanted.length;
  return at < 0 ? [text] : [text.slice(0, at), h("mark", {}, text.slice(at, end)), text.slice(end)];
}

/**
 * @param {string} path
 * @param {Match[]} matches
 * @param {Place} place
 */
function fileCard(path, matches, { inside = "", encoding }) {
  const lines = matches.map(({ line, section, text }) => text !== undefined &&
    h("a", { class: "item", href: linkTo({ file: path, line: String(line), encoding }), "data-key": `${path} ${line}` },
      h("span", { class: "where clip muted small" }, section ?? `line ${line}`), h("span", { class: "grow said" }, ...marked(text, inside))));
  return h("article", { class: "card found", "aria-label": path },
    h("a", { class: "item", href: linkTo({ file: path, encoding }), "data-key": path }, icon("file"), h("b", { class: "clip" }, path)), ...lines);
}

/**
 * @param {Found} found
 * @param {Place} place
 */
function skippedFiles({ skipped, skipped_files }, place) {
  const unnamed = skipped_files - skipped.length;
  return skipped_files > 0 && h("details", { class: "skipped muted" },
    h("summary", {}, `${count(skipped_files, "file")} could not be searched in full`),
    h("ul", {}, ...skipped.map(({ path, why }) => h("li", {}, h("a", { href: linkTo({ file: path }) }, path), `: ${why}`)), unnamed > 0 && h("li", {}, `and ${count(unnamed, "more file")}`)),
    encodingMenu(place));
}

/**
 * @param {string} room
 * @param {Place} place
 * @returns {View}
 */
export function searchView(room, place) {
  const { folder = "", inside = "", encoding } = place;
  const search = input({ type: "search", "aria-label": "Search inside files", maxlength: 1000, value: inside });
  search.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && !event.isComposing) go({ ...place, inside: search.value.trim() });
  });

  const load = () => ask("search", { room, pattern: inside, path: folder, encoding, limit: MAX_MATCHES });
  const results = panel("stack", load, (/** @type {Found} */ found) => {
    const paths = [...new Set(found.matches.map(({ path }) => path))];
    return [
      ...paths.map((path) => fileCard(path, found.matches.filter((match) => match.path === path), place)),
      paths.length === 0 && emptyState("file", "No match", [`No file that could be searched here contains “${inside}”.`]),
      found.has_more && h("p", { class: "notice plain" }, `These are the first ${MAX_MATCHES} matches. Search for more words, or in one folder.`),
      skippedFiles(found, place),
    ];
  });
  const toolbar = h("div", { class: "toolbar row wrap" }, crumbs(folder, "Search"), search);
  return { element: h("div", { class: "page wide" }, toolbar, results.element), refresh: results.refresh };
}
