// The address of each view, kept in the fragment so that Back and reload work.

/** @typedef {"project" | "session" | "files" | "changes"} Page */

/**
 * @param {Page} page
 * @param {string} id
 * @param {{file?: string, line?: string}} [within] What is open on that page.
 */
export const linkTo = (page, id, within) => `#${new URLSearchParams({ [page]: id, ...within })}`;

/** The part of the address that names the page, without what is open on it. */
export const pageShown = () => location.hash.split("&")[0];

/**
 * @param {Page | "file" | "line"} page
 * @returns {string | undefined} The id in the address, if that is the page shown.
 */
export const shown = (page) => new URLSearchParams(location.hash.slice(1)).get(page) ?? undefined;

export const HOME = "#";

/** @param {string} link */
export function go(link) {
  location.hash = link;
}
