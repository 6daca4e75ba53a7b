// The light and dark switch. This runs before the page is drawn, so that it never flashes.
"use strict";
{
  const KEY = "specsmith-theme-1";
  const page = document.documentElement;
  page.classList.add("scripted");
  try {
    page.dataset.theme = localStorage.getItem(KEY) ?? "";
  } catch {
    // Where storage is blocked, each page starts as the system is set.
  }

  addEventListener("DOMContentLoaded", () => {
    document.querySelector("header .theme")?.addEventListener("click", () => {
      const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
      const next = (page.dataset.theme || system) === "dark" ? "light" : "dark";
      // Choosing the system's setting means following it again.
      page.dataset.theme = next === system ? "" : next;
      localStorage.setItem(KEY, page.dataset.theme);
    });
  });
}
