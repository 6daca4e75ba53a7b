# shellcheck shell=bash
trap 'b7 stop >/dev/null' EXIT

claude_connects_over_http() {
  b7 status || return
  claude_connects buster7-http http://127.0.0.1:8787/mcp --transport http \
    --header "Authorization: Bearer $(<"$HOME/.buster7/token")"
}

# codex_reaches SOURCE COMMAND...: once registered, COMMAND reaches a daemon named by SOURCE.
codex_reaches() {
  local source=$1 call=(timeout 120 python "$REPOSITORY/tests/clients/codex_calls.py" buster7)
  shift
  timeout 120 codex mcp add buster7 -- "$@" && "${call[@]}" status || return
  "${call[@]}" server_status | grep "\"source\":\"$source\",\"reachable\":true"
}

codex_reaches_by_flags() {
  b7 stop || return
  # Through a pipe, so that its first line tells when it listens.
  local announcement
  exec {announcement}< <(b7 serve --token mytoken)
  read -r -t 60 -u "$announcement" || return
  codex_reaches flag b7 mcp --server 127.0.0.1:8787 --token mytoken
}

program=$(command -v b7)
check "Claude Code connects to b7 mcp" claude_connects buster7 -s user -- "$program" mcp
check "Codex calls b7 mcp" codex_reaches local "$program" mcp
check "The Inspector's --strict accepts b7 mcp" inspector_accepts b7 mcp
check "The Python client works in a terminal" timeout 300 python "$REPOSITORY/tests/clients/buster7.py"
check "Claude Code connects to the daemon's /mcp" claude_connects_over_http
check "Codex calls b7 mcp with --server and --token" codex_reaches_by_flags
