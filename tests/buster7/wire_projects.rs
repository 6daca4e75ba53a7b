//! Pins a success and a failure of each tool for chat, projects, workspaces and files.

use std::fs;

use specsmith_testing::{Client, Scenario, json, pin};

use crate::b7::B7;
use crate::repository::{shop_project, worktree};
use crate::wire::SPEC;

/// A scenario whose daemon has the project `shop`, beside the folder `blog`.
fn begin(b7: &B7) -> (Scenario, Client) {
    b7.home().write("blog/index.md", "Hello\n");
    let mut scenario = Scenario::new(SPEC);
    scenario.mask_ids(r"\bp[0-9a-f]{8}\b", "project").mask_ids(r"\bw[0-9a-f]{8}\b", "workspace");
    (scenario, shop_project(b7).0)
}

#[test]
fn chat() {
    let b7 = B7::new();
    let (mut scenario, client) = begin(&b7);
    scenario.remark("Ask.");
    scenario
        .call(&client, "chat", json!({"text": "Shall I drop the old table?", "from": "migrator"}))
        .ok();
    b7.run(&["chat", "Yes, it is backed up."]);
    scenario.remark("Wait for the answer.");
    scenario.call(&client, "chat", json!({"after": 1, "timeout": "30s"})).ok();
    scenario.call(&client, "chat", json!({"text": " "})).refused();
    pin!("chat", scenario);
}

#[test]
fn list_projects() {
    let b7 = B7::new();
    let (mut scenario, client) = begin(&b7);
    scenario.call(&client, "list_projects", json!({})).ok();
    scenario.call(&client, "list_projects", json!({"offset": -1})).refused();
    pin!("list_projects", scenario);
}

#[test]
fn add_project() {
    let b7 = B7::new();
    let (mut scenario, client) = begin(&b7);
    scenario.call(&client, "add_project", json!({"path": "~/blog"})).ok();
    scenario.remark("Adding it again returns the same one.");
    scenario.call(&client, "add_project", json!({"path": "blog/"})).ok();
    scenario.call(&client, "add_project", json!({"path": "missing"})).refused();
    scenario.call(&client, "add_project", json!({"path": "shop/src", "name": "blog"})).refused();
    pin!("add_project", scenario);
}

#[test]
fn remove_project() {
    let b7 = B7::new();
    let (mut scenario, client) = begin(&b7);
    scenario.call(&client, "remove_project", json!({"project": "shop"})).ok();
    scenario.call(&client, "remove_project", json!({"project": "shop"})).refused();
    assert!(b7.home().path().join("shop/README.md").exists());
    pin!("remove_project", scenario);
}

#[test]
fn pin_project() {
    let b7 = B7::new();
    let (mut scenario, client) = begin(&b7);
    scenario.call(&client, "pin_project", json!({"project": "shop"})).ok();
    scenario.call(&client, "pin_project", json!({"project": "shop", "pinned": false})).ok();
    scenario.call(&client, "pin_project", json!({"project": "shpo"})).refused();
    pin!("pin_project", scenario);
}

#[test]
fn order_projects() {
    let b7 = B7::new();
    let (mut scenario, client) = begin(&b7);
    client.call("add_project", json!({"path": "blog"})).ok();
    scenario.call(&client, "order_projects", json!({"projects": ["blog"]})).ok();
    scenario.call(&client, "order_projects", json!({"projects": ["shop", "wiki"]})).refused();
    pin!("order_projects", scenario);
}

#[test]
fn list_workspaces() {
    let b7 = B7::new();
    let (mut scenario, client) = begin(&b7);
    fs::write(worktree(&client, "fix/login").join("notes.txt"), "to do").unwrap();
    scenario.call(&client, "list_workspaces", json!({"project": "shop"})).ok();
    scenario.call(&client, "list_workspaces", json!({"project": "wiki"})).refused();
    pin!("list_workspaces", scenario);
}

#[test]
fn new_worktree() {
    let b7 = B7::new();
    let (mut scenario, client) = begin(&b7);
    scenario.call(&client, "new_worktree", json!({"project": "shop", "branch": "fix/login"})).ok();
    scenario.call(&client, "new_worktree", json!({"project": "shop", "branch": "main"})).refused();
    scenario
        .call(&client, "new_worktree", json!({"project": "shop", "branch": "--force"}))
        .refused();
    pin!("new_worktree", scenario);
}

#[test]
fn remove_worktree() {
    let b7 = B7::new();
    let (mut scenario, client) = begin(&b7);
    let path = worktree(&client, "fix/login");
    fs::write(path.join("notes.txt"), "to do").unwrap();
    fs::write(path.join("debug.log"), "ignored").unwrap();
    scenario.mask_ids(r"\d{4}-\d\d-\d\d", "day");
    scenario.remark("Uncommitted work stays.");
    scenario.call(&client, "remove_worktree", json!({"workspace": path})).refused();
    scenario.call(&client, "remove_worktree", json!({"workspace": path, "force": true})).ok();
    scenario
        .call(&client, "remove_worktree", json!({"workspace": "shop", "force": true}))
        .refused();
    pin!("remove_worktree", scenario);
}

#[test]
fn list_files() {
    let b7 = B7::new();
    let (mut scenario, client) = begin(&b7);
    b7.home().write("shop/target/debug/shop", "ignored");
    scenario.call(&client, "list_files", json!({"workspace": "shop"})).ok();
    scenario.call(&client, "list_files", json!({"workspace": "shop", "limit": 1})).ok();
    scenario.call(&client, "list_files", json!({"workspace": "shop", "glob": "*.{rs"})).refused();
    scenario.call(&client, "list_files", json!({"workspace": "wiki"})).refused();
    pin!("list_files", scenario);
}

#[test]
fn read_file() {
    let b7 = B7::new();
    let (mut scenario, client) = begin(&b7);
    b7.home().write("shop/logo.png", b"\x89PNG\0");
    scenario.call(&client, "read_file", json!({"workspace": "shop", "path": "README.md"})).ok();
    scenario
        .call(&client, "read_file", json!({"workspace": "shop", "path": "README.md", "lines": 1}))
        .ok();
    scenario
        .call(&client, "read_file", json!({"workspace": "shop", "path": "../.bashrc"}))
        .refused();
    scenario.call(&client, "read_file", json!({"workspace": "shop", "path": "logo.png"})).refused();
    b7.home().write("shop/prices.csv", b"Tea;3 \x80\n");
    scenario.remark("Text in another encoding is read once that is named.");
    let mut prices = json!({"workspace": "shop", "path": "prices.csv"});
    scenario.call(&client, "read_file", prices.clone()).refused();
    prices["encoding"] = "windows-1252".into();
    scenario.call(&client, "read_file", prices).ok();
    pin!("read_file", scenario);
}

#[test]
fn list_dirs() {
    let b7 = B7::new();
    let (mut scenario, client) = begin(&b7);
    let above = b7.home().path().parent().unwrap().to_str().unwrap();
    scenario.mask(&format!("\"{above}\""), "\"[parent]\"");
    scenario.call(&client, "list_dirs", json!({})).ok();
    scenario.call(&client, "list_dirs", json!({"path": "shop/README.md"})).refused();
    pin!("list_dirs", scenario);
}
