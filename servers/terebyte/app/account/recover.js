// Back in with the recovery words, on a new computer or after a forgotten passphrase, and getting
// back the rooms that are missing.

import { request, sendFile } from "/shared/api.js";
import { field, input } from "/shared/controls.js";
import { h } from "/shared/dom.js";
import { openDialog } from "/shared/overlays.js";
import { plain, rethrow } from "../refusals.js";
import { change, refresh, state } from "../server.js";
import { passphraseOrNone } from "./passphrase.js";

/** The fields that say where the rooms are, and the call that fetches them from there. */
function sources() {
  const [backup, relay] = [input({ type: "file" }), input({ type: "url", placeholder: "https://…" })];
  /** @param {{words?: string, passphrase?: string}} secrets */
  async function send(secrets) {
    const query = relay.value ? `?${new URLSearchParams({ relay: relay.value })}` : "";
    const body = new Blob([JSON.stringify(secrets), "\n", ...(backup.files ?? [])]);
    const { message, ...keys } = await sendFile("POST", `/recover${query}`, body).catch(rethrow);
    change({ keys });
    await refresh();
    openDialog({ title: state.rooms?.length ? "Recovered" : "No rooms were found" }, h("p", { class: "said" }, plain(message)));
  }
  const fields = [
    field("Backup file", backup, "Rooms that were kept on your old computer come back only from a backup."),
    field("Relay address", relay, "Only if your rooms are kept on a server and you have no backup file."),
  ];
  return { fields, send };
}

export function recover() {
  const isNewHome = state.keys?.state === "first_run";
  const words = h("textarea", { class: "input", rows: 3, required: true, autofocus: true, autocomplete: "off", autocapitalize: "off", spellcheck: "false" });
  const [{ fields, send }, passphrase] = [sources(), passphraseOrNone()];

  async function submit() {
    // Words copied from a numbered list bring their numbers.
    const line = words.value.toLowerCase().replace(/[\s\d.,)]+/g, " ").trim();
    await send({ words: line, passphrase: passphrase.value() }).catch(async (error) => {
      if (!error.message.startsWith("Your keys are restored")) throw error;
      // Opening the app has closed this form, so the next one says what went wrong.
      change({ keys: await request("GET", "/state") });
      refresh();
      recoverRooms(error.message);
    });
  }

  openDialog({ title: "Recover your rooms", action: "Recover", submit },
    field("Recovery words", words, "All of them, in order."), ...(isNewHome ? fields : []), passphrase.element);
}

/** @param {string} [problem] What went wrong the last time. */
export function recoverRooms(problem) {
  const { fields, send } = sources();
  openDialog({ title: "Recover missing rooms", action: "Recover", submit: () => send({}) },
    problem && h("p", { class: "notice warn", role: "alert" }, problem), ...fields);
}
