// Dialogs, menus and toasts.

import { button, iconButton } from "./controls.js";
import { h } from "./dom.js";
import { icon } from "./icons.js";

/** @import { Child } from "./dom.js" */
/** @import { IconName } from "./icons.js" */

const TOAST_MS = 9000;
const toasts = document.body.appendChild(h("div", { class: "toasts", role: "status" }));

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/**
 * Shows a text or an error for a while.
 * @param {unknown} news
 */
export function toast(news) {
  const text = messageOf(news);
  if (toasts.lastChild?.textContent === text) return;
  const dismiss = () => element.remove();
  /** @type {HTMLElement} */
  const element = h("div", { class: "toast row" }, text, iconButton("close", "Dismiss", dismiss));
  toasts.append(element);
  setTimeout(dismiss, TOAST_MS);
}

/**
 * Opens a form, which closes once `submit` succeeds. If it throws, the form stays and says why.
 * @param {{title: string, action?: string, danger?: boolean, submit?: () => unknown}} options
 * @param {Child[]} body
 */
export function openDialog({ title, action, danger, submit }, ...body) {
  const problem = h("p", { class: "notice bad", role: "alert" });
  const confirm = h("button", { class: `button ${danger ? "danger" : "primary"}` }, action);
  const cancel = button(action ? "Cancel" : "Close", () => dialog.close());
  /** @param {SubmitEvent} event */
  async function onsubmit(event) {
    event.preventDefault();
    confirm.disabled = true;
    problem.textContent = "";
    try {
      await submit?.();
      dialog.close();
    } catch (error) {
      problem.textContent = messageOf(error);
    }
    confirm.disabled = false;
  }
  const footer = h("footer", { class: "row" }, cancel, action && confirm);
  const form = h("form", { class: "stack", onsubmit }, h("h1", {}, title), ...body, problem, footer);
  /** @type {HTMLDialogElement} */
  const dialog = h("dialog", { "aria-label": title, onclose: () => dialog.remove() }, form);
  document.body.appendChild(dialog).showModal();
  return dialog;
}

/** @typedef {{label: string, icon: IconName, run: () => unknown}} MenuItem */

/**
 * A button that opens a menu below itself.
 * @param {string} label
 * @param {() => (MenuItem | false | undefined)[]} items
 */
export function menuButton(label, items) {
  const opener = iconButton("more", label, () => openMenu(opener, items().filter((item) => !!item)));
  opener.setAttribute("aria-haspopup", "menu");
  return opener;
}

/**
 * @param {HTMLElement} opener
 * @param {MenuItem[]} items
 */
function openMenu(opener, items) {
  const menu = h("div", { class: "menu", role: "menu", popover: "auto" });
  const buttons = items.map((item) => {
    const onclick = () => {
      menu.hidePopover();
      Promise.resolve(item.run()).catch(toast);
    };
    return h("button", { class: "item", role: "menuitem", onclick }, icon(item.icon), item.label);
  });
  menu.append(...buttons);
  menu.addEventListener("toggle", () => menu.matches(":popover-open") || menu.remove());
  menu.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step) return;
    event.preventDefault();
    buttons.at((buttons.findIndex((item) => item === event.target) + step) % buttons.length)?.focus();
  });
  document.body.appendChild(menu).showPopover();
  const { right, bottom } = opener.getBoundingClientRect();
  menu.style.left = `${Math.max(8, right - menu.offsetWidth)}px`;
  menu.style.top = `${Math.min(bottom + 4, innerHeight - menu.offsetHeight - 8)}px`;
  buttons[0]?.focus();
}
