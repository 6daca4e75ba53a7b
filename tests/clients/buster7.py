"""The official Python client does real work in this repository through `b7 mcp`."""

import asyncio
import json
import os
import subprocess
from pathlib import Path
from typing import Any

from mcp import Client
from python_calls import on_stdio, text_of

REPOSITORY = os.environ["REPOSITORY"]
SESSION = "work"


async def main() -> None:
    async with on_stdio("b7", "mcp") as client:
        session = await call(client, "new_session", name=SESSION, cwd=REPOSITORY)

        await run_as_a_shell_would(client, "git log --max-count=5 --format='%H %s' HEAD")
        version = await run_as_a_shell_would(client, "cargo --version")
        assert version.startswith("cargo "), version
        await run_as_a_shell_would(client, "git log no-such-revision", exit_code=128)

        await edit_in_vi(client, Path.home() / "note.txt")

        found = await call(client, "search_screen", session=SESSION, pattern=version)
        assert [match["text"] for match in found["matches"]] == [version], found

        killed = await call(client, "kill_sessions", sessions=[SESSION])
        assert killed == {"killed": [session["id"]]}, killed
        assert not Path(f"/proc/{session['pid']}").exists(), "the shell outlived its session"
        assert (await call(client, "list_sessions"))["sessions"] == []


async def run_as_a_shell_would(client: Client, command: str, exit_code: int = 0) -> str:
    """One call must give what the same command prints outside buster7, and its exit code."""
    reply = await send(client, text=command, wait="done")
    assert (reply["status"], reply["exit_code"]) == ("done", exit_code), reply
    assert reply["output"] == printed_by(command), reply
    return str(reply["output"])


def printed_by(command: str) -> str:
    shell = ["bash", "-c", f"{command} 2>&1"]
    finished = subprocess.run(shell, cwd=REPOSITORY, capture_output=True, text=True, check=False)
    return finished.stdout.rstrip("\n")


async def edit_in_vi(client: Client, file: Path) -> None:
    file.write_text("first line\n")
    opened = await send(client, text=f"vi {file}", until="first line")
    assert opened["status"] == "matched", opened
    await send(client, text="osecond line", keys=["Escape"])
    saved = await send(client, text=":wq", wait="done")
    assert (saved["status"], saved["exit_code"]) == ("done", 0), saved
    assert file.read_text() == "first line\nsecond line\n", file.read_text()


async def send(client: Client, **arguments: object) -> dict[str, Any]:
    return await call(client, "send_input", session=SESSION, **arguments)


async def call(client: Client, tool: str, **arguments: object) -> dict[str, Any]:
    text = await text_of(client, tool, arguments)
    print(tool, arguments, text)
    reply: dict[str, Any] = json.loads(text)
    return reply


if __name__ == "__main__":
    asyncio.run(main())
