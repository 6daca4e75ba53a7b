// An agent: an MCP client on a server's stdio.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";

export async function connect(program, args, options) {
  const server = spawn(program, args, { ...options, stdio: ["pipe", "pipe", "inherit"] });
  const waiting = new Map();
  let lastId = 0;
  const write = (message) => server.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  const request = (method, params) =>
    new Promise((resolve) => {
      waiting.set(++lastId, resolve);
      write({ id: lastId, method, params });
    });
  createInterface(server.stdout).on("line", (line) => {
    const reply = JSON.parse(line);
    waiting.get(reply.id)?.(reply);
  });
  server.on("close", () => waiting.forEach((resolve) => resolve({ error: "The server exited." })));

  await request("initialize", { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "agent", version: "1" } });
  write({ method: "notifications/initialized" });

  async function text(name, args = {}) {
    const reply = await request("tools/call", { name, arguments: args });
    assert.equal(reply.result?.isError, false, JSON.stringify(reply));
    return reply.result.content[0].text;
  }
  return { text, call: async (name, args) => JSON.parse(await text(name, args)), close: () => server.kill() };
}
