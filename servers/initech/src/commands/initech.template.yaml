# The version of this file's keys.
format: 1

# One agent for each name. Each works in a folder of that name, made if missing.
roles: [super, eng1, eng2]

# Where those folders go. The default is the folder of this file.
# root: ~/projects/example

# What each agent runs. initech grants it no permission of its own.
# claude_command: [claude]
# claude_args: [--permission-mode, acceptEdits]

# What differs for one role. `command` is complete: claude_args is not added to it.
# role_overrides:
#   eng2:
#     command: [codex]
#     dir: .
#   super:
#     supervisor: true    # may answer the dialogs of other agents

# Desktop notifications from the TUI, and other keys for it.
# notify: true
# keys: {commands: ctrl+g}

# The MCP server. Remove mcp_port to turn it off; the initech commands work without it.
mcp_port: 9200

# Only this machine may connect. Without this line, any that can reach this one may try.
mcp_bind: 127.0.0.1

# Whoever has the token can make your agents run commands. A new one is made at each start,
# unless INITECH_MCP_TOKEN or this key sets it. `initech mcp` shows it.
# mcp_token: a-long-random-secret
