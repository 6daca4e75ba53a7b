// The mouse, the wheel and a finger: for the program if it asks, else for scrolling back.

/** @import { Frame, Input } from "../types.js" */

const BUTTONS = ["left", "middle", "right"];
const ROWS_PER_WHEEL_REPORT = 3;

/**
 * @param {HTMLElement} viewport
 * @param {HTMLElement} screen
 * @param {{frame: () => Frame | undefined, send: (input: Input) => void, scrollBy: (rows: number) => void, focus: () => void}} terminal
 */
export function listenToPointer(viewport, screen, { frame, send, scrollBy, focus }) {
  let lastCell = "";
  let pendingRows = 0;
  let touchY = 0;
  /** @type {string | undefined} */
  let held;

  /** @param {MouseEvent} [event] Shift keeps the mouse for selecting. */
  const mode = (event) => (event?.shiftKey || frame()?.scroll_back ? "off" : (frame()?.modes.mouse ?? "off"));

  /**
   * @param {string | Record<string, string>} action
   * @param {MouseEvent | Touch} at
   */
  function report(action, at, onlyIfMoved = false) {
    const { cols = 1, rows = 1 } = frame()?.size ?? {};
    const box = screen.getBoundingClientRect();
    /** @type {(fraction: number, count: number) => number} */
    const cell = (fraction, count) => Math.max(0, Math.min(count - 1, Math.floor(fraction * count)));
    const [col, row] = [cell((at.clientX - box.x) / box.width, cols), cell((at.clientY - box.y) / box.height, rows)];
    if (onlyIfMoved && lastCell === `${col} ${row}`) return;
    lastCell = `${col} ${row}`;
    const modifiers = at instanceof MouseEvent ? { ctrl: at.ctrlKey, alt: at.altKey } : {};
    send({ type: "mouse", mouse: { action, col, row, modifiers } });
  }

  /**
   * @param {number} pixels Positive is down.
   * @param {Event} event
   * @param {MouseEvent | Touch} at
   */
  function scroll(pixels, event, at) {
    const shown = frame();
    const room = pixels < 0 ? viewport.scrollTop : viewport.scrollHeight - viewport.clientHeight - viewport.scrollTop;
    if (!shown || room > 1) return;
    if (event.cancelable && event.type === "wheel") event.preventDefault();
    const forProgram = shown.modes.full_screen || mode() !== "off";
    const step = forProgram && mode() !== "off" ? ROWS_PER_WHEEL_REPORT : 1;
    pendingRows += pixels / (screen.offsetHeight / shown.size.rows);
    const steps = Math.trunc(pendingRows / step);
    pendingRows -= steps * step;
    if (!forProgram) return scrollBy(-steps);
    for (let sent = 0; sent < Math.abs(steps); sent++) report(steps < 0 ? "wheel_up" : "wheel_down", at);
  }

  viewport.addEventListener("wheel", (event) => {
    if (event.ctrlKey || Math.abs(event.deltaX) >= Math.abs(event.deltaY)) return;
    scroll(event.deltaY, event, event);
  }, { passive: false });
  viewport.addEventListener("touchstart", ({ touches }) => (touchY = touches[0].clientY), { passive: true });
  viewport.addEventListener("touchmove", (event) => {
    const [touch] = event.touches;
    if (event.touches.length === 1) scroll(touchY - touch.clientY, event, touch);
    touchY = touch.clientY;
  }, { passive: true });

  screen.addEventListener("mousedown", (event) => {
    // Otherwise Shift would extend a selection from the hidden field's caret.
    if (event.shiftKey && mode() !== "off") startSelectionAt(event);
    if (mode(event) === "off" || !BUTTONS[event.button]) return;
    event.preventDefault();
    focus();
    const button = BUTTONS[event.button];
    held = button;
    report({ press: button }, event);
    addEventListener("mouseup", (up) => {
      held = undefined;
      report({ release: button }, up);
    }, { once: true });
  });
  screen.addEventListener("mousemove", (event) => {
    if (held && mode() !== "click") report({ drag: held }, event, true);
    else if (mode(event) === "motion") report("move", event, true);
  });
  screen.addEventListener("contextmenu", (event) => mode(event) === "off" || event.preventDefault());
}

/** @param {MouseEvent} event */
function startSelectionAt({ clientX, clientY }) {
  const caret = document.caretPositionFromPoint?.(clientX, clientY);
  getSelection()?.collapse(caret?.offsetNode ?? null, caret?.offset);
}
