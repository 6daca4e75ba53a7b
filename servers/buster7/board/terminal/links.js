// Makes the addresses and paths on a screen links. A plain click stays the terminal's, so they open
// with Ctrl or ⌘, or with a tap.

import { h } from "/shared/dom.js";
import { go, linkTo } from "../routes.js";
import { state, workspaceById } from "../state.js";
import { piecesOf } from "./pieces.js";

/** @import { Frame } from "../types.js" */

const URL_TEXT = String.raw`https?://[^\s<>"'\x60│]*[^\s<>"'\x60│.,;:!?)\]}]`;
/** A name with an extension, perhaps in folders, and perhaps with a line's number as compilers give it. */
const PATH_TEXT = String.raw`(?<path>[\p{L}\p{N}_@./[\]-]*[\p{L}\p{N}_\]]\.[a-zA-Z]\w*)(?:(?:[:(]|", line )(?<line>\d+))?`;
const LINKS = new RegExp(`(?<url>${URL_TEXT})|${PATH_TEXT}`, "gu");
/** How many rows above and below the pointer a wrapped link may reach. */
const REACH = 3;

/**
 * The cells of the rows around one. A row that is full runs on into the next.
 * @param {Frame} frame
 * @param {number} around
 */
function cellsNear({ rows, size }, around) {
  const top = Math.max(0, around - REACH);
  return rows.slice(top, around + REACH + 1).flatMap((runs, index) => {
    let col = 0;
    const cells = piecesOf(runs).flat().flatMap((piece) => (piece.isStretch ? [...piece.text].map((text) => ({ text, cells: 1 })) : [piece]));
    const placed = cells.map(({ text, cells: width }) => ({ text, width, row: top + index, col: (col += width) - width }));
    return col < size.cols ? [...placed, { text: "\n", width: 0, row: top + index, col }] : placed;
  });
}

/**
 * The address of a file in the board's viewer, if it is in the session's workspace.
 * @param {string} sessionId
 * @param {string} path
 * @param {string | undefined} line
 */
function fileLink(sessionId, path, line) {
  const session = state.sessions?.find(({ id }) => id === sessionId);
  const workspace = workspaceById(session?.workspace ?? null);
  if (!session || !workspace) return undefined;
  const parts = [];
  for (const part of (path.startsWith("/") ? path : `${session.cwd}/${path}`).split("/")) {
    if (part === "..") parts.pop();
    else if (part && part !== ".") parts.push(part);
  }
  const [full, root] = [`/${parts.join("/")}`, `${workspace.path}/`];
  return full.startsWith(root) ? linkTo("files", workspace.id, { file: full.slice(root.length), ...(line && { line }) }) : undefined;
}

/**
 * @param {string} session
 * @param {HTMLElement} screen
 * @param {() => Frame | undefined} currentFrame
 */
export function listenForLinks(session, screen, currentFrame) {
  const underline = screen.appendChild(h("div", { class: "underline-layer" }));

  /** @param {MouseEvent} event */
  function linkAt({ clientX, clientY }) {
    const [frame, box] = [currentFrame(), screen.getBoundingClientRect()];
    if (!frame) return undefined;
    const [col, row] = [((clientX - box.x) / box.width) * frame.size.cols, Math.floor(((clientY - box.y) / box.height) * frame.size.rows)];
    const cells = cellsNear(frame, row);
    const owners = cells.flatMap((cell) => Array(cell.text.length).fill(cell));
    for (const { 0: text, index, groups = {} } of cells.map((cell) => cell.text).join("").matchAll(LINKS)) {
      const covered = owners.slice(index, index + text.length);
      if (!covered.some((cell) => cell.row === row && cell.col <= col && col < cell.col + cell.width)) continue;
      const href = groups.url ?? fileLink(session, groups.path, groups.line);
      return href ? { href, covered } : undefined;
    }
    return undefined;
  }

  /** @param {ReturnType<typeof linkAt>} link */
  function show(link) {
    screen.title = link ? "Ctrl+click or ⌘+click opens this" : "";
    underline.replaceChildren(...(link?.covered ?? []).map(({ row, col, width }) => {
      const mark = h("span");
      Object.assign(mark.style, { top: `calc(var(--row) * ${row + 1} - 1px)`, left: `calc(var(--cell) * ${col})`, width: `calc(var(--cell) * ${width})` });
      return mark;
    }));
  }

  screen.addEventListener("mousemove", (event) => show(event.buttons ? undefined : linkAt(event)));
  screen.addEventListener("mouseleave", () => show(undefined));
  screen.addEventListener("click", (event) => {
    const isTap = event instanceof PointerEvent && event.pointerType === "touch" && currentFrame()?.modes.mouse === "off";
    const href = (event.ctrlKey || event.metaKey || isTap) && linkAt(event)?.href;
    if (!href) return;
    if (href.startsWith("#")) go(href);
    else open(href, "_blank", "noopener,noreferrer");
  });
}
