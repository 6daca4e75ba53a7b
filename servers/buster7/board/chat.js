// The chat panel, and the count of what the person has not read.

import { oneAtATime } from "/shared/api.js";
import { button, emptyState, iconButton } from "/shared/controls.js";
import { fill, h } from "/shared/dom.js";
import { messageOf } from "/shared/overlays.js";
import { shown } from "./routes.js";
import { change } from "./state.js";
import { call } from "./tools.js";

/** @import { Message } from "./types.js" */

const READ_KEY = "chat-read.v1";
const OPEN_KEY = "chat-open.v1";
const PAGE = 50;
const besideTheBoard = matchMedia("(min-width: 1100px)");
/** In a narrower window, the chat would leave a session's 120 columns, or a diff, too small to read. */
const roomForBoth = matchMedia("(min-width: 1540px)");

/**
 * @param {Message} message
 * @param {(message: Message) => void} reply
 */
function bubble(message, reply) {
  const { id, from, via, text, at, to } = message;
  const date = new Date(at);
  const today = date.toDateString() === new Date().toDateString();
  const when = date.toLocaleString([], { timeStyle: "short", dateStyle: today ? undefined : "medium" });
  return h("article", { class: `message ${via === "board" ? "mine" : ""}`, "data-id": id },
    h("header", { class: "row small" },
      h("strong", { class: "clip" }, from),
      to ? h("span", { class: "clip muted" }, `to ${to}`) : via !== "board" && h("span", { class: "muted" }, `via ${via}`),
      h("time", { class: "muted", datetime: at }, when)),
    h("p", {}, text),
    via !== "board" && h("footer", { class: "row" },
      h("span", { class: "badge warn" }, "Waiting for an answer"),
      h("button", { class: "button quiet", "aria-label": `Reply to ${from}`, onclick: () => reply(message) }, "Reply")));
}

/**
 * Reads on from `after` until `before`, or the end. A reply may hold less than was asked for.
 * @param {number} after
 * @param {number} before
 */
async function between(after, before = Infinity) {
  /** @type {Message[]} */
  const found = [];
  for (;;) {
    /** @type {{messages: Message[], waiting?: number[]}} */
    const { messages, waiting = [] } = await call("chat", { after: found.at(-1)?.id ?? after, limit: PAGE });
    const wanted = messages.filter(({ id }) => id < before);
    if (wanted.length === 0) return { found, waiting };
    found.push(...wanted);
  }
}

