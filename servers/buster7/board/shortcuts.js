// The keys that work outside a terminal or a field.

import { onKeys, showKeys } from "/shared/frame.js";
import { urgentSessions } from "./attention.js";
import { newSession } from "./dialogs/sessions.js";
import { go, HOME, linkTo } from "./routes.js";
import { state } from "./state.js";

const HELP = [
  ["n", "Start a session"],
  ["a", "Open a session that wants attention"],
  ["b", "Show all sessions"],
  ["c", "Show or hide the chat"],
  ["← ↑ ↓ →", "Move between cards; Enter opens one"],
  ["Ctrl+,", "Take the keyboard out of a terminal"],
  ["Shift+PageUp", "Scroll back in a terminal"],
  ["Ctrl+Shift+V", "Paste (⌘V on a Mac)"],
  ["Shift+drag", "Select in a program that uses the mouse"],
];

export const showShortcuts = () => showKeys(HELP);

/**
 * @param {number} across
 * @param {number} down
 */
function moveFocus(across, down) {
  const cards = [...document.querySelectorAll("a")].filter((link) => link.matches(".card"));
  const current = cards.find((card) => card === document.activeElement);
  if (!current) return cards[0]?.focus();
  if (across) return cards[cards.indexOf(current) + across]?.focus();
  const from = current.getBoundingClientRect();
  const ahead = cards.flatMap((card) => {
    const { x, y } = card.getBoundingClientRect();
    const rise = (y - from.y) * down;
    return rise > 0 ? [{ card, rise, drift: Math.abs(x - from.x) }] : [];
  });
  ahead.sort((a, b) => a.rise - b.rise || a.drift - b.drift)[0]?.card.focus();
}

/** @param {() => void} toggleChat */
export function listenForShortcuts(toggleChat) {
  /** @type {Record<string, (() => unknown) | undefined>} */
  const actions = {
    n: () => newSession(),
    a: () => urgentSessions()[0] && go(linkTo("session", urgentSessions()[0].id)),
    b: () => go(HOME),
    c: toggleChat,
    "?": showShortcuts,
    ArrowLeft: () => moveFocus(-1, 0),
    ArrowRight: () => moveFocus(1, 0),
    ArrowUp: () => moveFocus(0, -1),
    ArrowDown: () => moveFocus(0, 1),
  };
  onKeys(actions, (key) => state.link !== "signed-out" && (!key.startsWith("Arrow") || document.querySelector(".card") !== null));
}
