// One folder of a room, a page at a time, with search and the deleted files.

import { button, emptyState, iconButton, input } from "/shared/controls.js";
import { h } from "/shared/dom.js";
import { icon } from "/shared/icons.js";
import { menuButton } from "/shared/overlays.js";
import { sizeOf } from "/shared/reading.js";
import { confirmPrune, confirmPurge } from "../erasing.js";
import { action, pagedPanel } from "../panel.js";
import { go, here, linkTo } from "../routes.js";
import { ask, roomById } from "../server.js";
import { moveAmongFiles } from "../shortcuts.js";
import { count, nameOf, timeTag } from "../words.js";
import { confirmDelete, crumbs, downloadFile, downloadFolder, renameOrMove, restore } from "./actions.js";
import { pick } from "./drop.js";
import { keptFolders } from "./in-step.js";

/** @import { Place } from "../routes.js" */
/** @import { Entry, View } from "../types.js" */

const PAGE = 100;
/** A search reads every name in the room, so it waits for a pause in the typing. */
const PAUSE_MS = 200;

/**
 * @param {string} room
 * @param {Entry} entry
 * @param {{deleted: boolean, wholePath: boolean}} listing
 */
function entryRow(room, { path, kind, size, files = 0, by, time }, { deleted, wholePath }) {
  const isFile = kind === "file";
  const controls = deleted ? h("span", { class: "row" },
    action("Restore", path, () => restore(room, path), { icon: "undo" }),
    isFile && iconButton("close", `Erase ${path} for good`, () => confirmPurge(room, path))) : menuButton(`Actions for ${path}`, () => [
    { label: "Download", icon: "download", run: () => (isFile ? downloadFile(room, path) : downloadFolder(room, path)) },
    isFile && { label: "Versions", icon: "clock", run: () => go({ file: path, show: "changes" }) },
    { label: "Rename or move", icon: "pencil", run: () => renameOrMove(room, path) },
    { label: "Delete", icon: "trash", run: () => confirmDelete(room, path) },
    { label: "Erase old versions", icon: "clock", run: () => confirmPrune(room, path) },
    { label: "Erase for good", icon: "close", run: () => confirmPurge(room, path) },
  ]);
  return h("li", { class: `entry ${kind}` },
    h("a", { class: "name row", href: linkTo({ [kind]: path, show: deleted && !isFile ? "deleted" : undefined }), title: path, "data-key": path }, icon(kind), h("span", { class: "clip" }, wholePath ? path : nameOf(path))),
    h("span", { class: "by clip muted small" }, by), timeTag(time),
    h("span", { class: "size muted small" }, isFile ? size !== undefined && sizeOf(size) : count(files, "file")), controls);
}

/**
 * @param {string} room
 * @param {Place} place
 * @returns {View}
 */
export function folderView(room, { folder = "", show, find }) {
  const deleted = show === "deleted";
  const search = input({ type: "search", placeholder: "Search", "aria-label": "Find a file", maxlength: 1024, value: find });

  async function load(offset = 0) {
    const matching = search.value.trim() || undefined;
    /** @type {{entries: Entry[], next?: number}} */
    const page = await ask("files", { room, folder, deleted, matching, offset, limit: PAGE, browse: true }).catch((error) => {
      // A folder ends with its last file.
      if (error.code === "not_found") return { entries: [] };
      throw error;
    });
    const unconnected = !folder && !deleted && !matching && roomById(room)?.doors === 0;
    return { ...page, matching, unconnected };
  }

  /** @param {string | undefined} matching */
  function nothing(matching) {
    if (matching) return emptyState("file", "No file found", [`No name here contains “${matching}”. Try fewer letters, or search inside the files.`]);
    if (deleted) return emptyState("trash", "Nothing is deleted", ["Files that you delete wait here, and can be restored."]);
    return h("div", { class: "dropzone" }, emptyState("upload", "Drop files or a folder here", ["They are encrypted on this computer. An agent sees them only once you connect it to this room."],
      button("Choose files", () => pick(room, "files")), button("Choose a folder", () => pick(room, "folder"))));
  }

  const list = pagedPanel("stack", ["Previous", "Next"], load, ({ entries, matching, unconnected }) => entries.length === 0 ? [nothing(matching)] : [
    h("div", { class: "card" },
      h("div", { class: "entry titles muted small", "aria-hidden": "true" },
        h("span", {}, "Name"), h("span", { class: "by" }, deleted ? "Deleted by" : "Saved by"), h("time", {}, "When"), h("span", { class: "size" }, deleted ? "" : "Size")),
      h("ul", { "aria-label": "Files" }, ...entries.map((entry) => entryRow(room, entry, { deleted, wholePath: deleted || !!matching })))),
    unconnected && h("p", { class: "notice accent" }, "No agent can open this room now. To let one work with these files, choose “Connect an agent”."),
  ]);
  // Searching inside downloads every file once, so it waits to be asked.
  const searchInside = () => search.value.trim() && go({ folder, inside: search.value.trim() });
  const inside = h("div", { class: "row" }, button("Search inside files", searchInside), h("span", { class: "muted small" }, "Or press Enter. It looks in PDFs, Office files and emails too."));
  const offerInside = () => (inside.hidden = deleted || !search.value.trim());
  offerInside();
  let pause = 0;
  search.addEventListener("input", () => {
    history.replaceState(null, "", linkTo({ folder, show, find: search.value }));
    offerInside();
    clearTimeout(pause);
    pause = setTimeout(list.restart, PAUSE_MS);
  });
  function update() {
    if (search.value === (here().find ?? "")) return;
    search.value = here().find ?? "";
    offerInside();
    list.restart();
  }
  search.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && !event.isComposing && !deleted) searchInside();
    if (event.key !== "ArrowDown") return;
    event.preventDefault();
    moveAmongFiles(1);
  });

  const buttons = deleted ? [] : [
    button("Deleted files", () => go({ folder, show: "deleted" }), { icon: "trash", kind: "quiet" }),
    button("Add a folder", () => pick(room, "folder"), { icon: "folder" }),
    button("Add files", () => pick(room, "files"), { icon: "upload" }),
  ];
  const toolbar = h("div", { class: "toolbar row wrap" }, crumbs(folder, deleted ? "Deleted files" : undefined), search, ...buttons);
  return { element: h("div", { class: `page wide ${deleted ? "bin" : ""}` }, toolbar, inside, !deleted && keptFolders(room, folder), list.element), refresh: list.refresh, update };
}
