// Search, in a dialog. The index loads on first use, and its words are only ever shown as text.
"use strict";

/**
 * @typedef {{ url: string, title: string, within: string, text: string, server: string, names: string[] }} Entry
 * @typedef {{ entry: Entry, title: string, command: string, parameters: string[], all: string }} Folded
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
  /** @type {"idle" | "sent" | "failed"} */
  let request = "idle";
  /** Whether Enter was pressed before the index arrived. */
  let isEnterPending = false;
  let chosen = 0;

  /** Punctuation counts as a space, so that "send input" and "send_input()" find `send_input`. @param {string} text */
  const fold = (text) => text.toLowerCase().replace(/[\p{P}`|]/gu, " ");
  /** @param {string} text */
  const foldName = (text) => fold(text).trim().replace(/\s+/g, " ");

  /** @param {string} tag @param {...(Node | string)} children */
  const element = (tag, ...children) => {
    const made = document.createElement(tag);
    made.append(...children);
    return made;
  };

  const load = () => {
    request = "sent";
    const script = Object.assign(document.createElement("script"), { src: `${root}search-index.js` });
    script.onload = () => {
      const entries = /** @type {Entry[]} */ (Reflect.get(window, "searchIndex"));
      index = entries.map((entry) => {
        const [command = "", ...parameters] = entry.names.map(foldName);
        const all = foldName([entry.title, entry.within, ...entry.names, entry.text].join(" "));
        return { entry, title: foldName(entry.title), command, parameters, all };
      });
      show();
      if (isEnterPending && dialog.open) go();
    };
    script.onerror = () => {
      request = "failed";
      show();
    };
    document.head.append(script);
  };

  /**
   * Entries that hold every word. An exact title or command ranks first, then an exact parameter, then
   * whole words, and then parts of words. Of equals, this page's own server ranks first.
   * @param {string[]} terms What was typed between spaces, so that `to_line` is one term of two words.
   */
  const find = (terms) => {
    const phrase = terms.join(" ");
    const words = phrase.split(" ");
    /** @param {string} text @param {string} part */
    const hasWhole = (text, part) => ` ${text} `.includes(` ${part} `);
    /** @param {Folded} found */
    const score = ({ entry, title, command, parameters, all }) => {
      /** @param {string} name */
      const isName = (name) => title === name || ` ${command}`.endsWith(` ${name}`);
      const isNamed = terms.some((term) => title === term) || (command && phrase.startsWith(`${command} `));
      return (
        (isName(phrase) ? 1000 : isNamed ? 300 : 0) +
        (title === phrase ? 100 : 0) +
        200 * terms.filter((term) => parameters.includes(term)).length +
        40 * words.filter((word) => hasWhole(title, word)).length +
        20 * terms.filter((term) => hasWhole(all, term)).length +
        (entry.server && entry.server === dialog.dataset.server ? 15 : 0) +
        5 * words.filter((word) => title.includes(word)).length +
        Math.min(all.split(phrase).length - 1, 9)
      );
    };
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
    const terms = input.value.split(/\s+/).map(foldName).filter(Boolean);
    const words = terms.flatMap((term) => term.split(" "));
    const found = words.length ? find(terms) : [];
    const options = found.slice(0, MAX_RESULTS).map(({ entry }, at) => {
      const unseen = words.filter((word) => !fold(entry.title).includes(word));
      const link = element("a", element("b", entry.title), element("small", entry.within), excerpt(entry.text, unseen));
      return Object.assign(link, { href: root + entry.url, id: `result:${at}`, role: "option", tabIndex: -1 });
    });
    list.replaceChildren(...options);
    choose(0);
    if (request === "failed") status.textContent = "The index, search-index.js, did not load. Press Enter to try again.";
    else if (!index) status.textContent = "Loading…";
    else if (!words.length) status.textContent = "Type a tool, a parameter or any words.";
    else if (found.length > MAX_RESULTS) status.textContent = `The best ${MAX_RESULTS} of ${found.length} results`;
    else status.textContent = `${found.length || "No"} ${found.length === 1 ? "result" : "results"}`;
  };

  const go = () => {
    isEnterPending = !index;
    if (request === "failed") load();
    if (index) list.querySelectorAll("a")[chosen]?.click();
    else show();
  };

  const open = () => {
    isEnterPending = false;
    if (request !== "sent") load();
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
  input.addEventListener("input", () => {
    isEnterPending = false;
    show();
  });
  input.addEventListener("keydown", (event) => {
    if (event.isComposing) return;
    if (event.key === "ArrowDown") choose(chosen + 1);
    else if (event.key === "ArrowUp") choose(chosen - 1);
    else if (event.key === "Enter") go();
    else return;
    event.preventDefault();
  });
  dialog.addEventListener("click", ({ target }) => {
    if (target === dialog || (target instanceof Element && target.closest("a, button"))) dialog.close();
  });
  // Otherwise the hidden field keeps the focus for a moment, and takes the next "/" as typing.
  dialog.addEventListener("close", () => dialog.open || input.blur());
}
