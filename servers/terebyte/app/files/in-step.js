// The folders on this computer that are kept in step with a room, and the dialogs that add one.

import { button, field, input } from "/shared/controls.js";
import { fill, h, redraw } from "/shared/dom.js";
import { icon } from "/shared/icons.js";
import { messageOf, openDialog } from "/shared/overlays.js";
import { action } from "../panel.js";
import { plain } from "../refusals.js";
import { on, post, state } from "../server.js";

/** @typedef {{room: string, local: string, path: string}} Folder */
/** @typedef {{state: keyof STATES, problem: string, recent: string[], unread: string[]}} Status */
/** @typedef {{folder: Folder, status: Status}} Kept */

const STATES = {
  starting: ["Catching up", "accent"],
  in_step: ["In step", "good"],
  some_failed: ["Some files failed", "bad"],
  emptied: ["Paused", "warn"],
  paused: ["Paused", "warn"],
};

/** @param {string} text */
const reportBox = (text) => h("pre", { class: "report", tabindex: 0 }, text);

/** @param {Kept} kept */
function keptCard({ folder, status }) {
  const [label, tone] = STATES[status.state];
  /** @param {string} route */
  const send = (route) => () => post(`/folders/${route}`, folder);
  const history = () => openDialog({ title: "Recent changes" }, reportBox(status.recent.join("\n") || "Nothing has changed yet."));
  return h("section", { class: "kept card stack", "aria-label": `Kept in step: ${folder.local}` },
    h("div", { class: "row wrap" }, icon("folder"),
      h("span", { class: "grow said" }, folder.local, h("span", { class: "muted" }, folder.path ? ` with “${folder.path}”` : " with the whole room")),
      h("span", { class: `badge ${tone}`, role: "status" }, label),
      action("Recent changes", folder.local, history, { kind: "quiet" }), action("Stop", folder.local, send("stop"), { kind: "quiet" })),
    status.state === "paused" && h("p", { class: "notice warn" }, plain(status.problem)),
    status.state === "emptied" && h("div", { class: "notice warn row wrap" },
      h("span", { class: "grow" }, "This folder is gone or has been emptied, so nothing was deleted in the room. If it is on a drive, connect that."),
      action("Fetch its files again", folder.local, send("keep"))),
    status.unread.length > 0 && h("div", { class: "notice warn row" }, reportBox(status.unread.join("\n")), action("Dismiss", folder.local, send("dismiss"))));
}

/** Redraws the list that is on the page. */
let update = () => {};
on("change", () => update());

/**
 * @param {string} room
 * @param {string} shown The room's folder that the page shows.
 */
export function keptFolders(room, shown) {
  const element = h("div", { class: "kept-folders stack" });
  update = () => {
    const all = /** @type {{folders?: Kept[]} | undefined} */ (state.keys)?.folders ?? [];
    const kept = all.filter(({ folder }) => folder.room === room);
    redraw(element, kept, () => [...kept.map(keptCard), h("div", { class: "row wrap" },
      action("Keep a folder in step", "", () => keepFolder(room, shown), { icon: "plus", kind: "quiet" }),
      kept.length === 0 && h("span", { class: "muted small" }, "Work in a folder on this computer, and changes go both ways."))]);
  };
  update();
  return element;
}

/** @param {{room: string, local: string, path?: string}} choice */
async function confirmPlan(choice) {
  const { plan } = await post("/folders/plan", choice);
  openDialog({ title: "Check the plan", action: "Keep in step", submit: () => post("/folders/keep", choice) },
    h("p", { class: "said" }, `While this app runs, changes in ${choice.local} go to the room, and your agents' changes come back. First:`),
    reportBox(plan || "There is nothing to copy."));
}

/**
 * @param {string} room
 * @param {string} shown The room's folder that the page shows.
 */
function keepFolder(room, shown) {
  const local = input({ required: true, placeholder: "~/Documents/Work" });
  const list = h("ul", { class: "chooser card", "aria-label": "Folders" });

  /** @param {string} place */
  async function open(place) {
    try {
      /** @type {{local: string, parent: string | null, folders: string[]}} */
      const { local: here, parent, folders } = await post("/folders/browse", { local: place });
      /** @type {(name: string, target: string, image: "up" | "folder") => HTMLElement} */
      const row = (name, target, image) => h("li", {}, button(name, () => choose(target), { icon: image, kind: "quiet" }));
      fill(list, parent !== null && row("Up one folder", parent, "up"), ...folders.map((name) => row(name, `${here.replace(/\/$/, "")}/${name}`, "folder")));
    } catch (error) {
      fill(list, h("li", { class: "muted small" }, messageOf(error)));
    }
  }

  /** @param {string} place */
  async function choose(place) {
    local.value = place;
    await open(place);
    list.querySelector("button")?.focus();
  }

  function submit() {
    const typed = local.value.trim().replace(/(.)\/+$/, "$1");
    const name = typed.split("/").at(-1) ?? "";
    // Inside the room's folder of the same name, that folder is meant.
    const path = !shown ? undefined : shown.split("/").at(-1) === name ? shown : `${shown}/${name}`;
    return confirmPlan({ room, local: typed, path });
  }
  openDialog({ title: "Keep a folder in step", action: "Continue", submit },
    h("p", {}, "Changes go both ways, and a conflict keeps both files. Secrets such as .env, and what .gitignore lists, stay out of the room."),
    field("The folder on this computer", local, "Type its path, or pick it below."), list);
  open("~");
}
