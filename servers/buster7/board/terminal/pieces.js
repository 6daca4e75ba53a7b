// Splits a row into what is drawn as one: a stretch of plain text or of a line, a character, or an emoji.

/** @import { Run } from "../types.js" */
/** @typedef {{text: string, cells: number, isStretch: boolean}} Piece */

/** Code points that share the cell of the one before. */
const JOINED = "[\\p{Mn}\\p{Me}\\p{Cf}\\u1160-\\u11ff]";
const PIECES = new RegExp(`(?<stretch>(?:[ -~]+|─+|━+|═+|█+)(?!${JOINED}))|.${JOINED}*`, "gsu");
const EMOJI_START = /^[\p{Extended_Pictographic}\p{Regional_Indicator}]/u;
const graphemes = new Intl.Segmenter();

/**
 * A terminal gives each part of a family, a flag or a skin tone cells of its own.
 * @param {Piece} piece
 * @param {string} next
 */
const continuesEmoji = ({ text }, next) =>
  EMOJI_START.test(text) && graphemes.segment(text + next).containing(0)?.segment === text + next;

/**
 * The pieces of each run. An emoji that spans runs belongs to the first.
 * @param {Run[]} runs
 */
export function piecesOf(runs) {
  /** @type {Piece | undefined} */
  let last;
  return runs.map((run) => {
    /** @type {Piece[]} */
    const pieces = [];
    for (const { 0: text, groups } of run.text.matchAll(PIECES)) {
      const isStretch = !!groups?.stretch;
      const cells = isStretch ? text.length : run.wide ? 2 : 1;
      if (last && !isStretch && continuesEmoji(last, text)) {
        last.text += text;
        last.cells += cells;
      } else {
        last = { text, cells, isStretch };
        pieces.push(last);
      }
    }
    return pieces;
  });
}
