// The live socket: news comes in, a person's input goes out.

import { openSocket } from "/shared/api.js";
import { toast } from "/shared/overlays.js";
import { change, loadProjects } from "./state.js";
import { inPersonsWords, setOffline } from "./tools.js";

/** @import { Frame, Input } from "./types.js" */
/** @typedef {{draw: (frame: Frame) => void, interval_ms: number, scroll_back: number}} Watch */

/** The daemon answers a pulse every two seconds, and after this much silence drops what was typed. */
const SILENCE_MS = 8000;
/** The daemon closes a socket that sends more at once. */
const MAX_MESSAGE_BYTES = 1 << 20;

/** @type {Map<string, Watch>} */
const watches = new Map();

/** @type {(message: unknown) => boolean} */
let send = () => false;
let lastInput = -Infinity;

/** @param {() => void} onChat Runs whenever there may be new messages. */
export function goLive(onChat) {
  send = openSocket("/live", {
    silenceMs: SILENCE_MS,
    onState(link) {
      setOffline(link === "offline");
      change({ link });
      if (link === "offline" && performance.now() - lastInput < SILENCE_MS) toast("The last keys that you typed may not have arrived.");
      if (link !== "online") return;
      send({ type: "pulse" });
      // After the list of sessions that comes with this news, which may end some watches.
      queueMicrotask(() => watches.forEach((wanted, session) => watch(session, wanted)));
      loadProjects();
      onChat();
    },
    onMessage(message) {
      if (message.type === "sessions") change({ sessions: message.sessions });
      else if (message.type === "changed") (message.what === "chat" ? onChat : loadProjects)();
      else if (message.type === "pulse") send({ type: "pulse" });
      // The list of sessions tells of one that is gone, and a request for it can cross that news.
      else if (message.type === "error" && message.code !== "session_not_found") toast(inPersonsWords(message));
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
  const message = { type: "input", session, input };
  if (new Blob([JSON.stringify(message)]).size > MAX_MESSAGE_BYTES) {
    toast("That is more than the 1 MB that can be pasted at once, so nothing was pasted. Paste it in parts, or use a file.");
  } else if (send(message)) lastInput = performance.now();
  else toast("The board is offline, so that was not typed.");
}

/** @param {string} session Lets agents type in it again. */
export function handBack(session) {
  if (!send({ type: "hand_back", session })) toast("The board is offline, so the session is still yours.");
}
