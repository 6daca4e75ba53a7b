//! Coding agents, as the starter of a session and as the program in one.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use specsmith_testing::{json, wait_until};

use crate::b7::B7;
use crate::shell::Shell;

#[test]
fn the_starting_agents_session_stays_out_and_a_persons_settings_stay_in() {
    let b7 = B7::new()
        .env("CLAUDE_CODE_MESSAGING_TOKEN", "theirs")
        .env("CODEX_THREAD_ID", "theirs")
        .env("GIT_EDITOR", "true")
        .env("CLAUDE_CODE_OAUTH_TOKEN", "mine");
    let shell = Shell::start(b7, json!({"env": {"CLAUDE_EFFORT": "asked"}}));
    let theirs = "$CLAUDE_CODE_MESSAGING_TOKEN $CODEX_THREAD_ID $GIT_EDITOR";
    shell.check(&format!("echo {theirs} $CLAUDE_CODE_OAUTH_TOKEN $CLAUDE_EFFORT"), 0, "mine asked");
}

#[test]
fn coding_agents_are_kept_off_the_alternate_screen() {
    const VARIABLE: &str = "CLAUDE_CODE_DISABLE_ALTERNATE_SCREEN";
    let b7 = B7::new();
    let codex = b7.home().write("codex", format!("#!/bin/sh\necho ${VARIABLE} \"$@\" >$OUT\n"));
    fs::set_permissions(&codex, Permissions::from_mode(0o755)).unwrap();
    let client = b7.mcp();
    for (env, expected) in [(json!({"OUT": "a"}), "1"), (json!({"OUT": "b", VARIABLE: "0"}), "0")] {
        client.call("new_session", json!({"command": "./codex resume", "env": env})).ok();
        let out = codex.with_file_name(env["OUT"].as_str().unwrap());
        let read = || fs::read_to_string(&out).unwrap_or_default();
        wait_until("the arguments", || read().ends_with('\n'));
        assert_eq!(read(), format!("{expected} -c tui.alternate_screen=never resume\n"));
    }
}
