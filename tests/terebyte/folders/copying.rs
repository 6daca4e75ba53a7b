//! `put` and `get`, which give the same guarantees as `sync` in one direction.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use super::{Desk, LINES, behind_proxy, texts, texts_in};
use crate::calls::{ROOM, assert_says};
use crate::fixture::{Computer, edit};
use crate::hostile::proxy::Reply;

#[test]
fn a_second_put_skips_what_is_unchanged_and_reverts_no_edit() {
    let (desk, ada) = Desk::synced(&[("a.md", "draft"), ("b.md", "b"), ("both.md", LINES)]);
    let put = |words: &[&str]| desk.member.member(&[&["put", ROOM], words].concat());
    let position = desk.position();
    desk.write("b.md", "b");
    assert_eq!(put(&["Work"]), "Nothing was saved. 3 files are the same on both sides.\n");
    assert_eq!(desk.position(), position);

    edit(&ada, "Work/a.md", "draft", "final");
    edit(&ada, "Work/both.md", "1", "I");
    desk.write("b.md", "c");
    desk.write("both.md", "1\n2\n3\n4\nV\n");
    assert_says(&put(&["Work"]), &["Saved 2 files", "Newer in the room", "\n  a.md"]);
    assert_says(&put(&["Work/a.md", "--to", "Work/"]), &["Newer in the room"]);
    assert_eq!(desk.read("both.md").unwrap(), "1\n2\n3\n4\nV\n");
    // The base of this merge is the text of the last put, which no version holds.
    desk.write("both.md", "1\n2\n3\n4\nFIVE\n");
    put(&["Work"]);
    assert_eq!(
        desk.in_room(),
        texts(&[("a.md", "final"), ("b.md", "c"), ("both.md", "I\n2\n3\n4\nFIVE\n")])
    );

    put(&["Work", "--force"]);
    assert_eq!(desk.in_room(), desk.on_disk());
}

#[test]
fn put_reverts_no_edit_even_with_no_record_of_the_last_one() {
    let (desk, ada) = Desk::synced(&[("a.md", "draft")]);
    edit(&ada, "Work/a.md", "draft", "final text");
    fs::rename(&desk.work, desk.member.home.path().join("Moved")).unwrap();
    assert_says(
        &desk.member.member(&["put", ROOM, "Moved", "--to", "Work"]),
        &["Newer in the room"],
    );
    assert_eq!(desk.member.get(ROOM, "Work/a.md"), "final text");
}

#[test]
fn one_file_may_be_put_back_over_the_members_own_later_save() {
    let desk = Desk::new(&[("day.cfg", "day"), ("night.cfg", "night")]);
    for name in ["day", "night", "day"] {
        desk.member.member(&["put", ROOM, &format!("Work/{name}.cfg"), "current.cfg"]);
        assert_eq!(desk.member.get(ROOM, "current.cfg"), name);
    }
}

#[test]
fn a_forced_get_loses_no_local_work() {
    let files = [("newer.md", "old"), ("both.md", LINES), ("clash.md", "x"), ("stale.md", "old")];
    let (desk, ada) = Desk::synced(&files);
    edit(&ada, "Work/both.md", "1", "I");
    edit(&ada, "Work/clash.md", "x", "theirs");
    edit(&ada, "Work/stale.md", "old", "new");
    desk.member.put(ROOM, "Work/unknown.md", "the room's");
    let edits = [
        ("newer.md", "unsaved"),
        ("both.md", "1\n2\n3\n4\nV\n"),
        ("clash.md", "mine"),
        ("unknown.md", "mine too"),
    ];
    edits.iter().for_each(|(path, text)| desk.write(path, text));
    let position = desk.position();
    for _again in 0..2 {
        assert_says(
            &desk.member.member(&["get", ROOM, "Work", "Work", "--force"]),
            &["Newer here"],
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
    assert_eq!((desk.on_disk(), desk.position()), (texts(&expected), position));
    assert_eq!(desk.trash(), ["1\n2\n3\n4\nV\n", "mine too"]);
    desk.sync();
    desk.assert_both_have(&expected);
}

#[test]
fn an_earlier_version_can_be_got_and_then_the_newest_again() {
    let (desk, ada) = Desk::synced(&[("a.md", "first")]);
    edit(&ada, "Work/a.md", "first", "the second");
    desk.sync();
    for (version, text) in [(&["--version", "1"][..], "first"), (&[], "the second")] {
        desk.member
            .member(&[&["get", ROOM, "Work/a.md", "Work/a.md", "--force"], version].concat());
        assert_eq!(texts_in(&desk.work), texts(&[("a.md", text)]));
    }
}

#[test]
fn what_get_writes_is_for_its_owner_only() {
    let (desk, _ada) = Desk::synced(&[("deep/a.md", "a")]);
    let replaced = desk.member.home.write("replaced", "old");
    fs::set_permissions(&replaced, fs::Permissions::from_mode(0o775)).unwrap();
    desk.member.member(&["get", ROOM, "Work", "Copy"]);
    desk.member.member(&["get", ROOM, "Work/deep/a.md", "replaced", "--force"]);
    let mode =
        |path| desk.member.home.path().join(path).metadata().unwrap().permissions().mode() & 0o777;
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
    let (_relay, proxy, desk) = behind_proxy(&[("large", &text(0))]);
    let (file, requests) = (desk.work.join("large"), AtomicUsize::new(0));
    proxy.on("PUT", "/rooms/", move |call| {
        if requests.fetch_add(1, SeqCst) == 0 {
            fs::write(&file, text(1)).unwrap();
        }
        Reply::Body(call.forward())
    });
    desk.member.member(&["put", ROOM, "Work"]);
    assert!(desk.member.get(ROOM, "Work/large") == text(1));
    assert_eq!(desk.member.member_json(&["files", ROOM, "Work/large"])["entries"][0]["version"], 1);

    let (file, requests) = (desk.work.join("large"), AtomicUsize::new(0));
    let growing =
        move || fs::write(&file, "2".repeat(100_000 + requests.fetch_add(1, SeqCst))).unwrap();
    growing();
    proxy.on("PUT", "/blobs/", move |call| {
        growing();
        Reply::Body(call.forward())
    });
    assert_says(&desk.member.member_refused(&["put", ROOM, "Work"]), &["large  (it kept changing"]);
    assert_eq!(desk.member.member_json(&["files", ROOM, "Work/large"])["entries"][0]["version"], 1);
}

#[test]
fn many_small_files_come_in_bundles_and_only_once() {
    let (_relay, proxy, desk) = behind_proxy(&[]);
    (0..256)
        .for_each(|number| desk.write(&format!("{}/{number}", number / 50), &number.to_string()));
    desk.member.member(&["put", ROOM, "Work"]);
    let requests = Arc::new(AtomicUsize::new(0));
    let count = requests.clone();
    proxy.on("POST", "/bundle", move |call| {
        count.fetch_add(1, SeqCst);
        Reply::Body(call.forward())
    });
    for _again in 0..2 {
        desk.member.member(&["get", ROOM, "Work", "Copy", "--force"]);
        assert_eq!(requests.load(SeqCst), 2);
    }
    assert_eq!(texts_in(&desk.member.home.path().join("Copy")), desk.on_disk());
}
