//! What everyday work costs in requests and bytes, counted between the client and its relay.

use std::fs;
use std::time::Instant;

use specsmith_testing::{Value, http_request, json, run};
use walkdir::WalkDir;

use crate::calls::{ROOM, assert_says, ok, one_agent, read, refusal, two_agents, write};
use crate::connections::{behind_proxy, noise};
use crate::fixture::{Computer, FULL, Relay, edit, succeeded};

/// About 5 MB.
fn table() -> String {
    (0..150_000_u64).map(|row| format!("{row},customer {},{}\n", row * 7919, row * 31)).collect()
}

fn bytes_of_blobs(relay: &Relay) -> usize {
    let files = WalkDir::new(relay.home.path()).into_iter().flatten();
    let blobs = files.filter(|file| file.file_type().is_file() && file.file_name().len() == 64);
    blobs.map(|blob| blob.metadata().unwrap().len() as usize).sum()
}

/// How many requests on `route` the local relay of `computer` has answered.
fn local_requests(computer: &Computer, route: &str) -> u64 {
    let address = fs::read(computer.state().join("relay/address.json")).unwrap();
    let address: Value = serde_json::from_slice(&address).unwrap();
    let url = format!("{}/metrics", address["url"].as_str().unwrap());
    let sample = format!(r#"terebyte_relay_requests_total{{route="{route}",status="200"}} "#);
    let page = http_request("GET", &url, &[], "").body;
    page.lines().find_map(|line| line.strip_prefix(&sample)).map_or(0, |it| it.parse().unwrap())
}

#[test]
fn small_edits_of_a_large_file_send_and_store_little() {
    let ((relay, proxy, member), mut text) = (behind_proxy(), table());
    member.put(ROOM, "table.csv", &text);
    let ada = member.agent("Ada", ROOM, FULL);
    ok(&ada, "files_read", json!({"path": "table.csv"}));
    let stored = bytes_of_blobs(&relay);
    let cost = proxy.cost_of(|| {
        for row in [1, 40_000, 149_999] {
            let [old, new] = ["customer", "a new customer"].map(|word| format!("\n{row},{word}"));
            edit(&ada, "table.csv", &old, &new);
            text = text.replace(&old, &new);
        }
        for _ in 0..3 {
            text.insert_str(text.len() / 2, "A line from the member.\n");
            member.put(ROOM, "table.csv", &text);
        }
    });
    let budget = 6 * text.len() / 20;
    assert!(cost.bytes < budget, "{cost:?}");
    assert!(bytes_of_blobs(&relay) - stored < budget);
    assert!(member.get(ROOM, "table.csv") == text);
    assert!(member.member(&["get", ROOM, "table.csv", "--version", "1"]) == table());
}

#[test]
fn reading_a_file_in_pages_downloads_it_once_even_by_separate_commands() {
    let ((_relay, proxy, member), text) = (behind_proxy(), table());
    member.put(ROOM, "table.csv", &text);
    member.admit(&member, "Ada", ROOM, FULL);
    let cost = proxy.cost_of(|| {
        for first in [1, 70_001, 140_001] {
            let page = json!({"path": "table.csv", "from_line": first, "lines": 5});
            let page = ok(&member.client("Ada"), "files_read", page);
            assert_says(&page, &[&format!("{first},customer")]);
        }
    });
    assert!(cost.bytes < text.len() * 11 / 10, "{cost:?}");
}

#[test]
fn files_of_up_to_a_megabyte_share_requests_both_ways_and_in_a_salvage() {
    let (_relay, proxy, member) = behind_proxy();
    let sizes: Vec<_> = [(600, 500), (40, 50_000), (6, 1_000_000)]
        .into_iter()
        .flat_map(|(count, size)| (0..count).map(move |extra| size + extra))
        .collect();
    for size in &sizes {
        member.home.write(format!("work/{size}"), noise(*size));
    }
    for command in [
        &["put", ROOM, "work"][..],
        &["salvage", ROOM, "Salvaged"],
        &["get", "Salvaged", "work", "copy"],
    ] {
        let cost = proxy.cost_of(|| drop(member.member(command)));
        assert!(cost.requests <= 20, "{command:?}: {cost:?}");
    }
    for size in sizes {
        assert!(fs::read(member.home.path().join(format!("copy/{size}"))).unwrap() == noise(size));
    }
}

#[test]
fn many_quiet_rooms_cost_no_more_requests_than_two() {
    let (_relay, proxy, member) = behind_proxy();
    member.put(ROOM, "plan", "Go.");
    member.admit(&member, "Ada", ROOM, FULL);
    let costs = [1..2, 2..6].map(|numbers| {
        for room in numbers.map(|number| format!("Room {number}")) {
            member.member(&["create", &room]);
            member.admit(&member, "Ada", &room, FULL);
        }
        let list = || drop(succeeded(run(&mut member.member_command(&["rooms"]))));
        let ada = member.client("Ada");
        let read =
            || assert_eq!(ok(&ada, "files_read", json!({"room": ROOM, "path": "plan"})), "Go.");
        list();
        read();
        [proxy.cost_of(list).requests, proxy.cost_of(read).requests]
    });
    assert_eq!(costs[0], costs[1]);
    assert_eq!(costs[1][1], 1);
}

#[test]
fn an_agent_that_trusts_the_local_relays_stamp_sees_each_save_and_its_revocation_at_once() {
    let (member, ada, bob) = two_agents();
    for round in 0..20 {
        let text = round.to_string();
        write(&bob, "plan", &text);
        assert_eq!([read(&ada, "plan"), read(&ada, "plan")], [text.clone(), text]);
    }
    member.member(&["revoke", "Ada", "--room", ROOM]);
    assert_says(&refusal(&ada, "files_read", json!({"path": "plan"})), &["revoked"]);
}

#[test]
fn saves_in_a_row_through_the_local_relay_take_one_request_each() {
    let (member, ada) = one_agent(FULL);
    write(&ada, "plan", "first");
    let counts = || ["append", "log", "put_blob"].map(|route| local_requests(&member, route));
    let (began, before) = (Instant::now(), counts());
    (0..100).for_each(|round| drop(write(&ada, "plan", &round.to_string())));
    let after = counts();
    let [appends, checks, uploads] = [0, 1, 2].map(|route| after[route] - before[route]);
    assert_eq!((appends, uploads), (100, 0));
    // Each second brings one check of the door, and up to two polls for live updates.
    assert!(checks <= 4 * (began.elapsed().as_secs() + 1), "{checks} checks");
}

#[test]
fn an_agents_own_save_hides_neither_another_save_nor_its_revocation() {
    let (member, ada, bob) = two_agents();
    for round in 0..20 {
        let text = round.to_string();
        write(&ada, "own", &text);
        write(&bob, "plan", &text);
        assert_eq!(read(&ada, "plan"), text);
    }
    write(&ada, "own", "last");
    member.member(&["revoke", "Ada", "--room", ROOM]);
    assert_says(&refusal(&ada, "files_read", json!({"path": "own"})), &["revoked"]);
}

#[test]
fn thousands_of_small_files_go_in_a_dozen_requests() {
    let member = Computer::with_room(ROOM);
    for number in 0..4200 {
        member.home.write(format!("many/{number}"), number.to_string());
    }
    assert_says(&member.member(&["put", ROOM, "many"]), &["Saved 4200 files"]);
    assert_eq!(local_requests(&member, "put_bundle"), 12);
    assert_eq!(member.get(ROOM, "many/4199"), "4199");
}
