// Backup, the recovery words, the passphrase and the theme.

import { signOut } from "/shared/api.js";
import { h, redraw } from "/shared/dom.js";
import { icon } from "/shared/icons.js";
import { openDialog } from "/shared/overlays.js";
import { themeField } from "/shared/theme.js";
import { action } from "../panel.js";
import { state } from "../server.js";
import { backUp } from "./backup.js";
import { wordsPanel } from "./first-run.js";
import { removePassphrase, setPassphrase } from "./lock.js";
import { recoverRooms } from "./recover.js";

/** @import { Child } from "/shared/dom.js" */
/** @import { IconName } from "/shared/icons.js" */

/**
 * @param {IconName} mark
 * @param {string} title
 * @param {string} text
 * @param {Child} control
 */
const setting = (mark, title, text, control) =>
  h("section", { class: "card setting row wrap" }, h("span", { class: "avatar accent" }, icon(mark)),
    h("div", { class: "grow" }, h("h2", {}, title), h("p", { class: "muted" }, text)), control);

const showWords = () =>
  openDialog({ title: "Your recovery words" }, h("p", { class: "muted" }, "Whoever has these can open all your rooms. Never give them to an agent."), wordsPanel());

const passphraseSetting = () => state.keys?.has_passphrase
  ? setting("lock", "Passphrase is on", "Your keys are sealed on disk, and Terebyte asks for the passphrase when it starts. Lock it when you step away.",
    action("Remove passphrase", "", removePassphrase))
  : setting("lock", "No passphrase", "Without one, an agent that can run commands on this computer can read your keys and open every room.",
    action("Set a passphrase", "", setPassphrase));

/** @returns {import("../types.js").View} */
export function safetyView() {
  const page = h("div", { class: "page" });
  const update = () => redraw(page, state.keys?.has_passphrase, () => [
    setting("download", "Backup", "Rooms kept on this computer are lost with it. A backup is one sealed file that only your recovery words open.",
      action("Download a backup", "", backUp, { kind: "primary" })),
    setting("upload", "Missing rooms", "Bring back rooms of yours from a backup file or from a relay. Those that are here stay as they are.",
      action("Recover rooms", "", recoverRooms)),
    setting("file", "Recovery words", "They bring back your keys, but not your files. On a new computer, choose “I have used Terebyte before” and give the words and a backup.",
      action("Show the words", "", showWords)),
    passphraseSetting(),
    setting("settings", "Appearance", "Light, dark, or as your computer has it.", themeField()),
    h("div", { class: "row wrap" },
      h("p", { class: "grow muted small" }, "Your fingerprint, which an agent shows when you connect it: ", h("span", { class: "print" }, state.keys?.fingerprint)),
      action("Sign out of this browser", "", signOut, { kind: "quiet" })),
  ]);
  const header = h("header", { class: "bar row" }, h("h1", {}, "Backup and settings"));
  return { element: h("div", { class: "view" }, header, h("div", { class: "view scroll" }, page)), update, refresh: update };
}
