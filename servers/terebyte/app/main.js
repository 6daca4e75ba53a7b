// Signs in, and shows the screen that fits the state of the member's keys.

import { signIn, signInCode } from "/shared/api.js";
import { emptyState } from "/shared/controls.js";
import { h, redraw } from "/shared/dom.js";
import { applyTheme } from "/shared/theme.js";
import { firstRunScreen, wordsScreen } from "./account/first-run.js";
import { unlockScreen } from "./account/lock.js";
import { goLive, on, state } from "./server.js";
import { createShell } from "./shell.js";

const root = h("div", { class: "frame" });
const shell = createShell(root);
const offline = h("p", { class: "notice warn offline", role: "alert", hidden: true },
  "Terebyte is not answering. If it has stopped, run ", h("code", {}, "terebyte app"), " again. What you saved is safe.");

/** @param {string} title */
const signedOut = (title) =>
  emptyState("lock", title, ["Press Enter in the window where ", h("code", {}, "terebyte app"), " runs, or start it again. It gives a new link that signs this browser in."]);

const SCREENS = {
  "signed-out": () => [signedOut("Open Terebyte from its link")],
  "link-refused": () => [signedOut("This link was already used, or has expired")],
  connecting: () => [h("p", { class: "loading muted" }, "Opening…")],
  first_run: () => [firstRunScreen()],
  words: () => [wordsScreen()],
  locked: () => [unlockScreen()],
  open: shell.open,
};

/** @type {keyof typeof SCREENS | undefined} */
let shown;

/** @param {keyof typeof SCREENS} screen */
function show(screen) {
  if (screen === shown) return;
  shown = screen;
  // Nothing of a room may stay on the screen once it is locked.
  shell.close();
  redraw(root, screen, SCREENS[screen]);
  root.querySelector("input[autofocus]")?.closest("input")?.focus();
}

applyTheme();
document.body.prepend(offline, root);
// A new link pasted into this tab changes only the fragment.
addEventListener("hashchange", () => signInCode() && location.reload());
on("change", () => {
  offline.hidden = state.link !== "offline";
  show(state.link === "signed-out" ? "signed-out" : (state.keys?.state ?? "connecting"));
});

const outcome = await signIn();
show(outcome === "signed-in" ? "connecting" : outcome);
if (outcome === "signed-in") goLive();
