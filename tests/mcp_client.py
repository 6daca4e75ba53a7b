"""The MCP client of the Python suites, over stdio and over HTTP."""

import json
import socket
import subprocess
from abc import ABC, abstractmethod
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPMessage
from itertools import count
from typing import Any

# The limit on any one wait.
TIMEOUT_SECONDS = 90
HELLO = {
    "protocolVersion": "2025-11-25",
    "capabilities": {},
    "clientInfo": {"name": "tests", "version": "1"},
}
_ids = count(1)

Child = subprocess.Popen[bytes]


def read_line(child: Child) -> str:
    assert child.stdout
    line: bytes = child.stdout.readline()
    assert line, f"{child.args!s} closed its output, and exited with {child.wait(TIMEOUT_SECONDS)}"
    return line.decode().rstrip("\n")


def request(method: str, params: Any) -> Any:
    return {"jsonrpc": "2.0", "id": next(_ids), "method": method, "params": params}


def tool_call(tool: str, /, **arguments: Any) -> Any:
    return request("tools/call", {"name": tool, "arguments": arguments})


def encode(message: Any) -> bytes:
    return json.dumps(message, ensure_ascii=False).encode()


def text_of(response: Any, is_error: bool = False) -> str:
    assert response.get("result", {}).get("isError") is is_error, f"{response!s:.1000}"
    return str(response["result"]["content"][0]["text"])


class Client(ABC):
    @abstractmethod
    def exchange(self, message: bytes) -> Any: ...

    def ask(self, message: Any) -> Any:
        response = self.exchange(encode(message))
        assert response["id"] == message["id"], f"{response!s:.1000} answers another request"
        return response

    def call(self, tool: str, /, **arguments: Any) -> str:
        return text_of(self.ask(tool_call(tool, **arguments)))

    def json(self, tool: str, /, **arguments: Any) -> Any:
        return json.loads(self.call(tool, **arguments))

    def refused(self, tool: str, /, **arguments: Any) -> str:
        return text_of(self.ask(tool_call(tool, **arguments)), is_error=True)


class Stdio(Client):
    def __init__(self, child: Child) -> None:
        self.child = child
        self.handshake = self.ask(request("initialize", HELLO))["result"]

    def send(self, *messages: bytes) -> None:
        assert self.child.stdin
        self.child.stdin.write(b"".join(message + b"\n" for message in messages))
        self.child.stdin.flush()

    def receive(self) -> Any:
        return json.loads(read_line(self.child))

    def exchange(self, message: bytes) -> Any:
        self.send(message)
        while "method" in (received := self.receive()):
            pass  # A notification is no response.
        return received

    def finish(self) -> None:
        self.child.communicate(timeout=TIMEOUT_SECONDS)
        assert self.child.returncode == 0


@dataclass
class Reply:
    status: int
    headers: HTTPMessage
    text: str


class Http(Client):
    """One connection, which is kept between calls."""

    def __init__(self, port: int, token: str) -> None:
        self.connection = HTTPConnection("127.0.0.1", port, timeout=TIMEOUT_SECONDS)
        self.headers = {
            "Host": f"127.0.0.1:{port}",
            "Authorization": f"Bearer {token}",
            "Content-Type": "application/json",
            "Accept": "application/json, text/event-stream",
        }

    def fetch(self, method: str, path: str, body: bytes = b"") -> Reply:
        self.connection.request(method, path, body, self.headers)
        reply = self.connection.getresponse()
        return Reply(reply.status, reply.headers, reply.read().decode())

    def exchange(self, message: bytes) -> Any:
        return json.loads(self.fetch("POST", "/mcp", message).text)

    def open_session(self) -> None:
        reply = self.fetch("POST", "/mcp", encode(request("initialize", HELLO)))
        self.headers["Mcp-Session-Id"] = reply.headers["Mcp-Session-Id"]

    def close_session(self) -> None:
        assert self.fetch("DELETE", "/mcp").status == 200
        del self.headers["Mcp-Session-Id"]

    def head(self, method: str, path: str, length: int) -> bytes:
        """The start of a request, for a raw socket."""
        headers = self.headers | {"Content-Length": str(length)}
        lines = [f"{method} {path} HTTP/1.1", *(f"{key}: {text}" for key, text in headers.items())]
        return ("\r\n".join(lines) + "\r\n\r\n").encode()

    def post(self, message: Any) -> bytes:
        """A whole request, for a raw socket."""
        body = encode(message)
        return self.head("POST", "/mcp", len(body)) + body

    def raw(self, sent: bytes = b"") -> socket.socket:
        """Another connection, which has been sent these bytes."""
        connection = socket.create_connection(("127.0.0.1", self.connection.port), TIMEOUT_SECONDS)
        connection.sendall(sent)
        return connection

    def close(self) -> None:
        self.connection.close()
