// The room's board: pinned rules, the files that agents hold, and notes.

import { h } from "/shared/dom.js";
import { icon } from "/shared/icons.js";
import { action, pagedPanel } from "./panel.js";
import { linkTo } from "./routes.js";
import { ask, tell } from "./server.js";
import { timeTag, when } from "./words.js";

/** @import { Child } from "/shared/dom.js" */
/** @import { Post } from "./types.js" */
/** @typedef {Record<"rules" | "claims" | "reservations" | "requests" | "notes", Post[]> & {next?: number}} Board */

const URGENT = 4;

/** Unsent text by room, so that a look at another tab does not lose it. @type {Map<string, string>} */
const drafts = new Map();

/** @param {string} room */
function composer(room) {
  const text = h("textarea", { class: "input", rows: 2, "aria-label": "Note or rule", placeholder: "Write to the agents in this room…" }, drafts.get(room));
  /** @param {"note" | "pin"} tool */
  async function send(tool) {
    const sent = text.value;
    if (!sent.trim()) return text.focus();
    await tell(tool, { room, text: sent.trim() });
    if (text.value.startsWith(sent)) text.value = text.value.slice(sent.length);
    drafts.set(room, text.value);
  }
  const post = action("Post note", "", () => send("note"), { kind: "primary" });
  text.addEventListener("input", () => drafts.set(room, text.value));
  text.addEventListener("keydown", (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && post.click());
  return h("section", { class: "card composer stack" }, text,
    h("div", { class: "row wrap" },
      h("p", { class: "grow muted small" }, "Agents see a note at their next step. A rule stays at the top of the board."),
      action("Pin as a rule", "", () => send("pin"), { icon: "pin" }), post));
}

/**
 * @param {Post} post
 * @param {string} verb What joins its author to its file.
 * @param {Child[]} ends
 */
function postRow({ by, path, text }, verb, ...ends) {
  const file = path ? [` ${verb} `, h("a", { class: "link", href: linkTo({ file: path }) }, path)] : [];
  return h("li", { class: "post row" },
    h("div", { class: "grow" }, h("p", { class: "muted said" }, h("b", {}, h("bdi", {}, by)), ...file), h("p", { class: "said" }, text)), ...ends);
}

/**
 * @param {string} title
 * @param {Child[]} rows
 * @param {string} [blank] What to say when there are no rows. Without it the section is left out.
 */
function section(title, rows, blank) {
  const body = rows.length > 0 ? h("ul", {}, ...rows) : blank && h("p", { class: "muted blank" }, blank);
  return body && h("section", { class: "card", "aria-label": title }, h("header", {}, h("h2", {}, title)), body);
}

/**
 * @param {string} room
 * @param {Board} board
 */
function drawBoard(room, { rules, claims, reservations, requests, notes }) {
  /** @param {Post} rule */
  const ruleRow = ({ id = 0, text }) =>
    h("li", { class: "post rule row" }, icon("pin"), h("p", { class: "grow said" }, text), action("Unpin", id, () => tell("unpin", { room, id }), { kind: "quiet" }));
  /** @param {Post} hold */
  const holdRow = (hold) => postRow(hold, hold.lines ? `has marked lines ${hold.lines} of` : "holds",
    hold.until && h("span", { class: "muted small" }, `until ${when(hold.until)}`),
    action("Release", `${hold.path} ${hold.lines}`, () => tell("release", { room, path: hold.path })));
  /** @param {Post} request */
  const requestRow = (request) => postRow(request, "asks for", (request.urgency ?? 0) >= URGENT && h("span", { class: "badge warn" }, "Urgent"));
  return [
    section("Pinned rules", rules.map(ruleRow), "No rules yet. Pin what every agent should know, such as “Write in plain English”."),
    section("Being worked on", [...[...claims, ...reservations].map(holdRow), ...requests.map(requestRow)]),
    section("Notes", notes.map((note) => postRow(note, "on", timeTag(note.time))), "No notes yet. Yours and the agents' appear here."),
  ];
}

/** @param {string} room */
export function boardView(room) {
  const { element, refresh } = pagedPanel("stack", ["Newer", "Older"],
    (offset) => ask("board", { room, offset, limit: 50 }), (/** @type {Board} */ board) => drawBoard(room, board));
  return { element: h("div", { class: "page" }, composer(room), element), refresh };
}
