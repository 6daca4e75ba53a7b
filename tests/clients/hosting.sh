# shellcheck shell=bash disable=SC2154

# Node finds packages only from the folder of a script.
ln -s "$NODE_MODULES" node_modules
cp "$CLIENTS"/hosting/*.mjs .

for revision in handshake stateless; do
  check "Two users sign in with the TypeScript SDK ($revision), and no call fails as replicas restart" \
    timeout 300 node replicas.mjs "$revision"
done
