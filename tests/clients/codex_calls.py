"""Calls a tool through Codex and prints the reply: codex_calls.py TOOL ARGUMENTS SERVER.

`codex mcp list` never connects, so this talks to Codex's app server.
"""

import json
import subprocess
import sys


def call(tool, arguments, server):
    with subprocess.Popen(
        ["codex", "app-server"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as codex:

        def request(method, **params):
            message = {"id": method, "method": method, "params": params}
            print(json.dumps(message), file=codex.stdin, flush=True)
            replies = map(json.loads, codex.stdout)
            reply = next(reply for reply in replies if reply.get("id") == method)
            assert "result" in reply, reply
            return reply["result"]

        try:
            request("initialize", clientInfo={"name": "check", "version": "1"})
            listed = request("mcpServerStatus/list")["data"]
            tools = next(entry for entry in listed if entry["name"] == server)["tools"]
            assert tool in tools, listed
            thread = request("thread/start")["thread"]["id"]
            called = {"server": server, "tool": tool, "arguments": json.loads(arguments)}
            return request("mcpServer/tool/call", threadId=thread, **called)
        finally:
            codex.terminate()


if __name__ == "__main__":
    result = call(*sys.argv[1:])
    assert not result.get("isError"), result
    print(result["content"][0]["text"])
