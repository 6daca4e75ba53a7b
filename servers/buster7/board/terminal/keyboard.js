// Turns typing into input. Text comes through a field, so that IMEs and phone keyboards work.

import { h } from "/shared/dom.js";
import { pasteFromClipboard } from "../dialogs/paste.js";

/** @import { Input } from "../types.js" */

const NAMED = /^(Enter|Tab|Escape|Backspace|Arrow\w+|Home|End|Insert|Delete|Page(Up|Down)|F([1-9]|1[0-2]))$/;
const ON_MAC = /Mac|iPhone|iPad/.test(navigator.userAgent);
/** Kept in the field, because a phone reports no Backspace in an empty one. */
const FILLER = " ";
const ROW_KEYS = [["Esc", "Escape"], ["Tab", "Tab"], ["←", "Left"], ["↓", "Down"], ["↑", "Up"], ["→", "Right"]];

/**
 * The daemon's name for a key press; nothing for one that makes text or belongs to the browser.
 * @param {KeyboardEvent} event
 * @param {boolean} fullScreen There, Ctrl+V is the program's: vi selects with it.
 */
function keyName(event, fullScreen) {
  const { key, ctrlKey, altKey, shiftKey } = event;
  if (event.metaKey || (shiftKey && key === "Insert")) return undefined;
  const held = `${ctrlKey ? "C-" : ""}${altKey ? "M-" : ""}`;
  if (NAMED.test(key)) return `${held}${shiftKey ? "S-" : ""}${key}`;
  const makesText = !held || event.getModifierState("AltGraph") || (ON_MAC && !ctrlKey);
  if (makesText || [...key].length > 1) return undefined;
  // On a layout such as Russian, Ctrl+C is known by the key's place.
  const latin = /[ -~]/.test(key) ? key : event.code.match(/^Key(.)$/)?.[1].toLowerCase();
  if (!latin) return undefined;
  const pastes = latin.toLowerCase() === "v" && !ON_MAC && !fullScreen;
  if (ctrlKey && (pastes || (shiftKey && /[a-z]/i.test(latin)) || /[-+=0]/.test(latin))) return undefined;
  return held + (latin === " " ? "Space" : latin);
}

/**
 * @param {{send: (input: Input) => void, isFullScreen: () => boolean, intercept: (event: KeyboardEvent) => boolean}} terminal
 */
export function createKeyboard({ send, isFullScreen, intercept }) {
  const field = h("textarea", {
    class: "keys", "aria-label": "Terminal input", "aria-description": "Press Control and comma to leave",
    autocapitalize: "off", autocomplete: "off", autocorrect: "off", spellcheck: "false", wrap: "off",
  });
  const ctrl = rowButton("Ctrl", "Ctrl", () => holdCtrl(ctrl.ariaPressed !== "true"));

  /** @param {boolean} held */
  function holdCtrl(held) {
    ctrl.ariaPressed = String(held);
  }

  /** @param {string} key */
  function press(key) {
    send({ type: "key", key: ctrl.ariaPressed === "true" ? `C-${key}` : key });
    holdCtrl(false);
  }

  /**
   * @param {string} label
   * @param {string} name
   * @param {() => void} onclick
   */
  function rowButton(label, name, onclick) {
    // Taking the focus would close the phone's keyboard.
    const onmousedown = (/** @type {Event} */ event) => event.preventDefault();
    return h("button", { class: "button", "aria-label": name, onmousedown, onclick }, label);
  }

  /** @param {string} [text] */
  function paste(text) {
    if (text) send({ type: "paste", text });
  }

  function reset() {
    field.value = FILLER;
    field.classList.remove("composing");
  }

  function flush() {
    const { value } = field;
    const text = value.startsWith(FILLER) ? value.slice(FILLER.length) : value;
    reset();
    if (value === "") press("Backspace");
    else if (text === "\n") press("Enter");
    else if (ctrl.ariaPressed === "true" && text.length === 1) press(text);
    else if (text) send({ type: text.includes("\n") ? "paste" : "text", text });
  }

  field.addEventListener("keydown", (event) => {
    // Safari ends a composition before the key that ends it, and marks that key only by 229.
    if (event.isComposing || event.keyCode === 229) return;
    if (intercept(event)) return event.preventDefault();
    const name = keyName(event, isFullScreen());
    if (!name) return;
    event.preventDefault();
    press(name);
  });
  field.addEventListener("input", (event) => (event instanceof InputEvent && event.isComposing) || flush());
  field.addEventListener("compositionstart", () => field.classList.add("composing"));
  field.addEventListener("compositionend", flush);
  field.addEventListener("focus", reset);
  field.addEventListener("paste", (event) => {
    event.preventDefault();
    paste(event.clipboardData?.getData("text/plain"));
  });

  holdCtrl(false);
  const buttons = ROW_KEYS.map(([label, key]) => rowButton(label, key, () => press(key)));
  const interrupt = rowButton("^C", "Interrupt", () => press("C-c"));
  const pasteKey = rowButton("Paste", "Paste", () => pasteFromClipboard(paste));
  return { field, row: h("div", { class: "key-row" }, ...buttons.toSpliced(2, 0, ctrl, interrupt), pasteKey) };
}
