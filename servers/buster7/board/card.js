// A session as a card, with the part of its screen where things are happening.

import { h, redraw } from "/shared/dom.js";
import { HAS_NEWS, statusBadge, statusOf } from "./attention.js";
import { unwatch, watch } from "./live.js";
import { linkTo } from "./routes.js";
import { createScreen } from "./terminal/screen.js";

/** @import { Frame, Session } from "./types.js" */

const PREVIEW_ROWS = 13;
const INTERVAL_MS = 250;
const MAX_PORTS = 2;

/** @param {Session} session A dev server may listen on either loopback address, and `localhost` finds both. */
export function portLinks({ ports }) {
  const host = location.hostname === "127.0.0.1" ? "localhost" : location.hostname;
  return ports.map((port) => h("a", { class: "badge accent", href: `http://${host}:${port}/`, target: "_blank", rel: "noreferrer" }, `:${port}`));
}

/**
 * The last rows in use; on a full screen, the rows up to the cursor.
 * @param {Frame} frame
 * @returns {Frame}
 */
function preview(frame) {
  const { rows, cursor, modes } = frame;
  const lastUsed = rows.findLastIndex((runs) => runs.some((run) => run.text.trim()));
  const last = modes.full_screen && cursor ? Math.min(cursor.row + 3, rows.length - 1) : Math.max(lastUsed, cursor?.row ?? 0);
  const top = Math.max(0, last + 1 - PREVIEW_ROWS);
  return { ...frame, rows: rows.slice(top, top + PREVIEW_ROWS), cursor: null };
}

/** @param {string} id */
export function createCard(id) {
  const screen = createScreen();
  const header = h("header", { class: "row" });
  const element = h("a", { class: "card", href: linkTo("session", id), "data-key": `card ${id}` },
    header, h("div", { class: "preview", "aria-hidden": "true" }, screen.element));
  const inView = new IntersectionObserver((entries) => {
    if (!entries.at(-1)?.isIntersecting) return unwatch(id);
    watch(id, { draw: (frame) => screen.draw(preview(frame)), interval_ms: INTERVAL_MS, scroll_back: 0 });
  });
  inView.observe(element);
  return {
    element,
    /** @param {Session} session */
    update(session) {
      const status = statusOf(session);
      const doing = (status.label === HAS_NEWS && session.notice) || session.title || session.foreground || session.command;
      element.className = `card ${status.tone} ${status.urgent ? "urgent" : ""}`;
      redraw(header, [session.name, doing, status, session.ports], () => [
        h("h3", { class: "clip", title: `Made by ${session.made_by}` }, session.name),
        h("span", { class: "grow clip muted small" }, doing),
        ...portLinks(session).slice(0, MAX_PORTS),
        statusBadge(session),
      ]);
    },
    close() {
      inView.disconnect();
      unwatch(id);
    },
  };
}
