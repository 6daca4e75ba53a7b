//! The daemon's home: damaged, deep or deleted.

use std::fs;

use specsmith_testing::{json, run, wait_until};

use super::harness::{daemon_of, deep_folder, each_damage, kill_daemon};
use crate::b7::{B7, refusal};

#[test]
fn each_damaged_file_is_reported_and_kept() {
    let b7 = B7::new();
    b7.mcp().call("chat", json!({"text": "Remember me"})).ok();
    b7.run(&["stop"]);
    b7.home().write(".buster7/pages.json", r#"{"version": 1, "hashes": []}"#);
    let refused = || {
        let finished = b7.run(&["chat", "Lost"]);
        b7.run(&["stop"]);
        assert_eq!(finished.code, Some(1), "{finished:?}");
        finished.stderr
    };
    for file in ["buster7.db", "pages.json", "token"] {
        each_damage(&b7.state(file), refused);
    }
    let saved = r#"{"version": 1, "server": "127.0.0.1:0"}"#;
    each_damage(&b7.home().write(".buster7/connection.json", saved), refused);
    assert_eq!(b7.run(&["connect", "--forget"]).code, Some(0));
    assert!(b7.run(&["chat"]).stdout.contains("Remember me"));
}

#[test]
fn a_stale_socket_of_a_very_long_home_is_replaced() {
    let b7 = B7::new();
    let state = deep_folder(b7.home().path(), 450);
    let b7 = b7.env("B7_HOME", &state);
    let client = b7.mcp();
    client.call("chat", json!({"text": "Remember me"})).ok();
    kill_daemon(&state);
    assert!(client.call("chat", json!({})).ok().text().contains("Remember me"));
}

#[test]
fn a_home_too_long_for_its_database_is_reported_and_terminals_still_work() {
    let b7 = B7::new();
    let state = deep_folder(b7.home().path(), 1000);
    let b7 = b7.env("B7_HOME", state);
    let client = b7.mcp();
    let message = refusal(client.call("chat", json!({"text": "Hello"})), "storage_failed");
    assert!(message.contains("shorter path"), "{message}");
    client.call("new_session", json!({})).ok();
}

#[test]
fn the_daemon_of_a_deleted_home_ends_and_spares_its_successor() {
    let b7 = B7::new();
    let session = b7.mcp().call("new_session", json!({})).ok().json();
    let first = daemon_of(&b7.state("")).unwrap();
    fs::remove_dir_all(b7.state("")).unwrap();
    b7.mcp().call("chat", json!({"text": "Afresh"})).ok();
    for id in [first.to_string(), session["pid"].to_string()] {
        wait_until("the first daemon's end", || fs::read_link(format!("/proc/{id}/exe")).is_err());
    }
    assert!(b7.mcp().call("chat", json!({})).ok().text().contains("Afresh"));
    assert!(!b7.state("daemon.log.old").exists(), "a third daemon was started");
}

#[test]
fn the_daemon_keeps_no_descriptor_of_its_starter() {
    let b7 = B7::new();
    let script = r#"exec 3>held 40>held; exec "$0" status"#;
    let started = run(b7.home().command("bash").args(["-c", script, env!("CARGO_BIN_EXE_b7")]));
    assert_eq!(started.code, Some(0), "{started:?}");
    let daemon = daemon_of(&b7.state("")).unwrap();
    let open = fs::read_dir(format!("/proc/{daemon}/fd")).unwrap();
    let open: Vec<_> = open.filter_map(|entry| fs::read_link(entry.ok()?.path()).ok()).collect();
    assert!(!open.is_empty() && !open.iter().any(|file| file.ends_with("held")), "{open:?}");
}
