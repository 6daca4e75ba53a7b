// Saves that wait for the member, each as a diff.

import { emptyState, field, input } from "/shared/controls.js";
import { h } from "/shared/dom.js";
import { icon } from "/shared/icons.js";
import { openDialog, toast } from "/shared/overlays.js";
import { loadDiff } from "./diff.js";
import { action, keeper, pagedPanel, panel } from "./panel.js";
import { ask, tell } from "./server.js";
import { when } from "./words.js";

/** @import { Review } from "./types.js" */

/** A save can be approved once its text has been on the screen for this long, and not by a click that was aimed at the one before. */
const GLANCE_MS = 500;

/**
 * @param {string} room
 * @param {Review} review
 */
function sendBack(room, { id, revision, by, path }) {
  const why = input({ autofocus: true, spellcheck: "true" });
  const submit = () => tell("reject", { room, id, revision, why: why.value.trim() || undefined }).then(() => toast(`Sent back. “${path}” is unchanged.`));
  openDialog({ title: "Send this change back", action: "Send back", submit }, field(`What should ${by} know?`, why, "You can leave this empty."));
}

/**
 * @param {string} room
 * @param {Review} review
 */
function reviewCard(room, review) {
  const { id, revision, path, by, time, door_state = "open" } = review;
  // Its key has the revision, so that the focus never lands on text that has not been read.
  const approve = action("Approve", `${id} ${revision}`, async () => toast((await tell("approve", { room, id, revision })).message), { icon: "check", kind: "primary" });
  approve.disabled = true;
  const changes = panel("proposal", () => loadDiff((offset) => ask("review", { room, id, offset })), (diff) => {
    setTimeout(() => (approve.disabled = false), GLANCE_MS);
    return [diff];
  });
  changes.refresh();
  return h("article", { class: "card review", "aria-label": path },
    h("header", { class: "row" }, icon("file"),
      h("div", { class: "grow" }, h("h2", { class: "said" }, path), h("p", { class: "muted small" }, h("bdi", {}, by), ` · ${when(time)}`)),
      door_state !== "open" && h("span", { class: "badge warn" }, door_state === "closed" ? "Its door is closed" : "Its door has expired"),
      action("Send back", id, () => sendBack(room, review)), approve),
    changes.element);
}

/** @param {string} room */
export function reviewsView(room) {
  const cards = keeper((/** @type {Review} */ { id, revision, door_state }) => `${id} ${revision} ${door_state}`, (review) => reviewCard(room, review));
  const advice = "When you connect an agent with “Review its changes” on, each of its saves waits here until you approve it.";
  return pagedPanel("page", ["Previous", "Next"],
    (offset) => ask("reviews", { room, offset, limit: 10 }),
    (/** @type {{reviews: Review[], next?: number}} */ { reviews }) =>
      [...cards(reviews), reviews.length === 0 && emptyState("check", "Nothing is waiting for you", [advice])]);
}
