//! Pins what crosses the wire: the handshake, and a success and a failure of each tool.

use specsmith_testing::{Client, Scenario, assert_every_tool_pinned, json, pin, wait_until};

use crate::b7::B7;

pub const SPEC: &str = "../../spec/buster7.yaml";

/// A scenario whose daemon has one session, `build`, at its prompt.
fn begin(b7: &B7) -> (Scenario, Client) {
    let client = b7.mcp();
    let made = client.call("new_session", json!({"name": "build"})).ok().json();
    let mut scenario = Scenario::new(SPEC);
    scenario.mask_text(made["command"].as_str().unwrap(), "shell");
    scenario.mask_ids(r"\bs[0-9a-f]{8}\b", "session").mask_field("uptime_seconds");
    (scenario, client)
}

/// Runs a command in `build`, unrecorded, and waits for the next prompt.
fn run(client: &Client, command: &str) {
    client.call("send_input", json!({"session": "build", "text": command, "wait": "done"})).ok();
    wait_until("the prompt", || {
        client.call("read_screen", json!({"session": "build"})).text().ends_with("\n$")
    });
}

#[test]
fn every_tool_is_pinned() {
    assert_every_tool_pinned(SPEC, "../../tests/buster7/snapshots", &[]);
}

#[test]
fn the_21_tools_list_in_16_000_bytes() {
    let listed = B7::new().mcp().request("tools/list", json!({}));
    let tools = listed["result"]["tools"].as_array().unwrap();
    let names: Vec<_> = tools.iter().map(|tool| tool["name"].as_str().unwrap()).collect();
    assert_eq!(
        names.join(" "),
        "status server_status list_sessions new_session kill_sessions send_input resize \
         read_screen search_screen chat list_projects add_project remove_project pin_project \
         order_projects list_workspaces new_worktree remove_worktree list_files read_file list_dirs"
    );
    let bytes = listed.to_string().len();
    assert!(bytes < 16_000, "{bytes} bytes");
}

#[test]
fn handshake() {
    let b7 = B7::new();
    let mut scenario = Scenario::new(SPEC);
    scenario.handshake(&b7.mcp());
    pin!("handshake", scenario);
}

#[test]
fn status() {
    let b7 = B7::new();
    let (mut scenario, client) = begin(&b7);
    scenario.call(&client, "status", json!({})).ok();
    scenario.call(&client, "status", json!({"verbose": true})).refused();
    pin!("status", scenario);
}

#[test]
fn server_status() {
    let b7 = B7::new();
    let (mut scenario, client) = begin(&b7);
    scenario.call(&client, "server_status", json!({})).ok();
    scenario.call(&client, "server_status", json!({"server": "elsewhere"})).refused();
    pin!("server_status", scenario);
}

#[test]
fn list_sessions() {
    let b7 = B7::new();
    let (mut scenario, client) = begin(&b7);
    client.call("new_session", json!({"name": "check", "command": "exit 3"})).ok();
    client.call("send_input", json!({"session": "check", "wait": "done"})).ok();
    scenario.call(&client, "list_sessions", json!({})).ok();
    scenario.call(&client, "list_sessions", json!({"offset": -1})).refused();
    pin!("list_sessions", scenario);
}

#[test]
fn new_session() {
    let b7 = B7::new();
    let (mut scenario, client) = begin(&b7);
    scenario.call(&client, "new_session", json!({"name": "web", "cols": 100})).ok();
    scenario.call(&client, "new_session", json!({"name": "web"})).refused();
    scenario.call(&client, "new_session", json!({"cwd": "missing"})).refused();
    pin!("new_session", scenario);
}

#[test]
fn kill_sessions() {
    let b7 = B7::new();
    let (mut scenario, client) = begin(&b7);
    scenario.remark("One unknown name kills none.");
    scenario.call(&client, "kill_sessions", json!({"sessions": ["build", "biuld"]})).refused();
    scenario.call(&client, "kill_sessions", json!({"sessions": ["build"]})).ok();
    scenario.call(&client, "list_sessions", json!({})).ok();
    pin!("kill_sessions", scenario);
}

#[test]
fn send_input() {
    let b7 = B7::new();
    let (mut scenario, client) = begin(&b7);
    let mut send = |remark: &str, mut arguments: specsmith_testing::Value| {
        arguments.as_object_mut().unwrap().shift_insert(0, "session".into(), "build".into());
        scenario.remark(remark).call(&client, "send_input", arguments)
    };
    send(
        "One call gives the output and the exit code.",
        json!({"text": "echo hello; false", "wait": "done"}),
    )
    .ok();
    send(
        "Wait for a line.",
        json!({"text": "read -rp 'Name? ' name; echo \"Hi, $name\"", "until": r"Name\?"}),
    )
    .ok();
    send("Answer the program.", json!({"text": "Ada", "wait": "done"})).ok();
    send("A key that does not exist.", json!({"keys": ["Ctrl-Banana"]})).refused();
    send("A pattern that does not compile.", json!({"text": "make", "until": "done ("})).refused();
    send("End the shell.", json!({"text": "exit 7", "wait": "done"})).ok();
    send("An exited session takes no input.", json!({"text": "ls"})).refused();
    pin!("send_input", scenario);
}

#[test]
fn resize() {
    let b7 = B7::new();
    let (mut scenario, client) = begin(&b7);
    scenario.call(&client, "resize", json!({"session": "build", "cols": 200, "rows": 50})).ok();
    let size = json!({"session": "build", "text": "stty size", "wait": "done"});
    scenario.call(&client, "send_input", size).ok();
    scenario.call(&client, "resize", json!({"session": "build", "cols": 1, "rows": 50})).refused();
    pin!("resize", scenario);
}

#[test]
fn read_screen() {
    let b7 = B7::new();
    let (mut scenario, client) = begin(&b7);
    run(&client, r"printf 'one\n\e[7mtwo\e[0m\nthree\n'");
    for (remark, arguments) in [
        ("The screen.", json!({"session": "build"})),
        ("With styles.", json!({"session": "build", "styles": true})),
        ("The last lines.", json!({"session": "build", "lines": 2})),
        ("Lines by number.", json!({"session": "build", "from_line": 2, "lines": 2})),
    ] {
        scenario.remark(remark).call(&client, "read_screen", arguments).ok();
    }
    scenario.call(&client, "read_screen", json!({"session": "web"})).refused();
    pin!("read_screen", scenario);
}

#[test]
fn search_screen() {
    let b7 = B7::new();
    let (mut scenario, client) = begin(&b7);
    b7.home().write("log", "compiling\nError: no main\nstopped\nerror: 2 warnings\n");
    run(&client, "cat log");
    let first = json!({"session": "build", "pattern": "error", "ignore_case": true, "context": 1, "limit": 1});
    scenario.call(&client, "search_screen", first).ok();
    scenario.call(&client, "search_screen", json!({"pattern": r"\d+ warn", "regex": true})).ok();
    scenario.call(&client, "search_screen", json!({"pattern": "[a", "regex": true})).refused();
    pin!("search_screen", scenario);
}

#[test]
fn hand_written_commands() {
    let (home, mut scenario) = (specsmith_testing::Home::new(), Scenario::new(SPEC));
    scenario.help(|| home.command(env!("CARGO_BIN_EXE_b7")), &[]);
    pin!("help", scenario);
}
