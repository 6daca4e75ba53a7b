//! A message goes only into a composer that is in view, and is delivered once the agent takes it.

use specsmith_testing::{Pty, json, wait_until};

use super::{CODING_AGENTS, MARK, REPORTING_AGENTS, TestFleet, for_each};
use crate::fixture::Project;
use crate::stand_in::{StandIn, pasted};

/// Checks that a message waits while the view that `open` draws is shown, and arrives once after it
/// closes.
fn check_held(agent: &StandIn, open: impl Fn()) {
    let fleet = TestFleet::idle(agent);
    open();
    fleet.wait_for_screen("opened");
    fleet.assert_queued("hello", "");
    fleet.wait_for("waiting");
    assert!(fleet.status()["waiting_on"].as_str().unwrap().contains("not in view"));
    fleet.mark();
    agent.become_idle();
    agent.assert_read(&[MARK, &agent.submitted("hello")].concat());
}

#[test]
fn a_screen_that_is_not_known_holds_a_message() {
    for_each(CODING_AGENTS, |agent| {
        let menu =
            "────\n  A menu opened\n  ❯ Default\n    Larger\n  enter to save · esc\n  to cancel";
        check_held(&agent, || agent.open_view(menu));
    });
}

#[test]
fn a_search_below_the_composer_holds_a_message() {
    for_each(CODING_AGENTS, |agent| check_held(&agent, || agent.show("\n\n  search opened: ")));
}

#[test]
fn an_input_that_would_start_another_session_holds_a_message() {
    let agent = StandIn::new("claude-code");
    check_held(&agent, || agent.show("\x1b]7501;state=clear\x1b\\\x1b[2mopened\x1b[m\x1b8"));
}

#[test]
fn text_that_does_not_appear_gets_no_submit_key() {
    let agent = StandIn::new("claude-code");
    let fleet = TestFleet::idle(&agent);
    agent.execute("rm \"$folder/composer\"");
    let reply = fleet.send("hello").refused();
    assert!(reply.text().contains("did not appear"), "{}", reply.text());
    fleet.mark();
    agent.assert_read(&(pasted("hello") + MARK));
}

#[test]
fn text_that_stays_in_the_composer_is_not_called_delivered() {
    let agent = StandIn::new("claude-code");
    let fleet = TestFleet::idle(&agent);
    agent.execute("touch \"$folder/ignores_submit\"");
    let reply = fleet.send("hello").refused();
    assert!(reply.text().contains("not seen to take"), "{}", reply.text());
    fleet.assert_queued("next", "draft");
    fleet.mark();
    agent.assert_read(&(agent.submitted("hello") + MARK));
}

#[test]
fn a_command_waits_until_codex_is_idle() {
    let agent = StandIn::new("codex");
    let fleet = TestFleet::idle(&agent);
    agent.become_working();
    fleet.wait_for("running");
    fleet.assert_queued("/compact", "working");
    agent.become_idle();
    agent.assert_read(&(pasted("/compact") + "\r"));
}

#[test]
fn ctrl_z_reaches_no_coding_agent() {
    for_each(REPORTING_AGENTS, |agent| {
        let project = Project::exactly(&agent.yaml(""));
        let tui = Pty::spawn(&mut project.command(), 100, 30);
        agent.wait_for_start(1);
        agent.become_idle();
        tui.wait_for_text("idle");
        tui.send("\x1a");
        tui.wait_for_text("Ctrl+Z was not passed on");
        let refused = project.run(&["send", "eng", "", "--keys", "ctrl+z"]);
        assert!(refused.stderr.contains("would suspend eng"), "{}", refused.stderr);
        tui.send("\x1b[13;2u");
        agent.assert_read("\x1b[13;2u");
    });
}

#[test]
fn a_turn_is_finished_while_a_background_command_runs() {
    for_each(REPORTING_AGENTS, |agent| {
        let fleet = TestFleet::idle(&agent);
        fleet.assert_delivered("serve");
        agent.become_working();
        fleet.wait_for("running");
        let expected = if agent.kind == "codex" {
            agent.become_idle();
            agent.show("\n\n  1 background terminal running · /ps to view\x1b8");
            "1 background terminal running"
        } else {
            agent.report("working:id=b1:title=c2xlZXAgOQ==");
            agent.report("working:msg=MSBzaGVsbCBzdGlsbCBydW5uaW5n");
            "sleep 9"
        };
        wait_until("the command to be named", || fleet.status()["background"] == expected);
        let waited = fleet.client.call("initech_status", json!({"wait_for": ["eng"]}));
        assert_eq!(waited.json()[0]["activity"], "idle");
    });
}

#[test]
fn a_turn_that_fails_is_a_problem_until_the_next() {
    for_each(&["claude-code", "codex", "gemini"], |agent| {
        let fleet = TestFleet::idle(&agent);
        match agent.kind {
            "claude-code" => agent.report("error:msg=QVBJIEVycm9yOiA1Mjk="),
            "codex" => {
                agent.draw_composer("› go\n\n■ API Error:\n529\n");
                agent.report("error");
            }
            _ => agent.draw_composer(" > go\n✕ [API Error: 529]\n"),
        }
        let problem = || fleet.status()["problem"].as_str().map(str::to_owned);
        wait_until("the error", || problem().is_some_and(|it| it.contains("API Error: 529")));
        assert_eq!(fleet.status()["activity"], "idle");
        agent.become_idle();
        wait_until("the error to go", || problem().is_none());
    });
}

#[test]
fn a_peek_says_when_some_of_an_answer_is_missing() {
    let agent = StandIn::new("claude-code");
    let fleet = TestFleet::idle(&agent);
    let peek = |lines: u32| -> String {
        fleet.client.call("initech_peek", json!({"agent": "eng", "lines": lines})).text().into()
    };
    agent.draw_composer(&(1..=60).map(|n| format!("finding {n}.\n")).collect::<String>());
    fleet.wait_for_screen("finding 60.");
    assert_eq!(peek(500).matches("finding").count(), 60);
    assert!(!peek(500).starts_with('['), "{}", peek(500));
    assert!(peek(10).starts_with("[Not shown: "), "{}", peek(10));
    agent.show("\x1b[?1049h");
    fleet.wait_for_screen("alternate screen");
}
