// Tests of buster7's board. SHOTS names a folder for their screenshots.

import assert from "node:assert/strict";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { launch, newPage, runOrSkip } from "./browser.js";
import { startBuster7 } from "./buster7.js";

export const PHONE = { viewport: { width: 390, height: 780 }, hasTouch: true, isMobile: true };

export let browser;
before(async () => (browser = await launch()));
after(() => browser.close());

/** A test with a daemon of its own and a board that is signed in to it. */
export function boardTest(name, body, options) {
  test(name, async (t) => {
    const daemon = await startBuster7();
    const page = await newPage(browser, { permissions: ["clipboard-read", "clipboard-write"], ...options });
    t.after(() => page.context().close().then(daemon.stop));
    await page.goto(daemon.link());
    await page.getByText("No sessions yet").waitFor();
    const press = (label) => page.getByRole("button", { name: label, exact: true }).last().click();
    const row = (text) => page.locator(".terminal .rows > div").getByText(text, { exact: true }).first();
    async function open(session) {
      await daemon.agent.call("new_session", session);
      await page.locator(".card", { hasText: session.name }).click();
      await page.locator(".terminal .rows span").first().waitFor();
    }
    const shot = (file) => process.env.SHOTS && page.screenshot({ caret: "initial", path: join(process.env.SHOTS, `board-${file}.png`) });
    await runOrSkip(t, () => body({ t, page, daemon, agent: daemon.agent, press, row, open, shot }));
    assert.deepEqual(page.problems, []);
  });
}
