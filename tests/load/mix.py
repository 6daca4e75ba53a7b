"""The soak's steady work. Each round leaves a product holding what it held before."""

from contextlib import closing

from mcp_client import Http, tool_call

from .products import ROOM, TOKEN, Buster7, Initech, Relay, Server, add_up, read, save, shell, tell
from .sandbox import Sandbox
from .viewer import Viewer
from .waiting import until

# More than a terminal keeps, so that from the start old lines leave as new ones come.
FILL_SCROLLBACK = "seq 300000"


def come_and_go(server: Server, number: int) -> Http:
    """Opens a session and abandons its stream, then gives a client with a new session."""
    with closing(Http(server.port, TOKEN)) as leaving:
        leaving.open_session()
        with leaving.raw(leaving.head("GET", "/mcp", 0)) as stream:
            assert b" 200 " in stream.recv(100)
        if number % 2:
            leaving.close_session()
    client = Http(server.port, TOKEN)
    client.open_session()
    return client


def fill_sessions(server: Server) -> None:
    """Abandons as many HTTP sessions as a server remembers."""
    with closing(server.http()) as client:
        for _ in range(4096):
            client.open_session()


class Terminals:
    def __init__(self, sandbox: Sandbox) -> None:
        self.b7 = Buster7(sandbox)
        self.agent, self.viewer = self.b7.stdio(), self.b7.viewer()
        self.processes = {"b7 serve": self.b7.child, "b7 mcp": self.agent.child}
        fill_sessions(self.b7)
        self.agent.call("new_session", name="kept")
        shell(self.agent, "kept", FILL_SCROLLBACK)
        self.viewer.send(type="watch", session="kept")

    def round(self, number: int) -> None:
        assert shell(self.agent, "kept", "seq 500").endswith("499\n500")
        add_up(self.agent, "kept", number)
        self.viewer.follow("kept", lambda screen: f"kept {number + 1}\n" in screen)
        name = f"s{number}"
        with closing(come_and_go(self.b7, number)) as client:
            client.call("new_session", name=name, cols=80 + number % 100)
            with closing(Viewer(self.b7.port, TOKEN)) as viewer:
                viewer.send(type="watch", session=name)
                with client.raw(client.post(tool_call("chat", timeout="1s", after=1 << 40))):
                    add_up(client, name, number)
                viewer.follow(name, lambda screen: f"{name} {number + 1}" in screen)
            assert client.json("chat", text=name)["messages"][0]["text"] == name
            assert self.agent.json("search_screen", session=name, pattern=name)["matches"]
            if number % 2:
                client.call("send_input", session=name, text="exit", wait="done")
            client.call("kill_sessions", sessions=[name])
            client.close_session()
        if number % 5 == 0:
            assert name in self.b7.sandbox.run("b7", "chat", "--limit", "1")


class Fleet:
    def __init__(self, sandbox: Sandbox) -> None:
        kept = f"{FILL_SCROLLBACK}; {Initech.LISTENER}"
        self.fleet = Initech(sandbox, {"kept": kept, "restarted": Initech.LISTENER})
        self.processes = {"initech serve": self.fleet.child}
        fill_sessions(self.fleet)

    def round(self, number: int) -> None:
        with closing(come_and_go(self.fleet, number)) as client:
            sent, timed = f"sent-{number}", f"timed-{number}"
            tell(client, "kept", sent)
            client.call("initech_at", agent="kept", message=timed, delay="10ms")
            client.call("initech_add", role="added")
            tell(client, "added", sent)
            until(timed, lambda: timed in client.call("initech_peek", agent="kept").split())
            until(sent, lambda: self.fleet.inbox("kept")[2 * number :] == [sent, timed])
            client.call("initech_remove", agent="added")
            if number % 5 == 0:
                self.fleet.sandbox.run("initech", "restart", "restarted")
            assert [agent["alive"] for agent in client.json("initech_status")] == [True, True]
            client.close_session()


class Rooms:
    FILES = 20

    def __init__(self, sandbox: Sandbox) -> None:
        self.relay = Relay(sandbox)
        self.fill_caches()
        self.writer, self.reader = self.relay.agent("writer"), self.relay.agent("reader")
        self.relay.pair("visitor")
        self.processes = {
            "terebyte relay": self.relay.child,
            "terebyte mcp, writing": self.writer.child,
            "terebyte mcp, reading": self.reader.child,
        }

    def fill_caches(self) -> None:
        """The relay keeps up to 32 MiB of its database in memory, and small files are rows."""
        for number in range(1600):
            self.relay.sandbox.write(f"filling/{number}", bytes(27_000))
        self.relay.member("create", "Filling")
        self.relay.member("put", "Filling", "filling")

    def round(self, number: int) -> None:
        path = f"notes/{number % self.FILES}.txt"
        text = f"round {number:06}\n" * (1500 if number % 3 else 5)
        self.writer.call("claim_open", path=path)
        save(self.writer, "files_write", path=path, text=text)
        self.writer.call("claim_release", path=path)
        self.writer.call("board_post", text=f"note {number}.")
        reply = self.reader.call("files_read", path=path)
        assert reply.startswith(text) and f"note {number}." in reply, reply[-500:]
        if number % 10 == 0:
            visitor = self.relay.connect("visitor")
            assert read(visitor, path) == text
            visitor.finish()
            self.relay.put("large", text * 100)
            assert self.relay.member("get", ROOM, "large") == text * 100
        if number % 100 == 50:
            self.relay.pair(f"guest{number}")
            self.relay.member("revoke", f"guest{number}", "--room", ROOM)
