//! The state folder: damaged or deep.

use std::fs;
use std::process::Command;

use rustix::process::Signal;
use specsmith_daemon::Home;
use specsmith_testing::{Process, run};

use super::harness::{deep_folder, each_damage};
use crate::fixture::Project;

const IDLER: &str = "roles: [eng]\nclaude_command: [sleep, '999']";

#[test]
fn a_damaged_database_is_reported_and_kept() {
    let project = Project::exactly(IDLER);
    let mut running = project.serve();
    assert_eq!(project.run(&["at", "eng", "Remember me", "1h"]).code, Some(0));
    running.end(Signal::TERM);
    each_damage(&project.path().join(".initech/initech.db"), || {
        let initech = Process::spawn(project.command().arg("serve"));
        assert_eq!(initech.next_line(), None, "initech started");
        initech.finish().stderr
    });
    let _running = project.serve();
    assert!(project.run(&["timers"]).stdout.contains("Remember me"));
}

#[test]
fn a_stale_socket_of_a_very_long_project_is_replaced_and_a_longer_path_is_refused() {
    let project = Project::exactly(IDLER);
    let at_depth = |bytes| -> Command {
        let (folder, mut command) = (deep_folder(&project.path(), bytes), project.command());
        fs::copy(project.config_path(), folder.join("initech.yaml")).unwrap();
        command.current_dir(folder);
        command
    };
    let mut running = project.serve_with(at_depth(450));
    assert_eq!(run(at_depth(450).args(["at", "eng", "Remember me", "1h"])).code, Some(0));
    running.end(Signal::KILL);
    let state = Home::new(deep_folder(&project.path(), 450).join(".initech")).unwrap();
    assert!(state.socket_path().exists());
    let _running = project.serve_with(at_depth(450));
    assert!(run(at_depth(450).arg("timers")).stdout.contains("Remember me"));

    let refused = run(at_depth(1000).arg("serve"));
    assert!(refused.code == Some(1) && refused.stderr.contains("shorter path"), "{refused:?}");
}
