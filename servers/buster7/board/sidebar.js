// The left column: what wants attention, the projects, and the way to chat and settings.

import { iconButton } from "/shared/controls.js";
import { h, redraw } from "/shared/dom.js";
import { linkStatus } from "/shared/frame.js";
import { icon } from "/shared/icons.js";
import { statusOf } from "./attention.js";
import { addProject, projectMenu } from "./dialogs/projects.js";
import { openSettings } from "./dialogs/settings.js";
import { HOME, linkTo, shown } from "./routes.js";
import { showShortcuts } from "./shortcuts.js";
import { state, workspaceById } from "./state.js";

/** @import { Child } from "/shared/dom.js" */

/**
 * @param {string} href
 * @param {Element} mark
 * @param {string} label
 * @param {Child} [end]
 */
function link(href, mark, label, end) {
  const current = String((location.hash || HOME) === href);
  const attributes = { class: "item", href, "data-key": href, "aria-current": current };
  return h("a", attributes, mark, h("span", { class: "grow clip" }, label), end);
}

const sessionRows = () =>
  (state.sessions ?? []).map((session) => {
    const project = workspaceById(session.workspace)?.project;
    return { id: session.id, name: session.name, project, ...statusOf(session) };
  });

/** @param {ReturnType<typeof sessionRows>} sessions */
function sessionLinks(sessions) {
  return sessions.map(({ id, name, label, tone, urgent }) => {
    const dot = h("span", { class: `dot ${tone}`, title: label });
    return link(linkTo("session", id), dot, name, urgent && h("span", { class: `badge ${tone}` }, label));
  });
}

/** @param {() => void} toggleChat */
export function createSidebar(toggleChat) {
  const list = h("div", { class: "places" });
  const unread = h("span", { class: "count accent" });
  const askers = h("span", { class: "badge warn clip" });
  const status = h("span", { class: "row grow muted small" });
  const element = h("nav", { class: "sidebar", "aria-label": "Board" },
    h("a", { class: "brand row", href: HOME }, h("img", { src: "/icon.svg", alt: "" }), "buster7"),
    list,
    h("button", { class: "item", onclick: toggleChat }, icon("chat"), h("span", { class: "grow" }, "Chat"), askers, unread),
    h("button", { class: "item", onclick: openSettings }, icon("settings"), "Settings"),
    h("footer", { class: "row" }, status,
      h("button", { class: "button quiet", onclick: showShortcuts }, "Keys", h("kbd", {}, "?"))));

  function update() {
    const sessions = sessionRows();
    const loose = sessions.filter(({ project }) => !project);
    redraw(list, [sessions, state.projects, location.hash], () => [
      link(HOME, icon("grid"), "All sessions", h("span", { class: "muted small" }, String(sessions.length || ""))),
      h("div", { class: "heading row" }, h("span", { class: "grow" }, "Projects"), iconButton("plus", "Add a project", addProject)),
      state.projects?.length === 0 && h("p", { class: "muted small hint" }, "Add a folder to group its sessions and make worktrees."),
      ...(state.projects ?? []).flatMap((project) => [
        h("div", { class: `project row ${shown("project") === project.id ? "current" : ""}` },
          link(linkTo("project", project.id), icon(project.pinned ? "pin" : "folder"), project.name),
          projectMenu(project)),
        h("div", { class: "nested" }, ...sessionLinks(sessions.filter((session) => session.project === project.id))),
      ]),
      loose.length > 0 && h("div", { class: "heading row" }, "Other sessions"),
      ...sessionLinks(loose),
    ]);
    askers.hidden = state.questions.length === 0;
    askers.textContent = state.questions.length === 1 ? `${state.questions[0].from} asks` : `${state.questions.length} questions`;
    unread.textContent = String(state.unread || "");
    redraw(status, state.link, () => linkStatus(state.link));
  }
  return { element, update };
}
