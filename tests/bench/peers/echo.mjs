// An echo server on the official TypeScript SDK.

import { McpServer } from "@modelcontextprotocol/server";
import { StdioServerTransport } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";

const server = new McpServer({ name: "echo", version: "0.1.0" });
server.registerTool(
  "echo",
  { description: "Say a text back.", inputSchema: z.object({ text: z.string().max(1000) }) },
  ({ text }) => ({ content: [{ type: "text", text }] }),
);
await server.connect(new StdioServerTransport());
