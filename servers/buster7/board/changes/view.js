// What a workspace has changed since its base, kept current while agents work.

import { oneAtATime } from "/shared/api.js";
import { button, emptyState, iconButton, input } from "/shared/controls.js";
import { fill, h, redraw } from "/shared/dom.js";
import { messageOf } from "/shared/overlays.js";
import { pathLabel } from "../files.js";
import { go, HOME, linkTo, shown } from "../routes.js";
import { everyPage, loadProjects, placeOf, state, workspaceById } from "../state.js";
import { call } from "../tools.js";
import { progressOf } from "../workspace.js";
import { commentOn } from "./comment.js";
import { drawDiff } from "./diff.js";
import { commit, merge, pullRequest } from "./finish.js";

/** @import { View, Workspace } from "../types.js" */
/** @typedef {{path: string, change: "added" | "modified" | "deleted", added?: number, removed?: number}} File */

const REFRESH_MS = 2000;
/** The workspace's commits are looked at on every so many refreshes. */
const REFRESHES_PER_LISTING = 3;
/** How many replies of about 30 kB a diff shows before it asks. */
const PAGES = 4;
const MAX_FILES = 5000;
const SPLIT_KEY = "diff-split.v1";
const TONES = { added: "good", modified: "warn", deleted: "bad" };
const narrow = matchMedia("(max-width: 760px)");

/** @param {{added?: number, removed?: number}} lines */
const counts = ({ added, removed }) =>
  h("span", { class: "counts small" }, !!added && h("span", { class: "good" }, `+${added}`), !!removed && h("span", { class: "bad" }, `−${removed}`));

/** @param {Workspace} workspace */
function actionsFor(workspace) {
  const canFinish = !!workspace.branch && !!workspace.ahead && !workspace.merged;
  return [
    workspace.dirty && button("Commit…", () => commit(workspace), { kind: "primary" }),
    canFinish && button("Merge…", () => merge(workspace), { kind: workspace.dirty ? "" : "primary" }),
    canFinish && button("Pull request…", () => pullRequest(workspace)),
  ];
}

/**
 * @param {string} workspace
 * @param {string} path
 * @param {number} pages
 */
async function readDiff(workspace, path, pages) {
  let [text, from_line, offset] = ["", 1, 0];
  for (let page = 0; page < pages && from_line; page++) {
    const reply = await call("read_file", { workspace, path, diff: true, from_line, offset });
    [text, from_line, offset] = [text + reply.text, reply.next_line, reply.next_offset ?? 0];
  }
  return { text, isCut: !!from_line };
}

/**
 * @param {string} id
 * @returns {View}
 */
