# shellcheck shell=bash
trap 'b7 stop >/dev/null' EXIT

claude_connects_over_http() {
  b7 status || return
  claude_connects buster7-http http://127.0.0.1:8787/mcp --transport http \
    --header "Authorization: Bearer $(<"$HOME/.buster7/token")"
}

check "Claude Code connects to b7 mcp" claude_connects buster7 -- b7 mcp
check "The Inspector's --strict accepts b7 mcp" inspector_accepts b7 mcp
check "The Python client works in a terminal" timeout 300 python "$REPOSITORY/tests/clients/buster7.py"
check "Claude Code connects to the daemon's /mcp" claude_connects_over_http
