//! The TUI, as a person uses it. Its agents are shells.

mod alerts;
mod commands;
mod limits;
mod panes;
mod terminal;
mod windows;

use rustix::process::{Pid, Signal, kill_process};
use specsmith_testing::{Pty, wait_for, wait_until};

use crate::fixture::Project;

const ALT_RIGHT: &str = "\x1b[1;3C";
const ALT_DOWN: &str = "\x1b[1;3B";
const ESCAPE: &str = "\x1b";

/// A config whose agents show their names in their prompts.
fn shells(names: &[&str]) -> String {
    let shell = |name| {
        format!("  {name}:\n    command: [env, 'PS1=<{name}> ', bash, --norc, --noprofile]\n")
    };
    let overrides: String = names.iter().map(shell).collect();
    format!("roles: [{}]\nrole_overrides:\n{overrides}", names.join(", "))
}

/// Waits for the status line. Another test may have taken the port since it was chosen.
fn open(project: &Project, cols: u16, rows: u16) -> Pty {
    loop {
        let pty = Pty::spawn(&mut project.command(), cols, rows);
        let is_open = wait_for("the TUI", || match pty.screen() {
            screen if screen.contains("port is in use") => Some(false),
            screen => screen.contains('▸').then_some(true),
        });
        if is_open {
            return pty;
        }
        project.choose_port();
    }
}

#[track_caller]
fn wait_until_gone(pty: &Pty, text: &str) {
    wait_until(&format!("{text:?} to go"), || !pty.screen().contains(text));
}

#[test]
fn quitting_asks_first_and_restores_the_terminal() {
    let project = Project::new(&shells(&["eng"]));
    let mut pty = open(&project, 100, 24);
    pty.send("\x1bq");
    pty.wait_for_text("Stop every agent and quit?");
    pty.send("necho $((6 * 7))!\r");
    pty.wait_for_text("42!");
    pty.send("`quit\ry");
    assert!(pty.wait().success());
    wait_until("the terminal to be restored", || pty.is_restored());
    assert!(pty.wait_for_text("has stopped").starts_with("MCP: http://127.0.0.1:"));
    assert!(project.run(&["status"]).stderr.contains("No fleet runs"));
}

#[test]
fn a_signal_or_initech_down_restores_the_terminal() {
    for signal in [Some(Signal::TERM), Some(Signal::HUP), None] {
        let project = Project::exactly(&shells(&["eng"]));
        let mut pty = open(&project, 80, 24);
        match signal {
            Some(signal) => {
                kill_process(Pid::from_raw(pty.id().cast_signed()).unwrap(), signal).unwrap();
            }
            None => _ = project.run(&["down"]),
        }
        assert!(pty.wait().success());
        wait_until("the terminal to be restored", || pty.is_restored());
    }
}

#[test]
fn the_address_stays_in_view_and_a_key_press_clears_a_notice() {
    let project = Project::new(&format!("web_port: 1\n{}", shells(&["eng"])));
    let pty = open(&project, 80, 24);
    pty.wait_for_text("web_port");
    pty.wait_for_text("/mcp (token: ");
    pty.send("x");
    wait_until_gone(&pty, "web_port");
    wait_until_gone(&pty, "token");
    assert!(pty.screen().lines().last().unwrap().starts_with(" MCP: http://127.0.0.1:"));
}

#[test]
fn every_view_copes_with_any_window() {
    let project = Project::new(&shells(&["eng", "qa"]));
    let pty = open(&project, 80, 24);
    for (keys, text) in [
        ("`mcp\r", "r reveal"),
        ("`help\r", "Alt+w"),
        ("`grid 20x20\r`nothing\r", "no command"),
        ("`st\t", "stop  start"),
        ("\x03\x1bq", "and quit?"),
    ] {
        pty.send(keys);
        pty.wait_for_text(text);
        for (cols, rows) in [(2, 1), (3, 2), (9, 3), (20, 5), (300, 2), (2, 90), (80, 24)] {
            let clears = || String::from_utf8_lossy(&pty.output()).matches("\x1b[2J").count();
            let before = clears();
            pty.resize(cols, rows);
            wait_until("a fresh drawing", || clears() > before);
        }
        pty.wait_for_text(text);
    }
}
