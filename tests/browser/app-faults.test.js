// What goes wrong in terebyte's app for a member who is quick, interrupted or mistaken.

import assert from "node:assert/strict";
import { appTest, member, openRoom, PASSPHRASE, setPassphrase } from "./support/app.js";
import { needChromium, until } from "./support/browser.js";
import { newHome } from "./support/terebyte.js";

const DAY_MS = 86_400_000;
const numbered = (count, name, text = "text\n") => Object.fromEntries(Array.from({ length: count }, (_, index) => [name(index + 1), text]));
const listed = ({ home }, ...words) => JSON.parse(home.member(...words));

/** Pairs an agent with commands, which is quicker than the form. */
async function admit({ home }, name, ...terms) {
  const { code, paired } = await home.pair(name);
  home.member("grant", code, "--room", "Work", "--allow", "read,add,change", ...terms);
  return paired();
}

/** A double click whose second click comes after the first has taken effect, as on a fast computer. */
async function doubleClick({ page }, button, settled) {
  needChromium("a click count");
  await button.click({ trial: true });
  const { x, y, width, height } = await button.boundingBox();
  await page.mouse.move(x + width / 2, y + height / 2);
  for (const clickCount of [1, 2]) {
    await page.mouse.down({ clickCount });
    await page.mouse.up({ clickCount });
    if (clickCount === 1) await settled();
  }
}

appTest("a double click approves, undoes and unpins once", async (ui) => {
  const { home, page, tab } = ui;
  await openRoom(ui, { "a.txt": "a\n" });
  const agent = await admit(ui, "Claude", "--until", "1d", "--review");
  for (const path of ["one.md", "two.md"]) await agent.text("files_write", { path, text: "text\n" });
  for (const rule of ["First", "Second"]) home.member("pin", "Work", rule);
  const calls = [];
  page.on("request", (request) => calls.push(...(request.url().match(/(?<=call\/)(approve|undo|unpin)$/g) ?? [])));
  const first = (name) => page.getByRole("button", { name, exact: true }).first();

  await tab("Reviews");
  await doubleClick(ui, first("Approve"), async () => {
    await page.getByRole("article", { name: "one.md" }).waitFor({ state: "detached" });
    await until(() => first("Approve").isEnabled());
  });
  await tab("Activity");
  await doubleClick(ui, first("Undo"), () => ui.sees("undid a change"));
  await tab("Board");
  await doubleClick(ui, first("Unpin"), () => page.getByText("First", { exact: true }).waitFor({ state: "detached" }));
  await tab("Files");
  await ui.entry("Drafts").waitFor();
  assert.deepEqual(calls, ["approve", "undo", "unpin"]);
});

appTest("reviews keep to the revision shown, the focus, the pages and the state of their door", async (ui) => {
  const { home, page, press, sees, tab } = ui;
  await openRoom(ui, { "a.txt": "a\n" });
  const agent = await admit(ui, "Claude", "--until", "1d", "--review");
  for (const path of Object.keys(numbered(11, (number) => `${number}.md`))) await agent.text("files_write", { path, text: "first\n" });
  await tab("Reviews");
  await press("Send back", page.getByRole("article", { name: "1.md", exact: true }));
  await agent.text("files_write", { path: "1.md", text: "second\n" });
  await press("Send back", page.getByRole("dialog"));
  await sees("Nothing was sent back: the author has saved again to “1.md”");
  assert.equal(listed(ui, "reviews", "Work").reviews.length, 11);
  await press("Cancel");

  home.member("revoke", "Claude", "--room", "Work");
  await press("Next");
  const last = page.getByRole("article", { name: "11.md" });
  await last.getByText("Its door is closed").waitFor();
  await ui.shot("revoked-review");
  await press("Approve", last);
  await page.getByRole("article", { name: "2.md" }).waitFor();
  assert.equal(await page.getByRole("article").count(), 10);
  await page.keyboard.press("Tab");
  assert.equal(await page.locator("article:first-of-type :focus").textContent(), "Send back");
});

