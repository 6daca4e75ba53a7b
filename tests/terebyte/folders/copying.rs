//! `put` and `get`, which give the same guarantees as `sync` in one direction.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use super::{LINES, Workspace, behind_proxy, texts, texts_in};
use crate::calls::{ROOM, assert_says};
use crate::fixture::{Computer, edit};
use crate::hostile::proxy::Reply;

#[test]
fn a_second_put_skips_what_is_unchanged_and_reverts_no_edit() {
    let (workspace, ada) =
        Workspace::synced(&[("a.md", "draft"), ("b.md", "b"), ("both.md", LINES)]);
    let put = |words: &[&str]| workspace.member.member(&[&["put", ROOM], words].concat());
    let position = workspace.position();
    workspace.write("b.md", "b");
    assert_eq!(put(&["Work"]), "Nothing was saved. 3 files are the same on both sides.\n");
    assert_eq!(workspace.position(), position);

    edit(&ada, "Work/a.md", "draft", "final");
    edit(&ada, "Work/both.md", "1", "I");
    workspace.write("b.md", "c");
    workspace.write("both.md", "1\n2\n3\n4\nV\n");
    assert_says(&put(&["Work"]), &["Saved 2 files", "the room has a newer version", "\n  a.md"]);
    assert_says(&put(&["Work/a.md", "--to", "Work/"]), &["the room has a newer version"]);
    assert_eq!(workspace.read("both.md").unwrap(), "1\n2\n3\n4\nV\n");
    // The base of this merge is the text of the last put, which no version holds.
    workspace.write("both.md", "1\n2\n3\n4\nFIVE\n");
    put(&["Work"]);
    assert_eq!(
        workspace.in_room(),
        texts(&[("a.md", "final"), ("b.md", "c"), ("both.md", "I\n2\n3\n4\nFIVE\n")])
    );

    put(&["Work", "--force"]);
    assert_eq!(workspace.in_room(), workspace.on_disk());
}

#[test]
fn put_reverts_no_edit_even_with_no_record_of_the_last_one() {
    let (workspace, ada) = Workspace::synced(&[("a.md", "draft")]);
    edit(&ada, "Work/a.md", "draft", "final text");
    fs::rename(&workspace.work, workspace.member.home.path().join("Moved")).unwrap();
    assert_says(
        &workspace.member.member(&["put", ROOM, "Moved", "--to", "Work"]),
        &["the room has a newer version"],
    );
    assert_eq!(workspace.member.get(ROOM, "Work/a.md"), "final text");
}

#[test]
fn one_file_may_be_put_back_over_the_members_own_later_save() {
    let workspace = Workspace::new(&[("day.cfg", "day"), ("night.cfg", "night")]);
    for name in ["day", "night", "day"] {
        workspace.member.member(&["put", ROOM, &format!("Work/{name}.cfg"), "current.cfg"]);
        assert_eq!(workspace.member.get(ROOM, "current.cfg"), name);
    }
}

#[test]
fn a_forced_get_loses_no_local_work() {
    let files = [("newer.md", "old"), ("both.md", LINES), ("clash.md", "x"), ("stale.md", "old")];
    let (workspace, ada) = Workspace::synced(&files);
    edit(&ada, "Work/both.md", "1", "I");
    edit(&ada, "Work/clash.md", "x", "theirs");
    edit(&ada, "Work/stale.md", "old", "new");
    workspace.member.put(ROOM, "Work/unknown.md", "the room's");
    let edits = [
        ("newer.md", "unsaved"),
        ("both.md", "1\n2\n3\n4\nV\n"),
        ("clash.md", "mine"),
        ("unknown.md", "mine too"),
    ];
    edits.iter().for_each(|(path, text)| workspace.write(path, text));
    let position = workspace.position();
    for _again in 0..2 {
        assert_says(
            &workspace.member.member(&["get", ROOM, "Work", "Work", "--force"]),
            &["the file here is newer"],
        );
    }
    let expected = [
        ("newer.md", "unsaved"),
        ("both.md", "I\n2\n3\n4\nV\n"),
        ("clash.md", "mine"),
        ("clash (conflicted copy).md", "theirs"),
        ("stale.md", "new"),
        ("unknown.md", "the room's"),
    ];
    assert_eq!((workspace.on_disk(), workspace.position()), (texts(&expected), position));
    assert_eq!(workspace.trash(), ["1\n2\n3\n4\nV\n", "mine too"]);
    workspace.sync();
    workspace.assert_both_have(&expected);
}

