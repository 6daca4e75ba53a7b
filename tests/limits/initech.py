"""initech's config and fleet."""

import json

from load.products import Initech, tell
from load.sandbox import Sandbox
from load.waiting import until

from .checks import check, says


@check
def config(sandbox: Sandbox) -> None:
    def refusal(**keys: object) -> str:
        safe = {"roles": ["a"], "claude_command": ["cat"], "mcp_bind": "127.0.0.1"}
        sandbox.write("initech.yaml", json.dumps(safe | keys))
        return sandbox.refused("initech", "serve")

    says(refusal(roles=[f"a{number}" for number in range(65)]), "more than 64 roles")
    says(refusal(roles=["a" * 65]), "64")
    says(refusal(mcp_token="t" * 1025), "1024")
    says(refusal(role_overrides={"a": {"instructions": "i" * 16385}}), "16 KiB")


@check
def fleet(sandbox: Sandbox) -> None:
    running = Initech(sandbox, {"eng1": Initech.LISTENER}, threads=100)
    client = running.http()
    for _ in range(99):
        client.call("initech_add", role="qa")
    says(client.refused("initech_add", role="qa"), "full at 100 agents", "Remove one")

    for _ in range(100):
        client.call("initech_at", agent="qa", message="Report.", delay="1h")
    says(client.refused("initech_at", agent="qa", message="More.", delay="1h"), "100 timers")

    # Each is longer than the line that the agent's terminal takes.
    for number in range(6):
        client.call("initech_at", agent="eng1", message=f"{number}{'x' * 5000}", delay="1ms")
    until("the last to fail", lambda: '\\"5xxx' in client.call("initech_status"))
    failed = client.json("initech_status")[0]["undelivered"]
    assert len(failed) == 5 and '"0xxx' not in str(failed), failed
    tell(client, "eng1", "Still there?")
    until("the message", lambda: running.inbox("eng1") == ["Still there?"])
