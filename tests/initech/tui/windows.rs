//! Windows only show the fleet. They can open and close without affecting it, and several can be
//! open at once.

use std::fs;

use specsmith_testing::{Pty, wait_until};

use super::{open, shells};
use crate::fixture::Project;
use crate::shell_agents::await_lines;

const WAITS: &str = r"printf '\e]7501;state=blocked:msg=TWF5IEk/\e\\'";

#[test]
fn every_way_out_but_stopping_leaves_the_agents_running() {
    let project = Project::new(&shells(&["eng"]));
    for (round, keys) in ["\x1bd", "\x1bqd", "`detach\r", ""].into_iter().enumerate() {
        let mut pty = open(&project, 100, 24);
        pty.send("echo round $((rounds += 1))\r");
        pty.wait_for_text(&format!("round {}", round + 1));
        if !keys.is_empty() {
            pty.send(keys);
            assert!(pty.wait().success());
            pty.wait_for_text("`initech` returns to it");
            assert!(pty.is_restored());
        }
    }
    assert!(project.ok(&["peek", "eng"]).contains("round 4"));
    Pty::spawn(project.command().arg("--fresh"), 200, 24).wait_for_text("already runs");
}

#[test]
fn windows_attach_to_serve_and_the_one_in_use_sets_the_size() {
    let project = Project::exactly(&shells(&["eng"]));
    let mut running = project.serve();
    let (wide, mut narrow) = (open(&project, 100, 24), open(&project, 60, 20));
    for (used, other, size) in [(&wide, &narrow, "22 100"), (&narrow, &wide, "18 60")] {
        used.send("clear; stty size\r");
        used.wait_for_text(size);
        other.wait_for_text(size);
    }
    narrow.send("\x1bd");
    narrow.wait();
    wait_until("the size of the window that is left", || {
        project.ok(&["send", "eng", "clear; stty size"]);
        wide.screen().contains("22 100")
    });

    let other = open(&project, 60, 20);
    wide.send("\x1bqy");
    other.wait_for_text("The fleet has stopped.");
    assert_eq!(running.wait(), Some(0));
}

#[test]
fn a_window_keeps_its_layout_through_a_reload_and_a_crash() {
    let project = Project::exactly(&shells(&["eng", "qa"]));
    let pty = open(&project, 100, 24);
    pty.send("`zoom qa\rkept=6\r");
    pty.wait_for_text("kept=6\n<qa>");
    let reload = || drop(project.ok(&["reload"]));
    for (replace, factor) in [(&reload as &dyn Fn(), 7), (&|| project.kill_daemon(), 8)] {
        replace();
        let screen = pty.wait_for_text("Reconnected");
        assert!(screen.contains("▸qa") && screen.contains("zoomed"), "{screen}");
        pty.send(format!("echo $((kept * {factor}))!\r"));
        assert!(!pty.wait_for_text(&format!("{}!", 6 * factor)).contains("Reconnected"));
    }
}

#[test]
fn a_window_marks_what_has_finished_since_the_last_one_closed() {
    let project = Project::exactly(&shells(&["eng", "seen", "unseen"]));
    let done = r"printf '\e]7501;state=done\e\\'";
    let mut pty = open(&project, 160, 24);
    project.ok(&["send", "seen", done]);
    pty.wait_for_text("seen done");
    pty.send("\x1b2\x1b1\x1bd");
    pty.wait();
    project.ok(&["send", "unseen", done]);
    let screen = open(&project, 160, 24).wait_for_text("unseen done");
    assert!(!screen.contains("seen, "), "{screen}");
}

#[test]
fn the_person_is_notified_only_while_no_window_is_open() {
    let command = r#"notify_command: [sh, -c, 'echo "$0" >>notified']"#;
    let project = Project::exactly(&format!("project: demo\n{}{command}", shells(&["eng", "qa"])));
    let pty = open(&project, 100, 24);
    project.ok(&["send", "eng", WAITS]);
    pty.wait_for_text("eng waiting");
    assert!(!fs::exists(project.path().join("notified")).unwrap());
    drop(pty);
    await_lines(&project, "notified", 1);
    project.ok(&["send", "qa", "exit 3"]);
    let told = ["demo: eng needs you: May I?", "demo: qa died: exited with code 3"];
    assert_eq!(await_lines(&project, "notified", 2), told);
}

#[test]
fn a_window_is_refused_in_a_pane_of_its_own_fleet() {
    let project = Project::exactly(&(shells(&["lead"]) + "    supervisor: true"));
    let pty = open(&project, 200, 24);
    pty.send(format!("'{}'\r", crate::fixture::INITECH));
    pty.wait_for_text("would show itself");
}

#[test]
fn a_mistake_in_the_config_is_shown_whole_before_the_window_opens() {
    let project = Project::exactly("roles: [eng]\nmcp_bnd: 127.0.0.1");
    let mut pty = Pty::spawn(&mut project.command(), 100, 24);
    assert_eq!(pty.wait().code(), Some(1));
    assert!(!pty.wait_for_text("did you mean `mcp_bind`?").contains("daemon"));
}
