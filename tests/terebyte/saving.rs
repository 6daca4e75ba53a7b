//! Saves that merge, wait for a holder, or wait for the member.

use specsmith_testing::{Client, json, run};

use crate::calls::*;
use crate::fixture::{Computer, FULL, REVIEWED, edit, refused, succeeded};

#[track_caller]
fn refused_edit(agent: &Client, old: &str) -> String {
    refusal(agent, "files_edit", json!({"path": "plan.md", "old_text": old, "new_text": "?"}))
}

/// Ada holds `plan.md`, and has given this answer to Bob's urgent request.
fn answered(answer: &str) -> (Computer, Client, Client) {
    let (member, ada, bob) = two_agents();
    ok(&ada, "claim_open", json!({"path": "plan.md"}));
    let number = request(&bob, 4);
    assert_says(&refused_edit(&ada, "one"), &["[Bob]", "A date is wrong", "claim_answer"]);
    ok(&ada, "claim_answer", json!({"request": number, "answer": answer}));
    assert_says(&news(&bob), &["[Ada] answered", answer]);
    edit(&ada, "plan.md", "one", "1");
    (member, ada, bob)
}

#[test]
fn a_merged_change_survives_the_next_save_too() {
    let (member, ada, bob) = two_agents();
    read(&ada, "plan.md");
    edit(&bob, "plan.md", "five", "FIVE");
    assert_says(&write(&ada, "plan.md", &PLAN.replace("one", "1")), &["merged"]);
    assert_says(&write(&ada, "plan.md", &PLAN.replace("one", "I")), &["merged"]);
    edit(&ada, "plan.md", "I\n", "i\n");
    write(&ada, "plan.md", &PLAN.replace("one", "first"));
    assert_eq!(member.get(ROOM, "plan.md"), "first\ntwo\nthree\nfour\nFIVE\n");
}

#[test]
fn what_one_process_read_is_no_base_for_another() {
    let (member, ada) = one_agent(FULL);
    read(&ada, "plan.md");
    succeeded(run(&mut member.command(&["files", "read", "plan.md"])));
    refusal(&member.client("Ada"), "files_write", json!({"path": "plan.md", "text": "new"}));
    assert_eq!(member.get(ROOM, "plan.md"), PLAN);
}

#[test]
fn commands_keep_their_bases_in_the_home() {
    let (member, ada) = one_agent(FULL);
    let files = |arguments: &[&str]| run(&mut member.command(&[&["files"], arguments].concat()));
    let text = PLAN.replace("one", "1");
    files(&["read", "plan.md", "--lines", "2"]);
    assert_says(&refused(files(&["write", "plan.md", &text])), &["files_read"]);
    files(&["read", "plan.md", "--from-line", "3"]);
    edit(&ada, "plan.md", "five", "5");
    succeeded(files(&["write", "plan.md", &text]));
    assert_eq!(succeeded(files(&["read", "plan.md"])), "1\ntwo\nthree\nfour\n5\n");
}

#[test]
fn an_older_version_can_be_saved_again() {
    let (member, ada) = one_agent(FULL);
    member.put(ROOM, "plan.md", "worse\n");
    let old = ok(&ada, "files_read", json!({"path": "plan.md", "version": 1}));
    refusal(&ada, "files_write", json!({"path": "plan.md", "text": old}));
    read(&ada, "plan.md");
    write(&ada, "plan.md", &old);
    assert_eq!(member.get(ROOM, "plan.md"), PLAN);
}

#[test]
fn calls_run_in_the_order_sent() {
    let (_member, ada) = one_agent(FULL);
    let round = |text: &'static str| {
        let _saving = ada.start("files_write", json!({"path": "a.txt", "text": text}));
        (text, ada.start("files_read", json!({"path": "a.txt"})))
    };
    for (text, reading) in ["1", "2", "3", "4"].map(round) {
        assert_eq!(reading.wait().ok().text(), text);
    }
}

#[test]
fn the_answer_through_allows_one_save() {
    let (_member, _ada, bob) = answered("through");
    edit(&bob, "plan.md", "two", "2");
    assert_says(&refused_edit(&bob, "three"), &["[Ada] holds", "until", "claim_request"]);
}

