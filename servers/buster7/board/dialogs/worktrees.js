// Making and removing worktrees.

import { field, input } from "/shared/controls.js";
import { h } from "/shared/dom.js";
import { openDialog, toast } from "/shared/overlays.js";
import { branchOf } from "../state.js";
import { call } from "../tools.js";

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
  const consequence = h("span");
  const override = h("label", { class: "row", hidden: true }, force, consequence);
  /** What the person was warned of. Work or a session that came since is never covered by the tick. */
  let warning = "";

  /** @param {boolean} anyway */
  const remove = (anyway) => call("remove_worktree", { workspace: workspace.id, force: anyway, kill_sessions: anyway });

  async function submit() {
    const { kept_in, kept_until } = await remove(false).catch((refusal) => {
      if (force.checked && refusal.message === warning) return remove(true);
      [warning, force.checked] = [refusal.message, false];
      const hasSessions = warning.includes("live sessions");
      const losses = [refusal.code === "worktree_dirty" && "lose its uncommitted work", hasSessions && "kill its sessions"].filter(Boolean);
      override.hidden = losses.length === 0;
      consequence.textContent = `Remove it anyway: ${losses.join(" and ")}`;
      throw refusal;
    });
    if (kept_in) toast(`Its ignored files are in ${kept_in} until ${new Date(`${kept_until}T12:00`).toLocaleDateString()}.`);
  }
  openDialog({ title: `Remove worktree ${branchOf(workspace)}?`, action: "Remove", danger: true, submit },
    h("p", {}, "This deletes ", h("code", {}, workspace.path), ". The branch and its commits stay, and ignored files such as .env are kept for 14 days."),
    override);
}
