// A copy button on each block of code.
"use strict";
for (const block of document.querySelectorAll("article pre")) {
  const frame = Object.assign(document.createElement("div"), { className: "code" });
  const button = Object.assign(document.createElement("button"), { textContent: "Copy", ariaLive: "polite" });
  block.replaceWith(frame);
  frame.append(block, button);
  button.addEventListener("click", async () => {
    try {
      // With its last line break, a pasted command would run before it could be edited.
      await navigator.clipboard.writeText(block.textContent.replace(/\n$/, ""));
      button.textContent = "Copied";
    } catch {
      // Plain HTTP has no clipboard.
      getSelection()?.selectAllChildren(block);
      button.textContent = "Selected";
    }
    setTimeout(() => (button.textContent = "Copy"), 2000);
  });
}
