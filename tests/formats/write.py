"""Writes a sample of every stored format, as the commands in a folder store them today.

    tests/services python3 tests/formats/write.py target/debug tests/formats/VERSION

Beside each product's files goes `answers.json`: commands, and what they printed for those files.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]
PASSPHRASE = "a sample passphrase"
NOT_STORED = shutil.ignore_patterns("*.lock", "*.log", "*.sock", "*-shm", ".gitignore")
ROOM = "Plans"
FLEET = r"""format: 1
project: sample
roles: [qa]
role_overrides:
  qa:
    command: [sh, -c, 'echo ready; while read -r line; do echo "$line" >> got; done']
    agent_type: generic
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
        self.variables = {"HOME": str(self.home), "PATH": os.environ["PATH"], **variables}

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
        answers = [{"arguments": command, "printed": self.run(*command)} for command in commands]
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
    host, guest = (User(program, scratch, B7_LISTEN="127.0.0.1:0") for _ in range(2))
    for path in ["/usr", "/etc", "/dev"]:
        host.run("project", "add", path)
    host.run("project", "pin", "etc")
    host.run("project", "rm", "dev")
    host.run("chat", "Is “naïve” right?\nA second line.", "--from", "reviewer")
    host.run("chat", "Yes.")
    address, code = host.run("open").strip().split("/#code=")
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(f"{address}/sign-in", json.dumps({"code": code}).encode()) as reply:
        page_token = json.load(reply)["token"]
    token = (host.home / ".buster7/token").read_text().strip()
    guest.run("connect", address.removeprefix("http://"), "--token", token)
    host.record(out / "answers.json", [["project", "ls", "--json"], ["chat", "--json"]])
    host.run("stop")
    host.keep(".buster7", out / "host")
    guest.keep(".buster7", out / "guest")
    (out / "page-token").write_text(page_token)


def initech(program: Path, scratch: Path, out: Path) -> None:
    user = User(program, scratch)
    (user.home / "initech.yaml").write_text(FLEET)
    fleet = user.start("serve")
    first_match(fleet, ".")
    user.run("bead", "ini-42", "--agent", "qa")
    user.run("stop", "qa")
    for message in ["first in the queue", "second, “quoted”"]:
        user.run("at", "qa", message, "1ms")
    while "first" in (timers := user.run("timers", "--json")) or "second" in timers:
        time.sleep(0.05)
    user.run("at", "qa", "from a timer", "20s")
    user.run("down")
    fleet.wait()
    user.keep(".initech", out / "state")
    shutil.copy(user.home / "initech.yaml", out)


def fill_room(user: User) -> list[list[str]]:
    """Makes every kind of log entry, and gives commands that show all that the room holds."""

    def member(*arguments: str, typed: str = "") -> str:
        return user.run("member", *arguments, typed=typed)

    def agent(name: str, *arguments: str) -> None:
        user.run("--agent", name, *arguments)

    def latest() -> str:
        return str(json.loads(member("activity", ROOM, "--json"))["changes"][0]["change"])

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
    agent("Writer", "files", "read", "plan.md")

    lists = [["rooms"], ["files", ROOM, "--deleted"], ["history", ROOM, "plan.md"]]
    lists += [[name, ROOM] for name in ["files", "doors", "board", "reviews"]]
    lists += [["activity", ROOM, "--limit", "100"]]
    texts = [[path] for path in files if path != "gone"] + [["plan.md", "--version", "2"]]
    return [["member", *words, "--json"] for words in lists] + [
        ["member", "get", ROOM, *words] for words in texts
    ]


def terebyte(program: Path, scratch: Path, out: Path) -> None:
    user = User(program, scratch)
    user.record(out / "answers.json", fill_room(user))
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
    history = ["member", "history", ROOM, "plan.md", "--json"]
    first = ["member", "get", ROOM, "plan.md", "--version", "1"]
    user.record(out / "postgres-answers.json", [history, first])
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
