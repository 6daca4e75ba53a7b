# shellcheck shell=bash
url=http://127.0.0.1:9200/mcp
authorization="Authorization: Bearer not-a-real-token"

# while_serving COMMAND...: runs COMMAND while a fleet of one shell listens at $url.
while_serving() {
  local announcement server status=0
  mkdir -p shell-project
  cat >shell-project/initech.yaml <<YAML
project: check
roles: [shell]
role_overrides: {shell: {command: [sh]}}
mcp_bind: 127.0.0.1
mcp_port: 9200
mcp_token: ${authorization##* }
YAML
  # Through a pipe, so that its banner tells when it listens.
  exec {announcement}< <(exec env -C shell-project initech serve)
  server=$!
  read -r -t 60 -u "$announcement" && "$@" || status=$?
  kill "$server"
  wait "$server"
  return "$status"
}

delivers_to() {
  timeout 600 python -u "$REPOSITORY/tests/clients/initech.py" "$1"
}

check "Claude Code connects to initech's /mcp" \
  while_serving claude_connects initech "$url" --transport http --header "$authorization"
check "The Inspector's --strict accepts initech's /mcp" \
  while_serving inspector_accepts "$url" --transport http --header "$authorization"
check "Claude Code gets each message once, and no dialog is answered" delivers_to claude
check "Codex gets each message once, and no dialog is answered" delivers_to codex

# Runs the README's own commands, in a home where nothing else names the server.
plugin_connects() (
  export HOME=$HOME/plugin-user INITECH_MCP_TOKEN=${authorization##* }
  mkdir "$HOME"
  grep '^claude plugin ' "$REPOSITORY/README.md" | timeout 120 env -C "$REPOSITORY" bash -ex || return
  timeout 120 claude plugin details initech | tee /dev/stderr | grep fleet-coordinator || return
  timeout 120 env -C "$HOME" claude mcp list | tee /dev/stderr | grep '^plugin:initech:.* Connected'
)

check "Claude Code accepts the marketplace" timeout 120 claude plugin validate --strict "$REPOSITORY"
check "Claude Code accepts initech's plugin" \
  timeout 120 claude plugin validate --strict "$REPOSITORY/servers/initech/plugin"
check "The README's commands install the plugin, which connects" while_serving plugin_connects
