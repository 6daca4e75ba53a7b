// A member's home with `terebyte app` running in it, and agents to pair with it.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { until } from "./browser.js";
import { connect } from "./mcp.js";

export function newHome() {
  const home = realpathSync(mkdtempSync(join(tmpdir(), "app-")));
  const env = { PATH: `${process.env.BIN_DIR}:${process.env.PATH}`, HOME: home, LANG: "C.UTF-8" };
  const program = join(process.env.BIN_DIR, "terebyte");
  const run = (...args) => execFileSync(program, args, { env, encoding: "utf8", stdio: "pipe" });
  const closers = [];

  function start(...args) {
    const child = spawn(program, args, { env, stdio: ["pipe", "pipe", "pipe"] });
    const ended = once(child, "close");
    let output = "";
    for (const stream of [child.stdout, child.stderr]) stream.on("data", (data) => (output += data));
    const stop = () => (child.kill(), child.kill("SIGCONT"), ended);
    closers.push(stop);
    const printed = (pattern) =>
      until(() => pattern.exec(output)?.[1]).catch(() => Promise.reject(new Error(`No ${pattern} in: ${output}`)));
    return { stop, printed, signal: (name) => child.kill(name), ended };
  }

  return {
    path: home,
    /** Copies the local relay's store, and returns a function that restores the copy. */
    checkpoint() {
      const [store, copy] = [join(home, ".terebyte/relay"), join(home, "checkpoint")];
      run("stop");
      cpSync(store, copy, { recursive: true });
      return () => {
        run("stop");
        rmSync(store, { recursive: true });
        renameSync(copy, store);
      };
    },
    async relayMetrics() {
      const { url } = JSON.parse(readFileSync(join(home, ".terebyte/relay/address.json"), "utf8"));
      return (await fetch(`${url}/metrics`)).text();
    },
    member: (...args) => run("member", ...args),
    /** Fills the first room with `Many/file-000000.txt` and so on, faster than `put` would. */
    fill: (count) => execFileSync(join(process.env.BIN_DIR, "examples/fill_room"), [String(count)], { env }),
    async startApp() {
      const app = start("app", "--no-browser");
      return { link: await app.printed(/^(http\S+)\n/m), stop: app.stop };
    },
    async startRelay() {
      const relay = start("relay", "--listen", "127.0.0.1:0");
      return { url: await relay.printed(/(http:\/\/127\.0\.0\.1:\d+)\D/), stop: relay.stop };
    },
    /** Starts `terebyte pair`. Once the member has typed `code`, `paired` gives the agent's MCP client. */
    async pair(name) {
      const pairing = start("pair", "--name", name);
      return {
        ...pairing,
        code: await pairing.printed(/Pairing code: (\S+)\n/),
        async paired() {
          const fingerprint = await pairing.printed(/This agent's fingerprint is (.+?)\./);
          const client = await connect(program, ["mcp", "--agent", name], { env });
          closers.push(client.close);
          return { ...client, fingerprint };
        },
      };
    },
    /** Makes a folder of these files, and returns its path. */
    folder(name, files) {
      for (const [file, contents] of Object.entries(files)) {
        mkdirSync(dirname(join(home, name, file)), { recursive: true });
        writeFileSync(join(home, name, file), contents);
      }
      return join(home, name);
    },
    async remove() {
      for (const close of closers) await close();
      run("stop");
      rmSync(home, { recursive: true, force: true });
    },
  };
}
