// The left column: the rooms, and the way to backup, the lock and the theme.

import { field, iconButton, input } from "/shared/controls.js";
import { h, redraw } from "/shared/dom.js";
import { linkStatus } from "/shared/frame.js";
import { icon } from "/shared/icons.js";
import { openDialog, toast } from "/shared/overlays.js";
import { lockNow } from "./account/lock.js";
import { go, here, linkTo } from "./routes.js";
import { refresh, state, tell } from "./server.js";
import { showShortcuts } from "./shortcuts.js";

/** @import { Room } from "./types.js" */

export function newRoom() {
  const name = input({ required: true, autofocus: true });
  async function submit() {
    const { room } = await tell("create", { room: name.value.trim() });
    await refresh();
    go({ room: room.id });
  }
  openDialog({ title: "New room", action: "Create room", submit }, field("Name", name, "An agent sees only the rooms that you connect it to."));
}

/** @param {Room} room */
function roomLink({ id, name, reviews, problem }) {
  return h("a", { class: "item", href: linkTo({ room: id }), "data-key": id, "aria-current": String(here().room === id) },
    icon(problem ? "alert" : "folder"), h("span", { class: "grow clip" }, name),
    h("span", { class: "count accent", title: "Waiting for your review" }, String(reviews || "")));
}

export function createSidebar() {
  const [rooms, ends] = [h("div"), h("div")];
  const status = h("span", { class: "row grow muted small" });
  const element = h("nav", { class: "sidebar", "aria-label": "Rooms" },
    h("div", { class: "brand row" }, h("img", { src: "/icon.svg", alt: "" }), "Terebyte"),
    h("div", { class: "places" },
      h("div", { class: "heading row" }, h("span", { class: "grow" }, "Rooms"), iconButton("plus", "New room", newRoom)), rooms),
    ends,
    h("footer", { class: "row" }, status, h("button", { class: "button quiet", onclick: showShortcuts }, "Help", h("kbd", {}, "?"))));

  function update() {
    const listed = state.rooms ?? [];
    redraw(rooms, [listed.map(({ id, name, reviews, problem }) => [id, name, reviews, problem]), here().room], () => listed.map(roomLink));
    const [current, lockable] = [here().tab === "safety", state.keys?.has_passphrase];
    redraw(ends, [current, lockable], () => [
      lockable && h("button", { class: "item", onclick: () => lockNow().catch(toast) }, icon("lock"), "Lock now"),
      h("a", { class: "item", href: "#tab=safety", "data-key": "safety", "aria-current": String(current) }, icon("settings"), "Backup and settings"),
    ]);
    redraw(status, state.link, () => linkStatus(state.link));
  }
  return { element, update };
}
