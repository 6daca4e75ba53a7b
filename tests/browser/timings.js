// Times what a person waits for in the board, the app and the docs site, for the benchmark's `pages` job.
//
//   node timings.js ROUNDS FAR_RELAY_URL [board] [folders] [drops] [search]
//
// It prints a JSON object that gives each measurement's seconds, one figure for each round.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { dropFiles, launch, newPage } from "./support/browser.js";
import { startBuster7 } from "./support/buster7.js";
import { newHome } from "./support/terebyte.js";

const [rounds, farRelay, ...chosen] = process.argv.slice(2);
const SPECS = fileURLToPath(new URL("../../spec", import.meta.url));
const figures = {};
const cleanUps = [];
process.env.CHROMIUM ??= execFileSync("bash", ["-c", "command -v chromium chromium-browser google-chrome"], { encoding: "utf8" }).split("\n")[0];
const browser = await launch();

/** Runs each of `measures` once a round. They give milliseconds. */
async function interleave(measures) {
  for (let round = 0; round < Number(rounds); round++) {
    for (const [name, measure] of Object.entries(measures)) (figures[name] ??= []).push((await measure(round)) / 1000);
  }
}

/** The page's clock at the first frame in which `count` elements match `selector` and hold `text`. */
async function shownAt(page, selector, text = "", count = 1) {
  const look = ([selector, text, count]) =>
    [...document.querySelectorAll(selector)].filter((element) => element.textContent.includes(text)).length >= count && performance.now();
  return (await page.waitForFunction(look, [selector, text, count])).jsonValue();
}

/** The milliseconds from the first `event` that `act` causes until the page shows what `shown` describes. */
async function timeAfter(page, event, act, ...shown) {
  await page.evaluate((event) => addEventListener(event, ({ timeStamp }) => (window.actedAt = timeStamp), { once: true, capture: true }), event);
  const [end] = await Promise.all([shownAt(page, ...shown), act()]);
  return end - (await page.evaluate(() => window.actedAt));
}

async function openPage(url) {
  const page = await newPage(browser);
  cleanUps.push(() => page.context().close());
  await page.goto(url);
  return page;
}

const smallFiles = (count, salt = "") =>
  Object.fromEntries(Array.from({ length: count }, (_, number) => [`note-${number}.txt`, `${salt} line ${number}\n`.repeat(100)]));

async function board() {
  const [paints, echoes] = [{}, {}];
  const pages = [];
  for (const count of [20, 200]) {
    const daemon = await startBuster7();
    cleanUps.push(daemon.stop);
    for (let number = 0; number < count; number++) await daemon.agent.call("new_session", { name: `t${number}` });
    const page = await openPage(daemon.link());
    await shownAt(page, ".card", "", count);
    pages.push(page);
    paints[`board ${count}`] = async () => {
      await page.reload({ waitUntil: "commit" });
      const time = await shownAt(page, ".card .preview", "$");
      assert.equal(await page.locator(".card").count(), count);
      return time;
    };
    let typed = "";
    echoes[`echo ${count}`] = async () => {
      const times = [];
      for (const key of "abcdefghi") {
        typed += key;
        times.push(await timeAfter(page, "keydown", () => page.keyboard.press(key), ".terminal .rows", typed));
      }
      return times.sort((left, right) => left - right)[4];
    };
  }
  await interleave(paints);
  for (const page of pages) {
    await page.locator(".card").first().click();
    await shownAt(page, ".terminal .rows", "$");
  }
  await interleave(echoes);
}

/** A member with one empty room, who has the app open. */
async function openApp(...createFlags) {
  const home = newHome();
  cleanUps.push(home.remove);
  home.member("create", "Work", ...createFlags);
  const page = await openPage((await home.startApp()).link);
  await page.getByText("Drop files or a folder here").waitFor();
  return { home, page };
}

async function folders() {
  const measures = {};
  for (const count of [100, 10_000]) {
    const { home, page } = await openApp();
    home.member("put", "Work", home.folder("Notes", smallFiles(count)));
    measures[`folder ${count}`] = async () => {
      const link = page.getByRole("link", { name: "Notes", exact: true });
      const time = await timeAfter(page, "click", () => link.click(), ".entry.file", "note-", 100);
      await page.goBack();
      await shownAt(page, ".entry.folder", "Notes");
      return time;
    };
  }
  await interleave(measures);
}

async function drops() {
  const measures = {};
  for (const [distance, createFlags] of [["near", []], ["far", ["--relay", farRelay]]]) {
    const { home, page } = await openApp(...createFlags);
    for (const count of [10, 500]) {
      const newFolder = (name) => home.folder(name, smallFiles(count, name));
      measures[`drop ${count} ${distance}`] = async (round) => {
        const name = `dropped-${count}-${round}`;
        const folder = newFolder(name);
        const time = await timeAfter(page, "drop", () => dropFiles(page, folder), ".entry.folder", name);
        assert.match(await page.locator(".entry.folder", { hasText: name }).textContent(), new RegExp(`${count} files`));
        return time;
      };
      measures[`put ${count} ${distance}`] = (round) => {
        const [folder, start] = [newFolder(`put-${count}-${round}`), performance.now()];
        home.member("put", "Work", folder);
        return performance.now() - start;
      };
    }
  }
  await interleave(measures);
}

async function search() {
  const folder = mkdtempSync(join(tmpdir(), "site-"));
  cleanUps.push(() => rmSync(folder, { recursive: true }));
  const tool = (_, number) => [`tool_${number}`, { description: `Reads terminal number ${number}, and gives the text that it shows.` }];
  const tools = Object.fromEntries(Array.from({ length: 1000 }, tool));
  writeFileSync(join(folder, "large.yaml"), JSON.stringify({ format: 1, name: "large", version: "1.0.0", description: "Many tools.", tools }));
  const ourSpecs = readdirSync(SPECS).filter((file) => file.endsWith(".yaml")).map((file) => join(SPECS, file));
  const measures = {};
  for (const [name, sources] of [["manual", [...ourSpecs, "--pages", join(SPECS, "docs")]], ["large", ["large.yaml"]]]) {
    execFileSync(join(process.env.BIN_DIR, "specsmith"), ["docs", ...sources, "--out", name], { cwd: folder });
    const page = await openPage(pathToFileURL(join(folder, name, "index.html")).href);
    measures[`search ${name}`] = async () => {
      await page.reload();
      const type = () => page.keyboard.press("/").then(() => page.keyboard.insertText("terminal"));
      return timeAfter(page, "keydown", type, "[role=option]", "erminal");
    };
  }
  await interleave(measures);
}

try {
  for (const part of [board, folders, drops, search].filter(({ name }) => chosen.length === 0 || chosen.includes(name))) {
    try {
      await part();
    } finally {
      while (cleanUps.length > 0) await cleanUps.pop()();
    }
  }
} finally {
  await browser.close();
}
console.log(JSON.stringify(figures));
