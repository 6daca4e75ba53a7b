// Signing in, calling the daemon's tools, and its live socket.

const TOKEN_KEY = "page-token.v1";
const CLOSE_UNAUTHORIZED = 4401;
const FIRST_RETRY_MS = 250;
const LAST_RETRY_MS = 5000;
const SIGN_OUT_MS = 5000;
/** Tells this tab's sockets that its token is forgotten. */
const FORGOTTEN = "token-forgotten";

/** A call that did not succeed. Its message is meant for the person. */
export class Refusal extends Error {
  /** @param {{code: string, message: string}} error */
  constructor({ code, message }) {
    super(message);
    this.code = code;
  }
}

/** @param {string} text An error in either of a spec's styles: JSON, or plain words. */
function refusalIn(text) {
  try {
    return new Refusal(JSON.parse(text).error);
  } catch {
    return new Refusal({ code: "failed", message: text || "The server refused without a reason." });
  }
}

const bearer = () => `Bearer ${localStorage.getItem(TOKEN_KEY) ?? ""}`;

const unreachable = () =>
  new Refusal({ code: "unreachable", message: "The server did not answer. Check that it is running, then try again." });

/**
 * @param {string} method
 * @param {string} path
 * @param {unknown} [body]
 * @returns {Promise<any>} The JSON reply, or null for an empty one.
 */
export async function request(method, path, body) {
  const headers = { "Content-Type": "application/json", Authorization: bearer() };
  const response = await fetch(path, { method, headers, body: JSON.stringify(body) }).catch(() => {
    throw unreachable();
  });
  const text = await response.text();
  if (!response.ok) throw refusalIn(text);
  return text ? JSON.parse(text) : null;
}

/**
 * Streams a file from disk. It is not `fetch`, which cannot tell how much has gone.
 * @param {string} method
 * @param {string} path
 * @param {Blob} body
 * @param {{onProgress?: (bytes: number) => void, signal?: AbortSignal}} [options]
 * @returns {Promise<any>} The JSON reply.
 */
export function sendFile(method, path, body, { onProgress, signal } = {}) {
  return new Promise((resolve, reject) => {
    const sending = new XMLHttpRequest();
    const abort = () => sending.abort();
    signal?.addEventListener("abort", abort);
    sending.upload.onprogress = ({ loaded }) => onProgress?.(loaded);
    sending.onloadend = () => {
      signal?.removeEventListener("abort", abort);
      if (sending.status === 200) resolve(JSON.parse(sending.responseText));
      else reject(sending.status === 0 ? unreachable() : refusalIn(sending.responseText));
    };
    sending.open(method, path);
    sending.setRequestHeader("Authorization", bearer());
    sending.send(body);
  });
}

/**
 * Calls a tool that replies in plain text.
 * @param {string} name
 * @param {Record<string, unknown>} [args]
 * @returns {Promise<string>}
 */
export async function callText(name, args = {}) {
  const reply = await request("POST", `/call/${name}`, { arguments: args, via: "page" });
  if (reply.is_error) throw refusalIn(reply.text);
  return reply.text;
}

/**
 * Calls a tool that replies in JSON.
 * @param {string} name
 * @param {Record<string, unknown>} [args]
 * @returns {Promise<any>}
 */
export const call = async (name, args) => JSON.parse(await callText(name, args));

/**
 * Wraps `load` so that it never overlaps itself, and a call made meanwhile runs it once more.
 * @param {() => Promise<void>} load It must not throw.
 */
export function oneAtATime(load) {
  let last = Promise.resolve();
  let queued = false;
  return () => {
    if (queued) return last;
    queued = true;
    last = last.then(() => {
      queued = false;
      return load();
    });
    return last;
  };
}

/** The one-use code in the address, if the page was opened by a sign-in link. */
export const signInCode = () => new URLSearchParams(location.hash.slice(1)).get("code");

/**
 * Trades the link's code for a token. A spent link does not sign out a page that has one.
 * @returns {Promise<"signed-in" | "link-refused" | "signed-out">}
 */
export async function signIn() {
  const code = signInCode();
  if (code) {
    history.replaceState(null, "", location.pathname);
    const reply = await request("POST", "/sign-in", { code }).catch(() => null);
    if (reply) localStorage.setItem(TOKEN_KEY, reply.token);
  }
  if (localStorage.getItem(TOKEN_KEY)) return "signed-in";
  return code ? "link-refused" : "signed-out";
}

/** Forgets this browser's token, and has the server revoke it. Throws if only the first was done. */
export async function signOut() {
  const options = { method: "POST", headers: { Authorization: bearer() }, signal: AbortSignal.timeout(SIGN_OUT_MS) };
  localStorage.removeItem(TOKEN_KEY);
  const isRevoked = await fetch("/sign-out", options).then(({ ok, status }) => ok || status === 401, () => false);
  if (isRevoked) return location.reload();
  dispatchEvent(new Event(FORGOTTEN));
  const message = "This browser has forgotten its token. The server did not answer, so a copy of that token would still work.";
  throw new Refusal({ code: "unreachable", message });
}

/** @typedef {"online" | "offline" | "signed-out"} SocketState */

/**
 * Opens a JSON socket that reconnects until its token is refused or forgotten. It is online from
 * the server's first message, and offline once the server has been silent for `silenceMs`.
 * @param {string} path
 * @param {{onMessage: (message: any) => void, onState: (state: SocketState) => void, silenceMs?: number}} listener
 * @returns {(message: unknown) => boolean} Sends, or returns false. Nothing is kept for later.
 */
export function openSocket(path, { onMessage, onState, silenceMs }) {
  /** @type {WebSocket} */
  let socket;
  /** @type {WebSocket | undefined} */
  let admitted;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  let timer;
  let retryMs = FIRST_RETRY_MS;

  /** @param {"offline" | "signed-out"} state It does not wait for the close, which a silent server delays. */
  function hangUp(state) {
    clearTimeout(timer);
    socket.onmessage = socket.onclose = null;
    socket.close();
    onState(state);
    if (state === "signed-out") return;
    timer = setTimeout(connect, retryMs);
    retryMs = Math.min(retryMs * 2, LAST_RETRY_MS);
  }

  function expectNews() {
    clearTimeout(timer);
    if (silenceMs) timer = setTimeout(hangUp, silenceMs, "offline");
  }

  function connect() {
    socket = new WebSocket(location.origin.replace(/^http/, "ws") + path);
    socket.onopen = () => socket.send(JSON.stringify({ token: localStorage.getItem(TOKEN_KEY) ?? "" }));
    socket.onmessage = ({ data }) => {
      expectNews();
      if (admitted !== socket) {
        admitted = socket;
        retryMs = FIRST_RETRY_MS;
        onState("online");
      }
      onMessage(JSON.parse(data));
    };
    socket.onclose = ({ code }) => hangUp(code === CLOSE_UNAUTHORIZED ? "signed-out" : "offline");
    expectNews();
  }
  connect();
  addEventListener(FORGOTTEN, () => hangUp("signed-out"));
  addEventListener("storage", ({ key, newValue }) => key === TOKEN_KEY && !newValue && hangUp("signed-out"));
  return (message) => {
    if (admitted?.readyState !== WebSocket.OPEN) return false;
    admitted.send(JSON.stringify(message));
    return true;
  };
}
