// Everyday work on the board: keeping what was typed, searching, and the wording of its messages.

import assert from "node:assert/strict";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { boardTest, PHONE } from "./support/board.js";
import { until } from "./support/browser.js";

const sessionNames = async (agent) => (await agent.call("list_sessions")).sessions.map(({ name }) => name);

boardTest("killing a session shows no error, even if the board still asks for it", async ({ page, agent, press, open }) => {
  await open({ name: "work" });
  await press("Session actions");
  await page.getByRole("menuitem", { name: "Kill" }).click();
  await press("Kill");
  await page.getByText("No sessions yet").waitFor();
  // The daemon answers in order, so the next session's frame comes after any error.
  await page.evaluate(async () => (await import("/live.js")).watch("work", { draw() {}, interval_ms: 0, scroll_back: 0 }));
  await agent.call("new_session", { name: "next", command: "echo drawn; cat" });
  await page.locator(".card .rows").getByText("drawn").waitFor();
  assert.deepEqual(await page.locator(".toast").allTextContents(), []);
});

boardTest("removing a worktree names its work and its sessions, and keeps ignored files", async ({ page, daemon, agent, press, shot }) => {
  await agent.call("add_project", { path: daemon.repository("shop", { ".gitignore": ".env\n" }) });
  const { id, path } = await agent.call("new_worktree", { project: "shop", branch: "fix" });
  for (const file of ["notes.txt", ".env"]) writeFileSync(join(path, file), "mine");
  const told = page.getByRole("dialog").getByRole("alert");
  await press("Remove worktree fix");
  await press("Remove");
  await told.getByText("notes.txt").waitFor();
  await page.getByLabel("Remove it anyway").check();

  await agent.call("new_session", { name: "server", workspace: id });
  await press("Remove");
  await told.getByText(/notes\.txt.*live sessions \(server\)\.$/).waitFor();
  await page.getByLabel("lose its uncommitted work and kill its sessions").check();
  await shot("remove-worktree");
  await press("Remove");
  const kept = (await page.getByText("Its ignored files are in").textContent()).match(/ in (\S+) until/)[1];
  assert.deepEqual([existsSync(path), existsSync(join(kept, ".env")), await sessionNames(agent)], [false, true, []]);
});

boardTest("a failure is not cleared until it is opened, in any tab", async ({ page, agent, press }) => {
  const other = await page.context().newPage();
  await other.goto(page.url());
  for (const [name, code] of [["fine", 0], ["lint", 1], ["tests", 2]]) await agent.call("new_session", { name, command: `exit ${code}` });
  await page.locator(".card", { hasText: "Exit 2" }).waitFor();
  await press("Clear 1 ended");
  await until(async () => String(await sessionNames(agent)) === "lint,tests");

  await page.locator(".card", { hasText: "lint" }).click();
  await other.locator(".card", { hasText: "tests" }).click();
  await until(async () => `${await page.title()} ${await other.title()}` === "buster7 buster7");
  await page.reload();
  await press("Back to all sessions");
  await press("Clear 2 ended");
  await page.getByText("No sessions yet").waitFor();
});

boardTest("files are found by any part of their path, and stay open across a reload", async ({ page, daemon, agent, press, shot }) => {
  const files = { "app/[slug].tsx": "page", "src/main.rs": "code", "README.md": "words", "prices.csv": Buffer.from("Tea;3 \x80", "latin1") };
  await agent.call("add_project", { path: daemon.repository("shop", files) });
  await press("Files of main");
  const found = () => page.locator(".file-list .item").evaluateAll((items) => String(items.map(({ title }) => title)));
  for (const [typed, path] of [["[slug]", "app/[slug].tsx"], ["src", "src/main.rs"], ["*.csv", "prices.csv"], ["readme", "README.md"]]) {
    await page.getByLabel("Find a file").fill(typed);
    await until(async () => (await found()) === path);
  }
  await page.locator(".file-list .item").click();
  await page.locator(".source").getByText("words").waitFor();
  assert.equal(await page.getByLabel("Find a file").inputValue(), "readme");
  await page.reload();
  await page.locator(".source").getByText("words").waitFor();

  await page.getByTitle("prices.csv").click();
  await page.getByLabel("Encoding").waitFor();
  await shot("encoding");
  await page.getByLabel("Encoding").selectOption("windows-1252");
  await page.locator(".source").getByText("Tea;3 €").waitFor();
});

boardTest("a refusal in a dialog is in a person's words", async ({ page, daemon, agent, press, open }) => {
  async function refused(fields, action) {
    for (const [label, value] of Object.entries(fields)) await page.getByRole("dialog").getByRole("textbox", { name: label }).fill(value);
    await press(action);
    return until(() => page.getByRole("dialog").getByRole("alert", { includeHidden: true }).textContent());
  }
  await open({ name: "work" });
  await press("Session actions");
  await page.getByRole("menuitem", { name: "Set the size" }).click();
  await page.getByLabel("Columns").fill("5000");
  assert.match(await refused({}, "Resize"), /^Columns must be /);
  await press("Cancel");
  await press("Back to all sessions");

  await press("New session");
  assert.equal(await refused({ Name: "work" }, "Start"), "A session is already named work. Choose another name.");
  assert.match(await refused({ Name: "", Folder: "/missing" }, "Start"), /^Cannot start in \/missing: it does not exist\. Check the path\./);
  await press("Cancel");

  await agent.call("add_project", { path: daemon.repository("shop", { file: "" }) });
  await press("New worktree");
  assert.match(await refused({ Branch: "main" }, "Create"), /shop\. Choose another branch, or another place to start from\.$/);
  assert.match(await refused({ Branch: "a b" }, "Create"), /Use a name such as fix\/login/);
});

boardTest("a folder without git is offered no worktree", async ({ page, daemon, agent }) => {
  mkdirSync(join(daemon.home, "notes"));
  await agent.call("add_project", { path: "notes" });
  await agent.call("add_project", { path: daemon.repository("shop", { file: "" }) });
  const offer = (name) => page.getByRole("region", { name }).getByRole("button", { name: "New worktree" });
  await offer("shop").waitFor();
  assert.equal(await offer("notes").count(), 0);
});

boardTest("every unread message counts, and Back closes the chat on a phone", async ({ page, agent, press }) => {
  for (let number = 1; number <= 70; number++) await agent.call("chat", { text: `Step ${number}`, limit: 1 });
  await page.reload();
  await until(async () => (await page.title()) === "(70) Chat · buster7");
  const chat = page.getByRole("complementary", { name: "Chat" });
  for (const close of [() => page.goBack(), () => press("Hide the chat")]) {
    await press("Open the chat");
    await chat.getByText("Step 70").waitFor();
    await close();
    await chat.waitFor({ state: "hidden" });
  }
  assert.equal(await page.title(), "buster7");
}, PHONE);
