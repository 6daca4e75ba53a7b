// The open app: the sidebar, and beside it the room or page that the address names.

import { button, emptyState } from "/shared/controls.js";
import { fill, h } from "/shared/dom.js";
import { frame } from "/shared/frame.js";
import { recoverRooms } from "./account/recover.js";
import { safetyView } from "./account/safety.js";
import { listenForDrops } from "./files/drop.js";
import { roomView } from "./room.js";
import { here, linkTo } from "./routes.js";
import { on, refresh, roomById, state } from "./server.js";
import { listenForShortcuts } from "./shortcuts.js";
import { createSidebar, newRoom } from "./sidebar.js";

/** @import { View } from "./types.js" */

/** Nothing announces that a claim has run out, or a room made elsewhere, so those are looked for this often. */
const REFRESH_MS = 30_000;

/**
 * @param {HTMLElement} element
 * @returns {View}
 */
const still = (element) => ({ element, refresh() {} });

/** @returns {[key: string, create: () => View]} */
function chosenView() {
  const { tab, room } = here();
  if (tab === "safety") return [tab, safetyView];
  if (room && roomById(room)) return [room, () => roomView(room)];
  if (state.problem) return [state.problem, () => still(emptyState("alert", "Your rooms cannot be listed", [state.problem], button("Try again", refresh)))];
  if (!state.rooms) return ["loading", () => still(h("p", { class: "loading muted" }, "Opening your rooms…"))];
  if (state.rooms.length > 0) {
    history.replaceState(null, "", linkTo({ room: state.rooms[0].id }));
    return chosenView();
  }
  const advice = "A room holds files that belong together. You choose which agents may open each one. If you had rooms before, recover them from a backup or a relay.";
  return ["none", () => still(emptyState("folder", "No rooms yet", [advice], button("New room", newRoom, { kind: "primary" }), button("Recover rooms", () => recoverRooms())))];
}

/** @param {HTMLElement} root */
export function createShell(root) {
  const main = h("main");
  const sidebar = createSidebar();
  const parts = frame(root, sidebar.element, [h("span", { class: "brand" }, "Terebyte")], main);
  let isOpen = false;
  /** @type {{key: string, view: View} | undefined} */
  let shown;

  function update() {
    if (!isOpen) return;
    const [key, create] = chosenView();
    if (shown?.key !== key) {
      shown = { key, view: create() };
      fill(main, shown.view.element);
    }
    shown.view.update?.();
    sidebar.update();
    const waiting = state.rooms?.reduce((sum, { reviews = 0 }) => sum + reviews, 0);
    const name = roomById(here().room)?.name;
    document.title = `${waiting ? `(${waiting}) ` : ""}${name ? `${name} · ` : ""}Terebyte`;
  }

  on("change", update);
  on("stale", () => shown?.view.refresh());
  addEventListener("hashchange", update);
  setInterval(() => isOpen && !document.hidden && state.link === "online" && refresh(), REFRESH_MS);
  listenForShortcuts(() => isOpen);
  listenForDrops(() => (isOpen ? roomById(here().room) : undefined));
  return {
    open() {
      isOpen = true;
      update();
      return parts;
    },
    close() {
      [isOpen, shown, document.title] = [false, undefined, "Terebyte"];
      fill(main);
      for (const overlay of document.querySelectorAll("dialog, .menu, .toast, .upload")) overlay.remove();
    },
  };
}
