//! A command runs as it was sent or not at all, and its result is its own.

use specsmith_testing::{json, wait_until};

use crate::b7::refusal;
use crate::shell::Shell;
use crate::waiting::GATE;

#[test]
fn a_command_waits_for_the_prompt_and_leaves_the_result_before_it_alone() {
    let shell = Shell::bash();
    let start = |text: &str| {
        shell.client.start("send_input", json!({"session": "t", "text": text, "wait": "done"}))
    };
    let first = start(&format!("{GATE}; echo first; (exit 11)"));
    wait_until("it to start", || shell.described()["state"] == "running");
    let second = start("echo second; (exit 22)");
    let late = shell.call("send_input", json!({"text": "touch late", "timeout": "2500ms"}));
    assert!(refusal(late, "session_busy").contains("still running"));
    shell.b7.home().write("go", "");
    for (call, output, code) in [(first, "first", 11), (second, "second", 22)] {
        let reply = call.wait().ok().json();
        assert_eq!((&reply["output"], &reply["exit_code"]), (&json!(output), &json!(code)));
        assert!(reply.get("typed_into").is_none());
    }
    shell.check("test -e late", 1, "");
}

#[test]
fn a_waiting_command_does_not_answer_a_question_that_came_up_meanwhile() {
    let shell = Shell::bash();
    shell.reach(&format!("echo on; {GATE}; read -rp 'Delete? ' answer"), "on");
    let arguments = json!({"session": "t", "text": "echo said $answer", "wait": "done"});
    let queued = shell.client.start("send_input", arguments);
    refusal(shell.call("send_input", json!({"text": "true", "timeout": "1s"})), "session_busy");
    shell.b7.home().write("go", "");
    wait_until("the question", || shell.described()["state"] == "waiting");
    shell.check("no", 0, "");
    assert_eq!(queued.wait().ok().json()["output"], "said no");
}

#[test]
fn lines_that_a_program_leaves_unread_do_not_reach_the_shell() {
    let shell = Shell::bash();
    shell.reach("echo on; cat >all", "on");
    shell.send(json!({"text": "one\n\ttwo\nthree", "keys": ["Enter", "C-d"], "wait": "done"}));
    assert_eq!(shell.file("all"), "one\n\ttwo\nthree\n");

    shell.reach("read -rp Name: name", "Name:");
    let refused = shell.call("send_input", json!({"text": "Ada\ntouch ran"}));
    assert!(refusal(refused, "input_refused").contains("after 1 of 2 lines"));
    shell.check("echo $name; test -e ran", 1, "Ada");
}

#[test]
fn nothing_left_on_the_line_joins_a_command() {
    let shell = Shell::bash();
    for left in [
        json!({"text": "echo left; ", "enter": false}),
        json!({"text": "echo 'open", "keys": ["Left", "Enter"]}),
        json!({"keys": ["C-r", "e"]}),
        json!({"keys": ["C-v"]}),
        json!({"keys": ["Escape"]}),
        json!({"text": "bind 'set comment-begin #'", "wait": "done"}),
        json!({"text": r"printf '\e[c\e[6n'", "wait": "done"}),
    ] {
        shell.send(left);
        shell.check("echo whole", 0, "whole");
    }
}

#[test]
fn output_is_whole_whatever_the_last_program_left_behind() {
    let shell = Shell::bash();
    let row = "x".repeat(150);
    let expected = format!("{}lqk\n{row}", "1\n".repeat(50));
    for mess in [
        r"printf '\e[?1049h'",
        r"printf '\e(0\e[4h\e[?7l\e[8m'",
        r"printf '\e[5;8r\e[?6h'",
        r"printf 'stale\n%.0s' {1..9}; printf '\e[9A'",
        r"printf '\e]0;never ended'",
        r"printf '\eP\e[?2026h'",
        "stty -opost",
    ] {
        shell.send(json!({"text": mess, "wait": "done"}));
        shell.check(&format!("printf '1\\n%.0s' {{1..50}}; echo lqk; echo {row}"), 0, &expected);
    }
}

#[test]
fn tabs_stay_tabs_at_every_column() {
    let shell = Shell::bash();
    let rows: Vec<_> = (0..130).map(|width| format!("{}\t\t|\t", "x".repeat(width))).collect();
    shell.b7.home().write("table", rows.join("\n"));
    shell.check("cat table", 0, &rows.join("\n"));
}

#[test]
fn an_answer_that_replaces_its_question_is_whole() {
    let shell = Shell::bash();
    shell.reach(r"read -rsn1 -p 'Waiting... '; printf '\r\e[Kthe whole answer\n'", "Waiting");
    shell.expect(json!({"keys": ["q"], "wait": "done"}), "done", Some(0), "the whole answer");
}

#[test]
fn a_coding_agents_answer_is_whole_or_says_that_it_may_not_be() {
    let shell = Shell::bash();
    let agent = r#"say() { printf '\e]7501;state=%s\e\\' $1; }
        printf "$1"; say idle; while read -r; do say working; seq 100; say done; done"#;
    shell.b7.home().write("agent", agent);
    let answer = |screen: &str| {
        shell.send(json!({"text": format!("bash agent '{screen}'"), "wait": "done"}));
        let reply = shell.send(json!({"text": "Review it", "wait": "done"}));
        shell.send(json!({"keys": ["C-d"], "until": "never"}));
        reply["output"].as_str().unwrap().to_owned()
    };
    let numbers: Vec<_> = (1..=100).map(|number| number.to_string()).collect();
    assert_eq!(answer("Hello\\n"), format!("Review it\n{}", numbers.join("\n")));
    assert!(answer(r"\e[?1049h").contains("the start of its answer may be above"));
}

#[test]
fn a_long_script_runs_and_leaves_no_copy_behind() {
    let shell = Shell::bash();
    let lines = "a secret\tline é\n".repeat(50_000);
    shell.check(&format!("cat >made <<'END'\n{lines}END"), 0, "");
    assert_eq!(shell.file("made"), lines);
    shell.check("grep -rlF 'a sec''ret' ~/.buster7", 1, "");
}
