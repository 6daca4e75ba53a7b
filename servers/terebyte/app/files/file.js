// One file: what it holds or what a version changed, beside its versions.

import { emptyState } from "/shared/controls.js";
import { h } from "/shared/dom.js";
import { menuButton } from "/shared/overlays.js";
import { moreButton, numberedLines, sizeOf } from "/shared/reading.js";
import { loadDiff } from "../diff.js";
import { confirmPrune, confirmPurge } from "../erasing.js";
import { action, keeper, pagedPanel, panel } from "../panel.js";
import { go, linkTo } from "../routes.js";
import { ask, post } from "../server.js";
import { folderOf, nameOf, when } from "../words.js";
import { confirmDelete, crumbs, downloadFile, renameOrMove, restore } from "./actions.js";
import { encodingMenu } from "./encodings.js";

/** @import { Place } from "../routes.js" */
/** @import { Version, View } from "../types.js" */

const LINES_AT_ONCE = 2000;

/**
 * @param {string} text
 * @param {{lines: number}} unfolded How many lines are shown, which the file's next version keeps.
 */
function textOf(text, unfolded) {
  const lines = text.split(/(?<=\n)/);
  const source = h("div", { class: "source" });
  /** @param {number} from */
  async function append(from) {
    const end = (unfolded.lines = Math.max(from + LINES_AT_ONCE, unfolded.lines));
    for (const line of numberedLines(lines.slice(from, end).join(""), from + 1)) source.append(line);
    if (end < lines.length) source.append(moreButton(() => append(end)));
  }
  append(0);
  return source;
}

/**
 * @param {string} room
 * @param {Place} place
 * @param {Version} version
 * @param {{lines: number}} unfolded
 */
async function contents(room, place, { version, deleted }, unfolded) {
  if (deleted) return emptyState("trash", "This file was deleted", ["Its earlier versions are kept. Choose one to read it or bring it back."]);
  const { file: path = "", encoding } = place;
  /** @type {{kind: string, text: string, url: string, why: string, gaps?: string[], may_be_encoded?: boolean}} */
  const { kind, text, url, why, gaps = [], may_be_encoded } = await post("/view", { room, path, version, encoding });
  if (kind === "image") return h("img", { class: "picture", src: url, alt: nameOf(path) });
  if (kind === "other") {
    const download = action("Download", "other", () => downloadFile(room, path, version), { icon: "download" });
    return emptyState("file", "Download this file to open it", [why], download, ...(may_be_encoded ? [encodingMenu(place)] : []));
  }
  const notes = [...(kind === "document" ? ["This is the document's text, without its formatting or pictures."] : []), ...gaps.map((gap) => `Note that ${gap}.`)];
  return h("div", {},
    notes.length > 0 && h("p", { class: "notice plain" }, notes.join(" ")),
    !!encoding && kind === "text" && encodingMenu(place),
    text ? textOf(text, unfolded) : emptyState("file", kind === "text" ? "This file is empty" : "This document has no text", []));
}

/**
 * Scrolls to the line that a search found.
 * @param {HTMLElement} element
 * @param {number} line
 */
function showLine(element, line) {
  const found = element.querySelector(`.line[data-number="${line}"]`);
  found?.classList.add("found-line");
  found?.scrollIntoView({ block: "center" });
}

/**
 * @param {string} room
 * @param {Place} place
 * @returns {View}
 */
