// The address of each view, kept in the fragment so that Back and reload work.

/** @typedef {"project" | "session" | "files"} Page */

/**
 * @param {Page} page
 * @param {string} id
 */
export const linkTo = (page, id) => `#${new URLSearchParams({ [page]: id })}`;

/**
 * @param {Page} page
 * @returns {string | undefined} The id in the address, if that is the page shown.
 */
export const shown = (page) => new URLSearchParams(location.hash.slice(1)).get(page) ?? undefined;

export const HOME = "#";

/** @param {string} link */
export function go(link) {
  location.hash = link;
}
