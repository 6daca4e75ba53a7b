// Files that the member drops on the window or picks, each with its path.

import { h } from "/shared/dom.js";
import { icon } from "/shared/icons.js";
import { toast } from "/shared/overlays.js";
import { here } from "../routes.js";
import { folderOf, nameOf } from "../words.js";
import { upload } from "./upload.js";

/** @import { Room } from "../types.js" */
/** @import { Picked } from "./upload.js" */

const folderShown = () => here().folder ?? folderOf(here().file ?? "");

/**
 * @param {FileSystemEntry} entry
 * @param {Picked[]} found
 */
async function collect(entry, found) {
  if (entry.isFile) {
    const file = await new Promise((resolve, reject) => /** @type {FileSystemFileEntry} */ (entry).file(resolve, reject));
    found.push({ path: entry.fullPath.slice(1), file });
    return;
  }
  const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
  // A browser gives a folder's entries a hundred at a time.
  for (;;) {
    /** @type {FileSystemEntry[]} */
    const batch = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (batch.length === 0) return;
    await Promise.all(batch.map((child) => collect(child, found)));
  }
}

/** @param {FileSystemEntry[]} entries */
async function filesIn(entries) {
  /** @type {Picked[]} */
  const found = [];
  for (const entry of entries) await collect(entry, found);
  return found;
}

/**
 * @param {string} room
 * @param {"files" | "folder"} what
 */
export function pick(room, what) {
  const chooser = h("input", { type: "file", multiple: true, webkitdirectory: what === "folder" });
  const folder = folderShown();
  chooser.addEventListener("change", () => {
    const picked = [...(chooser.files ?? [])].map((file) => ({ path: file.webkitRelativePath || file.name, file }));
    upload(room, folder, async () => picked);
  });
  chooser.click();
}

/** @param {() => Room | undefined} roomShown */
export function listenForDrops(roomShown) {
  const label = h("h1");
  // The veil takes the drop, which would be lost on an element that a live update had just replaced.
  const veil = document.body.appendChild(h("div", { class: "veil", hidden: true }, icon("upload"), label));
  /** @param {DragEvent} event Files dropped in a dialog are for its own field. */
  const isOurs = (event) => event.dataTransfer?.types.includes("Files") && !(event.target instanceof HTMLInputElement && event.target.type === "file");
  /** @param {DragEvent} event */
  function invite(event) {
    if (!isOurs(event)) return;
    event.preventDefault();
    const room = roomShown();
    veil.hidden = !room;
    label.textContent = room ? `Drop to add to “${nameOf(folderShown()) || room.name}”` : "";
  }
  addEventListener("dragenter", invite);
  addEventListener("dragover", invite);
  // A drag sends no pointer events, so one means that it has ended.
  veil.addEventListener("pointermove", () => (veil.hidden = true));
  addEventListener("dragleave", (event) => event.relatedTarget || (veil.hidden = true));
  addEventListener("drop", (event) => {
    if (!isOurs(event)) return;
    event.preventDefault();
    veil.hidden = true;
    const room = roomShown();
    if (!room) return toast("Open a room first, then drop the files again.");
    // The items are gone once this listener returns.
    const entries = [...(event.dataTransfer?.items ?? [])].flatMap((item) => item.webkitGetAsEntry() ?? []);
    upload(room.id, folderShown(), () => filesIn(entries));
  });
}
