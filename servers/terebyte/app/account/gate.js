// A form that fills the window, for the steps before the rooms are open.

import { h } from "/shared/dom.js";
import { messageOf } from "/shared/overlays.js";

/** @import { Child } from "/shared/dom.js" */

/**
 * @param {{title: string, action: string, submit: () => unknown, aside?: Child}} options If `submit` throws, the form says why.
 * @param {Child[]} body
 */
export function gate({ title, action, submit, aside }, ...body) {
  const problem = h("p", { class: "notice bad", role: "alert" });
  const confirm = h("button", { class: "button primary" }, action);
  /** @param {SubmitEvent} event */
  async function onsubmit(event) {
    event.preventDefault();
    [confirm.disabled, problem.textContent] = [true, ""];
    await Promise.resolve().then(submit).catch((error) => (problem.textContent = messageOf(error)));
    confirm.disabled = false;
  }
  return h("main", { class: "gate" },
    h("form", { class: "card stack", onsubmit }, h("img", { src: "/icon.svg", alt: "" }), h("h1", {}, title), ...body, problem, confirm), aside);
}