appTest("a first run sets a passphrase, and shows the words again after a restart until they are confirmed", async (ui) => {
  const { home, page, press, sees } = ui;
  const app = await ui.open();
  await page.getByLabel("Name your first room").fill("Work");
  await press("Create my first room");
  assert.equal(await page.locator("input:invalid").count(), 2);
  await ui.choosePassphrase();
  await press("Create my first room");
  await sees("Write these words down");
  assert.throws(() => home.member("words"), /locked/);
  await app.stop();

  await ui.open();
  await page.getByLabel("Passphrase", { exact: true }).fill(PASSPHRASE);
  await press("Unlock");
  await page.locator(".words li").first().waitFor();
  await page.getByLabel("I have written them down").check();
  await press("Open my room");
  await sees("Drop files or a folder here");
});

appTest("a recovery that finds no rooms can be tried again, even after a new room", async (ui, t) => {
  const { words } = await openRoom(ui, { "a.txt": "a\n" });
  await ui.sees("has no backup");
  await ui.shot("no-backup");
  const backup = await ui.download("Back up now");
  await ui.page.getByText("has no backup").waitFor({ state: "detached" });

  const stopped = newHome();
  t.after(stopped.remove);
  const relay = await stopped.startRelay();
  await relay.stop();
  const { page, press, sees, ...moved } = await member(t);
  await moved.open();
  await press("I have used Terebyte before");
  await page.getByLabel("Recovery words").fill(words);
  await page.getByLabel("Relay address").fill(relay.url);
  await moved.choosePassphrase(page.getByRole("dialog"));
  await press("Recover");
  await page.getByRole("dialog", { name: "Recover missing rooms" }).getByText("Cannot reach the relay").waitFor();
  await moved.shot("recover-again");
  await press("Recover");
  await sees("No room of yours that is missing here was found");
  await press("Cancel");
  await page.locator("main").getByRole("button", { name: "Recover rooms" }).waitFor();

  await press("New room");
  await page.getByLabel("Name").fill("Fresh");
  await press("Create room");
  await sees("Drop files or a folder here");
  await page.getByRole("link", { name: "Backup and settings" }).click();
  await press("Recover rooms");
  await page.getByLabel("Backup file").first().setInputFiles(backup);
  await press("Recover");
  await sees("Restored 1 room.");
  await press("Close");
  await page.getByRole("link", { name: "Work" }).click();
  await moved.entry("Drafts").waitFor();
  assert.deepEqual(page.problems, []);
});

appTest("a backup says which rooms' files it does not hold", async (ui, t) => {
  const { home, page, press, sees } = ui;
  const operator = newHome();
  t.after(operator.remove);
  home.member("create", "Shared", "--relay", (await operator.startRelay()).url);
  await ui.open();
  await page.getByRole("link", { name: "Backup and settings" }).click();
  await page.getByRole("link", { name: "Shared" }).waitFor();
  await press("Download a backup");
  await sees("There are no files to back up here");
  await press("Close");
  home.member("create", "Own");
  await page.getByRole("link", { name: "Own" }).waitFor();
  await press("Download a backup");
  await sees("It holds the files of “Own”");
  await sees("holds no files of “Shared”");
  await ui.download("Download");
});

appTest("undoing a drop says that all of its files go, and a deleted folder is one row", async (ui) => {
  const { home, page, press, sees, tab, entry } = ui;
  await openRoom(ui, numbered(15, (number) => `Old/${number}.txt`));
  const agent = await admit(ui, "Claude", "--until", "1d");
  for (const number of [1, 2]) await agent.text("files_edit", { path: `Drafts/Old/${number}.txt`, old_text: "text", new_text: "edited" });
  await tab("Activity");
  const drop = page.locator(".change", { hasText: "saved 15 files" });
  await drop.getByRole("link", { name: "Drafts/Old", exact: true }).waitFor();
  await press("Undo", drop);
  await sees("Undoing deletes all 15 files");
  await ui.shot("undo-drop");
  await press("Cancel");

  home.member("put", "Work", home.folder("Kept", { "b.txt": "b\n", "c.txt": "c\n" }));
  for (const path of ["Drafts", "Kept/b.txt"]) home.member("delete", "Work", path);
  await tab("Files");
  await press("Deleted files");
  await entry("Kept/b.txt").waitFor();
  assert.deepEqual(await page.locator("li.entry .name").allTextContents(), ["Drafts/Old", "Kept/b.txt"]);
  await ui.shot("deleted-folder");
  await press("Restore", page.locator("li.entry", { hasText: "15 files" }));
  await sees("Restored “Drafts/Old” (15 files)");
});

