"""A temporary home, and the processes started in it, each under a cap on memory."""

import os
import shutil
import subprocess
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from mcp_client import TIMEOUT_SECONDS, Child

KIB, MIB = 1 << 10, 1 << 20
MEMORY_CAP = 256 * MIB
# The cap also counts what a terminal or a thread reserves and never touches, such as its stack.
RESERVE = 5 * MIB
# The soft limit that most Linux systems give.
OPEN_FILES = 1024


class Sandbox(ExitStack[None]):
    def __init__(self) -> None:
        super().__init__()
        self.home = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="load-")))
        self.env = {
            "HOME": str(self.home),
            "PATH": f"{os.environ['BIN_DIR']}:{os.environ['PATH']}",
            "LANG": "C.UTF-8",
            "TERM": "xterm-256color",
            "SHELL": shutil.which("bash") or "bash",
            "B7_LISTEN": "127.0.0.1:0",
            "SPECSMITH_LOG": "warn",
            # The same on any machine, since stacks count against the cap.
            "TOKIO_WORKER_THREADS": "2",
        }
        self.write(".bashrc", "PS1='$ '\n")
        self.write(".hushlogin", "")

    def write(self, name: str, contents: str | bytes) -> Path:
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return path

    def sparse(self, name: str, size: int) -> None:
        os.truncate(self.write(name, ""), size)

    def spawn(
        self, *words: str, memory: int = MEMORY_CAP, env: dict[str, str] | None = None, **io: Any
    ) -> Child:
        """Starts a program with piped input and output. It ends with the sandbox at the latest."""
        io = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE} | io
        child = subprocess.Popen(
            capped(memory, *words), cwd=self.home, env=self.env | (env or {}), **io
        )
        self.callback(end, child)
        return child

    def run(self, *words: str, env: dict[str, str] | None = None, stdin: bytes = b"") -> str:
        """What a command prints. It must succeed."""
        code, stdout, stderr = self._finish(words, env, stdin)
        assert code == 0, f"{words} exited with {code}: {stderr}"
        return stdout

    def refused(self, *words: str, env: dict[str, str] | None = None, stdin: bytes = b"") -> str:
        """What a command prints. It must fail, and not by a panic or a signal."""
        code, stdout, stderr = self._finish(words, env, stdin)
        assert code in (1, 2), f"{words!s:.200} exited with {code}: {stdout:.500}{stderr:.500}"
        return stdout + stderr

    def _finish(
        self, words: tuple[str, ...], env: dict[str, str] | None, stdin: bytes
    ) -> tuple[int, str, str]:
        child = self.spawn(*words, env=env, stderr=subprocess.PIPE)
        stdout, stderr = child.communicate(stdin, TIMEOUT_SECONDS)
        return child.returncode, stdout.decode(), stderr.decode()


def capped(memory: int, *words: str) -> list[str]:
    return ["prlimit", f"--data={memory}", f"--nofile={OPEN_FILES}:", "--core=0", *words]


def end(child: Child) -> None:
    child.terminate()
    try:
        child.wait(30)
    finally:
        child.kill()
        for pipe in (child.stdin, child.stdout):
            # Closing the buffer would wait for a thread that is still writing.
            if pipe and not pipe.closed:
                getattr(pipe, "raw", pipe).close()
