"""initech's TUI with one real agent, in a terminal that a check can type in and resize."""

import fcntl
import json
import os
import pty
import struct
import subprocess
import termios
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Self

from real_agents import RealAgent
from scripted_model import Json

TIMEOUT_SECONDS = 45
# The pane's title and the status line.
CHROME_ROWS = 2


class Window:
    """The fleet runs while this is open as a context. Its agent is `eng`."""

    def __init__(self, root: Path, agent: RealAgent) -> None:
        self.root = root
        overrides = {"eng": {"command": agent.command}}
        (root / "initech.yaml").write_text(
            json.dumps({"roles": ["eng"], "role_overrides": overrides})
        )
        self.terminal, inner = pty.openpty()
        self.resize(160, 48)
        self.process = subprocess.Popen(
            ["setsid", "--ctty", "initech"],
            cwd=root,
            env=os.environ | agent.environment | {"TERM": "xterm-256color", "EDITOR": "less"},
            stdin=inner,
            stdout=inner,
            stderr=inner,
        )
        os.close(inner)
        threading.Thread(target=self._discard_output, daemon=True).start()

    def __enter__(self) -> Self:
        until("the fleet", lambda: self.run("status").returncode == 0)
        return self

    def __exit__(self, kind: object, *_: object) -> None:
        if kind:
            print(self.call("status", "--json"), self.peek(50), sep="\n")
        self.run("down")
        self.process.wait()

    def resize(self, cols: int, rows: int) -> None:
        """Gives the pane this size."""
        size = struct.pack("4H", rows + CHROME_ROWS, cols, 0, 0)
        fcntl.ioctl(self.terminal, termios.TIOCSWINSZ, size)

    def type(self, keys: str) -> None:
        os.write(self.terminal, keys.encode())

    def call(self, *words: str) -> str:
        done = self.run(*words)
        assert done.returncode == 0, (words, done.stderr)
        return done.stdout

    def peek(self, lines: int) -> str:
        return self.call("peek", "eng", "--lines", str(lines))

    def status(self, *flags: str) -> Json:
        status: Json = json.loads(self.call("status", "--json", *flags))[0]
        return status

    def settle(self) -> Json:
        """Gives the status once the agent has finished or needs a person."""
        return self.status("--wait-for", "eng")

    def run(self, *words: str) -> subprocess.CompletedProcess[str]:
        command = ["initech", *words]
        return subprocess.run(command, cwd=self.root, capture_output=True, text=True, check=False)

    def _discard_output(self) -> None:
        with suppress(OSError):
            while os.read(self.terminal, 65536):
                pass


def until(what: str, condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.1)
