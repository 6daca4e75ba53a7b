"""Each product's server, started in a sandbox."""

import json
import re
import socket
from collections.abc import Mapping
from contextlib import closing
from typing import Any

from mcp_client import TIMEOUT_SECONDS, Child, Client, Http, Stdio, read_line

from .sandbox import MEMORY_CAP, RESERVE, Sandbox
from .viewer import Viewer

TOKEN = "open-sesame"
ROOM = "Plans"


class Server:
    def __init__(self, sandbox: Sandbox, child: Child, port: int | None = None) -> None:
        self.sandbox, self.child = sandbox, child
        banner = read_line(child)
        self.port = port or int(re.findall(r"127\.0\.0\.1:(\d+)", banner)[0])

    def http(self) -> Http:
        return self.sandbox.enter_context(closing(Http(self.port, TOKEN)))


class Buster7(Server):
    def __init__(self, sandbox: Sandbox, threads: int = 0) -> None:
        memory = MEMORY_CAP + threads * RESERVE
        super().__init__(sandbox, sandbox.spawn("b7", "serve", "--token", TOKEN, memory=memory))

    def stdio(self) -> Stdio:
        return Stdio(self.sandbox.spawn("b7", "mcp"))

    def viewer(self) -> Viewer:
        return self.sandbox.enter_context(closing(Viewer(self.port, TOKEN)))


def shell(client: Client, session: str, command: str) -> str:
    """The output of a command, which must succeed."""
    reply = client.json("send_input", session=session, text=command, wait="done", timeout="50s")
    assert (reply["status"], reply["exit_code"]) == ("done", 0), reply
    return str(reply["output"])


def add_up(client: Client, session: str, number: int) -> None:
    """Runs a command whose output is neither its echo nor that of another call."""
    output = shell(client, session, f"echo {session} $(({number} + 1))")
    assert output == f"{session} {number + 1}", output


class Initech(Server):
    # It shows each message, and keeps it in its folder.
    LISTENER = "stty -echo; exec tee -a inbox"

    def __init__(self, sandbox: Sandbox, agents: Mapping[str, str], threads: int = 0) -> None:
        """`agents` gives each role's script. Added agents are listeners."""
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        overrides = {role: {"command": ["bash", "-c", script]} for role, script in agents.items()}
        config = {
            "roles": list(agents),
            "claude_command": ["bash", "-c", self.LISTENER],
            "role_overrides": overrides,
            "mcp_port": port,
            "mcp_bind": "127.0.0.1",
            "mcp_token": TOKEN,
        }
        sandbox.write("initech.yaml", json.dumps(config))
        memory = MEMORY_CAP + threads * RESERVE
        super().__init__(sandbox, sandbox.spawn("initech", "serve", memory=memory), port)

    def inbox(self, agent: str) -> list[str]:
        inbox = self.sandbox.home / agent / "inbox"
        return inbox.read_text().splitlines() if inbox.exists() else []


def tell(client: Client, agent: str, message: str) -> None:
    reply = client.call("initech_send", agent=agent, message=message)
    assert reply.startswith((f"Delivered to {agent}", f"Queued for {agent}")), reply


class Relay(Server):
    """A relay, and a member who has one room on it."""

    def __init__(self, sandbox: Sandbox, *flags: str, has_token: bool = True) -> None:
        token = ["--token", TOKEN] if has_token else []
        words = ["terebyte", "relay", "--listen", "127.0.0.1:0", *token, *flags]
        super().__init__(sandbox, sandbox.spawn(*words, env=self.home_of("relay")))
        url = f"http://127.0.0.1:{self.port}"
        sandbox.env |= {"TEREBYTE_RELAY": url, "TEREBYTE_RELAY_TOKEN": TOKEN}
        self.member("create", ROOM)

    @staticmethod
    def home_of(name: str) -> dict[str, str]:
        return {"TEREBYTE_HOME": f"computers/{name}"}

    def member(self, *words: str) -> str:
        return self.sandbox.run("terebyte", "member", *words)

    def member_json(self, *words: str) -> Any:
        return json.loads(self.member(*words, "--json"))

    def put(self, path: str, contents: str | bytes) -> None:
        self.member("put", ROOM, str(self.sandbox.write("outgoing", contents)), path, "--force")

    def start_pairing(self, name: str) -> tuple[Child, list[str]]:
        """The waiting agent, and the words of the member's command that lets it in."""
        pairing = self.sandbox.spawn("terebyte", "pair", "--name", name, env=self.home_of(name))
        code = read_line(pairing).split()[-1]
        terms = ["--allow", "read,add,change", "--until", "1d"]
        return pairing, ["grant", code, "--room", ROOM, *terms]

    def pair(self, name: str) -> None:
        pairing, grant = self.start_pairing(name)
        self.member(*grant)
        pairing.communicate(timeout=TIMEOUT_SECONDS)
        assert pairing.returncode == 0

    def connect(self, name: str) -> Stdio:
        return Stdio(self.sandbox.spawn("terebyte", "mcp", env=self.home_of(name)))

    def agent(self, name: str) -> Stdio:
        self.pair(name)
        return self.connect(name)


def save(agent: Client, tool: str, /, **arguments: Any) -> None:
    reply = agent.call(tool, **arguments)
    assert reply.startswith("Saved"), reply


def read(agent: Client, path: str) -> str:
    """A file's text, without any news that follows it."""
    return agent.call("files_read", path=path).split("--- end of file text ---")[0]
