"""Packages the example server, checks each package with its format's own tools, and runs it."""

import hashlib
import json
import os
import shlex
import sys
import tempfile
import unittest
import urllib.request
from pathlib import Path
from subprocess import PIPE, Popen, run

from mcp_client import Stdio

SPEC = Path(__file__).resolve().parents[2] / "codegen/tracker/spec/tracker.yaml"
BIN_DIR, VALIDATORS = Path(os.environ["BIN_DIR"]), Path(os.environ["VALIDATORS"])
NODE_TOOLS = VALIDATORS / "node_modules/.bin"
SCRATCH = tempfile.TemporaryDirectory()
FOLDER = Path(SCRATCH.name).resolve() / "my packages"
OUT = FOLDER / "out"
ENVIRONMENT = {
    "PATH": os.environ["PATH"],
    "HOME": SCRATCH.name,
    "npm_config_offline": "true",
    "npm_config_update_notifier": "false",
}
# Prints what a desktop client would run, by the MCPB library's own rules.
RESOLVE_BUNDLE = """
import { getMcpConfigForManifest } from "@anthropic-ai/mcpb";
import { readFileSync } from "node:fs";
const [extensionPath, userConfig] = process.argv.slice(1);
const manifest = JSON.parse(readFileSync(`${extensionPath}/manifest.json`));
const given = { manifest, extensionPath, userConfig: JSON.parse(userConfig), pathSeparator: "/" };
console.log(JSON.stringify(await getMcpConfigForManifest(given)));
"""


def call(*command, env=ENVIRONMENT, cwd=FOLDER):
    pipes = {"input": "", "capture_output": True, "text": True}
    done = run(command, cwd=cwd, env=env, timeout=600, check=False, **pipes)
    assert done.returncode == 0, done
    return done.stdout


def package(out):
    call(
        *(BIN_DIR / "specsmith", "package", SPEC, "--binary", BIN_DIR / "tracker", "--out", out),
        *("--name", "@example/issues", "--namespace", "com.example", "--license", "MIT"),
        *("--author", "Example", "--release-url", "https://example.com/releases/v1"),
    )


def only(pattern):
    (found,) = OUT.glob(pattern)
    return found


def listed(registry):
    packages = json.loads((OUT / "server.json").read_text())["packages"]
    return next(entry for entry in packages if entry["registryType"] == registry)


def listed_arguments(registry):
    return [argument["value"] for argument in listed(registry)["packageArguments"]]


def setUpModule():
    unittest.addModuleCleanup(SCRATCH.cleanup)
    FOLDER.mkdir()
    package(OUT)


class Packages(unittest.TestCase):
    def check_opens_an_issue(self, *command, variables=None):
        database = Path(tempfile.mkdtemp(dir=FOLDER)) / "issues.db"
        variables = variables(database) if variables else {"TRACKER_DATABASE": str(database)}
        env = ENVIRONMENT | variables
        with Popen(command, cwd=FOLDER, env=env, stdin=PIPE, stdout=PIPE) as server:
            client = Stdio(server)
            self.assertEqual(client.json("open_issue", title="Grüße")["title"], "Grüße")
            client.finish()
        self.assertTrue(database.exists())

    def test_the_bundle(self):
        unpacked = FOLDER / "bundle"
        call(NODE_TOOLS / "mcpb", "unpack", only("*.mcpb"), unpacked)
        call(NODE_TOOLS / "mcpb", "validate", unpacked / "manifest.json")

        def resolve(database):
            form = json.dumps({"TRACKER_DATABASE": str(database)})
            script = ("node", "--input-type=module", "--eval", RESOLVE_BUNDLE, unpacked, form)
            return json.loads(call(*script, cwd=VALIDATORS))

        config = resolve("unused")
        self.assertNotIn("${", json.dumps(config))
        command = config["command"], *config["args"]
        self.check_opens_an_issue(*command, variables=lambda database: resolve(database)["env"])

    def test_the_npm_package(self):
        call("npm", "install", "--prefix", FOLDER, only("*.tgz"))
        installed = FOLDER / "node_modules/@example/issues"
        manifest = (installed / "package.json").read_text()
        self.assertEqual(json.loads(manifest)["mcpName"], "com.example/tracker")
        call("npm", "pkg", "fix", cwd=installed)
        self.assertEqual(json.loads((installed / "package.json").read_text()), json.loads(manifest))
        self.check_opens_an_issue("npx", listed("npm")["identifier"], *listed_arguments("npm"))

    def test_the_wheel(self):
        wheel, tools, venv = only("*.whl"), VALIDATORS / "bin", FOLDER / "venv/bin"
        call(tools / "twine", "check", "--strict", wheel)
        call(tools / "check-wheel-contents", wheel)
        # This checks each file against its hash.
        call(tools / "wheel", "unpack", wheel, "--dest", FOLDER / "wheel")
        metadata = next(FOLDER.glob("wheel/*/*.dist-info/METADATA")).read_text()
        self.assertIn("mcp-name: com.example/tracker ", metadata)
        call(sys.executable, "-m", "venv", "--without-pip", venv.parent)
        call(tools / "pip", "--python", venv / "python", "install", "--no-index", wheel)
        self.check_opens_an_issue(venv / "tracker", "mcp")
        self.check_opens_an_issue(venv / "python", "-m", "example_issues", "mcp")
        self.check_opens_an_issue(venv / listed("pypi")["identifier"], *listed_arguments("pypi"))

    @unittest.skipUnless(sys.platform == "linux", "An image needs a Linux program.")
    def test_the_dockerfile_and_its_command(self):
        dockerfile = OUT / "docker/Dockerfile"
        self.assertEqual(call(NODE_TOOLS / "dockerfile-utils", "lint", dockerfile), "")
        steps = dict(line.split(" ", 1) for line in dockerfile.read_text().splitlines())
        source, destination = shlex.split(steps["COPY"])
        self.assertEqual(json.loads(steps["ENTRYPOINT"]), [destination])
        *arguments, address = json.loads(steps["CMD"])
        self.assertEqual(address, f"0.0.0.0:{steps['EXPOSE']}")
        command = [dockerfile.parent / source, *arguments, "127.0.0.1:0"]
        with Popen(command, cwd=FOLDER, env=ENVIRONMENT, stdout=PIPE, text=True) as server:
            try:
                url = server.stdout.readline().split()[-1].replace("/mcp", "/health")
                with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as reply:
                    self.assertEqual(reply.status, 200)
            finally:
                server.terminate()

    def test_server_json_names_the_bundle_by_its_hash(self):
        bundle, entry = only("*.mcpb"), listed("mcpb")
        self.assertEqual(entry["identifier"], f"https://example.com/releases/v1/{bundle.name}")
        self.assertEqual(entry["fileSha256"], hashlib.sha256(bundle.read_bytes()).hexdigest())

    @unittest.skipUnless("SERVER_SCHEMA" in os.environ, "SERVER_SCHEMA names no schema.")
    def test_server_json_fits_the_registrys_schema(self):
        schema = Path(os.environ["SERVER_SCHEMA"]).resolve()
        call(VALIDATORS / "bin/jsonschema", "--instance", OUT / "server.json", schema)

    def test_packaging_again_gives_the_same_bytes(self):
        package(FOLDER / "again")
        for file in OUT.glob("*.*"):
            self.assertTrue(file.read_bytes() == (FOLDER / "again" / file.name).read_bytes(), file)
