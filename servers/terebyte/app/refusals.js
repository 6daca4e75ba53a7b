// The server's refusals, which are written for a terminal, in the words of the app.

import { messageOf } from "/shared/overlays.js";
import { when } from "./words.js";

const HISTORY_LOST = "This room's relay lacks changes that this computer has seen. It lost data, was restored from an " +
  "older backup, or is hiding them. Bring its latest data back, or copy the files to a new room.";

/** What to say instead of a text that begins so. @type {[RegExp, string][]} */
const WHOLE = [
  [/^Bad arguments to (create|rename|salvage)/, "Type a name for the room."],
  [/^Bad arguments/, "Something that you typed is missing or too long. Check it, and try again."],
  [/^That is not the passphrase/, "That is not the passphrase. Check Caps Lock, and try again."],
  [/^Your keys are locked/, "Terebyte is locked. Unlock it, and try again."],
  [/^[^“]* belongs to another member/, "This computer already has other keys, so those recovery words were not used."],
  [/^No review \d+ is waiting/, "That save is no longer waiting. It has been approved or sent back."],
  [/^Change \d+ has been undone/, "That change has already been undone."],
  [/^There is no change \d/, "That change is not in this room."],
  [/^Change \d+ has left nothing/, "The files are already as they were before that change."],
  [/^No rule \d+ is pinned/, "That rule is no longer pinned."],
  [/^(Nothing was changed, because there is no open door|No agent in this room)/, "That door has been closed."],
  [/^You have no room/, "That room is no longer on this computer."],
];

/** What to say instead of a phrase. @type {[RegExp, string][]} */
const PHRASES = [
  [/The relay(?: is behind:|'s history of this room differs).*?makes such a copy\./g, HISTORY_LOST],
  [/Run terebyte pair for a new one/g, "Ask the agent for a new one"],
  [/Pair again for a new code/g, "Ask the agent for a new code"],
  [/Run the same command again to finish/g, "Try again to finish"],
  [/or purge the deleted file/g, "or erase the deleted file for good"],
  [/until you purge/g, "until you erase"],
  [/this home's local relay/g, "this computer"],
  [/Recover again with a backup, or with --relay URL/g, "Try again with a backup file, or with your relay's address"],
  [/and set TEREBYTE_RELAY_TOKEN/g, "and start the app with the token in the variable TEREBYTE_RELAY_TOKEN"],
  // Any other sentence about a command or a flag.
  [/(?<=^|[.:] ?)[^.:\n]*(?:`terebyte |add --)[^.\n]*\./g, ""],
];

const TIME = /\d{4}-\d\d-\d\dT[\d:.]+Z/g;

/** @param {string} text Gives it with its times in the member's own zone. */
export const localTimes = (text) => text.replace(TIME, when);

/** @param {unknown} refusal An error, or a text from the server. */
export function plain(refusal) {
  const text = messageOf(refusal);
  /** @param {string} part */
  const reword = (part) => localTimes(PHRASES.reduce((said, [phrase, words]) => said.replace(phrase, words), part));
  // What is in quotes is a name, and stays as it is.
  const parts = text.split(/(“[^”]*”)/).map((part, index) => (index % 2 ? part : reword(part)));
  return WHOLE.find(([start]) => start.test(text))?.[1] ?? parts.join("").trim();
}

/**
 * Throws the same error, with its code, in the app's words.
 * @param {Error} error
 * @returns {never}
 */
export function rethrow(error) {
  error.message = plain(error);
  throw error;
}
