//! Secrets, system junk and unusual names, which stay out of a room.

use std::fs;

use super::{Workspace, texts};
use crate::calls::{ROOM, assert_says};

#[test]
fn secrets_and_junk_are_left_out_and_listed_unless_they_are_named() {
    let left_out = ".env|a/.env.local|a/ID_RSA|tls.key|cert.pem|.ssh/config|.git/config|node_modules/x/i.js|.DS_Store|Icon\r|~$plan.docx|.plan.md.swp";
    let kept = [".env.example", "id_rsa.pub", "plan.md", "slides.key"];
    let workspace = Workspace::new(&[]);
    left_out.split('|').chain(kept).for_each(|path| workspace.write(path, "x"));
    workspace.write("slides.key", &"x".repeat(100_000));
    let said = workspace.member.member(&["put", ROOM, "Work"]);
    assert_says(
        &said,
        &["Saved 4 files", "Left out:\n  .env  (it may hold secrets)", "and 2 more"],
    );
    assert_says(
        &workspace.member.member(&["put", ROOM, "Work", "--dry-run"]),
        &["Icon\\r", "~$plan.docx"],
    );
    assert_eq!(workspace.paths_in_room(), kept);

    workspace.member.member(&["put", ROOM, "Work/.env", "--to", "Work/"]);
    workspace.member.member(&["put", ROOM, "Work/node_modules", "--to", "Work/node_modules"]);
    workspace.sync();
    assert_eq!(workspace.paths_in_room().len(), kept.len() + 2);
}

#[test]
fn ignore_files_work_as_gits_do_however_they_were_saved() {
    let workspace = Workspace::new(&[
        (".gitignore", "\u{feff}*.log\r\n/top/\r\n!.env\r\nbro[ken\r\ncafe\u{301}/\r\n"),
        (".terebyteignore", "private/\n!wanted.log\n!public.pem\n"),
        ("a/.gitignore", "!kept.log\n"),
    ]);
    let wide = "\u{feff}wide.txt\r\n".encode_utf16().flat_map(u16::to_le_bytes);
    workspace.member.home.write("Work/b/.gitignore", wide.collect::<Vec<_>>());
    let kept = ["a/kept.log", "a/top/x", "public.pem", "wanted.log"];
    let left_out = [".env", "x.log", "a/y.log", "top/x", "a/private/x", "café/x", "b/wide.txt"];
    kept.iter().chain(&left_out).for_each(|path| workspace.write(path, "x"));
    workspace.sync();
    let mut paths = workspace.paths_in_room();
    paths.retain(|path| !path.ends_with("ignore"));
    assert_eq!(paths, kept);
}

#[test]
fn the_enclosing_repositorys_rules_apply_unless_they_exclude_the_folder_itself() {
    let workspace =
        Workspace::new(&[("a.md", "a"), ("a.log", "l"), ("mine.txt", "m"), ("out/b.log", "b")]);
    workspace.member.home.write(".gitignore", "*.log\nout/\n");
    workspace.member.home.write(".git/info/exclude", "/Work/mine.txt\n");
    workspace.sync();
    workspace.member.member(&["put", ROOM, "Work/out", "--to", "Work/out"]);
    assert_eq!(workspace.paths_in_room(), ["a.md", "out/b.log"]);
}

#[test]
fn a_file_that_comes_to_be_left_out_is_deleted_nowhere() {
    let (workspace, _ada) =
        Workspace::synced(&[("a.md", "a"), ("notes/b.md", "b"), ("linked/c.md", "c")]);
    workspace.write(".terebyteignore", "notes\n");
    workspace.write("notes/b.md", "now private");
    fs::rename(workspace.work.join("linked"), workspace.member.home.path().join("elsewhere"))
        .unwrap();
    std::os::unix::fs::symlink("../elsewhere", workspace.work.join("linked")).unwrap();
    workspace.sync();
    assert_eq!(workspace.read("notes/b.md").unwrap(), "now private");
    fs::remove_dir_all(workspace.work.join("notes")).unwrap();
    workspace.sync();
    let expected =
        [(".terebyteignore", "notes\n"), ("a.md", "a"), ("linked/c.md", "c"), ("notes/b.md", "b")];
    assert_eq!(workspace.in_room(), texts(&expected));
}

#[test]
#[cfg(target_os = "linux")]
fn an_odd_name_stops_no_folder() {
    use std::os::unix::ffi::OsStrExt;
    let deep = "d/".repeat(70) + "x";
    let odd = ["bell\u{7}", "two\nlines", "back\\slash", "a.MD", &deep];
    let workspace = Workspace::new(&[("A.md", "a")]);
    odd.iter().for_each(|path| workspace.write(path, "x"));
    fs::write(workspace.work.join(std::ffi::OsStr::from_bytes(b"caf\xe9")), "x").unwrap();
    rustix::fs::mkfifoat(rustix::fs::CWD, workspace.work.join("pipe"), rustix::fs::Mode::RWXU)
        .unwrap();
    let reasons = [
        "U+0007",
        "two\\nlines",
        "U+005C",
        "cannot tell its name from A.md",
        "too deep",
        "not UTF-8",
        "not a regular file",
    ];
    assert_says(&workspace.sync(), &reasons);
    assert_eq!(workspace.in_room(), texts(&[("A.md", "a")]));
}
