// A workspace's files, and the text of the chosen one.

import { oneAtATime } from "/shared/api.js";
import { emptyState, iconButton, input, select } from "/shared/controls.js";
import { fill, h } from "/shared/dom.js";
import { messageOf } from "/shared/overlays.js";
import { moreButton, numberedLines, sizeOf } from "/shared/reading.js";
import { go, HOME, linkTo, shown } from "./routes.js";
import { placeOf, workspaceById } from "./state.js";
import { call } from "./tools.js";

/** @import { View } from "./types.js" */

/** A link to a later line loads no more of the file than this. */
const MAX_SOUGHT_LINE = 20_000;
/** @type {[string, string][]} */
const ENCODINGS = [
  ["", "Choose an encoding"], ["windows-1252", "Western (Windows-1252)"], ["windows-1250", "Central European (Windows-1250)"],
  ["windows-1251", "Cyrillic (Windows-1251)"], ["shift_jis", "Japanese (Shift JIS)"], ["gbk", "Simplified Chinese (GBK)"],
  ["big5", "Traditional Chinese (Big5)"], ["euc-kr", "Korean (EUC-KR)"], ["utf-16le", "UTF-16LE"], ["utf-16be", "UTF-16BE"],
];

/**
 * @param {{workspace: string, path: string, encoding?: string}} file
 * @param {HTMLElement} into
 * @returns {Promise<void>}
 */
async function readInto(file, into, from_line = 1, offset = 0) {
  /** @type {{text: string, total_lines: number, next_line?: number, next_offset?: number}} */
  const { text, total_lines, next_line, next_offset } = await call("read_file", { ...file, from_line, offset });
  if (total_lines === 0) return into.append(emptyState("file", "This file is empty", []));
  into.append(...numberedLines(text, from_line));
  const wanted = Number(shown("line"));
  if (next_line && next_line <= Math.min(wanted, MAX_SOUGHT_LINE)) return readInto(file, into, next_line, next_offset);
  const line = wanted >= from_line && into.querySelector(`[data-number="${wanted}"]`);
  if (line) {
    line.classList.add("marked");
    line.scrollIntoView({ block: "center" });
  }
  if (next_line) into.append(moreButton(() => readInto(file, into, next_line, next_offset)));
}

/**
 * @param {{workspace: string, path: string, encoding?: string}} file
 * @param {HTMLElement} into
 */
function show(file, into) {
  fill(into);
  readInto(file, into).catch((error) => {
    const choice = select(ENCODINGS, file.encoding ?? "");
    choice.ariaLabel = "Encoding";
    choice.addEventListener("change", () => show({ ...file, encoding: choice.value || undefined }, into));
    const canChoose = ["wrong_encoding", "binary_file"].includes(error.code);
    fill(into, emptyState("alert", "This file cannot be shown", [messageOf(error)], canChoose && choice));
  });
}

/** @param {string} path Its name comes first, since a long path is cut. */
export function pathLabel(path) {
  const nameAt = path.lastIndexOf("/") + 1;
  return [h("span", { class: "file-name clip" }, path.slice(nameAt)), h("span", { class: "grow clip muted small" }, path.slice(0, nameAt))];
}

/**
 * @param {string} workspace
 * @returns {View}
 */
export function filesView(workspace) {
  const title = h("h1", { class: "grow clip" });
  const filter = input({ type: "search", placeholder: "Find by name, or with *", "aria-label": "Find a file" });
  const list = h("div", { class: "file-list" });
  const reader = h("div", { class: "reader view" });
  const panes = h("div", { class: "files" }, h("div", { class: "finder" }, filter, list), reader);
  /** @type {string | undefined | null} */
  let opened = null;

  /** @param {string | undefined} path */
  function open(path) {
    opened = path;
    for (const item of list.querySelectorAll(".item")) item.ariaCurrent = String(item.getAttribute("title") === path);
    panes.classList.toggle("reading", !!path);
    if (!path) return fill(reader, emptyState("file", "Choose a file", ["Files that git ignores are left out."]));
    const source = h("div", { class: "source", tabindex: 0, role: "region", "aria-label": path });
    const close = iconButton("close", "Close the file", () => go(linkTo("files", workspace)));
    fill(reader, h("header", { class: "row" }, h("h3", { class: "grow clip" }, path), close), source);
    show({ workspace, path }, source);
  }

  /** @param {{path: string, size: number}} file */
  function item({ path, size }) {
    const href = linkTo("files", workspace, { file: path });
    return h("a", { class: "item", href, title: path, "aria-current": String(path === opened) },
      ...pathLabel(path),
      h("span", { class: "muted small" }, sizeOf(size)));
  }

  /** @param {{glob?: string, contains?: string}} query */
  async function listFrom(query, offset = 0) {
    const { files, truncated } = await call("list_files", { workspace, ...query, offset });
    if (offset === 0) fill(list, files.length === 0 && h("p", { class: "muted hint" }, "No file found."));
    list.append(...files.map(item));
    if (truncated) list.append(moreButton(() => listFrom(query, offset + files.length)));
  }

  const search = oneAtATime(async () => {
    // Brackets and braces are common in the names of routes, so only a star makes a glob.
    const typed = filter.value.trim() || undefined;
    const query = typed?.includes("*") ? { glob: typed } : { contains: typed };
    await listFrom(query).catch((error) => fill(list, h("p", { class: "notice bad" }, messageOf(error))));
  });
  filter.addEventListener("input", search);
  search();

  const header = h("header", { class: "bar row" }, iconButton("back", "Back to all sessions", () => go(HOME)), title);
  return {
    element: h("div", { class: "view" }, header, panes),
    update() {
      const found = workspaceById(workspace);
      title.textContent = found ? placeOf(found) : "Files";
      if (shown("file") !== opened) open(shown("file"));
    },
  };
}
