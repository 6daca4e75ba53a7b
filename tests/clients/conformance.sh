# shellcheck shell=bash disable=SC2154

# conforms PACKAGE REVISION: runs every scenario that PACKAGE has for that revision.
conforms() {
  local release
  release=$(node -p "require('$NODE_MODULES/$1/package.json').version")
  # A run of no scenarios would exit with 0 too.
  check "Conformance $release, revision $2: only what is not offered fails" \
    prints '✓ tools-list' node "$NODE_MODULES/$1/dist/index.js" server --url "$url" \
    --suite all --spec-version "$2" --expected-failures "$CLIENTS/not-offered-${2%%-*}.yaml"
  sed -n 's/^Total:/        Its checks:/p' "$HOME/check.log"
}

start env FIXTURE_CONFORMANCE=1 fixture serve --listen 127.0.0.1:8000 --token not-a-real-token
start python "$CLIENTS/token_proxy.py" 8000 not-a-real-token
url=http://127.0.0.1:$announcement/mcp

conforms conformance-2025 2025-11-25
# The later release also checks sessions, and each message against the protocol's schema.
conforms conformance-2026 2025-11-25
conforms conformance-2026 2026-07-28
