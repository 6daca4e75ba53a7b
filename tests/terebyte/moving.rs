//! Moving files and renaming rooms, and undoing either.

use specsmith_testing::{Value, json};

use crate::calls::{ROOM, news, ok, one_agent, write};
use crate::erasing::{noise, size};
use crate::fixture::{Computer, FULL, edit};

fn paths(member: &Computer) -> Vec<String> {
    let listed = member.member_json(&["files", ROOM, "--matching", "."]);
    let entries = listed["entries"].as_array().unwrap().iter();
    entries.map(|entry| entry["path"].as_str().unwrap().to_owned()).collect()
}

fn last_change(member: &Computer, room: &str) -> String {
    member.member_json(&["activity", room])["changes"][0]["change"].to_string()
}

#[test]
fn a_moved_folder_keeps_its_history_and_stores_nothing_again() {
    let member = Computer::with_room(ROOM);
    member.put(ROOM, "Drafts/deep/plan.txt", "first");
    member.put(ROOM, "Drafts/deep/plan.txt", noise(500_000));
    member.put(ROOM, "Drafts/b.txt", "b");
    let before = size(&member);
    let said = member.member(&["move", ROOM, "drafts", "Done/Final"]);
    assert_eq!(said, "Moved 2 files from “Drafts” to “Done/Final”.\n");
    assert!(size(&member) - before < 2000);
    assert_eq!(paths(&member), ["Done/Final/b.txt", "Done/Final/deep/plan.txt"]);
    assert_eq!(
        member.member(&["get", ROOM, "Done/Final/deep/plan.txt", "--version", "1"]),
        "first"
    );
    let history = member.member_json(&["history", ROOM, "Done/Final/deep/plan.txt"]);
    let origins = history["versions"].as_array().unwrap().iter().map(|each| &each["moved_from"]);
    assert_eq!(
        Vec::from_iter(origins),
        [&json!("Drafts/deep/plan.txt"), &Value::Null, &Value::Null]
    );
    assert!(
        member
            .member_refused(&["get", ROOM, "Drafts/b.txt"])
            .contains("moved to “Done/Final/b.txt”")
    );
}

#[test]
fn a_path_is_read_as_mv_reads_it_and_nothing_is_replaced() {
    let member = Computer::with_room(ROOM);
    for name in ["a.txt", "b.txt", "dir/c.txt", "gone.txt"] {
        member.put(ROOM, name, name);
    }
    member.member(&["delete", ROOM, "gone.txt"]);
    for (from, to, why) in [
        ("a.txt", "B.txt", "replaces nothing"),
        ("a.txt", "gone.txt", "purge the deleted file"),
        ("a.txt", "a.txt", "is there already"),
        ("dir", "dir/inner", "inside itself"),
        ("dir", "b.txt", "is a file"),
        ("a.txt", "../a.txt", "cannot hold “..”"),
        ("nothing", "x", "has no file"),
    ] {
        let said = member.member_refused(&["move", ROOM, from, to]);
        assert!(said.contains(why), "{said}");
    }
    for (from, to, now) in [
        ("a.txt", "dir", "dir/a.txt"),
        ("b.txt", "new/", "new/b.txt"),
        ("dir/c.txt", "/", "c.txt"),
        ("dir", "DIR", "DIR"),
        ("new", "dir", "DIR/new"),
    ] {
        assert_eq!(member.member_json(&["move", ROOM, from, to])["path"], now);
    }
    assert_eq!(paths(&member), ["c.txt", "DIR/a.txt", "DIR/new/b.txt"]);
}

