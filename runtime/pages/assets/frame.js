// The frame around a page's views: a sidebar that is a drawer on a phone, and the keys that work everywhere.

import { iconButton } from "./controls.js";
import { h, isTyping } from "./dom.js";
import { openDialog } from "./overlays.js";

/** @import { Child } from "./dom.js" */

/**
 * @param {HTMLElement} root
 * @param {HTMLElement} sidebar
 * @param {Child[]} top What a phone shows beside the drawer's button.
 * @param {Child[]} middle
 * @returns {Child[]} The children of `root`.
 */
export function frame(root, sidebar, top, ...middle) {
  const toggleDrawer = () => root.classList.toggle("drawer-open");
  const topbar = h("header", { class: "topbar row" }, iconButton("menu", "Menu", toggleDrawer), ...top);
  sidebar.addEventListener("click", ({ target }) => {
    if (target instanceof Element && target.closest(".item")) root.classList.remove("drawer-open");
  });
  return [sidebar, h("div", { class: "scrim", onclick: toggleDrawer }), h("div", { class: "middle" }, topbar, ...middle)];
}

const LINKS = {
  connecting: ["plain", "Connecting"],
  online: ["good", "Connected"],
  offline: ["bad", "Offline"],
  "signed-out": ["bad", "Signed out"],
};

/** @param {keyof typeof LINKS} link */
export function linkStatus(link) {
  const [tone, label] = LINKS[link];
  return [h("span", { class: `dot ${tone}` }), label];
}

/** @param {string[][]} help Each row has the keys, then what they do. */
export function showKeys(help) {
  const rows = help.map(([keys, does]) => h("li", { class: "row" }, h("span", { class: "grow" }, does), h("kbd", {}, keys)));
  openDialog({ title: "Keyboard" }, h("ul", { class: "stack" }, ...rows));
}

/**
 * Runs a plain key's action, outside fields and overlays.
 * @param {Record<string, (() => unknown) | undefined>} actions
 * @param {(key: string) => boolean} [applies] A key that does not apply is left to the browser.
 */
export function onKeys(actions, applies = () => true) {
  addEventListener("keydown", (event) => {
    const action = actions[event.key];
    if (!action || isTyping(event) || event.ctrlKey || event.metaKey || event.altKey || !applies(event.key)) return;
    event.preventDefault();
    action();
  });
}
