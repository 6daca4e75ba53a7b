// Every session, or one project's, as cards grouped by project and workspace.

import { button, emptyState } from "/shared/controls.js";
import { h, redraw } from "/shared/dom.js";
import { toast } from "/shared/overlays.js";
import { statusOf } from "./attention.js";
import { createCard } from "./card.js";
import { addProject, projectMenu } from "./dialogs/projects.js";
import { newSession } from "./dialogs/sessions.js";
import { newWorktree } from "./dialogs/worktrees.js";
import { go, HOME } from "./routes.js";
import { projectById, state, workspaceById } from "./state.js";
import { call } from "./tools.js";
import { workspaceHeader } from "./workspace.js";

/** @import { Project, Session, View } from "./types.js" */

const newSessionButton = () => button("New session", () => newSession(), { icon: "plus", kind: "primary" });

const welcome = () =>
  emptyState("terminal", "No sessions yet",
    ["A terminal appears here as soon as an agent starts one. Give your agent ", h("code", {}, "b7 mcp"),
      " as an MCP server, or start one yourself."],
    newSessionButton(), button("Add a project", addProject, { icon: "folder" }));

const gone = () =>
  emptyState("folder", "This project is not on the board", ["It was removed. Its files are where they were."],
    button("Show all sessions", () => go(HOME)));

/**
 * @param {string} [projectId]
 * @returns {View}
 */
export function overview(projectId) {
  /** @type {Map<string, ReturnType<typeof createCard>>} */
  const cards = new Map();
  const header = h("header", { class: "bar row" });
  const body = h("div", { class: "groups" });

  const inView = () =>
    (state.sessions ?? []).filter(({ workspace }) => !projectId || workspaceById(workspace)?.project === projectId);

  /** @param {Session[]} sessions */
  const grid = (sessions) =>
    sessions.length > 0 && h("div", { class: "cards" }, ...sessions.map(({ id }) => cards.get(id)?.element));

  /** @param {Project} project */
  function projectSection(project) {
    const workspaces = state.workspaces.filter((workspace) => workspace.project === project.id);
    return h("section", { class: "group", "aria-label": project.name },
      h("header", { class: "row" },
        h("h2", { class: projectId ? "clip muted small" : "clip", title: project.path }, projectId ? project.path : project.name),
        h("span", { class: "grow" }),
        workspaces.some(({ git }) => git) && button("New worktree", () => newWorktree(project), { icon: "branch", kind: "quiet" }),
        projectMenu(project)),
      ...workspaces.map((workspace) =>
        h("div", { class: "workspace" }, workspaceHeader(workspace),
          h("p", { class: "notice warn" }, workspace.problem),
          grid(inView().filter((session) => session.workspace === workspace.id)))));
  }

  function groups() {
    if (!state.sessions || !state.projects) return [];
    const problem = state.link === "online" && h("p", { class: "notice bad" }, state.problem);
    const projects = state.projects.filter(({ id }) => !projectId || id === projectId);
    if (projectId && projects.length === 0) return [problem, gone()];
    const loose = inView().filter(({ workspace }) => !workspaceById(workspace));
    const title = projects.length > 0 && h("header", { class: "row" }, h("h2", {}, "Other sessions"));
    return [
      problem,
      ...projects.map(projectSection),
      loose.length > 0 && h("section", { class: "group" }, title, grid(loose)),
      inView().length === 0 && welcome(),
    ];
  }

  function update() {
    const sessions = inView();
    for (const [id, card] of cards) {
      if (sessions.some((session) => session.id === id)) continue;
      card.close();
      cards.delete(id);
    }
    for (const session of sessions) {
      if (!cards.has(session.id)) cards.set(session.id, createCard(session.id));
      cards.get(session.id)?.update(session);
    }
    const title = projectId ? (projectById(projectId)?.name ?? "") : "All sessions";
    // A failure stays until someone has opened it.
    const canClear = (/** @type {Session} */ session) => session.state === "exited" && !(session.exit_code && statusOf(session).urgent);
    const ended = sessions.filter(canClear).map(({ id }) => id);
    const clearEnded = () => call("kill_sessions", { sessions: ended }).catch(toast);
    redraw(header, [title, ended], () => [
      h("h1", { class: "grow clip" }, title),
      ended.length > 0 && button(`Clear ${ended.length} ended`, clearEnded, { kind: "quiet" }),
      newSessionButton(),
    ]);
    const placed = state.sessions?.map(({ id, workspace }) => [id, workspace]);
    redraw(body, [placed, state.projects, state.workspaces, state.problem, state.link], groups);
  }

  return {
    element: h("div", { class: "view" }, header, body),
    update,
    close: () => cards.forEach((card) => card.close()),
  };
}
