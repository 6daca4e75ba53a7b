// Committing, merging and opening a pull request. Each runs in a session, where the person sees
// their own git and gh at work and can answer their questions.

import { field } from "/shared/controls.js";
import { h } from "/shared/dom.js";
import { openDialog } from "/shared/overlays.js";
import { startSession } from "../dialogs/sessions.js";
import { branchOf, state } from "../state.js";

/** @import { Workspace } from "../types.js" */

const COMMIT = 'git add --all && git commit --message "$B7_MESSAGE"';

// merge-tree finds a conflict without touching a file. If a hook then refuses, the merge is undone.
const MERGE = `
stop() { echo "$1 Nothing was merged."; exit 1; }
[ "$(git symbolic-ref --quiet HEAD)" = "refs/heads/$B7_BASE" ] || stop "This checkout has left $B7_BASE."
git rev-parse --quiet --verify MERGE_HEAD >/dev/null && stop "Another merge is under way here."
trial=$(git merge-tree --write-tree --name-only --no-messages HEAD "refs/heads/$B7_BRANCH")
case $? in
  0) ;;
  1) echo "$trial" | sed 1d; stop "Those files conflict. Merge $B7_BASE into $B7_BRANCH in its worktree first." ;;
  *) stop "Checking for conflicts needs git 2.38 or newer." ;;
esac
git merge --no-edit --no-autostash "refs/heads/$B7_BRANCH" --message "Merge branch '$B7_BRANCH'" && exit
git rev-parse --quiet --verify MERGE_HEAD >/dev/null && git merge --abort
stop "git refused."`;

// A base such as origin/main is main to the forge.
const PULL_REQUEST = `
command -v gh >/dev/null || { echo "gh is not installed, so nothing was pushed. See https://cli.github.com."; exit 1; }
git show-ref --quiet --verify "refs/heads/$B7_BASE" || B7_BASE=\${B7_BASE#*/}
remote=$(git config "branch.$B7_BRANCH.pushRemote" || git config remote.pushDefault || echo origin)
git push --set-upstream "$remote" HEAD && gh pr create --base "$B7_BASE" --fill`;

/**
 * The script and its values are variables, so that no shell's quoting can change them.
 * @param {string} name
 * @param {Workspace} workspace
 * @param {string} script
 * @param {Record<string, string | null>} values
 */
function run(name, workspace, script, values) {
  const isTaken = (/** @type {string} */ wanted) => state.sessions?.some((session) => session.name === wanted);
  const start = [...name].slice(0, 56).join("");
  let free = start;
  for (let number = 2; isTaken(free); number++) free = `${start}-${number}`;
  const titled = `printf '\\033]0;git\\007'\n${script}`;
  return startSession({ name: free, workspace: workspace.id, command: 'sh -c "$B7_SCRIPT"', env: { B7_SCRIPT: titled, ...values } });
}

/** @param {Workspace} workspace */
const leftBehind = (workspace) => workspace.dirty && h("p", { class: "notice warn" }, "Its uncommitted changes are not included. Commit them first if they belong.");

/** @param {Workspace} workspace */
export function commit(workspace) {
  const message = h("textarea", { class: "input", rows: 3, required: true });
  const submit = () => run(`commit-${branchOf(workspace)}`, workspace, COMMIT, { B7_MESSAGE: message.value });
  openDialog({ title: `Commit to ${branchOf(workspace)}`, action: "Commit", submit },
    field("Message", message, "Every uncommitted change goes in, new files too."));
}

/** @param {Workspace} workspace */
export function merge(workspace) {
  const { branch, base, project } = workspace;
  const target = state.workspaces.find((other) => other.project === project && other.branch === base);
  const title = `Merge ${branch} into ${base}`;
  if (!target) return openDialog({ title }, h("p", {}, `No workspace has ${base} checked out. Make a worktree of it, or open a pull request.`));
  const submit = () => run(`merge-${branch}`, target, MERGE, { B7_BRANCH: branch, B7_BASE: base });
  return openDialog({ title, action: "Merge", submit },
    h("p", {}, "This merges in ", h("code", {}, target.path), ". If there is a conflict, neither checkout is changed."), leftBehind(workspace));
}

/** @param {Workspace} workspace */
export function pullRequest(workspace) {
  const { branch, base } = workspace;
  const submit = () => run(`pr-${branch}`, workspace, PULL_REQUEST, { B7_BRANCH: branch, B7_BASE: base });
  openDialog({ title: `Pull request for ${branch}`, action: "Push and open", submit },
    h("p", {}, `This pushes ${branch}, and opens a pull request into ${base} with your own `, h("code", {}, "gh"), "."), leftBehind(workspace));
}
