"""Sets up Claude Code, Codex and Gemini CLI, in the throw-away home, to talk to a scripted model."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from scripted_model import ToolCall

FAKE_KEY = "not-a-real-key"


@dataclass(frozen=True)
class RealAgent:
    command: list[str]
    environment: dict[str, str]
    shell_call: Callable[[str], ToolCall]
    """The call that runs a shell command, once a person allows it."""
    trust_keys: list[str]
    """The keys that answer yes when the agent asks whether to trust a folder."""
    unattended: Callable[[str, ToolCall], list[str]]
    """The command that answers one prompt and exits, with permission to make that MCP call."""


def claude(model_url: str, trusted: Path) -> RealAgent:
    settings = {
        "hasCompletedOnboarding": True,
        "projects": {str(trusted): {"hasTrustDialogAccepted": True}},
    }
    (Path.home() / ".claude.json").write_text(json.dumps(settings))
    return RealAgent(
        command=["claude", "--permission-mode", "default"],
        environment={"ANTHROPIC_BASE_URL": model_url, "ANTHROPIC_AUTH_TOKEN": FAKE_KEY},
        shell_call=lambda command: ToolCall("Bash", {"command": command}),
        trust_keys=["down", "enter"],
        unattended=lambda prompt, call: [
            *("claude", "--print", prompt, "--permission-mode", "default"),
            f"--allowedTools=mcp__{call.server}__{call.tool}",
        ],
    )


def codex(model_url: str, trusted: Path) -> RealAgent:
    folder = Path.home() / ".codex"
    folder.mkdir(exist_ok=True)
    (folder / "config.toml").write_text(f"""\
model = "scripted"
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false

[model_providers.scripted]
name = "scripted"
base_url = "{model_url}/v1"
env_key = "SCRIPTED_KEY"

[projects.{json.dumps(str(trusted))}]
trust_level = "trusted"
""")
    escalation = {"sandbox_permissions": "require_escalated", "justification": "May I?"}
    return RealAgent(
        command=["codex"],
        environment={"SCRIPTED_KEY": FAKE_KEY},
        shell_call=lambda command: ToolCall("exec_command", {"cmd": command} | escalation),
        trust_keys=["enter"],
        unattended=lambda prompt, call: [
            *("codex", "exec", prompt, "--skip-git-repo-check"),
            f"--config=mcp_servers.{call.server}.default_tools_approval_mode='approve'",
        ],
    )


def gemini(model_url: str, trusted: Path) -> RealAgent:
    folder = Path.home() / ".gemini"
    folder.mkdir(exist_ok=True)
    settings = {
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "model": {"name": "gemini-2.5-pro"},
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        "privacy": {"usageStatisticsEnabled": False},
    }
    (folder / "settings.json").write_text(json.dumps(settings))
    (folder / "trustedFolders.json").write_text(json.dumps({str(trusted): "TRUST_FOLDER"}))
    return RealAgent(
        command=["gemini"],
        environment={"GEMINI_API_KEY": FAKE_KEY, "GOOGLE_GEMINI_BASE_URL": model_url},
        shell_call=lambda command: ToolCall("run_shell_command", {"command": command}),
        trust_keys=["enter"],
        unattended=lambda prompt, _: ["gemini", "--yolo", "--prompt", prompt],
    )


AGENTS = {"claude": claude, "codex": codex, "gemini": gemini}
