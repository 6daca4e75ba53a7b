//! A git repository in a test user's home.

use std::path::{Path, PathBuf};

use specsmith_testing::{Client, json, run};

use crate::b7::B7;

/// Makes `~/shop`, with one commit on `main`.
pub fn shop(b7: &B7) -> PathBuf {
    b7.home().write(".gitconfig", "[user]\nname = Test\nemail = test@example.com\n");
    b7.home().write("shop/README.md", "# Shop\n\nSells things.\n");
    b7.home().write("shop/src/main.rs", "fn main() {}\n");
    b7.home().write("shop/.gitignore", "target/\n*.log\n");
    let shop = b7.home().path().join("shop");
    git(b7, &shop, "init -b main");
    commit(b7, &shop);
    shop
}

/// A client whose daemon has [`shop`] as its project.
pub fn shop_project(b7: &B7) -> (Client, PathBuf) {
    let (path, client) = (shop(b7), b7.mcp());
    client.call("add_project", json!({"path": "shop"})).ok();
    (client, path)
}

/// Makes a worktree of `shop`, and gives its folder.
#[track_caller]
pub fn worktree(client: &Client, branch: &str) -> PathBuf {
    let made = client.call("new_worktree", json!({"project": "shop", "branch": branch})).ok();
    made.json()["path"].as_str().unwrap().into()
}

#[track_caller]
pub fn commit(b7: &B7, folder: &Path) {
    git(b7, folder, "add --all");
    git(b7, folder, "commit --allow-empty -m work");
}

/// Runs git with these space-separated arguments, and gives what it printed.
#[track_caller]
pub fn git(b7: &B7, folder: &Path, arguments: &str) -> String {
    let mut command = b7.home().command("git");
    let finished = run(command.current_dir(folder).args(arguments.split(' ')));
    assert_eq!(finished.code, Some(0), "{finished:?}");
    finished.stdout.trim().to_owned()
}
