// What a person types reaches the terminal that they see, in time, or goes nowhere.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { boardTest, PHONE } from "./support/board.js";
import { needChromium, until } from "./support/browser.js";

const screenOf = (agent, session) => agent.text("read_screen", { session });

boardTest("keys typed into a session that is killed go nowhere", async ({ page, agent, open, shot }) => {
  await agent.call("new_session", { name: "other", command: String.raw`printf '\a'; cat` });
  await open({ name: "login", command: "printf Password:; cat" });
  const address = page.url();
  await agent.call("kill_sessions", { sessions: ["login"] });
  await page.getByText("This session is gone").waitFor();
  await page.keyboard.type("cabn?secret\t\n\t\n");
  await page.locator(".bar").first().click();
  await page.keyboard.type("cabn?secret\n");
  await shot("gone");
  assert.equal(page.url(), address);
  assert.equal(await page.getByRole("dialog").count(), 0);
  assert.deepEqual((await agent.call("chat")).messages, []);
  assert.equal((await screenOf(agent, "other")).trim(), "");

  await page.keyboard.press("Control+,");
  await page.keyboard.press("a");
  await page.getByRole("heading", { name: "other" }).waitFor();
});

boardTest("typing goes on in the terminal after a dialog or a menu", async ({ page, press, row, open }) => {
  await open({ name: "work", command: "echo ready; cat" });
  await press("Session actions");
  await page.getByRole("menuitem", { name: "Set the size" }).click();
  await page.getByLabel("Columns").press("Control+a");
  await page.keyboard.type("90");
  await press("Resize");
  await page.getByRole("dialog", { includeHidden: true }).waitFor({ state: "detached" });
  await page.keyboard.type("cab");
  await press("Session actions");
  await page.keyboard.press("Escape");
  await page.keyboard.type("ana");
  await row("cabana").waitFor();
});

boardTest("Shift+Enter is Enter, except in a coding agent", async ({ page, row, open }) => {
  await open({ name: "login", command: String.raw`printf Password:; read -rs word; printf '\ngot %q\n\e]7501;state=idle\a' "$word"; cat` });
  await page.keyboard.type("secret");
  await page.keyboard.press("Shift+Enter");
  await row("got secret").waitFor();
  await page.keyboard.press("Shift+Enter");
  await row("^[[13;2u").waitFor();
});

boardTest("a paste that is too large is refused in words", async ({ page, row, open }) => {
  await open({ name: "work", command: "echo ready; cat" });
  await page.evaluate(() => navigator.clipboard.writeText("line\n".repeat(240_000)));
  await page.keyboard.press("Control+v");
  await page.getByText("nothing was pasted").waitFor();
  await page.keyboard.type("still here");
  await row("still here").waitFor();
});

boardTest("Ctrl+V pastes on a Russian layout and with Caps Lock", async ({ page, row, open }) => {
  await open({ name: "work", command: "echo ready; cat" });
  await page.evaluate(() => navigator.clipboard.writeText("pasted."));
  needChromium("a keyboard layout");
  const devtools = await page.context().newCDPSession(page);
  for (const key of ["м", "V"]) {
    await devtools.send("Input.dispatchKeyEvent", { type: "rawKeyDown", modifiers: 2, key, code: "KeyV", windowsVirtualKeyCode: 86 });
  }
  await row("pasted.pasted.").waitFor();
});

boardTest("a phone pastes with a key, also where it may not read the clipboard", async ({ page, press, row, open, shot }) => {
  await open({ name: "work", command: "echo ready; cat" });
  await page.evaluate(() => navigator.clipboard.writeText("one"));
  await press("Paste");
  await row("one").waitFor();
  await shot("phone-keys");
  await page.evaluate(() => Object.defineProperty(navigator, "clipboard", { value: undefined }));
  await press("Paste");
  await page.getByLabel("Text to paste").fill(" two");
  await press("Send to the terminal");
  await row("one two").waitFor();
}, PHONE);

boardTest("a paused daemon brings a warning, and what was typed never runs", async ({ page, daemon, agent, row, open, shot }) => {
  daemon.b7("stop");
  const server = spawn(daemon.program, ["serve", "--listen", new URL(page.url()).host], { env: daemon.env, cwd: daemon.home });
  await once(server.stdout, "data");
  await open({ name: "work" });
  server.kill("SIGSTOP");
  try {
    await page.keyboard.type("touch late\n");
    await page.getByText("what you type is not sent").waitFor();
    await shot("paused");
  } finally {
    server.kill("SIGCONT");
  }
  await page.getByText("Connected").waitFor();
  await page.keyboard.type("echo $((6*7))\n");
  await row("42").waitFor();
  assert.doesNotMatch(await screenOf(agent, "work"), /late/);
  assert.ok(!existsSync(join(daemon.home, "late")));
});

boardTest("an open session goes on through a restart, with its half-typed line", async ({ page, daemon, row, open }) => {
  await open({ name: "work" });
  await page.keyboard.type("n=6; echo $((n*7))\necho $((n*");
  await row("42").waitFor();
  await page.getByText("echo $((n*").nth(1).waitFor();
  // Firefox's driver reports no WebSocket events, so the page itself notes its next connection.
  await page.evaluate(() => {
    window.WebSocket = class extends WebSocket {
      constructor(url) {
        super(url);
        this.addEventListener("message", () => (window.hasReconnected = true));
      }
    };
  });
  daemon.b7("restart");
  await until(() => page.evaluate(() => window.hasReconnected));
  await page.getByText("Connected").waitFor();
  await page.keyboard.type("9))\n");
  await row("54").waitFor();
});

boardTest("signing out without the daemon forgets the token, says what remains, and ends the shortcuts", async ({ page, daemon, press, shot }) => {
  const other = await page.context().newPage();
  await other.goto(page.url());
  await other.getByText("No sessions yet").waitFor();
  daemon.b7("stop");
  await page.getByText("Offline").waitFor();
  await press("Settings");
  await press("Sign out of this browser");
  await page.getByText("a copy of that token would still work").waitFor();
  await other.getByText("This browser is no longer signed in").waitFor();
  assert.equal(await page.evaluate(() => localStorage.getItem("page-token.v1")), null);
  await page.keyboard.type("n?");
  await until(async () => (await page.getByRole("dialog").count()) === 0);
  await shot("signed-out");
});

boardTest("a program is the person's until they hand it back", async ({ page, agent, press, row, open }) => {
  await open({ name: "editor" });
  await page.keyboard.type("read -rp $((6*7)): line\n");
  await row("42:").waitFor();
  await page.keyboard.type("half a sentence");
  await page.getByText("Yours", { exact: true }).waitFor();
  const held = agent.call("send_input", { session: "editor", text: "echo got $line", wait: "done", timeout: "50s" });
  await page.getByText("Input waits").first().waitFor();
  await press("Hand back");
  await page.getByRole("button", { name: "Hand back" }).waitFor({ state: "detached" });
  await page.keyboard.press("Enter");
  assert.equal((await held).output, "got half a sentence");
});
