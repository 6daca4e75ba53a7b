// A workspace's heading: its branch, how far its work has come, and its buttons.

import { iconButton } from "/shared/controls.js";
import { h } from "/shared/dom.js";
import { icon } from "/shared/icons.js";
import { newSession } from "./dialogs/sessions.js";
import { removeWorktree } from "./dialogs/worktrees.js";
import { go, linkTo } from "./routes.js";
import { branchOf } from "./state.js";

/** @import { Workspace } from "./types.js" */

/** @param {Workspace} workspace */
export function progressOf({ base, ahead, behind, merged, dirty }) {
  const distance = ahead && behind ? `${ahead} ahead of ${base}, ${behind} behind` : ahead ? `${ahead} ahead of ${base}` : behind ? `${behind} behind ${base}` : `from ${base}`;
  return [
    merged && h("span", { class: "badge good" }, "Merged"),
    dirty && h("span", { class: "badge plain wide-only" }, "Uncommitted"),
    base && !merged && h("span", { class: "muted small clip wide-only" }, distance),
  ];
}

/** @param {Workspace} workspace */
export function workspaceHeader(workspace) {
  const { id, changed, merged, dirty } = workspace;
  const name = branchOf(workspace);
  const changes = { class: "badge accent", href: linkTo("changes", id), "aria-label": `Changes of ${name}`, "data-key": `changes ${id}` };
  return h("header", { class: "row" },
    icon(workspace.branch ? "branch" : "folder"),
    h("h3", { class: "clip", title: workspace.path }, name),
    !!changed && (dirty || !merged) && h("a", changes, `${changed} changed`),
    ...progressOf(workspace),
    h("span", { class: "grow rule" }),
    iconButton("plus", `New session in ${name}`, () => newSession(id)),
    iconButton("file", `Files of ${name}`, () => go(linkTo("files", id))),
    !workspace.main && iconButton("trash", `Remove worktree ${name}`, () => removeWorktree(workspace)));
}
