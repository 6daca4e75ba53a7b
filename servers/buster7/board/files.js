// A workspace's files, and the text of the chosen one.

import { call, oneAtATime } from "/shared/api.js";
import { emptyState, iconButton, input } from "/shared/controls.js";
import { fill, h } from "/shared/dom.js";
import { messageOf } from "/shared/overlays.js";
import { moreButton, numberedLines, sizeOf } from "/shared/reading.js";
import { go, HOME } from "./routes.js";
import { placeOf, workspaceById } from "./state.js";

/** @import { View } from "./types.js" */

/**
 * @param {string} workspace
 * @param {string} path
 * @param {HTMLElement} into
 */
async function readInto(workspace, path, into, from_line = 1, offset = 0) {
  /** @type {{text: string, total_lines: number, next_line?: number, next_offset?: number}} */
  const { text, total_lines, next_line, next_offset } = await call("read_file", { workspace, path, from_line, offset });
  if (total_lines === 0) return into.append(emptyState("file", "This file is empty", []));
  into.append(...numberedLines(text, from_line));
  if (next_line) into.append(moreButton(() => readInto(workspace, path, into, next_line, next_offset)));
}

/**
 * @param {string} workspace
 * @returns {View}
 */
export function filesView(workspace) {
  const title = h("h1", { class: "grow clip" });
  const filter = input({ type: "search", placeholder: "Find by name, or a glob", "aria-label": "Find a file" });
  const list = h("div", { class: "file-list" });
  const reader = h("div", { class: "reader view" }, emptyState("file", "Choose a file", ["Files that git ignores are left out."]));
  const panes = h("div", { class: "files" }, h("div", { class: "finder" }, filter, list), reader);

  /** @param {string} path */
  function open(path) {
    for (const item of list.children) item.setAttribute("aria-current", String(item.getAttribute("title") === path));
    const source = h("div", { class: "source", tabindex: 0, role: "region", "aria-label": path });
    const close = iconButton("close", "Close the file", () => {
      panes.classList.remove("reading");
      fill(reader);
    });
    fill(reader, h("header", { class: "row" }, h("h3", { class: "grow clip" }, path), close), source);
    panes.classList.add("reading");
    readInto(workspace, path, source).catch((error) => fill(source, emptyState("alert", "This file cannot be shown", [messageOf(error)])));
  }

  /** @param {{path: string, size: number}} file */
  function item({ path, size }) {
    const nameAt = path.lastIndexOf("/") + 1;
    return h("button", { class: "item", title: path, onclick: () => open(path) },
      h("span", { class: "file-name clip" }, path.slice(nameAt)),
      h("span", { class: "grow clip muted small" }, path.slice(0, nameAt)),
      h("span", { class: "muted small" }, sizeOf(size)));
  }

  /** @param {string | undefined} glob */
  async function listFrom(glob, offset = 0) {
    const { files, truncated } = await call("list_files", { workspace, glob, offset });
    if (offset === 0) fill(list, files.length === 0 && h("p", { class: "muted hint" }, "No file found. Letter case counts."));
    list.append(...files.map(item));
    if (truncated) list.append(moreButton(() => listFrom(glob, offset + files.length)));
  }

  const search = oneAtATime(async () => {
    const typed = filter.value.trim();
    const glob = /[*?[{]/.test(typed) ? typed : `**/*${typed}*`;
    await listFrom(typed ? glob : undefined).catch((error) => fill(list, h("p", { class: "notice bad" }, messageOf(error))));
  });
  filter.addEventListener("input", search);
  search();

  const header = h("header", { class: "bar row" }, iconButton("back", "Back to all sessions", () => go(HOME)), title);
  return {
    element: h("div", { class: "view" }, header, panes),
    update() {
      const found = workspaceById(workspace);
      title.textContent = found ? placeOf(found) : "Files";
    },
  };
}
