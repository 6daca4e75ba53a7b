//! When a message cannot be delivered, its sender is told, and it is never sent twice.

use rustix::process::Signal;
use specsmith_testing::{Process, json};

use super::{CODING_AGENTS, MARK, TestFleet, for_each};
use crate::stand_in::{QUESTION, StandIn, pasted};

#[test]
fn a_dialog_that_opens_after_the_paste_gets_no_submit_key() {
    for_each(CODING_AGENTS, |agent| {
        let fleet = TestFleet::idle(&agent);
        agent.execute("stop_listening");
        let sending =
            fleet.client.start("initech_send", json!({"agent": "eng", "message": "hello"}));
        agent.execute("await_input");
        agent.open_dialog();
        fleet.wait_for("waiting");
        agent.execute("listen");
        let reply = sending.wait().refused();
        assert!(reply.text().contains(QUESTION), "{}", reply.text());
        fleet.mark();
        agent.assert_read(&(pasted("hello") + MARK));
    });
}

#[test]
fn an_agent_that_exits_before_the_submit_is_an_error() {
    for_each(CODING_AGENTS, |agent| {
        let fleet = TestFleet::idle(&agent);
        agent.execute("stop_listening");
        let sending =
            fleet.client.start("initech_send", json!({"agent": "eng", "message": "hello"}));
        agent.execute("await_input; (sleep 0.2; kill $$) &");
        let reply = sending.wait().refused();
        assert!(reply.text().contains("exited"), "{}", reply.text());
        fleet.send("again").refused();
        agent.assert_read("");
    });
}

#[test]
fn text_that_is_never_read_is_an_error_and_gets_no_submit_key() {
    let agent = StandIn::new("claude-code");
    let fleet = TestFleet::idle(&agent);
    agent.execute("stop_listening");
    let reply = fleet.send("hello").refused();
    assert!(reply.text().contains("stopped reading"), "{}", reply.text());
    agent.execute("listen");
    fleet.assert_queued("next", "draft");
    fleet.mark();
    agent.assert_read(&(pasted("hello") + MARK));
}

#[test]
fn a_line_that_the_system_would_cut_is_refused_whole() {
    let agent = StandIn::new("generic");
    let fleet = TestFleet::starting(&agent, "");
    agent.execute("stty icanon icrnl");
    let reply = fleet.send(&format!("short\n{}", "x".repeat(5000))).refused();
    assert!(reply.text().contains("nothing was sent"), "{}", reply.text());
    fleet.assert_delivered("next");
    agent.assert_read("next\n");
}

#[test]
fn a_message_cut_off_by_a_crash_is_finished_by_the_next_daemon() {
    let agent = StandIn::new("claude-code");
    let mut fleet = TestFleet::idle(&agent);
    agent.execute("stop_listening");
    let mut command = fleet.project.command();
    let sender = Process::spawn(command.args(["send", "eng", "cut off"]));
    agent.execute("await_input");
    fleet.running.end(Signal::KILL);
    assert!(sender.finish().stderr.contains("may or may not"));

    let fleet = TestFleet::serve(fleet.project);
    agent.execute("listen");
    agent.assert_read(&agent.submitted("cut off"));
    fleet.send("next").ok();
    agent.assert_read(&(agent.submitted("cut off") + &agent.submitted("next")));
    assert!(fleet.status()["undelivered"].is_null());
}

#[test]
fn a_full_queue_refuses_the_new_message_and_keeps_the_old() {
    let agent = StandIn::new("generic");
    let fleet = TestFleet::idle(&agent);
    agent.open_dialog();
    fleet.wait_for("waiting");
    let messages: Vec<_> = (0..100).map(|n| format!("message {n}")).collect();
    messages.iter().for_each(|message| fleet.assert_queued(message, QUESTION));
    let reply = fleet.send("one too many").refused();
    assert!(reply.text().contains("full"), "{}", reply.text());
    agent.become_idle();
    let all = messages.join("\r") + "\r";
    agent.assert_read(&all);
    fleet.mark();
    agent.assert_read(&(all + MARK));
}

#[test]
#[cfg(target_os = "linux")]
fn a_detached_child_does_not_survive_its_agent() {
    use std::fs;

    use rustix::process::{Pid, test_kill_process};
    use specsmith_testing::wait_until;

    use super::ALL_AGENTS;

    for_each(ALL_AGENTS, |agent| {
        let fleet = TestFleet::starting(&agent, "");
        agent.execute(
            r#"(set -m; trap '' HUP TERM; sleep 600 <&- >&- 2>&- & echo $! >"$folder/pid")"#,
        );
        let pid = fs::read_to_string(agent.file("pid")).unwrap().trim().parse().unwrap();
        let is_alive = || test_kill_process(Pid::from_raw(pid).unwrap()).is_ok();
        assert!(is_alive());
        fleet.call("initech_stop");
        wait_until("the daemon to end", || !is_alive());
    });
}
