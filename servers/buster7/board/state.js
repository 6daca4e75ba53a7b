// What the board knows, and how it reads that from the daemon.

import { oneAtATime } from "/shared/api.js";
import { messageOf } from "/shared/overlays.js";
import { call } from "./tools.js";

/** @import { Message, Project, Session, Workspace } from "./types.js" */

export const state = {
  /** @type {import("/shared/api.js").SocketState | "connecting"} */
  link: "connecting",
  /** @type {Session[] | undefined} Unknown until the socket's first message. */
  sessions: undefined,
  /** @type {Project[] | undefined} */
  projects: undefined,
  /** @type {Workspace[]} */
  workspaces: [],
  /** Why projects or workspaces could not be read. */
  problem: "",
  unread: 0,
  /** @type {Message[]} Those whose senders are waiting for the person's answer. */
  questions: [],
  /** What remains to be done, after signing out without the daemon. */
  signOutProblem: "",
};

/** @type {(() => void)[]} */
const listeners = [];

/** @param {() => void} listener */
export const onChange = (listener) => listeners.push(listener);

/** @param {Partial<typeof state>} changes */
export function change(changes) {
  Object.assign(state, changes);
  for (const listener of listeners) listener();
}

/**
 * @param {string} tool
 * @param {string} key
 * @param {Record<string, unknown>} [args]
 */
export async function everyPage(tool, key, args = {}, max = Infinity) {
  let reply = await call(tool, args);
  const items = reply[key];
  while (reply.next_offset && items.length < max) {
    reply = await call(tool, { ...args, offset: reply.next_offset });
    items.push(...reply[key]);
  }
  return items.slice(0, max);
}

export const loadProjects = oneAtATime(async () => {
  try {
    change({ projects: await everyPage("list_projects", "projects") });
    change({ workspaces: await everyPage("list_workspaces", "workspaces"), problem: "" });
  } catch (error) {
    change({ projects: state.projects ?? [], problem: messageOf(error) });
  }
});

/** @param {string | null} id */
export const workspaceById = (id) => state.workspaces.find((workspace) => workspace.id === id);

/** @param {string | undefined} id */
export const projectById = (id) => state.projects?.find((project) => project.id === id);

/** @param {Workspace} workspace */
export const branchOf = (workspace) => workspace.branch ?? (workspace.main ? "Folder" : "Detached HEAD");

/** @param {Workspace} workspace */
export const placeOf = (workspace) => `${projectById(workspace.project)?.name ?? ""} / ${branchOf(workspace)}`;
