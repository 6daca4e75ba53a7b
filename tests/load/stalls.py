"""Readers that stop reading. They cost bounded memory, delay nobody, and can go on later."""

import base64
import fcntl
import os
import struct
import termios
import zlib
from collections.abc import Callable
from typing import Any

from mcp_client import Client, Stdio, encode, text_of, tool_call

from . import usage
from .products import ROOM, Buster7, Initech, Relay, Server, add_up, read, save, shell, tell
from .runner import Check
from .sandbox import MIB, Sandbox
from .waiting import Times, start, until, until_idle

STALLED = 30
FULL_SCREEN = "printf '%0200d\\n' {1..150}"
# Its frames are large, and it goes on until a key is pressed.
ANIMATION = "until read -rsn1 -t0.02; do printf '\\e[3%dm%0190d\\n' $((++n % 8)) $n; done"


def with_full_screen(sandbox: Sandbox) -> tuple[Buster7, Stdio]:
    """A daemon with the sessions `full`, whose screen fills a reply, and `other`."""
    b7 = Buster7(sandbox, threads=50)
    client = b7.stdio()
    client.call("new_session", name="other")
    client.call("new_session", name="full", cols=200, rows=150)
    shell(client, "full", FULL_SCREEN)
    return b7, client


def serve_another(client: Client) -> Times:
    times = Times()
    for number in range(200):
        with times.one():
            add_up(client, "other", number)
    return times


def stall(client: Stdio, calls: list[Any]) -> Callable[[Callable[[Any], bool]], str]:
    """Sends calls and reads nothing. Returns a function that checks the replies and peak memory."""
    sending = start(client.send, *map(encode, calls))
    until_idle(client.child)

    def resume(is_right: Callable[[Any], bool]) -> str:
        unanswered = {call["id"] for call in calls}
        while unanswered:
            response = client.receive()
            assert is_right(response), f"{response!s:.500}"
            unanswered.remove(response["id"])
        sending.result()
        return usage.peak(client.child, 160 * MIB)

    return resume


def stalled_stdio_of_buster7(sandbox: Sandbox) -> str:
    b7, other = with_full_screen(sandbox)
    screen = other.call("read_screen", session="full")
    calls = [tool_call("read_screen", session="full") for _ in range(6000)]
    resume = stall(b7.stdio(), calls)
    times = serve_another(other)
    peak = resume(lambda response: text_of(response) == screen)
    return f"{usage.mib(len(screen) * len(calls))} asked for; b7 mcp peaked at {peak}; {times}"


def noisy_png(side: int) -> bytes:
    """A square picture of random colours, which does not compress."""

    def chunk(kind: bytes, body: bytes) -> bytes:
        checksum = zlib.crc32(kind + body)
        return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", checksum)

    header = chunk(b"IHDR", struct.pack(">2I5B", side, side, 8, 2, 0, 0, 0))
    rows = b"".join(b"\0" + os.urandom(3 * side) for _ in range(side))
    return b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b"")


def stalled_stdio_of_terebyte(sandbox: Sandbox) -> str:
    relay, picture = Relay(sandbox), noisy_png(800)
    relay.put("a.png", picture)
    sent = base64.b64encode(picture).decode()
    calls = [tool_call("files_read", path="a.png") for _ in range(70)]
    resume = stall(relay.agent("stalled"), calls)
    times = serve_another_agent(relay)
    peak = resume(lambda response: response["result"]["content"][1]["data"] == sent)
    return f"{usage.mib(len(sent) * len(calls))} asked for; terebyte mcp peaked at {peak}; {times}"


def serve_another_agent(relay: Relay) -> Times:
    agent, times = relay.agent("other"), Times()
    for number in range(50):
        with times.one():
            save(agent, "files_write", path="note.txt", text=f"{number}\n")
        assert read(agent, "note.txt") == f"{number}\n"
    return times


def stall_http(server: Server, large: Any, waiting: Any) -> None:
    """Leaves large replies, progress and sessions' streams unread, and requests half sent."""
    waiting["params"]["_meta"] = {"progressToken": 1}
    for _ in range(STALLED):
        plain, in_session = server.http(), server.http()
        in_session.open_session()
        requests = [plain.post(large) * 200, plain.post(waiting), plain.post(large)[:-9]]
        for sent in [*requests, in_session.head("GET", "/mcp", 0)]:
            server.sandbox.enter_context(plain.raw(sent))
    until_idle(server.child)


