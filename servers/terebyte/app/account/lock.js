// The passphrase: setting it, locking, unlocking, and taking it off.

import { request } from "/shared/api.js";
import { button, field, input } from "/shared/controls.js";
import { h } from "/shared/dom.js";
import { openDialog } from "/shared/overlays.js";
import { change, refresh } from "../server.js";
import { gate } from "./gate.js";
import { recover } from "./recover.js";

const SHORTEST = 8;

/** @param {"new-password" | "current-password"} autocomplete */
const secret = (autocomplete) => input({ type: "password", required: true, autofocus: true, autocomplete });

/**
 * @param {string} route
 * @param {string} [passphrase]
 */
async function post(route, passphrase) {
  const keys = await request("POST", route, { passphrase }).catch((error) => {
    throw error.code === "wrong_passphrase" ? new Error("That is not the passphrase. Check Caps Lock, and try again.") : error;
  });
  change({ keys });
  refresh();
}

export const lockNow = () => post("/lock");

export function unlockScreen() {
  const passphrase = secret("current-password");
  const submit = () => post("/unlock", passphrase.value).finally(() => passphrase.select());
  const aside = button("I forgot my passphrase", recover, { kind: "quiet" });
  return gate({ title: "Terebyte is locked", action: "Unlock", submit, aside },
    h("p", { class: "muted" }, "Agents with an open door keep working meanwhile."), field("Passphrase", passphrase));
}

export function setPassphrase() {
  const [first, second] = [secret("new-password"), secret("new-password")];
  first.minLength = SHORTEST;
  async function submit() {
    if (first.value !== second.value) throw new Error("The two do not match. Type them again.");
    await post("/passphrase", first.value);
  }
  openDialog({ title: "Set a passphrase", action: "Set passphrase", submit },
    field("New passphrase", first, `At least ${SHORTEST} characters. If you forget it, your recovery words let you back in.`), field("The same again", second));
}

export function removePassphrase() {
  const passphrase = secret("current-password");
  openDialog({ title: "Remove the passphrase?", action: "Remove", danger: true, submit: () => post("/passphrase/remove", passphrase.value) },
    h("p", {}, "Any program that runs under your account will be able to open your rooms."), field("Passphrase", passphrase));
}
