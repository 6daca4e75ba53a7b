// What happened in a room or at one door, and Undo.

import { Refusal } from "/shared/api.js";
import { h } from "/shared/dom.js";
import { openDialog, toast } from "/shared/overlays.js";
import { diffLine } from "./diff.js";
import { action, pagedPanel } from "./panel.js";
import { linkTo } from "./routes.js";
import { ask, tell } from "./server.js";
import { timeTag } from "./words.js";

/** @import { Change } from "./types.js" */

/**
 * @param {string} room
 * @param {Change} change
 */
async function undo(room, { change, path }) {
  /** @param {boolean} force */
  const run = (force) => tell("undo", { room, change, force }).then(() => toast(`Undid the change${path ? ` to “${path}”` : ""}.`));
  await run(false).catch((error) => {
    if (!(error instanceof Refusal) || error.code !== "overlap") throw error;
    // The refusal's first and last lines speak to a terminal. What lies between is the loss.
    const lost = error.message.split("\n").slice(1, -1).join("\n").trimEnd().split("\n");
    openDialog({ title: "Later changes overlap this one", action: "Undo anyway", danger: true, submit: () => run(true) },
      h("p", {}, "Undoing puts the file back as it was before this change, and takes the later changes out with it. Every version is kept."),
      h("div", { class: "diff boxed" }, ...lost.map((line) => (/^([-+@\\ ]|$)/.test(line) ? diffLine(line) : h("p", { class: "muted" }, line)))));
  });
}

/** @param {string} what The numbers of reviews and changes are for commands, and no page shows them. */
const unnumbered = (what) =>
  what.replace(/^undid change \d+$/, "undid a change").replace(/^(saved for review|(?:approved|sent back) .+? review|unpinned rule) \d+/, "$1");

/**
 * @param {string} room
 * @param {Change} change
 * @param {boolean} named
 */
function changeRow(room, change, named) {
  const { by, what, path } = change;
  const version = /^saved version (\d+)$/.exec(what)?.[1];
  const href = linkTo(what.startsWith("saved for review") ? { room, tab: "reviews" } : { room, file: path, version, show: version && "changes" });
  const isUndone = !change.can_undo && /^(saved (version )?\d|deleted|undid|approved)/.test(what);
  const file = path && h("a", { class: "link", href, "data-key": `file ${change.change}` }, path);
  return h("li", { class: "change row" },
    h("div", { class: "grow" },
      h("p", { class: "said" }, named && h("b", {}, h("bdi", {}, by), " "), unnumbered(what)), file),
    timeTag(change.time),
    h("span", { class: "undo" },
      isUndone && h("span", { class: "badge plain" }, "Undone"),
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
