//! Pins every tool: the ten over HTTP, and the rest through their commands.

use std::fs;
use std::process::Command;

use serde_json::Value;
use specsmith_testing::{Client, Outcome, Scenario, json, pin};

use crate::crew::{self, READER, await_activity, await_lines, await_text, send};
use crate::fixture::{Project, Running, SPEC};

/// A fleet of [`READER`] agents. Each recorded call also checks that the config file is unchanged.
struct Stage {
    client: Client,
    running: Running,
    project: Project,
    config: Vec<u8>,
    scenario: Scenario,
}

impl Stage {
    /// `qa` shows a dialog, and `ghost` cannot start.
    fn new(roles: &[&str]) -> Self {
        let project = crew::project(roles, READER);
        crew::plant_dialog(&project, "qa");
        let running = project.serve();
        let client = running.mcp();
        for &role in roles {
            match role {
                "qa" => await_activity(&client, role, "waiting"),
                "ghost" => {}
                _ => {
                    await_text(&client, role, "is ready");
                    client.call("initech_status", json!({"wait_for": [role]})).ok();
                }
            }
        }
        let config = fs::read(project.config_path()).unwrap();
        Self { client, running, project, config, scenario: Scenario::new(SPEC) }
    }

    fn call(&mut self, tool: &str, arguments: Value) -> Outcome {
        let outcome = self.scenario.call(&self.client, tool, arguments);
        assert_eq!(fs::read(self.project.config_path()).unwrap(), self.config);
        outcome
    }

    fn run(&mut self, words: &[&str]) -> Outcome {
        let outcome = self.scenario.run(words[0], command(&self.project, words));
        assert_eq!(fs::read(self.project.config_path()).unwrap(), self.config);
        outcome
    }
}

fn command(project: &Project, words: &[&str]) -> Command {
    let mut command = project.command();
    command.args(words);
    command
}

#[test]
fn every_tool_is_pinned() {
    specsmith_testing::assert_every_tool_pinned(SPEC, "../../tests/initech/snapshots", &[]);
}

#[test]
fn handshake() {
    let mut stage = Stage::new(&["eng1"]);
    stage.scenario.handshake(&stage.client);
    let listed = stage.client.request("tools/list", json!({})).to_string();
    assert_eq!(listed.matches("\"inputSchema\"").count(), 10);
    pin!("handshake", stage.scenario);
}

#[test]
fn commands_are_unknown_over_mcp() {
    let mut stage = Stage::new(&["eng1"]);
    for name in ["bead", "timers", "interrupt", "mcp", "down"] {
        let call = json!({"name": name, "arguments": {"id": "ini-1", "agent": "eng1"}});
        let answer = stage.scenario.request(&stage.client, "tools/call", call);
        assert!(answer["error"].is_object(), "{answer}");
    }
    assert_eq!(crew::status(&stage.client, "eng1")["bead_id"], Value::Null);
    pin!("commands_are_unknown_over_mcp", stage.scenario);
}

#[test]
fn peek() {
    let mut stage = Stage::new(&["eng1", "ghost"]);
    send(&stage.client, "eng1", "hello");
    await_text(&stage.client, "eng1", "got hello");
    stage.call("initech_peek", json!({"agent": "eng1"})).ok();
    stage.call("initech_peek", json!({"agent": "eng1", "lines": 1})).ok();
    stage.call("initech_peek", json!({"agent": "ghost"})).ok();
    stage.call("initech_peek", json!({"agent": "eng9"})).refused();
    pin!("initech_peek", stage.scenario);
}

#[test]
fn patrol() {
    let mut stage = Stage::new(&["eng1", "eng2"]);
    stage.call("initech_patrol", json!({})).ok();
    stage.call("initech_patrol", json!({"lines": 0})).refused();
    pin!("initech_patrol", stage.scenario);
}

#[test]
fn status() {
    let mut stage = Stage::new(&["eng1", "qa", "ghost"]);
    stage.project.run(&["bead", "ini-42", "--agent", "eng1"]);
    stage.client.call("initech_at", json!({"agent": "eng1", "message": "Hi", "delay": "1h"})).ok();
    send(&stage.client, "qa", "Run the tests.");
    stage.call("initech_status", json!({})).ok();
    stage.call("initech_status", json!({"wait_for": ["eng9"]})).refused();
    stage.call("initech_status", json!({"wait_for": ["qa"], "timeout": "2m"})).refused();
    pin!("initech_status", stage.scenario);
}

#[test]
fn send_message() {
    let mut stage = Stage::new(&["eng1", "qa", "ghost"]);
    stage.call("initech_send", json!({"agent": "eng1", "message": "Run make test."})).ok();
    stage.call("initech_send", json!({"agent": "eng1", "message": "Draft", "enter": false})).ok();
    stage.scenario.remark("A message waits while a dialog is open. Keys answer it.");
    stage.call("initech_send", json!({"agent": "qa", "message": "Review it."})).ok();
    stage.call("initech_send", json!({"agent": "qa", "message": "", "keys": ["1", "enter"]})).ok();
    assert_eq!(await_lines(&stage.project, "qa/got", 1), ["Review it."]);
    stage.call("initech_send", json!({"agent": "ghost", "message": "Hello"})).refused();
    stage.call("initech_send", json!({"agent": "qa", "message": ""})).refused();
    stage.call("initech_send", json!({"agent": "qa", "message": "Hi", "keys": ["1"]})).refused();
    stage.call("initech_send", json!({"agent": "qa", "message": "", "keys": ["entr"]})).refused();
    pin!("initech_send", stage.scenario);
}

