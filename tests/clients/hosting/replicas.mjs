// Two stateless replicas behind nginx, and two users who know only the proxy's URL.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { browse, startIssuer } from "./issuer.mjs";

const isStateless = process.argv[2] === "stateless";
const folder = resolve(mkdtempSync("replicas-"));
const children = [];
process.on("exit", () => children.forEach((child) => child.kill()));
process.on("SIGTERM", () => process.exit(1));

const [front, ...ports] = await freePorts(3);
const url = `http://127.0.0.1:${front}/mcp`;
const issuer = await startIssuer(url, { reader: ["read"], writer: ["read", "write"] });
const replicas = await Promise.all(ports.map(startReplica));
await startNginx();

const users = { reader: await signIn("reader"), writer: await signIn("writer") };
const listed = async (client) => (await client.listTools()).tools.map((tool) => tool.name).join(" ");
assert.equal(await listed(users.reader), "whoami read_note erase wait");
assert.equal(await listed(users.writer), "whoami read_note write_note erase wait");

let isRestarting = true;
let calls = 0;
const callers = Object.entries(users).flatMap((user) => [1, 2, 3, 4].map(() => keepCalling(...user)));
for (const index of [0, 1, 0, 1]) {
  await until(() => replicas.every((replica) => replica.hasServed));
  replicas[index].kill();
  assert.deepEqual(await once(replicas[index], "exit"), [0, null]);
  replicas[index] = await startReplica(ports[index]);
}
await until(() => replicas.every((replica) => replica.hasServed));
isRestarting = false;
await Promise.all(callers);
assert.doesNotMatch(readFileSync(`${folder}/access.log`, "utf8"), /" 5\d\d /);
assert.equal(users.writer.getNegotiatedProtocolVersion(), isStateless ? "2026-07-28" : "2025-11-25");
console.log(`${calls} calls during 4 restarts, and none failed.`);
process.exit(0);

/** A failure is an unhandled rejection, which ends the test. `wait` fails if it is cancelled. */
async function keepCalling(account, client) {
  const call = async (name, input) => (await client.callTool({ name, arguments: input })).content[0].text;
  while (isRestarting) {
    assert.equal(JSON.parse(await call("whoami", {})).subject, account);
    assert.equal(await call("wait", { file: folder }), "It came.");
    calls += 2;
  }
}

async function signIn(account) {
  const saved = {};
  const redirectUrl = `http://127.0.0.1:${front}/callback`;
  const authProvider = {
    redirectUrl,
    clientMetadata: { redirect_uris: [redirectUrl], token_endpoint_auth_method: "none" },
    clientInformation: () => saved.client,
    saveClientInformation: (client) => void (saved.client = client),
    tokens: () => saved.tokens,
    saveTokens: (tokens) => void (saved.tokens = tokens),
    codeVerifier: () => saved.verifier,
    saveCodeVerifier: (verifier) => void (saved.verifier = verifier),
    discoveryState: () => saved.discovery,
    saveDiscoveryState: (discovery) => void (saved.discovery = discovery),
    redirectToAuthorization: (link) => void (saved.link = link),
  };
  const options = isStateless ? { versionNegotiation: { mode: { pin: "2026-07-28" } } } : {};
  const newClient = () => new Client({ name: account, version: "1" }, options);
  const newTransport = () => new StreamableHTTPClientTransport(new URL(url), { authProvider });
  const refused = newTransport();
  await assert.rejects(newClient().connect(refused), /Unauthorized/);
  await refused.finishAuth(await browse(saved.link, account, redirectUrl));
  const client = newClient();
  await client.connect(newTransport());
  return client;
}

async function startReplica(port) {
  const flags = ["--stateless", `--listen=127.0.0.1:${port}`, "--oauth-issuer", issuer, "--oauth-audience", url];
  const env = { ...process.env, FIXTURE_SHARED: "1", SPECSMITH_STATE_KEY: "the same on each replica" };
  const replica = spawn("fixture", ["serve", ...flags], { env });
  children.push(replica);
  replica.stderr.on("data", (log) => (replica.hasServed ||= log.includes("call tool=wait")));
  await once(replica.stdout, "data");
  return replica;
}

/** nginx keeps its default of never sending a POST twice. */
async function startNginx() {
  const temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((kind) => `${kind}_temp_path ${kind};`);
  writeFileSync(
    `${folder}/nginx.conf`,
    `daemon off; master_process off; user root root; pid nginx.pid; events {}
    http {
      access_log access.log; ${temporary.join(" ")}
      upstream replicas {
        ${ports.map((port) => `server 127.0.0.1:${port} max_fails=0;`).join(" ")}
        ${isStateless ? "keepalive 16;" : ""}
      }
      server {
        listen 127.0.0.1:${front};
        location / { proxy_pass http://replicas; proxy_http_version 1.1; proxy_set_header Connection ""; }
      }
    }`,
  );
  children.push(spawn("nginx", ["-p", folder, "-c", "nginx.conf", "-e", "error.log"], { stdio: "inherit" }));
  await until(() => fetch(url.replace("/mcp", "/health")).catch(() => false));
}

async function freePorts(count) {
  const servers = Array.from({ length: count }, () => createServer().listen(0, "127.0.0.1"));
  await Promise.all(servers.map((server) => once(server, "listening")));
  const found = servers.map((server) => server.address().port);
  await Promise.all(servers.map((server) => once(server.close(), "close")));
  return found;
}

async function until(condition) {
  while (!(await condition())) await sleep(50);
}
