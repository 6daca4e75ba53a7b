// The list of pages: a sidebar that shows the current page, or on a phone a sheet that opens.
"use strict";
{
  const button = /** @type {HTMLElement} */ (document.querySelector("header button.menu"));
  const pages = /** @type {HTMLElement} */ (document.querySelector("nav.pages"));

  const reveal = () => {
    const current = /** @type {HTMLElement | null} */ (pages.querySelector("[aria-current]"));
    const bottom = current ? current.offsetTop + current.offsetHeight : 0;
    if (bottom > pages.clientHeight) pages.scrollTop = bottom - pages.clientHeight / 2;
  };
  /** @param {boolean} isOpen */
  const setOpen = (isOpen) => {
    document.body.classList.toggle("menu-open", isOpen);
    button.ariaExpanded = String(isOpen);
    if (isOpen) reveal();
  };

  button.addEventListener("click", () => setOpen(button.ariaExpanded !== "true"));
  addEventListener("keydown", (event) => event.key === "Escape" && setOpen(false));
  // A link or a search result may lead to this same page, which the open sheet would hide.
  addEventListener("click", ({ target }) => target instanceof Element && target.closest("a") && setOpen(false));
  addEventListener("pagehide", () => setOpen(false));
  reveal();
}