#[test]
fn at() {
    let mut stage = Stage::new(&["eng1"]);
    let at = |agent, delay| json!({"agent": agent, "message": "Report.", "delay": delay});
    stage.call("initech_at", at("eng1", "5m")).ok();
    stage.call("initech_at", at("eng1", "soon")).refused();
    stage.call("initech_at", at("eng1", "-5m")).refused();
    stage.call("initech_at", at("eng9", "5m")).refused();
    pin!("initech_at", stage.scenario);
}

#[test]
fn restart() {
    let mut stage = Stage::new(&["eng1", "ghost"]);
    stage.call("initech_restart", json!({"agent": "eng1"})).ok();
    stage.call("initech_restart", json!({"agent": "ghost"})).refused();
    pin!("initech_restart", stage.scenario);
}

#[test]
fn stop() {
    let mut stage = Stage::new(&["eng1"]);
    stage.call("initech_stop", json!({"agent": "eng1"})).ok();
    stage.call("initech_stop", json!({"agent": "eng1"})).ok();
    stage.call("initech_stop", json!({"agent": "eng9"})).refused();
    stage.call("initech_send", json!({"agent": "eng1", "message": "Hello"})).refused();
    pin!("initech_stop", stage.scenario);
}

#[test]
fn start() {
    let mut stage = Stage::new(&["eng1", "ghost"]);
    stage.client.call("initech_stop", json!({"agent": "eng1"})).ok();
    stage.call("initech_start", json!({"agent": "eng1"})).ok();
    stage.call("initech_start", json!({"agent": "eng1"})).ok();
    stage.call("initech_start", json!({"agent": "ghost"})).refused();
    pin!("initech_start", stage.scenario);
}

#[test]
fn add() {
    let mut stage = Stage::new(&["eng1", "ghost"]);
    for (role, name) in [("eng1", "eng2"), ("docs", "docs"), ("docs", "docs2"), ("eng1", "eng3")] {
        let added = stage.call("initech_add", json!({"role": role})).ok();
        assert_eq!(added.text(), format!("Added {name}."));
        send(&stage.client, name, "here");
        assert_eq!(await_lines(&stage.project, &format!("{name}/got"), 1), ["here"]);
    }
    stage.call("initech_add", json!({"role": "../eng"})).refused();
    stage.call("initech_add", json!({"role": "ghost"})).refused();
    stage.call("initech_stop", json!({"agent": "ghost2"})).refused();
    pin!("initech_add", stage.scenario);
}

#[test]
fn remove() {
    let mut stage = Stage::new(&["eng1", "eng2", "qa"]);
    stage.call("initech_remove", json!({"agent": "eng2"})).ok();
    send(&stage.client, "qa", "Review it.");
    stage.call("initech_remove", json!({"agent": "qa"})).ok();
    stage.call("initech_remove", json!({"agent": "qa"})).refused();
    assert!(stage.project.path().join("qa/asks").exists());
    assert_eq!(stage.client.call("initech_add", json!({"role": "qa"})).text(), "Added qa.");
    pin!("initech_remove", stage.scenario);
}

#[test]
fn bead() {
    let mut stage = Stage::new(&["eng1"]);
    stage.run(&["bead", "ini-42", "--agent", "eng1"]).ok();
    assert_eq!(crew::status(&stage.client, "eng1")["bead_id"], "ini-42");
    stage.run(&["bead", "--clear", "--agent", "eng1"]).ok();
    assert_eq!(crew::status(&stage.client, "eng1")["bead_id"], Value::Null);
    stage.run(&["bead", "--agent", "eng1"]).refused();
    stage.run(&["bead", "ini-42", "--agent", "eng9"]).refused();
    pin!("bead", stage.scenario);
}

#[test]
fn timers() {
    let mut stage = Stage::new(&["eng1"]);
    stage.project.run(&["at", "eng1", "Wrap up.", "2h"]);
    stage.project.run(&["at", "eng1", "Report.", "1h"]);
    stage.run(&["timers", "--json"]).ok();
    stage.run(&["timers", "--cancel", "2", "--json"]).ok();
    stage.run(&["timers", "--cancel", "2"]).refused();
    pin!("timers", stage.scenario);
}

#[test]
fn interrupt() {
    let mut stage = Stage::new(&["eng1", "ghost"]);
    stage.run(&["interrupt", "eng1"]).ok();
    crew::answer_dialog(&stage.client, "eng1");
    assert_eq!(await_lines(&stage.project, "eng1/got", 1), ["\x1b"]);
    stage.run(&["interrupt", "ghost"]).refused();
    pin!("interrupt", stage.scenario);
}

#[test]
fn mcp() {
    let mut stage = Stage::new(&["eng1"]);
    let port = stage.run(&["mcp", "--json"]).ok().json()["port"].to_string();
    stage.scenario.mask_text(&stage.running.token, "token");
    stage.scenario.mask_field("port").mask(&format!("localhost:{port}"), "localhost:[port]");
    let closed = Project::exactly("project: test\nroles: [eng1]\nclaude_command: [cat]\n");
    let _running = closed.serve();
    stage.scenario.run("mcp", command(&closed, &["mcp"])).refused();
    pin!("mcp", stage.scenario);
}

#[test]
fn down() {
    let mut stage = Stage::new(&["eng1"]);
    stage.run(&["down"]).ok();
    assert_eq!(stage.running.wait(), Some(0));
    stage.run(&["down"]).refused();
    pin!("down", stage.scenario);
}

#[test]
fn hand_written_commands() {
    let (home, mut scenario) = (specsmith_testing::Home::new(), Scenario::new(SPEC));
    scenario.help(|| home.command(env!("CARGO_BIN_EXE_initech")), &[]);
    pin!("help", scenario);
}
