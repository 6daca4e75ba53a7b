"""Agents whose relay is slow, busy or full of polls."""

import threading
import time
from queue import SimpleQueue

from load.products import ROOM, Relay, save
from load.sandbox import KIB, Sandbox
from load.waiting import start, until
from mcp_client import TIMEOUT_SECONDS

from .checks import check, says
from .proxy import Call, agent_behind


def polls_of_an_agent(relay: Relay) -> SimpleQueue[Call]:
    polls = SimpleQueue[Call]()

    def note(call: Call) -> None:
        if "/log?" in call.path and not call.path.endswith("wait=0"):
            polls.put(call)

    agent_behind(relay, "Ada", note).call("rooms_list")
    return polls


@check
def many_polls(sandbox: Sandbox) -> None:
    """Repeats an agent's poll. The relay has no token, so one door may hold all the polls."""
    relay = Relay(sandbox, has_token=False)
    poll = polls_of_an_agent(relay).get(timeout=TIMEOUT_SECONDS)
    held = [start(poll.send, relay) for _ in range(319)]
    until("320 polls", lambda: "polls_waiting 320" in relay.http().fetch("GET", "/metrics").text)
    says(poll.send(relay), "(429, ", "rate_limited")
    relay.put("a.txt", "It wakes them all.")
    assert {each.result()[0] for each in held} == {200}


def idle_poll(sandbox: Sandbox) -> None:
    """A failure would change the next poll's `wait`, and a new entry its `from`."""
    polls = polls_of_an_agent(Relay(sandbox))
    assert polls.get(timeout=TIMEOUT_SECONDS).path == polls.get(timeout=TIMEOUT_SECONDS).path


def slow_search(sandbox: Sandbox) -> None:
    """Each request brings three files and takes 6 s, so time runs out before the last ones."""

    def delay(call: Call) -> None:
        time.sleep(6 if call.path.endswith("/bundle") else 0)

    relay = Relay(sandbox)
    for number in range(36):
        sandbox.write(f"texts/{number:02}", "needle\n" + "x" * 1000 * KIB)
    relay.member("put", ROOM, "texts")
    agent = agent_behind(relay, "Ada", delay)
    says(agent.call("files_search", pattern="needle"), "17:1: needle", "time ran out")
    says(agent.call("rooms_list"), "36 files")


def lost_races(sandbox: Sandbox) -> None:
    relay, racing = Relay(sandbox), threading.Event()
    rival = relay.agent("Bob")

    def cut_in(call: Call) -> None:
        if racing.is_set() and call.method == "POST" and call.path.endswith("/log"):
            rival.call("board_post", text="Me first.")

    agent = agent_behind(relay, "Ada", cut_in)
    racing.set()
    says(agent.refused("files_write", path="a.txt", text="Late."), "kept changing the room first")
    racing.clear()
    assert "a.txt" not in relay.member("activity", ROOM)
    save(agent, "files_write", path="a.txt", text="Alone.")
