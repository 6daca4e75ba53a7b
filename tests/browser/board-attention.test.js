// Failures and news stand out, and what a session serves or names can be opened.

import assert from "node:assert/strict";
import { boardTest } from "./support/board.js";
import { until } from "./support/browser.js";

boardTest("a failed command, a program's news and a question stand out and notify", async ({ page, agent, press, shot }) => {
  await page.evaluate(() => {
    document.hasFocus = () => false;
    window.shown = [];
    window.Notification = class {
      static permission = "granted";
      static requestPermission = async () => "granted";
      constructor(title, { body }) {
        window.shown.push(`${title}: ${body}`);
      }
    };
  });
  await press("Settings");
  await page.getByLabel("Notify me").check();
  await press("Cancel");
  const run = (session, text) => agent.call("send_input", { session, text, wait: "done" });
  const notified = (text) => until(async () => (await page.evaluate(() => window.shown)).includes(text));
  for (const name of ["tests", "build"]) await agent.call("new_session", { name });
  await run("tests", "(exit 2)");
  await notified("tests: Failed (2)");
  await run("build", String.raw`printf '\e]9;4;1;50\a\e]777;notify;Build;<b>done</b>\a'`);
  await notified("build: Build: <b>done</b>");
  await page.locator(".card.urgent", { hasText: "Build: <b>done</b>" }).waitFor();
  const asked = agent.call("chat", { text: "Ship it?", from: "lead", to: "person", timeout: "50s" });
  await notified("lead asks: Ship it?");
  await shot("attention");
  await agent.call("chat", { text: "Yes.", reply_to: 1 });
  await asked;

  const card = page.locator(".card", { hasText: "tests" });
  await card.click();
  await press("Back to all sessions");
  await page.locator(".card:not(.urgent)", { hasText: "Failed (2)" }).waitFor();
  await run("tests", "(exit 2)");
  await page.locator(".card.urgent", { hasText: "Failed (2)" }).waitFor();
  await run("tests", "true");
  await card.getByText("Idle").waitFor();
});

boardTest("a port, an address and a path open", async ({ page, daemon, agent, row, shot }) => {
  const server = 'require("http").createServer((q, r) => r.end(q.url)).listen(0, "127.0.0.1", function () {' +
    'console.log(`See (http://127.0.0.1:${this.address().port}/${"a".repeat(50)}?b=1).\\nsrc/long.txt:2500:7 failed`) })';
  const long = Array.from({ length: 3000 }, (_, at) => `This is line ${at + 1}.\n`).join("");
  await agent.call("add_project", { path: daemon.repository("shop", { "server.js": server, "src/long.txt": long }) });
  await agent.call("new_session", { name: "web", workspace: "shop", command: "node server.js", cols: 40 });
  async function opened(click) {
    const [tab] = await Promise.all([page.context().waitForEvent("page"), click()]);
    const text = await tab.locator("body").textContent();
    await tab.close();
    return text;
  }
  assert.equal(await opened(() => page.locator(".card").getByRole("link", { name: /^:\d+$/ }).click()), "/");
  await shot("ports");

  await page.locator(".card h3").click();
  const onLink = { modifiers: ["Control"], position: { x: 20, y: 6 } };
  assert.equal(await opened(() => row(/^a{20}/).click(onLink)), `/${"a".repeat(50)}?b=1`);
  await row("src/long.txt:2500:7 failed").click(onLink);
  await page.locator(".line.marked").getByText("This is line 2500.").waitFor();
});
