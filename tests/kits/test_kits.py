"""Installs the files in $KITS into an empty folder, offline, and uses them as a user would."""

import json
import os
import re
import shlex
import signal
import sys
import tarfile
import tempfile
import unittest
from contextlib import contextmanager
from pathlib import Path
from subprocess import PIPE, Popen, run

from mcp_client import Stdio, read_line

(TARBALL,) = Path(os.environ["KITS"]).glob("terebyte-*.tgz")
(WHEEL,) = Path(os.environ["KITS"]).glob("terebyte-*.whl")
SCRATCH = tempfile.TemporaryDirectory()
FOLDER = Path(SCRATCH.name).resolve() / "my kits, new"
VENV = FOLDER / "venv"
PACKAGE = FOLDER / "node_modules/terebyte"
PYTHON = [VENV / "bin/python", "-m", "terebyte"]
ENVIRONMENT = {
    "PATH": os.environ["PATH"],
    "HOME": SCRATCH.name,
    "npm_config_offline": "true",
    "npm_config_update_notifier": "false",
}
TEXT = "Grüße from the room\n"


def call(*command, env=ENVIRONMENT, status=0, cwd=FOLDER):
    done = run(command, cwd=cwd, env=env, capture_output=True, text=True, input="", check=False)
    assert done.returncode == status, done
    return done


@contextmanager
def started(*command, env=ENVIRONMENT):
    with Popen(command, cwd=FOLDER, env=env, stdin=PIPE, stdout=PIPE) as process:
        try:
            yield process
        except BaseException:
            process.terminate()
            raise


def setUpModule():
    unittest.addModuleCleanup(SCRATCH.cleanup)
    # A server that never answers fails the run, with its clean-up.
    signal.signal(signal.SIGALRM, lambda *_: sys.exit("The kits' tests are stuck."))
    signal.alarm(900)
    FOLDER.mkdir()
    call("npm", "install", "--prefix", FOLDER, TARBALL)
    call(sys.executable, "-m", "venv", VENV)
    call(*PYTHON[:2], "pip", "install", "--no-index", WHEEL)
    (FOLDER / "hello.md").write_text(TEXT, encoding="utf-8")


class Kits(unittest.TestCase):
    def test_npx_serves_a_room(self):
        self.check_serves_a_room(["npx", "terebyte"], PACKAGE / "bin/terebyte")

    def test_the_wheels_command_serves_a_room(self):
        activated = f"{VENV / 'bin'}:{ENVIRONMENT['PATH']}"
        self.check_serves_a_room(["terebyte"], VENV / "bin/terebyte", PATH=activated)

    def test_the_python_module_serves_a_room(self):
        self.check_serves_a_room(PYTHON, VENV / "bin/terebyte")

    def check_serves_a_room(self, command, program, **variables):
        home = {"TEREBYTE_HOME": tempfile.mkdtemp(dir=SCRATCH.name)}
        env = ENVIRONMENT | home | variables
        self.addCleanup(call, *command, "stop", env=env)
        call(*command, "member", "create", "Plans", env=env)
        call(*command, "member", "put", "Plans", "hello.md", env=env)

        with started(*command, "mcp", env=env) as server:
            agent = Stdio(server)
            pairing = shlex.split(re.search("`(.* pair .*)`", agent.handshake["instructions"])[1])
            in_home = ["env", f"TEREBYTE_HOME={home['TEREBYTE_HOME']}"]
            self.assertEqual(pairing, [*in_home, str(program), "pair", "--name", "NAME"])
            self.assertIn("no doors yet", agent.refused("files_read", path="hello.md"))
            with started(*pairing, env=env) as pair:
                code = read_line(pair).split()[-1]
                terms = ["--room", "Plans", "--allow", "read", "--until", "1h"]
                call(*command, "member", "grant", code, *terms, env=env)
                registered = shlex.split(pair.stdout.read().decode().rpartition(" -- ")[2])
            self.assertEqual(agent.call("files_read", path="hello.md"), TEXT)
        self.assertEqual(server.returncode, 0)

        with started(*registered, env=home) as server:
            self.assertEqual(Stdio(server).call("files_read", path="hello.md"), TEXT)
        self.assertIn("--nonsense", call(*command, "mcp", "--nonsense", env=env, status=2).stderr)

    def test_a_signal_reaches_the_server_itself(self):
        for command in [FOLDER / "node_modules/.bin/terebyte"], [VENV / "bin/terebyte"], PYTHON:
            with self.subTest(command), started(*command, "mcp") as server:
                Stdio(server)
                server.kill()
                self.assertEqual(server.stdout.read(), b"", "No child holds the pipe open.")
                self.assertEqual(server.wait(), -signal.SIGKILL)

    def test_the_manifests_start_the_bundled_program(self):
        for name, variable in [
            (".claude-plugin/plugin.json", "${CLAUDE_PLUGIN_ROOT}"),
            ("gemini-extension.json", "${extensionPath}"),
        ]:
            manifest = json.loads((PACKAGE / name).read_text())
            entry = manifest["mcpServers"]["terebyte"]
            program = entry["command"].replace(variable, str(PACKAGE))
            with self.subTest(name), started(program, *entry["args"]) as server:
                about = Stdio(server).handshake["serverInfo"]
                self.assertEqual(about["version"], manifest["version"])
        self.assertIn("name: terebyte", (PACKAGE / "skills/terebyte/SKILL.md").read_text())

    def test_npm_refuses_a_kit_for_another_platform(self):
        with tarfile.open(TARBALL) as tarball:
            manifest = json.load(tarball.extractfile("package/package.json"))
        here = call("node", "-p", "process.platform + ' ' + process.arch").stdout.split()
        self.assertEqual(manifest["os"] + manifest["cpu"], here)
        other = Path(tempfile.mkdtemp(dir=SCRATCH.name))
        (other / "kit").mkdir()
        (other / "kit/package.json").write_text(json.dumps(manifest | {"os": ["aix"]}))
        packed = call("npm", "pack", "./kit", cwd=other).stdout.strip()
        refusal = call("npm", "install", "--prefix", other, f"./{packed}", cwd=other, status=1)
        self.assertIn("Unsupported platform", refusal.stderr)

    def test_the_module_says_when_its_program_cannot_start(self):
        program, aside = VENV / "bin/terebyte", VENV / "bin/aside"
        program.rename(aside)
        self.addCleanup(aside.replace, program)
        program.write_bytes(b"\0for another platform")
        program.chmod(0o755)
        self.assertIn("built for this platform", call(*PYTHON, "mcp", status=1).stderr)


if __name__ == "__main__":
    unittest.main()
