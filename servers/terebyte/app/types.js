// The replies of the server and of terebyte-member.yaml, as far as the pages read them.

/** @typedef {{state: "first_run" | "locked" | "words" | "open", has_passphrase: boolean, fingerprint: string | null, program: string}} Keys */
/** @typedef {{id: string, name: string, relay: string, files?: number, size?: number, quota?: number, doors?: number, reviews?: number, position?: number, problem?: string, can_salvage?: boolean, backed_up?: string, needs_backup?: boolean}} Room */
/** @typedef {{door: number, name: string, fingerprint: string, allow: string[], review: boolean, until?: string, state: "open" | "expired" | "closed"}} Door */
/** @typedef {{path: string, kind: "file" | "folder", size?: number, version?: number, files?: number, by?: string, time?: string}} Entry */
/** @typedef {{version: number, by: string, time: string, size?: number, deleted: boolean, moved_from?: string}} Version */
/** @typedef {{message: string, versions: number, freed?: number, position: number}} Erased */
/** @typedef {{change: number, time: string, by: string, door: number, what: string, path?: string, folder?: string, until?: string, version?: number, review?: number, undone_by?: number, can_undo: boolean}} Change */
/** @typedef {{id?: number, by: string, text: string, path?: string, lines?: string, urgency?: number, time?: string, until?: string}} Post */
/** @typedef {{id: number, path: string, by: string, time: string, size: number, revision: number, door_state?: Door["state"]}} Review */
/** @typedef {{diff: string, total_lines: number, next?: number, not_compared?: string, note?: string}} Diff */
/** @typedef {{path: string, line?: number, section?: string, text?: string}} Match */
/** @typedef {{matches: Match[], has_more: boolean, skipped: {path: string, why: string}[], skipped_files: number}} Found */

/**
 * @typedef {object} View
 * @property {HTMLElement} element
 * @property {() => unknown} refresh Runs whenever what its room holds may have changed.
 * @property {() => void} [update] Runs whenever the address or `state` has changed.
 */

export {};
