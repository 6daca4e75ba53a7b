"""What a process holds, from /proc."""

import os
from contextlib import suppress
from pathlib import Path

from mcp_client import Child

from .sandbox import KIB, MIB


def _status(child: Child, field: str) -> int:
    assert child.poll() is None, f"{child.args!s} exited with {child.returncode}"
    return int(Path(f"/proc/{child.pid}/status").read_text().split(f"\n{field}:")[1].split()[0])


def memory(child: Child) -> int:
    """Resident bytes that no file backs, which leaves out the program's own code."""
    return _status(child, "RssAnon") * KIB


def peak(child: Child, most: int) -> str:
    """The peak resident memory, as text. It must be under `most`."""
    found = _status(child, "VmHWM") * KIB
    assert found < most, f"{child.args!s} peaked at {mib(found)}, which is over {mib(most)}"
    return mib(found)


def threads(child: Child) -> int:
    return _status(child, "Threads")


def descriptors(child: Child) -> int:
    return len(os.listdir(f"/proc/{child.pid}/fd"))


def children(child: Child) -> int:
    """Zombies count too."""
    count = 0
    for task in Path(f"/proc/{child.pid}/task").iterdir():
        with suppress(FileNotFoundError, ProcessLookupError):
            count += len((task / "children").read_text().split())
    return count


def processor_ticks(child: Child) -> int:
    fields = Path(f"/proc/{child.pid}/stat").read_text().rsplit(") ", 1)[1].split()
    return int(fields[11]) + int(fields[12])


def mib(size: float) -> str:
    return f"{size / MIB:.1f} MiB"
