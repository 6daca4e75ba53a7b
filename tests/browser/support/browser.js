// The system's Chromium, and pages that record their script errors and CSP violations.

import { setTimeout as sleep } from "node:timers/promises";
import { chromium } from "playwright-core";

const PATIENCE_MS = 60_000;

export const launch = () =>
  chromium.launch({ executablePath: process.env.CHROMIUM, args: ["--disable-gpu", "--disable-quic"] });

/** A page with storage of its own. `page.problems` should stay empty. */
export async function newPage(browser, options = {}) {
  const context = await browser.newContext({ viewport: { width: 1440, height: 900 }, ...options });
  context.setDefaultTimeout(PATIENCE_MS);
  const page = await context.newPage();
  page.problems = [];
  page.on("pageerror", (error) => page.problems.push(error.stack));
  page.on("console", (line) => /Content Security Policy/.test(line.text()) && page.problems.push(line.text()));
  return page;
}

/** Waits for `check` to give something true, and returns that. */
export async function until(check) {
  const deadline = Date.now() + PATIENCE_MS;
  while (Date.now() < deadline) {
    const found = await check();
    if (found) return found;
    await sleep(50);
  }
  throw new Error(`Never true: ${check}`);
}
