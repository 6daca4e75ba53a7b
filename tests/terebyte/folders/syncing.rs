//! One `sync` at a time.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use super::{LINES, Workspace, behind_proxy, texts, texts_in};
use crate::calls::{ROOM, assert_says, write};
use crate::fixture::{Computer, FULL, edit, refused};
use crate::hostile::proxy::Reply;

#[test]
fn changes_go_both_ways_and_text_merges() {
    let files = [("both.md", LINES), ("mine.md", "a"), ("theirs.md", "a"), ("old/gone.md", "g")];
    let (workspace, ada) = Workspace::synced(&files);
    edit(&ada, "Work/both.md", "1", "ONE");
    edit(&ada, "Work/theirs.md", "a", "b");
    write(&ada, "Work/new/note.md", "n");
    write(&ada, "Workshop/other.md", "not in the folder");
    workspace.member.member(&["delete", ROOM, "Workshop"]);
    workspace.write("both.md", "1\n2\n3\n4\nFIVE\n");
    workspace.write("mine.md", "b");
    fs::remove_dir_all(workspace.work.join("old")).unwrap();
    assert_says(
        &workspace.sync(),
        &["is in step", "merged:\n  both.md", "restore them:\n  old/gone.md"],
    );
    let merged = "ONE\n2\n3\n4\nFIVE\n";
    workspace.assert_both_have(&[
        ("both.md", merged),
        ("mine.md", "b"),
        ("theirs.md", "b"),
        ("new/note.md", "n"),
    ]);
    assert_eq!(workspace.trash(), ["1\n2\n3\n4\nFIVE\n"]);

    workspace.member.member(&["delete", ROOM, "Work/new"]);
    workspace.sync();
    assert!(!workspace.work.join("new").exists());
    let position = workspace.position();
    workspace.sync();
    assert_eq!(workspace.position(), position);
}

#[test]
fn a_conflict_keeps_both_files_and_says_so() {
    let (workspace, ada) = Workspace::synced(&[("clash.md", "x\n"), ("picture", "\0a")]);
    edit(&ada, "Work/clash.md", "x", "theirs");
    write(&ada, "Work/new.md", "theirs");
    workspace.member.put(ROOM, "Work/picture", "\0b");
    for (path, text) in [("clash.md", "mine\n"), ("new.md", "mine"), ("picture", "\0c")] {
        workspace.write(path, text);
    }
    assert_says(
        &workspace.sync(),
        &["In conflict", "clash.md  (the room's is “clash (conflicted copy).md”)"],
    );
    edit(&ada, "Work/clash.md", "mine", "theirs again");
    workspace.write("clash.md", "mine again\n");
    workspace.sync();
    workspace.assert_both_have(&[
        ("clash.md", "mine again\n"),
        ("clash (conflicted copy).md", "theirs\n"),
        ("clash (conflicted copy 2).md", "theirs again\n"),
        ("new.md", "mine"),
        ("new (conflicted copy).md", "theirs"),
        ("picture", "\0c"),
        ("picture (conflicted copy)", "\0b"),
    ]);
}

#[test]
fn an_edit_beats_a_deletion_on_either_side() {
    let (workspace, ada) = Workspace::synced(&[("a.md", "a"), ("b.md", "b"), ("c.md", "c")]);
    edit(&ada, "Work/a.md", "a", "theirs");
    fs::remove_file(workspace.work.join("a.md")).unwrap();
    workspace.member.member(&["delete", ROOM, "Work/b.md"]);
    workspace.write("b.md", "mine");
    workspace.sync();
    workspace.assert_both_have(&[("a.md", "theirs"), ("b.md", "mine"), ("c.md", "c")]);
}

