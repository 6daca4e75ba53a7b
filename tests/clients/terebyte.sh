# shellcheck shell=bash
trap 'terebyte stop >/dev/null' EXIT

pair_with_a_room() {
  local pairing code=
  terebyte member create Plans || return
  echo "Hello from the room" >hello.md
  terebyte member put Plans hello.md || return
  exec {pairing}< <(terebyte pair --name Claude)
  until [[ $code =~ [0-9A-Z]{3}-[0-9A-Z]{3}-[0-9A-Z]{3} ]]; do
    read -r -t 60 -u "$pairing" code || return
  done
  terebyte member grant "${BASH_REMATCH[0]}" --room Plans --allow read,add,change --until 1h || return
  cat <&"$pairing"
}

inspector_reads_a_file() {
  timeout 120 mcp-inspector --cli terebyte mcp --method tools/call --tool-name files_read \
    --tool-arg path=hello.md | grep "Hello from the room"
}

codex_lists_the_room() {
  timeout 120 codex mcp add terebyte -- "$program" mcp || return
  timeout 120 python "$REPOSITORY/tests/clients/codex_calls.py" terebyte rooms_list | grep Plans
}

program=$(command -v terebyte)
check "Claude Code connects to terebyte mcp" claude_connects terebyte -s user -- "$program" mcp
check "The Inspector's --strict accepts terebyte mcp" inspector_accepts terebyte mcp
check "An agent pairs with a room" pair_with_a_room
check "The Inspector reads a file from it" inspector_reads_a_file
check "Codex lists it" codex_lists_the_room
