"""What holds for every server and daemon. Each must still answer afterwards."""

import json
import select
from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any

from load.products import Buster7, Initech, Relay, Server
from load.sandbox import MIB, Sandbox
from load.viewer import UPGRADE
from load.waiting import until
from mcp_client import Client, encode, request, text_of, tool_call

from .checks import check, says


def mcp_clients(sandbox: Sandbox) -> list[Client]:
    b7, fleet = Buster7(sandbox), Initech(sandbox, {"eng1": Initech.LISTENER})
    return [b7.stdio(), b7.http(), fleet.http(), Relay(sandbox).agent("Ada")]


def answers(client: Client) -> None:
    assert client.ask(request("ping", {}))["result"] == {}


@check
def messages(sandbox: Sandbox) -> None:
    ping = request("ping", {})
    for client in mcp_clients(sandbox):
        says(client.exchange(b"[" * 129 + b"]" * 129), "-32700", "recursion limit")
        says(client.exchange(encode([ping] * 4097)), "4096 messages")
        assert len(client.exchange(encode([ping] * 4096))) == 4096
        assert client.ask(request("ping", {"padding": "x" * (16 * MIB - 100)}))["result"] == {}
        answers(client)


@check
def long_bodies(sandbox: Sandbox) -> None:
    b7 = Buster7(sandbox)
    client = b7.http()
    with client.raw(client.head("POST", "/mcp", 16 * MIB + 1)) as connection:
        says(connection.makefile().read(), " 413 ", "over 16 MiB")
    with client.raw(client.head("POST", "/call/status", 20 * MIB + 1)) as connection:
        connection.sendall(bytes(20 * MIB + 1))
        says(connection.recv(1000), " 413 ")
    says(sandbox.refused("b7", "chat", "-", stdin=b"x" * (16 * MIB + 1)), "over 16 MiB")
    answers(client)


def excesses(schema: Any) -> Iterator[tuple[Any, int]]:
    """Values just past each of a schema's upper limits, with the limit."""
    if "maxLength" in schema:
        yield "x" * (schema["maxLength"] + 1), schema["maxLength"]
    if "maximum" in schema:
        yield schema["maximum"] + 1, schema["maximum"]
    if "maxItems" in schema:
        yield ["x"] * (schema["maxItems"] + 1), schema["maxItems"]
    if "items" in schema:
        yield from (([item], limit) for item, limit in excesses(schema["items"]))


@check
def parameters(sandbox: Sandbox) -> str:
    b7, _, *others = mcp_clients(sandbox)
    counts = []
    for client in [b7, *others]:
        counts.append(0)
        for tool in client.ask(request("tools/list", {}))["result"]["tools"]:
            for name, schema in tool["inputSchema"].get("properties", {}).items():
                for value, limit in excesses(schema):
                    says(client.refused(tool["name"], **{name: value}), f"`{name}", str(limit))
                    counts[-1] += 1
        answers(client)
    assert all(counts), counts
    says(b7.refused("chat", timeout="101years"), "invalid_arguments", "at most 100years")
    says(b7.refused("chat", **{f"key{n}": n for n in range(100_000)}), "the first 20 problems")
    return f"{sum(counts)} limits of parameters"


@check
def connections(sandbox: Sandbox) -> None:
    def check(server: Server, asked: bytes, limit: int) -> None:
        with ExitStack() as stack:
            held = []
            for _ in range(limit):
                held.append(stack.enter_context(server.http().raw(asked)))
                says(held[-1].recv(1000), " 200 ")
            last = stack.enter_context(server.http().raw(asked))
            waiting = select.poll()
            waiting.register(last, select.POLLIN)
            assert not waiting.poll(500), f"more than {limit} connections were served"
            held[0].close()
            says(last.recv(1000), " 200 ")

    b7, relay = Buster7(sandbox), Relay(sandbox)
    check(b7, b7.http().post(tool_call("status")), 2048)
    check(relay, relay.http().head("GET", "/health", 0), 512)


@check
def waiting_calls(sandbox: Sandbox) -> None:
    client = Buster7(sandbox, threads=600).http()
    asked = client.post(tool_call("chat", after=0, timeout="50s"))
    with ExitStack() as stack:
        held = [stack.enter_context(client.raw(asked)) for _ in range(1030)]
        refusal = tool_call("chat", timeout="1ms")
        until("a refusal", lambda: "too_many_waits" in str(client.ask(refusal)))
        client.call("chat", text="Go on.")
        says(held[0].recv(1000), " 200 ")


@check
def http_sessions(sandbox: Sandbox) -> None:
    b7 = Buster7(sandbox)
    first, others = b7.http(), b7.http()
    first.open_session()
    for _ in range(4096):
        others.open_session()
    first.close()
    says(first.exchange(encode(request("ping", {}))), "Initialize again")
    first.open_session()
    answers(first)


@check
def websockets(sandbox: Sandbox) -> None:
    b7 = Buster7(sandbox)
    viewers = [b7.viewer() for _ in range(64)]

    def upgrade() -> bytes:
        client = b7.http()
        client.headers |= UPGRADE
        with client.raw(client.head("GET", "/live", 0)) as connection:
            return connection.recv(1000)

    says(upgrade(), " 503 ", "64 viewers")
    viewers[0].close()
    until("a place to be free", lambda: b" 101 " in upgrade())


@check
def forwarded_calls(sandbox: Sandbox) -> None:
    b7 = Buster7(sandbox, threads=50)
    agent, person = b7.stdio(), b7.http()
    agent.send(*(encode(tool_call("chat", after=0, timeout="50s")) for _ in range(300)))
    person.call("chat", text="Go on.")
    for _ in range(300):
        assert json.loads(text_of(agent.receive()))["messages"][0]["text"] == "Go on."
