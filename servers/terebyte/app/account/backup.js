// Downloading a backup, and saying which rooms it does and does not hold.

import { h } from "/shared/dom.js";
import { openDialog, toast } from "/shared/overlays.js";
import { action } from "../panel.js";
import { download, refresh, state } from "../server.js";
import { when } from "../words.js";

/** @import { Room } from "../types.js" */

/** The app counts a backup once the browser has all of it, which it cannot tell the page. */
const LOOK_AGAIN_MS = [1000, 5000];

/** @param {Room[]} rooms */
const names = (rooms) => new Intl.ListFormat("en").format(rooms.map(({ name }) => `“${name}”`));

async function fetchBackup() {
  await download("/backups", {});
  toast("The backup is on its way to your downloads. Keep a copy somewhere other than this computer.");
  for (const delay of LOOK_AGAIN_MS) setTimeout(refresh, delay);
}

export async function backUp() {
  const rooms = state.rooms ?? [];
  const [here, elsewhere] = [rooms.filter(({ relay }) => relay === "local"), rooms.filter(({ relay }) => relay !== "local")];
  if (elsewhere.length === 0) return fetchBackup();
  const missing = h("p", {}, `A backup holds no files of ${names(elsewhere)}. They are kept on a relay, whose operator backs them up. ` +
    "Your recovery words and the relay's address bring them back.");
  if (here.length === 0) return void openDialog({ title: "There are no files to back up here" }, missing);
  openDialog({ title: "The backup will not hold every room", action: "Download", submit: fetchBackup }, h("p", {}, `It holds the files of ${names(here)}.`), missing);
}

/** @param {Room} room */
export const backupNotice = ({ backed_up }) => [
  h("span", { class: "grow" }, "This room is kept only on this computer, and ", backed_up ? `its last backup was ${when(backed_up)}.` : "has no backup."),
  action("Back up now", "", backUp),
];
