//! Kills the daemon and its clients, and cuts their connections, while writes are in progress.

use std::collections::VecDeque;

use specsmith_testing::{Client, json};

use super::harness::{Answer, Cable, Clients, Ledger, Mcp, Orphans, Storm, Words};
use super::harness::{daemon_of, names_in};
use crate::b7::B7;
use crate::repository::{git, shop_project, worktree};

const WORDS: Words = Words {
    // A git process started by a killed daemon keeps running, and may make the next daemon's git
    // fail.
    unknown: &["outcome_unknown", "git_failed"],
    refused: &["unreachable", "project_not_found", "workspace_not_found"],
};
/// How many later writes a project or a worktree must outlast before it is removed.
const KEPT: usize = 5;
/// A command whose child leaves its process group and ignores SIGHUP and SIGTERM.
const STUBBORN: &str = "(set -m; trap '' HUP TERM; sleep 999 &); sleep 999";

#[test]
fn kills_lose_nothing_double_nothing_and_orphan_nothing() {
    let b7 = B7::new();
    let (_, shop) = shop_project(&b7);
    let (ledger, orphans) = (Ledger::default(), Orphans::default());
    let (servers, commands) = (Clients::new(WORDS), Clients::new(WORDS));
    let bystanders =
        Clients::new(Words { refused: &["unreachable", "session_not_found"], ..WORDS });
    let (mut talker, mut builder) = (mcp(&b7, &servers), mcp(&b7, &servers));
    let (mut projects, mut worktrees) = (VecDeque::new(), VecDeque::new());
    let mut opener = mcp(&b7, &bystanders);
    let command = |words: &[&str]| commands.run(b7.command().args(words).arg("--json"));
    let kill_daemon = || daemon_of(&b7.state("")).inspect(|id| orphans.kill(*id)).is_some();
    let mut sessions = VecDeque::new();
    let mut open_session = || {
        if let Answer::Done(made) = opener.call("new_session", json!({"command": STUBBORN})) {
            let made: serde_json::Value = serde_json::from_str(&made).unwrap();
            sessions.push_back(made["id"].clone());
        }
        if sessions.len() > 1 {
            opener.call("kill_sessions", json!({"sessions": [sessions.pop_front()]}));
        }
    };

    Storm {
        product: "buster7",
        ledger: &ledger,
        writers: vec![
            Box::new(|| drop(ledger.write(|name| talker.call("chat", json!({"text": name}))))),
            Box::new(|| {
                ledger.write(|name| command(&["chat", name]));
                let (name, _) = ledger.write(|name| {
                    b7.home().write(format!("{name}/file"), "");
                    command(&["project", "add", name])
                });
                if let Some(old) = oldest(&mut projects, name) {
                    ledger.remove(&old, "project_not_found", || command(&["project", "rm", &old]));
                }
            }),
            Box::new(|| {
                let (name, _) = ledger.write(|name| {
                    builder.call("new_worktree", json!({"project": "shop", "branch": name}))
                });
                if let Some(old) = oldest(&mut worktrees, name) {
                    let folder = b7.state("worktrees/shop").join(&old);
                    let arguments = json!({"workspace": folder, "force": true});
                    let remove = || builder.call("remove_worktree", arguments.clone());
                    ledger.remove(&old, "workspace_not_found", remove);
                }
            }),
            Box::new(&mut open_session),
        ],
        faults: &[
            ("kill the daemon", &kill_daemon),
            ("kill b7 mcp", &|| servers.kill_one()),
            ("kill a command", &|| commands.kill_one()),
        ],
    }
    .run();

    drop((talker, builder, opener));
    b7.mcp().call("new_session", json!({"command": STUBBORN})).ok();
    assert!(kill_daemon());
    assert_eq!(b7.run(&["stop"]).code, Some(0));
    orphans.assert_none("buster7", b7.home().path());

    let client = b7.mcp();
    let mut found = chat(&client);
    for (tool, list, field) in
        [("list_projects", "projects", "name"), ("list_workspaces", "workspaces", "branch")]
    {
        for item in client.call(tool, json!({})).ok().json()[list].as_array().unwrap() {
            assert!(item["problem"].is_null() && item["dirty"] != true, "{item}");
            found.extend(names_in(&item[field].to_string()));
        }
    }
    ledger.check(&found);
    let worktrees = git(&b7, &shop, "worktree list --porcelain");
    assert!(!worktrees.contains("locked") && !worktrees.contains("prunable"), "{worktrees}");
    worktree(&client, "afterwards");
}

#[test]
fn a_dropped_connection_loses_nothing_and_doubles_nothing() {
    let host = B7::new();
    let (_daemon, address) = host.serve(&["--token", "sesame"]);
    let cable = Cable::to(&address);
    let guest = B7::new().env("B7_SERVER", &cable.address).env("B7_TOKEN", "sesame");
    let (ledger, clients) = (Ledger::default(), Clients::new(WORDS));
    let mut talker = mcp(&guest, &clients);
    let command = |name: &str| clients.run(guest.command().args(["chat", name, "--json"]));
    Storm {
        product: "buster7",
        ledger: &ledger,
        writers: vec![
            Box::new(|| drop(ledger.write(|name| talker.call("chat", json!({"text": name}))))),
            Box::new(|| drop(ledger.write(command))),
        ],
        faults: &[("cut the connections", &|| cable.cut())],
    }
    .run();
    ledger.check(&chat(&host.mcp()));
}

/// The names in the whole chat.
pub fn chat(client: &Client) -> Vec<String> {
    let (mut names, mut after) = (Vec::new(), json!(0));
    loop {
        let mut page = client.call("chat", json!({"after": after})).ok().json();
        names.extend(names_in(&page["messages"].to_string()));
        if page["truncated"] != true {
            return names;
        }
        after = page["last_id"].take();
    }
}

fn mcp<'a>(b7: &B7, clients: &'a Clients) -> Mcp<'a> {
    let mut command = b7.command();
    command.arg("mcp");
    clients.mcp(command)
}

fn oldest(kept: &mut VecDeque<String>, newest: String) -> Option<String> {
    kept.push_back(newest);
    if kept.len() > KEPT { kept.pop_front() } else { None }
}
