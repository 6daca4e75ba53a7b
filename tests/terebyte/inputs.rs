//! Inputs that have broken other file servers.

use specsmith_testing::json;

use crate::calls::{PLAN, ROOM, assert_says, news, ok, one_agent, post, read, refusal, write};
use crate::fixture::{Computer, FULL, Relay, edit};

#[test]
fn dollar_signs_in_a_replacement_stay_literal() {
    let (_member, ada) = one_agent(FULL);
    write(&ada, "price.txt", "Pay PLACEHOLDER now");
    edit(&ada, "price.txt", "PLACEHOLDER", "$$100");
    assert_eq!(read(&ada, "price.txt"), "Pay $$100 now");
}

#[test]
fn an_edit_across_lines_keeps_crlf() {
    let (member, ada) = one_agent(FULL);
    member.put(ROOM, "dos.txt", "a\r\nb\r\n");
    edit(&ada, "dos.txt", "a\nb", "a\nc");
    assert_eq!(member.get(ROOM, "dos.txt"), "a\r\nc\r\n");
}

#[test]
fn every_spelling_of_a_name_is_one_file() {
    let (_member, ada) = one_agent(FULL);
    write(&ada, "\u{fc}.txt", "first");
    assert_says(&write(&ada, "u\u{308}.txt", "second"), &["“\u{fc}.txt”"]);
    assert_eq!(read(&ada, "./\u{dc}.TXT"), "second");
    assert_eq!(ok(&ada, "files_list", json!({})), "plan.md  (24 bytes)\n\u{fc}.txt  (6 bytes)");
}

#[test]
fn files_around_a_chunk_come_back_whole() {
    let (member, ada) = one_agent(FULL);
    for size in [0, 65_535, 65_536, 65_537] {
        let mut text: String = (0..9000).map(|line| format!("{line:07}\n")).collect();
        text.truncate(size);
        let path = format!("{size}.txt");
        write(&ada, &path, &text);
        assert_eq!(crate::reading::in_pages(&ada, &path), text);
        assert_eq!(member.get(ROOM, &path), text);
    }
}

#[test]
fn three_agents_edit_one_file_and_none_is_lost() {
    let member = Computer::with_room(ROOM);
    member.put(ROOM, "log.txt", "END\n");
    let names = ["Ada", "Bob", "Cy"];
    let agents = names.map(|name| member.agent(name, ROOM, FULL));
    let mut calls = Vec::new();
    for round in 0..8 {
        for (name, agent) in names.iter().zip(&agents) {
            let line = format!("{name} {round}\n");
            let change =
                json!({"path": "log.txt", "old_text": "END", "new_text": line.clone() + "END"});
            calls.push((line, agent.start("files_edit", change)));
        }
    }
    let landed =
        calls.into_iter().filter_map(|(line, call)| (!call.wait().is_error).then_some(line));
    let mut landed: Vec<_> = landed.chain(["END\n".to_owned()]).collect();
    let log = member.get(ROOM, "log.txt");
    let mut lines: Vec<_> = log.split_inclusive('\n').collect();
    landed.sort();
    lines.sort();
    assert_eq!(lines, landed);
    assert!(lines.len() > 8, "{log}");
}

#[test]
fn the_member_releases_the_claim_of_an_agent_that_died() {
    let (member, ada, bob) = crate::calls::two_agents();
    ok(&ada, "claim_open", json!({"path": "plan.md"}));
    drop(ada);
    let change = json!({"path": "plan.md", "old_text": "two", "new_text": "2"});
    assert_says(&refusal(&bob, "files_edit", change.clone()), &["[Ada] holds"]);
    assert_eq!(member.get(ROOM, "plan.md"), PLAN);
    member.member(&["release", ROOM, "plan.md"]);
    ok(&bob, "files_edit", change);
}

#[test]
fn two_agents_named_claude_are_told_apart() {
    let relay = Relay::start();
    let [member, desk, laptop] = [(); 3].map(|()| Computer::on(&relay.url));
    member.member(&["create", ROOM]);
    let prints = [&desk, &laptop].map(|computer| {
        member.admit(computer, "Claude", ROOM, FULL)["fingerprint"].as_str().unwrap().to_owned()
    });
    assert_ne!(prints[0], prints[1]);
    assert_says(&member.member(&["doors", ROOM]), &[&prints[0], &prints[1]]);

    let ada = member.agent("Ada", ROOM, FULL);
    post(&desk.client("Claude"), "Hello");
    post(&laptop.client("Claude"), "Hello");
    let news = news(&ada);
    let (first, second) = news.split_once('\n').unwrap();
    assert_ne!(first, second);
}

#[test]
fn a_code_without_its_secret_is_refused_locally() {
    let member = Computer::with_room(ROOM);
    let pairing = member.start_pairing("Ada");
    let grant = |code| [&["grant", code, "--room", ROOM], FULL].concat();
    assert_says(&member.member_refused(&grant(&pairing.code[..3])), &["code"]);
    // The agent allows only one attempt, so this success shows that the partial code never reached
    // it.
    member.member(&grant(&pairing.code));
}

/// MCP clients keep a server's stderr in their log files.
#[test]
fn no_refusal_puts_a_name_or_a_text_in_the_log() {
    let (member, mut ada) = one_agent(FULL);
    let bob = member.agent("Bob", ROOM, FULL);
    member.put(ROOM, "planted/binary", b"planted\0\xff");
    member.put(ROOM, "planted/unread", "planted");
    write(&ada, "planted/text", "planted one\n");
    edit(&bob, "planted/text", "one", "two");
    ok(&bob, "claim_open", json!({"path": "planted/held", "why": "planted reason"}));
    let saves = ["planted", "planted/text", "planted/text/in", "planted/held", "planted/unread"];
    for path in saves {
        let reason = refusal(&ada, "files_write", json!({"path": path, "text": "planted 3\n"}));
        assert_says(&reason, &["planted"]);
    }
    for (tool, arguments) in [
        ("files_read", json!({"path": "planted/missing"})),
        ("files_edit", json!({"path": "planted/binary", "old_text": "planted", "new_text": ""})),
        ("files_read", json!({"path": "planted/text", "version": 99})),
        ("files_read", json!({"path": "planted/text", "room": "planted"})),
        ("files_read", json!({"path": "planted/text", "planted": "planted"})),
        ("files_history", json!({"path": "planted/missing"})),
        ("files_edit", json!({"path": "planted/text", "old_text": "planted 4", "new_text": ""})),
        ("claim_open", json!({"path": "planted/held", "why": "planted"})),
        ("claim_release", json!({"path": "planted/text"})),
        ("files_read", json!({"path": "../planted"})),
    ] {
        refusal(&ada, tool, arguments);
    }
    // The last refusal is logged, which shows that the log has been read to its end.
    let process = ada.process();
    specsmith_testing::wait_until("the log", || process.stderr().contains("A path cannot hold"));
    assert!(!process.stderr().contains("planted"), "{}", process.stderr());
}
