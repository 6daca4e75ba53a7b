// The system's Chromium or Firefox, and pages that record their script errors and CSP violations.

import { setTimeout as sleep } from "node:timers/promises";
import { chromium, firefox } from "playwright-core";

const TIMEOUT_MS = 60_000;

const IS_FIREFOX = process.env.BROWSER_NAME === "firefox";

/**
 * Firefox reports these as if a script had thrown: a blocked request, a WebSocket that cannot
 * connect, and the refusal of the one style that Playwright injects for a screenshot.
 */
const NOT_SCRIPT_ERRORS = /Cross-Origin|connection to .*ws:|sha256-YjaKGiklmzC6wjXA513HAMmzus8VE61XCOT/;

const FIREFOX_SETTINGS = {
  // Stands for the clipboard permissions, which Firefox does not have.
  "dom.events.testing.asyncClipboard": true,
};

/** The channel makes Playwright drive an unpatched Firefox, over WebDriver BiDi. */
export const launch = () =>
  IS_FIREFOX
    ? firefox.launch({ channel: "moz-firefox", executablePath: process.env.FIREFOX, firefoxUserPrefs: FIREFOX_SETTINGS })
    : chromium.launch({ executablePath: process.env.CHROMIUM, args: ["--disable-gpu", "--disable-quic"] });

/** A page with storage of its own. `page.problems` should stay empty. */
export async function newPage(browser, { permissions, isMobile, ...options } = {}) {
  const chromiumOptions = IS_FIREFOX ? {} : { permissions, isMobile };
  const context = await browser.newContext({ viewport: { width: 1440, height: 900 }, ...chromiumOptions, ...options });
  context.setDefaultTimeout(TIMEOUT_MS);
  const page = await context.newPage();
  page.problems = [];
  page.on("pageerror", (error) => NOT_SCRIPT_ERRORS.test(error.stack) || page.problems.push(error.stack));
  page.on("console", (line) => /Content.Security.Policy/.test(line.text()) && page.problems.push(line.text()));
  return page;
}

class NeedsChromium extends Error {}

/** Ends a test here in Firefox, whose driver cannot do what comes next. */
export function needChromium(feature) {
  if (IS_FIREFOX) throw new NeedsChromium(`Firefox's driver cannot simulate ${feature}`);
}

/** Runs a test's body, and reports it as skipped if it reaches `needChromium` in Firefox. */
export async function runOrSkip(t, body) {
  try {
    await body();
  } catch (error) {
    if (!(error instanceof NeedsChromium)) throw error;
    t.skip(error.message);
  }
}

/** Drags files and folders from the desktop onto the page, as the browser's own input. */
export async function dropFiles(page, ...files) {
  needChromium("a drop from the desktop");
  const devtools = await page.context().newCDPSession(page);
  for (const type of ["dragEnter", "dragOver", "dragOver", "drop"]) {
    await devtools.send("Input.dispatchDragEvent", { type, x: 700, y: 500, data: { items: [], files, dragOperationsMask: 1 } });
  }
}

/** Waits for `check` to give something true, and returns that. */
export async function until(check) {
  const deadline = Date.now() + TIMEOUT_MS;
  while (Date.now() < deadline) {
    const found = await check();
    if (found) return found;
    await sleep(50);
  }
  throw new Error(`Never true: ${check}`);
}
