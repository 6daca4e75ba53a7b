// Showing files: their sizes, their lines, and the next page of something long.

import { button } from "./controls.js";
import { h } from "./dom.js";
import { toast } from "./overlays.js";

/** @param {number} bytes */
export function sizeOf(bytes) {
  if (bytes < 1000) return `${bytes} B`;
  if (bytes < 999_500) return `${Math.round(bytes / 1000)} kB`;
  return bytes < 1e9 ? `${(bytes / 1e6).toFixed(1)} MB` : `${(bytes / 1e9).toFixed(2)} GB`;
}

/** @param {string} text */
export function numberedLines(text, firstNumber = 1) {
  const lines = text.replace(/\r?\n$/, "").split(/\r?\n/);
  return lines.map((line, index) => h("div", { class: "line", "data-number": firstNumber + index }, line || h("br")));
}

/**
 * A button that gives way to what it loads.
 * @param {() => Promise<unknown>} load
 */
export function moreButton(load) {
  const more = button("Show more", () => {
    more.disabled = true;
    load().then(() => more.remove(), toast).finally(() => (more.disabled = false));
  });
  return more;
}
