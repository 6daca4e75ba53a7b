// Box and block characters painted as shapes, because a font's own leave gaps between cells.

/** Each character's arms: up, right, down, left. 1 is light, 2 heavy and 3 double. */
const ARMS = {
  "─": "0101", "━": "0202", "│": "1010", "┃": "2020", "┌": "0110", "┍": "0210", "┎": "0120", "┏": "0220", "┐": "0011",
  "┑": "0012", "┒": "0021", "┓": "0022", "└": "1100", "┕": "1200", "┖": "2100", "┗": "2200", "┘": "1001", "┙": "1002",
  "┚": "2001", "┛": "2002", "├": "1110", "┝": "1210", "┞": "2110", "┟": "1120", "┠": "2120", "┡": "2210", "┢": "1220",
  "┣": "2220", "┤": "1011", "┥": "1012", "┦": "2011", "┧": "1021", "┨": "2021", "┩": "2012", "┪": "1022", "┫": "2022",
  "┬": "0111", "┭": "0112", "┮": "0211", "┯": "0212", "┰": "0121", "┱": "0122", "┲": "0221", "┳": "0222", "┴": "1101",
  "┵": "1102", "┶": "1201", "┷": "1202", "┸": "2101", "┹": "2102", "┺": "2201", "┻": "2202", "┼": "1111", "┽": "1112",
  "┾": "1211", "┿": "1212", "╀": "2111", "╁": "1121", "╂": "2121", "╃": "2112", "╄": "2211", "╅": "1122", "╆": "1221",
  "╇": "2212", "╈": "1222", "╉": "2122", "╊": "2221", "╋": "2222", "═": "0303", "║": "3030", "╒": "0310", "╓": "0130",
  "╔": "0330", "╕": "0013", "╖": "0031", "╗": "0033", "╘": "1300", "╙": "3100", "╚": "3300", "╛": "1003", "╜": "3001",
  "╝": "3003", "╞": "1310", "╟": "3130", "╠": "3330", "╡": "1013", "╢": "3031", "╣": "3033", "╤": "0313", "╥": "0131",
  "╦": "0333", "╧": "1303", "╨": "3101", "╩": "3303", "╪": "1313", "╫": "3131", "╬": "3333", "╴": "0001", "╵": "1000",
  "╶": "0100", "╷": "0010", "╸": "0002", "╹": "2000", "╺": "0200", "╻": "0020", "╼": "0201", "╽": "1020", "╾": "0102",
  "╿": "2010",
};
const DOUBLE = 3;

/** Whether each rounded corner's arms go right, and down. */
const ROUNDED = { "╭": [true, true], "╮": [false, true], "╰": [true, false], "╯": [false, false] };

/** The quarters that each character fills: top left, top right, bottom left, bottom right. */
const QUARTERS = {
  "▀": "1100", "▐": "0101", "▖": "0010", "▗": "0001", "▘": "1000", "▙": "1011",
  "▚": "1001", "▛": "1110", "▜": "1101", "▝": "0100", "▞": "0110", "▟": "0111",
};
const CORNERS = ["0 0", "100% 0", "0 100%", "100% 100%"];
/** The pixel at which light lines cross. */
const [X, Y] = ["var(--mid-x)", "var(--mid-y)"];

/**
 * @param {string} place
 * @param {string} size
 */
const rectangle = (place, size, ink = "currentColor") => `linear-gradient(${ink} 0 0) ${place} / ${size} no-repeat`;

/**
 * A straight line from an edge of the cell towards its middle.
 * @param {number} edge 0 to 3, as in `ARMS`.
 * @param {number} shift Pixels to the right of the middle, or below it.
 * @param {number} thickness
 * @param {string} overshoot How far past the middle pixel it goes. A negative length stops short.
 */
function rail(edge, shift, thickness, overshoot) {
  const [along, across] = edge % 2 ? [X, Y] : [Y, X];
  const fromStart = edge === 0 || edge === 3;
  const place = [fromStart ? "0px" : `calc(${along} - ${overshoot})`, `calc(${across} + ${shift}px)`];
  const size = [fromStart ? `calc(${along} + 1px + ${overshoot})` : "100%", `${thickness}px`];
  return edge % 2 ? rectangle(place.join(" "), size.join(" ")) : rectangle(place.reverse().join(" "), size.reverse().join(" "));
}

/** @param {number[]} arms */
function lines(arms) {
  return arms.flatMap((weight, edge) => {
    const opposite = arms[(edge + 2) % 4];
    // The arms at right angles to this one: the left or upper one first.
    const sides = edge % 2 ? [arms[0], arms[2]] : [arms[3], arms[1]];
    const doubles = sides.filter((side) => side === DOUBLE).length;
    if (weight === DOUBLE) {
      return sides.map((side, at) => rail(edge, at ? 1 : -1, 1, `${side === DOUBLE ? -1 : opposite ? 0 : doubles}px`));
    }
    const fillsHeavy = (edge === 0 || edge === 3) && sides.includes(2) ? 1 : 0;
    return weight ? [rail(edge, 0, weight, `${opposite || !doubles ? fillsHeavy : doubles === 2 ? -1 : 1}px`)] : [];
  });
}

/** @param {boolean[]} arms A quarter of a circle whose radius is half a cell joins them. */
function corner([right, down]) {
  const place = `${right ? X : "1px"} ${down ? Y : `calc(${Y} + 1px - ${X})`}`;
  const centre = `${right ? "right" : "left"} ${down ? "bottom" : "top"}`;
  const ring = `transparent calc(${X} - 1.6px), currentColor calc(${X} - 0.7px) calc(${X} - 0.3px), transparent calc(${X} + 0.6px)`;
  const short = `${X} * -1`;
  const arc = `radial-gradient(circle at ${centre}, ${ring}) ${place} / ${X} ${X} no-repeat`;
  return [arc, rail(right ? 1 : 3, 0, 1, short), rail(down ? 2 : 0, 0, 1, short)];
}

/** @type {Map<string, string>} */
const backgrounds = new Map();

/**
 * @param {string} character
 * @param {(string | number)[]} layers
 */
const define = (character, ...layers) => backgrounds.set(character, layers.filter(Boolean).join(","));

for (const [character, arms] of Object.entries(ARMS)) define(character, ...lines([...arms].map(Number)));
for (const [character, arms] of Object.entries(ROUNDED)) define(character, ...corner(arms));
for (const [character, filled] of Object.entries(QUARTERS)) {
  define(character, ...CORNERS.map((place, at) => Number(filled[at]) && rectangle(place, "51% 51%")));
}
[..."▁▂▃▄▅▆▇█"].forEach((character, at) => define(character, rectangle("0 100%", `100% ${(at + 1) * 12.5}%`)));
[..."▏▎▍▌▋▊▉"].forEach((character, at) => define(character, rectangle("0 0", `${(at + 1) * 12.5}% 100%`)));
[..."░▒▓"].forEach((character, at) => {
  define(character, rectangle("0 0", "100% 100%", `color-mix(in srgb, currentColor ${(at + 1) * 25}%, transparent)`));
});

/** @param {string} character */
export const boxBackground = (character) => backgrounds.get(character);
