"""Real coding agents on both sides of buster7: one works through `b7 mcp`, and each runs in it."""

import json
import os
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from real_agents import AGENTS
from scripted_model import Json, ScriptedModel, ToolCall

PROMPT = "Find the fault"
CODE = "def total(prices):\n\tresult = 1\n\tfor price in prices:\n\t\tresult += price\n\treturn result\n"
TEST = "from shop import total\nassert total([2, 3]) == 5, total([2, 3])\n"
# Each input, the fields that its reply must have, and a text that its output must hold.
STEPS: list[tuple[Json, Json, str]] = [
    ({"text": f"cat >shop.py <<'END'\n{CODE}END"}, {"status": "done", "exit_code": 0}, ""),
    ({"text": "python -B check.py"}, {"status": "done", "exit_code": 1}, "AssertionError: 6"),
    ({"text": "python -B -m pdb check.py"}, {"status": "waiting", "exit_code": None}, "(Pdb)"),
    ({"text": "break shop.py:3"}, {"status": "waiting", "typed_into": "python"}, "Breakpoint 1"),
    ({"text": "continue"}, {"status": "waiting"}, "-> for price in prices:"),
    ({"text": "next"}, {"status": "waiting"}, "-> result += price"),
    ({"text": "p result"}, {"status": "waiting", "output": "1"}, ""),
    ({"keys": ["C-d"]}, {"status": "done"}, ""),
    ({"text": "vi shop.py"}, {"status": "waiting"}, "result = 1"),
    ({"text": ":2s/1/0/|wq"}, {"status": "done", "exit_code": 0}, ""),
    ({"text": "python -B check.py"}, {"status": "done", "exit_code": 0, "output": ""}, ""),
]


def claude_debugs() -> None:
    folder = Path(tempfile.mkdtemp(dir=Path.home()))
    (folder / "check.py").write_text(TEST)
    b7("new", "debug", "--cwd", str(folder))
    with ScriptedModel() as model:
        agent = AGENTS["claude"](model.url, folder)
        common = {"session": "debug", "wait": "done"}
        calls = [ToolCall("send_input", common | sent, "buster7") for sent, _, _ in STEPS]
        replies = [model.on(PROMPT, calls[0])]
        for call in calls[1:]:
            replies.append(model.after(replies[-1], call))
        register = ["claude", "mcp", "add", "buster7", "--", "b7", "mcp"]
        for command in (register, agent.unattended(PROMPT, calls[0])):
            subprocess.run(command, cwd=folder, env=os.environ | agent.environment, check=True)
        for (sent, fields, shown), reply in zip(STEPS, replies, strict=True):
            result, _ = json.JSONDecoder().raw_decode(model.result_of(reply) or "null")
            print(sent, result)
            assert fields.items() <= result.items() and shown in result["output"]
    assert (folder / "shop.py").read_text() == CODE.replace("1", "0")


def long_answer_is_whole(kind: str) -> None:
    """The agent is started from a shell's prompt, so that only buster7's defaults apply."""
    folder = Path(tempfile.mkdtemp(dir=Path.home()))
    findings = [f"Finding {number} of many." for number in range(1, 101)]
    with ScriptedModel() as model:
        agent = AGENTS[kind](model.url, folder)
        model.on("Review it").text = "\n\n".join(findings)
        b7("new", kind, "--cwd", str(folder), "--env", json.dumps(agent.environment))
        print(b7("send", kind, shlex.join(agent.command), "--wait", "done", "--timeout", "2m"))
        if kind == "codex":
            # It ignores Enter until it has started, and then names its model.
            b7("search", kind, "scripted", "--timeout", "2m")
        reply = b7("send", kind, "Review it", "--until", "Finding 100 of", "--timeout", "2m")
        print(reply)
        assert reply["status"] == "matched" and reply["typed_into"]
        is_whole = all(finding in reply["output"] for finding in findings)
        assert is_whole or "may be above this screen" in reply["output"]
        b7("kill", kind)


def claude_works_through_an_upgrade() -> None:
    """One Claude Code is mid-turn in a session, and another has an older `b7 mcp` open."""
    folder = Path(tempfile.mkdtemp(dir=Path.home()))
    old = b7("status")["version"]
    new, newer = "9" + old[1:], folder / "b7"
    program = Path(shutil.which("b7") or "b7").read_bytes()
    newer.write_bytes(program.replace(old.encode(), new.encode()))
    newer.chmod(0o755)
    with ScriptedModel() as model:
        agent = AGENTS["claude"](model.url, folder)
        turn = model.on("Take your time", hold=True)
        turn.text = "The slow answer."
        b7("new", "inner", "--cwd", str(folder), "--env", json.dumps(agent.environment))
        b7("send", "inner", shlex.join(agent.command), "--wait", "done", "--timeout", "2m")
        b7("send", "inner", "Take your time", "--wait", "none")
        assert turn.begun.wait(120)

        status = ToolCall("status", {}, "buster7")
        before = model.on("Which version?", status)
        after = model.on(before.id, status, hold=True)
        register = ["claude", "mcp", "add", "buster7", "--", "b7", "mcp"]
        subprocess.run(register, cwd=folder, check=True)
        command = agent.unattended("Which version?", status)
        with subprocess.Popen(command, cwd=folder, env=os.environ | agent.environment) as outer:
            assert after.begun.wait(120)
            subprocess.run([newer, "ls"], check=True)
            after.released.set()
        assert outer.returncode == 0
        assert old in (model.result_of(before) or "") and new in (model.result_of(after) or "")

        assert b7("status")["sessions"]["running"] == 1
        turn.released.set()
        assert b7("send", "inner", "--until", turn.text, "--timeout", "2m")["status"] == "matched"
        model.on("And now?").text = "The next answer."
        reply = b7("send", "inner", "And now?", "--until", "The next answer", "--timeout", "2m")
        assert reply["status"] == "matched" and "Take your time" in model.requests[-1].texts
        print(f"Upgraded from {old} to {new} under two Claude Codes.")
    subprocess.run(["b7", "stop"], check=True)


def b7(*words: str) -> dict[str, Any]:
    reply: dict[str, Any] = json.loads(subprocess.check_output(["b7", *words]))
    return reply


if __name__ == "__main__":
    claude_debugs()
    long_answer_is_whole("claude")
    long_answer_is_whole("codex")
    claude_works_through_an_upgrade()
