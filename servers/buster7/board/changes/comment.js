// A comment on a line, for the agent that works in that workspace.

import { field, select } from "/shared/controls.js";
import { h } from "/shared/dom.js";
import { openDialog, toast } from "/shared/overlays.js";
import { branchOf, state } from "../state.js";
import { call } from "../tools.js";

/** @import { Workspace } from "../types.js" */
/** @import { Line } from "./diff.js" */

const MAX_QUOTED = 200;

/** @param {Workspace} workspace A shell would run a comment, and a dialog would take it for its answer. */
const agentsIn = (workspace) =>
  (state.sessions ?? []).filter((session) => session.workspace === workspace.id && session.agent && ["idle", "running"].includes(session.state));

/**
 * @param {Workspace} workspace
 * @param {string} path
 * @param {Line} line
 */
export function commentOn(workspace, path, line) {
  const where = line.kind === "removed" ? `${path}, removed line ${line.before}` : `${path}:${line.after}`;
  const quoted = [...line.text.trim()].slice(0, MAX_QUOTED).join("");
  const words = h("textarea", { class: "input", rows: 4, required: true, autofocus: true });
  /** @type {[string, string][]} */
  const agents = agentsIn(workspace).map(({ id, name }) => [id, `The agent in ${name}`]);
  const target = select([...agents, ["", `The chat, for whoever works in ${branchOf(workspace)}`]], agents[0]?.[0] ?? "");

  async function submit() {
    const text = `Review comment on ${where}\n> ${quoted}\n${words.value.trim()}`;
    const agent = agentsIn(workspace).find(({ id }) => id === target.value);
    if (target.value && !agent) throw new Error("That agent has stopped, or is asking a question. Look at its session, or send this to the chat.");
    if (agent) await call("send_input", { session: agent.id, text, wait: "none", timeout: "5s" });
    else await call("chat", { text, to: workspace.branch ?? workspace.id, limit: 1 });
    toast(agent ? `Sent to ${agent.name}.` : "Posted in the chat.");
  }
  openDialog({ title: where, action: "Send", submit },
    quoted && h("pre", { class: "command" }, quoted), field("Comment", words), field("Send to", target));
}
