//! What finding a workspace and paging through its files cost, in processes and bytes.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use specsmith_testing::{Value, json};

use crate::b7::B7;
use crate::repository::{git, shop_project, worktree};

#[test]
fn reaching_a_worktree_runs_no_git_among_many_projects() {
    let b7 = B7::new();
    let (client, shop) = shop_project(&b7);
    for number in 0..5 {
        git(&b7, b7.home().path(), &format!("clone shop other-{number}"));
        client.call("add_project", json!({"path": format!("other-{number}")})).ok();
    }
    let made =
        client.call("new_worktree", json!({"project": "other-4", "branch": "fix"})).ok().json();
    git(&b7, &shop, "worktree add ../by-hand");
    b7.run(&["stop"]);

    let logger = b7.home().write("bin/git", "#!/bin/sh\necho \"$@\" >>\"$0.log\"\nexit 1\n");
    fs::set_permissions(&logger, fs::Permissions::from_mode(0o755)).unwrap();
    let b7 = b7.env("PATH", logger.parent().unwrap());
    let client = b7.mcp();
    for workspace in [&made["id"], &made["id"], &made["path"], &json!("by-hand")] {
        client.call("read_file", json!({"workspace": workspace, "path": "README.md"})).ok();
    }
    let session = client.call("new_session", json!({"cwd": made["path"], "command": "true"})).ok();
    assert_eq!(session.json()["workspace"], made["id"]);
    assert!(!logger.with_extension("log").exists());
    client.call("list_workspaces", json!({})).ok();
    assert!(logger.with_extension("log").exists());
}

#[test]
#[cfg(target_os = "linux")]
fn all_pages_of_a_file_or_a_listing_read_it_about_once() {
    const MEGABYTE: usize = 1 << 20;
    let b7 = B7::new();
    let (daemon, _) = b7.serve(&[]);
    let (client, _) = shop_project(&b7);
    b7.home().write("shop/long", "a line of text.\n".repeat(MEGABYTE / 16));
    // A walk reads the ignore file of each folder that it enters.
    for number in 0..32 {
        b7.home().write(format!("shop/many/{number}/.gitignore"), "#".repeat(MEGABYTE / 32));
    }
    // The daemon does not cache recently written files, because a further change might not alter
    // their timestamps.
    std::thread::sleep(std::time::Duration::from_millis(2100));
    let bytes_read = || -> usize {
        let counts = fs::read_to_string(format!("/proc/{}/io", daemon.id())).unwrap();
        counts.split_whitespace().nth(1).unwrap().parse().unwrap()
    };
    for (tool, mut arguments, given, next) in [
        ("read_file", json!({"path": "long"}), "from_line", "next_line"),
        ("list_files", json!({"path": "many", "limit": 1}), "offset", "next_offset"),
    ] {
        arguments["workspace"] = "shop".into();
        let (before, mut pages) = (bytes_read(), 1);
        while let place @ Value::Number(_) =
            client.call(tool, arguments.clone()).ok().json()[next].take()
        {
            (arguments[given], pages) = (place, pages + 1);
        }
        let read = bytes_read() - before;
        assert!(pages >= 32 && read < 4 * MEGABYTE, "{pages} pages of {tool} read {read} bytes");
    }
}

#[test]
fn a_later_page_shows_a_change_made_after_the_first() {
    let b7 = B7::new();
    let (client, _) = shop_project(&b7);
    let tree = worktree(&client, "fix");
    let call = |tool, mut arguments: Value| {
        arguments["workspace"] = json!(tree);
        client.call(tool, arguments).ok().json()
    };
    fs::write(tree.join("notes"), "one\ntwo\nsix\n").unwrap();
    std::thread::sleep(std::time::Duration::from_millis(50));
    assert_eq!(call("read_file", json!({"path": "notes", "lines": 1}))["next_line"], 2);
    assert_eq!(call("list_files", json!({"limit": 2}))["next_offset"], 2);

    fs::write(tree.join("notes"), "1\n2\n3\n4\n5\n6\n").unwrap();
    let rest = call("read_file", json!({"path": "notes", "from_line": 2, "lines": 1}));
    assert_eq!((&rest["text"], &rest["total_lines"]), (&json!("2\n"), &json!(6)));
    fs::write(tree.join("new"), "").unwrap();
    assert_eq!(call("list_files", json!({"offset": 2}))["files"][0]["path"], "new");
}
