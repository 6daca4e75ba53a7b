use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use specsmith_testing::{Client, Value, json, run};

use super::{ESCAPE, open, shells, wait_until_gone};
use crate::fixture::Project;

#[test]
fn commands_manage_the_agents_with_completion_and_history() {
    let project = Project::exactly(&shells(&["eng", "qa"]));
    let pty = open(&project, 160, 40);
    for (keys, answer) in [
        ("`ad\te\t\r", "Added eng2."),
        ("`\x1b[A\r", "Added eng3."),
        ("`foc\te\t\t\r", "▸eng2"),
        ("`stop\r", "Stopped eng2."),
        ("`START eng2\r", "Started eng2."),
        ("`restart qx\x7fa\r", "Restarted qa."),
        ("`stop eng\r", "Stopped eng."),
        ("`remove eng\r", "Removed eng."),
        ("`zoom\r", "zoomed"),
        ("`stop", "Stop an agent and all that it started"),
        (" eng\r", "The agents are: qa, eng2, eng3."),
        ("`grid 0x2\r", "\"0x2\" is not a grid."),
        ("`add\r", "Usage: add ROLE"),
        ("`frob\r", "There is no command \"frob\"."),
    ] {
        pty.send(keys);
        pty.wait_for_text(answer);
    }
    assert!(pty.screen().starts_with("▸eng2"), "the focus stays with its agent");
}

#[test]
fn a_title_gives_the_branch_and_its_changes_and_diff_shows_them() {
    let project = Project::exactly(&format!("worktrees: true\n{}", shells(&["eng"])));
    crate::worktrees::commit_project(&project);
    let pty = open(&project, 80, 16);
    pty.wait_for_text("<eng>");
    pty.send("echo two >file\r");
    pty.wait_for_text("initech/eng · 1 changed");
    pty.send("`diff\r");
    assert!(pty.wait_for_text(" +two").contains("has changed 1 file since it left main."));
}

#[test]
fn the_timers_the_log_and_the_help_open_and_close() {
    let project = Project::exactly(&shells(&["eng"]));
    let pty = open(&project, 80, 16);
    pty.send("`timers\r");
    pty.wait_for_text("No timers.");
    project.run(&["at", "eng", "Report back.", "1h"]);
    pty.wait_for_text("eng: Report back.");
    pty.send("`timers cancel 1\r");
    pty.wait_for_text("No timers.");
    pty.send("`log\r");
    pty.wait_for_text("eng started");
    pty.send("`mcp\r");
    pty.wait_for_text("Add `mcp_port: 9200`");
    pty.send("`help\r");
    assert!(!pty.wait_for_text("Alt+w").contains("`quit"));
    pty.send("\x1b[6~\x1b[6~");
    pty.wait_for_text("`quit");
    pty.send(ESCAPE);
    wait_until_gone(&pty, "Help");
}

#[test]
fn the_setup_hides_the_token_until_asked_and_its_commands_hold_at_any_width() {
    for cols in [200, 80, 34] {
        let project = Project::new(&shells(&["eng"]));
        let pty = open(&project, cols, 50);
        let connection: Value =
            serde_json::from_str(&project.run(&["mcp", "--json"]).stdout).unwrap();
        let field = |name: &str| connection[name].as_str().unwrap();
        let client = Client::http(field("url"), field("token"));
        client.call("initech_status", json!({})).ok();

        pty.send("`mcp\r");
        pty.wait_for_text("r reveal");
        pty.wait_for_text("Clients  1");
        let written = || String::from_utf8_lossy(&pty.output()).into_owned();
        assert!(!written().contains(&field("token")[8..16]));
        pty.send("c");
        pty.wait_for_text("Copied");
        assert!(written().contains(&format!("\x1b]52;c;{}\x07", STANDARD.encode(field("claude")))));

        pty.send("r");
        let screen = pty.wait_for_text("r hide");
        for program in ["claude", "curl"] {
            let words = |command: &str| {
                let script = format!("{program}() {{ printf '<%s>' \"$@\"; }}\n{command}");
                run(project.home.command("bash").args(["-c", &script])).stdout
            };
            let rows = screen.lines().skip_while(|row| !row.starts_with(&format!(" {program} ")));
            let shown: Vec<_> = rows
                .take_while(|row| !row.is_empty() && !row.contains('━') && !row.contains("r hide"))
                .collect();
            assert!(words(field(program)).contains(field("token")));
            assert_eq!(words(&shown.join("\n")), words(field(program)), "{screen}");
        }
    }
}
