// Box and block characters painted as rectangles, because a font's own leave gaps between cells.

/** The thickness in pixels of each character's arms: up, right, down, left. */
const ARMS = {
  "─": "0101", "│": "1010", "┌": "0110", "┐": "0011", "└": "1100", "┘": "1001",
  "├": "1110", "┤": "1011", "┬": "0111", "┴": "1101", "┼": "1111",
  "╭": "0110", "╮": "0011", "╰": "1100", "╯": "1001",
  "━": "0202", "┃": "2020", "┏": "0220", "┓": "0022", "┗": "2200", "┛": "2002",
  "┣": "2220", "┫": "2022", "┳": "0222", "┻": "2202", "╋": "2222",
  "╴": "0001", "╵": "1000", "╶": "0100", "╷": "0010", "╸": "0002", "╺": "0200",
};

/** The quarters that each character fills: top left, top right, bottom left, bottom right. */
const QUARTERS = {
  "▀": "1100", "▐": "0101", "▖": "0010", "▗": "0001", "▘": "1000", "▙": "1011",
  "▚": "1001", "▛": "1110", "▜": "1101", "▝": "0100", "▞": "0110", "▟": "0111",
};
const CORNERS = ["0 0", "100% 0", "0 100%", "100% 100%"];

/**
 * @param {string} place
 * @param {string} size
 */
const rectangle = (place, size, ink = "currentColor") => `linear-gradient(${ink} 0 0) ${place} / ${size} no-repeat`;

/** @param {string} arms */
function lines(arms) {
  const [up, right, down, left] = [...arms].map(Number);
  const [x, y] = ["var(--mid-x)", "var(--mid-y)"];
  return [
    up && rectangle(`${x} 0`, `${up}px calc(${y} + ${up}px)`),
    right && rectangle(`${x} ${y}`, `100% ${right}px`),
    down && rectangle(`${x} ${y}`, `${down}px 100%`),
    left && rectangle(`0 ${y}`, `calc(${x} + ${left}px) ${left}px`),
  ];
}

/** @type {Map<string, string>} */
const backgrounds = new Map();

/**
 * @param {string} character
 * @param {(string | number)[]} layers
 */
const define = (character, ...layers) => backgrounds.set(character, layers.filter(Boolean).join(","));

for (const [character, arms] of Object.entries(ARMS)) define(character, ...lines(arms));
for (const [character, filled] of Object.entries(QUARTERS)) {
  define(character, ...CORNERS.map((corner, at) => Number(filled[at]) && rectangle(corner, "51% 51%")));
}
[..."▁▂▃▄▅▆▇█"].forEach((character, at) => define(character, rectangle("0 100%", `100% ${(at + 1) * 12.5}%`)));
[..."▏▎▍▌▋▊▉"].forEach((character, at) => define(character, rectangle("0 0", `${(at + 1) * 12.5}% 100%`)));
[..."░▒▓"].forEach((character, at) => {
  define(character, rectangle("0 0", "100% 100%", `color-mix(in srgb, currentColor ${(at + 1) * 25}%, transparent)`));
});

/** @param {string} character */
export const boxBackground = (character) => backgrounds.get(character);
