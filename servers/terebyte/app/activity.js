// What happened in a room or at one door, and Undo.

import { Refusal } from "/shared/api.js";
import { h } from "/shared/dom.js";
import { openDialog, toast } from "/shared/overlays.js";
import { diffPage } from "./diff.js";
import { action, pagedPanel } from "./panel.js";
import { localTimes } from "./refusals.js";
import { linkTo } from "./routes.js";
import { ask, tell } from "./server.js";
import { count, timeTag } from "./words.js";

/** @import { Change, Diff } from "./types.js" */

const MEMBERS_DOOR = 0;
const OVERLAPS_SHOWN = 10;

/** @param {{path: string, lost: Diff}} file */
const loss = ({ path, lost }) => h("section", { class: "stack", "aria-label": path },
  h("h2", { class: "said" }, path),
  h("div", { class: "diff boxed" }, ...diffPage(lost),
    !!lost.next && h("p", { class: "muted" }, `… and ${count(lost.total_lines - lost.next, "more line")}`)));

/**
 * @param {number} changes How many files an undo changes.
 * @param {number} deletes How many of those it deletes.
 */
function extent(changes, deletes) {
  if (deletes === changes) return changes === 1 ? "Undoing deletes the file." : `Undoing deletes all ${count(changes, "file")} that this change added.`;
  return `Undoing changes ${count(changes, "file")} in all${deletes ? `, and deletes ${deletes.toLocaleString()} of them` : ""}.`;
}

/**
 * @param {string} room
 * @param {Change} change
 */
async function undo(room, { change, path, folder }) {
  const done = `Undid the change${path ? ` to “${path}”` : folder ? ` in “${folder}”` : ""}.`;
  /** @param {boolean} force */
  const run = (force) => tell("undo", { room, change, force }).then(() => toast(done));
  await run(false).catch(async (error) => {
    if (error instanceof Refusal && error.code === "superseded") {
      openDialog({ title: "A later change has overtaken this one", action: "Undo anyway", danger: true, submit: () => run(true) }, h("p", { class: "said" }, error.message));
      return;
    }
    if (!(error instanceof Refusal) || error.code !== "overlap") throw error;
    const { files, next, changes, deletes } = await ask("overlaps", { room, change, limit: OVERLAPS_SHOWN });
    openDialog({ title: "Later changes overlap this one", action: "Undo anyway", danger: true, submit: () => run(true) },
      (changes > 1 || deletes > 0) && h("p", { class: "notice warn" }, extent(changes, deletes)),
      h("p", {}, "Each file below goes back to how it was before this change, and loses the later changes. Every version is kept."),
      ...files.map(loss), !!next && h("p", { class: "muted" }, "More files overlap than are shown here."));
  });
}

/**
 * @param {string} room
 * @param {Change} change
 * @param {boolean} named
 */
function changeRow(room, change, named) {
  const { by, path, folder, version } = change;
  const what = change.until ? localTimes(change.what) : change.what;
  const isProposal = change.review !== undefined && change.door !== MEMBERS_DOOR;
  const href = linkTo(isProposal ? { room, tab: "reviews" } : { room, file: path, version: version?.toString(), show: version ? "changes" : undefined });
  const file = path && h("a", { class: "link", href, "data-key": `file ${change.change}` }, path);
  const place = folder && h("p", { class: "muted" }, "in ",
    h("a", { class: "link", href: linkTo({ room, folder, show: what.startsWith("deleted") ? "deleted" : undefined }), "data-key": `folder ${change.change}` }, folder));
  return h("li", { class: "change row" },
    h("div", { class: "grow" },
      h("p", { class: "said" }, named && h("b", {}, h("bdi", {}, by), " "), what), file, place),
    timeTag(change.time),
    h("span", { class: "undo" },
      change.undone_by !== undefined && h("span", { class: "badge plain" }, "Undone"),
      change.can_undo && action("Undo", change.change, () => undo(room, change), { icon: "undo" })));
}

/**
 * @param {string} room
 * @param {number} [door] Only this door's doings, and fewer at a time.
 */
export function activityList(room, door) {
  const filter = door === undefined ? { limit: 50 } : { by: String(door), limit: 6 };
  return pagedPanel("changes", ["Newer", "Older"],
    (offset) => ask("activity", { room, offset, ...filter }),
    (/** @type {{changes: Change[], next?: number}} */ { changes }) => [
      h("ul", {}, ...changes.map((change) => changeRow(room, change, door === undefined))),
      changes.length === 0 && h("p", { class: "muted blank" }, "Nothing yet. Each save appears here as it happens, and you can undo it."),
    ]);
}

/** @param {string} room */
export function activityView(room) {
  const { element, refresh } = activityList(room);
  return { element: h("div", { class: "page" }, h("section", { class: "card" }, element)), refresh };
}
