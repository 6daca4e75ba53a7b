"""A WebSocket client of `/live`, as the board is."""

import json
from collections.abc import Callable
from typing import Any

from mcp_client import Http, encode

UPGRADE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==",
}
TEXT = 0x81


class Viewer:
    def __init__(self, port: int, token: str) -> None:
        http = Http(port, token)
        http.headers |= UPGRADE
        self.socket = http.raw(http.head("GET", "/live", 0))
        self.incoming = self.socket.makefile("rb")
        assert self.incoming.readline().split()[1] == b"101"
        while self.incoming.readline().strip():
            pass
        self.send(token=token)

    def send(self, **message: Any) -> None:
        payload = encode(message)
        self.socket.sendall(frame_head(len(payload)) + payload)

    def receive(self) -> Any:
        while True:
            kind, length = self.incoming.read(2)
            if length >= 126:
                length = int.from_bytes(self.incoming.read(2 if length == 126 else 8))
            payload = self.incoming.read(length)
            if kind == TEXT:
                return json.loads(payload)

    def follow(self, session: str, is_wanted: Callable[[str], bool]) -> None:
        """Applies a watched session's frames until the screen's text meets the condition."""
        while True:
            message = self.receive()
            assert message["type"] != "error", message
            if message["type"] == "frame":
                self.send(type="ack", session=session)
                rows = ("".join(run["text"] for run in row) for row in message["frame"]["rows"])
                if is_wanted("\n".join(rows)):
                    return

    def close(self) -> None:
        self.incoming.close()
        self.socket.close()


def frame_head(length: int) -> bytes:
    """With a mask of zeros, which leaves the payload as it is."""
    if length < 126:
        return bytes([TEXT, 0x80 | length]) + bytes(4)
    marker, width = (126, 2) if length < 1 << 16 else (127, 8)
    return bytes([TEXT, 0x80 | marker]) + length.to_bytes(width) + bytes(4)
