// Paths are relative to the repository's root, where `lint` runs.

import js from "@eslint/js";
import globals from "globals";

const parsesMarkup = ["innerHTML", "outerHTML", "insertAdjacentHTML", "setHTMLUnsafe", "srcdoc"];
const message = "Users' text must stay text: build elements with h() from dom.js.";

export default [
  { ignores: ["target/"] },
  js.configs.recommended,
  {
    languageOptions: { globals: globals.browser },
    rules: {
      eqeqeq: "error",
      "no-eval": "error",
      "no-var": "error",
      "prefer-const": "error",
      "no-restricted-properties": ["error", ...parsesMarkup.map((property) => ({ property, message }))],
    },
  },
  { files: ["tests/**"], languageOptions: { globals: globals.node } },
];
