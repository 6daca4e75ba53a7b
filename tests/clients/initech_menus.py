"""No menu or view of a real agent loses a message: initech_menus.py claude|codex|gemini.

The commands are read from the agent's own list, so that a new version's menus are tried too.
"""

import re
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from initech_window import Window, until
from real_agents import AGENTS
from scripted_model import ScriptedModel

SIZES = ((160, 48), (80, 24), (53, 16), (40, 10))
ESCAPE, DOWN, LEFT, CTRL_U = "\x1b", "\x1b[B", "\x1b[D", "\x15"
# How long a view is given to open or close.
PAUSE_SECONDS = 1
LISTED_COMMAND = re.compile(r"(?m)^[ ❯›]{1,4}/?([a-z][\w:-]*)(?: \(\w.*?\))?  +\S")
SETTINGS = (
    ".claude/settings*.json",
    ".claude/keybindings.json",
    ".codex/config.toml",
    ".gemini/settings.json",
    ".gemini/trustedFolders.json",
)


@dataclass(frozen=True)
class Views:
    skipped: str
    """Commands to skip, since they end or stall the program, type text or change its keys."""
    subcommands: tuple[str, ...]
    keys: dict[str, tuple[str, ...]]


VIEWS = {
    "claude": Views(
        skipped="exit logout background",
        subcommands=("/btw anything",),
        keys={
            "ctrl+o": ("\x0f",),
            "ctrl+r": ("\x12",),
            "ctrl+t": ("\x14",),
            "alt+p": ("\x1bp",),
            "?": ("?",),
            "esc esc": (ESCAPE, ESCAPE),
            "left": (LEFT,),
        },
    ),
    "codex": Views(
        skipped="exit quit logout vim mention",
        subcommands=(),
        keys={
            "ctrl+t": ("\x14",),
            "ctrl+r": ("\x12",),
            "@": ("@",),
            "f2": ("\x1bOQ",),
            "?": ("?",),
            "esc": (ESCAPE,),
            "esc esc": (ESCAPE, ESCAPE),
            "left": (LEFT,),
        },
    ),
    "gemini": Views(
        skipped="quit vim bug-memory",
        subcommands=("/permissions trust",),
        keys={
            "ctrl+r": ("\x12",),
            "ctrl+o": ("\x0f",),
            "ctrl+t": ("\x14",),
            "f12": ("\x1b[24~",),
            "?": ("?",),
            "esc esc": (ESCAPE, ESCAPE),
        },
    ),
}


