// Light or dark: the system's choice, unless the person makes one.

import { field, select } from "./controls.js";

const THEME_KEY = "theme.v1";
const chosen = () => localStorage.getItem(THEME_KEY) ?? "system";

export function applyTheme() {
  document.documentElement.dataset.theme = chosen();
}

export function themeField() {
  const choice = select([["system", "Match the system"], ["light", "Light"], ["dark", "Dark"]], chosen());
  choice.addEventListener("change", () => {
    localStorage.setItem(THEME_KEY, choice.value);
    applyTheme();
  });
  return field("Theme", choice);
}
