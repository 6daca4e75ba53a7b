//! The command line in scripts, from another machine, and on a person's terminal.

use std::path::Path;

use specsmith_testing::{Finished, Home, Pty, run};

use crate::fixture::INITECH;
use crate::shell_agents::{self, READER, await_lines};

const MANUAL: &str = include_str!("../../spec/docs/initech.md");

/// Runs the manual's recipe for CI on an agent that does `work` when it is sent a message.
fn run_recipe(work: &str) -> Finished {
    let (_, rest) = MANUAL.split_once("### CI").unwrap();
    let recipe = rest.split("```").nth(1).unwrap().strip_prefix("bash").unwrap();
    let script = format!(
        r"report() {{ printf '\033]7501;state=%s\033\\' $1; }}
        report working; read -r _; echo its last words; {work}; exec cat"
    );
    let project = shell_agents::project(&["eng1"], &script);
    let yaml = std::fs::read_to_string(project.config_path()).unwrap();
    project.configure(yaml.split_once("mcp_bind").unwrap().0);
    let bin = Path::new(INITECH).parent().unwrap().display();
    let mut bash = project.home.command("bash");
    run(bash.current_dir(project.path()).args(["-c", &format!("PATH='{bin}':$PATH\n{recipe}")]))
}

#[test]
fn the_manuals_ci_recipe_fails_unless_the_agent_finishes() {
    for (work, code, words) in [
        ("report done", 0, ""),
        ("exit 3", 1, "eng1 is dead: exited with code 3"),
        ("report error:msg=NTI5", 1, "its last turn failed: 529"),
        ("report blocked:kind=permission", 1, "eng1 needs a person"),
    ] {
        let ran = run_recipe(work);
        assert_eq!(ran.code, Some(code), "{work}: {}", ran.stderr);
        assert!(ran.stderr.contains(words), "{}", ran.stderr);
        assert!(ran.stdout.contains("its last words"), "{}", ran.stdout);
    }
}

#[test]
fn a_wait_fails_at_its_timeout() {
    let project = shell_agents::project(&["eng1"], READER);
    let _running = project.serve();
    project.run(&["send", "eng1", "work"]);
    let waited = project.run(&["wait", "eng1", "--timeout", "1s"]);
    assert!(waited.code == Some(1) && waited.stderr.contains("not finished"), "{}", waited.stderr);
}

#[test]
fn commands_reach_a_remote_fleet_with_its_token() {
    let project = shell_agents::project(&["eng1"], READER);
    let (running, elsewhere) = (project.serve(), Home::new());
    let remote = |token: &str, arguments: &[&str]| {
        let mut command = elsewhere.command(INITECH);
        run(command
            .env("INITECH_MCP_TOKEN", token)
            .args(arguments)
            .args(["--server", &running.url]))
    };
    assert!(remote(&running.token, &["send", "eng1", "hello"]).stdout.starts_with("Delivered"));
    assert_eq!(remote("", &["wait", "eng1", "--token", &running.token]).code, Some(0));
    assert_eq!(await_lines(&project, "eng1/got", 1), ["hello"]);
    for (token, command, words) in [
        ("wrong", "status", "wrong or missing"),
        ("", "status", "needs that fleet's token"),
        (&running.token, "down", "only through the fleet's own socket"),
        (&running.token, "serve", "--server is for a command that calls a fleet"),
    ] {
        let refused = remote(token, &[command]);
        assert!(refused.code != Some(0) && refused.stderr.contains(words), "{}", refused.stderr);
    }
}

#[test]
fn a_table_shows_memory_in_mib_and_json_in_bytes() {
    let project = shell_agents::project(&["eng1"], READER);
    let _running = project.serve();
    Pty::spawn(project.command().arg("status"), 100, 10).wait_for_text(" MiB");
    let piped: serde_json::Value = project.run(&["status"]).stdout.parse().unwrap();
    assert!(piped[0]["memory"].is_u64(), "{piped}");
}
