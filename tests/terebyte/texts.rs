//! Text as people have it: accents in either form, look-alike characters, line ends and pipes.

use specsmith_testing::{json, run};

use crate::calls::{ROOM, assert_says, ok, one_agent, post, read, refusal, two_agents, write};
use crate::fixture::{FULL, edit, refused};

#[test]
fn searches_paths_and_edits_match_accents_in_either_form() {
    let (member, ada) = one_agent(FULL);
    member.put(
        ROOM,
        "re\u{301}sume\u{301} \u{1112}\u{1161}\u{11ab}.md",
        "Le cafe\u{301} est pre\u{302}t\n",
    );
    member.put(ROOM, "other.md", "Un thé\n");
    for (pattern, regex) in [
        ("résumé", false),
        ("한", false),
        ("CAFÉ", false),
        ("caf. est", true),
        ("the\u{301}", false),
    ] {
        let found = ok(&ada, "files_search", json!({"pattern": pattern, "regex": regex}));
        assert!(found.contains(".md"), "{pattern}: {found}");
    }
    edit(&ada, "résumé 한.md", "café", "thé");
    assert_eq!(member.get(ROOM, "résumé 한.md"), "Le the\u{301} est pre\u{302}t\n");
}

#[test]
fn a_look_alike_is_found_by_a_search_and_named_in_a_refusal() {
    let (member, ada) = one_agent(FULL);
    member.put(ROOM, "Ann’s/Shot at 9.15\u{202f}AM.txt", "first\nIt’s 5\u{a0}km\n");
    let typed = "Ann's/Shot at 9.15 AM.txt";
    let hint = [
        "Did you mean “Ann’s/Shot at 9.15\u{202f}AM.txt”?",
        "U+2019",
        "U+202F (a narrow no-break space)",
    ];
    assert_says(&refusal(&ada, "files_read", json!({"path": typed})), &hint);
    assert_says(&member.member_refused(&["get", ROOM, typed]), &hint);
    assert_says(&refusal(&ada, "files_list", json!({"path": "Ann's"})), &["U+2019"]);
    assert_says(&ok(&ada, "files_search", json!({"pattern": "it's 5 km"})), &[":2: It’s"]);
    let change = json!({"path": "Ann’s/Shot at 9.15\u{202f}AM.txt", "old_text": "It's 5 km", "new_text": ""});
    assert_says(&refusal(&ada, "files_edit", change), &["line 2", "U+2019", "U+00A0"]);
}

#[test]
fn a_whole_save_keeps_line_ends_even_through_a_merge() {
    let (member, ada, bob) = two_agents();
    member.put(ROOM, "a.csv", "a\r\nb\r\nc\r\n");
    read(&ada, "a.csv");
    write(&ada, "a.csv", "A\nb\nc\n");
    assert_eq!(member.get(ROOM, "a.csv"), "A\r\nb\r\nc\r\n");
    edit(&bob, "a.csv", "c", "C");
    write(&ada, "a.csv", "A\nnew\nb\nc\n");
    assert_eq!(member.get(ROOM, "a.csv"), "A\r\nnew\r\nb\r\nC\r\n");
}

#[test]
fn a_piped_read_is_the_whole_text_and_nothing_else() {
    let (member, _ada, bob) = two_agents();
    let text = "a row\n".repeat(20_000) + &"x".repeat(40_000);
    member.put(ROOM, "rows.csv", &text);
    member.put(ROOM, "binary", "\0");
    post(&bob, "A note.");
    let read = |path| run(&mut member.command(&["--agent", "Ada", "files", "read", path]));
    let (first, second) = (read("rows.csv"), read("rows.csv"));
    assert!(first.code == Some(0) && first.stdout == text && second.stdout == text);
    assert_says(&first.stderr, &["Before you continue:", "A note."]);
    assert_eq!(second.stderr, "");
    assert_says(&refused(read("binary")), &["NUL bytes"]);
}
