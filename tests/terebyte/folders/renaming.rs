//! `sync` with files that are renamed on either side, or erased in the room.

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};

use specsmith_testing::{Client, json, wait_until};

use super::{LINES, Workspace};
use crate::calls::{ROOM, ok};
use crate::erasing::{noise, size};
use crate::fixture::edit;

impl Workspace {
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
    let workspace = Workspace::new(&[
        ("dir/big", &big),
        ("dir/a", "was a"),
        ("dir/b", "was b"),
        ("empty", ""),
        ("c", "c"),
    ]);
    workspace.sync();
    workspace.write("dir/a", "twin");
    workspace.write("dir/b", "twin");
    workspace.sync();
    let before = size(&workspace.member);
    workspace.rename("dir/a", "dir/z");
    workspace.rename("dir", "new/place");
    workspace.rename("empty", "void");
    // Copy and delete, as a move to another drive does.
    workspace.write("copied", "c");
    fs::remove_file(workspace.work.join("c")).unwrap();

    let plan = workspace.member.member(&["sync", ROOM, "Work", "--dry-run"]);
    assert!(
        plan.contains("To move in the room:\n  c  (to “copied”)") && !plan.contains("To send"),
        "{plan}"
    );
    assert_eq!(size(&workspace.member), before);
    let said = workspace.sync();
    assert!(!said.contains("Sent") && !said.contains("Deleted"), "{said}");
    assert!(size(&workspace.member) - before < 2000);
    workspace.assert_both_have(&[
        ("new/place/big", &big),
        ("new/place/z", "twin"),
        ("new/place/b", "twin"),
        ("void", ""),
        ("copied", "c"),
    ]);
    assert_eq!(
        ["new/place/z", "new/place/b"].map(|path| workspace.first_version(path)),
        ["was a", "was b"]
    );
    workspace.assert_settled();

    workspace.member.member(&["undo", ROOM, &(workspace.position() - 1).to_string()]);
    workspace.sync();
    workspace.assert_both_have(&[
        ("dir/big", &big),
        ("dir/a", "twin"),
        ("dir/b", "twin"),
        ("empty", ""),
        ("c", "c"),
    ]);
}

#[test]
fn a_rename_to_a_deleted_files_name_or_of_a_file_that_an_agent_changed_loses_nothing() {
    let (workspace, ada) = Workspace::synced(&[("a", "a"), ("b", "b"), ("c", LINES)]);
    fs::remove_file(workspace.work.join("b")).unwrap();
    workspace.sync();
    workspace.rename("a", "b");
    workspace.rename("c", "d");
    edit(&ada, "Work/c", "1", "I");
    workspace.sync();
    workspace.assert_both_have(&[("b", "a"), ("c", "I\n2\n3\n4\n5\n"), ("d", LINES)]);
}

#[test]
fn a_move_in_the_room_renames_on_disk_and_carries_edits_from_both_sides() {
    let (workspace, ada) = Workspace::synced(&[("old/same", "same"), ("old/both", LINES)]);
    let inode = |path| fs::metadata(workspace.work.join(path)).unwrap().ino();
    let before = inode("old/same");
    workspace.write("old/both", "1\n2\n3\n4\nV\n");
    edit(&ada, "Work/old/both", "1", "I");
    agent_moves(&ada, "old", "Work/new");
    let said = workspace.sync();
    assert!(said.contains("Moved here, as in the room:\n  old/both  (to “new/both”)"), "{said}");
    workspace.assert_both_have(&[("new/same", "same"), ("new/both", "I\n2\n3\n4\nV\n")]);
    assert!(inode("new/same") == before && !workspace.work.join("old").exists());
    workspace.assert_settled();
}

#[test]
fn files_that_swap_names_in_the_room_swap_on_disk() {
    let workspace = Workspace::new(&[("a", "was a"), ("b", "was b")]);
    workspace.sync();
    for (from, to) in [("a", "aside"), ("b", "a"), ("aside", "b")] {
        workspace.move_in_room(from, to);
    }
    workspace.sync();
    workspace.assert_both_have(&[("a", "was b"), ("b", "was a")]);
    workspace.assert_settled();
}

