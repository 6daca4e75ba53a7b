// Making and removing worktrees.

import { button, field, input } from "/shared/controls.js";
import { fill, h } from "/shared/dom.js";
import { openDialog, toast } from "/shared/overlays.js";
import { branchOf } from "../state.js";
import { call } from "../tools.js";

/** @import { Project, Workspace } from "../types.js" */

const SCRIPT = ".worktreesetup";

/**
 * Shows the setup script that a repository brings. Approving it copies its text, so a later
 * version of the file does not run until it is approved too.
 * @param {Project} project
 * @param {HTMLTextAreaElement} setup
 */
function scriptOffer(project, setup) {
  const offer = h("section", { class: "stack part", hidden: true });
  call("read_file", { workspace: project.id, path: SCRIPT }).then(({ text, truncated }) => {
    const script = text.replaceAll("\r\n", "\n").trim();
    function approve() {
      setup.value = script;
      offer.hidden = true;
    }
    offer.hidden = truncated || !script || script === project.setup;
    fill(offer, h("p", { class: "small" }, "This repository brings a setup script, ", h("code", {}, SCRIPT), ". It runs only if you approve it."),
      h("pre", { class: "command" }, script), h("div", { class: "row" }, button("Approve and use it", approve)));
  }, () => offer.remove());
  return offer;
}

/** @param {Project} project */
export function newWorktree(project) {
  const branch = input({ required: true, placeholder: "fix-login" });
  const base = input({ placeholder: "The current commit" });
  const setup = h("textarea", { class: "input", rows: 2, placeholder: "npm install", spellcheck: "false" }, project.setup);

  async function submit() {
    const { problem } = await call("new_worktree", {
      project: project.id, branch: branch.value.trim(), base: base.value.trim() || undefined, setup: setup.value.trim(),
    });
    if (problem) toast(problem);
  }
  openDialog({ title: `New worktree of ${project.name}`, action: "Create", submit },
    field("Branch", branch, "A new or existing one. It gets a folder of its own."), field("Start from", base),
    field("Setup", setup, "Runs in this and every later worktree. $B7_PORT is a port of its own."), scriptOffer(project, setup));
}

/** @param {Workspace} workspace */
export function removeWorktree(workspace) {
  const force = h("input", { type: "checkbox" });
  const consequence = h("span");
  const override = h("label", { class: "row", hidden: true }, force, consequence);
  /** What the person was warned of. Work or a session that came since is never covered by the tick. */
  let warning = "";

  const deleteBranch = h("input", { type: "checkbox", checked: workspace.merged });
  const canDelete = !!workspace.branch && (workspace.merged || workspace.ahead === 0);

  /** @param {{force?: boolean, kill_sessions?: boolean}} [overrides] */
  const remove = (overrides) => call("remove_worktree", { workspace: workspace.id, delete_branch: canDelete && deleteBranch.checked, ...overrides });

  async function submit() {
    const { kept_in, kept_until } = await remove().catch((refusal) => {
      if (force.checked && refusal.message === warning) return remove({ force: refusal.code === "worktree_dirty", kill_sessions: true });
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
    h("p", {}, "This deletes ", h("code", {}, workspace.path), ". Its commits stay, and ignored files such as .env are kept for 14 days."),
    canDelete && h("label", { class: "row" }, deleteBranch, `Delete the branch too: ${workspace.base} has all of its work`),
    override);
}
