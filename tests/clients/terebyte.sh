# shellcheck shell=bash disable=SC2154
trap 'terebyte stop >/dev/null' EXIT

pair_with_a_room() {
  local pairing code=
  terebyte member create Plans || return
  echo "$secret" >hello.md
  terebyte member put Plans hello.md || return
  exec {pairing}< <(terebyte pair --name Claude)
  until [[ $code =~ [0-9A-Z]{3}-[0-9A-Z]{3}-[0-9A-Z]{3} ]]; do
    read -r -t 60 -u "$pairing" code || return
  done
  terebyte member grant "${BASH_REMATCH[0]}" --room Plans --allow read,add,change --until 1h || return
  cat <&"$pairing"
}

program=$(command -v terebyte)
check "An agent pairs with a room" pair_with_a_room
every_client_uses terebyte files_read '{"path": "hello.md"}' "$program" mcp

# Runs the docs' own commands for one client, in a home where nothing else names the server.
install_as_documented() {
  grep "^$1 " "$REPOSITORY/spec/docs/terebyte-kits.md" >install.sh || return
  timeout 120 bash -ex install.sh < <(yes)
}

plugin_connects() (
  export HOME=$HOME/plugin-user
  mkdir "$HOME"
  install_as_documented claude || return
  timeout 120 claude plugin details terebyte | tee /dev/stderr | grep 'Skills (1)' || return
  timeout 120 env -C "$HOME" claude mcp list | tee /dev/stderr | grep '^plugin:terebyte:.* Connected'
)

extension_connects() {
  install_as_documented gemini || return
  timeout 120 gemini skills list 2>&1 | tee /dev/stderr | grep 'terebyte/SKILL.md' || return
  timeout 120 gemini mcp list 2>&1 | tee /dev/stderr | grep 'terebyte.* Connected'
}

# The kit's own build would compile the program again. tests/kits/run checks that one.
install_kit() {
  specsmith package "$REPOSITORY/spec/terebyte.yaml" --binary "$program" --only npm --out kit \
    --npm-files "$REPOSITORY/servers/terebyte/kits/npm" &&
    npm install --offline --prefix . ./kit/*.tgz
}

kit=node_modules/terebyte
check "The npm kit installs" install_kit
check "Claude Code accepts its marketplace" timeout 120 claude plugin validate --strict "$kit"
check "Claude Code accepts its plugin" \
  timeout 120 claude plugin validate --strict "$kit/.claude-plugin/plugin.json"
check "The docs' commands install the plugin, which connects" plugin_connects
check "Gemini CLI accepts its extension" timeout 120 gemini extensions validate "$kit"
check "The docs' command installs the extension, which connects" extension_connects
