# The version of this file's keys.
format: 1

# One agent for each name.
roles: [super, eng1, eng2]

# In a git repository, this gives each agent its own worktree and branch, outside your checkout.
# Without it, each works in a folder of its name, made if missing.
# worktrees: true

# The project's folder. The default is the folder of this file.
# root: ~/projects/example

# What each agent runs. initech grants it no permission of its own.
# claude_command: [claude]
# claude_args: [--permission-mode, acceptEdits]

# What differs for one role. `command` is complete: claude_args is not added to it.
# role_overrides:
#   eng2:
#     command: [codex]
#     dir: .
#     instructions: Review what eng1 writes, and tell it what you find.
#   super:
#     supervisor: true    # may answer the dialogs of other agents

# Desktop notifications, a command that tells you while no window is open, and other keys.
# notify: true
# notify_command: [curl, -s, https://ntfy.example.com/fleet, --data-raw]
# keys: {commands: ctrl+g}

# The MCP server. Remove mcp_port to turn it off; the initech commands work without it.
mcp_port: 9200

# Only this machine may connect. Without this line, any that can reach this one may try.
mcp_bind: 127.0.0.1

# Whoever has the token can make your agents run commands. A new one is made at each start,
# unless INITECH_MCP_TOKEN or this key sets it. `initech mcp` shows it.
# mcp_token: a-long-random-secret
