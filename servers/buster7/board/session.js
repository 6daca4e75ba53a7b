// One session, open for typing.

import { call } from "/shared/api.js";
import { button, emptyState, iconButton } from "/shared/controls.js";
import { fill, h, redraw } from "/shared/dom.js";
import { menuButton, toast } from "/shared/overlays.js";
import { markSeen, statusBadge, statusOf } from "./attention.js";
import { killSession, resizeSession } from "./dialogs/sessions.js";
import { go, HOME, linkTo } from "./routes.js";
import { placeOf, state, workspaceById } from "./state.js";
import { createTerminal } from "./terminal/terminal.js";

/** @import { Session, View } from "./types.js" */

/**
 * @param {string} id
 * @returns {View}
 */
export function sessionView(id) {
  const back = iconButton("back", "Back to all sessions", () => go(HOME));
  const terminal = createTerminal(id, () => back.focus());
  const title = h("div", { class: "row grow" });
  const actions = h("div", { class: "row actions" });
  const footer = h("footer", { class: "status row muted small" });
  const body = h("div", { class: "view" }, terminal.element, footer);
  const current = () => state.sessions?.find((session) => session.id === id);

  function fit() {
    call("resize", { session: id, ...terminal.roomFor() }).catch(toast);
    terminal.focus();
  }

  const menu = menuButton("Session actions", () => {
    const session = current();
    if (!session) return [];
    const workspace = workspaceById(session.workspace);
    const alive = session.state !== "exited";
    return [
      alive && { label: "Set the size…", icon: "fit", run: () => resizeSession(session) },
      workspace && { label: "Browse files", icon: "file", run: () => go(linkTo("files", workspace.id)) },
      { label: alive ? "Kill…" : "Remove…", icon: "trash", run: () => killSession(session) },
    ];
  });

  /** @param {Session} session */
  function describe(session) {
    const workspace = workspaceById(session.workspace);
    const place = workspace && placeOf(workspace);
    const ended = session.state === "exited";
    redraw(title, [session.name, place, statusOf(session)], () => [
      h("h1", { class: "clip" }, session.name), statusBadge(session),
      h("span", { class: "grow clip muted wide-only" }, place),
    ]);
    redraw(actions, ended, () => [!ended && button("Fit to window", fit, { icon: "fit", kind: "quiet" }), menu]);
    redraw(footer, [ended, session.cwd, session.cols, session.rows], () => [
      h("span", { class: "grow clip" }, ended ? "This session has ended. Its output stays until you remove it." : session.cwd),
      h("span", {}, h("kbd", {}, "Ctrl+,"), " leaves the terminal"),
      h("span", {}, `${session.cols} × ${session.rows}`),
    ]);
  }

  function update() {
    const session = current();
    if (session) {
      if (!document.hidden) markSeen(session);
      describe(session);
      terminal.setEnded(session.state === "exited");
    } else if (state.sessions && terminal.element.isConnected) {
      terminal.close();
      fill(title);
      fill(actions);
      fill(body, emptyState("terminal", "This session is gone", ["It was killed, or the daemon has restarted."],
        button("Show all sessions", () => go(HOME))));
    }
  }

  const element = h("div", { class: "view" }, h("header", { class: "bar row" }, back, title, actions), body);
  return { element, update, focus: terminal.focus, close: terminal.close };
}
