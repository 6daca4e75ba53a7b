"""An interactive shell in a terminal, into which text is pasted."""

import fcntl
import os
import pty
import re
import select
import signal
import struct
import termios
import time
from pathlib import Path

ARGUMENTS = {"bash": ["--norc", "-i"], "zsh": ["-f", "-i"]}
TIMEOUT_SECONDS = 90


class Shell:
    def __init__(self, name: str, folder: Path, variables: dict[str, str]) -> None:
        self.pid, self.terminal = pty.fork()
        if self.pid == 0:
            os.chdir(folder)
            os.execvpe(name, [name, *ARGUMENTS[name]], variables)
        fcntl.ioctl(self.terminal, termios.TIOCSWINSZ, struct.pack("HHHH", 50, 160, 0, 0))
        # The quotes keep the echo of this line from matching the marks that it sets up.
        setup = "PS1='<<pro''mpt>>'; trap 'echo \"<<fai\"\"led>>\"' ERR\r"
        os.write(self.terminal, setup.encode())
        self.read_until("<<prompt>>")

    def paste(self, block: str, still_running: str | None, answers: dict[str, str]) -> None:
        """Waits for the prompt or, if the block does not end, for what it then shows."""
        os.write(self.terminal, f"\x1b[200~{block}\x1b[201~\r".encode())
        # A shell turns bracketed paste off when it starts to run a line.
        last = still_running or "<<prompt>>"
        printed = self.read_until(rf"(?s)\x1b\[\?2004l.*(<<failed>>|{last})", answers)
        assert "<<failed>>" not in printed, f"A command failed:\n{printed}"

    def read_until(self, pattern: str, answers: dict[str, str] | None = None) -> str:
        printed, deadline = "", time.monotonic() + TIMEOUT_SECONDS
        while not re.search(pattern, printed):
            is_ready = select.select([self.terminal], [], [], max(0, deadline - time.monotonic()))
            assert is_ready[0], f"{pattern!r} never came:\n{printed}"
            printed += os.read(self.terminal, 1 << 16).decode(errors="replace")
            asked = [text for asks, text in (answers or {}).items() if re.search(asks, printed)]
            os.write(self.terminal, "".join(asked[:1]).encode())
        return printed

    def close(self) -> None:
        os.kill(self.pid, signal.SIGHUP)
        os.close(self.terminal)
        os.waitpid(self.pid, 0)
