// Pasting where there is no key for it.

import { h } from "/shared/dom.js";
import { openDialog } from "/shared/overlays.js";

/**
 * A page may read the clipboard only over HTTPS or loopback, and with permission. Otherwise the
 * person pastes into a field.
 * @param {(text: string) => void} paste
 */
export async function pasteFromClipboard(paste) {
  try {
    paste(await navigator.clipboard.readText());
  } catch {
    const field = h("textarea", { class: "input", rows: 4, "aria-label": "Text to paste", placeholder: "Press and hold here, then choose Paste" });
    openDialog({ title: "Paste", action: "Send to the terminal", submit: () => paste(field.value) }, field);
  }
}
