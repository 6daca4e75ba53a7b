//! `sync --watch`.

use std::fs;

use rustix::process::{Pid, Signal, kill_process};
use specsmith_testing::{Process, run, wait_until};

use super::{Desk, LINES};
use crate::calls::{ROOM, write};
use crate::fixture::{Computer, FULL, Relay, edit, succeeded};

impl Desk {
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
    let (desk, ada) = Desk::synced(&[("a.md", LINES), ("b.md", "b"), (".gitignore", "build/\n")]);
    let watch = desk.watch();
    edit(&ada, "Work/a.md", "1", "I");
    desk.wait_for_disk("a.md", Some("I\n2\n3\n4\n5\n"));
    write(&ada, "Work/new/deep/c.md", "c");
    desk.wait_for_disk("new/deep/c.md", Some("c"));
    desk.write("new/deep/c.md", "edited in a new folder");
    desk.wait_for_room("new/deep/c.md", Some("edited in a new folder"));

    // Save by renaming a temporary file, as editors do.
    desk.write("b.md~", "saved by renaming");
    fs::rename(desk.work.join("b.md~"), desk.work.join("b.md")).unwrap();
    desk.write("build/out", "built");
    desk.write(".env", "secret");
    fs::rename(desk.work.join("new"), desk.work.join("moved")).unwrap();
    desk.wait_for_room("b.md", Some("saved by renaming"));
    desk.wait_for_room("new/deep/c.md", None);
    desk.member.member(&["delete", ROOM, "Work/a.md"]);
    desk.wait_for_disk("a.md", None);
    assert_eq!(desk.paths_in_room(), [".gitignore", "b.md", "moved/deep/c.md"]);

    desk.write(".gitignore", "");
    desk.wait_for_room("build/out", Some("built"));
    desk.write("build/out", "built again");
    desk.wait_for_room("build/out", Some("built again"));
    kill_process(Pid::from_raw(watch.id() as i32).unwrap(), Signal::INT).unwrap();
    assert_eq!(succeeded(watch.finish()).matches(".env").count(), 1);
}

#[test]
fn a_folder_that_goes_deletes_nothing_and_is_taken_up_when_it_is_back() {
    let (desk, _ada) = Desk::synced(&[("a.md", "a"), ("sub/b.md", "b")]);
    let (watch, away) = (desk.watch(), desk.member.home.path().join("Away"));
    fs::rename(&desk.work, &away).unwrap();
    wait_until("a warning", || watch.stderr().contains("is gone"));
    fs::rename(&away, &desk.work).unwrap();
    desk.write("sub/b.md", "back");
    desk.wait_for_room("sub/b.md", Some("back"));

    let (position, warned) = (desk.position(), watch.stderr().len());
    fs::remove_dir_all(&desk.work).unwrap();
    wait_until("another warning", || watch.stderr()[warned..].contains("nothing was changed"));
    assert_eq!(desk.position(), position);
}

#[test]
fn it_outlasts_the_relay() {
    let relay = Relay::start();
    let member = Computer::on(&relay.url);
    member.member(&["create", ROOM]);
    let desk = Desk::on(member, &[("a.md", "a")]);
    let (_watch, ada) = (desk.watch(), desk.member.agent("Ada", ROOM, FULL));
    let _relay = relay.restart(|_| desk.write("a.md", "while it was down"));
    desk.wait_for_room("a.md", Some("while it was down"));
    write(&ada, "Work/b.md", "b");
    desk.wait_for_disk("b.md", Some("b"));
}
