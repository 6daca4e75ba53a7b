# shellcheck shell=bash disable=SC2154

export TRACKER_DATABASE=$HOME/issues.db
tracker open "$secret" >/dev/null
server=(tracker --database "$TRACKER_DATABASE" mcp)

every_client_uses tracker find_issues '{"where": {"is": "not", "condition": {"is": "about", "text": "?"}}}' \
  "${server[@]}"
for step in resource prompt question; do
  check "tracker on stdio: a person uses a $step in Claude Code" \
    prints "^ok" python "$CLIENTS/tracker.py" "$step" "$secret" "${server[@]}"
done
