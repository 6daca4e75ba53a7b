"""Adds a token to each HTTP request and changes no other byte: token_proxy.py PORT TOKEN.

The conformance suite sends no token. This forwards to PORT on loopback, and prints its own port.
"""

import asyncio
import sys
from contextlib import closing, suppress

# This cannot occur in a JSON body, so it marks the end of a request's first line.
REQUEST_LINE_END = b" HTTP/1.1\r\n"


async def copy(source: asyncio.StreamReader, sink: asyncio.StreamWriter, header: str = "") -> None:
    with closing(sink), suppress(ConnectionError):
        while chunk := await source.read(1 << 16):
            sink.write(chunk.replace(REQUEST_LINE_END, REQUEST_LINE_END + header.encode()))
            await sink.drain()


async def main(port: str, token: str) -> None:
    async def forward(from_client: asyncio.StreamReader, to_client: asyncio.StreamWriter) -> None:
        from_server, to_server = await asyncio.open_connection("127.0.0.1", int(port))
        await asyncio.gather(
            copy(from_client, to_server, f"Authorization: Bearer {token}\r\n"),
            copy(from_server, to_client),
        )

    async with await asyncio.start_server(forward, "127.0.0.1", 0) as proxy:
        print(proxy.sockets[0].getsockname()[1], flush=True)
        await proxy.serve_forever()


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
