// What the app knows of the member and the rooms, and how it asks for more.

import { call, oneAtATime, openSocket, Refusal, request, sendFile } from "/shared/api.js";
import { h } from "/shared/dom.js";
import { plain, rethrow } from "./refusals.js";

/** @import { Keys, Room } from "./types.js" */

export const state = {
  /** @type {import("/shared/api.js").SocketState | "connecting"} */
  link: "connecting",
  /** @type {Keys | undefined} Unknown until the socket's first message. */
  keys: undefined,
  /** @type {Room[] | undefined} */
  rooms: undefined,
  /** Why the rooms could not be listed. */
  problem: "",
};

const news = new EventTarget();

/**
 * @param {"change" | "stale"} event `change` when `state` has changed; `stale` when what a room holds may have.
 * @param {() => unknown} listener
 */
export const on = (event, listener) => news.addEventListener(event, listener);

/** @param {Partial<typeof state>} changes */
export function change(changes) {
  Object.assign(state, changes);
  news.dispatchEvent(new Event("change"));
}

/** @param {string | undefined} id */
export const roomById = (id) => state.rooms?.find((room) => room.id === id);

const loadRooms = oneAtATime(async () => {
  if (state.keys?.state !== "open") return change({ rooms: undefined, problem: "" });
  await call("rooms").then(({ rooms }) => change({ rooms, problem: "" }), (error) => change({ problem: plain(error) }));
});

export function refresh() {
  if (state.keys?.state === "open") news.dispatchEvent(new Event("stale"));
  return loadRooms();
}

/**
 * Calls a tool that reads.
 * @param {string} tool
 * @param {Record<string, unknown>} args
 */
export const ask = (tool, args) => call(tool, args).catch(rethrow);

/**
 * Calls a tool that changes something, and shows the result without waiting for the socket.
 * @param {string} tool
 * @param {Record<string, unknown>} args
 */
export const tell = (tool, args) => ask(tool, args).finally(refresh);

/**
 * Like `tell`, but `signal` closes the connection, which cancels the call.
 * @param {string} tool
 * @param {Record<string, unknown>} args
 * @param {AbortSignal} signal
 */
export async function tellUnless(tool, args, signal) {
  const body = new Blob([JSON.stringify({ arguments: args, via: "page" })], { type: "application/json" });
  const { text, is_error } = await sendFile("POST", `/call/${tool}`, body, { signal }).finally(refresh);
  const reply = JSON.parse(text);
  return is_error ? rethrow(new Refusal(reply.error)) : reply;
}

/**
 * Calls a route that is not a tool's.
 * @param {string} route
 * @param {Record<string, unknown>} [body]
 */
export const post = (route, body = {}) => request("POST", route, body).catch(rethrow);

/**
 * Calls a route that changes the state of the keys, and shows that without waiting for the socket.
 * @param {string} route
 * @param {Record<string, unknown>} [body]
 */
export async function changeKeys(route, body) {
  change({ keys: await post(route, body) });
  refresh();
}

/**
 * @param {string} route One that replies with the address of a download.
 * @param {Record<string, unknown>} body
 */
export async function download(route, body) {
  const offered = await post(route, body);
  h("a", { href: offered.url, download: offered.name }).click();
  return offered;
}

export function goLive() {
  openSocket("/live", {
    onState: (link) => change({ link }),
    onMessage(/** @type {Keys} */ keys) {
      change({ keys });
      refresh();
    },
  });
}
