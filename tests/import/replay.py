"""A server that lists the tools in some JSON files, each a tool or a list: replay.py FILE..."""

import json
import sys
from pathlib import Path
from typing import Any

GREETING = {
    "protocolVersion": "2025-11-25",
    "capabilities": {"tools": {}},
    "serverInfo": {"name": "replayed", "version": "1.0.0"},
}


def main(*files: str) -> None:
    tools: list[Any] = []
    for file in files:
        found = json.loads(Path(file).read_text())
        tools += found if isinstance(found, list) else [found]
    for message in map(json.loads, sys.stdin):
        if "id" in message:
            result = GREETING if message["method"] == "initialize" else {"tools": tools}
            print(json.dumps({"jsonrpc": "2.0", "id": message["id"], "result": result}), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
