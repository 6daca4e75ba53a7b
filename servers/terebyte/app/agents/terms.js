// The terms of a door, as a form asks for them and a card tells them.

import { field, input, select } from "/shared/controls.js";
import { h } from "/shared/dom.js";
import { when } from "../words.js";

/** @import { Door } from "../types.js" */

export const PERMISSIONS = [
  { value: "read", label: "Read", hint: "Open every file, its earlier versions and the board" },
  { value: "add", label: "Add", hint: "Save new files" },
  { value: "change", label: "Change", hint: "Edit files that are already there. Includes Read" },
];

/** @param {Door} door */
export function span({ state, until }) {
  if (state === "closed") return "No longer has access";
  if (!until) return "Until you revoke it";
  return `${state === "open" ? "Until" : "Ended"} ${when(until)}`;
}

/**
 * @param {string} label
 * @param {string} hint
 * @param {boolean} checked
 */
export function checkbox(label, hint, checked) {
  const box = h("input", { type: "checkbox", checked, "aria-label": label });
  return { box, element: h("label", { class: "check" }, box, h("span", {}, h("b", {}, label), " ", h("span", { class: "muted small" }, hint))) };
}

export function permissionsField() {
  const choices = PERMISSIONS.map(({ label, hint }) => checkbox(label, hint, true));
  const [read, , change] = choices.map(({ box }) => box);
  change.addEventListener("change", () => (read.checked ||= change.checked));
  read.addEventListener("change", () => (change.checked &&= read.checked));
  return {
    element: h("fieldset", { class: "field" }, h("legend", {}, "It may"), ...choices.map(({ element }) => element)),
    value: () => PERMISSIONS.filter((_, index) => choices[index].box.checked).map(({ value }) => value),
  };
}

/** @type {[until: string, label: string][]} */
export const SPANS = [["1h", "One hour from now"], ["today", "The end of today"], ["7d", "A week from now"], ["30d", "30 days from now"]];

/**
 * The times by which a door that is still open can be extended.
 * @param {Date} end
 * @returns {[until: string, label: string][]}
 */
export function spansAfter(end) {
  /** @type {[hours: number, label: string][]} */
  const additions = [[1, "An hour more"], [24, "A day more"], [7 * 24, "A week more"], [30 * 24, "30 days more"]];
  return additions.map(([hours, label]) => {
    const until = new Date(end.getTime() + hours * 3_600_000).toISOString();
    return [until, `${label} (${when(until)})`];
  });
}

/**
 * @param {[until: string, label: string][]} spans
 * @param {string} chosen
 * @param {Date} [earliest] No day before this one can be chosen.
 */
export function untilField(spans, chosen, earliest = new Date()) {
  const choice = select([...spans, ["date", "A day I choose…"], ["never", "I revoke it"]], chosen);
  const min = new Date(earliest.getTime() - earliest.getTimezoneOffset() * 60_000).toISOString().slice(0, 10);
  const date = input({ type: "date", "aria-label": "Last day", hidden: true, min });
  choice.addEventListener("change", () => {
    date.required = choice.value === "date";
    date.hidden = !date.required;
  });
  return {
    element: h("div", { class: "stack until grow" }, field("Until", choice), date),
    value: () => (date.required ? date.value : choice.value),
  };
}
