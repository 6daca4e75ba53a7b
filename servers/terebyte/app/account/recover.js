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

  async function submit() {
    // Words copied from a numbered list bring their numbers.
    const line = words.value.toLowerCase().replace(/[\s\d.,)]+/g, " ").trim();
    const { message, ...keys } = await sendFile("POST", "/recover", new Blob([line, "\n", ...(backup.files ?? [])]));
    change({ keys });
    refresh();
    toast(message);
  }

  openDialog({ title: "Recover your rooms", action: "Recover", submit },
    field("Recovery words", words, "All of them, in order."),
    isNewHome && field("Backup file", backup, "Rooms that were kept on your old computer come back only from a backup."),
    isNewHome && h("p", { class: "muted small" }, "If your rooms are kept on a server, the words are enough: start the app with ", h("code", {}, "terebyte app --relay ADDRESS"), "."),
    !isNewHome && h("p", { class: "muted" }, "This takes the passphrase off. You can then set a new one."));
}
