// Builds elements. A string always becomes a text node, so no text can turn into markup.

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {Record<string, string | number | boolean | null | undefined | ((event: any) => unknown)>} Attributes */

/** @param {Child[]} children */
const present = (children) => /** @type {(Node | string)[]} */ (children.filter(Boolean));

/**
 * A function is a listener (`onclick`); `false`, `null` and `undefined` leave an attribute out.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} [attributes]
 * @param {Child[]} children
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (value === true) element.setAttribute(name, "");
    else if (value || value === 0 || value === "") element.setAttribute(name, String(value));
  }
  element.append(...present(children));
  return element;
}

/**
 * Replaces an element's children. The focus moves to the new element with the same `data-key`.
 * @param {Element} parent
 * @param {Child[]} children
 */
export function fill(parent, ...children) {
  const key = document.activeElement?.getAttribute("data-key");
  parent.replaceChildren(...present(children));
  if (key && document.activeElement === document.body) {
    const heir = parent.querySelector(`[data-key="${CSS.escape(key)}"]`);
    if (heir instanceof HTMLElement) heir.focus({ preventScroll: true });
  }
}

/** @type {WeakMap<Element, string>} */
const drawnFrom = new WeakMap();

/**
 * Fills an element only if `data` has changed, since a needless redraw can swallow a click.
 * @param {Element} parent
 * @param {unknown} data
 * @param {() => Child[]} draw
 */
export function redraw(parent, data, draw) {
  const json = JSON.stringify(data);
  if (drawnFrom.get(parent) === json) return;
  drawnFrom.set(parent, json);
  fill(parent, ...draw());
}

/**
 * Whether a key press belongs to a field or an overlay rather than to the page's shortcuts.
 * @param {KeyboardEvent} event
 */
export function isTyping(event) {
  const owners = "input, textarea, select, dialog, [popover]";
  return event.target instanceof Element && event.target.closest(owners) !== null;
}
