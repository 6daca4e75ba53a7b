"""Writes a sample of every stored format, as the commands in a folder store them today.

    tests/services python3 tests/formats/write.py target/debug tests/formats/VERSION

Beside each product's files goes `answers.json`: commands, and what they printed for those files.
It needs Linux, and what the browser tests need.
"""

import json
import os
import re
import shutil
import signal
import socket
import struct
import subprocess
import sys
import tempfile
import time
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]
PASSPHRASE = "a sample passphrase"
NOT_STORED = shutil.ignore_patterns("*.lock", "*.log*", "*.sock", "*-shm", ".gitignore", "shell")
# A synced folder is remembered by its absolute path, so the tests put its copy in the same place.
SYNCED = Path("/tmp/terebyte-sample/Notes")
ROOM = "Plans"
# A conversation belongs to its folder, so the folder of `coder` is one that every system has.
FLEET = r"""format: 1
project: sample
roles: [qa, coder]
claude_command: [sh, -c, cat]
role_overrides:
  qa:
    command: [sh, -c, 'echo ready; while read -r line; do echo "$line" >> got; done']
    agent_type: generic
  coder: {command: ["./claude"], dir: /usr, agent_type: generic}
"""
# Stands in for Claude Code: it shows the option that chose its conversation, and ends each turn.
CODER = r"""#!/bin/sh
[ "$1" = --help ] && exit
while [ $# -gt 0 ]; do
    case $1 in --session-id | --resume) echo "$1 $2" >"$HOME/conversation" ;; esac
    shift
done
report() { printf '\033]7501;state=%s\033\\' "$1"; }
report idle
while read -r _; do report working; echo heard; report done; done
"""
MANIFESTS = """format = 1

[[manifest]]
spec = "notes"
files = ["package.json"]
set = { "/name" = "{name}", "/tools" = "{tools}" }
"""


class User:
    """Runs one product in a new home."""

    def __init__(self, program: Path, scratch: Path, **variables: str) -> None:
        self.home = Path(tempfile.mkdtemp(dir=scratch))
        self.program = str(program)
        self.variables = {"HOME": str(self.home), "PATH": "/usr/bin:/bin", **variables}

    def start(self, *arguments: str) -> subprocess.Popen[bytes]:
        command, pipe = [self.program, *arguments], subprocess.PIPE
        return subprocess.Popen(command, cwd=self.home, env=self.variables, stdin=pipe, stdout=pipe)

    def run(self, *arguments: str, typed: str = "") -> str:
        process = self.start(*arguments)
        printed, _ = process.communicate(typed.encode())
        if process.returncode:
            sys.exit(f"{self.program} {' '.join(arguments)} failed.")
        return printed.decode()

    def keep(self, folder: str, destination: Path) -> None:
        shutil.copytree(self.home / folder, destination, ignore=NOT_STORED)

    def record(self, file: Path, commands: list[list[str]]) -> None:
        # Whether a room needs a backup depends on the computer and the date.
        printed = [self.run(*words).replace(',"needs_backup":true', "") for words in commands]
        answers = [{"arguments": words, "printed": text} for words, text in zip(commands, printed)]
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(answers, indent=1, ensure_ascii=False) + "\n")


def first_match(process: subprocess.Popen[bytes], pattern: str) -> str:
    for line in process.stdout or []:
        if found := re.search(pattern, line.decode()):
            return found[0]
    sys.exit(f"{process.args!r} never printed {pattern}.")


def specsmith(program: Path, scratch: Path, out: Path) -> None:
    user = User(program, scratch)
    user.run("new", "notes", "--path", str(REPOSITORY))
    user.keep("notes/tests/snapshots", out / "tests/snapshots")
    (out / "spec").mkdir()
    shutil.copy(user.home / "notes/spec/notes.yaml", out / "spec")
    shutil.copy(REPOSITORY / "codegen/fixture/everything.yaml", out / "spec")
    (out / "spec/manifests.toml").write_text(MANIFESTS)


