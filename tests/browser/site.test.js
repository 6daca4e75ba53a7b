import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { extname, join } from "node:path";
import { after, before, test } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";
import { launch, needChromium, newPage, runOrSkip, until } from "./support/browser.js";

const MARKUP = "</script><img src=x onerror=alert(1)> *plain*";
const SPECSMITH = join(process.env.BIN_DIR, "specsmith");
const SPECS = fileURLToPath(new URL("../../spec", import.meta.url));
const folder = mkdtempSync(join(tmpdir(), "site-"));
const fileUrl = (path) => pathToFileURL(join(folder, path)).href;
const docs = (...words) => execFileSync(SPECSMITH, ["docs", ...words], { cwd: folder });

function writeSpec(name, description, tools = { only: { description } }) {
  const spec = { format: 1, name, version: "1.0.0", description, tools };
  writeFileSync(join(folder, `${name}.yaml`), JSON.stringify(spec, null, 1));
}

let browser;
before(async () => {
  const specs = readdirSync(SPECS).filter((file) => file.endsWith(".yaml"));
  docs(...specs.map((file) => join(SPECS, file)), "--pages", join(SPECS, "docs"), "--snapshots", join(SPECS, "../tests/terebyte/snapshots"), "--out", "our site");
  browser = await launch();
});
after(() => browser.close().then(() => rmSync(folder, { recursive: true })));

