//! What an agent is doing decides when a message is written, and with which key.

use specsmith_testing::{Client, json, wait_until};

use super::{ALL_AGENTS, CODING_AGENTS, MARK, REPORTING_AGENTS, TestFleet, for_each};
use crate::fixture::Project;
use crate::stand_in::{QUESTION, StandIn, pasted};

#[test]
fn messages_wait_for_a_starting_agent_and_after_a_restart() {
    for_each(CODING_AGENTS, |agent| {
        let fleet = TestFleet::starting(&agent, "");
        fleet.assert_queued("one", "starting");
        fleet.assert_queued("two", "starting");
        fleet.mark();
        agent.become_idle();
        let first_run = [MARK, &agent.submitted("one"), &agent.submitted("two")].concat();
        agent.assert_read(&first_run);

        fleet.call("initech_restart");
        agent.wait_for_start(2);
        fleet.assert_queued("three", "starting");
        fleet.mark();
        agent.become_idle();
        agent.assert_read(&(first_run + MARK + &agent.submitted("three")));
    });
}

#[test]
fn an_idle_agent_gets_one_paste_and_one_submit() {
    for_each(ALL_AGENTS, |agent| {
        let fleet = TestFleet::idle(&agent);
        fleet.assert_delivered("hello");
        fleet.mark();
        agent.assert_read(&(agent.submitted("hello") + MARK));
    });
}

#[test]
fn claude_code_and_codex_queue_a_message_themselves_while_working() {
    for_each(REPORTING_AGENTS, |agent| {
        let fleet = TestFleet::idle(&agent);
        agent.become_working();
        fleet.wait_for("running");
        fleet.assert_delivered("hello");
        agent.assert_read(&(pasted("hello") + if agent.kind == "codex" { "\t" } else { "\r" }));
    });
}

#[test]
fn a_message_waits_for_a_working_agent_that_it_would_interrupt() {
    for_each(&["gemini", "opencode", "codex"], |agent| {
        let fleet = TestFleet::idle_with(&agent, "submit_key: enter");
        agent.become_working();
        fleet.wait_for("running");
        fleet.assert_queued("hello", "working");
        fleet.mark();
        agent.become_idle();
        agent.assert_read(&[MARK, &pasted("hello"), "\r"].concat());
    });
}

#[test]
fn a_dialog_gets_nothing_but_the_keys_meant_for_it() {
    for_each(ALL_AGENTS, |agent| {
        let fleet = TestFleet::idle(&agent);
        agent.open_dialog();
        fleet.wait_for("waiting");
        fleet.assert_queued("hello", QUESTION);
        fleet.press("2");
        agent.assert_read("2");
        agent.become_idle();
        agent.assert_read(&format!("2{}", agent.submitted("hello")));
    });
}

#[test]
fn a_report_of_a_dialog_is_believed_whatever_the_screen_shows() {
    for_each(REPORTING_AGENTS, |agent| {
        let fleet = TestFleet::idle(&agent);
        agent.show("\x1b]7501;state=blocked:kind=permission:msg=UnVuIHJtPw==\x1b\\");
        fleet.wait_for("waiting");
        fleet.assert_queued("hello", "Run rm?");
        fleet.mark();
        agent.assert_read(MARK);
    });
}

#[test]
fn no_enter_reaches_a_trust_dialog_that_follows_the_prompt() {
    for_each(CODING_AGENTS, |agent| {
        let fleet = TestFleet::starting(&agent, "");
        let question = "Do you trust this folder?";
        let dialog = format!("\n\n{question}\n› 1. Yes\n  2. No, exit\n\nEnter to confirm\n");
        fleet.assert_queued("hi", "starting");
        agent.draw_composer("Welcome\n");
        fleet.wait_for_screen("Welcome");
        agent.show(&dialog);
        fleet.wait_for("waiting");
        fleet.assert_queued("there", question);
        fleet.mark();
        agent.become_idle();
        agent.assert_read(&[MARK, &agent.submitted("hi"), &agent.submitted("there")].concat());
    });
}

