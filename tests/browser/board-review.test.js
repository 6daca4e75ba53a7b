// A worktree from its making to its merge, on the board alone.

import assert from "node:assert/strict";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { boardTest, PHONE } from "./support/board.js";
import { until } from "./support/browser.js";

const CART = "export function total(items) {\n  const sum = items.reduce((a, b) => a + b.price, 0);\n  return sum;\n}\n";
const EDITED = CART.replace("b.price", "b.price * b.count");

/** Makes the project `shop` with the worktree `fix`, in which cart.js is edited, and opens its changes. */
async function review({ daemon, agent, page }) {
  const shop = daemon.repository("shop", { "cart.js": CART });
  await agent.call("add_project", { path: shop });
  const { path } = await agent.call("new_worktree", { project: "shop", branch: "fix" });
  writeFileSync(join(path, "cart.js"), EDITED);
  await page.reload();
  await page.getByRole("link", { name: "Changes of fix" }).click();
  return { shop, tree: path };
}

boardTest("a repository's setup script runs only once it is approved, and only as approved", async ({ page, daemon, agent, press, shot }) => {
  const shop = daemon.repository("shop", { ".worktreesetup": 'echo "ready on $B7_PORT"\n' });
  await agent.call("add_project", { path: shop });
  async function create(branch, approve) {
    await press("New worktree");
    await page.getByLabel("Branch").first().fill(branch);
    await page.getByText("It runs only if you approve it").waitFor();
    await shot("new-worktree");
    if (approve) await press("Approve and use it");
    await press("Create");
    await page.getByRole("dialog").waitFor({ state: "detached" });
  }
  await create("plain", false);
  await create("approved", true);
  writeFileSync(join(shop, ".worktreesetup"), "echo swapped\n");
  await create("later", false);
  await page.locator(".card", { hasText: "setup-later" }).getByText(/^ready on \d+$/).waitFor();
  assert.deepEqual((await agent.call("list_sessions")).sessions.map(({ name }) => name), ["setup-approved", "setup-later"]);
});

boardTest("a diff follows the files, and a comment reaches the agent and never a shell", async (board) => {
  const { page, agent, press, shot } = board;
  const { tree } = await review(board);
  await page.locator(".code.added mark").getByText("* b.count").waitFor();
  writeFileSync(join(tree, "notes <b>.md"), "<img src=x onerror=alert(1)>\n");
  writeFileSync(join(tree, "cart.js"), `${EDITED}// More.\n`);
  await page.locator(".diff").getByText("// More.").waitFor();
  await page.getByText("2 files").waitFor();
  await press("Side by side");
  await page.locator(".diff.split > div", { has: page.locator(".code.removed") }).locator(".code.added").waitFor();
  await shot("changes");

  await agent.call("new_session", { name: "shell", workspace: "fix" });
  await press("Comment on line 2");
  await page.getByLabel("Comment", { exact: true }).fill("What if count is missing?");
  await press("Send");
  const posted = await until(async () => (await agent.call("chat")).messages[0]);
  assert.deepEqual([posted.to, posted.text.split("\n")[0]], ["fix", "Review comment on cart.js:2"]);

  await agent.call("new_session", { name: "coder", workspace: "fix", command: String.raw`printf '\e]7501;state=idle\a'; cat >~/heard` });
  await page.getByRole("link", { name: "coder" }).waitFor();
  await page.getByTitle("notes <b>.md").click();
  await page.locator(".diff").getByText("<img src=x").waitFor();
  await press("Comment on line 1");
  await page.getByLabel("Comment", { exact: true }).fill("Delete this.");
  await shot("comment");
  await press("Send");
  await until(() => /notes <b>\.md:1\n.*\nDelete this\.\n/.test(readFileSync(join(board.daemon.home, "heard"), "utf8")));
});

