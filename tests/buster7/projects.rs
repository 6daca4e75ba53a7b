//! Projects, and what the database keeps.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use rustix::process::{Pid, Signal, kill_process};
use specsmith_testing::{Client, json};

use crate::b7::{B7, refusal};
use crate::repository::{shop_project, worktree};

#[test]
fn projects_their_order_and_the_chat_survive_kill_9() {
    let b7 = B7::new();
    let (mut daemon, _) = b7.serve(&[]);
    let (client, _) = shop_project(&b7);
    worktree(&client, "fix");
    for name in ["a", "b", "c", "gone"] {
        b7.home().write(format!("{name}/file"), "");
        client.call("add_project", json!({"path": name})).ok();
    }
    client.call("remove_project", json!({"project": "gone"})).ok();
    client.call("pin_project", json!({"project": "b"})).ok();
    client.call("order_projects", json!({"projects": ["c", "a", "c"]})).ok();
    let workspaces = client.call("list_workspaces", json!({})).ok().json();
    let chat = client.call("chat", json!({"text": "Remember me"})).ok().json();

    kill_process(Pid::from_raw(daemon.id() as i32).unwrap(), Signal::KILL).unwrap();
    daemon.wait();
    let client = b7.mcp();
    assert_eq!(names(&client), ["b", "c", "a", "shop"]);
    assert_eq!(client.call("chat", json!({})).ok().json(), chat);
    assert_eq!(client.call("list_workspaces", json!({})).ok().json(), workspaces);
    let status = client.call("status", json!({})).ok().json();
    assert_eq!((&status["projects"], &status["messages"]), (&json!(4), &json!(1)));
    assert_eq!(fs::metadata(b7.state("buster7.db")).unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn a_damaged_database_is_kept_and_terminals_still_work() {
    let b7 = B7::new();
    let damage = "not a database\n".repeat(99);
    let file = b7.home().write(".buster7/buster7.db", &damage);
    let client = b7.mcp();
    let message = refusal(client.call("chat", json!({"text": "Hello"})), "storage_failed");
    assert!(message.contains("buster7.db is damaged"), "{message}");
    assert_eq!(client.call("status", json!({})).ok().json()["problem"], message);
    client.call("new_session", json!({})).ok();
    assert_eq!(fs::read_to_string(&file).unwrap(), damage);

    fs::remove_file(file).unwrap();
    client.call("chat", json!({"text": "Hello"})).ok();
}

#[test]
fn a_folder_is_one_project_by_any_path_and_names_stay_distinct() {
    let b7 = B7::new();
    let (client, shop) = shop_project(&b7);
    symlink(&shop, b7.home().path().join("link")).unwrap();
    b7.home().write("old/shop/file", "");
    for path in ["link", "shop/src/..", "old/shop"] {
        client.call("add_project", json!({"path": path})).ok();
    }
    assert_eq!(names(&client), ["shop", "shop-2"]);

    fs::remove_dir_all(b7.home().path().join("old")).unwrap();
    let listed = client.call("list_workspaces", json!({})).ok().json();
    assert!(listed["workspaces"][1]["problem"].as_str().unwrap().contains("gone"));
    client.call("remove_project", json!({"project": "old/shop"})).ok();
    assert_eq!(names(&client), ["shop"]);
}

#[test]
fn each_tool_has_its_command() {
    let b7 = B7::new();
    crate::repository::shop(&b7);
    for (command, expected) in [
        ("project add shop --name store", "store"),
        ("project pin store", "true"),
        ("project order store", "store"),
        ("project ls", "store"),
        ("worktree add store fix", "worktrees/store/fix"),
        ("worktree ls store", "fix"),
        ("worktree rm .buster7/worktrees/store/fix", "fix"),
        ("files store src", "src/main.rs"),
        ("cat store README.md", "Sells things."),
        ("dirs", "shop"),
        ("chat Hello", "cli"),
        ("project rm store", "shop"),
    ] {
        let finished = b7.run(&command.split(' ').collect::<Vec<_>>());
        assert!(finished.stdout.contains(expected), "{command}: {finished:?}");
    }
}

fn names(client: &Client) -> Vec<String> {
    let listed = client.call("list_projects", json!({})).ok().json();
    let projects = listed["projects"].as_array().unwrap().iter();
    projects.map(|project| project["name"].as_str().unwrap().to_owned()).collect()
}
