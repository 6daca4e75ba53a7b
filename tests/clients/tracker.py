"""Types into Claude Code, as a person would, to use the example tracker.

tracker.py resource|prompt|question TITLE COMMAND...

Issue 1 must be open, and have this title.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from real_agents import claude
from scripted_model import ScriptedModel, ToolCall

TIMEOUT_SECONDS = 90


class Terminal:
    """A tmux server of its own, with one window."""

    def __init__(self, folder: Path) -> None:
        self.socket = str(folder / "tmux")

    def tmux(self, *words: str, environment: dict[str, str] | None = None) -> str:
        command = ["tmux", "-S", self.socket, *words]
        return subprocess.check_output(command, text=True, env=environment)

    def screen(self) -> str:
        return self.tmux("capture-pane", "-p")

    def wait(self, condition: Callable[[], object]) -> None:
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while not condition():
            assert time.monotonic() < deadline, self.screen()
            time.sleep(0.2)

    def wait_for(self, text: str) -> None:
        self.wait(lambda: text in self.screen())

    def press(self, *keys: str) -> None:
        for key in keys:
            self.tmux("send-keys", key)
            # Keys that come together are taken for a paste.
            time.sleep(0.5)

    def submit(self, line: str) -> None:
        self.tmux("send-keys", "-l", line)
        self.wait_for(line)
        time.sleep(1)
        self.press("Enter")


def resource(terminal: Terminal, model: ScriptedModel, title: str) -> None:
    terminal.submit("Read @tracker:tracker://issues/1 now")
    # The title is also the resource's name, so only a field shows that its content came.
    terminal.wait(lambda: was_told(model, title) and was_told(model, "attachments\\"))


def prompt(terminal: Terminal, model: ScriptedModel, title: str) -> None:
    terminal.submit("/mcp__tracker__plan 1")
    terminal.wait(lambda: was_told(model, "List the next three steps") and was_told(model, title))


def question(terminal: Terminal, model: ScriptedModel, _title: str) -> None:
    reply = model.on("Delete it", ToolCall("delete_issue", {"id": 1}, "tracker"))
    terminal.submit("Delete it")
    terminal.wait_for("Delete issue 1 and all that belongs to it?")
    assert model.result_of(reply) is None
    terminal.press("Space", "Down", "Enter")
    terminal.wait(lambda: model.result_of(reply))
    assert "Deleted issue 1." in str(model.result_of(reply)), model.result_of(reply)


def was_told(model: ScriptedModel, words: str) -> bool:
    return any(words in body for body in model.bodies)


def main(step: str, title: str, command: str, *arguments: str) -> None:
    folder = Path(tempfile.mkdtemp(dir=Path.home()))
    servers = {"mcpServers": {"tracker": {"command": command, "args": arguments}}}
    terminal = Terminal(folder)
    with ScriptedModel() as model:
        agent = claude(model.url, folder)
        words = [*agent.command, "--mcp-config", json.dumps(servers)]
        words.append("--allowedTools=mcp__tracker__delete_issue")
        window = ["new-session", "-d", "-x", "120", "-y", "40", "-c", str(folder)]
        terminal.tmux(*window, *words, environment=os.environ | agent.environment)
        try:
            terminal.wait_for("for shortcuts")
            terminal.submit("/mcp")
            terminal.wait_for("7 tools")
            terminal.press("Escape")
            {"resource": resource, "prompt": prompt, "question": question}[step](
                terminal, model, title
            )
        finally:
            terminal.tmux("kill-server")
    print("ok")


if __name__ == "__main__":
    main(*sys.argv[1:])
