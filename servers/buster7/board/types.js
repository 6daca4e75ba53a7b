// What the board reads of the daemon's replies. The spec and the live socket's Rust types define them.

/**
 * @typedef {object} Session
 * @property {string} id
 * @property {string} name
 * @property {string} command
 * @property {string} cwd
 * @property {number} cols
 * @property {number} rows
 * @property {"idle" | "running" | "waiting" | "exited"} state
 * @property {string | null} foreground
 * @property {number | null} exit_code
 * @property {string | null} workspace
 * @property {string} created_at
 * @property {number} bells
 * @property {boolean} agent
 * @property {boolean} is_held A person has typed in it, and agents wait for them.
 * @property {number} waiting_inputs
 * @property {number} commands
 * @property {number} notices
 * @property {string | null} notice
 * @property {number | null} last_exit_code
 * @property {number[]} ports
 * @property {string} made_by
 * @property {string | null} title
 */

/** @typedef {{id: string, name: string, path: string, pinned: boolean, setup?: string}} Project */
/**
 * @typedef {object} Workspace
 * @property {string} id
 * @property {string} project
 * @property {string} path
 * @property {string | null} branch
 * @property {boolean} main
 * @property {boolean} git
 * @property {boolean | null} dirty
 * @property {string | null} base
 * @property {number | null} ahead
 * @property {number | null} behind
 * @property {number | null} changed
 * @property {boolean | null} merged
 * @property {string} [problem]
 */
/** @typedef {{id: number, from: string, via: string, text: string, at: string, to?: string, reply_to?: number}} Message */

/** @typedef {number | [number, number, number]} Colour */
/** @typedef {"wide" | "bold" | "dim" | "italic" | "underline" | "inverse" | "strike" | "hidden"} RunFlag */
/** @typedef {{text: string, cells: number, fg?: Colour, bg?: Colour} & Partial<Record<RunFlag, boolean>>} Run */

/**
 * @typedef {object} Frame
 * @property {{cols: number, rows: number}} size
 * @property {Run[][]} rows
 * @property {{row: number, col: number, shape: string} | null} cursor
 * @property {{full_screen: boolean, mouse: "off" | "click" | "drag" | "motion"}} modes
 * @property {number} scroll_back
 */

/** @typedef {{type: "key", key: string} | {type: "text" | "paste", text: string} | {type: "mouse", mouse: object}} Input */

/**
 * What fills the middle of the page. `update` runs after every change of state.
 * @typedef {{element: HTMLElement, update: () => void, focus?: () => void, close?: () => void}} View
 */

export {};
