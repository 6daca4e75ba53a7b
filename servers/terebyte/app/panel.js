// A part of a view that keeps itself up to date, and is redrawn only when its data differs.

import { oneAtATime } from "/shared/api.js";
import { button, emptyState } from "/shared/controls.js";
import { h, redraw } from "/shared/dom.js";
import { messageOf, toast } from "/shared/overlays.js";

/** @import { Child } from "/shared/dom.js" */
/** @import { IconName } from "/shared/icons.js" */

/**
 * @template Data
 * @param {string} className
 * @param {() => Promise<Data>} load
 * @param {(data: Data) => Child[]} draw
 */
export function panel(className, load, draw) {
  const element = h("div", { class: className, tabindex: -1 }, h("p", { class: "loading muted" }, "Loading…"));
  /** @type {() => Promise<void>} */
  const refresh = oneAtATime(async () => {
    try {
      const data = await load();
      const heldFocus = element.contains(document.activeElement);
      redraw(element, [data, new Date().toDateString()], () => draw(data));
      // The focus stays in the list, but on no other row's button, which the next key would press.
      if (heldFocus && document.activeElement === document.body) element.focus({ preventScroll: true });
    } catch (error) {
      const why = messageOf(error);
      redraw(element, why, () => [emptyState("alert", "This cannot be shown", [why], action("Try again", "retry", refresh))]);
    }
  });
  return { element, refresh };
}

/**
 * A panel that holds one page of a list, so that a long list costs no more than a short one.
 * @template {{next?: number}} Page
 * @param {string} className
 * @param {[back: string, forward: string]} labels
 * @param {(offset: number) => Promise<Page>} load
 * @param {(page: Page) => Child[]} draw
 */
export function pagedPanel(className, [back, forward], load, draw) {
  let [offsets, turns] = [[0], 0];

  /** A page that has lost its last row gives way to the one before. */
  async function loadPage() {
    for (;;) {
      const trail = offsets;
      const page = await load(trail.at(-1) ?? 0);
      const hasRows = Object.values(page).some((rows) => Array.isArray(rows) && rows.length > 0);
      if (hasRows || trail.length === 1) return { number: trail.length, page };
      if (offsets === trail) offsets = trail.slice(0, -1);
    }
  }

  const view = panel(className, loadPage, ({ number, page }) => {
    const earlier = action(back, "back", () => turnTo(offsets.slice(0, -1)));
    const later = action(forward, "forward", () => turnTo([...offsets, page.next ?? 0]));
    [earlier.disabled, later.disabled] = [number === 1, !page.next];
    earlier.dataset.repeats = later.dataset.repeats = "";
    const pager = h("nav", { class: "pager row", "aria-label": "Pages" }, earlier, h("span", { class: "muted small" }, `Page ${number}`), later);
    return [...draw(page), (number > 1 || !!page.next) && pager];
  });

  /** @param {number[]} trail */
  async function turnTo(trail) {
    const turn = ++turns;
    offsets = trail;
    view.element.ariaBusy = "true";
    await view.refresh();
    if (turns === turn) view.element.ariaBusy = null;
    if (view.element.getBoundingClientRect().top < 0) view.element.scrollIntoView();
  }
  return { ...view, restart: () => turnTo([0]) };
}

/**
 * A button that keeps the focus across a redraw, runs once at a time, and says why it failed.
 * @param {string} label
 * @param {string | number} key What tells it from others with that label.
 * @param {() => unknown} run
 * @param {{icon?: IconName, kind?: string}} [look]
 */
export function action(label, key, run, look) {
  const element = button(label, async () => {
    if (element.ariaBusy) return;
    element.ariaBusy = "true";
    try {
      await run();
    } catch (error) {
      toast(error);
    }
    element.ariaBusy = null;
  }, look);
  element.dataset.key = `${label} ${key}`;
  return element;
}

/** @param {() => string} text */
export function copyButton(text) {
  const element = action("Copy", "", async () => {
    await navigator.clipboard.writeText(text());
    element.textContent = "Copied";
  });
  return element;
}

/**
 * Keeps one view for each key, so that a redraw of their list leaves the state of each alone.
 * @template Item, Kept
 * @param {(item: Item) => string} keyOf
 * @param {(item: Item) => Kept} create
 * @returns {(items: Item[]) => Kept[]}
 */
export function keeper(keyOf, create) {
  /** @type {Map<string, Kept>} */
  let kept = new Map();
  return (items) => {
    kept = new Map(items.map((item) => [keyOf(item), kept.get(keyOf(item)) ?? create(item)]));
    return [...kept.values()];
  };
}
