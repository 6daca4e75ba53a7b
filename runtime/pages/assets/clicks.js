// Makes a double click act once. The first click can move another control under the pointer, such
// as the next row's button, and the second would then act on something that nobody has read.

const CONTROLS = "a, button, label";

/** What the last click was on. @type {Element | null} */
let last = null;

/**
 * Ignores each further click of a double click, if it lands on another control or on one marked
 * `data-once`. A control marked `data-repeats`, such as a pager's, gets them all.
 */
export function ignoreDoubleClicks() {
  addEventListener("click", (event) => {
    const control = event.target instanceof Element ? event.target.closest(CONTROLS) : null;
    if (event.detail <= 1) {
      // A click that a script or a key makes has a detail of 0, and is no part of a double click.
      if (event.detail === 1) last = control;
    } else if (control && !control.matches("[data-repeats]") && (control !== last || control.matches("[data-once]"))) {
      event.preventDefault();
      event.stopImmediatePropagation();
    }
  }, { capture: true });
}
