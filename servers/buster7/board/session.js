// One session, open for typing.

import { button, emptyState, iconButton } from "/shared/controls.js";
import { fill, h, isTyping, redraw } from "/shared/dom.js";
import { menuButton, toast } from "/shared/overlays.js";
import { markSeen, statusBadge, statusOf } from "./attention.js";
import { portLinks } from "./card.js";
import { killSession, resizeSession } from "./dialogs/sessions.js";
import { handBack } from "./live.js";
import { go, HOME, linkTo } from "./routes.js";
import { placeOf, state, workspaceById } from "./state.js";
import { createTerminal } from "./terminal/terminal.js";
import { call } from "./tools.js";

/** @import { Session, View } from "./types.js" */

/**
 * @param {string} id
 * @returns {View}
 */
export function sessionView(id) {
  const back = iconButton("back", "Back to all sessions", () => go(HOME));
  const closing = new AbortController();
  /** Only Ctrl+, gives the keys to the rest of the board. */
  let hasLeft = false;
  let isGone = false;
  const terminal = createTerminal(id, () => {
    back.focus();
    hasLeft = true;
  });
  const title = h("div", { class: "row grow" });
  const actions = h("div", { class: "row actions" });
  const footer = h("footer", { class: "status row muted small" });
  const body = h("div", { class: "view" }, terminal.element, footer);
  const current = () => state.sessions?.find((session) => session.id === id);

  function giveUp() {
    handBack(id);
    terminal.focus();
  }

  function fit() {
    call("resize", { session: id, ...terminal.roomFor() }).catch(toast);
    terminal.focus();
  }

  /** @param {HTMLDialogElement} dialog */
  const thenType = (dialog) => dialog.addEventListener("close", terminal.focus);

  const menu = menuButton("Session actions", () => {
    const session = current();
    if (!session) return [];
    const workspace = workspaceById(session.workspace);
    const alive = session.state !== "exited";
    return [
      alive && { label: "Set the size…", icon: "fit", run: () => thenType(resizeSession(session)) },
      workspace && { label: "Browse files", icon: "file", run: () => go(linkTo("files", workspace.id)) },
      workspace?.git && { label: "Review changes", icon: "branch", run: () => go(linkTo("changes", workspace.id)) },
      { label: alive ? "Kill…" : "Remove…", icon: "trash", run: () => thenType(killSession(session)) },
    ];
  });

  /** @param {Session} session */
  function describe(session) {
    const workspace = workspaceById(session.workspace);
    const place = workspace && placeOf(workspace);
    const ended = session.state === "exited";
    redraw(title, [session.name, place, statusOf(session), session.ports], () => [
      h("h1", { class: "clip" }, session.name), statusBadge(session), ...portLinks(session),
      h("span", { class: "grow clip muted wide-only" }, place),
    ]);
    redraw(actions, [ended, session.is_held], () => [
      session.is_held && button("Hand back", giveUp),
      !ended && button("Fit to window", fit, { icon: "fit", kind: "quiet" }),
      menu,
    ]);
    redraw(footer, [ended, session.cwd, session.cols, session.rows], () => [
      h("span", { class: "grow clip" }, ended ? "This session has ended. Its output stays until you remove it." : session.cwd),
      h("span", { class: "clip" }, `Made by ${session.made_by}`),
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
    } else if (state.sessions && !isGone) {
      isGone = true;
      terminal.setEnded(true);
      terminal.close();
      terminal.focus();
      footer.hidden = true;
      fill(title);
      fill(actions);
      terminal.cover(emptyState("terminal", "This session is gone", ["It was killed, or the daemon has restarted."],
        button("Show all sessions", () => go(HOME))));
    }
  }

  // A menu or a dialog leaves the focus on its button, and a redraw can leave it nowhere.
  addEventListener("keydown", (event) => {
    const isModifier = ["Control", "Meta", "Shift", "Alt"].includes(event.key);
    const isOnControl = event.target instanceof Element && event.target.matches("a, button");
    const isForControl = isOnControl && ["Tab", "Enter", " "].includes(event.key);
    const isInside = event.target instanceof Node && terminal.element.contains(event.target);
    if (hasLeft || isModifier || isForControl || isTyping(event) || (isInside && !isOnControl)) return;
    event.stopImmediatePropagation();
    if (!event.metaKey && !(event.ctrlKey && getSelection()?.isCollapsed === false)) terminal.takeKey(event);
  }, { capture: true, signal: closing.signal });
  terminal.element.addEventListener("focusin", () => (hasLeft = false));

  function close() {
    closing.abort();
    terminal.close();
  }

  const element = h("div", { class: "view" }, h("header", { class: "bar row" }, back, title, actions), body);
  return { element, update, focus: terminal.focus, close };
}
