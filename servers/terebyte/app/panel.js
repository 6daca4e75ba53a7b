// A part of a view that keeps itself up to date, and is redrawn only when its data differs.

import { oneAtATime, Refusal } from "/shared/api.js";
import { button, emptyState } from "/shared/controls.js";
import { h, redraw } from "/shared/dom.js";
import { messageOf, toast } from "/shared/overlays.js";
import { HISTORY_LOST } from "./words.js";

/** @import { Child } from "/shared/dom.js" */
/** @import { IconName } from "/shared/icons.js" */

/**
 * @template Data
 * @param {string} className
 * @param {() => Promise<Data>} load
 * @param {(data: Data) => Child[]} draw
 */
export function panel(className, load, draw) {
  const element = h("div", { class: className }, h("p", { class: "loading muted" }, "Loading…"));
  /** @type {() => Promise<void>} */
  const refresh = oneAtATime(async () => {
    try {
      const data = await load();
      redraw(element, [data, new Date().toDateString()], () => draw(data));
    } catch (error) {
      const why = error instanceof Refusal && error.code === "history_lost" ? HISTORY_LOST : messageOf(error);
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
  let offsets = [0];
  const view = panel(className, async () => ({ number: offsets.length, page: await load(offsets.at(-1) ?? 0) }), ({ number, page }) => {
    const earlier = action(back, "back", () => turnTo(offsets.slice(0, -1)));
    const later = action(forward, "forward", () => turnTo([...offsets, page.next ?? 0]));
    [earlier.disabled, later.disabled] = [number === 1, !page.next];
    const pager = h("nav", { class: "pager row", "aria-label": "Pages" }, earlier, h("span", { class: "muted small" }, `Page ${number}`), later);
    return [...draw(page), (number > 1 || !!page.next) && pager];
  });

  /** @param {number[]} trail */
  async function turnTo(trail) {
    offsets = trail;
    view.element.ariaBusy = "true";
    await view.refresh();
    if (offsets === trail) view.element.ariaBusy = null;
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
