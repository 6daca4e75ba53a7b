//! Drives the real binary. These are also the tests of settings, resources, prompts and questions.

mod asking;
mod commands;
mod resources;
mod settings;
mod stateless;
mod wire;

use std::process::Command;

use specsmith_testing::{Client, Home, Process, Value, json};

fn tracker(home: &Home) -> Command {
    home.command(env!("CARGO_BIN_EXE_tracker"))
}

/// A client that supports questions to the user, with the issues "First" and "Second" open.
fn with_issues(home: &Home) -> Client {
    let client = Client::stdio_with_person(tracker(home).arg("mcp"));
    for title in ["First", "Second"] {
        client.call("open_issue", json!({"title": title})).ok();
    }
    client
}

fn open_titles(home: &Home) -> Vec<String> {
    let found = specsmith_testing::run(tracker(home).args(["find", "--order", "id"]));
    let issues: Value = found.stdout.parse().unwrap();
    issues.as_array().unwrap().iter().map(|issue| issue["title"].as_str().unwrap().into()).collect()
}

const TOKEN: &str = "not-a-real-token";

/// A server on HTTP, and its URL.
fn serve(home: &Home, flags: &[&str]) -> (Process, String) {
    let words = ["serve", "--listen", "127.0.0.1:0", "--token", TOKEN];
    let server = Process::spawn(tracker(home).args(words).args(flags));
    let url = server.read_line().strip_prefix("MCP: ").unwrap().to_owned();
    (server, url)
}

#[track_caller]
fn assert_contains(text: impl ToString, part: &str) {
    let text = text.to_string();
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}