appTest("a door is only ever extended, in local time, and shows as expired when it is", async (ui) => {
  const { home, page, press, sees, tab } = ui;
  await openRoom(ui, { "a.txt": "a\n" });
  await admit(ui, "Claude", "--until", "30d");
  const end = () => Date.parse(listed(ui, "doors", "Work").doors[0].until);
  const before = end();
  await tab("Agents");
  await press("Extend");
  await press("Extend", page.getByRole("dialog"));
  await sees("door is open");
  assert.equal(end() - before, 7 * DAY_MS);

  home.member("extend", "Claude", "--room", "Work", "--until", "2099-03-01T12:00:00Z");
  await tab("Activity");
  await page.getByText(/door to last until Mar 1, 2099, 9:00\sPM/).waitFor();
  assert.doesNotMatch(await page.locator("main").textContent(), /\dT\d/);

  home.member("extend", "Claude", "--room", "Work", "--until", "never");
  await tab("Agents");
  await page.getByRole("button", { name: "Set an end" }).waitFor();
  assert.equal(await page.getByRole("button", { name: "Extend" }).count(), 0);
  // The page's own timers are stopped, so the news can only come from the server.
  await page.clock.install();
  await page.reload();
  await page.clock.pauseAt(Date.now() + 60_000);
  await page.getByRole("button", { name: "Set an end" }).waitFor();
  home.member("extend", "Claude", "--room", "Work", "--until", "4s");
  await sees("Expired");
}, { timezoneId: "Asia/Tokyo", locale: "en-US" });

appTest("Cancel while an agent is slow to answer leaves no door", async (ui) => {
  const { home, page, press } = ui;
  await openRoom(ui, { "a.txt": "a\n" });
  const agent = await home.pair("Claude");
  agent.signal("SIGSTOP");
  await press("Connect an agent");
  await page.getByLabel("Pairing code").fill(agent.code);
  await Promise.all([page.waitForRequest("**/call/grant"), press("Connect")]);
  await until(() => home.relayMetrics().then((metrics) => /route="pairing",status="200"} ([4-9]|\d\d)/.test(metrics)));
  await Promise.all([page.waitForEvent("requestfailed"), press("Cancel")]);
  agent.signal("SIGCONT");
  assert.deepEqual(await agent.ended, [1, null]);
  assert.deepEqual(listed(ui, "doors", "Work").doors, []);
});

appTest("Lock now asks before it ends an upload", async (ui) => {
  const { home, page, press, sees } = ui;
  await openRoom(ui, { "a.txt": "a\n" });
  await setPassphrase(ui);
  await page.getByRole("link", { name: "Work" }).click();
  await ui.entry("Drafts").waitFor();
  const held = [];
  await page.route("**/uploads/*/0", (route) => held.push(route), { times: 1 });
  await ui.drop(home.folder("Scans", { "a.bin": "bytes" }));
  await until(() => held.length > 0);
  await press("Lock now");
  await sees("Files are still being added");
  await press("Cancel", page.getByRole("dialog"));
  await held[0].continue();
  await ui.entry("Scans").waitFor();
  await press("Lock now");
  await sees("Terebyte is locked");
});

