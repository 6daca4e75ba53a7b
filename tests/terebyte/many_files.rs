//! Many files of the sizes that travel and are stored in different ways.

use std::fs;

use specsmith_testing::json;

use crate::calls::{ROOM, ok};
use crate::fixture::{Computer, FULL};

/// Sizes on both sides of the limits for a part that travels with its entry, for one that the relay
/// keeps in its database, and for a file of one part.
const EDGES: [usize; 6] = [4096, 4097, 31 << 10, 32 << 10, 128 << 10, (128 << 10) + 1];

#[test]
fn each_of_many_files_keeps_its_own_text_through_put_get_and_search() {
    let member = Computer::with_room(ROOM);
    let text = |number: usize| {
        let line = format!("number {number}\n");
        let size = EDGES.get(number % 30).copied().unwrap_or(line.len());
        line.clone() + &"\n".repeat(size - line.len())
    };
    let [sent, back] = ["sent", "back"].map(|name| member.home.path().join(name));
    fs::create_dir(&sent).unwrap();
    (0..140).for_each(|number| fs::write(sent.join(format!("{number:03}")), text(number)).unwrap());
    member.member(&["put", ROOM, sent.to_str().unwrap()]);
    member.member(&["get", ROOM, "sent", back.to_str().unwrap()]);
    for number in 0..140 {
        assert!(fs::read_to_string(back.join(format!("{number:03}"))).unwrap() == text(number));
    }

    let ada = member.agent("Ada", ROOM, FULL);
    let found = ok(&ada, "files_search", json!({"pattern": r"r \d*[01]$", "regex": true}));
    let matching = (0..140).filter(|number| number % 10 < 2);
    let lines: Vec<_> = matching.map(|n| format!("sent/{n:03}:1: number {n}")).collect();
    assert_eq!(found, lines.join("\n"));
}
