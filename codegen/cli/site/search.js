// Search, in a dialog. The index loads on first use, and its words are only ever shown as text.
"use strict";

/**
 * @typedef {{ url: string, title: string, within: string, text: string }} Entry
 * @typedef {{ entry: Entry, title: string, all: string }} Folded
 */
{
  const MAX_RESULTS = 30;
  const dialog = /** @type {HTMLDialogElement} */ (document.querySelector("dialog.search"));
  const input = /** @type {HTMLInputElement} */ (dialog.querySelector("input"));
  const list = /** @type {HTMLElement} */ (dialog.querySelector("[role=listbox]"));
  const status = /** @type {HTMLElement} */ (dialog.querySelector("[role=status]"));
  const root = dialog.dataset.root ?? "";
  /** @type {Folded[] | undefined} */
  let index;
  let isRequested = false;
  let chosen = 0;

  /** So that "send input" finds `send_input`. @param {string} text */
  const fold = (text) => text.toLowerCase().replace(/[_-]/g, " ");

  /** @param {string} tag @param {...(Node | string)} children */
  const element = (tag, ...children) => {
    const made = document.createElement(tag);
    made.append(...children);
    return made;
  };

  const load = () => {
    isRequested = true;
    const script = Object.assign(document.createElement("script"), { src: `${root}search-index.js` });
    script.onload = () => {
      const entries = /** @type {Entry[]} */ (Reflect.get(window, "searchIndex"));
      index = entries.map((entry) => {
        return { entry, title: fold(entry.title), all: fold(`${entry.title} ${entry.within} ${entry.text}`) };
      });
      show();
    };
    script.onerror = () => {
      isRequested = false;
      status.textContent = "The index, search-index.js, did not load. Open the search again to retry.";
    };
    document.head.append(script);
  };

  /** Entries that hold every word, those with them in the title first. @param {string[]} words */
  const find = (words) => {
    const phrase = words.join(" ");
    /** @param {Folded} found */
    const score = ({ title, all }) =>
      (title === phrase ? 100 : 0) +
      10 * words.filter((word) => title.includes(word)).length +
      Math.min(all.split(phrase).length - 1, 9);
    return (index ?? [])
      .filter(({ all }) => words.every((word) => all.includes(word)))
      .map((found) => ({ entry: found.entry, score: score(found) }))
      .sort((one, other) => other.score - one.score);
  };

  /** The text around the first word that it holds. @param {string} text @param {string[]} words */
  const excerpt = (text, words) => {
    const folded = fold(text);
    const word = [words.join(" "), ...words].find((word) => folded.includes(word)) ?? "";
    const at = folded.indexOf(word);
    const start = at > 50 ? text.lastIndexOf(" ", at - 30) + 1 : 0;
    const end = at + word.length;
    const before = (start ? "… " : "") + text.slice(start, at);
    return element("span", before, element("mark", text.slice(at, end)), text.slice(end, end + 200));
  };

  /** @param {number} at */
  const choose = (at) => {
    const options = [...list.children];
    chosen = (at + options.length) % options.length || 0;
    options.forEach((option, at) => (option.ariaSelected = String(at === chosen)));
    options[chosen]?.scrollIntoView({ block: "nearest" });
    input.setAttribute("aria-activedescendant", options[chosen]?.id ?? "");
  };

  const show = () => {
    const words = fold(input.value).split(/\s+/).filter(Boolean);
    const found = words.length ? find(words) : [];
    const options = found.slice(0, MAX_RESULTS).map(({ entry }, at) => {
      const unseen = words.filter((word) => !fold(entry.title).includes(word));
      const link = element("a", element("b", entry.title), element("small", entry.within), excerpt(entry.text, unseen));
      return Object.assign(link, { href: root + entry.url, id: `result:${at}`, role: "option", tabIndex: -1 });
    });
    list.replaceChildren(...options);
    choose(0);
    if (!index) status.textContent = "Loading…";
    else if (!words.length) status.textContent = "Type a tool, a parameter or any words.";
    else if (found.length > MAX_RESULTS) status.textContent = `The best ${MAX_RESULTS} of ${found.length} results`;
    else status.textContent = `${found.length || "No"} ${found.length === 1 ? "result" : "results"}`;
  };

  const open = () => {
    if (!isRequested) load();
    dialog.showModal();
    input.select();
    show();
  };

  document.querySelector("header .find")?.addEventListener("click", open);
  addEventListener("keydown", (event) => {
    const isTyping = event.target instanceof Element && event.target.matches("input, textarea");
    const isShortcut = event.ctrlKey || event.metaKey ? event.key === "k" : event.key === "/" && !isTyping;
    if (!isShortcut || dialog.open) return;
    event.preventDefault();
    open();
  });
  input.addEventListener("input", show);
  input.addEventListener("keydown", (event) => {
    if (event.isComposing) return;
    if (event.key === "ArrowDown") choose(chosen + 1);
    else if (event.key === "ArrowUp") choose(chosen - 1);
    else if (event.key === "Enter") list.querySelectorAll("a")[chosen]?.click();
    else return;
    event.preventDefault();
  });
  dialog.addEventListener("click", ({ target }) => {
    if (target === dialog || (target instanceof Element && target.closest("a, button"))) dialog.close();
  });
  // Otherwise the hidden field keeps the focus for a moment, and takes the next "/" as typing.
  dialog.addEventListener("close", () => dialog.open || input.blur());
}
