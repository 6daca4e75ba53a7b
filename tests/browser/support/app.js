// A member at terebyte's app.

import assert from "node:assert/strict";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { dropFiles, launch, newPage, runOrSkip } from "./browser.js";
import { newHome } from "./terebyte.js";

export const PASSPHRASE = "a long way round";

let browser;
before(async () => (browser = await launch()));
after(() => browser.close());

/** A new home and a browser to use it with. Both go when the test ends. */
export async function member(t, options = {}) {
  const [home, page] = [newHome(), await newPage(browser, { viewport: { width: 1240, height: 720 }, ...options })];
  t.after(() => page.context().close().then(home.remove));
  page.on("dialog", (dialog) => (page.problems.push(dialog.message()), dialog.dismiss()));
  const press = (name, within = page) => within.getByRole("button", { name, exact: true }).last().click();
  const sees = (text) => page.getByText(text).first().waitFor();
  const ui = {
    home, page, press, sees,
    tab: (name) => page.locator(".tabs a", { hasText: name }).click(),
    entry: (name) => page.locator(".entry").getByRole("link", { name, exact: true }),
    /** With SHOTS naming a folder, keeps a picture of the page there. */
    shot: (name) => process.env.SHOTS && page.screenshot({ path: join(process.env.SHOTS, `${name}.png`), animations: "disabled" }),
    async open() {
      const app = await home.startApp();
      await page.goto(app.link);
      return app;
    },
    drop: (...files) => dropFiles(page, ...files),
    async download(label) {
      const [download] = await Promise.all([page.waitForEvent("download"), press(label)]);
      return download.path();
    },
    /** Fills the fields of a new passphrase, wherever they are. */
    async choosePassphrase(within = page) {
      await within.getByLabel("New passphrase").fill(PASSPHRASE);
      await within.getByLabel("The same again").fill(PASSPHRASE);
    },
    async connect(name, { review = false } = {}) {
      const { code, paired } = await home.pair(name);
      await press("Connect an agent");
      await page.getByLabel("The agent's name").fill(name);
      assert.match(await page.locator("dialog .command").textContent(), new RegExp(`terebyte pair --name '?${name}'?$`));
      await page.getByLabel("Pairing code").fill(code.toLowerCase());
      await page.getByLabel("Until").selectOption("7d");
      await page.getByLabel("Review its changes").setChecked(review);
      await ui.shot("connect");
      await press("Connect");
      const agent = await paired();
      await page.getByRole("dialog").getByText(agent.fingerprint).waitFor();
      await ui.shot("connected");
      await press("Close");
      return agent;
    },
  };
  return ui;
}

export function appTest(name, body, options) {
  test(name, async (t) => {
    const ui = await member(t, options);
    await runOrSkip(t, () => body(ui, t)).catch(async (error) => {
      await ui.shot(`failed ${name}`);
      throw error;
    });
    assert.deepEqual(ui.page.problems, []);
  });
}

/** Opens the app on a room that holds these files, and returns it and the recovery words. */
export async function openRoom({ home, open, sees }, files) {
  home.member("create", "Work");
  home.member("put", "Work", home.folder("Drafts", files));
  const app = await open();
  await sees("Drafts");
  return { app, words: home.member("words").trim() };
}

export async function setPassphrase({ page, press, sees, choosePassphrase }) {
  await page.getByRole("link", { name: "Backup and settings" }).click();
  await press("Set a passphrase");
  await choosePassphrase();
  await press("Set passphrase");
  await sees("Passphrase is on");
}
