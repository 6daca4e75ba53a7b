"""Checks that a real agent, in its own worktree, passes its briefing on to the model."""

import asyncio
import subprocess
import sys
import tempfile
from pathlib import Path

from initech_fleet import serve, until
from real_agents import AGENTS
from scripted_model import ScriptedModel

INSTRUCTIONS = "Count the staplers first."
TASK = "Say hello."


def repository() -> Path:
    root = Path(tempfile.mkdtemp(dir=Path.home())).resolve()
    git = ["git", "-C", str(root), "-c", "user.name=Test", "-c", "user.email=test@example.com"]
    subprocess.run([*git, "init", "--quiet"], check=True)
    subprocess.run([*git, "commit", "--quiet", "--allow-empty", "-m", "Start"], check=True)
    return root


def is_briefed(body: str) -> bool:
    parts = TASK, "You are eng1,", "initech send NAME", "own git worktree", INSTRUCTIONS
    return all(part in body for part in parts)


async def main(program: str, root: Path) -> None:
    with ScriptedModel() as model:
        # Gemini CLI trusts a folder and what is in it. The others trust a repository's worktrees.
        agent = AGENTS[program](model.url, Path.home() if program == "gemini" else root)
        more = f"    instructions: {INSTRUCTIONS}\nworktrees: true\n"
        async with serve(root, "eng1", agent, more) as fleet:
            await fleet.call("send", agent="eng1", message=TASK)
            # An agent may first send the task alone, to have a title made from it.
            await until("the task with its briefing", lambda: any(map(is_briefed, model.bodies)))


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1], repository()))
