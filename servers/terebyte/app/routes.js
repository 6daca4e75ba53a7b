// The address of each view, kept in the fragment so that Back and reload work.

/**
 * @typedef {object} Place
 * @property {string} [room] Its id.
 * @property {string} [tab]
 * @property {string} [folder]
 * @property {string} [file]
 * @property {string} [version]
 * @property {string} [find] What is typed in a folder's search.
 * @property {string} [inside] The text that is searched for inside a folder's files.
 * @property {string} [line] The line of a file to show first.
 * @property {string} [encoding] That of text which is not UTF-8.
 * @property {string} [show] `deleted` for a folder, `changes` for a file.
 */

/** @returns {Place} */
export const here = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

/** @param {Place} place In the room shown, unless it names another. */
export function linkTo(place) {
  const parts = Object.entries({ room: here().room, ...place }).filter(([, value]) => value);
  return `#${new URLSearchParams(/** @type {string[][]} */ (parts))}`;
}

/** @param {Place} place */
export function go(place) {
  location.hash = linkTo(place);
}
