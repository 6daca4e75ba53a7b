"""Many sessions, and many clients at once. Every answer is checked."""

import os
from typing import Any

from mcp_client import Client, Http, Stdio

from . import usage
from .products import ROOM, Buster7, Initech, Relay, Server, add_up, read, save, shell, tell
from .runner import Check
from .sandbox import MIB, Sandbox
from .waiting import Times, at_once, until

SESSIONS = 200
CLIENTS = 100


def all_sessions(client: Client) -> list[Any]:
    page = client.json("list_sessions")
    sessions = list(page["sessions"])
    while "next_offset" in page:
        page = client.json("list_sessions", offset=page["next_offset"])
        sessions += page["sessions"]
    return sessions


def connected(server: Server, count: int) -> list[tuple[int, Http]]:
    """Clients whose connections are all open. Every other one has a session."""
    clients = [(number, server.http()) for number in range(count)]
    for number, client in clients:
        client.connection.connect()
        if number % 2:
            client.open_session()
    return clients


def sessions_200(sandbox: Sandbox) -> str:
    # One for each terminal, and at worst one for each call that waits on the disk.
    b7, times = Buster7(sandbox, threads=2 * SESSIONS), Times()
    descriptors = usage.descriptors(b7.child)

    def work(numbered: tuple[int, Http]) -> None:
        number, client = numbered
        client.call("new_session", name=f"s{number}")
        shell(client, f"s{number}", f"seq -f 'line %g of {number}' 1000")

    clients = connected(b7, SESSIONS)
    at_once(work, clients)

    def check(numbered: tuple[int, Http]) -> None:
        number, client = numbered
        client.close()
        for turn in range(5):
            with times.one():
                add_up(client, f"s{number}", turn)
        client.close()

    at_once(check, clients)
    agent = b7.stdio()
    listed = {session["name"]: session for session in all_sessions(agent)}
    states = {name: session["state"] for name, session in listed.items()}
    assert states == {f"s{number}": "idle" for number in range(SESSIONS)}, states
    for number in (0, SESSIONS - 1):
        found = agent.json("search_screen", pattern=f"^line 500 of {number}$", regex=True)
        assert [match["session"] for match in found["matches"]] == [listed[f"s{number}"]["id"]]
    peak = usage.peak(b7.child, 256 * MIB)

    assert len(agent.json("kill_sessions", sessions=list(listed))["killed"]) == SESSIONS
    agent.finish()
    assert usage.children(b7.child) == 0
    # The first call opens the database.
    until("descriptors to be closed", lambda: usage.descriptors(b7.child) <= descriptors + 3)
    return f"{times}; the daemon peaked at {peak}"


def clients_of_buster7(sandbox: Sandbox) -> str:
    b7, times, turns = Buster7(sandbox, threads=50), Times(), 10
    owner = b7.stdio()
    for number in range(10):
        owner.call("new_session", name=f"s{number}")

    def work(numbered: tuple[int, Http]) -> None:
        number, client = numbered
        for turn in range(turns):
            with times.one():
                add_up(client, f"s{number % 10}", number * turns + turn)
            with times.one():
                posted = client.json("chat", text=f"{number}.{turn}")["messages"]
            assert posted[0]["text"] == f"{number}.{turn}", posted

    at_once(work, connected(b7, CLIENTS))
    chat: list[Any] = []
    while page := owner.json("chat", after=chat[-1]["id"] if chat else 0, limit=1000)["messages"]:
        chat += page
    assert_in_order([message["text"] for message in chat], range(CLIENTS), turns)
    return f"{times}; the daemon peaked at {usage.peak(b7.child, 128 * MIB)}"


def clients_of_initech(sandbox: Sandbox) -> str:
    names, times, turns = [f"eng{number}" for number in range(10)], Times(), 5
    fleet = Initech(sandbox, dict.fromkeys(names, Initech.LISTENER), threads=50)

    def work(numbered: tuple[int, Http]) -> None:
        number, client = numbered
        name = names[number % 10]
        for turn in range(turns):
            with times.one():
                tell(client, name, f"{number}.{turn}")
            with times.one():
                status = client.json("initech_status")
            assert [agent["name"] for agent in status if agent["alive"]] == names, status
        last = f"{number}.{turns - 1}"
        until(last, lambda: last in client.call("initech_peek", agent=name, lines=200).split())

    at_once(work, connected(fleet, CLIENTS))
    until("every message", lambda: sum(len(fleet.inbox(name)) for name in names) >= CLIENTS * turns)
    for first, name in enumerate(names):
        assert_in_order(fleet.inbox(name), range(first, CLIENTS, 10), turns)
    return f"{times}; initech peaked at {usage.peak(fleet.child, 128 * MIB)}"


def assert_in_order(messages: list[str], senders: range, turns: int) -> None:
    """Each sender's messages are there once, in the order sent, and nothing else is."""
    by_sender = sorted(messages, key=lambda message: int(message.split(".")[0]))
    assert by_sender == [f"{sender}.{turn}" for sender in senders for turn in range(turns)]


def clients_of_the_relay(sandbox: Sandbox) -> str:
    relay, times = Relay(sandbox), Times()
    relay.put("shared.txt", "END\n")
    agents = [(number, relay.agent(f"a{number}")) for number in range(CLIENTS)]
    # At the same priority, the clients would leave the relay 1% of the processors.
    for _, agent in agents:
        for thread in os.listdir(f"/proc/{agent.child.pid}/task"):
            os.setpriority(os.PRIO_PROCESS, int(thread), 12)

    def own_text(number: int) -> str:
        return f"agent {number}\n" * 1000

    def write(numbered: tuple[int, Stdio]) -> None:
        number, agent = numbered
        with times.one():
            save(agent, "files_write", path=f"own/{number}.txt", text=own_text(number))
        with times.one():
            save(agent, "files_edit", path="shared.txt", old_text="END", new_text=f"{number}\nEND")

    def check(numbered: tuple[int, Stdio]) -> None:
        number, agent = numbered
        other = (number + 1) % CLIENTS
        assert read(agent, f"own/{other}.txt") == own_text(other)
        assert read(agent, "shared.txt") == shared

    at_once(write, agents)
    shared = relay.member("get", ROOM, "shared.txt")
    assert sorted(map(int, shared.split()[:-1])) == list(range(CLIENTS)), shared
    at_once(check, agents)
    return f"saves: {times}; the relay peaked at {usage.peak(relay.child, 128 * MIB)}"


CHECKS: list[Check] = [sessions_200, clients_of_buster7, clients_of_initech, clients_of_the_relay]
