// The fields that choose a new passphrase.

import { field, input } from "/shared/controls.js";
import { h } from "/shared/dom.js";

const MIN_LENGTH = 8;

export function newPassphrase() {
  const [first, second] = [0, 1].map(() => input({ type: "password", required: true, autocomplete: "new-password" }));
  first.minLength = MIN_LENGTH;
  const element = h("fieldset", { class: "stack bare" },
    h("div", { class: "row top wrap" }, field("New passphrase", first), field("The same again", second)),
    h("p", { class: "muted small" }, `At least ${MIN_LENGTH} characters. It keeps agents on this computer from reading your keys. If you forget it, your recovery words let you back in.`));
  function value() {
    if (first.value !== second.value) throw new Error("The two passphrases do not match. Type them again.");
    return first.value;
  }
  return { element, value };
}

/** Going without one takes a tick. */
export function passphraseOrNone() {
  const fields = newPassphrase();
  const none = h("input", { type: "checkbox" });
  none.addEventListener("change", () => (fields.element.disabled = none.checked));
  const warning = h("label", { class: "check muted small" }, none, "Go without a passphrase. Any agent that can run commands here could then open every room.");
  return { element: h("div", { class: "stack" }, fields.element, warning), value: () => (none.checked ? undefined : fields.value()) };
}
