//! Text that is not UTF-8 is used only in the encoding that the caller names.

use specsmith_testing::json;

use crate::calls::{ROOM, assert_says, ok, one_agent, refusal};
use crate::fixture::{Computer, FULL};

fn stored(member: &Computer, path: &str) -> Vec<u8> {
    member.member_command(&["get", ROOM, path]).output().unwrap().stdout
}

#[test]
fn a_named_encoding_is_read_searched_edited_and_compared() {
    let (member, ada) = one_agent(FULL);
    member.put(ROOM, "menu.csv", b"caf\xE9;\x803\r\n");
    member.put(ROOM, "menu.md", "café\n");
    let edit = |encoding: Option<&str>, new: &str| json!({"path": "menu.csv", "old_text": "caf", "new_text": new, "encoding": encoding});
    assert_says(&refusal(&ada, "files_read", json!({"path": "menu.csv"})), &["give its encoding"]);
    assert_says(&refusal(&ada, "files_edit", edit(None, "th")), &["give its encoding"]);
    assert_says(&refusal(&ada, "files_edit", edit(Some("ansi"), "th")), &["not a known encoding"]);
    let skipping = ok(&ada, "files_search", json!({"pattern": "café"}));
    assert_says(&skipping, &["- menu.csv: it is not valid UTF-8", "give encoding"]);

    let found = ok(&ada, "files_search", json!({"pattern": "café", "encoding": "cp1252"}));
    assert_eq!(found, "menu.csv:1: café;€3\nmenu.md:1: café");
    let text = ok(&ada, "files_read", json!({"path": "menu.csv", "encoding": "cp1252"}));
    assert_eq!(text, "café;€3\r\n");
    assert_says(&refusal(&ada, "files_edit", edit(Some("cp1252"), "茶")), &["cannot hold “茶”"]);
    ok(&ada, "files_edit", edit(Some("cp1252"), "th"));
    assert_eq!(stored(&member, "menu.csv"), b"th\xE9;\x803\r\n");
    ok(&ada, "files_write", json!({"path": "menu.csv", "text": "thé;€4\n", "encoding": "cp1252"}));
    assert_eq!(stored(&member, "menu.csv"), b"th\xE9;\x804\r\n");

    let compared = member.member_json(&["compare", ROOM, "menu.csv", "--encoding", "cp1252"]);
    assert_says(compared["diff"].as_str().unwrap(), &["-thé;€3", "+thé;€4"]);
    assert_eq!(member.member(&["read", ROOM, "menu.csv", "--encoding", "cp1252"]), "thé;€4\r\n");
    ok(&ada, "files_write", json!({"path": "tea.txt", "text": "茶", "encoding": "shift_jis"}));
    assert_eq!(stored(&member, "tea.txt"), b"\x92\x83");
}

#[test]
fn a_save_that_would_change_other_bytes_is_refused() {
    let (member, ada) = one_agent(FULL);
    for (bytes, encoding, cause) in [
        // Shift_JIS has two codes for ≒, and writes the other one.
        (&b"a \x87\x90"[..], "shift_jis", "does not convert back"),
        ("a é".as_bytes(), "windows-1252", "is UTF-8"),
        (b"\xEF\xBB\xBFa", "windows-1252", "its BOM says"),
    ] {
        member.put(ROOM, "a.txt", bytes);
        let change =
            json!({"path": "a.txt", "old_text": "a", "new_text": "b", "encoding": encoding});
        assert_says(&refusal(&ada, "files_edit", change), &[cause]);
        assert_eq!(stored(&member, "a.txt"), bytes);
    }
}
