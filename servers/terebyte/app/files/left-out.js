// What a drop leaves out: secrets, litter, and what its ignore files list. The server decides.

import { request } from "/shared/api.js";
import { button } from "/shared/controls.js";
import { h } from "/shared/dom.js";

/** @import { Picked } from "./upload.js" */
/** @typedef {{path: string, why: string}} LeftOut */

const IGNORE_FILE = /(^|\/)(\.gitignore|\.terebyteignore|\.git\/info\/exclude)$/;
const MAX_SHOWN = 50;

/** @param {File} file */
async function textOf(file) {
  const bytes = new Uint8Array(await file.arrayBuffer());
  // PowerShell writes UTF-16.
  return new TextDecoder(bytes[0] === 0xff ? "utf-16le" : "utf-8").decode(bytes);
}

/**
 * Begins an upload. `wanted` has the indexes of the files to send.
 * @param {string} room
 * @param {string} folder
 * @param {Picked[]} picked
 * @returns {Promise<{upload: string, wanted: number[], left_out: LeftOut[]}>}
 */
export async function announce(room, folder, picked) {
  /** @param {Picked} each */
  const describe = async ({ path, file }) => ({ path, size: file.size, text: IGNORE_FILE.test(path) ? await textOf(file) : undefined });
  return request("POST", "/uploads", { room, folder, files: await Promise.all(picked.map(describe)) });
}

/** @param {LeftOut[]} leftOut */
export function leftOutCard(leftOut) {
  /** @param {LeftOut} each */
  const row = ({ path, why }) => h("li", {}, path.replace(/\p{Cc}/gu, ""), h("span", { class: "muted small" }, ` – ${why}`));
  const more = leftOut.length > MAX_SHOWN && h("li", {}, `and ${(leftOut.length - MAX_SHOWN).toLocaleString()} more`);
  /** @type {HTMLElement} */
  const card = h("section", { class: "upload card stack", "aria-label": "Left out" },
    h("div", { class: "row" }, h("h3", { class: "grow" }, "Left out"), button("Dismiss", () => card.remove(), { kind: "quiet" })),
    h("ul", { class: "left-out", tabindex: 0 }, ...leftOut.slice(0, MAX_SHOWN).map(row), more),
    h("p", { class: "muted small" }, "To add one of these after all, drop it by itself."));
  return card;
}
