// A run's colours as CSS. Text that would be hard to read on its background is made lighter or darker.

/** @import { Colour, Run } from "../types.js" */

/** @param {number} hex */
const channels = (hex) => [hex >> 16, (hex >> 8) & 255, hex & 255];

const ANSI = [
  0x22262e, 0xf2777a, 0x7fcf8e, 0xe8c06a, 0x739ff5, 0xcf94ea, 0x62c9d4, 0xccd2dc,
  0x7f8898, 0xff9b9d, 0xa2e6ad, 0xf7d98f, 0x9cbdff, 0xe4b6f7, 0x8fe2ea, 0xffffff,
].map(channels);
/** `--ink`, and the lighter `--paper`, of terminal.css. */
const [INK, PAPER] = [0xd9dee7, 0x1a1d24].map(channels);
/** WCAG's least ratio for text. */
const MIN_CONTRAST = 4.5;

/** @param {Colour} colour */
function rgb(colour) {
  if (Array.isArray(colour)) return colour;
  if (colour < 16) return ANSI[colour];
  if (colour >= 232) return Array(3).fill(8 + 10 * (colour - 232));
  return [36, 6, 1].map((weight) => Math.floor((colour - 16) / weight) % 6).map((level) => level && 55 + 40 * level);
}

/** @param {number[]} colour Its relative luminance, plus the flare that WCAG's ratio adds. */
function brightness(colour) {
  const [r, g, b] = colour.map((level) => (level <= 10 ? level / 3294.6 : ((level / 255 + 0.055) / 1.055) ** 2.4));
  return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
}

/**
 * @param {number[]} ink
 * @param {number[]} paper
 */
function readable(ink, paper) {
  const behind = brightness(paper);
  const goal = 1.05 / behind > behind / 0.05 ? 255 : 0;
  for (let tenths = 0; ; tenths++) {
    const mixed = ink.map((level) => Math.round(level + ((goal - level) * tenths) / 10));
    const ratio = brightness(mixed) / behind;
    if (tenths === 10 || Math.max(ratio, 1 / ratio) >= MIN_CONTRAST) return mixed;
  }
}

/**
 * `shapes` is the ink as the program gave it, for lines and blocks, which must match their neighbours.
 * @param {Run} run
 */
export function coloursOf(run) {
  let [ink, paper] = [run.fg === undefined ? INK : rgb(run.fg), run.bg === undefined ? PAPER : rgb(run.bg)];
  if (run.inverse) [ink, paper] = [paper, ink];
  const css = (/** @type {number[]} */ colour) => (run.hidden ? "transparent" : `rgb(${colour.join(" ")} / ${run.dim ? 0.62 : 1})`);
  return { text: css(readable(ink, paper)), shapes: css(ink), paper: paper === PAPER ? "" : `rgb(${paper.join(" ")})` };
}
