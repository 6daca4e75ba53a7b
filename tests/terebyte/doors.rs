//! Pairing, identities, and doors that are missing, narrow, closed or out of reach.

use std::os::unix::fs::PermissionsExt;

use specsmith_testing::{Client, json, run, wait_until};

use crate::calls::*;
use crate::fixture::{Computer, FULL, Pairing, Relay, TEREBYTE, refused, succeeded};

const NO_DOORS: &str =
    "This agent has no doors yet. Run npx terebyte pair and have the member type the code.";

#[test]
fn with_no_doors_every_tool_says_so_until_one_is_paired() {
    let computer = Computer::new();
    let agent = Client::stdio(computer.command(&["mcp"]));
    let pair = format!("{TEREBYTE} pair --name");
    let points = ["rooms_list", "board_read", "board_post", "AI provider", &pair];
    assert_says(&agent.handshake().to_string(), &points);
    for tool in terebyte_core::agent::api::SPEC.tools.iter().filter(|tool| tool.mcp) {
        assert_eq!(refusal(&agent, tool.name, json!({"nonsense": 1})), NO_DOORS);
    }
    assert!(!computer.state().exists());

    computer.member(&["create", ROOM]);
    computer.admit(&computer, "Ada", ROOM, FULL);
    write(&agent, "a.txt", "a");
}

#[test]
fn the_instructions_pair_the_servers_own_home_name_and_relay() {
    let relay = Relay::start();
    let (member, computer) = (Computer::on(&relay.url), Computer::new());
    member.member(&["create", ROOM]);
    let mut server = computer.command(&["mcp", "--agent", "Ada Two", "--relay", &relay.url]);
    let agent = Client::stdio(server.env("TEREBYTE_HOME", "~/it's elsewhere"));

    let instructions = agent.handshake()["instructions"].as_str().unwrap();
    let command = instructions.split('`').nth(1).unwrap();
    let pairing = Pairing::start(computer.home.command("sh").args(["-c", command]));
    member.member(&[&["grant", &pairing.code, "--room", ROOM], FULL].concat());
    succeeded(pairing.process.finish());

    write(&agent, "a.txt", "a");
    assert!(!computer.state().exists());
}

#[test]
fn pairing_shows_both_fingerprints_and_how_to_register() {
    let member = Computer::with_room(ROOM);
    let pairing = member.start_pairing("Ada Two");
    let typed = pairing.code.to_lowercase().replace('-', "").replace('0', "o");
    let granted = member.member_json(&[&["grant", &typed, "--room", ROOM], FULL].concat());
    let printed = succeeded(pairing.process.finish());
    let register = format!("claude mcp add terebyte -- {TEREBYTE} mcp --agent 'Ada Two'");
    let fingerprint = granted["door"]["fingerprint"].as_str().unwrap();
    assert_says(&printed, &["“Plans”", "read, add, change", fingerprint, &register]);
    let stored = std::fs::metadata(member.state().join("agent.json")).unwrap();
    assert_eq!(stored.permissions().mode() & 0o777, 0o600);
}

#[test]
fn with_several_agents_one_must_be_chosen() {
    let (member, _ada, _bob) = two_agents();
    let unchosen = Client::stdio(member.command(&["mcp"]));
    for tool in terebyte_core::agent::api::SPEC.tools.iter().filter(|tool| tool.mcp) {
        assert_says(&refusal(&unchosen, tool.name, json!({})), &["Ada", "Bob", "TEREBYTE_AGENT"]);
    }
    let unknown = refusal(&member.client("Cy"), "rooms_list", json!({}));
    assert_eq!(unknown, NO_DOORS);
    succeeded(run(&mut member.command(&["--agent", "Bob", "rooms", "list"])));
}

#[test]
fn room_is_needed_only_with_several_live_doors() {
    let (member, ada) = one_agent(FULL);
    member.member(&["create", "Other"]);
    member.admit(&member, "Ada", "Other", FULL);
    assert_says(&refusal(&ada, "files_list", json!({})), &["room", "“Plans”", "“Other”"]);
    assert_eq!(ok(&ada, "files_read", json!({"room": "“plans”", "path": "plan.md"})), PLAN);
    member.member(&["revoke", "Ada", "--room", "Other"]);
    assert_eq!(read(&ada, "plan.md"), PLAN);
    assert_says(&refusal(&ada, "files_list", json!({"room": "Other"})), &["revoked"]);
}

#[test]
fn two_rooms_of_one_name_can_each_be_chosen() {
    let relay = Relay::start();
    let [first, second, agent] = [(); 3].map(|()| Computer::on(&relay.url));
    for (member, text) in [(&first, "first"), (&second, "second")] {
        member.member(&["create", ROOM]);
        member.put(ROOM, "a.txt", text);
        member.admit(&agent, "Ada", ROOM, FULL);
    }
    let ada = agent.client("Ada");
    let listing = ok(&ada, "rooms_list", json!({}));
    let names = listing.split(['“', '”']).skip(1).step_by(2);
    let texts = names.map(|room| ok(&ada, "files_read", json!({"room": room, "path": "a.txt"})));
    assert_eq!(texts.collect::<Vec<_>>(), ["first", "second"]);
}

