"""Upgrades initech, and then kills it, while a real Claude Code is in the middle of a response."""

import asyncio
import json
import shutil
import subprocess
import tempfile
from pathlib import Path

from initech_fleet import serve, until
from real_agents import claude
from scripted_model import ScriptedModel


def next_release(folder: Path) -> Path:
    """A copy of initech that differs only in its version."""
    current = Path(shutil.which("initech") or "initech")
    version = subprocess.check_output([current, "--version"]).split()[-1]
    newer = folder / "initech"
    newer.write_bytes(current.read_bytes().replace(version, b"9" + version[1:]))
    newer.chmod(0o755)
    return newer


async def main(root: Path) -> None:
    newer = next_release(root)

    def run(program: Path | str, *words: str) -> str:
        return subprocess.check_output([program, *words], cwd=root, text=True)

    with ScriptedModel() as model:
        agent = claude(model.url, root)
        async with serve(root, "eng", agent, "    dir: .\n") as fleet:
            try:
                first = model.on("First task", hold=True)
                await fleet.call("send", agent="eng", message="First task")
                await until("the response", first.begun.is_set)
                processes = fleet.agent_processes()

                print(run(newer, "reload"), end="")
                assert Path(f"/proc/{fleet.daemon.pid}/exe").resolve() == newer
                assert (await fleet.status("eng"))["activity"] == "running"
                first.released.set()
                run("initech", "wait", "eng")

                second = model.on("Second task", hold=True)
                second.text = "Finished with no daemon."
                run("initech", "send", "eng", "Second task")
                await until("the response", second.begun.is_set)
                fleet.daemon.kill()
                second.released.set()
                await asyncio.sleep(2)
                run(newer, "wait", "eng")

                screen = await fleet.call("peek", agent="eng")
                assert screen.count("First task") == screen.count(second.text) == 1, screen
                sent = [text.strip() for text in model.requests[-1].texts]
                assert sent.count("First task") == sent.count("Second task") == 1, sent
                assert "notice" not in json.loads(run(newer, "status", "--json"))[0]
                agents = [pid for pid, line in processes.items() if "--session-id" in line]
                assert agents and all(pid in fleet.agent_processes() for pid in agents)
            finally:
                run(newer, "down")
            await until("every process to end", lambda: not fleet.agent_processes())


if __name__ == "__main__":
    asyncio.run(main(Path(tempfile.mkdtemp(dir=Path.home())).resolve()))
