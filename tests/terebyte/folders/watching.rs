//! `sync --watch`.

use std::fs;

use rustix::process::{Pid, Signal, kill_process};
use specsmith_testing::{Process, run, wait_until};

use super::{LINES, Workspace};
use crate::calls::{ROOM, write};
use crate::fixture::{Computer, FULL, Relay, edit, succeeded};

impl Workspace {
    pub(super) fn watch(&self) -> Process {
        let watch =
            Process::spawn(&mut self.member.member_command(&["sync", ROOM, "Work", "--watch"]));
        while !watch.read_line().starts_with("Watching") {}
        watch
    }

    #[track_caller]
    pub(super) fn wait_for_room(&self, path: &str, text: Option<&str>) {
        let mut get = self.member.member_command(&["get", ROOM, &format!("Work/{path}")]);
        wait_until(path, || {
            let got = run(&mut get);
            (got.code == Some(0)).then_some(got.stdout.as_str()) == text
        });
    }

    #[track_caller]
    pub(super) fn wait_for_disk(&self, path: &str, text: Option<&str>) {
        wait_until(path, || self.read(path).as_deref() == text);
    }
}

#[test]
fn changes_on_either_side_show_on_the_other_until_it_is_stopped() {
    let (workspace, ada) =
        Workspace::synced(&[("a.md", LINES), ("b.md", "b"), (".gitignore", "build/\n")]);
    let watch = workspace.watch();
    edit(&ada, "Work/a.md", "1", "I");
    workspace.wait_for_disk("a.md", Some("I\n2\n3\n4\n5\n"));
    write(&ada, "Work/new/deep/c.md", "c");
    workspace.wait_for_disk("new/deep/c.md", Some("c"));
    workspace.write("new/deep/c.md", "edited in a new folder");
    workspace.wait_for_room("new/deep/c.md", Some("edited in a new folder"));

    // Save by renaming a temporary file, as editors do.
    workspace.write("b.md~", "saved by renaming");
    fs::rename(workspace.work.join("b.md~"), workspace.work.join("b.md")).unwrap();
    workspace.write("build/out", "built");
    workspace.write(".env", "secret");
    fs::rename(workspace.work.join("new"), workspace.work.join("moved")).unwrap();
    workspace.wait_for_room("b.md", Some("saved by renaming"));
    workspace.wait_for_room("new/deep/c.md", None);
    workspace.member.member(&["delete", ROOM, "Work/a.md"]);
    workspace.wait_for_disk("a.md", None);
    assert_eq!(workspace.paths_in_room(), [".gitignore", "b.md", "moved/deep/c.md"]);

    workspace.write(".gitignore", "");
    workspace.wait_for_room("build/out", Some("built"));
    workspace.write("build/out", "built again");
    workspace.wait_for_room("build/out", Some("built again"));
    kill_process(Pid::from_raw(watch.id() as i32).unwrap(), Signal::INT).unwrap();
    assert_eq!(succeeded(watch.finish()).matches(".env").count(), 1);
}

#[test]
fn a_missing_folder_deletes_nothing_and_syncs_again_when_it_is_back() {
    let (workspace, _ada) = Workspace::synced(&[("a.md", "a"), ("sub/b.md", "b")]);
    let (watch, away) = (workspace.watch(), workspace.member.home.path().join("Away"));
    fs::rename(&workspace.work, &away).unwrap();
    wait_until("a warning", || watch.stderr().contains("is gone"));
    fs::rename(&away, &workspace.work).unwrap();
    workspace.write("sub/b.md", "back");
    workspace.wait_for_room("sub/b.md", Some("back"));

    let (position, warned) = (workspace.position(), watch.stderr().len());
    fs::remove_dir_all(&workspace.work).unwrap();
    wait_until("another warning", || watch.stderr()[warned..].contains("nothing was changed"));
    assert_eq!(workspace.position(), position);
}

#[test]
fn watching_survives_a_restart_of_the_relay() {
    let relay = Relay::start();
    let member = Computer::on(&relay.url);
    member.member(&["create", ROOM]);
    let workspace = Workspace::on(member, &[("a.md", "a")]);
    let (_watch, ada) = (workspace.watch(), workspace.member.agent("Ada", ROOM, FULL));
    let _relay = relay.restart(|_| workspace.write("a.md", "while it was down"));
    workspace.wait_for_room("a.md", Some("while it was down"));
    write(&ada, "Work/b.md", "b");
    workspace.wait_for_disk("b.md", Some("b"));
}
