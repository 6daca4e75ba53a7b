// The passphrase: setting it, locking, unlocking, and taking it off.

import { button, field, input } from "/shared/controls.js";
import { h } from "/shared/dom.js";
import { openDialog } from "/shared/overlays.js";
import { changeKeys } from "../server.js";
import { gate } from "./gate.js";
import { newPassphrase } from "./passphrase.js";
import { recover } from "./recover.js";

const secret = () => input({ type: "password", required: true, autofocus: true, autocomplete: "current-password" });

function confirmLock() {
  openDialog({ title: "Files are still being added", action: "Lock anyway", danger: true, submit: () => changeKeys("/lock", { force: true }) },
    h("p", {}, "Locking now stops that, and none of them will be saved. You can add them again after you unlock."));
}

/** The server knows of other tabs' uploads, but not of one whose files are still being listed. */
export async function lockNow() {
  if (document.querySelector(".upload progress")) return confirmLock();
  await changeKeys("/lock").catch((error) => (error.code === "uploading" ? confirmLock() : Promise.reject(error)));
}

export function unlockScreen() {
  const passphrase = secret();
  const submit = () => changeKeys("/unlock", { passphrase: passphrase.value }).finally(() => passphrase.select());
  const aside = button("I forgot my passphrase", recover, { kind: "quiet" });
  return gate({ title: "Terebyte is locked", action: "Unlock", submit, aside },
    h("p", { class: "muted" }, "Agents with an open door keep working meanwhile."), field("Passphrase", passphrase));
}

export function setPassphrase() {
  const passphrase = newPassphrase();
  const submit = () => changeKeys("/passphrase", { passphrase: passphrase.value() });
  openDialog({ title: "Set a passphrase", action: "Set passphrase", submit }, passphrase.element);
}

export function removePassphrase() {
  const passphrase = secret();
  const submit = () => changeKeys("/passphrase/remove", { passphrase: passphrase.value });
  openDialog({ title: "Remove the passphrase?", action: "Remove", danger: true, submit },
    h("p", {}, "Any program that runs under your account will be able to open your rooms."), field("Passphrase", passphrase));
}
