// A run's colours as CSS. The first sixteen follow the theme.

/** @import { Colour, Run } from "../types.js" */

/**
 * @param {Colour} colour
 * @returns {string}
 */
function css(colour) {
  if (Array.isArray(colour)) return `rgb(${colour.join(" ")})`;
  if (colour < 16) return `var(--ansi-${colour})`;
  if (colour >= 232) return `rgb(${Array(3).fill(8 + 10 * (colour - 232)).join(" ")})`;
  const levels = [36, 6, 1].map((weight) => Math.floor((colour - 16) / weight) % 6);
  return `rgb(${levels.map((level) => level && 55 + 40 * level).join(" ")})`;
}

/** @param {Run} run */
export function coloursOf(run) {
  let ink = run.fg === undefined ? "var(--ink)" : css(run.fg);
  let paper = run.bg === undefined ? "" : css(run.bg);
  if (run.inverse) [ink, paper] = [paper || "var(--paper)", ink];
  if (run.dim) ink = `color-mix(in srgb, ${ink} 62%, transparent)`;
  return { color: run.hidden ? "transparent" : ink, backgroundColor: paper };
}
