# shellcheck shell=bash disable=SC2154
export INITECH_MCP_TOKEN=not-a-real-token

serve_one_shell() {
  mkdir shell-project
  cat >shell-project/initech.yaml <<YAML
project: check
roles: [shell]
role_overrides: {shell: {command: [sh, -c, "echo $secret; exec sh"]}}
mcp_bind: 127.0.0.1
mcp_port: 9200
YAML
  start env -C shell-project initech serve
}

delivers_to() {
  timeout 600 python -u "$CLIENTS/initech.py" "$1"
}

# Runs the guide's own commands, in a home where nothing else names the server.
plugin_connects() (
  export HOME=$HOME/plugin-user
  mkdir "$HOME"
  grep '^claude plugin ' "$REPOSITORY/spec/docs/initech.md" |
    timeout 120 env -C "$REPOSITORY" bash -ex || return
  timeout 120 claude plugin details initech | tee /dev/stderr | grep fleet-coordinator || return
  timeout 120 env -C "$HOME" claude mcp list | tee /dev/stderr | grep '^plugin:initech:.* Connected'
)

serve_one_shell
MCP_TOKEN=$INITECH_MCP_TOKEN every_client_uses initech initech_peek '{"agent": "shell"}' \
  http://127.0.0.1:9200/mcp
check "Claude Code accepts the marketplace" timeout 120 claude plugin validate --strict "$REPOSITORY"
check "Claude Code accepts initech's plugin" \
  timeout 120 claude plugin validate --strict "$REPOSITORY/servers/initech/plugin"
check "The guide's commands install the plugin, which connects" plugin_connects
stop_servers

check "Claude Code gets each message once, and no dialog is answered" delivers_to claude
check "Codex gets each message once, and no dialog is answered" delivers_to codex
for program in claude codex gemini; do
  check "$program tells its model its name and its instructions" \
    timeout 600 python -u "$CLIENTS/initech_briefing.py" "$program"
  check "Two of $program in one folder each resume their own conversation" \
    timeout 600 python -u "$CLIENTS/initech_resume.py" "$program"
done
check "Claude Code works on through an upgrade and a crash" \
  timeout 600 python -u "$CLIENTS/initech_upgrade.py"
