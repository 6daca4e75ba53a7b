// What the folder's view and the file's view both offer.

import { field, input } from "/shared/controls.js";
import { h } from "/shared/dom.js";
import { openDialog, toast } from "/shared/overlays.js";
import { go, here, linkTo } from "../routes.js";
import { download, tell } from "../server.js";
import { count, nameOf } from "../words.js";

/**
 * @param {string} room
 * @param {string} path
 * @param {number} [version]
 */
export const downloadFile = (room, path, version) => download("/downloads", { room, path, version });

/**
 * @param {string} room
 * @param {string} path Empty for the whole room.
 */
export async function downloadFolder(room, path) {
  /** @type {{left_out: string[]}} */
  const { left_out } = await download("/downloads/folder", { room, path });
  if (left_out.length === 0) return;
  openDialog({ title: `The download leaves out ${count(left_out.length, "hidden file")}` },
    h("p", {}, "An agent saved or moved them, and programs may run what they find in hidden places. To get one, open it and download it."),
    h("pre", { class: "command" }, left_out.join("\n")));
}

/**
 * @param {string} room
 * @param {string} from
 */
export function renameOrMove(room, from) {
  const to = input({ required: true, autofocus: true, value: from });
  async function submit() {
    if (to.value.trim() === from) return;
    const { message, path } = await tell("move", { room, from, to: to.value.trim() });
    if (here().file === from) go({ file: path });
    toast(message);
  }
  openDialog({ title: `Rename or move “${nameOf(from)}”`, action: "Move", submit },
    field("New path", to, "Put / after each folder. If you name a folder that exists, it goes inside. Its history goes with it."));
  const [start, dot] = [from.length - nameOf(from).length, from.lastIndexOf(".")];
  to.setSelectionRange(start, dot > start ? dot : from.length);
}

/**
 * @param {string} room
 * @param {string} path
 */
export function confirmDelete(room, path) {
  const submit = () => tell("delete", { room, path }).then(() => toast(`Deleted “${nameOf(path)}”. You can restore it from Deleted files.`));
  openDialog({ title: `Delete “${nameOf(path)}”?`, action: "Delete", danger: true, submit },
    h("p", {}, "It is hidden, not erased: you can restore it, and agents that may read can still open its earlier versions."));
}

/**
 * @param {string} room
 * @param {string} path
 * @param {number} [version]
 */
export const restore = (room, path, version) => tell("restore", { room, path, version }).then(({ message }) => toast(message));

/**
 * Links to each folder on the way to `folder`.
 * @param {string} folder
 * @param {string} [last] What is shown there, if not the folder itself.
 */
export function crumbs(folder, last) {
  const names = folder ? folder.split("/") : [];
  const links = ["All files", ...names].map((name, depth) => h("a", { class: "clip", href: linkTo({ folder: names.slice(0, depth).join("/") }) }, name));
  return h("nav", { class: "crumbs grow row", "aria-label": "Folders" }, ...links, last && h("span", { class: "clip" }, last));
}
