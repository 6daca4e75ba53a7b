// Numbers, times and paths as a person reads them.

import { h } from "/shared/dom.js";

/**
 * @param {number} number
 * @param {string} noun
 */
export const count = (number, noun) => `${number.toLocaleString()} ${noun}${number === 1 ? "" : "s"}`;

/** @param {string} path */
export const nameOf = (path) => path.slice(path.lastIndexOf("/") + 1);

/** @param {string} path */
export const folderOf = (path) => path.slice(0, Math.max(0, path.lastIndexOf("/")));

/** @param {string} time Gives, say, “today, 14:05”. */
export function when(time) {
  const [date, now] = [new Date(time), new Date()];
  const midnight = (/** @type {Date} */ day) => new Date(day).setHours(0, 0, 0, 0);
  const near = ["yesterday", "today", "tomorrow"][Math.round((midnight(date) - midnight(now)) / 86_400_000) + 1];
  const year = date.getFullYear() === now.getFullYear() ? undefined : "numeric";
  const day = near ?? date.toLocaleDateString([], { day: "numeric", month: "short", year });
  return `${day}, ${date.toLocaleTimeString([], { timeStyle: "short" })}`;
}

/** @param {string | undefined} time */
export const timeTag = (time) =>
  h("time", { class: "muted small", datetime: time, title: time && new Date(time).toLocaleString() }, time && when(time));