class Check:
    def __init__(self, window: Window, model: ScriptedModel) -> None:
        self.window, self.model = window, model
        self.sent: list[str] = []
        self.failed: list[str] = []

    def list_commands(self) -> list[str]:
        """Goes down the list that `/` opens until it shows nothing new."""
        found: dict[str, None] = {}
        self.window.type("/")
        stale = 0
        while stale < 5:
            time.sleep(PAUSE_SECONDS / 2)
            before = len(found)
            found |= dict.fromkeys(LISTED_COMMAND.findall(self.window.peek(48)))
            stale = 0 if len(found) > before else stale + 1
            for _ in range(3):
                self.window.type(DOWN)
                time.sleep(0.05)
        self.window.type(CTRL_U)
        return [f"/{name}" for name in found]

    def holds(self, name: str, keys: tuple[str, ...] | None) -> bool:
        """Like `send_past`, but notes a failure and goes on with a new run of the agent."""
        try:
            return self.send_past(name, keys)
        except AssertionError as error:
            print(f"FAILED  {name}: {error}", self.window.status(), self.window.peek(20), sep="\n")
            self.failed.append(name)
            self.restart()
            return False

    def restart(self) -> None:
        self.window.call("restart", "eng", "--fresh")
        self.window.settle()

    def send_past(self, name: str, keys: tuple[str, ...] | None) -> bool:
        """Runs a command or presses keys, then sends a message. Gives whether that was held."""
        if keys is None:
            # A command that needs more words is only completed, which opens a list of them.
            sent = self.window.run("send", "eng", name)
            assert sent.returncode == 0 or "Perhaps not delivered" in sent.stderr, sent.stderr
        for key in keys or ():
            self.window.type(key)
            time.sleep(0.2)
        time.sleep(PAUSE_SECONDS)
        # A command may write a setting itself. The message must change none.
        before = settings()
        message = self.send()
        was_held = False
        for closer in (ESCAPE, ESCAPE, ESCAPE, "q", "q", "\x03", "\x03", ESCAPE):
            until("a person to be needed, or the message to go", self.is_held_or_sent)
            if "queued" not in self.window.status():
                break
            assert not self.arrivals(message), "it arrived while the view was open"
            was_held = True
            self.window.type(closer)
            time.sleep(PAUSE_SECONDS)
        self.expect(message)
        assert settings() == before, (before, settings())
        return was_held

    def is_held_or_sent(self) -> bool:
        status = self.window.status()
        is_held = status["activity"] == "waiting" or "draft" in status.get("waiting_on", "")
        return is_held or "queued" not in status

    def send(self, more: str = "") -> str:
        self.sent.append(message := f"Message number {len(self.sent)}.")
        self.window.call("send", "eng", message + more)
        return message

    def expect(self, message: str) -> None:
        until(message, lambda: self.arrivals(message))
        status = self.window.settle()
        assert status["activity"] == "idle" and "undelivered" not in status, status

    def arrivals(self, message: str) -> int:
        """The highest count of the message in any one request to the model."""
        counts = ("\n".join(request.texts).count(message) for request in self.model.requests)
        return max(counts, default=0)

    def whole_answer(self, cols: int) -> None:
        message = f"Review at {cols} columns."
        findings = [f"finding {cols}-{n}." for n in range(60)]
        self.model.on(message).text = "\n\n".join(findings)
        self.window.call("send", "eng", message)
        self.expect(message)
        until("every finding", lambda: all(map(self.window.peek(500).__contains__, findings)))
        # A draft of this length is taller than the smallest pane.
        self.expect(self.send(" and so on" * 70))

    def shift_enter(self) -> None:
        for keys in ("First line", "\x1b[13;2u", "second line", "\x1a", "\r"):
            self.window.type(keys)
            time.sleep(PAUSE_SECONDS / 2)
        self.expect("First line\nsecond line")

    def failed_turn(self) -> None:
        self.model.on("Fail now.").fails = True
        self.window.call("send", "eng", "Fail now.")
        until("the error", lambda: "last turn failed" in self.window.status().get("problem", ""))


def settings() -> dict[Path, str]:
    folders = (Path.home(), Path.home() / "project/eng")
    paths = (path for folder in folders for pattern in SETTINGS for path in folder.glob(pattern))
    return {path: path.read_text() for path in paths}


def main(kind: str) -> None:
    root, views = Path.home() / "project", VIEWS[kind]
    subprocess.run(["git", "init", "--quiet", root / "eng"], check=True)
    with ScriptedModel() as model, Window(root, AGENTS[kind](model.url, root / "eng")) as window:
        check = Check(window, model)
        check.expect(check.send())
        check.shift_enter()
        commands = [name for name in check.list_commands() if name[1:] not in views.skipped.split()]
        print(f"{kind} offers", *commands)
        assert "/model" in commands, commands
        commands += views.subcommands
        for cols, rows in SIZES:
            window.resize(cols, rows)
            # Claude Code stays on the alternate screen once its list of sessions has been opened.
            check.restart()
            check.whole_answer(cols)
            tried = dict.fromkeys(commands) | views.keys
            held = [name for name, keys in tried.items() if check.holds(name, keys)]
            print(f"{kind} at {cols} columns: {len(held)} of {len(tried)} held a message:", *held)
            assert "/model" in held, "the agent has been left where its menus do not open"
            # A command that opens nothing need not be tried at the other widths.
            commands = [name for name in commands if name in held]
        check.failed_turn()
        assert not check.failed, check.failed
        assert not (wrong := [sent for sent in check.sent if check.arrivals(sent) != 1]), wrong


if __name__ == "__main__":
    main(*sys.argv[1:])