#[test]
fn an_agents_move_cannot_delete_a_file_hide_it_or_leave_it_executable() {
    let files = [
        (".gitignore", "private\n"),
        ("private", "p"),
        ("a", "a"),
        ("b", "b"),
        ("c", "c"),
        ("d", "d"),
        ("run", "r"),
    ];
    let (workspace, ada) = Workspace::synced(&files);
    fs::set_permissions(workspace.work.join("run"), fs::Permissions::from_mode(0o755)).unwrap();
    fs::create_dir(workspace.member.home.path().join("outside")).unwrap();
    symlink("../outside", workspace.work.join("link")).unwrap();
    workspace.sync();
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
    let position = workspace.position();
    let said = workspace.try_sync().stdout;
    assert!(
        said.contains("kept here and not sent:\n  .gitignore  (moved to “Work/rules”)"),
        "{said}"
    );
    for (path, text) in &files[..6] {
        assert_eq!(workspace.read(path).as_deref(), Some(*text), "{path}");
    }
    assert_eq!(fs::metadata(workspace.work.join("make")).unwrap().mode() & 0o111, 0);
    assert_eq!((workspace.read(".hidden/a"), workspace.read("link/d")), (None, None));
    workspace.try_sync();
    assert_eq!(workspace.position(), position);
}

#[test]
fn an_agents_move_is_followed_if_the_new_name_is_here_already_or_has_been_deleted() {
    let (workspace, ada) = Workspace::synced(&[("a", "a"), ("b", "b"), ("c", "c")]);
    for name in ["a", "b", "c"] {
        agent_moves(&ada, name, &format!("Work/new/{name}"));
    }
    workspace.write("new/a", "a");
    workspace.write("new/b", "mine");
    workspace.member.member(&["delete", ROOM, "Work/new/c"]);
    workspace.sync();
    workspace.assert_both_have(&[
        ("new/a", "a"),
        ("new/b", "mine"),
        ("new/b (conflicted copy)", "b"),
    ]);
}

#[test]
fn the_members_move_out_of_the_folder_takes_the_file_but_never_the_whole_folder() {
    let workspace = Workspace::new(&[("a", "a"), ("b", "b")]);
    workspace.sync();
    workspace.member.member(&["move", ROOM, "Work/a", "Archive/"]);
    workspace.sync();
    workspace.assert_both_have(&[("b", "b")]);
    workspace.member.member(&["move", ROOM, "Work", "Done"]);
    assert!(workspace.sync().contains("b  (moved to “Done/b”)"));
    assert_eq!(workspace.read("b").as_deref(), Some("b"));
}

#[test]
fn a_purged_file_stays_on_disk_and_is_sent_again_only_by_name() {
    let workspace = Workspace::new(&[("keys", "secret"), ("other", "secret too")]);
    workspace.sync();
    workspace.member.member(&["purge", ROOM, "Work", "--yes"]);
    workspace.write("keys", "secret, edited");
    assert!(workspace.sync().contains("keys  (purged"));
    workspace.member.member(&["put", ROOM, "Work"]);
    assert_eq!((workspace.paths_in_room().len(), workspace.on_disk().len()), (0, 2));

    workspace.member.member(&["put", ROOM, "Work/keys", "--to", "Work/keys"]);
    workspace.member.put(ROOM, "Work/other", "cleaned");
    workspace.sync();
    workspace.assert_both_have(&[("keys", "secret, edited"), ("other", "cleaned")]);
    assert_eq!(workspace.trash(), ["secret too"]);
}

#[test]
fn a_watched_folder_follows_renames_and_outlives_its_room() {
    let (workspace, ada) = Workspace::synced(&[("a", "a"), ("b", "b")]);
    let watch = workspace.watch();
    workspace.rename("a", "dir/a");
    workspace.wait_for_room("dir/a", Some("a"));
    assert_eq!(
        workspace.member.member_json(&["history", ROOM, "Work/dir/a"])["versions"][0]["moved_from"],
        "Work/a"
    );
    agent_moves(&ada, "b", "Work/c");
    workspace.wait_for_disk("c", Some("b"));
    workspace.wait_for_disk("b", None);
    workspace.member.member(&["destroy", ROOM, "--yes"]);
    wait_until("the news", || watch.stderr().contains("destroyed"));
    assert_eq!(Vec::from_iter(workspace.on_disk().into_keys()), ["c", "dir/a"]);
}
