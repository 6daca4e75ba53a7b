//! Reading, listing and searching files that are long, wide or in UTF-16.

use specsmith_testing::{Client, json};

use crate::calls::{ROOM, assert_says, number_after, ok, one_agent, read, refusal, write};
use crate::fixture::{FULL, edit};

type Encode<'a> = &'a dyn Fn(&str) -> Vec<u8>;

const MAX_REPLY: usize = 32_000;

/// Reads a whole file page by page, continuing from each `from_line` that a reply suggests.
#[track_caller]
pub fn in_pages(agent: &Client, path: &str) -> String {
    let (mut text, mut line) = (String::new(), 1);
    loop {
        let reply = ok(agent, "files_read", json!({"path": path, "from_line": line}));
        assert!(reply.len() < MAX_REPLY);
        let Some((page, cut)) = reply.split_once("--- end of file text ---\n") else {
            return text + &reply;
        };
        text += page;
        line = number_after("from_line ", cut);
    }
}

#[test]
fn a_file_counts_as_read_once_every_page_was() {
    let (member, ada) = one_agent(FULL);
    let text = "a line of text\n".repeat(5000);
    member.put(ROOM, "long.txt", &text);
    read(&ada, "long.txt");
    ok(&ada, "files_read", json!({"path": "long.txt", "from_line": 4900}));
    let early = refusal(&ada, "files_write", json!({"path": "long.txt", "text": "short\n"}));
    assert_says(&early, &["files_read", "files_edit"]);
    assert_eq!(in_pages(&ada, "long.txt"), text);
    write(&ada, "long.txt", "short\n");
}

#[test]
fn pages_can_be_read_in_any_order_and_follow_a_new_version() {
    let (member, ada) = one_agent(FULL);
    member.put(ROOM, "a.txt", "1\n2\n3\n4\n5\n");
    let line = |at| ok(&ada, "files_read", json!({"path": "a.txt", "from_line": at, "lines": 1}));
    assert_eq!([2, 4, 1, 3].map(line), ["2\n", "4\n", "1\n", "3\n"]);
    member.put(ROOM, "a.txt", "a\nb\nc\nd\ne\n");
    assert_eq!(line(4), "d\n");
}

#[test]
fn an_overlong_line_is_cut_but_can_be_searched_and_edited() {
    let (member, ada) = one_agent(FULL);
    member.put(
        ROOM,
        "wide.json",
        format!("{}needle{}\nnext\n", "é".repeat(40_000), "x".repeat(999)),
    );
    let reply = read(&ada, "wide.json");
    assert!(reply.len() < MAX_REPLY);
    assert_says(&reply, &["Cut inside line 1", "from_line 2"]);
    let found = ok(&ada, "files_search", json!({"pattern": "needle"}));
    assert!(found.len() < 1000 && found.contains("éneedlex"), "{found}");
    edit(&ada, "wide.json", "needle", "pin");
}

#[test]
fn long_listings_are_cut_and_say_how_to_go_on() {
    let (member, ada) = one_agent(FULL);
    for number in 0..200 {
        member.home.write(format!("many/{number:03}{}", "n".repeat(200)), "match\n".repeat(3));
    }
    member.member(&["put", ROOM, member.home.path().join("many").to_str().unwrap(), "many"]);
    let first = ok(&ada, "files_list", json!({"path": "many"}));
    let offset = number_after("offset ", &first);
    let second = ok(&ada, "files_list", json!({"path": "many", "offset": offset}));
    assert_eq!((first.clone() + &second).matches("(18 bytes)").count(), 200);
    let found = ok(&ada, "files_search", json!({"pattern": "match", "limit": 500}));
    assert_says(&found, &["There are more matches"]);
    assert!(first.len() < MAX_REPLY && found.len() < MAX_REPLY);
}

#[test]
fn saves_keep_a_bom_and_utf_16() {
    let (member, ada) = one_agent(FULL);
    let wide = |text: &str| format!("\u{feff}{text}").encode_utf16().collect::<Vec<_>>();
    let encodings: [Encode; 3] = [
        &|text| format!("\u{feff}{text}").into(),
        &|text| wide(text).into_iter().flat_map(u16::to_le_bytes).collect(),
        &|text| wide(text).into_iter().flat_map(u16::to_be_bytes).collect(),
    ];
    let copy = member.home.path().join("copy");
    let stored = || {
        member.member(&["get", ROOM, "a.txt", copy.to_str().unwrap(), "--force"]);
        std::fs::read(&copy).unwrap()
    };
    for encode in encodings {
        member.put(ROOM, "a.txt", encode("Grüße\r\n"));
        assert_eq!(read(&ada, "a.txt"), "Grüße\r\n");
        assert_says(&ok(&ada, "files_search", json!({"pattern": "GRÜ"})), &["a.txt:1: Grüße"]);
        edit(&ada, "a.txt", "Grüße", "Hallo\nWelt");
        assert_eq!(stored(), encode("Hallo\r\nWelt\r\n"));
        write(&ada, "a.txt", "Tschüs\r\n");
        assert_eq!(stored(), encode("Tschüs\r\n"));
    }
}
