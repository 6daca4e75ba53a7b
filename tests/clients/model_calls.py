"""The scripted model asks a real agent to call a tool. Prints the result that the model is sent.

model_calls.py TOOL ARGUMENTS claude|codex SERVER ADDRESS...

ADDRESS is what follows the server's name in the agent's `mcp add`.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from real_agents import AGENTS
from scripted_model import ScriptedModel, ToolCall

PROMPT = "Call the tool"


def main(tool: str, arguments: str, kind: str, server: str, *address: str) -> None:
    folder = Path(tempfile.mkdtemp(dir=Path.home()))
    call = ToolCall(tool, json.loads(arguments), server)
    with ScriptedModel() as model:
        agent = AGENTS[kind](model.url, folder)
        reply = model.on(PROMPT, call)
        for command in ([kind, "mcp", "add", server, *address], agent.unattended(PROMPT, call)):
            # The agent's own output would not prove that the result reached the model.
            finished = subprocess.run(
                command,
                cwd=folder,
                env=os.environ | agent.environment,
                capture_output=True,
                check=False,
            )
            assert finished.returncode == 0, finished
        result = model.result_of(reply)
        assert result is not None, (finished, model.requests)
        print(result)


if __name__ == "__main__":
    main(*sys.argv[1:])
