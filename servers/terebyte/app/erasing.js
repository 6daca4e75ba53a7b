// Erasing files, old versions or a room. Each dialog shows the server's own dry run.

import { field, input, select } from "/shared/controls.js";
import { h } from "/shared/dom.js";
import { messageOf, openDialog, toast } from "/shared/overlays.js";
import { sizeOf } from "/shared/reading.js";
import { checkbox } from "./agents/terms.js";
import { go, here } from "./routes.js";
import { ask, tell } from "./server.js";
import { count, folderOf, nameOf } from "./words.js";

/** @import { Erased, Room } from "./types.js" */

/** @type {[value: string, label: string][]} */
const AGES = [["", "Of any age"], ["7d", "Older than a week"], ["30d", "Older than 30 days"], ["365d", "Older than a year"]];

/**
 * A paragraph that says what `tool` would erase, and a way to erase no more than it says.
 * @param {string} tool
 * @param {() => Record<string, unknown>} args
 */
function preview(tool, args) {
  const element = h("p", { class: "said", role: "status" }, "Looking at what this would erase…");
  /** @type {Promise<Erased>} */
  let planned;
  function refresh() {
    const latest = (planned = ask(tool, { ...args(), dry_run: true }));
    latest.then(({ message }) => message, messageOf).then((text) => latest === planned && (element.textContent = text));
  }
  /** @returns {Promise<Erased>} */
  const erase = () => planned.then(({ position }) => tell(tool, { ...args(), yes: true, as_of: position })).catch((error) => {
    refresh();
    throw error;
  });
  refresh();
  return { element, refresh, erase };
}

/** @param {Erased} erased */
const freedBy = ({ freed }) => (freed ? ` That freed ${sizeOf(freed)}.` : "");

/**
 * @param {string} room
 * @param {string} path
 */
export function confirmPurge(room, path) {
  const { element, erase } = preview("purge", () => ({ room, path }));
  async function submit() {
    const erased = await erase();
    if (here().file === path) go({ folder: folderOf(path) });
    toast(`Erased “${nameOf(path)}”.${freedBy(erased)}`);
  }
  openDialog({ title: `Erase “${nameOf(path)}” for good?`, action: "Erase", danger: true, submit },
    element, h("p", { class: "notice warn" }, "This cannot be undone. If it held a password or a key, change that too."));
}

/**
 * @param {string} room
 * @param {string} [path] Default: the whole room.
 */
export function confirmPrune(room, path) {
  const [age, deleted] = [select(AGES, ""), checkbox("Erase deleted files too", "They can then no longer be restored", false)];
  const { element, refresh, erase } = preview("prune", () => ({ room, path, older_than: age.value || undefined, deleted: deleted.box.checked }));
  const submit = () => erase().then((erased) => toast(`Erased ${count(erased.versions, "old version")}.${freedBy(erased)}`));
  const dialog = openDialog({ title: `Erase old versions${path ? ` of “${nameOf(path)}”` : ""}?`, action: "Erase", danger: true, submit },
    field("Which versions", age, "Each file keeps its newest."), !path && deleted.element, element);
  dialog.addEventListener("change", refresh);
}

/** @param {Room} room */
export function confirmDestroy({ id, name }) {
  const { element, erase } = preview("destroy", () => ({ room: id }));
  const typed = input({ required: true, autofocus: true });
  async function submit() {
    if (typed.value.trim().normalize() !== name.normalize()) throw new Error(`That is not this room's name. Type “${name}”.`);
    toast(`Destroyed “${name}”.${freedBy(await erase())}`);
  }
  openDialog({ title: `Destroy “${name}”?`, action: "Destroy room", danger: true, submit }, element, field("Type the room's name to confirm", typed));
}
