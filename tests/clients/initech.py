"""Messages reach a real agent in initech once, whole and alone: initech.py claude|codex."""

import asyncio
import re
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

from initech_fleet import Fleet, serve, until
from real_agents import AGENTS, RealAgent
from scripted_model import Request, ScriptedModel

# How long to wait for a stray key or a duplicate message to appear.
GRACE_SECONDS = 2
DAEMON = "sleep 600"
LONG_MESSAGE = "\n".join(f"Line {n:03} of a long message, naïve and 長い. " * 2 for n in range(180))

CONTEXT = ("<system-reminder>", "<environment_context>")
# Claude Code's frames around a message that came in mid-turn, and around a long paste.
FRAMES = (
    r"The user sent a new message while you were working:\n(.*)\n\nThis is how Claude Code [^\n]*",
    r'<pasted_content id="\w+">\n(.*)\n</pasted_content id="\w+">',
)


def submissions(request: Request) -> list[str]:
    """The submitted text, without what the agent added."""
    return [unframed(text.strip()) for text in request.texts if not text.startswith(CONTEXT)]


def unframed(text: str) -> str:
    for frame in FRAMES:
        if framed := re.fullmatch(frame, text, re.DOTALL):
            text = framed[1].strip()
    return text


@dataclass
class Conversation:
    """One run of an agent's program, and all that was sent to it."""

    fleet: Fleet
    model: ScriptedModel
    name: str
    sent: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.model.requests.clear()

    async def send(self, message: str, expect: str | tuple[str, ...]) -> None:
        reply = await self.fleet.call("send", agent=self.name, message=message)
        print(f"{message[:50]!r}: {reply}")
        assert reply.startswith(expect), reply
        self.sent.append(message.strip())

    async def press(self, *keys: str) -> None:
        for key in keys:
            await self.fleet.call("send", agent=self.name, message="", keys=[key])

    def received(self) -> list[str]:
        return submissions(self.model.requests[-1]) if self.model.requests else []

    async def expect_all_received(self) -> None:
        try:
            await until("the messages", lambda: len(self.received()) >= len(self.sent))
            await self.fleet.until_activity(self.name, "idle")
        finally:
            print("  the model has last:", [text[:50] for text in self.received()[-4:]])
        assert self.received() == self.sent, (self.received(), self.sent)

    async def expect_dialog_untouched(self, queued: int) -> None:
        requests = len(self.model.requests)
        await asyncio.sleep(GRACE_SECONDS)
        status = await self.fleet.status(self.name)
        assert (status["activity"], status.get("queued")) == ("waiting", queued), status
        assert status["waiting_on"], status
        assert len(self.model.requests) == requests, self.received()

    async def expect_nothing_more(self) -> None:
        await asyncio.sleep(GRACE_SECONDS)
        await self.expect_all_received()
        assert "undelivered" not in (status := await self.fleet.status(self.name)), status

    async def stop(self) -> None:
        await self.expect_nothing_more()
        assert self.fleet.agent_processes(), "the agent's processes are not in sight"
        await self.fleet.call("stop", agent=self.name)
        assert not (survivors := self.fleet.agent_processes()), survivors


async def while_starting(agent: Conversation) -> None:
    await agent.send("First while starting", "Queued")
    await agent.send("Second while starting", "Queued")
    await agent.expect_all_received()


async def while_idle(agent: Conversation) -> None:
    assert len(LONG_MESSAGE.encode()) >= 17_000
    for message in ("While idle", LONG_MESSAGE, "It ends in a backslash\\", "Now read @notes"):
        await agent.send(message, "Delivered")
        await agent.expect_all_received()


async def while_working(agent: Conversation) -> None:
    reply = agent.model.on("Think at length", hold=True)
    await agent.send("Think at length", "Delivered")
    await until("the response", reply.begun.is_set)
    await agent.fleet.until_activity(agent.name, "running")
    requests = len(agent.model.requests)
    for message in ("First while working", LONG_MESSAGE, "Third while working, on @notes"):
        await agent.send(message, ("Delivered", "Queued"))
    await asyncio.sleep(GRACE_SECONDS)
    assert len(agent.model.requests) == requests, "a message cut the response short"
    reply.released.set()
    await agent.expect_all_received()


async def from_many_senders(agent: Conversation) -> None:
    earlier = len(agent.sent)
    await asyncio.gather(*(agent.send(f"Sender {n}", ("Delivered", "Queued")) for n in range(10)))
    await until("ten messages", lambda: len(agent.received()) >= len(agent.sent))
    # Concurrent messages may arrive in any order.
    arrived = agent.received()[earlier:]
    assert sorted(arrived) == sorted(agent.sent[earlier:]), arrived
    agent.sent[earlier:] = arrived
    await agent.expect_all_received()


async def at_a_permission_dialog(agent: Conversation, program: RealAgent, folder: Path) -> None:
    ran = folder / "ran"
    command = f"setsid --fork {DAEMON} >/dev/null 2>&1; printenv INITECH_AGENT >{ran}"
    reply = agent.model.on("Run the command", program.shell_call(command), hold=True)
    await agent.send("Run the command", "Delivered")
    await until("the response", reply.begun.is_set)
    await agent.send("Just before the dialog", "Delivered")
    reply.released.set()
    await agent.fleet.until_activity(agent.name, "waiting")
    # Either of the short ones would approve the command if it were typed.
    for message in ("At the dialog", "1", "y"):
        await agent.send(message, "Queued")
    await agent.expect_dialog_untouched(queued=3)
    assert not ran.exists() and agent.model.result_of(reply) is None, "the dialog was answered"
    await agent.press("enter")
    await until("the command to run", ran.exists)
    await agent.expect_all_received()
    assert ran.read_text() == f"{agent.name}\n", ran.read_text()


async def at_a_trust_dialog(agent: Conversation, program: RealAgent) -> None:
    await agent.send("Before the question of trust", "Queued")
    await agent.fleet.until_activity(agent.name, "waiting")
    await agent.send("At the question of trust", "Queued")
    await agent.expect_dialog_untouched(queued=2)
    assert "Trust this folder?" in await agent.fleet.call("peek", agent=agent.name)
    await agent.press(*program.trust_keys)
    await agent.expect_all_received()


def make_project(root: Path) -> None:
    for name in ("eng", "eng2"):
        subprocess.run(["git", "init", "--quiet", root / name], check=True)
    # Something for `@notes` to complete to.
    (root / "eng/notes.txt").touch()


async def main(kind: str) -> None:
    root = Path.home() / f"{kind}-project"
    trusted = root / "eng"
    make_project(root)
    with ScriptedModel() as model:
        program = AGENTS[kind](model.url, trusted)
        async with serve(root, "eng", program) as fleet:
            agent = Conversation(fleet, model, "eng")
            await while_starting(agent)
            await while_idle(agent)
            await while_working(agent)
            await from_many_senders(agent)
            await at_a_permission_dialog(agent, program, trusted)
            processes = fleet.agent_processes().values()
            assert f"{DAEMON} " in processes, processes
            # Other panes would come to depend on a shared server, and fail when this one stops.
            assert not any("--managed-daemon" in line for line in processes), processes
            await agent.stop()

            await fleet.call("restart", agent="eng", fresh=True)
            agent = Conversation(fleet, model, "eng")
            await while_starting(agent)
            await agent.stop()

            await fleet.call("add", role="eng")
            agent = Conversation(fleet, model, "eng2")
            await at_a_trust_dialog(agent, program)
            await agent.stop()


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
