// Markup for the components of base.css.

import { ignoreDoubleClicks } from "./clicks.js";
import { h } from "./dom.js";
import { icon } from "./icons.js";

/** @import { Attributes, Child } from "./dom.js" */
/** @import { IconName } from "./icons.js" */

ignoreDoubleClicks();

/**
 * @param {string} label
 * @param {(event: MouseEvent) => unknown} onclick
 * @param {{icon?: IconName, kind?: string}} [look] `kind` is primary, danger or quiet.
 */
export function button(label, onclick, look = {}) {
  const attributes = { type: "button", class: `button ${look.kind ?? ""}`, "aria-label": label, "data-once": true, onclick };
  return h("button", attributes, look.icon && icon(look.icon), h("span", {}, label));
}

/**
 * @param {IconName} name
 * @param {string} label
 * @param {(event: MouseEvent) => unknown} onclick
 */
export function iconButton(name, label, onclick) {
  const names = { title: label, "aria-label": label, "data-key": label };
  return h("button", { type: "button", class: "button quiet square", ...names, onclick }, icon(name));
}

/** @param {Attributes} attributes */
export function input(attributes) {
  const literal = { autocomplete: "off", autocapitalize: "off", spellcheck: "false" };
  return h("input", { class: "input", ...literal, ...attributes });
}

/**
 * @param {string} label
 * @param {HTMLElement} control
 * @param {string} [hint]
 */
export function field(label, control, hint) {
  const note = hint && h("span", { class: "muted small" }, hint);
  return h("label", { class: "field" }, h("span", {}, label), control, note);
}

/**
 * @param {[value: string, label: string][]} options
 * @param {string} chosen
 */
export function select(options, chosen) {
  const items = options.map(([value, label]) => h("option", { value, selected: value === chosen }, label));
  return h("select", { class: "input" }, ...items);
}

/**
 * What a view shows when it has nothing: the reason, and what to do.
 * @param {IconName} name
 * @param {string} title
 * @param {Child[]} advice
 * @param {Child[]} actions
 */
export function emptyState(name, title, advice, ...actions) {
  const row = actions.length > 0 && h("div", { class: "row" }, ...actions);
  return h("div", { class: "empty" }, icon(name), h("h2", {}, title), h("p", {}, ...advice), row);
}
