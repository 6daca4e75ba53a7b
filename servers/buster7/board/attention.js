// Which sessions want a look. A bell or an ending counts until the person has opened the session.

import { h } from "/shared/dom.js";
import { change, state } from "./state.js";

/** @import { Session } from "./types.js" */

const SEEN_KEY = "seen.v1";

/** @returns {Record<string, {bells: number, ended: boolean} | undefined>} */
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
export function markSeen(session) {
  const { bells = 0, ended = false } = seen[keyOf(session)] ?? {};
  const hasEnded = session.state === "exited";
  if (session.bells <= bells && (ended || !hasEnded)) return;
  // Another tab may have just written marks of its own.
  const all = { ...stored(), [keyOf(session)]: { bells: session.bells, ended: hasEnded } };
  seen = Object.fromEntries((state.sessions ?? []).map(keyOf).map((key) => [key, all[key]]));
  localStorage.setItem(SEEN_KEY, JSON.stringify(seen));
}

/**
 * @param {Session} session
 * @returns {{label: string, tone: string, urgent: boolean}}
 */
export function statusOf(session) {
  const { bells = 0, ended = false } = seen[keyOf(session)] ?? {};
  if (session.waiting_inputs > 0) return { label: "An agent waits for you", tone: "warn", urgent: true };
  if (session.is_held) return { label: "Yours", tone: "accent", urgent: false };
  if (session.state === "waiting") return { label: "Needs you", tone: "warn", urgent: true };
  if (session.state === "exited") {
    const label = session.exit_code ? `Exit ${session.exit_code}` : "Ended";
    return { label, tone: session.exit_code ? "bad" : "accent", urgent: !ended };
  }
  if (session.bells > bells) return { label: "Rang the bell", tone: "warn", urgent: true };
  if (session.state === "running") return { label: "Running", tone: "good", urgent: false };
  return { label: "Idle", tone: "plain", urgent: false };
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
