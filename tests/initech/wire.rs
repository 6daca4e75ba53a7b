//! Pins every tool: the ten over HTTP, and the rest through their commands.

use std::fs;
use std::process::Command;

use serde_json::Value;
use specsmith_testing::{Client, Outcome, Scenario, json, pin};

use crate::fixture::{Project, Running, SPEC};
use crate::shell_agents::{self, READER, await_activity, await_lines, await_text, send};

/// A fleet of [`READER`] agents. Each recorded call also checks that the config file is unchanged.
struct Recorder {
    client: Client,
    running: Running,
    project: Project,
    config: Vec<u8>,
    scenario: Scenario,
}

impl Recorder {
    /// `qa` shows a dialog, and `ghost` cannot start.
    fn new(roles: &[&str]) -> Self {
        let project = shell_agents::project(roles, READER);
        shell_agents::show_dialog_at_start(&project, "qa");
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
    let mut recorder = Recorder::new(&["eng1"]);
    recorder.scenario.handshake(&recorder.client);
    let listed = recorder.client.request("tools/list", json!({})).to_string();
    assert_eq!(listed.matches("\"inputSchema\"").count(), 10);
    pin!("handshake", recorder.scenario);
}

#[test]
fn commands_are_unknown_over_mcp() {
    let mut recorder = Recorder::new(&["eng1"]);
    for name in ["bead", "timers", "interrupt", "mcp", "down"] {
        let call = json!({"name": name, "arguments": {"id": "ini-1", "agent": "eng1"}});
        let answer = recorder.scenario.request(&recorder.client, "tools/call", call);
        assert!(answer["error"].is_object(), "{answer}");
    }
    assert_eq!(shell_agents::status(&recorder.client, "eng1")["bead_id"], Value::Null);
    pin!("commands_are_unknown_over_mcp", recorder.scenario);
}

#[test]
fn peek() {
    let mut recorder = Recorder::new(&["eng1", "ghost"]);
    send(&recorder.client, "eng1", "hello");
    await_text(&recorder.client, "eng1", "got hello");
    recorder.call("initech_peek", json!({"agent": "eng1"})).ok();
    recorder.call("initech_peek", json!({"agent": "eng1", "lines": 1})).ok();
    recorder.call("initech_peek", json!({"agent": "ghost"})).ok();
    recorder.call("initech_peek", json!({"agent": "eng9"})).refused();
    pin!("initech_peek", recorder.scenario);
}

#[test]
fn patrol() {
    let mut recorder = Recorder::new(&["eng1", "eng2"]);
    recorder.call("initech_patrol", json!({})).ok();
    recorder.call("initech_patrol", json!({"lines": 0})).refused();
    pin!("initech_patrol", recorder.scenario);
}

#[test]
fn status() {
    let mut recorder = Recorder::new(&["eng1", "qa", "ghost"]);
    recorder.project.run(&["bead", "ini-42", "--agent", "eng1"]);
    recorder
        .client
        .call("initech_at", json!({"agent": "eng1", "message": "Hi", "delay": "1h"}))
        .ok();
    send(&recorder.client, "qa", "Run the tests.");
    recorder.call("initech_status", json!({})).ok();
    recorder.call("initech_status", json!({"wait_for": ["eng9"]})).refused();
    recorder.call("initech_status", json!({"wait_for": ["qa"], "timeout": "2m"})).refused();
    pin!("initech_status", recorder.scenario);
}

#[test]
fn send_message() {
    let mut recorder = Recorder::new(&["eng1", "qa", "ghost"]);
    recorder.call("initech_send", json!({"agent": "eng1", "message": "Run make test."})).ok();
    recorder
        .call("initech_send", json!({"agent": "eng1", "message": "Draft", "enter": false}))
        .ok();
    recorder.scenario.remark("A message waits while a dialog is open. Keys answer it.");
    recorder.call("initech_send", json!({"agent": "qa", "message": "Review it."})).ok();
    recorder
        .call("initech_send", json!({"agent": "qa", "message": "", "keys": ["1", "enter"]}))
        .ok();
    assert_eq!(await_lines(&recorder.project, "qa/got", 1), ["Review it."]);
    recorder.call("initech_send", json!({"agent": "ghost", "message": "Hello"})).refused();
    recorder.call("initech_send", json!({"agent": "qa", "message": ""})).refused();
    recorder.call("initech_send", json!({"agent": "qa", "message": "Hi", "keys": ["1"]})).refused();
    recorder
        .call("initech_send", json!({"agent": "qa", "message": "", "keys": ["entr"]}))
        .refused();
    pin!("initech_send", recorder.scenario);
}

#[test]
fn at() {
    let mut recorder = Recorder::new(&["eng1"]);
    let at = |agent, delay| json!({"agent": agent, "message": "Report.", "delay": delay});
    recorder.call("initech_at", at("eng1", "5m")).ok();
    recorder.call("initech_at", at("eng1", "soon")).refused();
    recorder.call("initech_at", at("eng1", "-5m")).refused();
    recorder.call("initech_at", at("eng9", "5m")).refused();
    pin!("initech_at", recorder.scenario);
}

#[test]
fn restart() {
    let mut recorder = Recorder::new(&["eng1", "ghost"]);
    recorder.call("initech_restart", json!({"agent": "eng1"})).ok();
    recorder.call("initech_restart", json!({"agent": "ghost"})).refused();
    pin!("initech_restart", recorder.scenario);
}

#[test]
fn stop() {
    let mut recorder = Recorder::new(&["eng1"]);
    recorder.call("initech_stop", json!({"agent": "eng1"})).ok();
    recorder.call("initech_stop", json!({"agent": "eng1"})).ok();
    recorder.call("initech_stop", json!({"agent": "eng9"})).refused();
    recorder.call("initech_send", json!({"agent": "eng1", "message": "Hello"})).refused();
    pin!("initech_stop", recorder.scenario);
}

#[test]
fn start() {
    let mut recorder = Recorder::new(&["eng1", "ghost"]);
    recorder.client.call("initech_stop", json!({"agent": "eng1"})).ok();
    recorder.call("initech_start", json!({"agent": "eng1"})).ok();
    recorder.call("initech_start", json!({"agent": "eng1"})).ok();
    recorder.call("initech_start", json!({"agent": "ghost"})).refused();
    pin!("initech_start", recorder.scenario);
}

#[test]
fn add() {
    let mut recorder = Recorder::new(&["eng1", "ghost"]);
    for (role, name) in [("eng1", "eng2"), ("docs", "docs"), ("docs", "docs2"), ("eng1", "eng3")] {
        let added = recorder.call("initech_add", json!({"role": role})).ok();
        assert_eq!(added.text(), format!("Added {name}."));
        send(&recorder.client, name, "here");
        assert_eq!(await_lines(&recorder.project, &format!("{name}/got"), 1), ["here"]);
    }
    recorder.call("initech_add", json!({"role": "../eng"})).refused();
    recorder.call("initech_add", json!({"role": "ghost"})).refused();
    recorder.call("initech_stop", json!({"agent": "ghost2"})).refused();
    pin!("initech_add", recorder.scenario);
}

#[test]
fn remove() {
    let mut recorder = Recorder::new(&["eng1", "eng2", "qa"]);
    recorder.call("initech_remove", json!({"agent": "eng2"})).ok();
    send(&recorder.client, "qa", "Review it.");
    recorder.call("initech_remove", json!({"agent": "qa"})).ok();
    recorder.call("initech_remove", json!({"agent": "qa"})).refused();
    assert!(recorder.project.path().join("qa/asks").exists());
    assert_eq!(recorder.client.call("initech_add", json!({"role": "qa"})).text(), "Added qa.");
    pin!("initech_remove", recorder.scenario);
}

#[test]
fn bead() {
    let mut recorder = Recorder::new(&["eng1"]);
    recorder.run(&["bead", "ini-42", "--agent", "eng1"]).ok();
    assert_eq!(shell_agents::status(&recorder.client, "eng1")["bead_id"], "ini-42");
    recorder.run(&["bead", "--clear", "--agent", "eng1"]).ok();
    assert_eq!(shell_agents::status(&recorder.client, "eng1")["bead_id"], Value::Null);
    recorder.run(&["bead", "--agent", "eng1"]).refused();
    recorder.run(&["bead", "ini-42", "--agent", "eng9"]).refused();
    pin!("bead", recorder.scenario);
}

#[test]
fn timers() {
    let mut recorder = Recorder::new(&["eng1"]);
    recorder.project.run(&["at", "eng1", "Wrap up.", "2h"]);
    recorder.project.run(&["at", "eng1", "Report.", "1h"]);
    recorder.run(&["timers", "--json"]).ok();
    recorder.run(&["timers", "--cancel", "2", "--json"]).ok();
    recorder.run(&["timers", "--cancel", "2"]).refused();
    pin!("timers", recorder.scenario);
}

#[test]
fn interrupt() {
    let mut recorder = Recorder::new(&["eng1", "ghost"]);
    recorder.run(&["interrupt", "eng1"]).ok();
    shell_agents::answer_dialog(&recorder.client, "eng1");
    assert_eq!(await_lines(&recorder.project, "eng1/got", 1), ["\x1b"]);
    recorder.run(&["interrupt", "ghost"]).refused();
    pin!("interrupt", recorder.scenario);
}

#[test]
fn mcp() {
    let mut recorder = Recorder::new(&["eng1"]);
    let port = recorder.run(&["mcp", "--json"]).ok().json()["port"].to_string();
    recorder.scenario.mask_text(&recorder.running.token, "token");
    recorder.scenario.mask_field("port").mask(&format!("localhost:{port}"), "localhost:[port]");
    let closed = Project::exactly("project: test\nroles: [eng1]\nclaude_command: [cat]\n");
    let _running = closed.serve();
    recorder.scenario.run("mcp", command(&closed, &["mcp"])).refused();
    pin!("mcp", recorder.scenario);
}

#[test]
fn down() {
    let mut recorder = Recorder::new(&["eng1"]);
    recorder.run(&["down"]).ok();
    assert_eq!(recorder.running.wait(), Some(0));
    recorder.run(&["down"]).refused();
    pin!("down", recorder.scenario);
}

#[test]
fn hand_written_commands() {
    let (home, mut scenario) = (specsmith_testing::Home::new(), Scenario::new(SPEC));
    scenario.help(|| home.command(env!("CARGO_BIN_EXE_initech")), &[]);
    pin!("help", scenario);
}
