import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { appTest, openRoom } from "./support/app.js";

const choose = async ({ page, press }, opener, item) => {
  await press(opener);
  await page.getByRole("menuitem", { name: item }).click();
};

appTest("a file, a folder and the room are renamed, and each is undone", async (ui) => {
  const { home, page, press, sees, tab, entry, shot } = ui;
  await openRoom(ui, { "Brief.txt": "brief\n", "Other.txt": "other\n" });
  await choose(ui, "Actions for Drafts", "Rename or move");
  await page.keyboard.type("Final");
  await page.keyboard.press("Enter");
  await entry("Final").click();
  await press("Actions for Final/Brief.txt");
  await shot("file menu");
  await page.keyboard.press("Escape");
  await entry("Brief.txt").click();
  await choose(ui, "More actions", "Rename or move");
  await page.keyboard.type("other");
  await press("Move");
  await sees("already exists, and a move replaces nothing");
  await shot("move");
  await page.getByLabel("New path").fill("Final/Plan.txt");
  await press("Move");
  await sees("Moved from Final/Brief.txt");
  await page.getByRole("link", { name: /Version 1/ }).click();
  await sees("Earlier version 1");
  await shot("moved file");

  await choose(ui, "Room actions", "Rename room");
  await page.keyboard.type("Launch");
  await page.keyboard.press("Enter");
  await page.getByRole("heading", { name: "Launch" }).waitFor();
  await tab("Activity");
  await press("Undo", page.locator(".change", { hasText: "renamed the room" }));
  await page.getByRole("heading", { name: "Work" }).waitFor();
  await press("Undo", page.locator(".change", { hasText: "moved 2 files" }));
  await sees("has since been moved");
  await press("Undo anyway");
  await page.getByRole("dialog").waitFor({ state: "detached" });
  await sees("undid a move");
  await shot("moves in activity");
  assert.equal(home.member("get", "Work", "Drafts/Brief.txt"), "brief\n");
});

appTest("a folder downloads as a zip file", async (ui) => {
  const photo = randomBytes(300_000);
  await openRoom(ui, { "Brief.txt": "brief\n", "Empty.txt": "", "Bilder/Größe.bin": photo });
  const claude = await ui.connect("Claude");
  await claude.text("files_write", { path: "Drafts/.vscode/tasks.json", text: "{}" });
  await ui.tab("Files");
  const [download] = await Promise.all([ui.page.waitForEvent("download"), choose(ui, "Actions for Drafts", "Download")]);
  assert.equal(download.suggestedFilename(), "Drafts.zip");
  await ui.sees("leaves out 1 hidden file");
  await ui.shot("zip");
  const list = "import json, sys, zipfile; z = zipfile.ZipFile(sys.argv[1]); print(json.dumps({n: z.read(n).hex() for n in z.namelist()}))";
  const files = JSON.parse(execFileSync("python3", ["-c", list, await download.path()]));
  assert.deepEqual(files, { "Bilder/Größe.bin": photo.toString("hex"), "Brief.txt": "62726965660a", "Empty.txt": "" });
});

appTest("old versions, a file and the room are erased, each only as it was shown", async (ui) => {
  const { home, page, press, sees, entry, shot } = ui;
  await openRoom(ui, { "keys.txt": randomBytes(2_000_000), "plan.txt": "plan\n", "old.txt": "old\n" });
  const save = (text) => home.member("put", "Work", `${home.folder("Drafts", { "keys.txt": text })}/keys.txt`, "--to", "Drafts/keys.txt");
  save("second\n");
  home.member("delete", "Work", "Drafts/old.txt");
  await page.locator(".room-size", { hasText: "MB" }).waitFor();

  await choose(ui, "Room actions", "Erase old versions");
  await sees("This erases 1 old version of 1 file for good");
  await shot("prune");
  await page.getByLabel("Which versions").selectOption("7d");
  await sees("There is no old version to erase");
  await page.getByLabel("Which versions").selectOption("");
  await press("Erase");
  await sees("Erased 1 old version. That freed 2");
  await page.locator(".room-size", { hasText: /kB/i }).waitFor();

  await entry("Drafts").click();
  await entry("keys.txt").click();
  await choose(ui, "More actions", "Erase for good");
  await sees("(1 version) for good");
  await shot("purge");
  save("third\n");
  await press("Erase");
  await sees("has changed since you were asked");
  await sees("(2 versions) for good");
  await press("Erase");
  await entry("plan.txt").waitFor();
  assert.throws(() => home.member("history", "Work", "Drafts/keys.txt"), /was purged/);

  await press("Deleted files");
  await entry("Drafts/old.txt").waitFor();
  await shot("deleted");
  await press("Erase Drafts/old.txt for good");
  await press("Erase");
  await sees("Nothing is deleted");

  await choose(ui, "Room actions", "Destroy room");
  await page.keyboard.type("Wrok");
  await page.keyboard.press("Enter");
  await sees("That is not this room's name");
  await shot("destroy");
  await page.getByLabel("Type the room's name").fill("Work");
  await press("Destroy room");
  await sees("No rooms yet");
  assert.deepEqual(JSON.parse(home.member("rooms", "--json")).rooms, []);
});
