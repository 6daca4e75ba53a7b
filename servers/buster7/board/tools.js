// Calls the daemon's tools, and turns a refusal that was written for an agent into a person's words.

import { call as callTool, Refusal } from "/shared/api.js";

/** @type {Record<string, string | undefined>} What these mean is all that a person needs. */
const MEANINGS = {
  session_not_found: "That session is gone. It was killed, or the daemon has restarted.",
  session_exited: "That session has ended.",
  project_not_found: "That project is no longer on the board.",
  workspace_not_found: "That workspace is no longer on the board.",
};

/** @type {Record<string, string | undefined>} For a last sentence that names a tool or a parameter. */
const NEXT_STEPS = {
  name_in_use: "Choose another name.",
  too_many_sessions: "Kill or clear some of them first.",
  invalid_path: "Check the path. A folder's path starts with / or ~.",
  terminal_failed: "Try a new session.",
  not_a_repository: "Run git init there, or add the top folder as a project.",
  invalid_branch: "Choose another branch, or another place to start from.",
  branch_not_merged: "Merge it first, or keep the branch.",
  person_typing: "Finish or clear that line first.",
  wrong_encoding: "In Files, choose the encoding that it was saved in.",
  binary_file: "If it is text in UTF-16, choose that encoding.",
  unreachable: "Check the address, and that b7 serve runs there.",
  unauthorized: "Enter the text of ~/.buster7/token on that machine, or the token that its b7 serve was given.",
};
const FOR_AGENTS = /[a-z]_[a-z]|\b(cwd|base|force|encoding|as path|absolute path|w[0-9a-f]{8})\b|--(token|server)/;

/** @type {Record<string, string | undefined>} The labels of the fields that parameters come from. */
const LABELS = { cols: "Columns", cwd: "Folder", path: "Folder", base: "Start from", text: "The message", glob: "The search", contains: "The search" };

/** @param {{code: string, message: string}} refusal */
export function inPersonsWords({ code, message }) {
  if (code === "invalid_arguments") {
    /** @type {(match: string, name: string) => string} */
    const label = (_, name) => LABELS[name] ?? name[0].toUpperCase() + name.slice(1);
    return message.replace(/^Bad arguments to \w+: /, "").replace(/(?<=^|\. )`?([a-z_]+)`?(?= )/g, label);
  }
  const [, cause, nextStep = ""] = message.match(/^(.*\.) ([A-Za-z].*)$/s) ?? [];
  return MEANINGS[code] ?? (FOR_AGENTS.test(nextStep) ? `${cause} ${NEXT_STEPS[code] ?? ""}`.trim() : message);
}

/**
 * @param {unknown} error
 * @returns {never}
 */
export function reword(error) {
  throw error instanceof Refusal ? new Refusal({ code: error.code, message: inPersonsWords(error) }) : error;
}

let isOffline = false;

/** @param {boolean} value A daemon that is only paused would run a call when it goes on. */
export function setOffline(value) {
  isOffline = value;
}

/** @type {typeof callTool} */
export async function call(name, args) {
  if (isOffline) throw new Refusal({ code: "unreachable", message: "The daemon is not answering, so nothing was done." });
  return callTool(name, args).catch(reword);
}
