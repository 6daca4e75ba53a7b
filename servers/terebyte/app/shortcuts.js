// The keys that work outside a field.

import { onKeys, showKeys } from "/shared/frame.js";

const HELP = [
  ["1 to 5", "Files, Agents, Reviews, Board, Activity"],
  ["/", "Find a file"],
  ["↑ ↓", "Move between files; Enter opens one"],
  ["u", "Add files"],
  ["c", "Connect an agent"],
  ["n", "Make a room"],
  ["Ctrl+Enter", "Post a note"],
];

export const showShortcuts = () => showKeys(HELP);

/** @param {string} selector */
const elements = (selector) => [...document.querySelectorAll(selector)].filter((found) => found instanceof HTMLElement);

/** @param {string} label */
const press = (label) => elements(`button[aria-label="${label}"]`)[0]?.click();

/** @param {number} step */
export function moveAmongFiles(step) {
  const links = elements(".entry .name");
  links[links.findIndex((link) => link.closest(".entry")?.contains(document.activeElement)) + step]?.focus();
}

/** @param {() => boolean} isOpen */
export function listenForShortcuts(isOpen) {
  const tabs = [1, 2, 3, 4, 5].map((number) => [number, () => elements(".tabs a")[number - 1]?.click()]);
  onKeys({
    ...Object.fromEntries(tabs),
    "/": () => elements("input[type=search]")[0]?.focus(),
    u: () => press("Add files"),
    c: () => press("Connect an agent"),
    n: () => press("New room"),
    "?": showShortcuts,
    ArrowDown: () => moveAmongFiles(1),
    ArrowUp: () => moveAmongFiles(-1),
  }, (key) => isOpen() && (!key.startsWith("Arrow") || elements(".entry .name").length > 0));
}