#[test]
fn an_earlier_version_can_be_got_and_then_the_newest_again() {
    let (workspace, ada) = Workspace::synced(&[("a.md", "first")]);
    edit(&ada, "Work/a.md", "first", "the second");
    workspace.sync();
    for (version, text) in [(&["--version", "1"][..], "first"), (&[], "the second")] {
        workspace
            .member
            .member(&[&["get", ROOM, "Work/a.md", "Work/a.md", "--force"], version].concat());
        assert_eq!(texts_in(&workspace.work), texts(&[("a.md", text)]));
    }
}

#[test]
fn what_get_writes_is_for_its_owner_only() {
    let (workspace, _ada) = Workspace::synced(&[("deep/a.md", "a")]);
    let replaced = workspace.member.home.write("replaced", "old");
    fs::set_permissions(&replaced, fs::Permissions::from_mode(0o775)).unwrap();
    workspace.member.member(&["get", ROOM, "Work", "Copy"]);
    workspace.member.member(&["get", ROOM, "Work/deep/a.md", "replaced", "--force"]);
    let mode = |path| {
        workspace.member.home.path().join(path).metadata().unwrap().permissions().mode() & 0o777
    };
    assert_eq!(
        ["Copy", "Copy/deep", "Copy/deep/a.md", "replaced"].map(mode),
        [0o700, 0o700, 0o600, 0o600]
    );
}

#[test]
fn two_local_names_are_taken_for_a_glob_unless_to_says_otherwise() {
    let computer = Computer::with_room(ROOM);
    for path in ["contract.md", "invoice.md", "one/a", "two/b"] {
        computer.home.write(path, path);
    }
    for words in [
        &["contract.md", "invoice.md"][..],
        &["one/", "two/"],
        &["contract.md", "one"],
        &["one", "two", "invoice.md"],
    ] {
        let said = computer.member_refused(&[&["put", ROOM], words].concat());
        assert_says(&said, &["Nothing was saved", "--to"]);
    }
    computer.member(&["put", ROOM, "contract.md", "contract.md"]);
    computer.member(&["put", ROOM, "contract.md", "--to", "invoice.md"]);
    assert_eq!(computer.get(ROOM, "invoice.md"), "contract.md");
    computer.member(&["put", ROOM, "invoice.md", "one", "--to", "All"]);
    assert_eq!(
        [computer.get(ROOM, "All/invoice.md"), computer.get(ROOM, "All/one/a")],
        ["invoice.md", "one/a"]
    );
}

#[test]
fn a_file_that_changes_while_it_is_read_is_saved_whole_or_refused() {
    // The file has more parts than are encrypted before the first request, so it is still being
    // read when the proxy changes it.
    let text = |number: usize| number.to_string().repeat(17 << 20);
    let (_relay, proxy, workspace) = behind_proxy(&[("large", &text(0))]);
    let (file, requests) = (workspace.work.join("large"), AtomicUsize::new(0));
    proxy.on("PUT", "/rooms/", move |call| {
        if requests.fetch_add(1, SeqCst) == 0 {
            fs::write(&file, text(1)).unwrap();
        }
        Reply::Body(call.forward())
    });
    workspace.member.member(&["put", ROOM, "Work"]);
    assert!(workspace.member.get(ROOM, "Work/large") == text(1));
    assert_eq!(
        workspace.member.member_json(&["files", ROOM, "Work/large"])["entries"][0]["version"],
        1
    );

    let (file, requests) = (workspace.work.join("large"), AtomicUsize::new(0));
    let growing =
        move || fs::write(&file, "2".repeat(100_000 + requests.fetch_add(1, SeqCst))).unwrap();
    growing();
    proxy.on("PUT", "/blobs/", move |call| {
        growing();
        Reply::Body(call.forward())
    });
    assert_says(
        &workspace.member.member_refused(&["put", ROOM, "Work"]),
        &["large  (it kept changing"],
    );
    assert_eq!(
        workspace.member.member_json(&["files", ROOM, "Work/large"])["entries"][0]["version"],
        1
    );
}

#[test]
fn many_small_files_come_in_bundles_and_only_once() {
    let (_relay, proxy, workspace) = behind_proxy(&[]);
    (0..256).for_each(|number| {
        workspace.write(&format!("{}/{number}", number / 50), &number.to_string())
    });
    workspace.member.member(&["put", ROOM, "Work"]);
    let requests = Arc::new(AtomicUsize::new(0));
    let count = requests.clone();
    proxy.on("POST", "/bundle", move |call| {
        count.fetch_add(1, SeqCst);
        Reply::Body(call.forward())
    });
    for _again in 0..2 {
        workspace.member.member(&["get", ROOM, "Work", "Copy", "--force"]);
        assert_eq!(requests.load(SeqCst), 2);
    }
    assert_eq!(texts_in(&workspace.member.home.path().join("Copy")), workspace.on_disk());
}
