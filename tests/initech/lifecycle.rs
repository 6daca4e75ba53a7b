//! Agents starting, working and ending.

use std::process::Command;

use rustix::process::Signal;
use serde_json::Value;
use specsmith_testing::{Pending, json, run, wait_until};

use crate::fixture::INITECH;
use crate::shell_agents::{self, READER, await_activity, await_lines, await_text, send, status};

/// With job control on, the orphan leaves both its parent and its process group.
const STARTS_DETACHED_CHILD: &str = "
bash -c 'set -m; trap \"\" HUP TERM; sleep 600 </dev/null >/dev/null 2>&1 & echo $! >> pids'
echo $$ >> pids
exec cat";

fn is_alive(pid: &str) -> bool {
    run(Command::new("sh").args(["-c", "kill -0 $0", pid])).code == Some(0)
}

#[test]
fn a_missing_command_is_explained_and_the_others_run() {
    let project = shell_agents::project(&["ghost", "eng1"], READER);
    let running = project.serve();
    let client = running.mcp();
    let ghost = status(&client, "ghost");
    assert_eq!((&ghost["activity"], &ghost["alive"]), (&json!("dead"), &json!(false)));
    assert!(ghost["problem"].as_str().unwrap().contains("no-such-program"), "{ghost}");
    send(&client, "eng1", "hello");
    assert_eq!(await_lines(&project, "eng1/got", 1), ["hello"]);
}

#[test]
fn an_agent_can_call_initech_but_does_not_get_the_token() {
    let script = format!(
        "echo \"token=$INITECH_MCP_TOKEN\" > seen; cd /; '{INITECH}' bead \"for-$INITECH_AGENT\"; cat"
    );
    let project = shell_agents::project(&["eng1"], &script);
    let mut command = project.command();
    command.env("INITECH_MCP_TOKEN", "a-secret-for-clients-only");
    let running = project.serve_with(command);
    assert_eq!(await_lines(&project, "eng1/seen", 1), ["token="]);
    let client = running.mcp();
    wait_until("the bead is set", || status(&client, "eng1")["bead_id"] == "for-eng1");
}

#[test]
fn a_detached_child_does_not_survive_its_agent() {
    let project = shell_agents::project(&["a", "b", "c", "d"], STARTS_DETACHED_CHILD);
    let mut running = project.serve();
    let client = running.mcp();
    let pids = |agent| await_lines(&project, &format!("{agent}/pids"), 2);
    for (agent, tool) in [("a", "initech_stop"), ("b", "initech_restart"), ("c", "initech_remove")]
    {
        let pids = pids(agent);
        assert!(pids.iter().all(|pid| is_alive(pid)));
        client.call(tool, json!({"agent": agent})).ok();
        assert!(!pids.iter().any(|pid| is_alive(pid)), "a survivor of {tool}");
    }
    let pids = pids("d");
    running.end(Signal::TERM);
    assert!(!pids.iter().any(|pid| is_alive(pid)), "a survivor of quitting");
}

#[test]
fn overlapping_starts_and_stops_leave_one_program() {
    let project = shell_agents::project(&["eng1"], "echo $$ >> pids; echo ready; exec cat");
    let running = project.serve();
    let client = running.mcp();
    let tools = ["initech_restart", "initech_stop", "initech_start", "initech_start"].repeat(4);
    let calls: Vec<_> =
        tools.iter().map(|tool| client.start(tool, json!({"agent": "eng1"}))).collect();
    calls.into_iter().for_each(|call| drop(call.wait().ok()));
    client.call("initech_start", json!({"agent": "eng1"})).ok();
    await_text(&client, "eng1", "ready");
    let pids = await_lines(&project, "eng1/pids", 1);
    assert_eq!(pids.iter().filter(|pid| is_alive(pid)).count(), 1);
}

#[test]
fn an_agent_is_not_dead_during_a_restart() {
    // It ignores SIGHUP and SIGTERM, so that ending it takes a while.
    let project =
        shell_agents::project(&["eng1"], &format!("trap '' HUP TERM; {READER} sleep 600"));
    let running = project.serve();
    let client = running.mcp();
    await_text(&client, "eng1", "is ready");
    let restart = client.start("initech_restart", json!({"agent": "eng1"}));
    wait_until("it has restarted", || {
        assert_eq!(status(&client, "eng1")["alive"], true);
        send(&client, "eng1", "hello");
        restart.is_answered()
    });
    restart.wait().ok();
}

#[test]
fn overlapping_adds_get_different_names() {
    let project = shell_agents::project(&["eng", "qa09"], READER);
    let running = project.serve();
    let client = running.mcp();
    let calls = ["eng", "eng", "eng", "qa09"]
        .map(|role| client.start("initech_add", json!({"role": role})));
    let mut replies = calls.map(|call| call.wait().ok().text().to_owned());
    replies.sort();
    assert_eq!(replies, ["Added eng2.", "Added eng3.", "Added eng4.", "Added qa10."]);
}

#[test]
fn memory_counts_the_whole_tree() {
    let script = "bash -c 'printf -v held %20000000s; echo holding; read -r line'; echo over";
    let project = shell_agents::project(&["eng1"], script);
    let running = project.serve();
    let client = running.mcp();
    await_text(&client, "eng1", "holding");
    assert!(status(&client, "eng1")["memory"].as_u64().unwrap() > 20_000_000);
    client.call("initech_stop", json!({"agent": "eng1"})).ok();
    assert_eq!(status(&client, "eng1")["memory"], 0);
}

#[test]
fn wait_for_returns_when_work_ends_a_person_is_needed_or_the_agent_dies() {
    let project = shell_agents::project(&["eng1"], READER);
    let running = project.serve();
    let client = running.mcp();
    let wait =
        |timeout| client.start("initech_status", json!({"wait_for": ["eng1"], "timeout": timeout}));
    let seen = |call: Pending| -> Value { call.wait().ok().json()[0].take() };
    await_text(&client, "eng1", "is ready");

    send(&client, "eng1", "work");
    let waiting = wait("50s");
    await_lines(&project, "eng1/got", 1);
    await_activity(&client, "eng1", "running");
    assert_eq!(seen(wait("200ms"))["activity"], "running");
    assert!(!waiting.is_answered());
    project.home.write("project/eng1/done", "");
    assert_eq!(seen(waiting)["activity"], "idle");

    send(&client, "eng1", "ask");
    assert_eq!(seen(wait("50s"))["activity"], "waiting");

    send(&client, "eng1", "quit");
    shell_agents::answer_dialog(&client, "eng1");
    await_lines(&project, "eng1/got", 3);
    assert_eq!(seen(wait("50s"))["problem"], "exited with code 3");
}

#[test]
fn long_replies_are_cut_and_say_so() {
    let script = "printf '%0100d\\n' $(seq 2000); echo last; cat";
    let project = shell_agents::project(&["eng1", "eng2"], script);
    let running = project.serve();
    let client = running.mcp();
    await_text(&client, "eng1", "last");
    await_text(&client, "eng2", "last");
    let peek = client.call("initech_peek", json!({"agent": "eng1", "lines": 5000})).ok();
    let patrol = client.call("initech_patrol", json!({"lines": 5000})).ok().json();
    for (text, limit) in [(peek.text(), 40_000), (patrol["eng2"].as_str().unwrap(), 20_000)] {
        let (note, kept) = text.split_once('\n').unwrap();
        assert!(note.starts_with("[Cut to fit"), "{note}");
        assert!((limit - 200..=limit).contains(&kept.len()) && kept.ends_with("2000\nlast"));
    }
}
