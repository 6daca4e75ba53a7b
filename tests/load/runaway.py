"""Programs that print without end, beside one that is still served."""

import time
from collections.abc import Iterator
from itertools import count

from . import usage
from .products import Buster7, Initech, add_up, shell, tell
from .runner import Check
from .sandbox import MIB, Sandbox
from .waiting import Times, until

SECONDS = 10
MEMORY = 128 * MIB
FLOODS = {
    "lines": "yes $(printf %0100d 0)",
    "one-line": "tr '\\0' x </dev/zero",
    "colours": "yes \"$(printf '\\e[31mx\\e[32my%.0s' {1..50})\"",
    "noise": "cat /dev/urandom",
}


def for_a_while() -> Iterator[int]:
    ends = time.monotonic() + SECONDS
    for number in count():
        yield number
        if time.monotonic() > ends:
            return
        time.sleep(0.02)


def runaway_sessions(sandbox: Sandbox) -> str:
    b7, times = Buster7(sandbox), Times()
    client = b7.stdio()
    client.call("new_session", name="other")
    for name, flood in FLOODS.items():
        client.call("new_session", name=name, command=flood)
    for number in for_a_while():
        with times.one():
            add_up(client, "other", number)
        name = list(FLOODS)[number % len(FLOODS)]
        assert len(client.call("read_screen", session=name, lines=1000).encode()) <= 32_000
    oldest = client.call("read_screen", session="lines", from_line=1, lines=1)
    assert "have left the scrollback" in oldest, oldest
    for name in FLOODS:
        stopped = client.json("send_input", session=name, keys=["C-c"], wait="done")
        assert (stopped["status"], stopped["exit_code"]) == ("exited", 130), f"{stopped!s:.200}"
    return f"{times}; the daemon peaked at {usage.peak(b7.child, MEMORY)}"


def runaway_agents(sandbox: Sandbox) -> str:
    fleet, times, sent = Initech(sandbox, FLOODS | {"other": Initech.LISTENER}), Times(), []
    client = fleet.http()
    for number in for_a_while():
        sent.append(f"message {number}")
        with times.one():
            tell(client, "other", sent[-1])
        patrol = client.json("initech_patrol", lines=1000)
        assert len(patrol) == 5 and len("".join(patrol.values()).encode()) <= 41_000
    until("the messages", lambda: fleet.inbox("other") == sent)
    for name in FLOODS:
        assert client.call("initech_stop", agent=name) == f"Stopped {name}."
    return f"{times}; initech peaked at {usage.peak(fleet.child, MEMORY)}"


def runaway_on_the_largest_screen(sandbox: Sandbox) -> str:
    """Both of its screens are filled with combining marks, and then it is made narrowest."""
    b7 = Buster7(sandbox)
    client, viewer = b7.stdio(), b7.viewer()
    client.call("new_session", name="large", cols=1000, rows=500)
    marks = "yes \"$(printf 'x\\314\\201\\e[7b%.0s' {1..1000})\" | head -n 600"
    shell(client, "large", f"{marks}; printf '\\e[?1049h'; {marks}; printf '\\e[?1049l'")
    shell(client, "large", "printf '%01000d\\n' {1..500}")
    viewer.send(type="watch", session="large")
    viewer.follow("large", lambda screen: "0500" in screen)
    client.call("resize", session="large", cols=2, rows=500)
    found = client.json("search_screen", session="large", pattern="^0{997}250$", regex=True)
    assert len(found["matches"]) == 1, found
    return f"the daemon peaked at {usage.peak(b7.child, MEMORY)}"


CHECKS: list[Check] = [runaway_sessions, runaway_agents, runaway_on_the_largest_screen]
