// The choice of an encoding for text that is not UTF-8. None is ever guessed.

import { select } from "/shared/controls.js";
import { h } from "/shared/dom.js";
import { go } from "../routes.js";

/** @import { Place } from "../routes.js" */

/** @type {[value: string, label: string][]} */
const ENCODINGS = [
  ["", "UTF-8"],
  ["windows-1252", "Western (Windows-1252)"],
  ["macintosh", "Western (Mac)"],
  ["windows-1250", "Central European (Windows-1250)"],
  ["windows-1251", "Cyrillic (Windows-1251)"],
  ["windows-1253", "Greek (Windows-1253)"],
  ["windows-1254", "Turkish (Windows-1254)"],
  ["windows-1255", "Hebrew (Windows-1255)"],
  ["windows-1256", "Arabic (Windows-1256)"],
  ["shift_jis", "Japanese (Shift_JIS)"],
  ["gbk", "Simplified Chinese (GBK)"],
  ["big5", "Traditional Chinese (Big5)"],
  ["euc-kr", "Korean (EUC-KR)"],
  ["utf-16le", "UTF-16 without a BOM"],
];

/** @param {Place} place */
export function encodingMenu(place) {
  const menu = select(ENCODINGS, place.encoding ?? "");
  menu.addEventListener("change", () => go({ ...place, encoding: menu.value }));
  return h("label", { class: "encoding row muted small" }, "Read text as", menu);
}
