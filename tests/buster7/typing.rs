//! An agent's input never lands in a person's half-typed line.

use specsmith_testing::{json, wait_until};

use crate::attach::attach;
use crate::b7::{B7, refusal};
use crate::shell::Shell;

/// Asserts that a draft blocks an agent's input. The timeout is longer than the hold after a key
/// press, so only a draft can still block it.
#[track_caller]
fn check_held(shell: &Shell) {
    let outcome = shell.call("send_input", json!({"text": "echo intruder", "timeout": "1500ms"}));
    assert!(refusal(outcome, "person_typing").contains("half-typed line"));
    assert!(!shell.read(json!({})).contains("intruder"));
}

#[test]
fn input_waits_until_the_line_is_entered_and_gets_its_own_result() {
    let shell = Shell::bash();
    let person = attach(&shell, "$");
    person.send("echo per");
    person.wait_for_text("$ echo per");
    let waiting = shell.client.start("send_input", json!({"session": "t", "text": "echo agent"}));
    check_held(&shell);
    assert!(!waiting.is_answered());

    person.send("son\r");
    assert_eq!(waiting.wait().ok().json()["output"], "agent");
    person.wait_for_text("$ echo person\nperson\n$ echo agent\nagent");
}

#[test]
fn a_draft_outlasts_a_detach_and_an_agents_interrupt() {
    let shell = Shell::bash();
    let mut person = attach(&shell, "$");
    person.send("draft");
    person.wait_for_text("$ draft");
    person.send("\x1d");
    person.wait();
    check_held(&shell);
    refusal(shell.call("send_input", json!({"keys": ["C-c"], "timeout": "0s"})), "person_typing");
}

fn check_erasing(shell: &Shell, prompt: &str) {
    let person = attach(shell, prompt);
    for (draft, erase) in [("aa", "\x7f\x7f"), ("bb", "\x15"), ("cc", "\x03")] {
        person.send(draft);
        person.wait_for_text(&format!("{prompt} {draft}"));
        check_held(shell);
        person.send(erase);
        shell.check("echo free", 0, "free");
    }
    person.send("\x1b[A");
    wait_until("the line to be recalled", || {
        shell.read(json!({})).matches("echo free").count() == 4
    });
    check_held(shell);
    person.send("\x7f".repeat("echo free".len()));
    shell.check("echo last", 0, "last");
}

#[test]
fn a_typed_or_recalled_line_holds_until_it_is_erased() {
    check_erasing(&Shell::bash(), "$");
}

#[test]
#[ignore = "needs zsh"]
fn zsh_with_a_right_hand_prompt_holds_alike() {
    let b7 = B7::new();
    b7.home().write(".zshrc", "PS1='z> '\nRPROMPT=right\nbindkey -e\n");
    check_erasing(&Shell::start(b7, json!({"env": {"SHELL": "zsh"}})), "z>");
}

#[test]
fn an_unfinished_command_is_a_draft() {
    let shell = Shell::bash();
    let person = attach(&shell, "$");
    person.send("for n in 1; do\r");
    person.wait_for_text("do\n>");
    check_held(&shell);
    person.send("true; done\r");
    shell.check("echo free", 0, "free");
}

#[test]
fn a_key_that_a_program_took_leaves_no_draft() {
    let shell = Shell::bash();
    let person = attach(&shell, "$");
    person.send("read -rsn1 -p $((8 * 8))\r");
    person.wait_for_text("64");
    person.send("y");
    person.wait_for_text("64\n$");
    shell.check("echo $REPLY", 0, "y");
}

#[test]
fn a_person_holds_a_program_until_they_hand_it_back() {
    let shell = Shell::bash();
    shell.reach(r"printf '\e[?1049hfull\n'; read -r; echo $REPLY >got", "full");
    let person = attach(&shell, "full");
    person.send("abc");
    person.wait_for_text("you have it");
    let held = shell.call("send_input", json!({"text": "intruder", "timeout": "3500ms"}));
    assert!(refusal(held, "person_typing").contains("taken over"));

    person.send("\x1c");
    wait_until("the bar to change", || !person.screen().contains("you have it"));
    shell.send(json!({"text": "def", "wait": "done"}));
    assert_eq!(shell.file("got"), "abcdef\n");
}

#[test]
fn a_held_command_never_answers_the_persons_question() {
    let shell = Shell::bash();
    let person = attach(&shell, "$");
    person.send("read -rsp $((6 * 7)): secret");
    person.wait_for_text("secret");
    let held = json!({"session": "t", "text": "echo is $secret", "timeout": "50s"});
    let held = shell.client.start("send_input", held);
    person.wait_for_text("1 input waits");
    person.send("\r");
    person.wait_for_text("42:");
    person.send("\x1c");
    wait_until("the question to stand", || shell.described()["state"] == "waiting");
    person.send("hidden\r");
    assert_eq!(held.wait().ok().json()["output"], "is hidden");
}

#[test]
fn a_coding_agents_composer_holds_and_its_dialog_does_not() {
    let shell = Shell::bash();
    // Like Claude Code, it reports only to a terminal that echoes its query.
    let agent = r#"stty -echo; printf '\e]7501;?\e\\'; read -rd '\' answer; stty echo
        say() { [[ $answer = *'7501;?'* ]] && printf '\e]7501;state=%s:app=fake\e\\' $1; }
        printf '\e[?1049hTask?\n'; say idle; read -r task
        say blocked; read -rsn1 -p 'Allow?'; say idle; echo Allowed
        read -r next; say working; echo "$task/$next" >got; say done; read -r"#;
    shell.b7.home().write("agent", agent);
    assert_eq!(shell.send(json!({"text": "bash agent", "wait": "done"}))["status"], "done");
    let person = attach(&shell, "Task?");
    person.send("abc");
    person.wait_for_text("abc");
    check_held(&shell);
    person.send("\r");
    person.wait_for_text("Allow?");
    person.send("1");
    person.wait_for_text("Allowed");
    assert_eq!(shell.send(json!({"text": "hello", "wait": "done"}))["status"], "done");
    assert_eq!(shell.file("got"), "abc/hello\n");
}
