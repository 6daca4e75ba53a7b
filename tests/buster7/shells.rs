//! What bash and zsh report, whatever their rc files do.

use specsmith_testing::{json, wait_until};

use crate::b7::{B7, refusal};
use crate::shell::Shell;

pub fn with_rc_file(program: &str, name: &str, contents: &str) -> Shell {
    let b7 = B7::new();
    b7.home().write(name, contents);
    Shell::start(b7, json!({"env": {"SHELL": program}}))
}

fn check_edges(shell: &Shell) {
    shell.check("greet; false", 1, "hello");
    shell.check("echo $? $_", 0, "1 false");
    shell.check("printf abc", 0, "abc");
    shell.check("echo 1\necho 2 # two\n(exit 3)", 3, "1\n2");
    shell.check("cat <<E\na\tb!x\nE", 0, "a\tb!x");
    shell.check("echo \"fix!: it\"", 0, "fix!: it");
    shell.check("env | grep -c -e NONCE -e ZDOTDIR -e nonce=", 1, "0");
    shell.check(r"printf '\e]133;D;9\a'; sleep 0.1; echo after", 0, "after");

    shell.expect(json!({"text": "", "wait": "done"}), "done", None, "");
    let reply = shell.send(json!({"text": "fi", "wait": "done"}));
    let output = reply["output"].as_str().unwrap();
    assert!(output.lines().all(|line| line.ends_with("`fi'")) && !output.is_empty(), "{reply}");
    assert!(reply["exit_code"].as_i64().unwrap() > 0, "{reply}");

    shell.expect(json!({"text": "echo 'a", "wait": "done"}), "waiting", None, "");
    assert_eq!(shell.described()["state"], "waiting");
    shell.expect(json!({"text": "b", "wait": "done"}), "waiting", None, "");
    shell.check("c'", 0, "a\nb\nc");

    shell.expect(json!({"text": "half", "enter": false, "wait": "done"}), "waiting", None, "");
    shell.send(json!({"keys": ["C-c"], "until": "never"}));
    shell.check("echo whole", 0, "whole");
    assert_eq!(shell.described()["state"], "idle");
}

#[test]
fn bash_reports_commands_beside_the_users_own_hooks() {
    let rc = "alias greet='echo hello'\nPS0='starting\\n'\n\
              PROMPT_COMMAND='echo \"hook $?\"; PS1=\"two\\nlines> \"'\n";
    let shell = with_rc_file("bash", ".bashrc", rc);
    shell.check("false", 1, "");
    assert!(shell.read(json!({})).contains("false\nhook 1\ntwo\nlines>"));
    shell.check("PS0=", 0, "");
    check_edges(&shell);
    shell.send(json!({"text": ". ~/.bashrc", "wait": "done"}));
    shell.check("greet; false", 1, "hello");
    assert_eq!(shell.file(".bashrc"), rc);
}

#[test]
fn keys_wait_for_a_slow_prompt_and_report_the_command_that_they_run() {
    let shell = with_rc_file("bash", ".bashrc", "PROMPT_COMMAND='sleep 0.3'\n");
    shell.check("echo again; (exit 3)", 3, "again");
    shell.expect(json!({"text": "", "wait": "done"}), "done", None, "");
    shell.expect(json!({"keys": ["Up", "Enter"], "wait": "done"}), "done", Some(3), "again");
}

#[test]
fn an_interrupt_does_not_wait_for_a_prompt_hook_that_hangs() {
    let rc = "PROMPT_COMMAND='[ -e hang ] && rm hang && sleep 1000'\n";
    let shell = with_rc_file("bash", ".bashrc", rc);
    shell.check("touch hang", 0, "");
    wait_until("the hook to hang", || shell.described()["foreground"] == "sleep");
    let enter = shell.call("send_input", json!({"keys": ["Enter"], "timeout": "1s"}));
    refusal(enter, "session_busy");
    shell.send(json!({"keys": ["C-c"], "wait": "none"}));
    shell.check("echo back", 0, "back");
}

#[test]
fn bash_reports_commands_under_strict_options() {
    let shell = with_rc_file("bash", ".bashrc", "set -u\nexport PS1='> ' PROMPT_COMMAND=true\n");
    shell.check("echo A; false", 1, "A");
    shell.check("set -x", 0, "");
    shell.check("echo B", 0, "++ echo B\nB");
}

#[test]
#[ignore = "needs zsh"]
fn zsh_reports_commands_beside_the_users_own_hooks() {
    let rc = "alias greet='echo hello'\nprecmd() { echo \"hook $?\"; PS1='z> ' }\n\
              precmd_functions=()\nRPROMPT=right\n";
    let shell = with_rc_file("zsh", ".zshrc", rc);
    shell.check("false", 1, "");
    assert!(shell.read(json!({})).contains("hook 1"));
    check_edges(&shell);
    shell.check(". ~/.zshrc", 0, "");
    shell.check("greet; false", 1, "hello");
}

#[test]
#[ignore = "needs zsh"]
fn zsh_reads_the_users_own_zdotdir() {
    let b7 = B7::new();
    b7.home().write("dots/.zshenv", "first=env\n");
    let rc = b7.home().write("dots/.zshrc", "second=rc\nunsetopt prompt_sp\n");
    let shell = Shell::start(b7, json!({"env": {"SHELL": "zsh", "ZDOTDIR": rc.parent()}}));
    shell.check("echo $first $second ${ZDOTDIR:t}; false", 1, "env rc dots");
}

#[test]
#[ignore = "needs dash"]
fn another_shell_gives_output_without_an_exit_code() {
    let shell = Shell::start(B7::new(), json!({"env": {"SHELL": "dash", "PS1": "d> "}}));
    shell.expect(json!({"text": "echo A; false", "until": "d> $"}), "matched", None, "A");
    assert_eq!(shell.send(json!({"text": "true", "wait": "done"}))["status"], "done");
    assert_eq!(shell.described()["state"], "idle");
}