boardTest("a person commits, meets a conflict that changes nothing, merges and cleans up", async (board) => {
  const { page, daemon, press, row, shot } = board;
  const { shop, tree } = await review(board);
  const changes = page.url();
  await press("Commit…");
  await page.getByRole("dialog").getByLabel("Message").fill("Count $(items), don't \"guess\"");
  await press("Commit");
  await page.locator(".bar").getByText("Ended").waitFor();
  assert.equal(daemon.git(tree, "log", "-1", "--format=%s"), "Count $(items), don't \"guess\"");

  writeFileSync(join(shop, "cart.js"), CART.replace("b.price", "b.cents"));
  daemon.git(shop, "commit", "-am", "Use cents");
  writeFileSync(join(shop, "draft"), "mine");
  const snapshot = () => [shop, tree].map((folder) => daemon.git(folder, "status", "--porcelain=v2", "--branch"));
  const before = snapshot();
  async function merge(outcome) {
    await page.goto(changes);
    await press("Merge…");
    await press("Merge");
    await page.locator(".bar").getByText(outcome).waitFor();
  }
  await merge("Exit 1");
  await row("cart.js").waitFor();
  await shot("conflict");
  assert.deepEqual(snapshot(), before);

  daemon.git(shop, "revert", "--no-edit", "HEAD");
  await merge("Ended");
  assert.equal(readFileSync(join(shop, "cart.js"), "utf8"), EDITED);
  await press("Back to all sessions");
  await page.getByText("Merged", { exact: true }).waitFor();
  await shot("merged");
  await press("Remove worktree fix");
  await press("Remove");
  await until(() => !existsSync(tree) && daemon.git(shop, "branch") === "* main");
});

boardTest("a phone shows a diff, and opens a pull request with the person's gh", async (board) => {
  const { page, daemon, press, row, shot } = board;
  const { shop, tree } = await review(board);
  daemon.git(tree, "commit", "-am", "Count items");
  daemon.git(daemon.home, "init", "--bare", "forge");
  daemon.git(shop, "remote", "add", "origin", join(daemon.home, "forge"));
  mkdirSync(join(daemon.home, "bin"));
  writeFileSync(join(daemon.home, "bin/gh"), '#!/bin/sh\necho "gh $*"\n', { mode: 0o755 });
  await page.getByTitle("cart.js").click();
  await page.locator(".code.added").waitFor();
  await page.getByRole("button", { name: "Pull request…" }).waitFor();
  await shot("changes-phone");
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 390);
  await press("Pull request…");
  await press("Push and open");
  await row("gh pr create --base main --fill").waitFor();
  assert.equal(daemon.git(join(daemon.home, "forge"), "rev-parse", "fix"), daemon.git(tree, "rev-parse", "HEAD"));
}, { ...PHONE, colorScheme: "dark" });

boardTest("a thousand changed files are all listed, and one is found", async (board) => {
  const { page } = board;
  const { tree } = await review(board);
  for (let number = 1; number < 1000; number++) writeFileSync(join(tree, `part-${number}.js`), `// Part ${number}.\n`);
  await page.getByText("1000 files").waitFor();
  await page.getByLabel("Find a changed file").fill("T-999");
  await page.locator(".file-list .item").click();
  await page.locator(".diff").getByText("// Part 999.").waitFor();
});

boardTest("the chat shows who waits, and an answer goes to one of them", async ({ page, agent, press, shot }) => {
  const ask = (from, text) => agent.call("chat", { text, from, to: "person", timeout: "50s" }).then(({ messages }) => messages.at(-1).text);
  const first = ask("migrator", "May I drop the table?");
  await page.getByText("migrator asks").waitFor();
  const second = ask("releaser", "May I release?");
  await page.getByText("Reply to releaser:").waitFor();
  await shot("questions");
  await page.getByLabel("Message", { exact: true }).fill("Yes.");
  await press("Send");
  assert.equal(await second, "Yes.");
  await page.getByText("migrator asks").waitFor();
  await press("Reply to migrator");
  await page.keyboard.type("No.\n");
  assert.equal(await first, "No.");
});