def buster7(program: Path, scratch: Path, out: Path) -> None:
    settings = {"B7_LISTEN": "127.0.0.1:0", "SHELL": "/bin/bash"}
    host, guest = (User(program, scratch, **settings) for _ in range(2))
    for path in ["/usr", "/etc", "/dev"]:
        host.run("project", "add", path)
    host.run("project", "pin", "etc")
    host.run("project", "rm", "dev")
    host.run("chat", "Is “naïve” right?\nA second line.", "--from", "reviewer")
    host.run("chat", "Yes.", "--reply-to", "1")
    host.run("chat", "Only for you.", "--from", "reviewer", "--to", "person")
    link = host.run("open", "--no-browser").strip()
    address, storage = link.partition("/#")[0], browser_storage(link)
    token = (host.home / ".buster7/token").read_text().strip()
    guest.run("connect", address.removeprefix("http://"), "--token", token)
    host.record(out / "answers.json", [["project", "ls", "--json"], ["chat", "--json"]])
    live_terminal(host, out / "terminal")
    host.run("stop")
    host.keep(".buster7", out / "host")
    guest.keep(".buster7", out / "guest")
    (out / "storage.json").write_text(storage)
    (out / "page-token").write_text(json.loads(storage)["page-token.v1"])


def browser_storage(link: str) -> str:
    tests = REPOSITORY / "tests/browser"
    subprocess.run([tests / "install"], check=True)
    variables = {"CHROMIUM": shutil.which("chromium") or "", **os.environ}
    command = ["node", str(tests / "support/write-storage.js"), link]
    return subprocess.check_output(command, env=variables, text=True)


def live_terminal(user: User, out: Path) -> None:
    """Kills a session's daemon, and saves what its keeper gives to the next one."""
    (user.home / ".bashrc").write_text("PS1='$ '\n")
    user.run("new", "kept", "--cwd", "/usr", "--cols", "40", "--rows", "6")
    # The pause lets the daemon compress the scrollback. What follows stays in its journal.
    user.run("send", "kept", "seq 30000; sleep 3", "--wait", "done")
    script = r"printf '\e[1;31m%s\e[m\n' 'Wide: 界, in a line that is so long it wraps'"
    user.run("send", "kept", script, "--wait", "done")
    reads = [["read", "kept"], ["search", "kept", "^(1|15000|30000)$", "--regex", "--json"]]
    user.record(out / "answers.json", reads)

    home = user.home / ".buster7"
    (daemon_socket,), (keeper_socket,) = home.glob("*.sock"), home.glob("terminals/*.sock")
    with socket.socket(socket.AF_UNIX) as daemon:
        daemon.connect(str(daemon_socket))
        peer = daemon.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, struct.calcsize("3i"))
        os.kill(struct.unpack("3i", peer)[0], signal.SIGKILL)
    with socket.socket(socket.AF_UNIX) as keeper:
        keeper.connect(str(keeper_socket))
        keeper.sendall(b"A")
        _, (terminal, memory), _, _ = socket.recv_fds(keeper, 1, 2)
        (out / "greeting.json").write_bytes(keeper.recv(4096))
        contents = os.pread(memory, os.fstat(memory).st_size, 0)
        os.close(terminal)
        os.close(memory)
    # Nearly all of the memory is zeros, so only the pieces between long runs of them are kept.
    (out / "memory").mkdir()
    (out / "memory-size").write_text(str(len(contents)))
    for piece in re.finditer(rb"[^\0](?:\0{0,4096}[^\0]+)*", contents):
        (out / "memory" / str(piece.start())).write_bytes(piece[0])
    user.run("status")


