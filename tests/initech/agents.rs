//! What a coding agent is started with, and what it may do to the others.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use specsmith_testing::{Finished, run};

use crate::fixture::Project;
use crate::shell_agents::{await_lines, send, status};

/// A project whose commands `./claude` and `./codex`, from an agent's folder, run `script`.
fn project(yaml: &str, agents: &[&str], script: &str) -> Project {
    let project = Project::new(yaml);
    for path in agents.iter().flat_map(|it| ["claude", "codex"].map(|name| format!("{it}/{name}")))
    {
        let path = project.home.write(format!("project/{path}"), format!("#!/bin/sh\n{script}"));
        fs::set_permissions(path, Permissions::from_mode(0o755)).unwrap();
    }
    project
}

#[test]
fn agents_stay_off_the_alternate_screen_unless_their_role_opts_out() {
    let yaml = "roles: [a, b]\nclaude_command: [./codex, resume]\n\
                role_overrides: {b: {alternate_screen: true}}";
    let script = "shift 2; echo ${CLAUDE_CODE_DISABLE_ALTERNATE_SCREEN-unset} $@ >seen; exec cat";
    let project = project(yaml, &["a", "b"], script);
    let _running = project.serve();
    assert_eq!(await_lines(&project, "a/seen", 1), ["1 -c tui.alternate_screen=never resume"]);
    assert_eq!(await_lines(&project, "b/seen", 1), ["unset resume"]);
}

#[test]
fn the_session_of_the_agent_that_started_the_fleet_reaches_no_pane() {
    let theirs = ["CLAUDE_CODE_MESSAGING_TOKEN", "CODEX_THREAD_ID", "INITECH_SUPERVISOR"];
    let script = format!("echo ${} $CLAUDE_CONFIG_DIR >seen; exec cat", theirs.join(" $"));
    let project = project("roles: [a]\nclaude_command: [./claude]", &["a"], &script);
    let mut command = project.command();
    command.envs(theirs.map(|name| (name, "theirs"))).env("CLAUDE_CONFIG_DIR", "mine");
    let _running = project.serve_with(command);
    assert_eq!(await_lines(&project, "a/seen", 1), ["mine"]);
}

#[test]
fn continue_is_dropped_only_when_there_is_nothing_to_continue() {
    let script = r#"[ $1 = --session-id ] && shift 2; shift 2; echo "run $*" >>runs
        [ $INITECH_AGENT = broken ] && exit 1
        case $* in *-c*) echo No conversation found to continue; exit 1 ;; esac
        exec cat"#;
    let yaml = "roles: [new, short, broken]\nclaude_command: [./claude]\n\
                claude_args: [--continue, x]\nrole_overrides: {short: {claude_args: [-c]}}";
    let project = project(yaml, &["new", "short", "broken"], script);
    let running = project.serve();
    let client = running.mcp();
    assert!(send(&client, "new", "hello").starts_with("Queued"));
    assert_eq!(await_lines(&project, "new/runs", 2), ["run --continue x", "run x"]);
    assert_eq!(await_lines(&project, "short/runs", 2), ["run -c", "run "]);
    crate::shell_agents::await_activity(&client, "broken", "dead");
    assert_eq!(await_lines(&project, "broken/runs", 1).len(), 1);
    assert_eq!(status(&client, "new")["alive"], true);
}

#[test]
fn only_a_supervisor_may_answer_for_another_agent() {
    let yaml = "roles: [lead, eng, qa, shell]\nclaude_command: [./claude]\n\
                role_overrides: {lead: {supervisor: true}, shell: {command: [cat]}}";
    let script = "env | grep ^INITECH_ >env.part; mv env.part env; exec cat";
    let project = project(yaml, &["lead", "eng", "qa"], script);
    let _running = project.serve();
    let from = |agent: &str, arguments: &[&str]| -> Finished {
        let pane = await_lines(&project, &format!("{agent}/env"), 2);
        let pane = pane.iter().filter_map(|line| line.split_once('='));
        run(project.command().envs(pane).args(arguments))
    };
    let is_refused = |finished: Finished| {
        finished.code == Some(1) && finished.stderr.contains("`supervisor: true`")
    };
    for arguments in [
        &["send", "qa", "", "--keys", "enter"][..],
        &["interrupt", "qa"],
        &["send", "qa", "!rm -r x"],
        &["send", "qa", " !rm -r x"],
        &["at", "qa", "!rm -r x", "1h"],
        &["mcp"],
    ] {
        assert!(is_refused(from("eng", arguments)), "{arguments:?}");
        assert_eq!(from("lead", arguments).code, Some(0), "{arguments:?}");
    }
    assert!(is_refused(from("eng", &[])));
    assert!(from("lead", &[]).stderr.contains("needs a terminal"));
    for arguments in [&["send", "qa", "Ready!"][..], &["send", "shell", "!!"], &["status"]] {
        assert_eq!(from("eng", arguments).code, Some(0), "{arguments:?}");
    }
}
