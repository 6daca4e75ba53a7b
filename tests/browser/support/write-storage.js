// Signs in to a board, changes what it remembers, and prints the browser's storage as JSON.
// tests/formats/write.py runs this with a sign-in link, for a daemon that has a message in its chat.

import { launch, newPage } from "./browser.js";

const browser = await launch();
const page = await newPage(browser);
const press = (name) => page.getByRole("button", { name, exact: true }).click();
await page.goto(process.argv[2]);
await page.waitForFunction(() => localStorage.getItem("chat-read.v1"));
await press("Hide the chat");
await press("Settings");
await page.getByLabel("Theme").selectOption("dark");
console.log(await page.evaluate(() => JSON.stringify({ ...localStorage }, null, 1)));
await browser.close();