#[test]
fn each_permission_allows_only_its_own() {
    let (member, ada) = one_agent(&["--allow", "read", "--until", "1d"]);
    let (new, old) =
        (json!({"path": "new.md", "text": ""}), json!({"path": "plan.md", "text": ""}));
    read(&ada, "plan.md");
    assert_says(&refusal(&ada, "files_write", new.clone()), &["“add”", "Ask the member"]);
    assert_says(&refusal(&ada, "files_write", old.clone()), &["“change”"]);
    assert_says(&refusal(&ada, "claim_open", json!({"path": "plan.md"})), &["“change”"]);
    member.admit(&member, "Ada", ROOM, &["--allow", "change", "--until", "1d"]);
    assert_says(&refusal(&ada, "files_write", new), &["“add”"]);
    ok(&ada, "files_write", old);
}

#[test]
fn an_add_only_door_sees_nothing_and_replaces_nothing() {
    let (member, ada) = one_agent(&["--allow", "add", "--until", "never"]);
    member.member(&["note", ROOM, "private"]);
    assert_eq!(
        ok(&ada, "rooms_list", json!({})),
        "Your rooms:\n- “Plans”: you may add (no expiry)"
    );
    assert_says(&refusal(&ada, "files_list", json!({})), &["“read”"]);
    assert_says(&write(&ada, "plan.md", "dropped off"), &["suffix"]);
    assert_eq!(member.get(ROOM, "plan.md"), PLAN);
    let listing = ok(&member.agent("Bob", ROOM, FULL), "files_list", json!({}));
    assert_says(&listing, &["(11 bytes)", "plan.md  (24 bytes)"]);
}

#[test]
fn a_revoked_door_is_reported_and_pairing_again_opens_it() {
    let (member, ada) = one_agent(FULL);
    read(&ada, "plan.md");
    member.member(&["revoke", "Ada", "--room", ROOM]);
    assert_says(&refusal(&ada, "files_read", json!({"path": "plan.md"})), &["revoked", "pair"]);
    assert_says(&ok(&ada, "rooms_list", json!({})), &["“Plans”", "revoked"]);
    member.admit(&member, "Ada", ROOM, FULL);
    assert_eq!(read(&ada, "plan.md"), PLAN);
}

#[test]
fn an_expired_door_is_reported() {
    let (member, ada) = one_agent(FULL);
    read(&ada, "plan.md");
    member.member(&["extend", "Ada", "--room", ROOM, "--until", "2s"]);
    wait_until("the door to expire", || ada.call("files_list", json!({})).is_error);
    let save = json!({"path": "late.md", "text": ""});
    assert_says(&refusal(&ada, "files_write", save), &["expired", "Ask the member"]);
}

#[test]
fn an_unreachable_relay_is_told_and_used_again_once_it_is_back() {
    let relay = Relay::start();
    let member = Computer::on(&relay.url);
    member.member(&["create", ROOM]);
    let ada = member.agent("Ada", ROOM, FULL);
    write(&ada, "a.txt", "a");
    let _relay = relay.restart(|_| {
        let save = json!({"path": "a.txt", "text": "b"});
        assert_says(&refusal(&ada, "files_write", save), &["Cannot reach the relay", "try again"]);
        assert_says(&ok(&ada, "rooms_list", json!({})), &["“Plans”", "Cannot reach the relay"]);
    });
    assert_eq!(read(&ada, "a.txt"), "a");
}

#[test]
fn an_idle_server_fetches_news_even_after_its_connection_broke() {
    let relay = Relay::start();
    let [member, agent] = [(); 2].map(|()| Computer::on(&relay.url));
    member.member(&["create", ROOM]);
    member.admit(&agent, "Ada", ROOM, FULL);
    let ada = agent.client("Ada");
    assert_eq!(news(&ada), "");
    let arrives = |note: &str| {
        member.member(&["note", ROOM, note]);
        wait_until("the note to reach the agent's cache", || {
            let files = walkdir::WalkDir::new(agent.state()).into_iter().flatten();
            let mut contents = files.filter_map(|file| std::fs::read(file.path()).ok());
            contents.any(|bytes| String::from_utf8_lossy(&bytes).contains(note))
        });
    };
    arrives("sent while connected");
    let relay = relay.restart(|_| {});
    arrives("sent after the break");
    drop(relay);
    let mut reported = String::new();
    wait_until("both notes to be told", || {
        reported += &news(&ada);
        reported.contains("sent while connected") && reported.contains("sent after the break")
    });
}

#[test]
fn an_agent_file_that_is_newer_or_damaged_is_left_alone() {
    let computer = Computer::new();
    for (text, cause) in [("\u{feff}{\"version\": 99}\r\n", "newer"), ("{", "damaged")] {
        let path = computer.home.write(".terebyte/agent.json", text);
        for command in [&["rooms", "list"][..], &["pair", "--name", "Ada"]] {
            assert_says(&refused(run(&mut computer.command(command))), &["agent.json", cause]);
        }
        assert_eq!(std::fs::read_to_string(path).unwrap(), text);
    }
}
