// The theme, and the connection that `b7 connect` also sets.

import { request, signOut } from "/shared/api.js";
import { button, field, input } from "/shared/controls.js";
import { h } from "/shared/dom.js";
import { messageOf, openDialog, toast } from "/shared/overlays.js";
import { themeField } from "/shared/theme.js";
import { notificationsField } from "../notifications.js";
import { change, state } from "../state.js";
import { reword } from "../tools.js";

/** @typedef {{saved: {server: string, has_token: boolean} | null, this: {address: string, command: string}}} Connection */

const signOutButton = () =>
  button("Sign out of this browser", () => signOut().catch((error) => change({ signOutProblem: messageOf(error) })));

/** The theme and signing out need no daemon. */
const showLocalSettings = (/** @type {unknown} */ why) =>
  openDialog({ title: "Settings" }, themeField(), h("p", { class: "notice warn" }, messageOf(why)), h("div", { class: "row" }, signOutButton()));

/** @param {Connection} connection */
function showSettings({ saved, this: here }) {
  const server = input({ required: true, placeholder: "host:port, or an https:// address", value: saved?.server });
  const token = input({ type: "password", placeholder: saved?.has_token ? "Enter it again to save a change" : "That server's token" });

  async function submit() {
    await request("PUT", "/connection", { server: server.value.trim(), token: token.value.trim() || undefined }).catch(reword);
    toast(`Saved. b7 on the daemon's machine now uses ${server.value.trim()}.`);
  }

  async function forget() {
    dialog.close();
    await request("DELETE", "/connection");
    toast("Forgotten. b7 uses the local daemon again.");
  }

  const dialog = openDialog({ title: "Settings", action: "Save the connection", submit },
    themeField(),
    notificationsField(),
    h("section", { class: "stack part" },
      h("h2", {}, "Use this daemon from another machine"),
      h("p", { class: "muted small" }, `It listens on ${here.address}. Run this on the other machine. `,
        h("code", {}, "b7 connect"), " on the daemon's machine says where the token is."),
      h("pre", { class: "command" }, here.command)),
    h("section", { class: "stack part" },
      h("h2", {}, "Use another daemon"),
      h("p", { class: "muted small" }, "Agents and commands on this daemon's machine will go there instead. This board stays here."),
      field("Server", server), field("Token", token)),
    h("div", { class: "row" },
      saved && button("Forget the connection", () => forget().catch(toast)),
      signOutButton()));
}

export function openSettings() {
  if (state.link === "offline") return showLocalSettings("The daemon is not answering, so its connections cannot be shown.");
  return request("GET", "/connection").then(showSettings, showLocalSettings);
}