#[test]
fn a_folder_that_is_emptied_swapped_or_gone_deletes_nothing() {
    let files = [(".gitignore", "x\n"), ("a.md", "a"), ("b.md", "b")];
    let (workspace, _ada) = Workspace::synced(&files);
    let position = workspace.position();
    ["a.md", "b.md"].iter().for_each(|name| fs::remove_file(workspace.work.join(name)).unwrap());
    assert_says(&refused(workspace.try_sync()), &["has been emptied", "terebyte member get"]);
    workspace.write("other.md", "from another drive");
    assert_says(&refused(workspace.try_sync()), &["has been emptied"]);
    fs::remove_dir_all(&workspace.work).unwrap();
    assert_says(&refused(workspace.try_sync()), &["is gone"]);
    assert_eq!(workspace.position(), position);

    workspace.member.member(&["get", ROOM, "Work", "Work", "--force"]);
    fs::create_dir(workspace.work.join("all")).unwrap();
    for name in ["a.md", "b.md"] {
        fs::rename(workspace.work.join(name), workspace.work.join("all").join(name)).unwrap();
    }
    workspace.sync();
    workspace.assert_both_have(&[files[0], ("all/a.md", "a"), ("all/b.md", "b")]);
    assert_says(&workspace.member.member_refused(&["sync", ROOM, "Wrok"]), &["no folder Wrok"]);
}

#[test]
fn no_agents_text_reaches_a_hidden_ignored_linked_or_executable_file() {
    let files = [(".gitignore", "build/\n"), (".ci/job", "mine\n"), ("run.sh", "true\n")];
    let (workspace, ada) = Workspace::synced(&files);
    fs::set_permissions(workspace.work.join("run.sh"), Permissions::from_mode(0o755)).unwrap();
    let outside = workspace.member.home.write("outside/kept", "kept");
    symlink(outside.parent().unwrap(), workspace.work.join("link")).unwrap();
    symlink(&outside, workspace.work.join("file-link")).unwrap();
    let places = ".git/hooks/pre-commit .vscode/tasks.json a/.envrc build/x node_modules/x/i.js link/x file-link .terebyteignore .terebyte-trash/x";
    places.split(' ').for_each(|place| drop(write(&ada, &format!("Work/{place}"), "theirs")));
    edit(&ada, "Work/.ci/job", "mine", "theirs");
    edit(&ada, "Work/run.sh", "true", "false");
    assert_says(
        &workspace.sync(),
        &["not written here", ".git/hooks/pre-commit", "No longer executable"],
    );
    let expected = texts(&[files[0], files[1], ("run.sh", "false\n")]);
    assert_eq!(texts_in(&workspace.work), expected);
    assert_eq!(texts_in(outside.parent().unwrap()), texts(&[("kept", "kept")]));
    assert_eq!(
        workspace.work.join("run.sh").metadata().unwrap().permissions().mode() & 0o777,
        0o644
    );

    // The restored version has the member as its author, but still holds the agent's text.
    workspace.member.member(&["restore", ROOM, "Work/.ci/job", "--version", "2"]);
    workspace.sync();
    assert_eq!(texts_in(&workspace.work), expected);
    workspace.write(".ci/job", "mine\nagain\n");
    assert_says(&workspace.sync(), &["takes the place of an agent's save"]);
    assert_eq!(workspace.member.get(ROOM, "Work/.ci/job"), "mine\nagain\n");

    // A new copy obeys the ignore file that arrives with it.
    workspace.member.member(&["sync", ROOM, "Synced", "--to", "Work"]);
    workspace.member.member(&["get", ROOM, "Work", "Copied"]);
    for copy in ["Synced", "Copied"] {
        let paths: Vec<_> =
            texts_in(&workspace.member.home.path().join(copy)).into_keys().collect();
        assert_eq!(paths, [".gitignore", "file-link", "link/x", "run.sh"]);
    }
}

#[test]
fn a_dry_run_shows_the_plan_and_changes_nothing() {
    let (workspace, ada) =
        Workspace::synced(&[("both.md", LINES), ("clash.md", "x"), ("gone.md", "g")]);
    edit(&ada, "Work/both.md", "1", "ONE");
    edit(&ada, "Work/clash.md", "x", "y");
    write(&ada, "Work/theirs.md", "t");
    for (path, text) in
        [("both.md", "1\n2\n3\n4\nV\n"), ("clash.md", "z"), ("mine.md", "m"), (".env", "s")]
    {
        workspace.write(path, text);
    }
    fs::remove_file(workspace.work.join("gone.md")).unwrap();
    let before = (texts_in(&workspace.work), workspace.position());
    let plan = workspace.member.member(&["sync", ROOM, "Work", "--dry-run"]);
    assert_eq!(
        plan,
        "This is the plan. Nothing has been changed.\n\
         To send to the room:\n  mine.md\n\
         To fetch from the room:\n  theirs.md\n\
         Changed on both sides, to merge:\n  both.md\n\
         To delete in the room:\n  gone.md\n\
         Left out:\n  .env  (it may hold secrets)\n\
         In conflict, so both are kept:\n  clash.md  (the room's is “clash (conflicted copy).md”)\n"
    );
    workspace.member.member(&["sync", ROOM, "New", "--to", "Work", "--dry-run"]);
    assert!(!workspace.member.home.path().join("New").exists());
    assert_eq!((texts_in(&workspace.work), workspace.position()), before);
}

