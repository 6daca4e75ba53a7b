import assert from "node:assert/strict";
import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { boardTest, browser, PHONE } from "./support/board.js";
import { needChromium, newPage, until } from "./support/browser.js";
import { startBuster7 } from "./support/buster7.js";

const MARKUP = "<img src=x onerror=alert(1)>";

async function selectAll(page, text) {
  const { x, y, width } = await text.boundingBox();
  await page.mouse.move(x + 1, y + 5);
  await page.mouse.down();
  await page.mouse.move(x + width - 1, y + 5);
  await page.mouse.up();
}

boardTest("an agent's session appears without a reload, and takes typing", async ({ page, agent, row, open }) => {
  await open({ name: "build" });
  await page.keyboard.type("echo $((6*7))x");
  await page.keyboard.press("Backspace");
  await page.keyboard.press("Enter");
  await row("42").waitFor();
  assert.match(await agent.text("read_screen", { session: "build" }), /^42$/m);

  await page.keyboard.type("echo ");
  needChromium("an input method");
  const devtools = await page.context().newCDPSession(page);
  await devtools.send("Input.imeSetComposition", { text: "にほん", selectionStart: 3, selectionEnd: 3 });
  await devtools.send("Input.insertText", { text: "日本" });
  await page.evaluate(() => navigator.clipboard.writeText("-pasted"));
  await page.keyboard.press("Control+v");
  await page.keyboard.press("Enter");
  await until(async () => /^日本-pasted$/m.test(await agent.text("read_screen", { session: "build" })));

  await page.keyboard.press("Control+,");
  await page.keyboard.press("Enter");
  await page.getByRole("heading", { name: "All sessions" }).waitFor();
});

boardTest("a person scrolls back, copies, fits and kills", async ({ page, agent, press, row, open }) => {
  await open({ name: "log", command: "seq 1001 1100; cat" });
  await row("1100").hover();
  await page.mouse.wheel(0, -5000);
  await selectAll(page, row("1001"));
  await page.keyboard.press("Control+c");
  assert.equal(await page.evaluate(() => navigator.clipboard.readText()), "1001");
  await press("Back to the latest output");
  await selectAll(page, row("1100"));
  await page.keyboard.type("typed");
  await row("typed").waitFor();

  await press("Fit to window");
  await until(async () => (await agent.call("list_sessions")).sessions[0].cols !== 120);
  await press("Session actions");
  await page.getByRole("menuitem", { name: "Kill" }).click();
  await press("Kill");
  await page.getByText("No sessions yet").waitFor();
});

boardTest("wide and box characters keep their columns, and clicks reach the program", async ({ page, row, open }) => {
  await open({ name: "grid", command: String.raw`printf 'abcdef\e[1mA\e[m\n日本🚀\e[1mB\e[m\n┌──e\u0301✓┐\e[1mC\e[m\n\e[?1000h\e[?1006h'; cat` });
  const lefts = [];
  for (const letter of "ABC") lefts.push((await row(letter).boundingBox()).x);
  assert.deepEqual(lefts, [lefts[0], lefts[0], lefts[0]]);
  await row("B").click();
  await row("^[[<0;7;2M^[[<0;7;2m").waitFor();

  const [first, last] = [await row("abcdef").boundingBox(), await row("C").boundingBox()];
  await page.keyboard.down("Shift");
  await page.mouse.move(first.x + 1, first.y + 5);
  await page.mouse.down();
  await page.mouse.move(last.x + last.width - 1, last.y + 5);
  await page.mouse.up();
  await page.keyboard.up("Shift");
  await page.keyboard.press("Control+c");
  assert.equal(await page.evaluate(() => navigator.clipboard.readText()), "abcdefA\n日本🚀B\n┌──e\u0301✓┐C");
});

boardTest("a phone has a row of keys, and nothing wider than itself", async ({ page, press, open }) => {
  await open({ name: "slow", command: "echo started; sleep 999" });
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 390);
  await press("Ctrl");
  await page.keyboard.insertText("c");
  await page.locator(".bar").getByText("Exit 130").waitFor();
}, PHONE);

boardTest("a bell, an ending and a question stand out", async ({ page, agent }) => {
  await agent.call("new_session", { name: "tests", command: String.raw`printf '\a'; read; exit 3` });
  await until(async () => (await page.title()) === "(1) tests: Rang the bell · buster7");
  await agent.call("send_input", { session: "tests", keys: ["Enter"] });
  await page.locator(".card.urgent", { hasText: "Exit 3" }).waitFor();
  await page.keyboard.press("a");
  await until(async () => (await page.title()) === "buster7");

  await agent.call("new_session", { name: "deploy" });
  await agent.call("send_input", { session: "deploy", text: "read -rsp Password:" });
  await until(async () => (await page.title()) === "(1) deploy: Needs you · buster7");
});

boardTest("markup in output, names, files and chat stays text", async ({ page, daemon, agent, press }) => {
  await agent.call("add_project", { path: daemon.repository("shop", { [MARKUP]: MARKUP }), name: MARKUP });
  await agent.call("new_session", { name: MARKUP, command: `echo '${MARKUP}'; cat` });
  await agent.call("chat", { text: MARKUP, from: MARKUP });
  const shows = async (...places) => {
    for (const place of places) await page.locator(place).getByText(MARKUP, { exact: true }).first().waitFor();
    assert.equal(await page.locator("img[onerror]").count(), 0);
  };
  await shows(".card h3", ".card .rows", ".group h2", ".sidebar", ".message header", ".message p");
  await press("Files of main");
  await page.locator(".file-list .item").click();
  await shows(".file-list", ".source");
});

