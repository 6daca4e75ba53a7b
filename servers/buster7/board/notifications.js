// Desktop notifications, for what starts to want attention while the person is in another window.

import { h } from "/shared/dom.js";
import { toast } from "/shared/overlays.js";
import { HAS_NEWS, statusOf, urgentSessions } from "./attention.js";
import { go, linkTo } from "./routes.js";
import { onChange, state } from "./state.js";

const WANTED_KEY = "notifications.v1";

/** A page has them only over HTTPS or loopback. */
const isPossible = () => isSecureContext && "Notification" in window;
const isOn = () => isPossible() && Notification.permission === "granted" && localStorage.getItem(WANTED_KEY) === "true";

export function notificationsField() {
  const box = h("input", { type: "checkbox", checked: isOn() });
  box.addEventListener("change", async () => {
    if (box.checked && (await Notification.requestPermission()) !== "granted") {
      box.checked = false;
      toast("The browser blocks notifications from this page. Allow them in its site settings.");
    }
    localStorage.setItem(WANTED_KEY, String(box.checked));
  });
  return isPossible() && h("label", { class: "row" }, box, "Notify me when a session or an agent needs me");
}

/** What wants attention now. Its `tag` changes with each new reason, and is the same in every tab. */
function reasons() {
  const ofSessions = urgentSessions().map((session) => {
    const { id, name, commands, bells, notices, notice } = session;
    const { label } = statusOf(session);
    return { tag: `${id} ${label} ${commands} ${bells} ${notices}`, title: name, body: (label === HAS_NEWS && notice) || label, link: linkTo("session", id) };
  });
  const questions = state.questions.map(({ id, from, text }) => ({ tag: `chat ${id}`, title: `${from} asks`, body: text, link: undefined }));
  return [...ofSessions, ...questions];
}

export function notifyOfNews() {
  /** @type {Set<string> | undefined} What was there when the page opened is no news. */
  let known;
  onChange(() => {
    if (!state.sessions) return;
    const current = reasons();
    for (const { tag, title, body, link } of current) {
      if (!known || known.has(tag) || !isOn() || document.hasFocus()) continue;
      new Notification(title, { body, tag }).onclick = () => {
        focus();
        if (link) go(link);
      };
    }
    known = new Set(current.map(({ tag }) => tag));
  });
}