export function createChat() {
  /** @type {Message[]} */
  let messages = [];
  const list = h("div", { class: "stack", role: "log", "aria-label": "Messages" });
  const earlier = button("Show earlier messages", () => loadEarlier().catch(report), { kind: "quiet" });
  const empty = emptyState("chat", "No messages yet", ["Agents ask their questions here. Write below to leave them a note."]);
  const scroller = h("div", { class: "messages", onscroll: countUnread }, earlier, list, empty);
  const divider = h("div", { class: "unread-mark row small" }, "New");
  const problem = h("p", { class: "notice bad", role: "alert" });
  const draft = h("textarea", { class: "input", rows: 1, placeholder: "Write a message", "aria-label": "Message" });
  const replying = h("div", { class: "replying row small muted", hidden: true });
  /** @type {Message | undefined} */
  let answered;
  /** The person chose what to answer, or chose to answer nothing. */
  let hasChosen = false;
  const form = h("form", { class: "row", onsubmit: post }, draft, h("button", { class: "button primary" }, "Send"));
  const element = h("aside", { class: "chat", "aria-label": "Chat" },
    h("header", { class: "bar row" }, h("h2", { class: "grow" }, "Chat"), iconButton("close", "Hide the chat", toggle)),
    scroller, problem, replying, form);
  /** The person has opened the chat although it takes room from a session. */
  let isWantedBesideSession = false;
  element.hidden = true;
  earlier.hidden = true;

  const atEnd = () => scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < 40;
  const isWatched = () => !element.hidden && document.hasFocus() && atEnd();
  const lastRead = () => Number(localStorage.getItem(READ_KEY));
  const unread = () => messages.filter(({ id, via }) => id > lastRead() && via !== "board");

  /** @param {unknown} error */
  function report(error) {
    problem.textContent = messageOf(error);
  }

  /** @param {Message | undefined} message */
  function setAnswered(message) {
    answered = message;
    replying.hidden = !message;
    fill(replying, h("span", { class: "grow clip" }, `Reply to ${message?.from}: ${message?.text}`), iconButton("close", "Write to everyone", () => replyTo(undefined)));
  }

  /** @param {Message | undefined} message */
  function replyTo(message) {
    setAnswered(message);
    hasChosen = true;
    draft.focus();
  }

  /** @param {number[]} ids A "yes" for everyone would answer every question, so the draft answers the newest. */
  function showWaiting(ids) {
    for (const article of list.querySelectorAll("article")) article.classList.toggle("waiting", ids.includes(Number(article.dataset.id)));
    const questions = messages.filter(({ id, via, to = "person" }) => ids.includes(id) && via !== "board" && to === "person");
    if (!hasChosen && !draft.value) setAnswered(questions.at(-1));
    change({ questions });
  }

  function countUnread() {
    const last = messages.at(-1);
    if (last && isWatched() && last.id > lastRead()) localStorage.setItem(READ_KEY, String(last.id));
    // Ids have no gaps, so they also count the messages that are not loaded.
    const notLoaded = Math.max(0, (messages[0]?.id ?? 0) - 1 - lastRead());
    change({ unread: unread().length + notLoaded });
  }

  const load = oneAtATime(async () => {
    try {
      const last = messages.at(-1);
      /** @type {Message[]} */
      const newest = last ? [] : (await call("chat", { limit: PAGE })).messages;
      const { found, waiting } = await between(last?.id ?? newest.at(-1)?.id ?? 0);
      const fresh = [...newest, ...found];
      const [following, watched] = [atEnd(), last && isWatched()];
      messages.push(...fresh);
      // A mark past the end was left by another daemon at this address.
      if (!last && lastRead() > (fresh.at(-1)?.id ?? 0)) localStorage.removeItem(READ_KEY);
      const firstUnread = watched ? undefined : unread()[0];
      for (const message of fresh) list.append(...(message === firstUnread ? [divider] : []), bubble(message, replyTo));
      showWaiting(waiting);
      empty.hidden = messages.length > 0;
      earlier.hidden = !(messages[0]?.id > 1);
      if (following) scroller.scrollTop = scroller.scrollHeight;
      fill(problem);
      countUnread();
    } catch (error) {
      report(error);
    }
  });

  async function loadEarlier() {
    earlier.disabled = true;
    const first = messages[0].id;
    const { found: older } = await between(Math.max(0, first - 1 - PAGE), first).finally(() => (earlier.disabled = false));
    messages = [...older, ...messages];
    list.prepend(...older.map((message) => bubble(message, replyTo)));
    earlier.hidden = older.length === 0 || messages[0].id === 1;
  }

  /** @param {SubmitEvent} event */
  async function post(event) {
    event.preventDefault();
    if (draft.readOnly || !draft.value.trim()) return;
    draft.readOnly = true;
    try {
      await call("chat", { text: draft.value, reply_to: answered?.id, limit: 1 });
      [draft.value, hasChosen] = ["", false];
      setAnswered(undefined);
      load();
      divider.remove();
      scroller.scrollTop = scroller.scrollHeight;
    } catch (error) {
      report(error);
    }
    draft.readOnly = false;
  }

  const crowdsSession = () => !!(shown("session") ?? shown("changes")) && !roomForBoth.matches;

  /** Shows or hides the chat, as suits the window and the page. */
  function place() {
    const isWanted = crowdsSession() ? isWantedBesideSession : localStorage.getItem(OPEN_KEY) !== "false";
    const isOpen = besideTheBoard.matches ? isWanted : history.state?.chat === true;
    if (isOpen !== element.hidden) return;
    element.hidden = !isOpen;
    if (element.hidden) return divider.remove();
    scroller.scrollTop = scroller.scrollHeight;
    countUnread();
  }

  function toggle() {
    const opens = element.hidden;
    // Where it covers the board it is a step in the history, so that Back closes it.
    if (!besideTheBoard.matches && !opens) return history.back();
    if (!besideTheBoard.matches) history.pushState({ chat: true }, "");
    else if (crowdsSession()) isWantedBesideSession = opens;
    else localStorage.setItem(OPEN_KEY, String(opens));
    place();
    if (opens) draft.focus();
  }

  draft.addEventListener("keydown", (event) => {
    if (event.isComposing) return;
    if (event.key === "Escape") draft.blur();
    if (event.key !== "Enter" || event.shiftKey) return;
    event.preventDefault();
    form.requestSubmit();
  });
  addEventListener("focus", countUnread);
  addEventListener("storage", ({ key }) => key === READ_KEY && countUnread());
  addEventListener("popstate", () => besideTheBoard.matches || place());
  for (const query of [besideTheBoard, roomForBoth]) query.addEventListener("change", place);
  place();
  return { element, load, toggle, place };
}
