import assert from "node:assert/strict";
import { readFileSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { appTest, member, openRoom, PASSPHRASE, setPassphrase } from "./support/app.js";
import { needChromium, until } from "./support/browser.js";
import { newHome } from "./support/terebyte.js";

const MARKUP = "<img src=x onerror=alert(1)>";
const BRIEF = "Spring launch brief\n\nAudience: small bakeries\nBudget: 40,000\nLaunch: 12 April\n\nTone: warm and plain\n";

appTest("from first run to an agent's save, its undo, a review and a revoke", async (ui) => {
  const { home, page, press, sees, tab, entry, shot } = ui;
  await ui.open();
  await page.getByLabel("Name your first room").fill("Spring launch");
  await shot("welcome");
  await page.getByLabel("Go without a passphrase").check();
  await page.keyboard.press("Enter");
  await page.locator(".words li").first().waitFor();
  await page.reload();
  await page.locator(".words li").first().waitFor();
  assert.ok(home.member("words").includes((await page.locator(".words li").allTextContents()).join(" ")));
  await shot("words");
  await page.getByLabel("I have written them down").check();
  await press("Open my room");

  await sees("Drop files or a folder here");
  await shot("empty");
  await ui.drop(home.folder("Drafts", { "Brief.txt": BRIEF, "Empty.txt": "", "Research/Interviews.md": "Ask about ovens.\n" }));
  await entry("Drafts").click();
  await entry("Research").waitFor();
  assert.equal(home.member("get", "Spring launch", "Drafts/Research/Interviews.md"), "Ask about ovens.\n");

  const claude = await ui.connect("Claude");
  await tab("Files");
  await entry("Drafts").click();
  await entry("Brief.txt").focus();
  await claude.text("files_write", { path: "Drafts/Brief summary.md", text: "# Summary\n" });
  await entry("Brief summary.md").waitFor();
  assert.equal(await page.locator(":focus").textContent(), "Brief.txt");
  await shot("files");

  await page.keyboard.press("2");
  const card = page.getByRole("article", { name: "Claude" });
  await claude.text("files_edit", { path: "Drafts/Brief.txt", old_text: "40,000", new_text: "90,000" });
  await press("Undo", card.locator(".change", { hasText: "Drafts/Brief.txt" }));
  await card.getByText("Undone").waitFor();
  assert.equal(await claude.text("files_read", { path: "Drafts/Brief.txt" }), BRIEF);

  const gemini = await ui.connect("Gemini", { review: true });
  await gemini.text("files_edit", { path: "Drafts/Brief.txt", old_text: "12 April", new_text: "19 April" });
  await page.getByRole("article", { name: "Gemini" }).getByText("saved for review").waitFor();
  await page.locator(".tabs .count").waitFor();
  for (const dismiss of await page.getByRole("button", { name: "Dismiss" }).elementHandles()) await dismiss.dispatchEvent("click");
  await shot("agents");
  await tab("Reviews");
  assert.equal(await page.locator(".diff del").textContent(), "Launch: 12 April");
  assert.equal(await page.locator(".diff ins").textContent(), "Launch: 19 April");
  assert.equal(home.member("get", "Spring launch", "Drafts/Brief.txt"), BRIEF);
  await shot("reviews");
  await press("Approve");
  await sees("Nothing is waiting for you");
  assert.match(home.member("get", "Spring launch", "Drafts/Brief.txt"), /19 April/);

  await tab("Agents");
  await press("Extend", card);
  await page.getByLabel("Until").selectOption("never");
  await page.getByRole("dialog").getByRole("button", { name: "Extend" }).click();
  await card.getByText("Until you revoke it").waitFor();
  await press("Revoke", card);
  await press("Revoke", page.getByRole("dialog"));
  await card.getByText("Door closed").waitFor();
  await assert.rejects(claude.text("files_read", { path: "Drafts/Brief.txt" }), /revoked|closed/);
  needChromium("a colour scheme");
  await page.emulateMedia({ colorScheme: "dark" });
  await tab("Activity");
  await sees("closed the door of Claude");
  await shot("activity");
});

appTest("markup in a file, a name and a note stays text, and a note arrives without disturbing typing", async (ui) => {
  const { page, press, sees, tab, entry, shot } = ui;
  const html = `<h1>Hello</h1><script>alert(1)</script>${MARKUP}`;
  await openRoom(ui, { [`${MARKUP}.html`]: html });
  const markupElements = () => page.locator("main img, main script, main marquee").count();
  await entry("Drafts").click();
  await entry(`${MARKUP}.html`).click();
  assert.equal(await page.locator(".line").textContent(), html);
  assert.equal(await markupElements(), 0);
  assert.equal(readFileSync(await ui.download("Download"), "utf8"), html);

  const agent = await ui.connect("<marquee>Claude");
  assert.equal(await page.locator(".agent h2").textContent(), "<marquee>Claude");
  await tab("Board");
  await page.getByLabel("Note or rule").click();
  await page.keyboard.type("Write in ");
  await agent.text("board_post", { text: html });
  await agent.text("claim_open", { path: `Drafts/${MARKUP}.html`, why: "Tidying" });
  await sees(html);
  await sees("Tidying");
  await page.keyboard.type("plain English");
  await press("Pin as a rule");
  await page.getByRole("region", { name: "Pinned rules" }).getByText("Write in plain English", { exact: true }).waitFor();
  assert.match(await agent.text("board_read"), /Write in plain English/);
  assert.equal(await markupElements(), 0);
  await shot("board");
  await press("Release");
  await page.getByText("Tidying").waitFor({ state: "detached" });
  await tab("Activity");
  await sees(html);
  assert.equal(await markupElements(), 0);
});

appTest("a file is replaced, compared, undone over a later change, deleted and restored", async (ui) => {
  const { home, page, press, sees, tab, entry, shot } = ui;
  await openRoom(ui, { "Brief.txt": BRIEF });
  const saved = () => home.member("get", "Work", "Drafts/Brief.txt");
  await entry("Drafts").click();
  for (const budget of ["50,000", "60,000"]) {
    const [chooser] = await Promise.all([page.waitForEvent("filechooser"), press("Add files")]);
    await chooser.setFiles(join(home.folder(budget, { "Brief.txt": BRIEF.replace("40,000", budget) }), "Brief.txt"));
    await until(() => saved().includes(budget));
  }
  await tab("Activity");
  await press("Undo", page.locator(".change", { hasText: "saved version 2" }));
  assert.equal(await page.locator("dialog del").textContent(), "Budget: 60,000");
  await shot("overlap");
  await press("Undo anyway");
  await until(() => saved() === BRIEF);

  await page.getByRole("link", { name: "Drafts/Brief.txt" }).first().click();
  await page.getByRole("link", { name: "Version 2" }).click();
  await sees("Earlier version 2");
  await page.getByRole("link", { name: "What changed" }).click();
  assert.equal(await page.locator(".diff ins").textContent(), "Budget: 50,000");
  await press("Restore this version");
  await page.locator(".line", { hasText: "Budget: 50,000" }).waitFor();
  await shot("file");

  await press("Delete");
  await press("Delete", page.getByRole("dialog"));
  await sees("This file was deleted");
  await tab("Files");
  await press("Deleted files");
  await entry("Drafts/Brief.txt").waitFor();
  await shot("deleted");
  await press("Restore");
  await sees("Nothing is deleted");
  assert.match(saved(), /50,000/);
  await page.setViewportSize({ width: 390, height: 760 });
  await tab("Files");
  await entry("Drafts").waitFor();
  await shot("phone");
});

appTest("a search finds text inside documents and other encodings, and opens its line", async (ui) => {
  const { page, sees, entry, shot } = ui;
  const lines = Array.from({ length: 200 }, (_, number) => `Clause ${number}.\\par `).join("");
  await openRoom(ui, {
    "Terms.rtf": `{\\rtf1 ${lines}The café stays open. ${MARKUP}\\par}`.replace("é", "\\'e9"),
    "Menu.csv": Buffer.from("café;3\n", "latin1"),
    "Cut.docx": "PK\x03\x04",
  });
  await entry("Drafts").waitFor();
  await page.getByLabel("Find a file").fill("café");
  await sees("No file found");
  await shot("search-names");
  await page.keyboard.press("Enter");
  await page.getByText("2 files could not be searched in full").click();
  await page.getByText("it is damaged").waitFor();
  await shot("search");
  await page.getByLabel("Read text as").selectOption("windows-1252");
  await page.getByRole("article", { name: "Drafts/Menu.csv" }).getByText("café;3").waitFor();

  await page.getByRole("link", { name: "stays open" }).click();
  assert.equal(await page.locator(".found-line").textContent(), `The café stays open. ${MARKUP}`);
  await shot("document");
  await page.goBack();
  await page.getByRole("link", { name: "café;3" }).click();
  assert.equal(await page.locator(".found-line").textContent(), "café;3");
  await shot("encoding");
});

appTest("a picture is shown, and a save is sent back with a reason", async (ui) => {
  const { home, page, press, sees, tab, entry, shot } = ui;
  await openRoom(ui, { "Brief.txt": BRIEF, "Board.png": readFileSync(new URL("../../spec/docs/images/board.png", import.meta.url)) });
  await entry("Drafts").click();
  await entry("Board.png").click();
  await until(() => page.locator("main img").evaluate((picture) => picture.naturalWidth > 0));
  await shot("picture");

  const agent = await ui.connect("Codex", { review: true });
  await agent.text("files_edit", { path: "Drafts/Brief.txt", old_text: "12 April", new_text: "19 April" });
  await tab("Activity");
  await page.locator(".change", { hasText: "saved for review" }).getByRole("link").click();
  await press("Send back");
  await page.getByLabel("What should Codex know?").fill("The date is fixed.");
  await shot("send-back");
  await press("Send back", page.getByRole("dialog"));
  await sees("Nothing is waiting for you");
  assert.equal(home.member("get", "Work", "Drafts/Brief.txt"), BRIEF);
  assert.match(await agent.text("rooms_list"), /Before you continue:.*The date is fixed\./s);
});

appTest("a room whose relay was restored is copied to a new one", async (ui) => {
  const { home, page, press, sees, shot } = ui;
  home.member("create", "Work");
  home.member("put", "Work", home.folder("Drafts", { "Brief.txt": BRIEF }));
  const restore = home.checkpoint();
  home.member("put", "Work", home.folder("Scans", { "late.bin": Buffer.alloc(200_000) }));
  restore();
  await ui.open();
  await page.locator(".room > [role=alert]").getByText("relay lacks changes").waitFor();
  await sees("This cannot be shown");
  assert.doesNotMatch(await page.locator("main").textContent(), /terebyte member/);
  await shot("behind");
  await press("Copy to a new room");
  await press("Copy");
  await sees("Lost: Scans/late.bin");
  assert.equal((await page.getByRole("dialog").last().textContent()).match(/late\.bin/g).length, 1);
  await shot("copied");
  assert.equal(home.member("get", "Work (copy)", "Drafts/Brief.txt"), BRIEF);
});

appTest("a passphrase is removed only by one who knows it, and signing out ends the token", async (ui) => {
  const { home, page, press, sees, shot } = ui;
  await openRoom(ui, { "Brief.txt": BRIEF });
  await setPassphrase(ui);
  await press("Remove passphrase");
  const typed = page.getByRole("dialog").getByLabel("Passphrase", { exact: true });
  await typed.fill("not that one");
  await press("Remove");
  await sees("That is not the passphrase");
  await shot("remove-passphrase");
  await typed.fill(PASSPHRASE);
  await press("Remove");
  await sees("No passphrase");
  assert.equal(home.member("get", "Work", "Drafts/Brief.txt"), BRIEF);

  const headers = { Authorization: `Bearer ${await page.evaluate('localStorage.getItem("page-token.v1")')}` };
  const status = async () => (await fetch(new URL("/state", page.url()), { headers })).status;
  assert.equal(await status(), 200);
  await press("Sign out of this browser");
  await sees("Open Terebyte from its link");
  assert.equal(await status(), 401);
});

appTest("a wrong code, a file too large and a stopped app each name their cause", async (ui) => {
  const { home, page, press, sees, shot } = ui;
  const { app } = await openRoom(ui, { "Brief.txt": BRIEF });
  const { code } = await home.pair("Claude");
  await page.keyboard.press("c");
  await page.keyboard.type(`${code.slice(0, -1)}${code.endsWith("A") ? "B" : "A"}\n`);
  await page.getByRole("dialog").getByRole("alert").getByText(/code/).waitFor();
  await shot("wrong-code");
  await press("Cancel");
  assert.deepEqual(JSON.parse(home.member("doors", "Work")).doors, []);

  const folder = home.folder("Video", { "notes.txt": "small", "film.mov": "" });
  truncateSync(join(folder, "film.mov"), 2 ** 40);
  await ui.drop(folder);
  await page.getByRole("region", { name: "Upload" }).getByRole("alert").getByText("film.mov").waitFor();
  assert.equal(JSON.parse(home.member("rooms")).rooms[0].files, 1);
  await app.stop();
  await sees("Terebyte is not answering");
  await shot("too-large");
});

appTest("small files share requests, and one that changes meanwhile stops the drop", async (ui) => {
  const { home, page, entry, sees } = ui;
  await openRoom(ui, { "a.txt": "a\n" });
  const files = Object.fromEntries(Array.from({ length: 300 }, (_, number) => [`${number}.txt`, "é".repeat(number)]));
  let uploads = 0;
  page.on("request", (request) => (uploads += request.method() === "PUT" ? 1 : 0));
  await ui.drop(home.folder("Many", files));
  await entry("Many").waitFor();
  assert.equal(uploads, 2);
  home.member("get", "Work", "Many", join(home.path, "Copy"));
  for (const [name, text] of Object.entries(files)) assert.equal(readFileSync(join(home.path, "Copy", name), "utf8"), text);

  const folder = home.folder("Edited", { "one.txt": "first", "two.txt": "second" });
  await page.route("**/uploads", (route) => (truncateSync(join(folder, "one.txt"), 2), route.continue()));
  await ui.drop(folder);
  await sees("“one.txt” has changed since you chose it");
  assert.equal(JSON.parse(home.member("rooms")).rooms[0].files, 301);
});

appTest("on a relay, an upload shows progress, the words alone recover it, and a cancel or an outage adds nothing", async (ui, t) => {
  const { home, page, press, sees, entry, shot } = ui;
  const operator = newHome();
  t.after(operator.remove);
  const relay = await operator.startRelay();
  home.member("create", "Work", "--relay", relay.url);
  await ui.open();
  await sees("Drop files or a folder here");
  const folder = home.folder("Scans", { "a.bin": Buffer.alloc(1_000_000), "b.bin": Buffer.alloc(1_000_000) });
  const upload = page.getByRole("region", { name: "Upload" });

  await page.route("**/uploads/*/1", () => {}, { times: 1 });
  await ui.drop(folder);
  await upload.getByText("1 of 2 files · 1.0 MB of 2.0 MB").waitFor();
  assert.equal(await upload.getByRole("progressbar").getAttribute("value"), "0.5");
  await shot("upload");
  await press("Cancel");
  await upload.waitFor({ state: "detached" });
  assert.equal(JSON.parse(home.member("rooms")).rooms[0].files, 0);

  await ui.drop(folder);
  await entry("Scans").click();
  await entry("a.bin").click();
  await sees("Download this file to open it");
  await shot("binary");

  const moved = await member(t);
  await moved.open();
  await moved.press("I have used Terebyte before");
  await moved.page.getByLabel("Recovery words").fill(home.member("words"));
  await moved.page.getByLabel("Relay address").fill(relay.url);
  await moved.choosePassphrase(moved.page.getByRole("dialog"));
  await moved.press("Recover");
  await moved.press("Close");
  await moved.entry("Scans").waitFor();

  await relay.stop();
  await ui.drop(folder);
  await upload.getByRole("alert").getByText(relay.url).waitFor();
  await page.locator(".room > [role=alert]").getByText(relay.url).waitFor();
  await sees("shown as this computer last saw it");
  await ui.tab("Files");
  await entry("Scans").waitFor();
  await shot("relay-down");
});

appTest("a passphrase locks the app, and the words and a backup bring the rooms to a new home", async (ui, t) => {
  const { page, press, sees, shot } = ui;
  const { app, words } = await openRoom(ui, { "Brief.txt": BRIEF });
  await page.getByRole("link", { name: "Backup and settings" }).click();
  await shot("settings");
  const backup = await ui.download("Download a backup");
  await setPassphrase(ui);
  await app.stop();

  await ui.open();
  await page.getByLabel("Passphrase", { exact: true }).fill("not that one");
  await press("Unlock");
  await sees("That is not the passphrase");
  await shot("locked");
  await page.keyboard.type(`${PASSPHRASE}\n`);
  await sees("Drafts");
  await press("Lock now");
  await sees("Terebyte is locked");
  assert.doesNotMatch(await page.locator("html").textContent(), /Drafts|Work/);
  await press("I forgot my passphrase");
  await page.getByLabel("Recovery words").fill(words);
  await ui.choosePassphrase();
  await press("Recover");
  await sees("Drafts");
  assert.throws(() => ui.home.member("rooms"), /locked/);

  const moved = await member(t);
  await moved.open();
  await moved.press("I have used Terebyte before");
  await moved.page.getByLabel("Backup file").first().setInputFiles(backup);
  await moved.page.getByLabel("Recovery words").fill("not my words");
  await moved.page.getByRole("dialog").getByLabel("Go without a passphrase").check();
  await moved.press("Recover");
  await moved.page.getByRole("dialog").getByRole("alert").getByText(/word/).waitFor();
  await moved.shot("recover");
  await moved.page.getByLabel("Recovery words").fill(words.split(" ").map((word, index) => `${index + 1}. ${word}`).join("\n"));
  await moved.press("Recover");
  await moved.press("Close");
  await moved.entry("Drafts").click();
  await moved.entry("Brief.txt").click();
  await moved.sees("Audience: small bakeries");
  assert.deepEqual(moved.page.problems, []);
});

appTest("a room of 100,000 files is paged, searched and read", async (ui, t) => {
  const { page, press, sees, entry } = ui;
  const name = (number) => `file-${String(number).padStart(6, "0")}.txt`;
  ui.home.member("create", "Archive");
  ui.home.fill(100_000);
  await ui.open();
  await sees("100,000 files");
  async function timed(what, act, result) {
    const start = performance.now();
    await act();
    await result.waitFor();
    t.diagnostic(`${what}: ${Math.round(performance.now() - start)} ms`);
  }
  await timed("open the folder", () => entry("Many").click(), entry(name(0)));
  assert.equal(await page.locator("li.entry").count(), 100);
  await timed("turn a page", () => press("Next"), entry(name(100)));
  await until(async () => (await entry(name(100)).boundingBox()).y > 0);
  await ui.shot("large");
  await page.keyboard.press("/");
  await timed("find the last file", () => page.keyboard.insertText("099999"), entry(`Many/${name(99_999)}`));
  await page.keyboard.press("ArrowDown");
  await timed("read it", () => page.keyboard.press("Enter"), page.getByText("One of many."));
});

appTest("a dropped Mac folder is added without its icon, litter and secrets", async (ui) => {
  const { home, page, entry, shot } = ui;
  await openRoom(ui, { "Brief.txt": BRIEF });
  await ui.drop(home.folder("Mac", { "Plan.md": "plan", "Icon\r": "", ".DS_Store": "", ".env": "KEY=1", ".gitignore": "out/\n", "out/a.js": "" }));
  await entry("Mac").click();
  await entry("Plan.md").waitFor();
  assert.deepEqual(await page.locator("li.entry .name").allTextContents(), [".gitignore", "Plan.md"]);
  assert.match(await page.getByRole("region", { name: "Left out" }).textContent(), /Mac\/\.env.*secrets.*Mac\/out.*\.gitignore.*Mac\/Icon/);
  await shot("left-out");
});

appTest("a folder is picked, kept in step through a conflict, and let go", async (ui) => {
  const { home, page, press, sees, entry, shot } = ui;
  await openRoom(ui, { "Brief.txt": BRIEF });
  const folder = home.folder("Projects/Notes", { "Ideas.md": "mine\n", ".env": "KEY=1" });
  home.member("put", "Work", join(home.folder("Other", { "Ideas.md": "theirs\n" }), "Ideas.md"), "--to", "Notes/");
  await press("Keep a folder in step");
  await press("Projects");
  await press("Notes");
  await shot("keep-choose");
  await press("Continue");
  await sees(".env (it may hold secrets)");
  await shot("keep-plan");
  await press("Keep in step");
  const card = page.getByRole("region", { name: `Kept in step: ${folder}` });
  await card.getByText("In conflict, so both are kept").waitFor();
  await shot("kept");
  assert.equal(readFileSync(join(folder, "Ideas (conflicted copy).md"), "utf8"), "theirs\n");
  await press("Dismiss", card);
  await card.getByText("In conflict").waitFor({ state: "detached" });

  await entry("Notes").click();
  home.folder("Projects/Notes", { "Later.md": "later\n" });
  await entry("Later.md").waitFor();
  await press("Stop", card);
  await card.waitFor({ state: "detached" });
});
