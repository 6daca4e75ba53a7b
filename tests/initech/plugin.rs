//! The Claude Code plugin's connection. `specsmith docs --check` covers its other facts.

use std::fs;

use initech_core::api::SPEC;
use specsmith_testing::Value;

fn read(path: &str) -> String {
    fs::read_to_string(format!("{}/../../{path}", env!("CARGO_MANIFEST_DIR"))).expect(path)
}

fn json(path: &str) -> Value {
    serde_json::from_str(&read(path)).expect(path)
}

#[test]
fn the_listed_plugin_connects_under_the_specs_name() {
    let listed = &json(".claude-plugin/marketplace.json")["plugins"][0];
    let folder = listed["source"].as_str().unwrap();
    assert_eq!(SPEC.version, env!("CARGO_PKG_VERSION"));

    let server = &json(&format!("{folder}/.mcp.json"))["mcpServers"][SPEC.name];
    assert_eq!(server["url"], "${INITECH_MCP_URL:-http://localhost:9200/mcp}");
    assert_eq!(server["headers"]["Authorization"], "Bearer ${INITECH_MCP_TOKEN}");
}