#[test]
fn an_older_version_that_never_reports_is_read_from_its_screen() {
    for_each(REPORTING_AGENTS, |mut agent| {
        agent.reports = false;
        let fleet = TestFleet::starting(&agent, "");
        fleet.assert_queued("one", "starting");
        agent.draw_composer("Welcome\n");
        agent.assert_read(&agent.submitted("one"));

        agent.open_dialog();
        fleet.wait_for("waiting");
        fleet.assert_queued("two", QUESTION);
        fleet.mark();
        agent.become_working();
        agent.assert_read(&[&agent.submitted("one"), MARK, &agent.submitted("two")].concat());
    });
}

#[test]
fn prose_that_quotes_a_dialog_holds_nothing() {
    for_each(ALL_AGENTS, |agent| {
        let fleet = TestFleet::idle(&agent);
        let quote = format!("It asks:\n  {QUESTION}\n  ❯ 1. Yes\n    2. No\n  Esc to cancel");
        agent.draw_composer(&format!("{quote}\n"));
        fleet.wait_for_screen("Esc to cancel");
        // An agent that reports nothing counts as working just after it has written.
        let reply = fleet.send("hello").ok();
        assert!(!reply.text().contains("dialog"), "{}", reply.text());
        agent.assert_read(&agent.submitted("hello"));
    });
}

#[test]
fn a_message_is_not_delivered_until_its_submit_key_is_read() {
    for_each(REPORTING_AGENTS, |agent| {
        let fleet = TestFleet::idle(&agent);
        agent.execute("stop_listening");
        let sending = fleet.client.start("initech_send", json!({"agent": "eng", "message": "one"}));
        agent.execute(&format!("read_only {}; await_input", pasted("one").len()));
        agent.become_working();
        fleet.wait_for("running");
        assert!(!sending.is_answered());
        agent.execute("listen");
        sending.wait().ok();
        agent.assert_read(&agent.submitted("one"));
    });
}

#[test]
fn a_generic_agent_gets_its_message_at_once_while_it_floods() {
    let agent = StandIn::new("generic");
    let fleet = TestFleet::starting(&agent, "");
    agent.execute("yes busy &");
    fleet.wait_for("running");
    fleet.assert_delivered("ls \\");
    fleet.assert_delivered("mail @bob");
    agent.assert_read("ls \\\rmail @bob\r");
}

#[test]
fn a_shell_is_running_until_its_silent_command_ends_or_reads_the_keyboard() {
    let yaml = "roles: [eng]\nclaude_command: [bash, --norc]\n";
    let fleet = TestFleet::serve(Project::new(yaml));
    fleet.assert_delivered("sleep 4; echo $((6 * 7)); cat");
    fleet.project.ok(&["wait", "eng"]);
    let screen = fleet.call("initech_peek");
    assert!(screen.text().lines().any(|line| line == "42"), "{}", screen.text());
}

#[test]
fn ten_senders_at_once_make_ten_whole_messages() {
    for_each(ALL_AGENTS, |agent| {
        let fleet = TestFleet::idle(&agent);
        let messages: Vec<_> = (0..10).map(|n| format!("{n}").repeat(300)).collect();
        let clients: Vec<_> = messages.iter().map(|_| fleet.running.mcp()).collect();
        let start = |(client, message)| {
            Client::start(client, "initech_send", json!({"agent": "eng", "message": message}))
        };
        for sending in clients.iter().zip(&messages).map(start).collect::<Vec<_>>() {
            sending.wait().ok();
        }
        let expected: Vec<_> = messages.iter().map(|message| agent.submitted(message)).collect();
        wait_until("ten messages", || agent.read().len() >= expected.concat().len());
        let read = agent.read();
        let mut submitted: Vec<_> = read.split_inclusive(['\r', '\t']).collect();
        submitted.sort_unstable();
        assert_eq!(submitted, expected);
    });
}

#[test]
fn work_is_finished_only_once_the_agent_has_begun_and_stopped() {
    for_each(REPORTING_AGENTS, |agent| {
        let fleet = TestFleet::idle(&agent);
        fleet.assert_delivered("hello");
        let watcher = fleet.running.mcp();
        let waiting =
            watcher.start("initech_status", json!({"wait_for": ["eng"], "timeout": "50s"}));
        agent.assert_read(&agent.submitted("hello"));
        agent.become_working();
        fleet.wait_for("running");
        assert!(!waiting.is_answered());
        agent.become_idle();
        assert_eq!(waiting.wait().json()[0]["activity"], "idle");
    });
}
