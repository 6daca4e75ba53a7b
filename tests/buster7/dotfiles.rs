//! Commands run as sent, and the person's files stay as they are, whatever their rc files do.

use specsmith_testing::{json, wait_until};

use crate::b7::{B7, refusal};
use crate::shell::Shell;
use crate::shells::with_rc_file;

const FISH_RC: &str = ".config/fish/config.fish";

#[test]
fn a_question_in_an_rc_file_gets_keys_and_never_a_command() {
    let shell = with_rc_file("bash", ".bashrc", "read -rn1 -p 'Update now? ' answer\n");
    wait_until("the question", || shell.described()["state"] == "waiting");
    let refused = shell.call("send_input", json!({"text": "echo hello", "timeout": "0s"}));
    assert!(refusal(refused, "session_busy").contains("\"Update now?\""));
    shell.send(json!({"keys": ["n"]}));
    shell.check("echo $answer", 0, "n");
}

#[test]
fn the_first_command_waits_for_a_slow_rc_file() {
    let shell =
        with_rc_file("bash", ".bashrc", "echo Welcome; until [ -e go ]; do sleep 0.05; done\n");
    let arguments = json!({"session": "t", "text": "echo 'a\tb'", "wait": "done"});
    let first = shell.client.start("send_input", arguments);
    shell.b7.home().write("go", "");
    assert_eq!(first.wait().ok().json()["output"], "a\tb");
}

#[test]
fn an_rc_file_does_not_start_tmux() {
    let shell = with_rc_file("bash", ".bashrc", "[ -n \"$TMUX\" ] || exec cat\n");
    shell.check("echo ${TMUX-outside}", 0, "outside");
}

#[test]
fn hooks_that_cannot_be_added_leave_a_shell_without_exit_codes() {
    let shell = with_rc_file("bash", ".bashrc", "PS1='$ '; readonly PROMPT_COMMAND=:\n");
    shell.expect(json!({"text": "echo A; false", "wait": "done"}), "done", None, "A");
}

#[test]
fn a_login_shell_reads_the_profile() {
    let b7 = B7::new().env("B7_LOGIN_SHELL", "1");
    b7.home().write(".bash_profile", "from=profile\n");
    Shell::start(b7, json!({})).check("echo $from", 0, "profile");
}

fn check_strict_mode(shell: &Shell) {
    shell.check("set -euo pipefail\necho built", 0, "built");
    shell.check("false | true; echo \"<$unset>\"; false", 1, "<>");
    shell.check("set -e; f() { echo in; sh -c 'exit 4'; echo no; }\nf\necho no", 4, "in");
    shell.check("set -o pipefail", 0, "");
    shell.check("false | true", 1, "");
}

#[test]
fn set_e_lasts_for_its_own_text_in_bash() {
    check_strict_mode(&Shell::bash());
}

#[test]
#[ignore = "needs zsh"]
fn set_e_lasts_for_its_own_text_in_zsh() {
    check_strict_mode(&with_rc_file("zsh", ".zshrc", ""));
}

/// Also checks the exit codes of a nested shell, and of one that has replaced another.
fn check_history(program: &str, rc_file: &str, rc: &str, history_file: &str, history: &str) {
    let b7 = B7::new();
    b7.home().write(rc_file, rc);
    b7.home().write(history_file, history);
    let shell = Shell::start(b7, json!({"env": {"SHELL": program}}));
    shell.check("echo first", 0, "first");
    for start in [format!("exec {program}"), format!("exec {program}"), program.to_owned()] {
        let reply = shell.send(json!({"text": start, "wait": "done"}));
        assert_eq!((&reply["status"], &reply["exit_code"]), (&json!("done"), &json!(null)));
        shell.check("echo in; sh -c 'exit 5'", 5, "in");
    }
    assert_eq!(shell.send(json!({"text": "exit 3", "wait": "done"}))["exit_code"], 3);
    shell.send(json!({"text": "exit", "wait": "done"}));
    wait_until("the shell to end", || shell.described()["state"] == "exited");
    assert!(shell.file(history_file) == history, "the history has changed");
}

#[test]
fn bash_leaves_the_persons_history_alone() {
    let rc = "HISTFILE=~/.bash_history; shopt -s histappend; PROMPT_COMMAND='history -a'\n";
    check_history("bash", ".bashrc", rc, ".bash_history", &"echo mine\n".repeat(2000));
}

#[test]
#[ignore = "needs zsh"]
fn zsh_leaves_the_persons_history_alone() {
    let rc = "HISTFILE=~/.zsh_history HISTSIZE=5000 SAVEHIST=5000; setopt share_history\n";
    check_history("zsh", ".zshrc", rc, ".zsh_history", &"echo mine\n".repeat(2000));
}

#[test]
#[ignore = "needs fish"]
fn fish_leaves_the_persons_history_alone() {
    let history = "- cmd: echo mine\n  when: 1700000000\n";
    check_history("fish", FISH_RC, "", ".local/share/fish/fish_history", history);
}

#[test]
#[ignore = "needs zsh"]
fn a_shell_that_an_rc_file_starts_gets_the_hooks() {
    let b7 = B7::new();
    b7.home().write(".bashrc", "exec zsh\n");
    b7.home().write(".zshrc", "");
    Shell::start(b7, json!({})).check("echo $ZSH_NAME; false", 1, "zsh");
}

#[test]
#[ignore = "needs fish"]
fn fish_runs_commands_and_keeps_none_that_it_rejects() {
    let rc = "function report --on-event fish_postexec; echo hook; end\nabbr -a true false\n";
    let shell = with_rc_file("fish", FISH_RC, rc);
    let rejected = shell.send(json!({"text": "cat <<END\nhello\nEND", "wait": "done"}));
    assert!(rejected["exit_code"].as_i64().unwrap() > 0, "{rejected}");
    shell.check("set x 1; true", 0, "");
    shell.check("printf $x; false", 1, "1");

    let one_off = json!({"command": "echo hi", "env": {"SHELL": "fish"}});
    Shell::start(B7::new(), one_off).expect(json!({"wait": "done"}), "exited", Some(0), "hi");
}