def initech(program: Path, scratch: Path, out: Path) -> None:
    user = User(program, scratch)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = f"mcp_bind: 127.0.0.1\nmcp_port: {free.getsockname()[1]}\n"
    (user.home / "initech.yaml").write_text(FLEET.replace("./", f"{user.home}/") + port)
    (user.home / "claude").write_text(CODER)
    (user.home / "claude").chmod(0o755)
    fleet = user.start("serve", "--read-only")
    first_match(fleet, ".")
    user.run("send", "coder", "Hello.")
    user.run("wait", "coder")
    user.run("add", "eng")
    user.run("bead", "ini-42", "--agent", "qa")
    user.run("stop", "qa")
    for message in ["first in the queue", "second, “quoted”"]:
        user.run("at", "qa", message, "1ms")
    while "first" in (timers := user.run("timers", "--json")) or "second" in timers:
        time.sleep(0.05)
    user.run("at", "qa", "from a timer", "20s")
    record = (user.home / ".initech/fleet.json").read_text()
    user.run("down")
    fleet.wait()
    user.keep(".initech", out / "state")
    # The tests choose a port of their own.
    (out / "initech.yaml").write_text(FLEET)
    (out / "fleet.json").write_text(record)
    for name in ["claude", "conversation"]:
        shutil.copy(user.home / name, out)


def fill_room(user: User) -> list[list[str]]:
    """Makes every kind of log entry, and gives commands that show all that the room holds."""

    def member(*arguments: str, typed: str = "") -> str:
        return user.run("member", *arguments, typed=typed)

    def agent(name: str, *arguments: str) -> None:
        user.run("--agent", name, *arguments)

    def latest(room: str = ROOM) -> str:
        return str(json.loads(member("activity", room, "--json"))["changes"][0]["change"])

    member("create", ROOM)
    files = {"plan.md": "one\ntwo\n", "Drafts/Ünï.txt": "ü\r\n", "empty": "", "gone": "x"}
    # Too large for the relay's database, so it is stored as an object.
    files["large.txt"] = "".join(f"{number}\n" for number in range(8000))
    for path, text in files.items():
        member("put", ROOM, "-", path, typed=text)
    member("delete", ROOM, "gone")
    for name, *terms in [
        ["Writer", "--allow", "read,add,change"],
        ["Reviewed", "--allow", "read,add,change", "--review"],
        ["Blind", "--allow", "add"],
        ["Revoked", "--allow", "read"],
    ]:
        pairing = user.start("pair", "--name", name)
        code = first_match(pairing, r"\b\w{3}-\w{3}-\w{3}\b")
        member("grant", code, "--room", ROOM, "--until", "1d", *terms)
        pairing.communicate()
        member("extend", name, "--room", ROOM, "--until", "never")
    agent("Writer", "files", "edit", "plan.md", "one", "ONE")
    member("undo", ROOM, latest())
    member("revoke", "Revoked", "--room", ROOM)
    agent("Blind", "files", "write", "plan.md", "Sent blind.")
    for verdict in ["approve", "reject"]:
        agent("Reviewed", "files", "edit", "plan.md", "two", f"two, to {verdict}")
        member(verdict, ROOM, latest())
    agent("Reviewed", "files", "write", "waiting.md", "Not yet reviewed.")
    agent("Writer", "claim", "open", "plan.md", "--why", "Editing.")
    agent("Reviewed", "claim", "request", "plan.md", "A typo.")
    agent("Writer", "claim", "answer", latest(), "include")
    agent("Writer", "reserve", "plan.md", "1", "2")
    member("release", ROOM, "plan.md")
    member("pin", ROOM, "An old rule.")
    member("unpin", ROOM, latest())
    member("pin", ROOM, "Be brief.")
    agent("Writer", "board", "post", "A note.")

    # A file in shared parts, whose second version keeps most of them.
    long_text = "".join(f"{number:>79}\n" for number in range(2000))
    for text in [long_text, long_text + "The end.\n"]:
        member("put", ROOM, "-", "parts.txt", typed=text)
    for path in ["purged.md", "pruned.md", "pruned.md", "moved.md"]:
        member("put", ROOM, "-", path, typed=f"Saved after change {latest()}.\n")
    member("purge", ROOM, "purged.md", "--yes")
    member("prune", ROOM, "pruned.md", "--yes")
    member("move", ROOM, "moved.md", "Old/moved.md")
    agent("Writer", "files", "move", "Old", "New")
    member("rename", ROOM, "Renamed")
    member("undo", "Renamed", latest("Renamed"))
    member("create", "Destroyed")
    member("destroy", "Destroyed", "--yes")
    SYNCED.mkdir(parents=True)
    for name in ["edited.md", "deleted.md", "same.md"]:
        (SYNCED / name).write_text(f"This is {name}.\n")
    member("sync", ROOM, str(SYNCED))
    # These searches fill the caches of texts.
    member("search", ROOM, "one", "plan.md")
    agent("Writer", "files", "search", "one", "plan.md")
    agent("Writer", "files", "read", "plan.md")

    lists = [["rooms"], ["files", ROOM, "--deleted"], ["search", ROOM, "one", "plan.md"]]
    lists += [["history", ROOM, path] for path in ["plan.md", "pruned.md", "New/moved.md"]]
    lists += [[name, ROOM] for name in ["files", "doors", "board", "reviews"]]
    lists += [["activity", ROOM, "--limit", "100"]]
    texts = [[path] for path in files if path != "gone"] + [["plan.md", "--version", "2"]]
    texts += [["parts.txt"], ["pruned.md"], ["New/moved.md"]]
    return [["member", *words, "--json"] for words in lists] + [
        ["member", "get", ROOM, *words] for words in texts
    ]


