//! How a message's text is changed before it is written.

use super::{ALL_AGENTS, CODING_AGENTS, MARK, REPORTING_AGENTS, TestFleet, for_each};
use crate::stand_in::{StandIn, pasted};

/// Sends one message to an idle agent, which must read `expected` and no more.
#[track_caller]
fn check(agent: &StandIn, role: &str, message: &str, expected: &str) {
    let fleet = TestFleet::idle_with(agent, role);
    fleet.assert_delivered(message);
    fleet.mark();
    agent.assert_read(&format!("{expected}{MARK}"));
}

#[test]
fn many_long_lines_are_one_paste_and_one_submit() {
    for_each(ALL_AGENTS, |agent| {
        let message = vec!["Grüße, 世界: a line\twith a tab in it"; 450].join("\n");
        assert!(message.len() > 17_000);
        let key = if agent.kind == "codex" { "\t" } else { "\r" };
        check(&agent, "", &message, &(pasted(&message) + key));
    });
}

#[test]
fn a_final_backslash_gets_one_space() {
    for_each(CODING_AGENTS, |agent| check(&agent, "", "C:\\", &agent.submitted("C:\\ ")));
}

#[test]
fn a_final_mention_gets_one_space() {
    for_each(CODING_AGENTS, |agent| check(&agent, "", "see @src", &agent.submitted("see @src ")));
}

#[test]
fn a_command_arrives_as_typed_and_is_entered() {
    for command in ["/compact", "!ls"] {
        for_each(CODING_AGENTS, |agent| check(&agent, "", command, &(pasted(command) + "\r")));
    }
}

#[test]
fn control_characters_cannot_act_as_keys() {
    for_each(ALL_AGENTS, |agent| {
        let message = "a\x1b[201~b\x03\x7f\u{9b}c\r\n";
        check(&agent, "", message, &agent.submitted("a␛[201~b␃␡\u{fffd}c"));
    });
}

#[test]
fn a_role_chooses_its_submit_key() {
    for_each(REPORTING_AGENTS, |agent| {
        check(&agent, "submit_key: ctrl+enter", "hello", &(pasted("hello") + "\x1b[13;5u"));
    });
}

#[test]
fn without_brackets_no_line_break_or_tab_submits() {
    for_each(CODING_AGENTS, |agent| {
        let key = if agent.kind == "codex" { "\t" } else { "\r" };
        check(&agent, "no_bracketed_paste: true", "a\r\n\tb", &format!("a\n    b{key}"));
    });
}
