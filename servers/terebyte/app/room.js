// One room: its name, its tabs, and the chosen tab's view.

import { button, field, input } from "/shared/controls.js";
import { fill, h, redraw } from "/shared/dom.js";
import { menuButton, openDialog } from "/shared/overlays.js";
import { sizeOf } from "/shared/reading.js";
import { backupNotice } from "./account/backup.js";
import { activityView } from "./activity.js";
import { agentsView } from "./agents/cards.js";
import { connectAgent } from "./agents/connect.js";
import { boardView } from "./board.js";
import { confirmDestroy, confirmPrune } from "./erasing.js";
import { downloadFolder } from "./files/actions.js";
import { fileView } from "./files/file.js";
import { folderView } from "./files/folder.js";
import { searchView } from "./files/search.js";
import { action } from "./panel.js";
import { reviewsView } from "./reviews.js";
import { plain } from "./refusals.js";
import { here, linkTo } from "./routes.js";
import { refresh, roomById, tell } from "./server.js";
import { count } from "./words.js";

/** @import { Room, View } from "./types.js" */

/** @type {{tab?: string, label: string, create: (room: string) => View, tally?: "files" | "doors" | "reviews"}[]} */
const TABS = [
  { label: "Files", tally: "files", create: (room) => (here().file ? fileView : here().inside ? searchView : folderView)(room, here()) },
  { tab: "agents", label: "Agents", tally: "doors", create: agentsView },
  { tab: "reviews", label: "Reviews", tally: "reviews", create: reviewsView },
  { tab: "board", label: "Board", create: boardView },
  { tab: "activity", label: "Activity", create: activityView },
];

/** @param {Room} room */
function salvage({ id, name }) {
  const newName = input({ required: true, value: `${name} (copy)` });
  async function submit() {
    /** @type {{copied: number, older: string[], lost: string[], forked: string[]}} */
    const { copied, older, lost, forked } = await tell("salvage", { room: id, new_room: newName.value.trim() });
    const lines = [...older.map((path) => `Earlier version: ${path}`), ...lost.map((path) => `Lost: ${path}`),
      ...forked.map((path) => `Changed on both sides, so check its versions: ${path}`)];
    const summary = `The new room has ${count(copied, "file")}. Connect your agents to it again.`;
    openDialog({ title: "The room was copied" }, h("p", {}, summary), lines.length > 0 && h("pre", { class: "command" }, lines.join("\n")));
  }
  openDialog({ title: "Copy to a new room", action: "Copy", submit },
    h("p", {}, "Use this if the relay was restored from an older backup. The files that it still has go into a new room, and you connect your agents again."),
    field("The new room's name", newName));
}

/** @param {Room} room */
function rename({ id, name }) {
  const newName = input({ required: true, autofocus: true, value: name });
  const submit = () => newName.value.trim() !== name && tell("rename", { room: id, name: newName.value.trim() });
  openDialog({ title: "Rename this room", action: "Rename", submit }, field("Name", newName, "Its agents keep their doors, and are told the new name."));
  newName.select();
}

/** @param {string} id */
const roomMenu = (id) => menuButton("Room actions", () => {
  const room = roomById(id);
  return room ? [
    { label: "Rename room", icon: "pencil", run: () => rename(room) },
    !!room.files && { label: "Download all files", icon: "download", run: () => downloadFolder(id, "") },
    { label: "Erase old versions", icon: "clock", run: () => confirmPrune(id) },
    { label: "Destroy room", icon: "trash", run: () => confirmDestroy(room) },
  ] : [];
});

/**
 * @param {string} id
 * @returns {View}
 */
export function roomView(id) {
  const title = h("h1", { class: "grow clip" });
  const size = h("span", { class: "room-size muted small", title: "What the room takes on its relay, with every version" });
  const tabs = h("nav", { class: "tabs", "aria-label": "Parts of the room" });
  const problem = h("div", { class: "notice warn offline row wrap", role: "alert" });
  const backup = h("div", { class: "notice plain offline row wrap", role: "status" });
  const body = h("div", { class: "view scroll", tabindex: -1 });
  const connect = button("Connect an agent", () => connectAgent(id), { icon: "agent", kind: "primary" });
  /** @type {{hash: string, view: View} | undefined} */
  let shown;

  function update() {
    const room = roomById(id);
    if (!room) return;
    const chosen = TABS.find(({ tab }) => tab === here().tab) ?? TABS[0];
    title.textContent = room.name;
    size.textContent = room.size === undefined ? "" : `${sizeOf(room.size)}${room.quota ? ` of ${sizeOf(room.quota)}` : ""}`;
    redraw(tabs, [room.files, room.doors, room.reviews, chosen.label], () => TABS.map(({ tab, label, tally }) =>
      h("a", { href: linkTo({ tab }), "data-key": label, "aria-current": String(tab === chosen.tab) }, label,
        tally && !!room[tally] && h("span", { class: tally === "reviews" ? "count accent" : "muted small" }, room[tally].toLocaleString()))));
    redraw(problem, room.problem ?? "", () => room.problem ? [
      h("span", { class: "grow" }, plain(room.problem), !room.can_salvage && " The room is shown as this computer last saw it."),
      action("Try again", "room", refresh),
      !!room.can_salvage && action("Copy to a new room", "", () => salvage(room)),
    ] : []);
    redraw(backup, [room.needs_backup, room.backed_up, chosen.tab], () => (room.needs_backup && !chosen.tab ? backupNotice(room) : []));
    // A search changes the address, but not the view.
    const hash = linkTo({ ...here(), find: undefined });
    if (shown?.hash === hash) return shown.view.update?.();
    const heldFocus = body.contains(document.activeElement);
    shown = { hash, view: chosen.create(id) };
    fill(body, shown.view.element);
    body.scrollTop = 0;
    if (heldFocus) body.focus();
    shown.view.refresh();
  }
  const element = h("div", { class: "view room" }, h("header", { class: "bar row" }, title, size, connect, roomMenu(id)), tabs, problem, body, backup);
  return { element, update, refresh: () => shown?.view.refresh() };
}
