// What each release's board left in a browser's storage still counts.

import assert from "node:assert/strict";
import { cpSync, existsSync, readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { launch, newPage } from "./support/browser.js";
import { startBuster7 } from "./support/buster7.js";

const FORMATS = fileURLToPath(new URL("../formats", import.meta.url));

test("a browser is still signed in, with its theme, its hidden chat and what it had read", async (t) => {
  const samples = readdirSync(FORMATS).map((release) => join(FORMATS, release, "buster7"));
  const withStorage = samples.filter((sample) => existsSync(join(sample, "storage.json")));
  assert.notEqual(withStorage.length, 0);
  const browser = await launch();
  t.after(() => browser.close());

  for (const sample of withStorage) {
    const daemon = await startBuster7();
    t.after(daemon.stop);
    daemon.b7("stop");
    for (const file of ["buster7.db", "pages.json", "token"]) cpSync(join(sample, "host", file), join(daemon.home, ".buster7", file));
    const { origin } = new URL(daemon.link());
    daemon.b7("chat", "The one unread message.");

    const page = await newPage(browser);
    await page.goto(origin);
    await page.evaluate((stored) => Object.assign(localStorage, JSON.parse(stored)) && true, readFileSync(join(sample, "storage.json"), "utf8"));
    await page.reload();
    await page.getByText("Connected").waitFor();
    await page.waitForFunction(() => document.title.startsWith("(1) "));
    assert.equal(await page.locator("html").getAttribute("data-theme"), "dark");
    assert.equal(await page.getByText("The one unread message.").isVisible(), false);
  }
});
