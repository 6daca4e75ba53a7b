//! `sync` with files that are renamed on either side, or erased in the room.

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};

use specsmith_testing::{Client, json, wait_until};

use super::{Desk, LINES};
use crate::calls::{ROOM, ok};
use crate::erasing::{noise, size};
use crate::fixture::edit;

impl Desk {
    fn rename(&self, from: &str, to: &str) {
        fs::create_dir_all(self.work.join(to).parent().unwrap()).unwrap();
        fs::rename(self.work.join(from), self.work.join(to)).unwrap();
    }

    fn move_in_room(&self, from: &str, to: &str) {
        self.member.member(&["move", ROOM, &format!("Work/{from}"), &format!("Work/{to}")]);
    }

    fn first_version(&self, path: &str) -> String {
        self.member.member(&["get", ROOM, &format!("Work/{path}"), "--version", "1"])
    }

    #[track_caller]
    fn assert_settled(&self) {
        let (position, files) = (self.position(), self.on_disk());
        self.sync();
        assert_eq!((self.position(), self.on_disk()), (position, files));
    }
}

fn agent_moves(agent: &Client, from: &str, to: &str) {
    ok(agent, "files_move", json!({"from": format!("Work/{from}"), "to": to}));
}

#[test]
fn a_rename_on_disk_moves_the_file_with_its_history_and_sends_nothing() {
    let big = noise(400_000);
    let desk = Desk::new(&[
        ("dir/big", &big),
        ("dir/a", "was a"),
        ("dir/b", "was b"),
        ("empty", ""),
        ("c", "c"),
    ]);
    desk.sync();
    desk.write("dir/a", "twin");
    desk.write("dir/b", "twin");
    desk.sync();
    let before = size(&desk.member);
    desk.rename("dir/a", "dir/z");
    desk.rename("dir", "new/place");
    desk.rename("empty", "void");
    // Copy and delete, as a move to another drive does.
    desk.write("copied", "c");
    fs::remove_file(desk.work.join("c")).unwrap();

    let plan = desk.member.member(&["sync", ROOM, "Work", "--dry-run"]);
    assert!(
        plan.contains("To move in the room:\n  c  (to “copied”)") && !plan.contains("To send"),
        "{plan}"
    );
    assert_eq!(size(&desk.member), before);
    let said = desk.sync();
    assert!(!said.contains("Sent") && !said.contains("Deleted"), "{said}");
    assert!(size(&desk.member) - before < 2000);
    desk.assert_both_have(&[
        ("new/place/big", &big),
        ("new/place/z", "twin"),
        ("new/place/b", "twin"),
        ("void", ""),
        ("copied", "c"),
    ]);
    assert_eq!(
        ["new/place/z", "new/place/b"].map(|path| desk.first_version(path)),
        ["was a", "was b"]
    );
    desk.assert_settled();

    desk.member.member(&["undo", ROOM, &(desk.position() - 1).to_string()]);
    desk.sync();
    desk.assert_both_have(&[
        ("dir/big", &big),
        ("dir/a", "twin"),
        ("dir/b", "twin"),
        ("empty", ""),
        ("c", "c"),
    ]);
}

#[test]
fn a_rename_to_a_deleted_files_name_or_of_a_file_that_an_agent_changed_loses_nothing() {
    let (desk, ada) = Desk::synced(&[("a", "a"), ("b", "b"), ("c", LINES)]);
    fs::remove_file(desk.work.join("b")).unwrap();
    desk.sync();
    desk.rename("a", "b");
    desk.rename("c", "d");
    edit(&ada, "Work/c", "1", "I");
    desk.sync();
    desk.assert_both_have(&[("b", "a"), ("c", "I\n2\n3\n4\n5\n"), ("d", LINES)]);
}

#[test]
fn a_move_in_the_room_renames_on_disk_and_carries_edits_from_both_sides() {
    let (desk, ada) = Desk::synced(&[("old/same", "same"), ("old/both", LINES)]);
    let inode = |path| fs::metadata(desk.work.join(path)).unwrap().ino();
    let before = inode("old/same");
    desk.write("old/both", "1\n2\n3\n4\nV\n");
    edit(&ada, "Work/old/both", "1", "I");
    agent_moves(&ada, "old", "Work/new");
    let said = desk.sync();
    assert!(said.contains("Moved here, as in the room:\n  old/both  (to “new/both”)"), "{said}");
    desk.assert_both_have(&[("new/same", "same"), ("new/both", "I\n2\n3\n4\nV\n")]);
    assert!(inode("new/same") == before && !desk.work.join("old").exists());
    desk.assert_settled();
}