#[test]
fn a_folder_of_more_files_than_one_change_holds_moves_whole_or_not_at_all() {
    let member = Computer::with_room(ROOM);
    (0..1200).for_each(|number| drop(member.home.write(format!("Many/{number:04}.txt"), "x")));
    member.member(&["put", ROOM, "Many"]);
    let ada = member.agent("Ada", ROOM, FULL);
    let refused = ada.call("files_move", json!({"from": "Many", "to": "More"})).refused();
    assert!(refused.text().contains("at most 1,000"), "{}", refused.text());
    member.put(ROOM, "Box/Many/1199.txt", "in the way");
    assert!(member.member_refused(&["move", ROOM, "Many", "Box"]).contains("Nothing was moved"));
    let moved = member.member_json(&["move", ROOM, "Many", "More"]);
    assert_eq!(moved["changes"].as_array().unwrap().len(), 2);
    let top = member.member_json(&["files", ROOM])["entries"].take();
    assert_eq!(
        [&top[1]["path"], &top[1]["files"], &top[2]],
        [&json!("More"), &json!(1200), &Value::Null]
    );
}

#[test]
fn undo_follows_a_file_and_reverses_a_move_without_losing_later_edits() {
    let (member, ada) = one_agent(FULL);
    edit(&ada, "plan.md", "one", "ONE");
    let first_edit = last_change(&member, ROOM);
    ok(&ada, "files_move", json!({"from": "plan.md", "to": "Old/plan.md"}));
    let moved = last_change(&member, ROOM);
    edit(&ada, "Old/plan.md", "five", "FIVE");
    member.put(ROOM, "plan.md", "another file");

    member.member(&["undo", ROOM, &first_edit]);
    assert_eq!(member.get(ROOM, "plan.md"), "another file");
    assert!(member.member_refused(&["undo", ROOM, &moved]).contains("replaces nothing"));
    member.member(&["move", ROOM, "plan.md", "other.md"]);
    member.member(&["move", ROOM, "Old", "Older"]);
    assert!(member.member_refused(&["undo", ROOM, &moved]).contains("has since been moved"));
    member.member(&["undo", ROOM, &moved, "--force"]);
    assert_eq!(member.get(ROOM, "plan.md"), "one\ntwo\nthree\nfour\nFIVE\n");
    assert_eq!(member.member_json(&["compare", ROOM, "plan.md"])["diff"], "");

    member.member(&["undo", ROOM, &last_change(&member, ROOM)]);
    assert_eq!(paths(&member), ["Older/plan.md", "other.md"]);
}

#[test]
fn an_agent_is_told_where_a_file_went_and_does_not_split_it_in_two() {
    let (member, ada) = one_agent(FULL);
    ok(&ada, "files_read", json!({"path": "plan.md"}));
    member.member(&["move", ROOM, "plan.md", "Final/plan.md"]);
    let save = || ada.call("files_write", json!({"path": "plan.md", "text": "new"}));
    let said = save().refused().text().to_owned();
    assert!(said.starts_with("Not saved: “plan.md” was moved to “Final/plan.md”."), "{said}");
    assert!(said.ends_with("- The member moved “plan.md” to “Final/plan.md”."), "{said}");
    save().ok();

    ok(&ada, "files_move", json!({"from": "plan.md", "to": "mine.md"}));
    write(&ada, "mine.md", "What it has read goes with its own move.");
}

#[test]
fn a_renamed_room_is_found_by_its_new_name_everywhere_and_can_be_named_back() {
    let (member, ada) = one_agent(FULL);
    news(&ada);
    member.member(&["create", "Other"]);
    assert!(member.member_refused(&["rename", ROOM, "other"]).contains("already have a room"));
    member.member(&["rename", ROOM, "Launch"]);
    let renamed = last_change(&member, "Launch");
    let listed = ok(&ada, "files_list", json!({"room": "Launch"}));
    assert!(listed.contains("plan.md") && listed.contains("renamed the room"), "{listed}");
    assert!(member.member_refused(&["files", ROOM]).contains("You have no room"));

    member.member(&["undo", "Launch", &renamed]);
    assert!(ok(&member.client("Ada"), "rooms_list", json!({})).contains(&format!("“{ROOM}”")));
}
