// The live socket: news comes in, a person's input goes out.

import { openSocket } from "/shared/api.js";
import { toast } from "/shared/overlays.js";
import { change, loadProjects } from "./state.js";

/** @import { Frame, Input } from "./types.js" */
/** @typedef {{draw: (frame: Frame) => void, interval_ms: number, scroll_back: number}} Watch */

/** @type {Map<string, Watch>} */
const watches = new Map();

/** @type {(message: unknown) => boolean} */
let send = () => false;

/** @param {() => void} onChat Runs whenever there may be new messages. */
export function goLive(onChat) {
  send = openSocket("/live", {
    onState(link) {
      change({ link });
      if (link !== "online") return;
      // After the list of sessions that comes with this news, which may end some watches.
      queueMicrotask(() => watches.forEach((wanted, session) => watch(session, wanted)));
      loadProjects();
      onChat();
    },
    onMessage(message) {
      if (message.type === "sessions") change({ sessions: message.sessions });
      else if (message.type === "changed") (message.what === "chat" ? onChat : loadProjects)();
      else if (message.type === "error") toast(message.message);
      else if (message.type === "frame") receive(message.session, message.frame);
    },
  });
}

/**
 * @param {string} session
 * @param {Frame} frame
 */
function receive(session, frame) {
  watches.get(session)?.draw(frame);
  // A hidden tab gets no animation frames, so the daemon stops sending it screens.
  requestAnimationFrame(() => watches.has(session) && send({ type: "ack", session }));
}

/**
 * Starts to draw a session's frames, or changes how.
 * @param {string} session
 * @param {Watch} wanted
 */
export function watch(session, wanted) {
  watches.set(session, wanted);
  send({ type: "watch", session, interval_ms: wanted.interval_ms, scroll_back: wanted.scroll_back });
}

/** @param {string} session */
export function unwatch(session) {
  if (watches.delete(session)) send({ type: "unwatch", session });
}

/**
 * @param {string} session
 * @param {Input} input
 */
export function sendInput(session, input) {
  if (!send({ type: "input", session, input })) toast("The board is offline, so that was not typed.");
}
