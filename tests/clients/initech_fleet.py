"""Runs `initech serve` and steers its agents through /mcp with the official Python client."""

import asyncio
import json
import os
import socket
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from mcp import Client
from python_calls import TIMEOUT_SECONDS, over_http, text_of
from real_agents import RealAgent
from scripted_model import Json

TOKEN = "not-a-real-token"


@dataclass(frozen=True)
class Fleet:
    client: Client
    daemon: asyncio.subprocess.Process
    bystanders: set[int]
    """initech itself, and the processes that ran before it."""

    async def call(self, tool: str, **arguments: object) -> str:
        return await text_of(self.client, f"initech_{tool}", arguments)

    async def status(self, agent: str) -> Json:
        agents: list[Json] = json.loads(await self.call("status"))
        return next(status for status in agents if status["name"] == agent)

    async def until_activity(self, agent: str, activity: str) -> None:
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while (status := await self.status(agent))["activity"] != activity:
            assert time.monotonic() < deadline, f"never became {activity}: {status}"
            await asyncio.sleep(0.1)

    def agent_processes(self) -> dict[int, str]:
        return {pid: line for pid, line in _processes().items() if pid not in self.bystanders}


@asynccontextmanager
async def serve(root: Path, role: str, agent: RealAgent, more: str = "") -> AsyncIterator[Fleet]:
    """A fleet of one agent, whose config ends in `more`. A failed check prints the panes."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (root / "initech.yaml").write_text(f"""\
project: check
roles: [{role}]
mcp_bind: 127.0.0.1
mcp_port: {port}
role_overrides:
  {role}:
    command: {json.dumps(agent.command)}
{more}""")
    earlier = set(_processes())
    environment = os.environ | agent.environment | {"INITECH_MCP_TOKEN": TOKEN}
    initech = await asyncio.create_subprocess_exec(
        "initech", "serve", cwd=root, env=environment, stdout=asyncio.subprocess.PIPE
    )
    try:
        assert initech.stdout and b"MCP: " in await initech.stdout.readline(), "no banner"
        async with over_http(f"http://127.0.0.1:{port}/mcp", TOKEN) as mcp:
            fleet = Fleet(mcp, initech, earlier | {initech.pid})
            try:
                yield fleet
            except AssertionError:
                panes = json.loads(await fleet.call("patrol", lines=40))
                print(await fleet.call("status"), *panes.values(), sep="\n")
                raise
    finally:
        with suppress(ProcessLookupError):
            initech.terminate()
        await initech.wait()


async def until(what: str, condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        await asyncio.sleep(0.05)


def _processes() -> dict[int, str]:
    """The command lines of all processes in this check's network namespace, daemons included."""
    ours = os.readlink("/proc/self/ns/net")
    found = {}
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if os.readlink(process / "ns/net") == ours:
                found[int(process.name)] = (process / "cmdline").read_text().replace("\0", " ")
    return found
