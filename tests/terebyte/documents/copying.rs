//! `terebyte files get` and `put`.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use specsmith_testing::{Finished, json, run};

use super::samples::word;
use crate::calls::{ROOM, assert_says, ok, one_agent, two_agents};
use crate::fixture::{Computer, FULL, REVIEWED, refused, succeeded};

fn files(computer: &Computer, words: &[&str]) -> Finished {
    run(&mut computer.command(&[&["--agent", "Ada", "files"], words].concat()))
}

fn stored(member: &Computer, path: &str) -> Vec<u8> {
    member.member_command(&["get", ROOM, path]).output().unwrap().stdout
}

#[test]
fn a_put_replaces_only_the_version_that_was_fetched() {
    let (member, ada) = one_agent(FULL);
    let [first, second, edited] = ["May", "June", "July"].map(word);
    member.put(ROOM, "Out/a.docx", &first);
    member.home.write("a.docx", &edited);
    ok(&ada, "files_read", json!({"path": "Out/a.docx"}));
    let put = || files(&member, &["put", "a.docx", "Out/"]);
    assert_says(&refused(put()), &["you have not fetched it"]);

    assert_says(&refused(files(&member, &["get", "Out/a.docx", "."])), &["exists", "--force"]);
    succeeded(files(&member, &["get", "Out/a.docx", "copies/"]));
    let copy = member.home.path().join("copies/a.docx");
    assert_eq!(fs::read(&copy).unwrap(), first);
    assert_eq!(copy.metadata().unwrap().permissions().mode() & 0o777, 0o600);

    member.put(ROOM, "Out/a.docx", &second);
    succeeded(files(&member, &["get", "Out/a.docx", "copies", "--force", "--version", "1"]));
    assert_says(&refused(put()), &["has changed since you fetched it"]);
    assert_eq!(stored(&member, "Out/a.docx"), second);

    succeeded(files(&member, &["get", "Out/a.docx", "copies", "--force"]));
    assert_says(&succeeded(put()), &["Saved “Out/a.docx”"]);
    assert_eq!(stored(&member, "Out/a.docx"), edited);
    succeeded(put());

    member.member(&["move", ROOM, "Out/a.docx", "Final/a.docx"]);
    assert_says(&refused(put()), &["Final/a.docx", "save again"]);
    succeeded(put());
}

#[test]
fn a_file_too_large_for_the_tools_goes_in_and_out() {
    let (member, _ada) = one_agent(FULL);
    let mut film = vec![0; (16 << 20) + 2];
    fastrand::Rng::with_seed(1).fill(&mut film);
    member.home.write("film.mov", &film);
    succeeded(files(&member, &["put", "film.mov"]));
    succeeded(files(&member, &["get", "film.mov", "copy.mov"]));
    assert!(fs::read(member.home.path().join("copy.mov")).unwrap() == film);
}

#[test]
fn a_put_obeys_claims_and_takes_no_text_for_a_document() {
    let (member, ada, bob) = two_agents();
    succeeded(files(&member, &["get", "plan.md", "."]));
    ok(&bob, "claim_open", json!({"path": "plan.md"}));
    assert_says(&refused(files(&member, &["put", "plan.md"])), &["[Bob] holds"]);
    assert_says(&refused(files(&member, &["put", "plan.md", "plan.docx"])), &["plain text"]);
    assert_says(&refused(files(&member, &["put", ".", "home"])), &["is not a file"]);
    assert_says(&refused(files(&member, &["put", "absent"])), &["Cannot read absent"]);
    let listed = ada.request("tools/list", json!({})).to_string();
    assert!(listed.contains("files_read") && !listed.contains("files_put"), "{listed}");
}

#[test]
fn copies_obey_the_door_and_review() {
    let (member, _ada) = one_agent(&["--allow", "read", "--until", "1d"]);
    member.home.write("a.docx", word("May"));
    succeeded(files(&member, &["get", "plan.md", "."]));
    assert_says(&refused(files(&member, &["put", "plan.md"])), &["lacks “change”"]);
    assert_says(&refused(files(&member, &["put", "a.docx"])), &["lacks “add”"]);

    member.admit(&member, "Ada", ROOM, &["--allow", "add", "--until", "1d"]);
    assert_says(&refused(files(&member, &["get", "plan.md", "b.md"])), &["lacks “read”"]);
    assert_says(&succeeded(files(&member, &["put", "a.docx", "b.docx"])), &["You cannot see"]);

    member.admit(&member, "Ada", ROOM, REVIEWED);
    assert_says(&succeeded(files(&member, &["put", "a.docx"])), &["waiting for the member"]);
    assert_eq!(stored(&member, "a.docx"), b"");
    let id = member.member_json(&["reviews", ROOM])["reviews"][0]["id"].to_string();
    assert_says(member.member_json(&["review", ROOM, &id])["diff"].as_str().unwrap(), &["+May"]);
    member.member(&["approve", ROOM, &id]);
    member.home.write("a.docx", word("June"));
    succeeded(files(&member, &["put", "a.docx"]));
}
