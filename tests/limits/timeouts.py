"""Limits on time. Most are waited out together, which takes ten minutes."""

import fcntl
import os
import signal
import time
from collections.abc import Callable
from pathlib import Path

from load import usage
from load.products import Buster7, Initech, Relay, add_up, shell
from load.sandbox import MIB, Sandbox
from load.waiting import at_once, start, until
from mcp_client import TIMEOUT_SECONDS, read_line, request

from .buster7 import repository
from .checks import check, says
from .relay import idle_poll, lost_races, slow_search

# How late a timeout may fire on a busy machine.
SLACK = 15


@check
def timeouts(sandbox: Sandbox) -> str:
    waits: list[tuple[int, Callable[[Sandbox], None]]] = [
        (30, headers),
        (60, body),
        (50, long_wait),
        (60, deaf_viewer),
        (20, bodies_at_the_relay),
        (20, stop),
        (30, start_on_demand),
        (60, down),
        (25, idle_poll),
        (50, slow_search),
        (120, lost_races),
        (600, endless_checkout),
    ]

    def wait_out(wait: tuple[int, Callable[[Sandbox], None]], own: Sandbox) -> str:
        (seconds, work), began = wait, time.monotonic()
        work(own)
        taken = time.monotonic() - began
        assert seconds <= taken < seconds + SLACK, f"{work.__name__} took {taken:.1f} s"
        return f"{work.__name__} {taken:.0f} s"

    placed = [(wait, sandbox.enter_context(Sandbox())) for wait in waits]
    return ", ".join(at_once(lambda each: wait_out(*each), placed))


def headers(sandbox: Sandbox) -> None:
    client = Buster7(sandbox).http()
    with client.raw(b"POST /mcp HTTP/1.1\r\n") as connection:
        assert b" 200 " not in connection.makefile("rb").read()
    client.call("status")


def body(sandbox: Sandbox) -> None:
    client = Buster7(sandbox).http()
    with client.raw(client.post(request("ping", {}))[:-1]) as connection:
        says(connection.makefile().read(), " 408 ", "over a minute")
    client.call("status")


def long_wait(sandbox: Sandbox) -> None:
    assert Buster7(sandbox).stdio().json("chat", after=0, timeout="1h")["messages"] == []


def deaf_viewer(sandbox: Sandbox) -> None:
    b7 = Buster7(sandbox)
    client = b7.stdio()
    client.call("new_session", name="t", cols=1000, rows=500)
    shell(client, "t", "printf '%01000d\\n' {1..500}")
    viewer = b7.viewer()
    # Each brings a frame of 500 KB, and together they fill its socket.
    for _ in range(40):
        viewer.send(type="watch", session="t")
        time.sleep(0.1)
    held = usage.descriptors(b7.child)
    client.finish()
    until("the viewer to be dropped", lambda: usage.descriptors(b7.child) <= held - 2)
    add_up(b7.http(), "t", 1)


def bodies_at_the_relay(sandbox: Sandbox) -> None:
    """Twelve stalled bodies fill the buffers, so a thirteenth first waits for their timeout."""
    relay = Relay(sandbox)
    client = relay.http()
    client.headers["terebyte-signature"] = "00"
    head = client.head("PUT", f"/v1/rooms/{'0' * 64}/blobs/{'0' * 64}", 4 * MIB)
    connections = [sandbox.enter_context(client.raw(head)) for _ in range(13)]
    relay.put("small.txt", "It needs no turn.")
    for connection in connections:
        says(connection.recv(1000), "came too slowly")


def stop(sandbox: Sandbox) -> None:
    daemon = Buster7(sandbox).child
    os.kill(daemon.pid, signal.SIGSTOP)
    read_line(sandbox.spawn("b7", "stop"))
    assert daemon.wait(TIMEOUT_SECONDS) == -signal.SIGKILL


def start_on_demand(sandbox: Sandbox) -> None:
    """Holds the lock without a socket, which looks like a daemon that is starting."""
    lock = sandbox.write(".buster7/daemon.lock", "")
    lock.parent.chmod(0o700)
    with lock.open() as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        says(sandbox.refused("b7", "chat", "Hello."), "within 30s", "daemon.log")
    sandbox.callback(sandbox.run, "b7", "stop")
    sandbox.run("b7", "chat", "Hello.")


def down(sandbox: Sandbox) -> None:
    """initech is frozen while it waits for an agent that was told to end."""
    script = "trap 'touch ../told' HUP TERM; touch ../ready; while :; do sleep 9 & wait; done"
    fleet = Initech(sandbox, {"eng1": script}).child
    until("the agent", (sandbox.home / "ready").exists)
    refusal = start(sandbox.refused, "initech", "down")
    until("the agent to be told", (sandbox.home / "told").exists)
    fleet.send_signal(signal.SIGSTOP)
    says(refusal.result(), "still runs")
    fleet.send_signal(signal.SIGCONT)
    assert fleet.wait(TIMEOUT_SECONDS) == 0


def endless_checkout(sandbox: Sandbox) -> None:
    repository(sandbox, "echo $$ >~/filter; exec sleep 999")
    client = Buster7(sandbox).stdio()
    client.call("add_project", path="shop")
    refusal = client.refused("new_worktree", project="shop", branch="fix")
    says(refusal, "git_failed", "stopped after 600 s")
    checkout = Path("/proc", (sandbox.home / "filter").read_text().strip(), "cwd")
    until("the filter to end", lambda: not checkout.exists())
    assert len(client.json("list_workspaces")["workspaces"]) == 1


@check
def slow_git(sandbox: Sandbox) -> None:
    """Two git commands time out, which uses up the page's time after the first project."""
    sandbox.write("bin/git", "#!/bin/sh\nexec sleep 99\n").chmod(0o755)
    sandbox.env["PATH"] = f"{sandbox.home}/bin:{sandbox.env['PATH']}"
    client = Buster7(sandbox).stdio()
    for name in "ab":
        sandbox.write(f"{name}/.git/HEAD", "")
        client.call("add_project", path=name)
    page = client.json("list_workspaces")
    assert page["next_offset"] == 1, page
    says(page["workspaces"][0]["problem"], "stopped after 15 s")