export function fileView(room, place) {
  const { file: path = "", show, encoding } = place;
  let wantedLine = Number(place.line) || 0;
  /** @type {(offset: number, limit: number) => Promise<{versions: Version[], next?: number}>} */
  const history = (offset, limit) => ask("history", { room, path, offset, limit });

  /**
   * Numbers can skip after a move, so the version is at most `behind` places from the newest.
   * @param {number} behind
   */
  async function earlier(behind) {
    for (let [end, limit] = [behind + 1, 1]; end > 0; [end, limit] = [end - limit, 1000]) {
      const { versions } = await history(Math.max(0, end - limit), limit);
      const found = versions.find(({ version }) => String(version) === place.version);
      if (found) return found;
    }
    return undefined;
  }

  async function find() {
    const [newest] = (await history(0, 1)).versions;
    const behind = newest.version - Number(place.version ?? newest.version);
    const shown = (behind > 0 && (await earlier(behind))) || newest;
    // The old text stays until the new is ready, or the page would lose its place.
    await body(shown).loaded;
    return { shown, isNewest: shown.version === newest.version };
  }

  const unfolded = { lines: wantedLine + 50 };
  const bodies = keeper((/** @type {Version} */ { version }) => String(version), (shown) => {
    const { version } = shown;
    const load = () => (show === "changes" ? loadDiff((offset) => ask("compare", { room, path, version, offset, encoding })) : contents(room, place, shown, unfolded));
    const { element, refresh } = panel("contents", load, (drawn) => [drawn]);
    return { element, loaded: refresh() };
  });
  /** @param {Version} shown */
  const body = (shown) => bodies([shown])[0];

  /**
   * @param {string} label
   * @param {string | undefined} mode
   */
  const modeLink = (label, mode) => h("a", { href: linkTo({ ...place, show: mode }), "data-key": label, "aria-current": String(mode === show) }, label);

  const reader = panel("card grow", find, ({ shown, isNewest }) => {
    const { version, deleted } = shown;
    const bringBack = () => restore(room, path, version).then(() => go({ file: path }));
    return [
      h("header", { class: "row wrap" },
        h("nav", { class: "modes row" }, modeLink("Contents", undefined), modeLink("What changed", "changes")),
        h("span", { class: "grow" }, !isNewest && h("span", { class: "badge warn" }, `Earlier version ${version}`)),
        !isNewest && !deleted && action("Restore this version", "", bringBack, { icon: "undo" }),
        isNewest && deleted && action("Restore", "", () => restore(room, path), { icon: "undo" }),
        !deleted && action("Download", "", () => downloadFile(room, path, version), { icon: "download" }),
        isNewest && !deleted && action("Delete", "", () => confirmDelete(room, path), { icon: "trash" }),
        menuButton("More actions", () => [
          isNewest && !deleted && { label: "Rename or move", icon: "pencil", run: () => renameOrMove(room, path) },
          { label: "Erase old versions", icon: "clock", run: () => confirmPrune(room, path) },
          { label: "Erase for good", icon: "close", run: () => confirmPurge(room, path) },
        ])),
      body(shown).element,
    ];
  });

  const versions = pagedPanel("versions", ["Newer", "Older"], async (offset) => ({ ...(await history(offset, 20)), offset }), ({ versions, offset }) =>
    versions.map(({ version, by, time, size, moved_from }, index) => {
      const isNewest = offset + index === 0;
      const current = place.version ? place.version === String(version) : isNewest;
      const href = linkTo({ file: path, show, encoding, version: isNewest ? undefined : String(version) });
      return h("a", { class: "item", href, "data-key": `version ${version}`, "aria-current": String(current) },
        h("span", { class: "grow" }, h("p", {}, `Version ${version}`), h("p", { class: "clip muted small" }, h("bdi", {}, by), ` · ${when(time)}`),
          !!moved_from && h("p", { class: "clip muted small", title: moved_from }, "Moved from ", h("bdi", {}, moved_from))),
        h("span", { class: "muted small" }, size === undefined ? "Deleted" : sizeOf(size)));
    }));

  const element = h("div", { class: "page wide" },
    h("div", { class: "toolbar row" }, crumbs(folderOf(path), nameOf(path))),
    h("div", { class: "split" }, reader.element, h("aside", { class: "card" }, h("header", {}, h("h2", {}, "Versions")), versions.element)));
  async function refresh() {
    await Promise.all([reader.refresh(), versions.refresh()]);
    if (wantedLine) showLine(element, wantedLine);
    wantedLine = 0;
  }
  return { element, refresh };
}
