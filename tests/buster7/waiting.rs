//! When `send_input` and `search_screen` return, and with what.

use specsmith_testing::{json, wait_until};

use crate::shell::Shell;

/// A command that goes on once the test has made the file `go`.
pub const GATE: &str = "until [ -e go ]; do sleep 0.02; done";

#[test]
fn a_call_without_input_waits_on_the_current_command() {
    let shell = Shell::bash();
    shell.expect(json!({}), "done", None, "");
    shell.reach(&format!("echo one; {GATE}; echo two; (exit 4)"), "one");
    shell.expect(json!({"wait": "done", "timeout": "50ms"}), "running", None, "");
    assert_eq!(shell.described()["state"], "running");
    shell.b7.home().write("go", "");
    shell.expect(json!({"wait": "done"}), "done", Some(4), "two");
    shell.expect(json!({}), "done", Some(4), "one\ntwo");
}

#[test]
fn a_question_at_the_end_of_a_very_long_line_can_be_answered() {
    let shell = Shell::bash();
    let ask = r#"printf '%070000d? ' 0; read -r answer; echo "got $answer""#;
    assert_eq!(shell.send(json!({"text": ask, "wait": "done"}))["status"], "waiting");
    shell.check("blue", 0, "got blue");
}

#[test]
fn until_gives_way_to_the_end_of_the_command() {
    let shell = Shell::bash();
    shell.expect(json!({"text": "echo no # yes", "until": r"yes|\$"}), "done", Some(0), "no");
}

#[test]
fn a_match_in_a_quick_command_never_brings_the_next_prompt() {
    let shell = Shell::bash();
    for _ in 0..50 {
        assert_eq!(shell.reach("echo quick", "^quick$"), "quick");
        shell.send(json!({"wait": "done"}));
    }
}

#[test]
fn until_skips_the_echo_of_a_running_program() {
    let shell = Shell::bash();
    shell.reach("echo ready; while read -r line; do sleep 0.4; echo \"got $line\"; done", "ready");
    shell.expect(json!({"text": "ping", "until": "ping"}), "matched", None, "got ping");
}

#[test]
fn a_line_editors_prompt_and_echo_are_left_out() {
    let shell = Shell::bash();
    shell.reach("while read -erp 'in> ' line; do echo \"<$line>\"; done", "in> $");
    shell.expect(json!({"text": "word", "until": "(?s)word.*in> $"}), "matched", None, "<word>");
}

#[test]
fn a_spinner_does_not_hold_a_settling_wait() {
    let shell = Shell::bash();
    let spinner = r"for n in {1..900}; do printf '\r%d' $n; sleep 0.05; done";
    assert_eq!(shell.send(json!({"text": spinner, "timeout": "10m"}))["status"], "running");
}

#[test]
fn a_password_prompt_is_waiting() {
    let shell = Shell::bash();
    let asking = json!({"text": "read -rsp 'Password: ' p; echo \"is $p\"", "wait": "done"});
    shell.expect(asking, "waiting", None, "Password:");
    assert_eq!(shell.described()["state"], "waiting");
    shell.check("secret", 0, "is secret");
}

#[test]
fn a_full_screen_program_gives_its_screen() {
    let shell = Shell::bash();
    let program = r"printf '\e[?1049h\e[Htop\e[3Hlow'; read -rsn1; printf '\e[?1049l'; echo left";
    assert_eq!(shell.reach(program, "low"), "top\n\nlow");
    shell.send(json!({"keys": ["q"], "wait": "done"}));
    shell.check("echo back", 0, "back");
}

#[test]
fn a_coding_agents_turn_ends_a_wait() {
    let shell = Shell::bash();
    let agent = r#"say() { printf '\e]7501;state=%s:app=fake\e\\' $1; }
        say idle; read -r; say working; sleep 0.6; echo 'Allow?'; say blocked
        read -r; say working; sleep 0.6; echo Finished; say done; read -r"#;
    shell.b7.home().write("agent", agent);
    let turn = |text: &str, status: &str, state: &str, shown: &str| {
        let reply = shell.send(json!({"text": text, "wait": "done"}));
        assert_eq!((&reply["status"], &reply["exit_code"]), (&json!(status), &json!(null)));
        assert!(reply["output"].as_str().unwrap().ends_with(shown), "{reply}");
        assert_eq!(shell.described()["state"], state);
    };
    turn("bash agent", "done", "idle", "");
    turn("fix it", "waiting", "waiting", "Allow?");
    turn("yes", "done", "idle", "Finished");
}