#[test]
fn a_first_sync_of_an_old_copy_reverts_nothing() {
    let (workspace, ada) = Workspace::synced(&[("a.md", "draft"), ("b.md", "same")]);
    workspace.member.home.write("Old/a.md", "draft");
    workspace.member.home.write("Old/b.md", "same");
    edit(&ada, "Work/a.md", "draft", "final text");
    let position = workspace.position();
    workspace.member.member(&["sync", ROOM, "Old", "--to", "Work"]);
    let old = texts_in(&workspace.member.home.path().join("Old"));
    assert_eq!(
        (old, workspace.position()),
        (texts(&[("a.md", "final text"), ("b.md", "same")]), position)
    );
}

#[test]
fn names_match_whatever_their_case_and_accents() {
    let (workspace, ada) = Workspace::synced(&[("Re\u{301}sume\u{301}s/a.md", "a"), ("b.md", "b")]);
    fs::rename(workspace.work.join("Re\u{301}sume\u{301}s"), workspace.work.join("résumés"))
        .unwrap();
    fs::rename(workspace.work.join("b.md"), workspace.work.join("B.md")).unwrap();
    write(&ada, "Work/RÉSUMÉS/new.md", "n");
    edit(&ada, "Work/b.md", "b", "c");
    let position = workspace.position();
    workspace.sync();
    assert_eq!(
        workspace.on_disk(),
        texts(&[("résumés/a.md", "a"), ("résumés/new.md", "n"), ("B.md", "c")])
    );
    assert_eq!(workspace.position(), position);
}

#[test]
fn a_file_and_a_folder_can_trade_places_and_a_clash_stops_only_itself() {
    let (workspace, ada) = Workspace::synced(&[("a", "file"), ("b/inner", "i"), ("c.md", "c")]);
    workspace.member.member(&["sync", ROOM, "Other", "--to", "Work"]);
    fs::remove_file(workspace.work.join("a")).unwrap();
    fs::remove_dir_all(workspace.work.join("b")).unwrap();
    workspace.write("a/inner", "i");
    workspace.write("b", "file");
    workspace.sync();
    let traded = [("a/inner", "i"), ("b", "file"), ("c.md", "c")];
    workspace.assert_both_have(&traded);
    workspace.member.member(&["sync", ROOM, "Other", "--to", "Work"]);
    assert_eq!(texts_in(&workspace.member.home.path().join("Other")), texts(&traded));

    write(&ada, "Work/d/theirs", "t");
    workspace.write("d", "mine");
    workspace.write("c.md", "changed");
    assert_says(&refused(workspace.try_sync()), &["is not in step", "d  (", "d/theirs  ("]);
    assert_eq!(workspace.member.get(ROOM, "Work/c.md"), "changed");
    assert_eq!(workspace.read("d").unwrap(), "mine");
}

#[test]
fn a_change_that_keeps_the_size_and_the_time_is_seen() {
    let (workspace, _ada) = Workspace::synced(&[("a.md", "old")]);
    let time = workspace.work.join("a.md").metadata().unwrap().modified().unwrap();
    workspace.write("a.md", "new");
    File::open(workspace.work.join("a.md")).unwrap().set_modified(time).unwrap();
    workspace.sync();
    workspace.assert_both_have(&[("a.md", "new")]);
}

