// Signs in, lays out the page, and shows the view that the address names.

import { signIn, signInCode } from "/shared/api.js";
import { emptyState, iconButton } from "/shared/controls.js";
import { fill, h } from "/shared/dom.js";
import { frame } from "/shared/frame.js";
import { applyTheme } from "/shared/theme.js";
import { tabTitle, urgentSessions } from "./attention.js";
import { changesView } from "./changes/view.js";
import { createChat } from "./chat.js";
import { filesView } from "./files.js";
import { goLive } from "./live.js";
import { notifyOfNews } from "./notifications.js";
import { overview } from "./overview.js";
import { HOME, pageShown, shown } from "./routes.js";
import { sessionView } from "./session.js";
import { listenForShortcuts } from "./shortcuts.js";
import { createSidebar } from "./sidebar.js";
import { change, loadProjects, onChange, state } from "./state.js";

/** Nothing announces an edited file, so uncommitted changes are looked for this often. */
const REFRESH_MS = 30_000;
const AFTER_COMMAND_MS = 2000;

const root = h("div", { class: "frame" });

/** @param {string} title */
function showSignedOut(title) {
  document.title = "Signed out · buster7";
  const advice = ["Run ", h("code", {}, "b7 open"), " in a terminal. It opens a new link that signs this browser in."];
  const remains = state.signOutProblem && h("p", { class: "notice warn", role: "alert" }, state.signOutProblem,
    " To revoke every browser's token, run ", h("code", {}, "b7 stop"), " and delete ", h("code", {}, "~/.buster7/pages.json"), ".");
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  fill(root, emptyState("lock", title, advice, remains));
}

function chosenView() {
  const [session, workspace] = [shown("session"), shown("files")];
  const changed = shown("changes");
  if (changed) return changesView(changed);
  if (session) return sessionView(session);
  return workspace ? filesView(workspace) : overview(shown("project"));
}

/** @param {() => unknown} refresh Runs soon after a session's state changes, since its command may have changed files. */
function refreshAfterCommands(refresh) {
  let [seen, isDue] = ["", false];
  onChange(() => {
    const states = String(state.sessions?.flatMap((session) => (session.workspace ? [session.state] : [])));
    if (states === seen) return;
    seen = states;
    if (!isDue) setTimeout(() => ((isDue = false), refresh()), AFTER_COMMAND_MS);
    isDue = true;
  });
}

function showBoard() {
  const chat = createChat();
  const sidebar = createSidebar(chat.toggle);
  const main = h("main");
  const offline = h("p", { class: "notice warn offline", role: "alert", hidden: true },
    "The daemon is not answering, so what you type is not sent. The board reconnects by itself; if the daemon has stopped, run ",
    h("code", {}, "b7 open"), ".");
  const [urgent, unread] = [h("span", { class: "count warn" }), h("span", { class: "count accent" })];
  const top = [h("a", { class: "brand", href: HOME }, "buster7"), urgent,
    h("span", { class: "grow" }), unread, iconButton("chat", "Open the chat", chat.toggle)];
  fill(root, ...frame(root, sidebar.element, top, offline, main), chat.element);

  let [page, view] = [pageShown(), chosenView()];
  main.append(view.element);
  view.focus?.();
  onChange(() => {
    if (state.link === "signed-out") {
      view.close?.();
      return showSignedOut("This browser is no longer signed in");
    }
    view.update();
    sidebar.update();
    offline.hidden = state.link !== "offline";
    urgent.textContent = String(urgentSessions().length || "");
    unread.textContent = String(state.unread || "");
    document.title = tabTitle();
  });
  addEventListener("hashchange", () => {
    if (page === pageShown()) return change({});
    view.close?.();
    [page, view] = [pageShown(), chosenView()];
    chat.place();
    fill(main, view.element);
    change({});
    view.focus?.();
  });
  const refresh = () => !document.hidden && state.link === "online" && loadProjects();
  document.addEventListener("visibilitychange", refresh);
  setInterval(refresh, REFRESH_MS);
  refreshAfterCommands(refresh);
  listenForShortcuts(chat.toggle);
  notifyOfNews();
  goLive(chat.load);
  change({});
}

applyTheme();
document.body.prepend(root);
// A new link pasted into this tab changes only the fragment.
addEventListener("hashchange", () => signInCode() && location.reload());
// iOS covers the page with its keyboard instead of shrinking it.
visualViewport?.addEventListener("resize", () => {
  if (visualViewport?.scale === 1) root.style.height = `${visualViewport.height}px`;
});

const outcome = await signIn();
if (outcome === "signed-in") showBoard();
else showSignedOut(outcome === "link-refused" ? "This link was already used, or has expired" : "Sign in to the board");
