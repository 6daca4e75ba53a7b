// The first room and the passphrase, and the recovery words that come with them.

import { button, field, input } from "/shared/controls.js";
import { h } from "/shared/dom.js";
import { icon } from "/shared/icons.js";
import { panel } from "../panel.js";
import { changeKeys, post } from "../server.js";
import { gate } from "./gate.js";
import { passphraseOrNone } from "./passphrase.js";
import { recover } from "./recover.js";

/** @import { IconName } from "/shared/icons.js" */

/** @type {[IconName, string, string][]} */
const PROMISES = [
  ["lock", "Your files go in rooms.", "They are encrypted here, with keys that are yours."],
  ["agent", "Agents get a door.", "You choose what each may do, and for how long."],
  ["undo", "You have the last word.", "See every save as it happens, and undo any."],
];

export function firstRunScreen() {
  const name = input({ required: true, autofocus: true, placeholder: "For example, Work" });
  const passphrase = passphraseOrNone();
  const submit = () => changeKeys("/first-run", { room: name.value.trim(), passphrase: passphrase.value() });
  const aside = button("I have used Terebyte before", recover, { kind: "quiet" });
  const promises = PROMISES.map(([mark, lead, rest]) =>
    h("li", { class: "row" }, h("span", { class: "avatar accent" }, icon(mark)), h("p", {}, h("b", {}, lead), h("br"), h("span", { class: "muted" }, rest))));
  return gate({ title: "Welcome to Terebyte", action: "Create my first room", submit, aside },
    h("ul", { class: "promises stack" }, ...promises), field("Name your first room", name), passphrase.element);
}

export function wordsPanel() {
  const words = panel("stack", () => post("/words"), (/** @type {{words: string}} */ { words }) =>
    [h("ol", { class: "words", "aria-label": "Recovery words" }, ...words.split(" ").map((word) => h("li", {}, word)))]);
  words.refresh();
  return words.element;
}

export function wordsScreen() {
  const submit = () => changeKeys("/words/confirm");
  return gate({ title: "Write these words down", action: "Open my room", submit },
    h("p", { class: "muted" }, "If you lose this computer or forget a passphrase, these recovery words are the only way back in. Nobody can reset them, and whoever has them can open your rooms. Never give them to an agent."),
    wordsPanel(),
    h("p", { class: "muted small" }, "They do not hold your files. For those, download a backup now and then from “Backup and settings”."),
    h("label", { class: "check" }, h("input", { type: "checkbox", required: true, autofocus: true }), "I have written them down, in order, somewhere safe"));
}
