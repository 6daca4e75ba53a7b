// Back in with the recovery words: on a new computer, or after a forgotten passphrase.

import { sendFile } from "/shared/api.js";
import { field, input } from "/shared/controls.js";
import { h } from "/shared/dom.js";
import { openDialog, toast } from "/shared/overlays.js";
import { change, refresh, state } from "../server.js";

export function recover() {
  const isNewHome = state.keys?.state === "first_run";
  const words = h("textarea", { class: "input", rows: 4, required: true, autofocus: true, autocomplete: "off", autocapitalize: "off", spellcheck: "false" });
  const backup = input({ type: "file" });
  const relay = input({ type: "url", placeholder: "https://…" });

  async function submit() {
    // Words copied from a numbered list bring their numbers.
    const line = words.value.toLowerCase().replace(/[\s\d.,)]+/g, " ").trim();
    const query = relay.value ? `?${new URLSearchParams({ relay: relay.value })}` : "";
    const { message, ...keys } = await sendFile("POST", `/recover${query}`, new Blob([line, "\n", ...(backup.files ?? [])]));
    change({ keys });
    refresh();
    toast(message);
  }

  openDialog({ title: "Recover your rooms", action: "Recover", submit },
    field("Recovery words", words, "All of them, in order."),
    isNewHome && field("Backup file", backup, "Rooms that were kept on your old computer come back only from a backup."),
    isNewHome && field("Relay address", relay, "Only if your rooms are kept on a server and you have no backup file."),
    !isNewHome && h("p", { class: "muted" }, "This takes the passphrase off. You can then set a new one."));
}
