// What the app knows of the member and the rooms, and how it asks for more.

import { call, oneAtATime, openSocket, request } from "/shared/api.js";
import { h } from "/shared/dom.js";
import { messageOf } from "/shared/overlays.js";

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
  await call("rooms").then(({ rooms }) => change({ rooms, problem: "" }), (error) => change({ problem: messageOf(error) }));
});

export function refresh() {
  if (state.keys?.state === "open") news.dispatchEvent(new Event("stale"));
  return loadRooms();
}

/** Calls a tool that reads. */
export const ask = call;

/**
 * Calls a tool that changes something, and shows the result without waiting for the socket.
 * @param {string} tool
 * @param {Record<string, unknown>} args
 */
export const tell = (tool, args) => call(tool, args).finally(refresh);

/**
 * @param {string} route One that replies with the address of a download.
 * @param {Record<string, unknown>} body
 */
export async function download(route, body) {
  const { url, name } = await request("POST", route, body);
  h("a", { href: url, download: name }).click();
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
