//! A new worktree has its ignored files, its setup, its ports and its name.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use specsmith_testing::{Client, Value, json};

use crate::b7::{B7, refusal};
use crate::repository::{commit, git, shop_project, worktree};

/// What a session printed, once it has exited.
fn printed(client: &Client, session: &Value) -> String {
    client.call("send_input", json!({"session": session, "wait": "done"})).ok();
    client
        .call("read_screen", json!({"session": session}))
        .ok()
        .text()
        .lines()
        .next()
        .unwrap_or_default()
        .to_owned()
}

#[test]
fn only_ignored_files_inside_the_checkout_are_copied() {
    let b7 = B7::new();
    let (client, shop) = shop_project(&b7);
    b7.home().write("shop/.gitignore", ".env*\nlocal/\n*.log\n");
    b7.home().write("shop/.worktreeinclude", "\u{feff}.env*\r\nlocal/\r\ndraft\r\n../private\r\n");
    commit(&b7, &shop);
    for file in [".env", "local/keys/dev", "draft", "debug.log"] {
        let file = b7.home().write(shop.join(file), "mine");
        fs::set_permissions(file, fs::Permissions::from_mode(0o600)).unwrap();
    }
    symlink(b7.home().write("private", "secret"), shop.join(".env.outside")).unwrap();
    symlink("../.env", shop.join("local/link")).unwrap();

    let made = client.call("new_worktree", json!({"project": "shop", "branch": "fix"})).ok().json();
    let tree = Path::new(made["path"].as_str().unwrap());
    let has = |file: &str| tree.join(file).symlink_metadata().is_ok();
    assert_eq!(
        [".env", "local/keys/dev", "draft", "debug.log", ".env.outside"].map(has),
        [true, true, false, false, false]
    );
    assert_eq!(tree.join(".env").metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert_eq!(tree.join("local/link").canonicalize().unwrap(), tree.join(".env"));
    assert!(made["problem"].as_str().unwrap().contains(".env.outside (it links outside"), "{made}");
}

#[test]
fn setup_is_remembered_and_a_repositorys_own_script_does_not_run() {
    let b7 = B7::new();
    let (client, shop) = shop_project(&b7);
    b7.home().write("shop/.worktreesetup", "touch ~/ran\n");
    commit(&b7, &shop);
    let add = |branch, setup: Option<&str>| {
        client
            .call("new_worktree", json!({"project": "shop", "branch": branch, "setup": setup}))
            .ok()
            .json()["setup_session"]
            .take()
    };
    assert_eq!(add("none", None), json!(null));
    assert_eq!(printed(&client, &add("first", Some("basename $PWD"))), "first");
    b7.run(&["stop"]);
    assert_eq!(printed(&client, &add("second", None)), "second");
    assert_eq!([add("third", Some("")), add("fourth", None)], [json!(null), json!(null)]);
    assert!(!b7.home().path().join("ran").exists());
}

#[test]
fn each_workspace_keeps_ports_of_its_own() {
    let b7 = B7::new().env("B7_PORT", "1").env("B7_ROOT", "/elsewhere");
    let (client, shop) = shop_project(&b7);
    let tree = worktree(&client, "fix");
    let told = |cwd: &Path| {
        let arguments = json!({"cwd": cwd, "command": "echo \"$B7_PORT:$B7_ROOT\""});
        printed(&client, &client.call("new_session", arguments).ok().json()["id"])
    };
    let (main, fix) = (told(&shop), told(&tree));
    let port = |told: &str| {
        told.strip_suffix(&format!(":{}", shop.display())).unwrap().parse::<u16>().unwrap()
    };
    assert!(port(&main).abs_diff(port(&fix)) >= 10);
    b7.run(&["stop"]);
    assert_eq!([told(&tree.join("src")), told(b7.home().path())], [fix, ":".to_owned()]);
}

#[test]
fn a_branch_names_its_workspace_unless_two_are_on_it() {
    let b7 = B7::new();
    let (client, _) = shop_project(&b7);
    let tree = worktree(&client, "fix/login");
    let read = |branch| client.call("read_file", json!({"workspace": branch, "path": "README.md"}));
    read("fix/login").ok();
    git(&b7, &tree, "switch -c renamed");
    refusal(read("fix/login"), "workspace_not_found");
    git(&b7, b7.home().path(), "clone shop blog");
    client.call("add_project", json!({"path": "blog"})).ok();
    let told = refusal(read("main"), "workspace_not_found");
    assert!(told.contains(" in shop, ") && told.contains(" in blog)"), "{told}");
    read("renamed").ok();
}
