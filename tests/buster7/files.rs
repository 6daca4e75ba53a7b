//! Listing and reading a workspace's files.

use std::fs;
use std::os::unix::fs::symlink;

use specsmith_testing::{Client, Value, json, run};

use crate::b7::{B7, refusal};
use crate::repository::{shop_project, worktree};

#[test]
fn a_listing_honours_ignore_files_under_any_path_or_glob() {
    let b7 = B7::new();
    let (client, _) = shop_project(&b7);
    let tree = worktree(&client, "fix");
    b7.home().write(".gitignore", "*\n");
    b7.home().write("shop/.git/info/exclude", "private.rs\n");
    for file in ["src/debug.log", "src/private.rs", "target/made.rs", "src/ui/view.rs"] {
        b7.home().write(tree.join(file), "");
    }
    symlink(b7.home().path(), tree.join("home")).unwrap();
    for (mut arguments, expected) in [
        (json!({}), &[".gitignore", "README.md", "home", "src/main.rs", "src/ui/view.rs"][..]),
        (json!({"path": "src"}), &["src/main.rs", "src/ui/view.rs"]),
        (json!({"glob": "*.rs", "offset": 1}), &["src/ui/view.rs"]),
        (json!({"glob": "src/*.rs"}), &["src/main.rs"]),
        (json!({"glob": "*.log"}), &[]),
        (json!({"contains": "readme"}), &["README.md"]),
        (json!({"contains": "UI/"}), &["src/ui/view.rs"]),
    ] {
        arguments["workspace"] = json!(tree);
        assert_eq!(list(&client, arguments).0, expected);
    }
}

#[test]
fn only_text_inside_the_workspace_is_read() {
    let b7 = B7::new();
    let (client, shop) = shop_project(&b7);
    let private = b7.home().write("shop-private/diary", "mine");
    symlink(&private, shop.join("out")).unwrap();
    symlink(private.parent().unwrap(), shop.join("door")).unwrap();
    symlink("README.md", shop.join("in")).unwrap();
    run(b7.home().command("mkfifo").arg("shop/pipe"));
    fs::File::create(shop.join("huge")).unwrap().set_len(1 << 30).unwrap();
    let read = |path| client.call("read_file", json!({"workspace": "shop", "path": path}));
    for path in
        ["out", "door/diary", "door/none", "../shop-private/diary", private.to_str().unwrap()]
    {
        refusal(read(path), "outside_workspace");
    }
    assert!(refusal(read("pipe"), "invalid_path").contains("pipe, socket or device"));
    refusal(read("src"), "invalid_path");
    refusal(read("missing"), "invalid_path");
    refusal(read("huge"), "file_too_large");
    assert_eq!(read("in").ok().json()["path"], "README.md");
    let through_link = json!({"workspace": "shop", "path": "door"});
    refusal(client.call("list_files", through_link), "outside_workspace");
}

#[test]
fn the_pages_of_a_file_add_up_to_the_file() {
    let b7 = B7::new();
    let (client, _) = shop_project(&b7);
    let long_lines = format!("one\n{}\ntwo\n{}", "漢\"\u{1}🦀".repeat(9000), "x".repeat(70_000));
    for (bytes, total_lines) in [
        (Vec::new(), 0),
        ("\u{feff}a\r\nb".into(), 2),
        ("line\r\n".repeat(20_000).into(), 20_000),
        (long_lines.into(), 4),
    ] {
        let expected = String::from_utf8(bytes).unwrap();
        let in_utf16 = expected.encode_utf16().flat_map(u16::to_le_bytes).collect();
        for (encoding, bytes) in [("utf-8", expected.clone().into_bytes()), ("utf-16le", in_utf16)]
        {
            b7.home().write("shop/file", &bytes);
            let (mut arguments, mut text) =
                (json!({"workspace": "shop", "path": "file", "encoding": encoding}), String::new());
            loop {
                let reply = client.call("read_file", arguments.clone()).ok();
                assert!(reply.text().len() <= 32_000);
                let page = reply.json();
                assert_eq!(page["total_lines"], total_lines);
                text += page["text"].as_str().unwrap();
                if page["truncated"] == false {
                    break;
                }
                arguments["from_line"] = page["next_line"].clone();
                arguments["offset"] = page["next_offset"].as_u64().unwrap_or(0).into();
            }
            assert!(text == expected.trim_start_matches('\u{feff}'));
        }
    }
}

#[test]
fn any_range_of_lines_is_found_among_short_and_long_ones() {
    let b7 = B7::new();
    let (client, _) = shop_project(&b7);
    let mut random = fastrand::Rng::with_seed(7);
    let lines: Vec<_> = (0..400)
        .map(|number| format!("{number}{}\n", "é".repeat([0, 3, 900, 14_000][random.usize(..4)])))
        .collect();
    b7.home().write("shop/file", lines.concat());
    for (index, line) in lines.iter().enumerate().step_by(3) {
        let arguments =
            json!({"workspace": "shop", "path": "file", "from_line": index + 1, "lines": 1});
        assert!(client.call("read_file", arguments).ok().json()["text"] == *line, "line {index}");
    }
}

