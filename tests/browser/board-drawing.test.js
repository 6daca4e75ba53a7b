// How a terminal's characters and colours come out, in pixels.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { boardTest } from "./support/board.js";

/** Opens a session that shows `text`. */
async function show({ daemon, open }, text) {
  writeFileSync(join(daemon.home, "text"), text);
  await open({ name: "text", command: "cat text; cat" });
}

/** The screen as rows of pixels, each `[r, g, b]`, and the size of a cell. */
async function pixelsOf(page) {
  const screen = page.locator(".terminal .screen");
  return screen.evaluate(async (element, png) => {
    const image = await createImageBitmap(new Blob([Uint8Array.from(atob(png), (byte) => byte.charCodeAt(0))]));
    const canvas = new OffscreenCanvas(160, 120).getContext("2d");
    canvas.drawImage(image, 0, 0);
    const rows = Array.from({ length: 120 }, (_, y) => Array.from({ length: 160 }, (_, x) => [...canvas.getImageData(x, y, 1, 1).data].slice(0, 3)));
    const [width, height] = ["--cell", "--row"].map((name) => parseInt(element.style.getPropertyValue(name)));
    return { rows, width, height };
  }, (await screen.screenshot({ caret: "initial" })).toString("base64"));
}

const isInk = (pixel) => Math.max(...pixel) > 90;

/** The separate shapes that the ink makes, each as a list of `[x, y]`. */
function shapesIn(rows) {
  const left = new Set(rows.flatMap((row, y) => row.flatMap((pixel, x) => (isInk(pixel) ? [`${x} ${y}`] : []))));
  const shapes = [];
  for (const start of left) {
    const shape = [start.split(" ").map(Number)];
    left.delete(start);
    for (const [x, y] of shape) {
      for (const dx of [-1, 0, 1]) for (const dy of [-1, 0, 1]) if (left.delete(`${x + dx} ${y + dy}`)) shape.push([x + dx, y + dy]);
    }
    shapes.push(shape);
  }
  return shapes;
}

boardTest("rounded boxes are round, and double ones have no gaps", async (board) => {
  await show(board, "\x1b[?25l╭──╮ ╔══╦═╗\n│  │ ║  ║ ║\n│  │ ╠══╬═╣\n╰──╯ ╚══╩═╝");
  const { rows, width, height } = await pixelsOf(board.page);
  // The rounded box, the outside of the double one, and the inside of its four panes.
  assert.equal(shapesIn(rows).length, 6);
  const [x, y] = [Math.floor(width / 2), Math.floor(height / 2)];
  assert.deepEqual([rows[y][x], rows[y][x + width], rows[y + height][x]].map(isInk), [false, true, true]);
});

boardTest("an emoji stays whole and inside its cells", async (board) => {
  const [narrow, joined] = [["❤️", "⚠️", "1️⃣"], ["👩‍👩‍👧", "👍🏽", "🇯🇵", "🏳️‍🌈"]];
  // An invisible letter follows each emoji, so any ink in that letter's cell has spilled from the emoji.
  await show(board, `\x1b[?25l${narrow.map((emoji) => `${emoji}\x1b[8mx\x1b[m\n`).join("")}${joined.join("|")}\x1b[1mA\x1b[m\n${"-".repeat(18)}\x1b[1mB\x1b[m`);
  const { rows, width, height } = await pixelsOf(board.page);
  for (const line of [0, 1, 2]) {
    const inked = (from, to) => rows.slice(line * height, (line + 1) * height).some((row) => row.slice(from, to).some(isInk));
    assert.deepEqual([inked(0, width), inked(width + 1, 2 * width)], [true, false], narrow[line]);
  }
  assert.deepEqual((await board.page.locator(".terminal .glyph").allTextContents()).slice(3), joined);
  assert.equal((await board.row("A").boundingBox()).x, (await board.row("B").boundingBox()).x);
});

boardTest("text is readable on any background, and the cursor covers a wide character", async (board) => {
  const colours = [0, 1, 2, 3, 4, 5, 6, 7];
  await show(board, `${colours.map((paper) => `${colours.map((ink) => `\x1b[4${paper};3${ink}mab\x1b[9${ink}mcd`).join("")}\x1b[m\n`).join("")}日本\b\b`);
  await board.row("日").waitFor();
  const styles = await board.page.locator(".terminal .rows > div:nth-child(-n+8) > span").evaluateAll((runs) =>
    runs.map(({ style }) => [style.color, style.backgroundColor]));
  const luminance = (css) => css.match(/\d+/g).slice(0, 3).reduce((sum, level, at) => sum + [0.2126, 0.7152, 0.0722][at] * ((level / 255 + 0.055) / 1.055) ** 2.4, 0.05);
  const ratios = styles.map((pair) => pair.map(luminance)).map(([a, b]) => Math.max(a / b, b / a));
  assert.ok(ratios.length === 128 && Math.min(...ratios) > 4.45, String(Math.min(...ratios)));
  const [cursor, character] = [await board.page.locator(".terminal .cursor").boundingBox(), await board.row("本").boundingBox()];
  assert.deepEqual([cursor.x, cursor.width], [character.x, character.width]);
});

boardTest("a laptop's window draws a session large, and gives the chat back afterwards", async (board) => {
  const { page, press } = board;
  await show(board, [
    "╭─ rounded ─╮ ╔═╦═╤═╗ ┏━┳━┯━┓", "│ ❤️ love    │ ╠═╬═╪═╣ ┣━╋━┿━┫", "╰───────────╯ ╟─╫─┼─╢ ┠─╂─┼─┨", "              ╚═╩═╧═╝ ┗━┻━┷━┛",
    "⚠️ Warning ⚠️x 1️⃣a 👩‍👩‍👧 👍🏽 🇯🇵 🏳️‍🌈 日本語", "\x1b[41;97m FAIL \x1b[42;30m PASS \x1b[44;37m INFO \x1b[m \x1b[30mblack \x1b[2;39mdim\x1b[m",
  ].join("\n"));
  await board.shot("laptop");
  const [screen, pane] = [await page.locator(".terminal .screen").boundingBox(), await page.locator(".stage").boundingBox()];
  assert.ok(screen.width >= 120 * 8 && screen.width * screen.height > 0.8 * pane.width * pane.height, JSON.stringify([screen, pane]));
  await press("Back to all sessions");
  await page.getByRole("complementary", { name: "Chat" }).waitFor();
}, { viewport: { width: 1280, height: 800 } });
