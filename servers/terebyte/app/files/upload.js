// Sends files to a room, with progress. None shows in the room until all have arrived.

import { request, sendFile } from "/shared/api.js";
import { button } from "/shared/controls.js";
import { fill, h } from "/shared/dom.js";
import { toast } from "/shared/overlays.js";
import { sizeOf } from "/shared/reading.js";
import { plain } from "../refusals.js";
import { refresh } from "../server.js";
import { count } from "../words.js";
import { announce, leftOutCard } from "./left-out.js";

/** @typedef {{path: string, file: File}} Picked */
/** @typedef {{index: number, file: File}} Wanted */

const AT_ONCE = 4;
/** Small files share a request, because each request costs a round trip to the relay. The server takes no more bytes. */
const MAX_BATCH_BYTES = 1 << 20;
const MAX_BATCH_FILES = 250;
const tray = document.body.appendChild(h("div", { class: "uploads stack" }));

/** @param {Wanted[]} wanted A file that is too large for a batch is alone in its own. */
function inBatches(wanted) {
  /** @type {Wanted[][]} */
  const batches = [];
  let bytes = 0;
  for (const each of wanted) {
    const last = batches.at(-1);
    bytes += each.file.size;
    if (last && last.length < MAX_BATCH_FILES && bytes <= MAX_BATCH_BYTES) {
      last.push(each);
    } else {
      batches.push([each]);
      bytes = each.file.size;
    }
  }
  return batches;
}

/** @param {Wanted} wanted The server splits a batch by the announced sizes, so each file must still have its size. */
async function bytesOf({ file }) {
  const bytes = await file.arrayBuffer().catch(() => undefined);
  if (bytes?.byteLength === file.size) return bytes;
  throw new Error(`“${file.name}” has changed since you chose it, or cannot be read. Add it again.`);
}

/**
 * @param {string} route
 * @param {Wanted[]} wanted
 * @param {AbortSignal} signal
 * @param {(files: number, bytes: number) => void} onProgress
 */
async function sendAll(route, wanted, signal, onProgress) {
  let [files, bytes] = [0, 0];
  const queue = inBatches(wanted).values();
  async function work() {
    for (const batch of queue) {
      const body = batch.length === 1 ? batch[0].file : new Blob(await Promise.all(batch.map(bytesOf)));
      signal.throwIfAborted();
      let sent = 0;
      /** @param {number} loaded */
      const advance = (loaded) => {
        [bytes, sent] = [bytes + loaded - sent, loaded];
        onProgress(files, bytes);
      };
      await sendFile("PUT", `${route}/${batch.map(({ index }) => index).join(",")}`, body, { signal, onProgress: advance });
      files += batch.length;
      advance(body.size);
    }
  }
  await Promise.all(Array.from({ length: AT_ONCE }, work));
}

/**
 * @param {string} room
 * @param {string} folder
 * @param {() => Promise<Picked[]>} gather
 */
export async function upload(room, folder, gather) {
  const [stop, ended] = [new AbortController(), new AbortController()];
  const [title, detail] = [h("h3", { class: "grow" }, "Looking through your files…"), h("p", { class: "muted small" })];
  const bar = h("progress", { "aria-label": "Progress" });
  const cancel = button("Cancel", () => stop.abort(), { kind: "quiet" });
  const card = tray.appendChild(h("section", { class: "upload card stack", "aria-label": "Upload" }, h("div", { class: "row" }, title, cancel), bar, detail));
  addEventListener("beforeunload", (event) => event.preventDefault(), { signal: ended.signal });
  let [route, isCommitting] = ["", false];
  try {
    const all = await gather();
    if (all.length === 0) throw new Error("There are no files in that. A room keeps no empty folders.");
    const begun = await announce(room, folder, all);
    route = `/uploads/${begun.upload}`;
    if (begun.left_out.length > 0) tray.append(leftOutCard(begun.left_out));
    if (begun.wanted.length === 0) throw new Error("Everything in that was left out.");
    const picked = begun.wanted.map((index) => ({ index, file: all[index].file }));
    const total = picked.reduce((sum, { file }) => sum + file.size, 0);
    const what = picked.length === 1 ? `“${picked[0].file.name}”` : count(picked.length, "file");
    title.textContent = `Adding ${what}`;
    await sendAll(route, picked, stop.signal, (done, bytes) => {
      bar.value = (done / picked.length + (total ? bytes / total : 0)) / 2;
      detail.textContent = `${done.toLocaleString()} of ${count(picked.length, "file")} · ${sizeOf(bytes)} of ${sizeOf(total)}`;
    });
    stop.signal.throwIfAborted();
    [isCommitting, cancel.disabled, detail.textContent] = [true, true, "Saving…"];
    await request("POST", `${route}/commit`, {});
    card.remove();
    toast(`Added ${what}.`);
  } catch (error) {
    if (stop.signal.aborted) card.remove();
    stop.abort();
    // Clearing up is a courtesy: an upload that is never committed changes nothing.
    if (route) request("DELETE", route).catch(() => {});
    const retry = () => (card.remove(), upload(room, folder, gather));
    fill(card, h("h3", {}, isCommitting ? "The files could not be saved" : "Nothing was added"), h("p", { class: "notice bad", role: "alert" }, plain(error)),
      h("div", { class: "row" }, button("Try again", retry), button("Dismiss", () => card.remove(), { kind: "quiet" })));
  }
  ended.abort();
  refresh();
}