#[test]
fn the_answer_after_passes_the_claim_on() {
    let (_member, ada, bob) = answered("after");
    refused_edit(&bob, "two");
    ok(&ada, "claim_release", json!({"path": "plan.md"}));
    assert_says(&refused_edit(&ada, "three"), &["[Bob] holds"]);
    assert_says(&news(&bob), &["[Ada] released plan.md"]);
    edit(&bob, "plan.md", "two", "2");
}

#[test]
fn the_answer_include_leaves_the_file_with_its_holder() {
    let (_member, _ada, bob) = answered("include");
    refused_edit(&bob, "two");
}

#[test]
fn a_mild_request_and_a_reservation_block_nobody() {
    let (_member, ada, bob) = two_agents();
    ok(&bob, "reserve", json!({"path": "plan.md", "from_line": 1, "to_line": 5}));
    ok(&ada, "claim_open", json!({"path": "plan.md"}));
    request(&bob, 3);
    edit(&ada, "plan.md", "one", "1");
}

#[test]
fn a_claim_never_blocks_the_member_and_ends_with_its_door() {
    let (member, ada, bob) = two_agents();
    ok(&ada, "claim_open", json!({"path": "plan.md"}));
    member.put(ROOM, "plan.md", "the member's\n");
    refused_edit(&bob, "member");
    member.member(&["revoke", "Ada", "--room", ROOM]);
    edit(&bob, "plan.md", "member", "agent");
}

#[test]
fn only_its_author_sees_a_save_that_waits_for_review() {
    let (member, ada) = one_agent(REVIEWED);
    let bob = member.agent("Bob", ROOM, FULL);
    assert_says(&edit(&ada, "plan.md", "one", "uno"), &["waiting for the member"]);
    edit(&ada, "plan.md", "uno", "eins");
    assert_says(&write(&ada, "new.md", "eins\n"), &["waiting for the member"]);
    assert_eq!(read(&ada, "plan.md"), PLAN.replace("one", "eins"));
    assert_says(&ok(&ada, "files_list", json!({})), &["new.md  (5 bytes"]);
    assert_says(&ok(&ada, "files_search", json!({"pattern": "eins"})), &["new.md:1", "plan.md:1"]);
    assert_eq!(read(&bob, "plan.md"), PLAN);
    assert_eq!(ok(&bob, "files_list", json!({})), "plan.md  (24 bytes)");
    assert_says(&ok(&bob, "files_search", json!({"pattern": "eins"})), &["No match"]);

    edit(&bob, "plan.md", "five", "5");
    member.member(&["approve", ROOM, &review_of(&member, "plan.md")]);
    member.member(&["reject", ROOM, &review_of(&member, "new.md"), "Not needed"]);
    assert_says(&news(&ada), &["approved your changes to plan.md", "rejected", "Not needed"]);
    assert_eq!(read(&bob, "plan.md"), "eins\ntwo\nthree\nfour\n5\n");
    refusal(&ada, "files_read", json!({"path": "new.md"}));
}

#[test]
fn a_review_in_conflict_goes_back_to_its_author() {
    let (member, ada) = one_agent(REVIEWED);
    edit(&ada, "plan.md", "one", "uno");
    member.put(ROOM, "plan.md", PLAN.replace("one", "1"));
    run(&mut member.member_command(&["approve", ROOM, &review_of(&member, "plan.md")]));
    assert_says(&news(&ada), &["plan.md", "files_read"]);
    assert_eq!(read(&ada, "plan.md"), PLAN.replace("one", "1"));
}

#[test]
fn a_rejected_save_can_be_sent_again_after_a_fresh_read() {
    let (member, ada) = one_agent(REVIEWED);
    let text = PLAN.replace("one", "uno");
    read(&ada, "plan.md");
    write(&ada, "plan.md", &text);
    member.member(&["reject", ROOM, &review_of(&member, "plan.md")]);
    // A merge with the rejected text as its base would silently drop "uno".
    let again = json!({"path": "plan.md", "text": text.replace("five", "5")});
    assert_says(&refusal(&ada, "files_write", again.clone()), &["files_read", "rejected"]);
    assert_eq!(read(&ada, "plan.md"), PLAN);
    ok(&ada, "files_write", again);
    assert_eq!(read(&ada, "plan.md"), "uno\ntwo\nthree\nfour\n5\n");
}

fn review_of(member: &Computer, path: &str) -> String {
    let reviews = member.member_json(&["reviews", ROOM]);
    let review =
        reviews["reviews"].as_array().unwrap().iter().find(|review| review["path"] == path);
    review.unwrap()["id"].to_string()
}
