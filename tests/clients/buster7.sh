# shellcheck shell=bash disable=SC2154
trap 'stop_servers; b7 stop >/dev/null' EXIT

# codex_reaches SOURCE FLAG...: with these flags, `b7 mcp` reaches a daemon named by SOURCE.
codex_reaches() {
  timeout 120 codex mcp add buster7 -- "$program" mcp "${@:2}" || return
  prints "\"source\":\"$1\",\"reachable\":true" \
    python "$CLIENTS/codex_calls.py" server_status '{}' buster7
}

# With the manual's own registration, Codex passes B7_SERVER and B7_TOKEN on.
codex_passes_variables() {
  codex mcp remove buster7
  sed -n '/^\[mcp_servers.buster7]/,/^env_vars/p' "$REPOSITORY/spec/docs/buster7.md" >>.codex/config.toml
  B7_SERVER=127.0.0.1:8787 B7_TOKEN=mytoken prints '"source":"environment","reachable":true' \
    python "$CLIENTS/codex_calls.py" server_status '{}' buster7
}

program=$(command -v b7)
check "The Python SDK works in a terminal" timeout 300 python "$CLIENTS/buster7.py"
check "Claude Code debugs, also through an upgrade; agents' long answers are whole" \
  timeout 600 python "$CLIENTS/buster7_agents.py"

echo "$secret" >secret.txt
b7 new reader >/dev/null
call=(buster7 send_input '{"session": "reader", "text": "cat ~/secret.txt", "wait": "done"}')
every_client_uses "${call[@]}" "$program" mcp
MCP_TOKEN=$(<.buster7/token) every_client_uses "${call[@]}" "http://$(b7 address)/mcp"
check "Codex reaches the local daemon through b7 mcp" codex_reaches local

b7 stop >/dev/null
start b7 serve --token mytoken
check "Codex reaches a daemon through b7 mcp --server --token" \
  codex_reaches flag --server 127.0.0.1:8787 --token mytoken
check "Codex reaches the daemon in B7_SERVER" codex_passes_variables
