"""Calls a tool with the official Python client, and prints the reply.

python_calls.py TOOL ARGUMENTS COMMAND...
MCP_TOKEN=TOKEN python_calls.py TOOL ARGUMENTS URL
"""

import asyncio
import json
import os
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

TIMEOUT_SECONDS = 60


def on_stdio(command: str, *arguments: str) -> Client:
    return Client(StdioServerParameters(command=command, args=[*arguments], env=dict(os.environ)))


@asynccontextmanager
async def over_http(url: str, token: str) -> AsyncIterator[Client]:
    headers = {"Authorization": f"Bearer {token}"}
    async with (
        httpx2.AsyncClient(headers=headers, timeout=TIMEOUT_SECONDS) as http,
        Client(streamable_http_client(url, http_client=http)) as client,
    ):
        yield client


async def text_of(client: Client, tool: str, arguments: dict[str, object]) -> str:
    result = await client.call_tool(tool, arguments)
    [block] = result.content
    assert block.type == "text" and not result.is_error, result
    return block.text


async def main(tool: str, arguments: str, *address: str) -> None:
    is_url = address[0].startswith("http://")
    connection = over_http(address[0], os.environ["MCP_TOKEN"]) if is_url else on_stdio(*address)
    async with connection as client:
        listing = await client.list_tools()
        assert tool in [offered.name for offered in listing.tools], listing
        print(await text_of(client, tool, json.loads(arguments)))


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
