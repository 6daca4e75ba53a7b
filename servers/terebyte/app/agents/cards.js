// A card for each agent: its door, Activity and Undo, Extend and Revoke.

import { button, emptyState } from "/shared/controls.js";
import { h, redraw } from "/shared/dom.js";
import { icon } from "/shared/icons.js";
import { openDialog, toast } from "/shared/overlays.js";
import { activityList } from "../activity.js";
import { action, keeper, panel } from "../panel.js";
import { ask, tell } from "../server.js";
import { connectAgent } from "./connect.js";
import { PERMISSIONS, span, SPANS, spansAfter, untilField } from "./terms.js";

/** @import { Door } from "../types.js" */

const STATES = { open: ["good", "Door open"], expired: ["warn", "Expired"], closed: ["plain", "Door closed"] };

/** @param {Door} door One with no end cannot last any longer. */
const verbFor = ({ until }) => (until ? "Extend" : "Set an end");

/**
 * @param {string} room
 * @param {Door} door
 */
function extend(room, door) {
  const end = door.state === "open" && door.until ? new Date(door.until) : undefined;
  const spans = end ? spansAfter(end) : SPANS;
  const [, , [week]] = spans;
  const until = untilField(spans, week, end);
  async function submit() {
    const reply = await tell("extend", { room, name: String(door.door), until: until.value() });
    toast(`${door.name}'s door is open. ${span(reply.door)}.`);
  }
  const title = door.until ? `Extend ${door.name}'s door` : `Set an end to ${door.name}'s door`;
  openDialog({ title, action: verbFor(door), submit }, h("p", { class: "muted" }, `Now: ${span(door)}.`), until.element);
}

/**
 * @param {string} room
 * @param {Door} door
 */
function revoke(room, { door, name }) {
  const submit = () => tell("revoke", { room, name: String(door) }).then(() => toast(`${name}'s door is closed, and the room has a new key.`));
  openDialog({ title: `Revoke ${name}'s door?`, action: "Revoke", danger: true, submit },
    h("p", {}, "It loses access at once, and cannot open anything saved from now on. What it has already read stays with it."),
    h("p", { class: "muted" }, "Its saves stay, and you can still undo them. To let it back in, connect it again."));
}

/**
 * @param {string} room
 * @param {Door} door
 */
function drawDoor(room, door) {
  const [tone, label] = STATES[door.state];
  const allowed = PERMISSIONS.filter(({ value }) => door.allow.includes(value));
  const buttons = door.state === "closed" ? [] : [
    action(verbFor(door), door.door, () => extend(room, door), { icon: "clock" }),
    action("Revoke", door.door, () => revoke(room, door), { icon: "lock", kind: "grave" }),
  ];
  return [
    h("span", { class: `avatar ${tone}` }, icon("agent")),
    h("div", { class: "grow" },
      h("div", { class: "row" }, h("h2", { class: "clip" }, door.name), h("span", { class: `badge ${tone}` }, label)),
      h("p", { class: "muted small" }, "Fingerprint ", h("span", { class: "print" }, door.fingerprint))),
    ...buttons,
    h("div", { class: "terms row wrap" },
      ...allowed.map(({ label, hint }) => h("span", { class: "chip", title: hint }, icon("check"), label)),
      door.review && h("span", { class: "chip" }, icon("check"), "You review its changes"),
      h("span", { class: "chip" }, icon("clock"), span(door))),
  ];
}

/**
 * @param {string} room
 * @param {Door} first
 */
function agentCard(room, first) {
  const header = h("header", { class: "row wrap" });
  const activity = activityList(room, first.door);
  return {
    element: h("article", { class: "card agent", "aria-label": first.name }, header, h("h3", {}, "Activity and Undo"), activity.element),
    /** @param {Door} door */
    update(door) {
      redraw(header, [door, span(door)], () => drawDoor(room, door));
      activity.refresh();
    },
  };
}

/** @param {string} room */
export function agentsView(room) {
  const cardsOf = keeper((/** @type {Door} */ { door }) => String(door), (door) => agentCard(room, door));
  /** @type {HTMLElement[]} */
  let elements = [];
  async function load() {
    /** @type {{doors: Door[]}} */
    const { doors } = await ask("doors", { room, all: true });
    doors.sort((a, b) => Number(a.state === "closed") - Number(b.state === "closed") || b.door - a.door);
    const cards = cardsOf(doors);
    cards.forEach((card, index) => card.update(doors[index]));
    elements = cards.map(({ element }) => element);
    return doors.map(({ door }) => door);
  }
  const advice = "Give an agent, such as Claude, a door into this room. You choose what it may do and for how long, and you can undo whatever it saves.";
  return panel("page", load, (doors) => [
    ...elements,
    doors.length === 0 && emptyState("agent", "No agent can open this room", [advice], button("Connect an agent", () => connectAgent(room), { kind: "primary" })),
  ]);
}