#[test]
fn files_that_swap_names_in_the_room_swap_on_disk() {
    let desk = Desk::new(&[("a", "was a"), ("b", "was b")]);
    desk.sync();
    for (from, to) in [("a", "aside"), ("b", "a"), ("aside", "b")] {
        desk.move_in_room(from, to);
    }
    desk.sync();
    desk.assert_both_have(&[("a", "was b"), ("b", "was a")]);
    desk.assert_settled();
}

#[test]
fn an_agents_move_cannot_delete_hide_or_arm_a_file_on_disk() {
    let files = [
        (".gitignore", "private\n"),
        ("private", "p"),
        ("a", "a"),
        ("b", "b"),
        ("c", "c"),
        ("d", "d"),
        ("run", "r"),
    ];
    let (desk, ada) = Desk::synced(&files);
    fs::set_permissions(desk.work.join("run"), fs::Permissions::from_mode(0o755)).unwrap();
    fs::create_dir(desk.member.home.path().join("outside")).unwrap();
    symlink("../outside", desk.work.join("link")).unwrap();
    desk.sync();
    for (from, to) in [
        (".gitignore", "Work/rules"),
        ("a", "Work/.hidden/a"),
        ("b", "Work/private"),
        ("c", "Elsewhere/c"),
        ("d", "Work/link/d"),
        ("run", "Work/make"),
    ] {
        agent_moves(&ada, from, to);
    }
    let position = desk.position();
    let said = desk.try_sync().stdout;
    assert!(
        said.contains("kept here and not sent:\n  .gitignore  (moved to “Work/rules”)"),
        "{said}"
    );
    for (path, text) in &files[..6] {
        assert_eq!(desk.read(path).as_deref(), Some(*text), "{path}");
    }
    assert_eq!(fs::metadata(desk.work.join("make")).unwrap().mode() & 0o111, 0);
    assert_eq!((desk.read(".hidden/a"), desk.read("link/d")), (None, None));
    desk.try_sync();
    assert_eq!(desk.position(), position);
}

#[test]
fn an_agents_move_is_followed_if_the_new_name_is_here_already_or_has_been_deleted() {
    let (desk, ada) = Desk::synced(&[("a", "a"), ("b", "b"), ("c", "c")]);
    for name in ["a", "b", "c"] {
        agent_moves(&ada, name, &format!("Work/new/{name}"));
    }
    desk.write("new/a", "a");
    desk.write("new/b", "mine");
    desk.member.member(&["delete", ROOM, "Work/new/c"]);
    desk.sync();
    desk.assert_both_have(&[("new/a", "a"), ("new/b", "mine"), ("new/b (conflicted copy)", "b")]);
}

#[test]
fn the_members_move_out_of_the_folder_takes_the_file_but_never_the_whole_folder() {
    let desk = Desk::new(&[("a", "a"), ("b", "b")]);
    desk.sync();
    desk.member.member(&["move", ROOM, "Work/a", "Archive/"]);
    desk.sync();
    desk.assert_both_have(&[("b", "b")]);
    desk.member.member(&["move", ROOM, "Work", "Done"]);
    assert!(desk.sync().contains("b  (moved to “Done/b”)"));
    assert_eq!(desk.read("b").as_deref(), Some("b"));
}

#[test]
fn a_purged_file_stays_on_disk_and_is_sent_again_only_by_name() {
    let desk = Desk::new(&[("keys", "secret"), ("other", "secret too")]);
    desk.sync();
    desk.member.member(&["purge", ROOM, "Work", "--yes"]);
    desk.write("keys", "secret, edited");
    assert!(desk.sync().contains("keys  (purged"));
    desk.member.member(&["put", ROOM, "Work"]);
    assert_eq!((desk.paths_in_room().len(), desk.on_disk().len()), (0, 2));

    desk.member.member(&["put", ROOM, "Work/keys", "--to", "Work/keys"]);
    desk.member.put(ROOM, "Work/other", "cleaned");
    desk.sync();
    desk.assert_both_have(&[("keys", "secret, edited"), ("other", "cleaned")]);
    assert_eq!(desk.trash(), ["secret too"]);
}

#[test]
fn a_watched_folder_follows_renames_and_outlives_its_room() {
    let (desk, ada) = Desk::synced(&[("a", "a"), ("b", "b")]);
    let watch = desk.watch();
    desk.rename("a", "dir/a");
    desk.wait_for_room("dir/a", Some("a"));
    assert_eq!(
        desk.member.member_json(&["history", ROOM, "Work/dir/a"])["versions"][0]["moved_from"],
        "Work/a"
    );
    agent_moves(&ada, "b", "Work/c");
    desk.wait_for_disk("c", Some("b"));
    desk.wait_for_disk("b", None);
    desk.member.member(&["destroy", ROOM, "--yes"]);
    wait_until("the news", || watch.stderr().contains("destroyed"));
    assert_eq!(Vec::from_iter(desk.on_disk().into_keys()), ["c", "dir/a"]);
}
