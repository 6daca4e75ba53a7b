//! Searching inside documents, what that downloads, and where it leaves their text.

use std::fs;

use specsmith_testing::json;

use super::samples::{Page, excel, pdf, powerpoint, word};
use crate::calls::{ROOM, assert_says, ok, one_agent, read, refusal};
use crate::fixture::{Computer, FULL, Relay};
use crate::hostile::proxy::Proxy;

fn fill(member: &Computer) {
    let cell = r#"<row r="4"><c r="A4" t="inlineStr"><is><t>Shelves</t></is></c></row>"#;
    let mut photo = vec![0xFF, 0xD8, 0xFF];
    photo.resize(100_000, 7);
    for (name, bytes) in [
        ("a.pdf", pdf(&[Page::Scan, Page::Text("Order the shelves")])),
        ("b.docx", word("Aims\nOak shelves")),
        ("c.xlsx", excel(cell)),
        ("d.pptx", powerpoint(["", "", "More shelves"])),
        ("e.md", b"No shelves yet\n".to_vec()),
        ("long.txt", b"nothing\n".repeat(20_000)),
        ("cut.docx", word("shelves")[..200].to_vec()),
        ("photo.jpg", photo.clone()),
        ("photo without an extension", photo),
    ] {
        member.home.write(format!("work/{name}"), bytes);
    }
    member.member(&["put", ROOM, "work", "--to", "/"]);
}

#[test]
fn matches_name_their_place_and_skipped_files_their_reason() {
    let (member, ada) = one_agent(FULL);
    fill(&member);
    let found = ok(&ada, "files_search", json!({"pattern": "shelves"}));
    let matches = "a.pdf:3: [page 2] Order the shelves\nb.docx:2: Oak shelves\n\
        c.xlsx:2: [sheet Costs] A4: Shelves\nd.pptx:4: [slide 3] More shelves\n\
        e.md:1: No shelves yet\nSkipped 4 files:\n";
    assert!(found.starts_with(matches), "{found}");
    let skips =
        ["- a.pdf, in part: page 1 has", "- cut.docx: it is damaged", "- photo.jpg: it is a"];
    assert_says(&found, &skips);
    let line = ok(&ada, "files_read", json!({"path": "a.pdf", "from_line": 3}));
    assert!(line.starts_with("Order the shelves\n"), "{line}");
    let markers = ok(&ada, "files_search", json!({"pattern": "page|slide", "regex": true}));
    assert!(markers.starts_with("No match in 7 files."), "{markers}");

    let found = member.member_json(&["search", ROOM, "shelves"]);
    let first =
        json!({"path": "a.pdf", "line": 3, "section": "page 2", "text": "Order the shelves"});
    assert_eq!((&found["matches"][0], found["matches"].as_array().unwrap().len()), (&first, 5));
    assert_eq!(
        (&found["skipped"][1]["path"], &found["skipped_files"]),
        (&json!("cut.docx"), &json!(4))
    );
    let limited = member.member_json(&["search", ROOM, "shelves", "--limit", "2"]);
    assert_eq!(limited["has_more"], true);
}

#[test]
fn a_phrase_is_found_where_a_pdf_wraps_it() {
    let (member, ada) = one_agent(FULL);
    let lines = [(60, 700, "Either side may give notice"), (60, 686, "in writing.")];
    member.put(ROOM, "a.pdf", pdf(&[Page::Placed(&lines)]));
    let found = ok(&ada, "files_search", json!({"pattern": "notice in writing"}));
    assert_eq!(found, "a.pdf:2: [page 1] Either side may give notice");
}

#[test]
fn a_second_search_fetches_only_what_has_changed() {
    let relay = Relay::start();
    let proxy = Proxy::before(relay.url.trim_start_matches("http://").parse().unwrap());
    let (member, agent) = (Computer::on(&relay.url), Computer::on(&proxy.url()));
    member.member(&["create", ROOM]);
    fill(&member);
    member.admit(&agent, "Ada", ROOM, FULL);
    // Each search is a new process, so nothing is remembered in memory.
    let search = |pattern: &str| {
        let before = proxy.traffic().len();
        let found = ok(&agent.client("Ada"), "files_search", json!({"pattern": pattern}));
        let traffic = String::from_utf8_lossy(&proxy.traffic()[before..]).into_owned();
        let requests = regex::Regex::new(r"(?:GET|POST) /v1/\S+ HTTP").unwrap();
        let fetches = requests.find_iter(&traffic).filter(|line| !line.as_str().contains("/log"));
        (found, fetches.count())
    };
    assert_ne!(search("shelves").1, 0);
    let (found, fetches) = search("oak");
    assert_says(&found, &["b.docx:2: Oak shelves", "- cut.docx: it is damaged"]);
    assert_eq!(fetches, 0);

    member.put(ROOM, "b.docx", word("Pine shelves"));
    let (found, fetches) = search("oak");
    assert!(found.starts_with("No match"), "{found}");
    assert_eq!(fetches, 1);
}

/// Whether any file of the home, other than the relay's, holds `text`.
fn is_on_disk(computer: &Computer, text: &str) -> bool {
    let files = fs::read_dir(computer.state()).unwrap().flatten();
    files
        .filter_map(|file| fs::read(file.path()).ok())
        .any(|bytes| String::from_utf8_lossy(&bytes).contains(text))
}

#[test]
fn the_members_cached_text_is_encrypted_and_an_agents_goes_with_a_purge_or_its_door() {
    let relay = Relay::start();
    let (member, agent) = (Computer::on(&relay.url), Computer::on(&relay.url));
    member.member(&["create", ROOM]);
    member.put(ROOM, "a.docx", word("Oak shelves"));
    assert_eq!(member.member_json(&["search", ROOM, "oak"])["matches"][0]["text"], "Oak shelves");
    assert!(!is_on_disk(&member, "Oak shelves"));

    member.admit(&agent, "Ada", ROOM, FULL);
    read(&agent.client("Ada"), "a.docx");
    assert!(is_on_disk(&agent, "Oak shelves"));
    member.member(&["purge", ROOM, "a.docx", "--yes"]);
    member.put(ROOM, "a.docx", word("Elm shelves"));
    read(&agent.client("Ada"), "a.docx");
    assert!(is_on_disk(&agent, "Elm shelves") && !is_on_disk(&agent, "Oak shelves"));
    member.member(&["revoke", "Ada", "--room", ROOM]);
    refusal(&agent.client("Ada"), "files_read", json!({"path": "a.docx"}));
    assert!(!is_on_disk(&agent, "Elm shelves"));
}