export function changesView(id) {
  const [title, actions] = [h("div", { class: "row grow" }), h("div", { class: "row finish" })];
  const filter = input({ type: "search", placeholder: "Find a changed file", "aria-label": "Find a changed file" });
  const [total, list] = [h("p", { class: "row muted small hint" }), h("div", { class: "file-list" })];
  const [heading, source] = [h("header", { class: "row" }), h("div", { class: "source", tabindex: 0, role: "region", "aria-label": "Diff" })];
  const panes = h("div", { class: "files" }, h("div", { class: "finder" }, filter, total, list), h("div", { class: "reader view" }, heading, source));
  /** @type {File[] | undefined} */
  let files;
  /** @type {{path: string, text?: string, isCut?: boolean, problem?: string} | undefined} */
  let diff;
  let [problem, pages, refreshes] = ["", PAGES, 0];

  // A phone shows the list or a diff, and a wider window always has room for the first diff.
  const chosen = () => shown("file") ?? (narrow.matches ? undefined : files?.[0]?.path);
  const isSplit = () => !narrow.matches && localStorage.getItem(SPLIT_KEY) === "true";

  const loadDiff = oneAtATime(async () => {
    const path = chosen();
    if (path !== diff?.path) pages = PAGES;
    const read = path && (await readDiff(id, path, pages).catch((error) => ({ problem: messageOf(error) })));
    if (path !== diff?.path) source.scrollTop = 0;
    diff = path ? { path, ...read } : undefined;
    draw();
  });

  const refresh = oneAtATime(async () => {
    try {
      files = await everyPage("list_files", "files", { workspace: id, changed: true, limit: MAX_FILES }, MAX_FILES);
      problem = "";
    } catch (error) {
      problem = messageOf(error);
    }
    await loadDiff();
  });

  /** @param {File} file */
  function item(file) {
    const href = linkTo("changes", id, { file: file.path });
    return h("a", { class: "item", href, title: file.path, "data-key": href },
      h("span", { class: `letter ${TONES[file.change]}`, title: file.change }, file.change[0].toUpperCase()), ...pathLabel(file.path), counts(file));
  }

  function drawList() {
    const typed = filter.value.trim().toLowerCase();
    const found = (files ?? []).filter(({ path }) => path.toLowerCase().includes(typed));
    redraw(list, [found, problem], () => [h("p", { class: "notice bad" }, problem), ...found.map(item)]);
    const current = chosen();
    for (const link of list.querySelectorAll("a")) link.ariaCurrent = String(link.title === current);
    const sum = (/** @type {"added" | "removed"} */ key) => found.reduce((lines, file) => lines + (file[key] ?? 0), 0);
    const count = `${found.length >= MAX_FILES ? "The first " : ""}${found.length} ${found.length === 1 ? "file" : "files"}`;
    fill(total, files && h("span", { class: "grow" }, count), counts({ added: sum("added"), removed: sum("removed") }));
  }

  function drawnDiff() {
    if (!diff) return [files?.length === 0 && emptyState("check", "No changes", ["Files appear here as they are changed."])];
    const { path, text = "", isCut } = diff;
    if (diff.problem) return [emptyState("alert", "This diff cannot be shown", [diff.problem])];
    const lines = drawDiff(text, isSplit(), (line) => {
      const workspace = workspaceById(id);
      if (workspace) commentOn(workspace, path, line);
    });
    const why = text ? "It is binary or empty, or only its mode has changed." : "It is the same as in the base.";
    return [lines ?? emptyState("file", "No lines have changed", [why]), isCut && button("Show more", () => ((pages *= 4), loadDiff()))];
  }

  function toggleSplit() {
    localStorage.setItem(SPLIT_KEY, String(!isSplit()));
    draw();
  }

  function draw() {
    drawList();
    panes.classList.toggle("reading", !!shown("file"));
    heading.hidden = !diff;
    redraw(heading, [diff?.path, isSplit(), narrow.matches], () => [
      h("h3", { class: "grow clip" }, diff?.path),
      narrow.matches ? iconButton("close", "Close the diff", () => go(linkTo("changes", id))) : button(isSplit() ? "Inline" : "Side by side", toggleSplit, { kind: "quiet" }),
    ]);
    redraw(source, [diff, isSplit(), files?.length === 0], drawnDiff);
  }

  async function keepCurrent() {
    if (!document.hidden && state.link !== "offline") {
      if (refreshes++ % REFRESHES_PER_LISTING === 0) loadProjects();
      await refresh();
    }
    if (element.isConnected) timer = setTimeout(keepCurrent, REFRESH_MS);
  }

  filter.addEventListener("input", drawList);
  const header = h("header", { class: "bar row changes-bar" }, iconButton("back", "Back to all sessions", () => go(HOME)), title, actions);
  const element = h("div", { class: "view" }, header, panes);
  let timer = setTimeout(keepCurrent);
  return {
    element,
    update() {
      const workspace = workspaceById(id);
      redraw(title, [workspace, state.projects], () => [h("h1", { class: "clip" }, workspace ? placeOf(workspace) : "Changes"), ...(workspace ? progressOf(workspace) : [])]);
      redraw(actions, workspace, () => (workspace ? actionsFor(workspace) : []));
      if (chosen() !== diff?.path) loadDiff();
    },
    close: () => clearTimeout(timer),
  };
}
