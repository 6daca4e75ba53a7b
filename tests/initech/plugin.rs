//! The Claude Code plugin agrees with the spec.

use std::collections::BTreeSet;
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
fn the_manifests_carry_the_specs_name_version_and_description() {
    let listed = &json(".claude-plugin/marketplace.json")["plugins"][0];
    let folder = listed["source"].as_str().unwrap();
    let plugin = json(&format!("{folder}/.claude-plugin/plugin.json"));
    for manifest in [listed, &plugin] {
        assert_eq!(manifest["name"], SPEC.name);
        assert_eq!(manifest["description"], SPEC.description);
    }
    assert_eq!(plugin["version"], SPEC.version);
    assert_eq!(SPEC.version, env!("CARGO_PKG_VERSION"));

    let server = &json(&format!("{folder}/.mcp.json"))["mcpServers"][SPEC.name];
    assert_eq!(server["url"], "${INITECH_MCP_URL:-http://localhost:9200/mcp}");
    assert_eq!(server["headers"]["Authorization"], "Bearer ${INITECH_MCP_TOKEN}");
}

#[test]
fn the_skill_names_every_tool_and_no_other() {
    let skill = read("servers/initech/plugin/skills/fleet-coordinator/SKILL.md");
    assert!(skill.starts_with("---\nname: fleet-coordinator\n"));
    let named: BTreeSet<_> = skill.split('`').filter(|word| word.starts_with("initech_")).collect();
    let offered = SPEC.tools.iter().filter(|tool| tool.mcp).map(|tool| tool.name);
    assert_eq!(named, offered.collect());
}