boardTest("the answer typed on the board reaches a waiting agent", async ({ page, agent, press }) => {
  await press("Hide the chat");
  const asked = agent.call("chat", { text: "Drop the old table?", from: "migrator", timeout: "50s" });
  await until(async () => (await page.title()) === "(1) Chat · buster7");
  await page.keyboard.press("c");
  await page.getByText("Drop the old table?", { exact: true }).waitFor();
  await page.keyboard.type("No, keep it.\n");
  const { text, via } = (await asked).messages.at(-1);
  assert.deepEqual({ text, via }, { text: "No, keep it.", via: "board" });
  assert.equal(await page.title(), "buster7");
});

boardTest("a person adds a project and a worktree, and a dirty one stays", async ({ page, daemon, agent, press }) => {
  const path = daemon.repository("shop", { "README.md": "A shop.\n" });
  await agent.call("add_project", { path: daemon.repository("blog", { "README.md": "A blog.\n" }) });
  await press("Add a project");
  await page.getByRole("dialog").getByRole("button", { name: "shop" }).click();
  await until(async () => (await page.getByLabel("Folder", { exact: true }).inputValue()) === path);
  await press("Add this folder");
  await press("Actions for shop");
  await page.getByRole("menuitem", { name: "Move up" }).click();
  await until(async () => String(await page.locator(".group h2").allTextContents()) === "shop,blog");

  await page.getByRole("region", { name: "shop" }).getByRole("button", { name: "New worktree" }).click();
  await page.getByLabel("Branch").fill("fix-cart");
  await press("Create");
  await press("New session in fix-cart");
  await press("Start");
  await page.getByText("shop / fix-cart").first().waitFor();
  await press("Back to all sessions");
  const worktree = (await agent.call("list_workspaces")).workspaces.find(({ branch }) => branch === "fix-cart");
  const [session] = (await agent.call("list_sessions")).sessions;
  assert.equal(session.workspace, worktree.id);
  await agent.call("kill_sessions", { sessions: [session.id] });

  writeFileSync(join(worktree.path, "unsaved.txt"), "work");
  await press("Remove worktree fix-cart");
  await press("Remove");
  await page.getByRole("dialog").getByRole("alert").getByText(/uncommitted/).waitFor();
  assert.ok(existsSync(join(worktree.path, "unsaved.txt")));
  await page.getByLabel("Remove it anyway").check();
  await press("Remove");
  await page.getByRole("heading", { name: "fix-cart", exact: true }).waitFor({ state: "detached" });
  assert.ok(!existsSync(worktree.path));
});

boardTest("settings save and forget the connection that b7 uses", async ({ t, page, daemon, press }) => {
  const other = await startBuster7();
  t.after(other.stop);
  const server = new URL(other.link()).host;
  const source = () => JSON.parse(daemon.b7("server-status", "--json")).source;
  await press("Settings");
  await page.getByLabel("Server").fill(server);
  await page.getByLabel("Token").fill(readFileSync(join(other.home, ".buster7/token"), "utf8"));
  await press("Save the connection");
  await page.getByText("Saved.").waitFor();
  assert.equal(source(), "saved");
  await press("Settings");
  await press("Forget the connection");
  await page.getByText("Forgotten.").waitFor();
  assert.equal(source(), "local");
});

boardTest("a link works once, and the board outlasts a restart", async ({ t, page, daemon }) => {
  const link = daemon.link();
  const [first, second] = [await newPage(browser), await newPage(browser)];
  t.after(() => Promise.all([first.close(), second.close()]));
  await first.goto(link);
  await first.getByText("No sessions yet").waitFor();
  await second.goto(link);
  await second.getByText("This link was already used").waitFor();

  daemon.b7("stop");
  await page.getByText("The daemon is not answering").waitFor();
  daemon.env.B7_LISTEN = new URL(link).host;
  daemon.b7("new", "afterwards");
  await page.locator(".card", { hasText: "afterwards" }).waitFor();
});

boardTest("a page of another origin can neither call the daemon nor open its socket", async ({ t, page, agent }) => {
  const elsewhere = createServer((_, response) => response.end("elsewhere")).listen(0, "127.0.0.1");
  t.after(() => elsewhere.close());
  await once(elsewhere, "listening");
  // The token is valid, so a refusal can only be due to the origin.
  const known = await page.evaluate(() => ({ origin: location.origin, token: localStorage.getItem("page-token.v1") }));
  const attempt = async ({ origin, token }) => {
    const body = JSON.stringify({ arguments: { text: location.origin } });
    const headers = { Authorization: `Bearer ${token}`, "Content-Type": "application/json" };
    const call = await fetch(`${origin}/call/chat`, { method: "POST", headers, body }).then(({ ok }) => ok, () => false);
    await fetch(`${origin}/call/chat`, { method: "POST", mode: "no-cors", body }).catch(() => {});
    const socket = await new Promise((resolve) => {
      const live = new WebSocket(`${origin.replace("http", "ws")}/live`);
      live.onopen = () => resolve(true);
      live.onclose = () => resolve(false);
    });
    return { call, socket };
  };
  assert.deepEqual(await page.evaluate(attempt, known), { call: true, socket: true });
  await page.goto(`http://127.0.0.1:${elsewhere.address().port}/`);
  assert.deepEqual(await page.evaluate(attempt, known), { call: false, socket: false });
  assert.deepEqual((await agent.call("chat")).messages.map(({ text }) => text), [known.origin]);
});

boardTest("signing out ends the browser's token, in its other tabs too", async ({ page, press }) => {
  const other = await page.context().newPage();
  await other.goto(page.url());
  await other.getByText("No sessions yet").waitFor();
  await press("Settings");
  await press("Sign out of this browser");
  await page.getByText("Sign in to the board").waitFor();
  await other.getByText("This browser is no longer signed in").waitFor();
});
