// A live screen that a person can type in, scroll back and select from.

import { button } from "/shared/controls.js";
import { h } from "/shared/dom.js";
import { sendInput, unwatch, watch } from "../live.js";
import { createKeyboard } from "./keyboard.js";
import { listenForLinks } from "./links.js";
import { listenToPointer } from "./pointer.js";
import { createScreen } from "./screen.js";

/** @import { Frame, Input } from "../types.js" */

const INTERVAL_MS = 16;
/** Cell sizes in whole pixels, largest first. A screen too big for the last one pans. */
const CELLS = [10, 9, 8, 7, 6].flatMap((width) => [1, 0, -1].map((spacing) => ({ width, height: 2 * width + spacing })));
/** The size that **Fit to window** aims at, and the one for a screen that is too wide for any. */
const [USUAL_CELL, PANNED_CELL] = [{ width: 8, height: 17 }, { width: 7, height: 15 }];
/** The padding of `.viewport`, both sides together. */
const PADDING = 24;

/**
 * @param {string} session
 * @param {() => void} leave Moves the focus out of the terminal.
 */
export function createTerminal(session, leave) {
  /** @type {Frame | undefined} */
  let frame;
  let scrollBack = 0;
  let ended = false;
  let followCursor = true;
  const closing = new AbortController();
  const screen = createScreen();
  const keyboard = createKeyboard({ send, intercept, isFullScreen: () => frame?.modes.full_screen ?? false });
  const viewport = h("div", { class: "viewport", tabindex: -1 }, screen.element);
  const toLatest = button("Back to the latest output", () => (scrollTo(0), focus()), { icon: "down", kind: "primary floating" });
  const paused = h("span", { class: "badge accent floating", hidden: true }, "Paused while text is selected");
  const stage = h("div", { class: "stage" }, viewport, toLatest, paused);
  const element = h("div", { class: "terminal" }, stage, keyboard.row);
  screen.element.append(keyboard.field);
  toLatest.hidden = true;

  function focus() {
    keyboard.field.focus({ preventScroll: true });
  }

  function isSelecting() {
    const selection = getSelection();
    return selection?.isCollapsed === false && screen.element.contains(selection.anchorNode);
  }

  /** @param {{width: number, height: number}} cell */
  function roomFor(cell = USUAL_CELL) {
    const cols = Math.floor((viewport.offsetWidth - PADDING) / cell.width);
    const rows = Math.floor((viewport.offsetHeight - PADDING) / cell.height);
    return { cols: Math.min(Math.max(2, cols), 1000), rows: Math.min(Math.max(1, rows), 500) };
  }

  function paint() {
    paused.hidden = !isSelecting() || !toLatest.hidden;
    if (!frame || isSelecting()) return;
    const { cols, rows } = frame.size;
    const fitting = CELLS.find((cell) => roomFor(cell).cols >= cols && roomFor(cell).rows >= rows);
    const cell = fitting ?? CELLS.find((each) => each.width <= USUAL_CELL.width && roomFor(each).cols >= cols) ?? PANNED_CELL;
    screen.element.style.setProperty("--cell", `${cell.width}px`);
    screen.element.style.setProperty("--row", `${cell.height}px`);
    screen.draw(ended ? { ...frame, cursor: null } : frame);
    Object.assign(keyboard.field.style, { left: screen.cursor.style.left, top: screen.cursor.style.top });
    toLatest.hidden = frame.scroll_back === 0;
    if (followCursor && !fitting) screen.cursor.scrollIntoView({ block: "nearest", inline: "nearest" });
  }

  /** @param {Frame} next */
  function draw(next) {
    frame = next;
    paint();
  }

  /** @param {number} rows */
  function scrollTo(rows) {
    if (Math.max(0, rows) === scrollBack) return;
    if (isSelecting()) focus();
    scrollBack = Math.max(0, rows);
    watch(session, { draw, interval_ms: INTERVAL_MS, scroll_back: scrollBack });
  }

  /** @param {number} rows Positive is back in time. */
  function scrollBy(rows) {
    // More may have been asked for than there is; coming down starts from what is shown.
    if (rows < 0) scrollTo(Math.min(scrollBack, frame?.scroll_back ?? 0) + rows);
    else scrollTo(scrollBack + rows);
  }

  /** @param {Input} input */
  function send(input) {
    if (ended) return;
    followCursor ||= input.type !== "mouse";
    scrollTo(0);
    sendInput(session, input);
  }

  /** @param {KeyboardEvent} event */
  function intercept({ key, ctrlKey, shiftKey }) {
    const pages = shiftKey && { PageUp: 1, PageDown: -1 }[key];
    if (pages) scrollBy(pages * ((frame?.size.rows ?? 1) - 1));
    else if (ctrlKey && key === ",") leave();
    else return false;
    return true;
  }

  /** @param {KeyboardEvent} event A key that was pressed while the focus was elsewhere. */
  function takeKey(event) {
    getSelection()?.removeAllRanges();
    focus();
    if (!keyboard.field.dispatchEvent(new KeyboardEvent("keydown", event))) event.preventDefault();
  }

  // Selecting takes the focus from the field. Copying keeps it away; any other key gives it back.
  viewport.addEventListener("keydown", (event) => {
    if (event.target !== viewport || ["Control", "Meta", "Shift", "Alt"].includes(event.key)) return;
    event.stopPropagation();
    const copies = (event.ctrlKey || event.metaKey) && event.code === "KeyC" && isSelecting();
    if (copies) document.execCommand("copy");
    if (!copies) return takeKey(event);
    getSelection()?.removeAllRanges();
    focus();
    event.preventDefault();
  });
  viewport.addEventListener("copy", (event) => {
    event.preventDefault();
    event.clipboardData?.setData("text/plain", String(getSelection()).replace(/ +$/gm, ""));
  });
  viewport.addEventListener("click", () => isSelecting() || focus());
  for (const type of ["wheel", "touchmove"]) viewport.addEventListener(type, () => (followCursor = false), { passive: true });
  document.addEventListener("selectionchange", paint, { signal: closing.signal });
  listenToPointer(viewport, screen.element, { frame: () => frame, send, scrollBy, focus });
  listenForLinks(session, screen.element, () => frame);
  const resized = new ResizeObserver(paint);
  resized.observe(viewport);
  watch(session, { draw, interval_ms: INTERVAL_MS, scroll_back: 0 });

  return {
    element,
    focus,
    takeKey,
    roomFor,
    /** @param {HTMLElement} notice The hidden field keeps the focus under it, so that keys go nowhere. */
    cover: (notice) => stage.append(h("div", { class: "gone" }, notice)),
    /** @param {boolean} value */
    setEnded(value) {
      if (ended === value) return;
      ended = keyboard.row.hidden = value;
      paint();
    },
    close() {
      closing.abort();
      resized.disconnect();
      unwatch(session);
    },
  };
}
