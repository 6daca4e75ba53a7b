"""A proxy in front of a relay, with which a check delays or observes requests."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from unittest.mock import patch

from load.products import Relay
from load.waiting import start
from mcp_client import TIMEOUT_SECONDS, Stdio


@dataclass
class Call:
    method: str
    path: str
    body: bytes
    headers: dict[str, str]

    def send(self, relay: Relay) -> tuple[int, bytes]:
        connection = HTTPConnection("127.0.0.1", relay.port, timeout=TIMEOUT_SECONDS)
        with closing(connection):
            connection.request(self.method, self.path, self.body, self.headers)
            reply = connection.getresponse()
            return reply.status, reply.read()


def agent_behind(relay: Relay, name: str, before: Callable[[Call], None]) -> Stdio:
    """A new agent, each of whose requests goes on to the relay once `before` returns."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def pass_on(self) -> None:
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            call = Call(self.command, self.path, body, dict(self.headers))
            before(call)
            status, body = call.send(relay)
            self.wfile.write(b"HTTP/1.1 %d \r\nContent-Length: %d\r\n\r\n" % (status, len(body)))
            self.wfile.write(body)

        do_GET = do_PUT = do_POST = do_DELETE = pass_on

    class Proxy(ThreadingHTTPServer):
        def handle_error(self, *_: object) -> None:
            """Stays quiet, since a poll may outlive its agent. An agent sees a hang-up."""

    sandbox = relay.sandbox
    proxy = sandbox.enter_context(Proxy(("127.0.0.1", 0), Handler))
    start(proxy.serve_forever)
    sandbox.callback(proxy.shutdown)
    with patch.dict(sandbox.env, TEREBYTE_RELAY=f"http://127.0.0.1:{proxy.server_port}"):
        return relay.agent(name)