#[test]
fn text_is_read_in_its_encoding_or_refused() {
    let b7 = B7::new();
    let (client, _) = shop_project(&b7);
    let read = |bytes: &[u8], encoding: Option<&str>| {
        b7.home().write("shop/file", bytes);
        client.call("read_file", json!({"workspace": "shop", "path": "file", "encoding": encoding}))
    };
    for (bytes, encoding, text) in [
        (&b"caf\xe9 \x80\n"[..], Some("latin1"), "café €\n"),
        (b"\x93\xfa\x96\x7b", Some("Shift_JIS"), "日本"),
        (b"\xff\xfe\xe9\0\n\0", None, "é\n"),
        (b"\xfe\xff\0\xe9", Some("windows-1252"), "é"),
    ] {
        assert_eq!(read(bytes, encoding).ok().json()["text"], text);
    }
    let late = [&b"plain\n".repeat(9000)[..], b"caf\xe9"].concat();
    let told = refusal(read(&late, None), "wrong_encoding");
    assert!(told.contains("line 9001") && told.contains("Set encoding"), "{told}");
    refusal(read(b"\x93", Some("shift_jis")), "wrong_encoding");
    refusal(read(b"a\0b\0", None), "binary_file");
    refusal(read(b"text", Some("ansi")), "invalid_arguments");
}

#[test]
fn the_daemons_own_files_are_not_read_by_any_name() {
    let b7 = B7::new();
    let (client, shop) = shop_project(&b7);
    client.call("add_project", json!({"path": "~", "name": "home"})).ok();
    fs::hard_link(b7.state("token"), shop.join("copy")).unwrap();
    symlink(b7.state("daemon.log"), shop.join("link")).unwrap();
    let read = |path: &str| client.call("read_file", json!({"workspace": "home", "path": path}));
    for path in [".buster7/token", ".buster7/daemon.log", "shop/copy", "shop/link"] {
        assert!(refusal(read(path), "invalid_path").contains("the daemon's own"));
    }
    read(worktree(&client, "fix").join("README.md").to_str().unwrap()).ok();
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "slow: makes 100,000 files"]
fn a_hundred_thousand_files_page_in_bounded_memory() {
    let b7 = B7::new();
    let (daemon, _) = b7.serve(&[]);
    let (client, _) = shop_project(&b7);
    let name = |number: usize| format!("many/{:03}/file-{number:06}.txt", number / 1000);
    for number in 0..100_000 {
        b7.home().write(format!("shop/{}", name(number)), "");
    }
    let peak_kilobytes = || -> u64 {
        let status = fs::read_to_string(format!("/proc/{}/status", daemon.id())).unwrap();
        status.split("VmHWM:").nth(1).unwrap().split_whitespace().next().unwrap().parse().unwrap()
    };
    let page = |offset| {
        list(
            &client,
            json!({"workspace": "shop", "path": "many", "offset": offset, "limit": 100_000}),
        )
    };
    let (first, next) = page(0);
    let before = peak_kilobytes();
    assert_eq!(next, first.len());
    assert_eq!(page(first.len()).0[0], name(first.len()));
    assert_eq!(page(99_999), (vec![name(99_999)], Value::Null));
    // The kernel's count is approximate, so the peak can seem to fall.
    let growth = peak_kilobytes().saturating_sub(before);
    assert!(growth < 5000, "grew by {growth} KB");
}

/// One page's paths, and the offset of the rest.
fn list(client: &Client, arguments: Value) -> (Vec<String>, Value) {
    let reply = client.call("list_files", arguments).ok();
    assert!(reply.text().len() <= 32_000);
    let page = reply.json();
    let files = page["files"].as_array().unwrap().iter();
    let paths = files.map(|file| file["path"].as_str().unwrap().to_owned()).collect();
    (paths, page["next_offset"].clone())
}

#[test]
fn reading_the_daemons_database_leaves_its_locks() {
    let b7 = B7::new();
    let client = b7.mcp();
    client.call("add_project", json!({"path": b7.home().path(), "name": "home"})).ok();
    for name in ["buster7.db", "buster7.db-shm"] {
        client.call("read_file", json!({"workspace": "home", "path": b7.state(name)})).refused();
        let file = fs::File::options().write(true).open(b7.state(name)).unwrap();
        let alone = rustix::fs::FlockOperation::NonBlockingLockExclusive;
        assert!(rustix::fs::fcntl_lock(&file, alone).is_err(), "{name} is not locked");
    }
}
