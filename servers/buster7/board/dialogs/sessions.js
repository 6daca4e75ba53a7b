// Starting, resizing and killing a session.

import { field, input, select } from "/shared/controls.js";
import { h } from "/shared/dom.js";
import { openDialog } from "/shared/overlays.js";
import { go, HOME, linkTo, shown } from "../routes.js";
import { change, placeOf, state } from "../state.js";
import { call } from "../tools.js";

/** @import { Session } from "../types.js" */

/** @param {Record<string, unknown>} args Those of `new_session`. The session is then opened. */
export async function startSession(args) {
  const session = await call("new_session", args);
  // The reply can arrive before the socket's news of it.
  const known = state.sessions ?? [];
  if (!known.some(({ id }) => id === session.id)) change({ sessions: [...known, { ...session, bells: 0, commands: 0, notices: 0 }] });
  go(linkTo("session", session.id));
}

/** @param {string} [workspace] By default, the main checkout of the project shown. */
export function newSession(workspace = state.workspaces.find(({ project }) => project === shown("project"))?.id) {
  const name = input({ placeholder: "Optional" });
  const command = input({ placeholder: "Leave empty for a shell" });
  const cwd = input({ placeholder: "An absolute path, or empty for the daemon's folder" });
  const folder = field("Folder", cwd);
  /** @type {[string, string][]} */
  const places = state.workspaces.map((each) => [each.id, placeOf(each)]);
  const place = select([...places, ["", "Another folder"]], workspace ?? places[0]?.[0] ?? "");
  const showFolder = () => (folder.hidden = place.value !== "");
  place.addEventListener("change", showFolder);
  showFolder();

  const submit = () => startSession({
    name: name.value.trim() || undefined,
    command: command.value.trim() || undefined,
    ...(place.value ? { workspace: place.value } : { cwd: cwd.value.trim() || undefined }),
  });
  openDialog({ title: "New session", action: "Start", submit },
    field("Name", name), field("Command", command), places.length > 0 && field("Workspace", place), folder);
}

/** @param {Session} session */
export function resizeSession(session) {
  const [cols, rows] = [session.cols, session.rows].map((value) => input({ type: "number", required: true, value }));
  const submit = () => call("resize", { session: session.id, cols: cols.valueAsNumber, rows: rows.valueAsNumber });
  return openDialog({ title: `Size of ${session.name}`, action: "Resize", submit },
    h("div", { class: "row" }, field("Columns", cols), field("Rows", rows)),
    h("p", { class: "muted small" }, "Agents and other viewers see the same size."));
}

/** @param {Session} session */
export function killSession(session) {
  const ended = session.state === "exited";
  const action = ended ? "Remove" : "Kill";
  const submit = () => call("kill_sessions", { sessions: [session.id] }).then(() => go(HOME));
  return openDialog({ title: `${action} ${session.name}?`, action, danger: true, submit },
    h("p", {}, ended ? "Its output is discarded." : "Every process that it started ends, and its output is discarded."));
}
