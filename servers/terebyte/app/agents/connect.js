// Connect an agent: its code, the room, and the terms of its door.

import { field, input, select } from "/shared/controls.js";
import { h } from "/shared/dom.js";
import { openDialog } from "/shared/overlays.js";
import { copyButton } from "../panel.js";
import { go } from "../routes.js";
import { roomById, state, tellUnless } from "../server.js";
import { checkbox, permissionsField, span, SPANS, untilField } from "./terms.js";

/** @import { Door } from "../types.js" */

/** @param {string} word */
const quoted = (word) => (/^[\w.,:/-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

/**
 * @param {string} room
 * @param {string} name
 */
function pairCommand(room, name) {
  const relay = roomById(room)?.relay ?? "local";
  const elsewhere = relay === "local" ? "" : ` --relay ${quoted(relay)}`;
  return `${state.keys?.program} pair --name ${quoted(name.trim() || "Agent")}${elsewhere}`;
}

/** @param {Door} door */
function showConnected(door) {
  openDialog({ title: `${door.name} is connected` },
    h("p", {}, `${span(door)}. Check that the agent shows this fingerprint. If it shows another, revoke the door.`),
    h("p", { class: "print large" }, door.fingerprint),
    h("p", { class: "muted" }, "Yours is ", h("span", { class: "print" }, state.keys?.fingerprint),
      ". The agent has also been shown one last command, which adds Terebyte to its tools. Ask it to run that."));
}

/** @param {string} roomId */
export function connectAgent(roomId) {
  const code = input({ class: "input code", required: true, autofocus: true, maxlength: 40, placeholder: "XXX-XXX-XXX", "aria-label": "Pairing code" });
  const room = select((state.rooms ?? []).map(({ id, name }) => [id, name]), roomId);
  const name = input({ class: "input named", value: "Claude", "aria-label": "The agent's name", title: "What to call the agent" });
  const command = h("pre", { class: "command grow" }, pairCommand(roomId, name.value));
  for (const part of [room, name]) part.addEventListener("input", () => (command.textContent = pairCommand(room.value, name.value)));
  const [permissions, until] = [permissionsField(), untilField(SPANS, "today")];
  const review = checkbox("Review its changes", "Each save waits until you approve it", false);
  const closed = new AbortController();

  async function submit() {
    const allow = permissions.value();
    if (allow.length === 0) throw new Error("Tick at least one thing that the agent may do.");
    const terms = { code: code.value.trim(), room: room.value, allow, until: until.value(), review: review.box.checked };
    const { door } = await tellUnless("grant", terms, closed.signal);
    go({ room: room.value, tab: "agents" });
    showConnected(door);
  }

  const dialog = openDialog({ title: "Connect an agent", action: "Connect", submit },
    h("ol", { class: "steps stack" },
      h("li", {}, h("h3", {}, "Ask your agent to run this and tell you the code"),
        h("label", { class: "row muted small" }, "Call the agent", name),
        h("div", { class: "row" }, command, copyButton(() => command.textContent ?? ""))),
      h("li", {}, h("h3", {}, "Type the code within ten minutes"), code),
      h("li", {}, h("h3", {}, "Choose its door"),
        h("div", { class: "row top" }, field("Room", room), until.element), permissions.element, review.element)),
    h("p", { class: "muted small" }, "Whatever the agent reads is also seen by the company that runs its AI."));
  dialog.addEventListener("close", () => closed.abort());
}