def terebyte(program: Path, scratch: Path, out: Path) -> None:
    user = User(program, scratch)
    user.record(out / "answers.json", fill_room(user))
    shutil.move(SYNCED, out / "synced")
    (out / "synced-path").write_text(str(SYNCED))
    (out / "words").write_text(user.run("member", "words"))
    user.run("member", "backup", str(out / "rooms.backup"))
    user.run("stop")
    user.keep(".terebyte", out / "home")
    user.run("member", "lock", typed=PASSPHRASE)
    (out / "passphrase").write_text(PASSPHRASE)
    (out / "locked").mkdir()
    for name in ["member.json", "member.db"]:
        shutil.copy(user.home / ".terebyte" / name, out / "locked")
    shared_store(program, scratch, out)


def shared_store(program: Path, scratch: Path, out: Path) -> None:
    database = os.environ["TEREBYTE_TEST_DATABASE"]
    keys = {name: value for name, value in os.environ.items() if name.startswith("AWS_")}
    store = ["--database", database, "--blobs", os.environ["TEREBYTE_TEST_BLOBS"]]
    relay = User(program, scratch, **keys).start("relay", "--listen", "127.0.0.1:0", *store)
    user = User(program, scratch, TEREBYTE_RELAY=first_match(relay, r"http://\S+"))
    user.run("member", "recover", typed=(out / "words").read_text())
    user.run("member", "create", ROOM)
    for text in ["first\n", "second\n"]:
        user.run("member", "put", ROOM, "-", "plan.md", typed=text)
    user.run("member", "put", ROOM, "-", "purged.md", typed="Erased.\n")
    user.run("member", "purge", ROOM, "purged.md", "--yes")
    user.run("member", "create", "Destroyed")
    user.run("member", "destroy", "Destroyed", "--yes")
    history = ["member", "history", ROOM, "plan.md", "--json"]
    first = ["member", "get", ROOM, "plan.md", "--version", "1"]
    files = ["member", "files", ROOM, "--deleted", "--json"]
    user.record(out / "postgres-answers.json", [history, first, files])
    relay.terminate()
    relay.wait()
    dump = subprocess.check_output(["pg_dump", "--no-owner", "-d", database], text=True)
    # Comments name the machine's PostgreSQL, and older versions of psql lack \restrict.
    statements = re.sub(r"(?m)^(--.*|\\(un)?restrict .*|)\n", "", dump)
    (out / "postgres.sql").write_text(statements)


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    programs, out = (Path(argument).resolve() for argument in sys.argv[1:])
    if out.exists():
        sys.exit(f"{out} exists, and a release's samples never change. Name a new folder.")
    with tempfile.TemporaryDirectory() as scratch:
        for write, command in [
            (specsmith, "specsmith"),
            (buster7, "b7"),
            (initech, "initech"),
            (terebyte, "terebyte"),
        ]:
            write(programs / command, Path(scratch), out / write.__name__)


main()
