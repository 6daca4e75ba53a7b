// Which sessions want a look. A bell, a failure or an ending counts until the person has opened the session.

import { h } from "/shared/dom.js";
import { change, state } from "./state.js";

/** @import { Session } from "./types.js" */

const SEEN_KEY = "seen.v1";
export const HAS_NEWS = "Has news";
/** The exit code of a command that someone stopped with Ctrl+C. */
const INTERRUPTED = 130;

/** @typedef {{bells: number, ended: boolean, notices: number, failure: number}} Marks `failure` is a command's number. */

/** @returns {Record<string, Partial<Marks> | undefined>} */
const stored = () => JSON.parse(localStorage.getItem(SEEN_KEY) ?? "{}");
let seen = stored();

addEventListener("storage", ({ key }) => {
  if (key !== SEEN_KEY) return;
  seen = stored();
  change({});
});

/** @param {Session} session Ids can repeat after the daemon restarts. */
const keyOf = (session) => `${session.id} ${session.created_at}`;

/** @param {Session} session */
const seenOf = (session) => ({ bells: 0, ended: false, notices: 0, failure: 0, ...seen[keyOf(session)] });

/** @param {Session} session */
const hasFailed = (session) => !!session.last_exit_code && session.last_exit_code !== INTERRUPTED;

/** @param {Session} session */
export function markSeen(session) {
  const old = seenOf(session);
  const failure = hasFailed(session) ? session.commands : old.failure;
  const marks = { bells: session.bells, ended: session.state === "exited", notices: session.notices, failure };
  if (!Object.entries(marks).some(([name, mark]) => mark > old[/** @type {keyof Marks} */ (name)])) return;
  // Another tab may have just written marks of its own.
  const all = { ...stored(), [keyOf(session)]: marks };
  seen = Object.fromEntries((state.sessions ?? []).map(keyOf).map((key) => [key, all[key]]));
  localStorage.setItem(SEEN_KEY, JSON.stringify(seen));
}

/**
 * @param {Session} session
 * @returns {{label: string, tone: string, urgent: boolean}}
 */
export function statusOf(session) {
  const { bells, ended, notices, failure } = seenOf(session);
  if (session.waiting_inputs > 0) return { label: "Input waits", tone: "warn", urgent: true };
  const hasCalled = session.notices > notices || session.bells > bells;
  if (session.is_held && !hasCalled) return { label: "Yours", tone: "accent", urgent: false };
  if (session.state === "waiting") return { label: "Needs you", tone: "warn", urgent: true };
  if (session.state === "exited") {
    const label = session.exit_code ? `Exit ${session.exit_code}` : "Ended";
    return { label, tone: session.exit_code ? "bad" : "accent", urgent: !ended };
  }
  const failed = { label: `Failed (${session.last_exit_code})`, tone: "bad", urgent: session.commands > failure };
  if (hasFailed(session) && failed.urgent) return failed;
  if (session.notices > notices) return { label: HAS_NEWS, tone: "warn", urgent: true };
  if (session.bells > bells) return { label: "Rang the bell", tone: "warn", urgent: true };
  if (session.state === "running") return { label: "Running", tone: "good", urgent: false };
  return hasFailed(session) ? failed : { label: "Idle", tone: "plain", urgent: false };
}

/** @param {Session} session */
export function statusBadge(session) {
  const { label, tone } = statusOf(session);
  return h("span", { class: `badge ${tone}` }, label);
}

export const urgentSessions = () => (state.sessions ?? []).filter((session) => statusOf(session).urgent);

export function tabTitle() {
  const urgent = urgentSessions();
  const count = urgent.length + state.unread;
  if (state.link === "offline") return "Offline · buster7";
  if (count === 0) return "buster7";
  const first = urgent.find((session) => session.state === "waiting") ?? urgent[0];
  return `(${count}) ${first ? `${first.name}: ${statusOf(first).label}` : "Chat"} · buster7`;
}
