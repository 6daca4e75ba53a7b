"""Checks that two real agents in one folder each resume their own conversation."""

import asyncio
import json
import shutil
import sys
import tempfile
from pathlib import Path

from initech_fleet import Fleet, serve, until
from real_agents import AGENTS
from scripted_model import ScriptedModel

NEW_CONVERSATION = {"claude": "/clear", "codex": "/new", "gemini": "/clear"}
STORED_IN = {"claude": ".claude/projects", "codex": ".codex/sessions", "gemini": ".gemini/tmp"}


async def say(fleet: Fleet, model: ScriptedModel, agent: str, word: str) -> list[str]:
    """Gives the words that the agent's conversation holds once it has sent this one."""
    await fleet.call("send", agent=agent, message=f"Word {word}")

    def conversations() -> list[list[str]]:
        texts = [[text.strip() for text in request.texts] for request in model.requests]
        words = [[text[5:] for text in each if text.startswith("Word ")] for each in texts]
        return [each for each in words if word in each]

    await until(f"{agent} to send {word}", conversations)
    await fleet.call("status", wait_for=[agent])
    return conversations()[0]


async def main(program: str, root: Path) -> None:
    with ScriptedModel() as model:
        agent = AGENTS[program](model.url, root)
        more = f"    dir: .\n  b: {{command: {json.dumps(agent.command)}, dir: .}}\n"
        async with serve(root, "a", agent, more) as fleet:
            await say(fleet, model, "a", "ant")
            await fleet.call("add", role="b")
            await say(fleet, model, "b", "bee")
            await fleet.call("send", agent="b", message=NEW_CONVERSATION[program])
            await fleet.call("status", wait_for=["b"])
            assert await say(fleet, model, "b", "bat") == ["bat"]

        async with serve(root, "a", agent, more) as fleet:
            assert await say(fleet, model, "a", "ape") == ["ant", "ape"]
            assert await say(fleet, model, "b", "boa") == ["bat", "boa"]
            await fleet.call("remove", agent="b")
            await fleet.call("restart", agent="a", fresh=True)
            assert await say(fleet, model, "a", "asp") == ["asp"]
            await fleet.call("restart", agent="a")
            assert await say(fleet, model, "a", "auk") == ["asp", "auk"]
            assert "notice" not in await fleet.status("a")

            await fleet.call("stop", agent="a")
            shutil.rmtree(Path.home() / STORED_IN[program])
            await fleet.call("start", agent="a")
            assert await say(fleet, model, "a", "alpaca") == ["alpaca"]
            assert "could not resume" in (await fleet.status("a"))["notice"]


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1], Path(tempfile.mkdtemp(dir=Path.home())).resolve()))