appTest("refusals name no command, flag, number or UTC time", async (ui) => {
  const { home, page, press, sees } = ui;
  await openRoom(ui, { "a.txt": "a\n" });
  await press("New room");
  await page.getByLabel("Name").fill("   ");
  await press("Create room");
  await sees("Type a name for the room.");
  await press("Cancel");

  home.member("pin", "Work", "A rule");
  const refused = [
    ["approve", { id: 33 }], ["reject", { id: 33 }], ["undo", { change: 33 }], ["unpin", { id: 33 }], ["files", { room: "Gone" }],
    ["history", { path: "--force 2030-01-01T00:00:00Z" }], ["restore", { path: "Drafts" }], ["revoke", { name: "33" }], ["note", { text: "" }],
    ["grant", { code: "AAA-AAA-AAA", allow: ["read"], until: "1d" }],
  ];
  const said = await page.evaluate(async (calls) => {
    const { ask } = await import("/server.js");
    return Promise.all(calls.map(([tool, args]) => ask(tool, { room: "Work", ...args }).catch(({ message }) => message)));
  }, refused);
  assert.match(said[5], /“--force 2030-01-01T00:00:00Z”/);
  for (const text of said) assert.doesNotMatch(text.replace(/“.*?”/g, ""), /terebyte|TEREBYTE|Bad arg|--|`|33|^$/);
});

appTest("names sort by their numbers, and a search ignores accents and survives Back", async (ui) => {
  const { home, page, press, entry } = ui;
  await openRoom(ui, { ...numbered(100, (number) => `f${number}.txt`), "Crème brûlée.txt": "text\n" });
  await entry("Drafts").click();
  await entry("f1.txt").waitFor();
  const names = () => page.locator("li.entry .name").allTextContents();
  assert.deepEqual((await names()).slice(0, 4), ["Crème brûlée.txt", "f1.txt", "f2.txt", "f3.txt"]);
  await press("Next");
  await entry("f100.txt").waitFor();
  home.member("delete", "Work", "Drafts/f100.txt");
  await entry("f1.txt").waitFor();

  await page.getByLabel("Find a file").fill("creme");
  await entry("Drafts/Crème brûlée.txt").click();
  await page.locator(".line").waitFor();
  await page.goBack();
  await entry("Drafts/Crème brûlée.txt").waitFor();
  assert.equal(await page.getByLabel("Find a file").inputValue(), "creme");
});

appTest("a long file keeps its place when it is saved, and rows and buttons fit narrow windows", async (ui) => {
  const { home, page, press, sees, tab, entry, shot } = ui;
  await openRoom(ui, { "long.txt": Object.keys(numbered(2500, (number) => `line ${number}.`)).join("\n") });
  const agent = await admit(ui, "Claude", "--until", "1d");
  await entry("Drafts").click();
  await entry("long.txt").click();
  await press("Show more");
  const line = page.getByText("line 2300.", { exact: true });
  await line.scrollIntoViewIfNeeded();
  const { y } = await line.boundingBox();
  await agent.text("files_edit", { path: "Drafts/long.txt", old_text: "line 2299.", new_text: "edited" });
  await sees("edited");
  assert.ok(Math.abs((await line.boundingBox()).y - y) < 2);

  await page.getByRole("link", { name: "Version 1" }).click();
  await sees("Earlier version 1");
  for (const width of [1100, 1190, 1280]) {
    await page.setViewportSize({ width, height: 720 });
    const [badge, button] = await Promise.all([page.getByText("Earlier version 1"), page.getByRole("button", { name: "Restore this version" })].map((part) => part.boundingBox()));
    assert.ok(badge.x + badge.width <= button.x || badge.y + badge.height <= button.y, `at ${width}`);
    await shot(`version-${width}`);
  }

  await page.setViewportSize({ width: 390, height: 760 });
  await agent.text("claim_open", { path: "Drafts/long.txt", why: "Checking every line against the source" });
  home.member("note", "Work", "The figures in the second half are still being checked.");
  for (const [name, row] of [["Board", ".post"], ["Activity", ".change"]]) {
    await tab(name);
    await sees("still being checked");
    await shot(`phone-${name}`);
    for (const text of await page.locator(`${row} > .grow`).all()) assert.ok((await text.boundingBox()).width > 300, name);
  }
});