#[test]
#[cfg(target_os = "linux")]
fn an_unchanged_folder_is_walked_and_no_file_is_opened() {
    use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};
    let (workspace, ada) = Workspace::synced(&[("mine.md", "sent")]);
    write(&ada, "Work/theirs.md", "fetched");
    workspace.sync();
    let events = inotify::init(CreateFlags::NONBLOCK).unwrap();
    inotify::add_watch(&events, &workspace.work, WatchFlags::OPEN).unwrap();
    workspace.sync();
    let mut buffer = [std::mem::MaybeUninit::uninit(); 4096];
    let mut reader = inotify::Reader::new(&events, &mut buffer);
    let opened = std::iter::from_fn(|| reader.next().ok().map(|event| event.events()));
    let opened: Vec<_> = opened.collect();
    assert!(
        !opened.is_empty() && opened.iter().all(|flags| flags.contains(ReadFlags::ISDIR)),
        "{opened:?}"
    );
}

/// The proxy makes a change on one side at the moment when `sync` has planned and not yet acted.
#[test]
fn a_save_on_either_side_during_a_sync_is_not_lost() {
    let (relay, proxy, workspace) = behind_proxy(&[("a.md", LINES)]);
    let elsewhere = Computer::on(&relay.url);
    workspace.sync();
    workspace.member.admit(&elsewhere, "Ada", ROOM, FULL);
    let once_at = |method, part, act: Box<dyn FnOnce() + Send>| {
        let act = Mutex::new(Some(act));
        proxy.on(method, part, move |call| {
            act.lock().unwrap().take().into_iter().for_each(|act| act());
            Reply::Body(call.forward())
        });
    };

    edit(&elsewhere.client("Ada"), "Work/a.md", "1", "I");
    let file = workspace.work.join("a.md");
    once_at("GET", "/blobs/", Box::new(move || fs::write(file, "1\n2\n3\n4\nV\n").unwrap()));
    workspace.sync();
    workspace.assert_both_have(&[("a.md", "I\n2\n3\n4\nV\n")]);

    workspace.write("a.md", "I\n2\n3\n4\nFIVE\n");
    let mut command =
        elsewhere.command(&["files", "edit", "Work/a.md", "--old-text", "2", "--new-text", "II"]);
    once_at(
        "PUT",
        "/blobs/",
        Box::new(move || assert!(command.output().unwrap().status.success())),
    );
    workspace.sync();
    workspace.assert_both_have(&[("a.md", "I\nII\n3\n4\nFIVE\n")]);
}

#[test]
fn a_damaged_file_holds_back_no_other() {
    let workspace = Workspace::new(&[("large.md", &"x".repeat(100_000)), ("small.md", "s")]);
    workspace.sync();
    let blobs = workspace.member.state().join("relay/blobs");
    let blob = crate::member_files::tree(&blobs).into_keys().next().unwrap();
    fs::write(blobs.join(blob), "damaged").unwrap();
    let said = workspace.member.member_refused(&["sync", ROOM, "Other", "--to", "Work"]);
    assert_says(&said, &["Failed:\n  large.md"]);
    assert_eq!(texts_in(&workspace.member.home.path().join("Other")), texts(&[("small.md", "s")]));
}

#[test]
fn a_long_sync_that_is_cut_short_keeps_what_it_sent_and_deletes_last() {
    let (_relay, proxy, workspace) = behind_proxy(&[("kept", "k"), ("old", "o")]);
    workspace.sync();
    fs::remove_file(workspace.work.join("old")).unwrap();
    (0..1002).for_each(|number| workspace.write(&format!("new/{number:04}"), ""));
    let requests = AtomicUsize::new(0);
    // The first thousand files take four requests.
    proxy.on("PUT", "/bundle", move |call| match requests.fetch_add(1, SeqCst) {
        ..4 => Reply::Body(call.forward()),
        _ => {
            let body = r#"{"error":"quota","detail":"the room holds too much"}"#;
            Reply::Raw(
                format!("HTTP/1.1 507 Full\r\ncontent-length: {}\r\n\r\n{body}", body.len()).into(),
            )
        }
    });
    assert_says(
        &refused(workspace.try_sync()),
        &["quota is full", "first 1000 of 1003 files were saved"],
    );
    assert_eq!(workspace.member.get(ROOM, "Work/old"), "o");
    proxy.pass_through();
    assert_says(
        &workspace.sync(),
        &["Sent to the room:\n  new/1000\n  new/1001\nDeleted in the room"],
    );
}
