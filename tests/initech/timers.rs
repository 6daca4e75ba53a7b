//! Timers and queues, through restarts and crashes.

use rustix::process::Signal;
use specsmith_testing::{Client, Process, json, wait_for, wait_until};

use crate::fixture::{Project, Running};
use crate::shell_agents::{self, READER, answer_dialog, await_activity, await_lines, await_text};
use crate::shell_agents::{send, status};

fn at(client: &Client, agent: &str, message: &str, delay: &str) {
    client.call("initech_at", json!({"agent": agent, "message": message, "delay": delay})).ok();
}

/// One reader, `qa`, which shows a dialog.
fn blocked_reader() -> (Project, Running) {
    let project = shell_agents::project(&["qa"], READER);
    shell_agents::show_dialog_at_start(&project, "qa");
    let running = project.serve();
    await_activity(&running.mcp(), "qa", "waiting");
    (project, running)
}

#[test]
fn a_timer_waits_for_a_stopped_agent() {
    let project = shell_agents::project(&["eng1"], READER);
    let running = project.serve();
    let client = running.mcp();
    at(&client, "eng1", "far off", "1h");
    at(&client, "eng1", "first", "50ms");
    assert_eq!(await_lines(&project, "eng1/got", 1), ["first"]);
    client.call("initech_stop", json!({"agent": "eng1"})).ok();
    at(&client, "eng1", "second", "1ms");
    wait_until("the timer is due", || status(&client, "eng1")["queued"] == 1);
    client.call("initech_start", json!({"agent": "eng1"})).ok();
    assert_eq!(await_lines(&project, "eng1/got", 2), ["first", "second"]);
    assert_eq!(status(&client, "eng1")["timers"], 1);
}

#[test]
fn queues_timers_and_beads_survive_a_kill() {
    let (project, running) = blocked_reader();
    let client = running.mcp();
    for message in ["one", "two", "three"] {
        assert!(send(&client, "qa", message).starts_with("Queued"));
    }
    project.run(&["bead", "ini-7", "--agent", "qa"]);
    at(&client, "qa", "far off", "1h");
    at(&client, "qa", "timed", "500ms");
    project.reboot(running);

    std::fs::remove_file(project.path().join("qa/asks")).unwrap();
    let mut running = project.serve();
    assert_eq!(await_lines(&project, "qa/got", 4), ["one", "two", "three", "timed"]);
    running.end(Signal::TERM);

    let running = project.serve();
    let client = running.mcp();
    send(&client, "qa", "new");
    assert_eq!(await_lines(&project, "qa/got", 5)[4..], ["new"]);
    let qa = status(&client, "qa");
    assert_eq!((&qa["timers"], &qa["bead_id"]), (&json!(1), &json!("ini-7")));
    assert!(qa["undelivered"].is_null(), "{qa}");
}

#[test]
fn a_message_cut_off_by_a_reboot_is_uncertain_and_never_sent_again() {
    let script = format!(
        "if [ ! -e first ]; then
            stty raw -echo; echo stalling; dd bs=1 count=1 of=first; echo >> first; sleep 600
        fi
        {READER}"
    );
    let project = shell_agents::project(&["eng1"], &script);
    let running = project.serve();
    await_text(&running.mcp(), "eng1", "stalling");
    let _sender = Process::spawn(project.command().args(["send", "eng1", &"x".repeat(100_000)]));
    assert_eq!(await_lines(&project, "eng1/first", 1), ["x"]);
    project.reboot(running);

    let running = project.serve();
    let client = running.mcp();
    let report = status(&client, "eng1")["undelivered"][0].take();
    assert!(report.as_str().unwrap().starts_with("Uncertain: \"xxx"), "{report}");
    wait_until("it is logged", || running.process.stderr().contains("eng1: Uncertain"));
    send(&client, "eng1", "next");
    assert_eq!(await_lines(&project, "eng1/got", 1), ["next"]);
}

#[test]
fn a_full_queue_refuses_the_new_message_and_keeps_the_rest_in_order() {
    let (project, running) = blocked_reader();
    let client = running.mcp();
    let messages: Vec<_> = (1..=100).map(|number| format!("message {number}")).collect();
    for message in &messages {
        assert!(send(&client, "qa", message).starts_with("Queued"));
    }
    let refusal = client.call("initech_send", json!({"agent": "qa", "message": "more"})).refused();
    assert!(refusal.text().contains("full at 100"), "{}", refusal.text());
    answer_dialog(&client, "qa");
    assert_eq!(await_lines(&project, "qa/got", 100), messages);
}

#[test]
fn a_failed_delivery_is_reported_and_does_not_block_the_next() {
    let (project, running) = blocked_reader();
    let client = running.mcp();
    // More than a terminal takes in one line.
    let long = "x".repeat(5000);
    assert!(send(&client, "qa", &long).starts_with("Queued"));
    send(&client, "qa", "next");
    answer_dialog(&client, "qa");
    assert_eq!(await_lines(&project, "qa/got", 1), ["next"]);
    let report =
        wait_for("a report", || status(&client, "qa")["undelivered"][0].as_str().map(String::from));
    assert!(report.starts_with("Not delivered: \"xxx"), "{report}");
    wait_until("it is logged", || running.process.stderr().contains("qa: Not delivered"));

    let refusal = client.call("initech_send", json!({"agent": "qa", "message": long})).refused();
    assert!(refusal.text().starts_with("Not delivered to qa"), "{}", refusal.text());
}

#[test]
fn a_timer_for_a_forgotten_agent_waits_until_it_is_added_again() {
    let project = shell_agents::project(&["eng1"], READER);
    let mut running = project.serve();
    let client = running.mcp();
    client.call("initech_add", json!({"role": "docs"})).ok();
    client.call("initech_stop", json!({"agent": "docs"})).ok();
    at(&client, "docs", "kept", "1ms");
    running.end(Signal::TERM);

    let mut fresh = project.command();
    fresh.arg("--fresh");
    let running = project.serve_with(fresh);
    let added = running.mcp().call("initech_add", json!({"role": "docs"})).ok();
    assert!(added.text().contains("1 message left for an earlier agent"), "{}", added.text());
    assert_eq!(await_lines(&project, "docs/got", 1), ["kept"]);
}
