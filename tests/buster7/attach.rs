//! `b7 attach`, in a terminal.

use rustix::process::{Pid, Signal, kill_process};
use specsmith_testing::{Pty, json, wait_until};

use crate::b7::B7;
use crate::shell::Shell;

/// Attaches in an 80 by 24 terminal, and waits until the session is shown.
pub fn attach(shell: &Shell, prompt: &str) -> Pty {
    let person = Pty::spawn(shell.b7.command().args(["attach", "t"]), 80, 24);
    person.wait_for_text("Ctrl-] detaches");
    person.wait_for_text(prompt);
    person
}

#[track_caller]
fn check_ending(mut person: Pty, words: &str, code: i32) {
    person.wait_for_text(words);
    assert_eq!(person.wait().code(), Some(code));
    assert!(person.is_restored());
}

#[test]
fn a_person_types_pastes_and_detaches() {
    let shell = Shell::bash();
    let person = attach(&shell, "$");
    assert!(!person.is_restored());
    person.send("echo 世界 $((6 * 7))\r");
    person.wait_for_text("世界 42\n$");
    person.send("\x1b[200~echo $((1 + 1))\recho $((2 + 1))\x1b[201~\r");
    person.wait_for_text("\n2\n3\n$");
    person.send("\x1d");
    check_ending(person, "Detached from session t", 0);
    shell.check("echo alive", 0, "alive");
}

#[test]
fn the_session_fits_the_window() {
    let shell = Shell::bash();
    let person = attach(&shell, "$");
    person.send("stty size\r");
    person.wait_for_text("23 80");
    person.resize(100, 31);
    wait_until("the session to grow", || shell.described()["cols"] == 100);
    person.send("stty size\r");
    person.wait_for_text("30 100");
}

#[test]
fn the_wheel_and_page_up_scroll_back_until_a_key() {
    let shell = Shell::bash();
    let person = attach(&shell, "$");
    person.send("seq 1001 1100\r");
    person.wait_for_text("1100\n$");
    person.send("\x1b[<64;5;5M");
    person.wait_for_text("3 rows back");
    person.send("\x1b[5~".repeat(9));
    person.wait_for_text("1001\n1002");
    person.send("x");
    person.wait_for_text("1100\n$ x");
}

#[test]
fn a_program_that_asks_gets_the_mouse() {
    let shell = Shell::bash();
    let person = attach(&shell, "$");
    person
        .send("printf '\\e[?1000h\\e[?1006h%s\\n' $((8 * 8)); read -rsdM m; echo \"got${m:2}\"\r");
    person.wait_for_text("\n64");
    person.send("\x1b[<0;7;3M");
    person.wait_for_text("got<0;7;3");
}

#[test]
fn each_ending_is_worded_and_restores_the_terminal() {
    let shell = Shell::bash();
    let person = attach(&shell, "$");
    kill_process(Pid::from_raw(person.id().cast_signed()).unwrap(), Signal::TERM).unwrap();
    check_ending(person, "Detached from session t", 0);

    let person = attach(&shell, "$");
    person.send("exit 3\r");
    check_ending(person, "Session t exited with code 3.", 0);

    let shell = Shell::bash();
    let person = attach(&shell, "$");
    shell.client.call("kill_sessions", json!({"sessions": ["t"]})).ok();
    check_ending(person, "Session t was killed.", 0);

    let shell = Shell::bash();
    let person = attach(&shell, "$");
    // A second session that is slow to end keeps the daemon alive for a while after ours has ended.
    shell.client.call("new_session", json!({"command": "trap '' HUP TERM; sleep 999"})).ok();
    shell.b7.run(&["stop"]);
    check_ending(person, "The daemon has stopped", 1);
}

#[test]
fn what_cannot_be_attached_gets_a_clear_error() {
    let shell = Shell::bash();
    let piped = shell.b7.run(&["attach", "t"]);
    assert_eq!(piped.code, Some(1));
    assert!(piped.stderr.contains("needs a terminal"), "{}", piped.stderr);

    let person = Pty::spawn(shell.b7.command().args(["attach", "other"]), 200, 24);
    check_ending(person, "No session is called \"other\"", 1);

    let text = format!("'{}' attach t", env!("CARGO_BIN_EXE_b7"));
    let itself = shell.send(json!({"text": text, "wait": "done"}));
    assert!(itself["output"].as_str().unwrap().contains("cannot show itself"), "{itself}");
}

#[test]
fn a_session_on_another_machine_attaches_with_its_token() {
    let b7 = B7::new();
    let (_daemon, address) = b7.serve(&["--token", "sesame"]);
    let _shell = Shell::start(b7, json!({}));
    let elsewhere = B7::new();
    let arguments = ["attach", "t", "--server", &address, "--token"];
    let person = Pty::spawn(elsewhere.command().args(arguments).arg("sesame"), 80, 24);
    person.wait_for_text("Ctrl-] detaches");
    person.send("echo $((6 * 7))\r");
    person.wait_for_text("42");

    let stranger = Pty::spawn(elsewhere.command().args(arguments).arg("wrong"), 300, 24);
    check_ending(stranger, "token", 1);
}
