"""The `specsmith` command."""

import json
import subprocess
from typing import Any

from load.sandbox import MIB, Sandbox
from mcp_client import TIMEOUT_SECONDS

from .checks import check, says

HEAD = "format: 1\nname: notes\nversion: 0.1.0\ndescription: Notes.\nerrors: text\ntools:\n"
# Lists the tools in its first argument's file.
SERVER = """
import json, sys
for line in sys.stdin:
    asked = json.loads(line)
    result = {"protocolVersion": "2025-11-25", "capabilities": {"tools": {}},
              "serverInfo": {"name": "notes", "version": "1.0.0"},
              "tools": json.load(open(sys.argv[1]))}
    if "id" in asked:
        print(json.dumps({"jsonrpc": "2.0", "id": asked["id"], "result": result}), flush=True)
"""


@check
def specs_and_names(sandbox: Sandbox) -> None:
    def spec(name: str, words: int) -> str:
        tool = f"  {name}: {{description: Does., cli: {' '.join('abcde'[:words])}}}\n"
        return str(sandbox.write("notes.yaml", HEAD + tool))

    sandbox.run("specsmith", "check", spec("n" * 64, 4))
    says(sandbox.refused("specsmith", "check", spec("n" * 65, 4)), "at most 64")
    says(sandbox.refused("specsmith", "check", spec("add", 5)), "at most 4 words")
    sandbox.sparse("huge.yaml", 1024 * MIB)
    says(sandbox.refused("specsmith", "check", "huge.yaml"), "larger than 8 MiB")
    says(sandbox.refused("specsmith", "new", "n" * 41), "at most 40")


@check
def imports(sandbox: Sandbox) -> None:
    def imported(schema: Any, code: int) -> str:
        tool = {"name": "add", "description": "Adds.", "inputSchema": schema}
        sandbox.write("tools.json", json.dumps([tool]))
        words = ["specsmith", "import", "--", "python3", "-c", SERVER, "tools.json"]
        child = sandbox.spawn(*words, stderr=subprocess.PIPE)
        _, said = child.communicate(timeout=TIMEOUT_SECONDS)
        assert child.returncode == code, said[-1000:]
        return said.decode()

    def record(names: str, field: Any) -> Any:
        return {"type": "object", "properties": dict.fromkeys(names, field)}

    says(sandbox.refused("specsmith", "import", "--", "cat", "/dev/zero"), "16 MiB")
    deep: Any = {"type": "string"}
    for _ in range(30):
        deep = record("a", deep)
    says(imported(deep, 0), "nests too deeply, so it takes any value")
    types = {f"T{n}": record("abcdefgh", {"$ref": f"#/$defs/T{n + 1}"}) for n in range(12)}
    endless = types["T0"] | {"$defs": types | {"T12": {"type": "string"}}}
    says(imported(endless, 0)[-1000:], "is left out", "0 with their exact input")


@check
def long_example(sandbox: Sandbox) -> None:
    reply = "".join(f"| line {number}\n" for number in range(1, 101))
    head = "---\nsource: notes.rs\n---\ntranscript 1 of notes\n\n> call add {}\n< ok\n"
    sandbox.write("snapshots/add.snap", head + reply)
    sandbox.write("notes.yaml", HEAD + "  add: {description: Adds.}\n")
    sandbox.run("specsmith", "docs", "notes.yaml", "--out", "site", "--snapshots", "snapshots")
    [page] = sandbox.home.glob("site/**/add.html")
    says(page.read_text(), "line 60\n… 40 more lines")