/** Serves the site under a path until the test ends, and returns its address. */
async function serveSite(t) {
  const server = createServer((request, reply) => {
    const file = join(folder, "our site", request.url.replace("/a/b/", ""));
    if (!request.url.startsWith("/a/b/") || !existsSync(file)) return reply.writeHead(404).end();
    const type = { ".html": "text/html", ".css": "text/css", ".js": "text/javascript" }[extname(file)];
    reply.writeHead(200, { "Content-Type": type ?? "image/png" }).end(readFileSync(file));
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  t.after(() => server.close());
  return `http://127.0.0.1:${server.address().port}/a/b`;
}

function siteTest(name, body, options) {
  test(name, async (t) => {
    const page = await newPage(browser, options);
    t.after(() => page.context().close());
    const press = (label) => page.getByRole("button", { name: label }).first().click();
    const shoot = (file) => process.env.SHOTS && page.screenshot({ path: join(process.env.SHOTS, `site-${file}.png`) });
    async function search(words) {
      await page.keyboard.press("/");
      await page.keyboard.type(words);
      await page.getByRole("status").filter({ hasText: /result/ }).waitFor();
      return page.getByRole("option").locator("b").allTextContents();
    }
    await runOrSkip(t, () => body({ t, page, press, shoot, search }));
    assert.deepEqual(page.problems, []);
  });
}

siteTest("no link, anchor, picture or search result is broken", async ({ page, search }) => {
  await page.goto(fileUrl("our site/index.html"));
  await search("terminal");
  const files = readdirSync(join(folder, "our site"), { recursive: true }).filter((file) => file.endsWith(".html"));
  const sources = files.map((file) => [fileUrl(`our site/${file}`), readFileSync(join(folder, "our site", file), "utf8")]);
  const { targets, links } = await page.evaluate((sources) => {
    const targets = [];
    const links = window.searchIndex.map((entry) => new URL(entry.url, location.href).href);
    for (const [url, html] of sources) {
      const all = (selector) => [...new DOMParser().parseFromString(html, "text/html").querySelectorAll(selector)];
      targets.push(...all("[id]").map(({ id }) => new URL(`#${id}`, url).href));
      links.push(...all("[href], [src]").map((to) => new URL(to.getAttribute("href") ?? to.getAttribute("src"), url).href));
    }
    return { targets, links };
  }, sources);
  const local = [...new Set(links)].filter((link) => link.startsWith("file:"));
  assert.ok(files.length > 50 && local.length > files.length);
  const works = (link) => (link.includes("#") ? targets.includes(link) : existsSync(new URL(link)));
  assert.deepEqual(local.filter((link) => !link.startsWith(fileUrl("our site/")) || !works(link)), []);
});

siteTest("search works by keyboard from a file", async ({ page, search, shoot }) => {
  await page.goto(fileUrl("our site/reference/initech/initech_send.html"));
  await shoot("light");
  assert.equal((await search("Send Input"))[0], "send_input");
  await shoot("search");
  for (const key of ["ArrowDown", "ArrowDown", "ArrowUp", "ArrowUp", "Enter"]) await page.keyboard.press(key);
  await page.waitForURL(/buster7\/send_input.html$/);
  assert.deepEqual(await search("zzzyzx ("), []);
  await page.keyboard.press("Escape");
  await page.getByRole("dialog").waitFor({ state: "hidden" });
  await page.keyboard.press("Control+k");
  await page.keyboard.type("backup and recovery\n");
  await page.waitForURL(/terebyte.html#backup-and-recovery$/);
});

siteTest("a thousand tools are searched, and their prose stays text", async ({ t, page, search }) => {
  const tool = (_, n) => [`tool_${n}`, { description: `Does job ${n}. ${MARKUP}`, group: MARKUP }];
  writeSpec("many", MARKUP, Object.fromEntries(Array.from({ length: 1000 }, tool)));
  docs("many.yaml", "--out", "many");
  await page.goto(fileUrl("many/reference/many/tool_500.html"));
  assert.equal((await search("tool_987"))[0], "tool_987");
  const took = await page.getByRole("combobox").evaluate((input) => {
    const start = performance.now();
    Object.assign(input, { value: "onerror" }).dispatchEvent(new Event("input"));
    return performance.now() - start;
  });
  t.diagnostic(`A search that matches every tool took ${took.toFixed(0)} ms.`);
  assert.match(await page.getByRole("status").textContent(), /best 30 of 100\d/);
  assert.ok((await page.getByRole("option").last().textContent()).includes(MARKUP));
  assert.equal(await page.locator("img, article em").count(), 0);
});

siteTest("under a path, it searches, copies and remembers dark", async ({ t, page, press, search, shoot }) => {
  await page.goto(`${await serveSite(t)}/install.html`);
  const paper = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const light = await paper();
  await press("light and dark");
  const dark = await paper();
  assert.notEqual(dark, light);
  await press("Copy");
  await page.getByRole("button", { name: "Copied" }).waitFor();
  assert.equal(await page.evaluate(() => navigator.clipboard.readText()), "cargo install --locked --path codegen/cli");
  await shoot("dark");
  await search("files_edit");
  await page.getByRole("option").first().click();
  await page.waitForURL(/\/a\/b\/reference\/terebyte\/files_edit.html$/);
  assert.equal(await paper(), dark);
  await press("light and dark");
  assert.equal(await paper(), light);
}, { permissions: ["clipboard-read", "clipboard-write"] });

siteTest("on a phone, the pages open from the header", async ({ page, press, shoot }) => {
  await page.goto(fileUrl("our site/reference/buster7/send_input.html"));
  const pages = page.getByRole("navigation", { name: "Pages" });
  assert.equal(await pages.isVisible(), false);
  const { clientWidth, scrollWidth } = await page.locator("html").evaluate(({ clientWidth, scrollWidth }) => ({ clientWidth, scrollWidth }));
  assert.ok(scrollWidth === clientWidth && scrollWidth <= 375, `${scrollWidth} pixels are shown in ${clientWidth}`);
  await page.evaluate(() => scrollTo(0, 250));
  await shoot("narrow");
  await press("Pages");
  await shoot("menu");
  await pages.getByRole("link", { name: "read_screen" }).click();
  await page.waitForURL(/read_screen.html$/);
  await press("Search");
  await page.keyboard.type("pair");
  await page.getByRole("option").first().waitFor();
  await shoot("narrow-search");
}, { viewport: { width: 375, height: 740 } });

siteTest("--serve reloads the page, shows a mistake and recovers", async ({ t, page, shoot }) => {
  writeSpec("live", "The first wording.");
  const words = ["docs", "live.yaml", "--out", "live", "--serve", "--port", "0"];
  const server = spawn(SPECSMITH, words, { cwd: folder, stdio: ["ignore", "pipe", "ignore"] });
  t.after(() => server.kill());
  let printed = "";
  server.stdout.on("data", (text) => (printed += text));
  await until(() => printed.endsWith("\n"));
  await page.goto(`${printed.trim()}reference/live/only.html`);
  writeSpec("live", "The second wording.");
  await page.getByText("The second wording.").waitFor();
  writeSpec("live", "Broken.", { only: { descripton: MARKUP } });
  await page.getByText(/live.yaml:\d+[^]*onerror/).waitFor();
  assert.equal(await page.locator("img").count(), 0);
  await shoot("error");
  writeSpec("live", "The third wording.");
  await page.getByText("The third wording.").waitFor();
});

siteTest("an exact tool, command or parameter is the first result", async ({ page, search }) => {
  for (const [from, words, expected] of [
    ["index", "files_list path", "files_list"],
    ["index", "to_line", "reserve"],
    ["index", "send_input()", "send_input"],
    ["index", "b7 send --no-enter", "send_input"],
    ["index", "terebyte member put", "put"],
    ["terebyte-folders", "put", /^(files.)?put$/],
    ["buster7", "rows", /^(resize|new_session)$/],
  ]) {
    await page.goto(fileUrl(`our site/${from}.html`));
    assert.match((await search(words))[0], typeof expected === "string" ? RegExp(`^${expected}$`) : expected, words);
  }
});

siteTest("Enter waits for a slow index, and tries a failed one again", async ({ t, page }) => {
  const requests = [];
  await page.route("**/search-index.js", (route) => requests.push(route));
  // Firefox's driver cannot intercept the request for a file.
  await page.goto(`${await serveSite(t)}/index.html`);
  await page.keyboard.type("/send_input\n");
  await (await until(() => requests[0])).abort();
  await page.getByText("did not load").waitFor();
  await page.keyboard.type(" ");
  assert.match(await page.getByRole("status").textContent(), /did not load/);
  await page.keyboard.press("Enter");
  await (await until(() => requests[1])).continue();
  await page.waitForURL(/send_input.html$/);
});

siteTest("on a phone, an example wraps, copies as its command, and can be reached", async ({ page, press, search, shoot }) => {
  await page.goto(fileUrl("our site/reference/terebyte-member/grant.html"));
  await page.keyboard.press("Tab");
  assert.equal(await page.locator(":focus").textContent(), "Skip to the content");
  await page.getByText("On this page").first().click();
  await shoot("contents");
  await page.getByRole("link", { name: "Example", exact: true }).click();
  await shoot("example");
  const overflowing = (blocks) => blocks.filter((block) => block.scrollWidth > block.clientWidth).length;
  assert.equal(await page.locator("pre").evaluateAll(overflowing), 0);
  const broken = (flags) => flags.map((flag) => flag.getClientRects().length > 1);
  assert.deepEqual(new Set(await page.locator(".flag").evaluateAll(broken)), new Set([false]));
  await page.evaluate(() => (navigator.clipboard.writeText = async (text) => (window.copied = text)));
  await page.locator(".code:has(.language-console) button").first().click();
  assert.match(await page.evaluate(() => window.copied), /^terebyte member grant [^\n]*$/);

  await page.goto(fileUrl("our site/site.html"));
  await press("Pages");
  await search("Manual pages");
  await page.keyboard.press("Enter");
  await page.getByRole("navigation", { name: "Pages" }).waitFor({ state: "hidden" });
}, { viewport: { width: 375, height: 740 } });

siteTest("the dark theme prints dark on white", async ({ page, press }) => {
  await page.goto(fileUrl("our site/index.html"));
  const ink = () => page.evaluate(() => getComputedStyle(document.body).color);
  const light = await ink();
  await press("light and dark");
  assert.notEqual(await ink(), light);
  needChromium("printing");
  await page.emulateMedia({ media: "print" });
  assert.equal(await ink(), light);
});