#[test]
fn each_wait_gives_and_matches_only_what_is_new() {
    let shell = Shell::bash();
    let build =
        format!("echo step 1; echo PASS; {GATE}; printf '\\e[AFAIL\\nstep 2\\n'; sleep 999");
    let first = shell.send(json!({"text": build, "until": "PASS"}));
    assert_eq!(first["output"], "step 1\nPASS");
    shell.expect(json!({"until": "step", "timeout": "100ms"}), "running", None, "");
    shell.b7.home().write("go", "");
    shell.expect(json!({"until": "step"}), "matched", None, "FAIL\nstep 2");
    let again = json!({"from_line": first["first_line"], "wait": "none"});
    shell.expect(again, "running", None, "step 1\nFAIL\nstep 2");
}

#[test]
fn input_brings_the_output_that_no_reply_has_shown() {
    let shell = Shell::bash();
    shell.reach(&format!("echo early; {GATE}; echo late; read -rp 'Name? ' x; echo $x"), "early");
    shell.b7.home().write("go", "");
    wait_until("the question", || shell.described()["state"] == "waiting");
    shell.check("Ada", 0, "late\nAda");
}

#[test]
fn max_bytes_cuts_the_middle_and_says_so() {
    let shell = Shell::bash();
    let reply = shell.send(json!({"text": "seq 1000", "wait": "done", "max_bytes": 500}));
    let output = reply["output"].as_str().unwrap();
    assert!(output.len() < 600 && output.starts_with("1\n") && output.ends_with("\n1000"));
    assert_eq!(reply["omitted_lines"], 1000 - (output.lines().count() - 1));
}

#[test]
fn a_program_that_has_stopped_for_input_ends_a_wait() {
    let shell = Shell::bash();
    for (command, shown) in [
        ("read -rp 'Overwrite? [y/N] '", "Overwrite? [y/N]"),
        ("head -n 1 >/dev/null", ""),
        ("read -erp '(debug) '", "(debug)"),
    ] {
        shell.expect(json!({"text": command, "until": "never"}), "waiting", None, shown);
        assert_eq!(shell.described()["state"], "waiting");
        shell.check("y", 0, "");
    }
}

#[test]
fn a_server_that_watches_its_keyboard_does_not_end_a_wait() {
    let shell = Shell::bash();
    let server = "bash -c 'sleep 999 & echo listening; read -r key; echo $key; kill $!'";
    shell.reach(server, "listening");
    shell.expect(json!({"wait": "done", "timeout": "2s"}), "running", None, "");
    let reply = shell.send(json!({"text": "quit", "wait": "done"}));
    assert_eq!((&reply["typed_into"], &reply["output"]), (&json!("bash"), &json!("quit")));
}

#[test]
fn the_command_line_can_exit_with_the_commands_code() {
    let shell = Shell::bash();
    let code = |more: &[&str]| {
        shell.b7.run(&[&["send", "t", "--exit-status"], more].concat()).code.unwrap()
    };
    assert_eq!(code(&["sleep 0.5; (exit 7)"]), 7);
    assert_eq!(code(&["true"]), 0);
    assert_eq!(code(&["# nothing"]), 125);
    assert_eq!(code(&["sleep 999", "--timeout", "100ms"]), 124);
    assert_eq!(code(&["true", "--timeout", "100ms"]), 125);
}

#[test]
fn concurrent_senders_each_get_their_own_result() {
    let shell = Shell::bash();
    let start = |n| {
        let text = format!("echo {n}; (exit {n})");
        shell.client.start("send_input", json!({"session": "t", "text": text, "wait": "done"}))
    };
    for (n, call) in (0..10).map(start).collect::<Vec<_>>().into_iter().enumerate() {
        let reply = call.wait().ok().json();
        assert_eq!((&reply["output"], &reply["exit_code"]), (&json!(n.to_string()), &json!(n)));
    }
}

#[test]
fn cancelling_ends_only_the_wait() {
    let shell = Shell::bash();
    let text = format!("{GATE}; echo survived");
    let call =
        shell.client.start("send_input", json!({"session": "t", "text": text, "wait": "done"}));
    wait_until("the command to start", || shell.described()["state"] == "running");
    call.cancel();
    shell.client.request("ping", json!({}));
    shell.b7.home().write("go", "");
    shell.expect(json!({"wait": "done"}), "done", Some(0), "survived");
}

#[test]
fn killing_a_session_ends_a_wait_on_it() {
    let shell = Shell::bash();
    let arguments = json!({"session": "t", "text": "sleep 999", "until": "never"});
    let call = shell.client.start("send_input", arguments);
    wait_until("the command to start", || shell.described()["foreground"] == "sleep");
    shell.client.call("kill_sessions", json!({"sessions": ["t"]})).ok();
    assert_ne!(call.wait().ok().json()["status"], "running");
}

#[test]
fn a_search_waits_for_a_session_that_is_yet_to_start() {
    let shell = Shell::bash();
    let search = shell.client.start("search_screen", json!({"pattern": "late", "timeout": "50s"}));
    let made = shell.client.call("new_session", json!({"command": "sleep 0.2; echo late"})).ok();
    assert_eq!(search.wait().ok().json()["matches"][0]["session"], made.json()["id"]);
}
