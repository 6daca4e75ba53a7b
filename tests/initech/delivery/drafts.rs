//! A message never joins text that is already in an agent's input.

use specsmith_testing::{Pty, json, wait_until};

use super::{ALL_AGENTS, MARK, REPORTING_AGENTS, TestFleet, for_each};
use crate::fixture::Project;
use crate::stand_in::{StandIn, pasted};

/// Types `abc` in the TUI, sends `hello`, and then ends the draft with `ending`.
fn check_typed_draft(agent: &StandIn, ending: &str) {
    let project = Project::exactly(&agent.yaml(""));
    let tui = Pty::spawn(&mut project.command(), 100, 30);
    agent.wait_for_start(1);
    if agent.kind != "generic" {
        agent.show("\x1b[?1049h");
    }
    agent.become_idle();
    tui.wait_for_text(&agent.prompt().to_string());
    wait_until("eng to be idle", || project.run(&["status"]).stdout.contains("idle"));

    tui.send("abc");
    agent.assert_read("abc");
    let reply = project.run(&["send", "eng", "hello"]).stdout;
    assert!(reply.starts_with("Queued") && reply.contains("draft"), "{reply}");
    tui.send(ending);
    agent.assert_read(&["abc", ending, &agent.submitted("hello")].concat());
}

#[test]
fn a_message_waits_until_a_persons_draft_is_submitted() {
    for_each(ALL_AGENTS, |agent| check_typed_draft(&agent, "d\r"));
}

#[test]
fn a_message_waits_until_a_persons_draft_is_erased() {
    for_each(ALL_AGENTS, |agent| check_typed_draft(&agent, "\x7f\x7f\x7f"));
}

#[test]
fn text_sent_without_enter_is_a_draft() {
    for_each(ALL_AGENTS, |agent| {
        let fleet = TestFleet::idle(&agent);
        let arguments = json!({"agent": "eng", "message": "abc", "enter": false});
        fleet.client.call("initech_send", arguments).ok();
        fleet.assert_queued("hello", "draft");
        fleet.press("Enter");
        let left = if agent.kind == "generic" { "abc".into() } else { pasted("abc") };
        agent.assert_read(&[&left, "\r", &agent.submitted("hello")].concat());
    });
}

#[test]
fn text_that_the_agent_put_in_its_own_composer_is_a_draft() {
    for_each(REPORTING_AGENTS, |agent| {
        let fleet = TestFleet::idle(&agent);
        agent.show("restored");
        fleet.wait_for_screen("restored");
        fleet.assert_queued("hello", "draft");
        fleet.mark();
        agent.become_idle();
        agent.assert_read(&[MARK, &agent.submitted("hello")].concat());
    });
}

#[test]
fn a_key_that_leaves_the_composer_empty_is_no_draft() {
    for_each(REPORTING_AGENTS, |agent| {
        let fleet = TestFleet::idle(&agent);
        fleet.press("?");
        fleet.wait_for_screen("text");
        fleet.assert_queued("hello", "draft");
        agent.show("\x1b8\x1b[K\x1b[2mTry something\x1b[m\n\nShortcuts\x1b8");
        agent.assert_read(&format!("?{}", agent.submitted("hello")));
    });
}
