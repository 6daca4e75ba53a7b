// Each block of code gets a copy button, and wraps between its flags rather than inside one.
"use strict";
for (const block of document.querySelectorAll("article pre")) {
  const frame = Object.assign(document.createElement("div"), { className: "code" });
  const button = Object.assign(document.createElement("button"), { textContent: "Copy", ariaLive: "polite" });
  block.replaceWith(frame);
  frame.append(block, button);

  const code = block.querySelector(".language-sh, .language-console, .language-text");
  code?.replaceChildren(
    ...code.textContent.split(/(--?[a-z][\w-]*)/i).map((textContent, at) => {
      return at % 2 ? Object.assign(document.createElement("span"), { className: "flag", textContent }) : textContent;
    }),
  );

  // With its last line break, a pasted command would run before it could be edited.
  const text = block.textContent.replace(/\n$/, "");
  // Of a recorded session, only the commands are worth pasting.
  const commands = code?.matches(".language-console") ? text.match(/(?<=^\$ )(.*\\\n)*.*/gm) : null;
  button.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(commands?.join("\n") ?? text);
      button.textContent = "Copied";
    } catch {
      // Plain HTTP has no clipboard.
      getSelection()?.selectAllChildren(block);
      button.textContent = "Selected";
    }
    setTimeout(() => (button.textContent = "Copy"), 2000);
  });
}