def stalled_http_of_buster7(sandbox: Sandbox) -> str:
    b7, _ = with_full_screen(sandbox)
    waiting = tool_call("search_screen", pattern="never", timeout="50s", session="full")
    stall_http(b7, tool_call("read_screen", session="full"), waiting)
    return f"{serve_another(b7.http())}; the daemon peaked at {usage.peak(b7.child, 64 * MIB)}"


def stalled_http_of_initech(sandbox: Sandbox) -> str:
    agents = {"full": f"{FULL_SCREEN}; exec cat", "other": Initech.LISTENER}
    fleet, times = Initech(sandbox, agents, threads=50), Times()
    client = fleet.http()
    until("the screen to fill", lambda: "0150" in client.call("initech_peek", agent="full"))
    large = tool_call("initech_peek", agent="full", lines=150)
    stall_http(fleet, large, tool_call("initech_status", wait_for=["full"]))
    client, messages = fleet.http(), [f"message {number}" for number in range(50)]
    for message in messages:
        with times.one():
            tell(client, "other", message)
    until("the messages", lambda: fleet.inbox("other") == messages)
    return f"{times}; initech peaked at {usage.peak(fleet.child, 64 * MIB)}"


def stalled_downloads_from_the_relay(sandbox: Sandbox) -> str:
    relay, contents = Relay(sandbox), os.urandom(24 * MIB)
    relay.put("large", contents)
    readers = [sandbox.spawn("terebyte", "member", "get", ROOM, "large") for _ in range(8)]
    for reader in readers:
        assert reader.stdout and reader.stdout.read(1) == contents[:1]
    times = serve_another_agent(relay)
    for reader in readers:
        assert reader.stdout and reader.stdout.read() == contents[1:] and reader.wait() == 0
    return f"{times}; the relay peaked at {usage.peak(relay.child, 128 * MIB)}"


def stalled_viewers(sandbox: Sandbox) -> str:
    b7, client = with_full_screen(sandbox)
    watching, *stalled = [b7.viewer() for _ in range(1 + STALLED)]
    client.call("send_input", session="full", text=ANIMATION, wait="none")
    # Half never acknowledge a frame. The rest ask for frames until their sockets are full.
    for viewer in [watching, *stalled]:
        viewer.send(type="watch", session="full")
    for _ in range(400):
        for viewer in stalled[::2]:
            viewer.send(type="ack", session="full")
        watching.follow("full", bool)
    times = serve_another(client)
    client.call("send_input", session="full", keys=["q"], wait="done")
    add_up(client, "full", 41)
    for viewer in [watching, *stalled[:2]]:
        viewer.follow("full", lambda screen: "full 42" in screen)
    return f"{times}; the daemon peaked at {usage.peak(b7.child, 64 * MIB)}"


def stalled_attach(sandbox: Sandbox) -> str:
    b7, client = with_full_screen(sandbox)
    window, terminal = os.openpty()
    fcntl.ioctl(window, termios.TIOCSWINSZ, struct.pack("4H", 151, 200, 0, 0))
    ends: dict[str, Any] = dict.fromkeys(["stdin", "stdout", "stderr"], terminal)
    attach = sandbox.spawn("setsid", "--ctty", "b7", "attach", "full", **ends)
    sandbox.callback(os.close, window)
    os.close(terminal)

    def draw_until(text: bytes) -> None:
        drawn = b""
        while text not in drawn:
            drawn = drawn[-100:] + os.read(window, 1 << 16)

    draw_until(b"0150")
    client.call("send_input", session="full", text=ANIMATION, wait="none")
    until_idle(attach)
    times = serve_another(client)
    client.call("send_input", session="full", keys=["q"], wait="done")
    assert shell(client, "full", "seq 200000").endswith("\n200000")
    shell(client, "full", "clear; echo at-last | tr a-z A-Z")
    draw_until(b"AT-LAST")
    peaks = usage.peak(attach, 32 * MIB), usage.peak(b7.child, 64 * MIB)
    return "{}; b7 attach peaked at {}, the daemon at {}".format(times, *peaks)


CHECKS: list[Check] = [
    stalled_stdio_of_buster7,
    stalled_stdio_of_terebyte,
    stalled_http_of_buster7,
    stalled_http_of_initech,
    stalled_downloads_from_the_relay,
    stalled_viewers,
    stalled_attach,
]
