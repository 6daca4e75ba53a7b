// Making and removing worktrees.

import { call } from "/shared/api.js";
import { field, input } from "/shared/controls.js";
import { h } from "/shared/dom.js";
import { openDialog } from "/shared/overlays.js";
import { branchOf } from "../state.js";

/** @import { Project, Workspace } from "../types.js" */

/** @param {Project} project */
export function newWorktree(project) {
  const branch = input({ required: true, placeholder: "fix-login" });
  const base = input({ placeholder: "The current commit" });
  const submit = () =>
    call("new_worktree", { project: project.id, branch: branch.value.trim(), base: base.value.trim() || undefined });
  openDialog({ title: `New worktree of ${project.name}`, action: "Create", submit },
    field("Branch", branch, "A new or existing one. It gets a folder of its own."), field("Start from", base));
}

/** @param {Workspace} workspace */
export function removeWorktree(workspace) {
  const force = h("input", { type: "checkbox" });
  const override = h("label", { class: "row", hidden: true }, force, "Remove it anyway, and lose its uncommitted work");
  const submit = () =>
    call("remove_worktree", { workspace: workspace.id, force: force.checked }).catch((refusal) => {
      override.hidden = !["worktree_dirty", "worktree_in_use"].includes(refusal.code);
      throw refusal;
    });
  openDialog({ title: `Remove worktree ${branchOf(workspace)}?`, action: "Remove", danger: true, submit },
    h("p", {}, "This deletes ", h("code", {}, workspace.path), ", ignored files included. The branch and its commits stay."), override);
}
