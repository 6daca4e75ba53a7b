//! What each of the agent's tools answers, and how it refuses.

use specsmith_testing::{Client, Scenario, assert_every_tool_pinned, json, pin};

use crate::calls::{ROOM, news, ok, one_agent, request, two_agents, write};
use crate::documents::samples::{Page, pdf};
use crate::fixture::{Computer, FULL, TEREBYTE, edit};

const SPEC: &str = "../../spec/terebyte.yaml";

#[test]
fn every_tool_is_pinned() {
    let only_refuse = ["manager_reassign", "manager_release"];
    assert_every_tool_pinned(SPEC, "../../tests/terebyte/snapshots", &only_refuse);
}

#[test]
fn handshake() {
    let computer = Computer::new();
    let mut scenario = Scenario::new(SPEC);
    scenario.mask_text(TEREBYTE, "program");
    scenario.handshake(&Client::stdio(computer.command(&["mcp"])));
    pin!("handshake", scenario);
}

#[test]
fn rooms_list() {
    let member = Computer::with_room(ROOM);
    member.put(ROOM, "plan.md", "one\n");
    let (ada, mut scenario) = (member.client("Ada"), Scenario::new(SPEC));
    scenario.call(&ada, "rooms_list", json!({})).refused();
    for room in ["Drafts", "Inbox"] {
        member.member(&["create", room]);
    }
    member.admit(&member, "Ada", ROOM, FULL);
    member.admit(&member, "Ada", "Drafts", &["--allow", "change", "--until", "never", "--review"]);
    member.admit(&member, "Ada", "Inbox", &["--allow", "add", "--until", "2h"]);
    scenario.call(&ada, "rooms_list", json!({})).ok();
    pin!("rooms_list", scenario);
}

#[test]
fn copying_files() {
    let (member, _ada) = one_agent(FULL);
    member.put(ROOM, "terms.pdf", pdf(&[Page::Text("Terms")]));
    let mut scenario = Scenario::new(SPEC);
    let mut files = |verb: &str, from, to| {
        scenario.run(&format!("files_{verb}"), member.command(&["files", verb, from, to]))
    };
    files("get", "terms.pdf", "copy.pdf").ok();
    files("get", "terms.pdf", "copy.pdf").refused();
    files("put", "copy.pdf", "terms.pdf").ok();
    member.put(ROOM, "terms.pdf", pdf(&[Page::Text("New terms")]));
    files("put", "copy.pdf", "terms.pdf").refused();
    pin!("copying_files", scenario);
}

#[test]
fn reading_files() {
    let (member, ada) = one_agent(FULL);
    member.put(ROOM, "Drafts/budget.csv", "item,cost\nShelves,1200\nLamps,300\n");
    member.put(ROOM, "Drafts/scan.pdf", pdf(&[Page::Scan]));
    member.put(
        ROOM,
        "Drafts/terms.pdf",
        pdf(&[Page::Text("Terms"), Page::Text("Keep to the budget.")]),
    );
    edit(&ada, "plan.md", "two", "two: check the budget");
    let mut scenario = Scenario::new(SPEC);
    let mut call = |tool, arguments| scenario.call(&ada, tool, arguments);
    call("files_list", json!({})).ok();
    call("files_list", json!({"path": "drafts/", "limit": 1})).ok();
    call("files_list", json!({"path": "Draft"})).refused();
    call("files_read", json!({"path": "plan.md"})).ok();
    call(
        "files_read",
        json!({"path": "plan.md", "from_line": 2, "lines": 2, "line_numbers": true}),
    )
    .ok();
    call("files_read", json!({"path": "plan.md", "version": 1})).ok();
    call("files_read", json!({"path": "Drafts/scan.pdf"})).refused();
    call("files_read", json!({"path": "Drafts/terms.pdf"})).ok();
    call("files_read", json!({"path": "plans.md"})).refused();
    call("files_read", json!({"path": "Drafts"})).refused();
    call("files_read", json!({"path": "plan.md", "from_line": 9})).refused();
    call("files_read", json!({"path": "plan.md", "version": 7})).refused();
    call("files_search", json!({"pattern": "Budget"})).ok();
    call("files_search", json!({"pattern": r",\d{4}$", "regex": true, "path": "Drafts"})).ok();
    call("files_search", json!({"pattern": "e", "limit": 2})).ok();
    call("files_search", json!({"pattern": "a(b", "path": "plan.md"})).ok();
    call("files_search", json!({"pattern": "a(b", "regex": true})).refused();
    call("files_history", json!({"path": "plan.md"})).ok();
    call("files_history", json!({"path": "plans.md"})).refused();
    pin!("reading_files", scenario);
}

#[test]
fn saving_files() {
    let (_member, ada, bob) = two_agents();
    let mut scenario = Scenario::new(SPEC);
    let plan = |text: &str| json!({"path": "plan.md", "text": text});
    let change = |old, new| json!({"path": "plan.md", "old_text": old, "new_text": new});
    scenario.call(&ada, "files_write", json!({"path": "Notes/today.md", "text": "# Today\n"})).ok();
    scenario.call(&ada, "files_write", plan("unread\n")).refused();
    ok(&ada, "files_read", json!({"path": "plan.md"}));
    scenario.call(&bob, "files_edit", change("five", "FIVE")).ok();
    scenario.remark("Another agent has changed the last line since this one read the file.");
    scenario.call(&ada, "files_write", plan("ONE\ntwo\nthree\nfour\nfive\n")).ok();
    scenario.call(&ada, "files_write", plan("ONE\ntwo\nthree\nfour\n5\n")).refused();
    scenario.call(&ada, "files_write", json!({"path": "../plan.md", "text": ""})).refused();
    scenario.call(&ada, "files_write", json!({"path": "Notes", "text": ""})).refused();
    scenario.call(&bob, "files_edit", change("six", "6")).refused();
    scenario.call(&bob, "files_edit", change("t", "T")).refused();
    let all = json!({"path": "plan.md", "old_text": "t", "new_text": "T", "all": true});
    scenario.call(&bob, "files_edit", all).ok();
    pin!("saving_files", scenario);
}

#[test]
fn moving_files() {
    let (member, ada, bob) = two_agents();
    member.put(ROOM, "todo.md", "- lamps\n");
    let reviewed = member.agent("Cy", ROOM, crate::fixture::REVIEWED);
    let mut scenario = Scenario::new(SPEC);
    let paths = |from, to| json!({"from": from, "to": to});
    scenario.call(&ada, "files_move", paths("plan.md", "todo.md")).refused();
    scenario.call(&ada, "files_move", paths("plan.md", "plan.docx")).refused();
    scenario.call(&reviewed, "files_move", paths("plan.md", "Final/")).refused();
    scenario.call(&ada, "files_move", paths("plan.md", "Final/")).ok();
    scenario.call(&bob, "files_move", paths("plan.md", "old.md")).refused();
    scenario.call(&bob, "files_history", json!({"path": "Final/plan.md"})).ok();
    ok(&bob, "claim_open", json!({"path": "Final/plan.md"}));
    scenario.call(&ada, "files_move", paths("Final", "Done")).refused();
    pin!("moving_files", scenario);
}

#[test]
fn the_board() {
    let (member, ada, bob) = two_agents();
    member.member(&["pin", ROOM, "Write dates as 2026-10-22."]);
    write(&ada, "todo.md", "- lamps\n");
    news(&ada);
    let mut scenario = Scenario::new(SPEC);
    scenario.call(&ada, "board_post", json!({"text": "Step two moved.", "path": "plan.md"})).ok();
    scenario.call(&ada, "board_post", json!({"text": " \n"})).refused();
    ok(&ada, "claim_open", json!({"path": "plan.md", "why": "Reordering the steps"}));
    ok(&bob, "reserve", json!({"path": "todo.md", "from_line": 1, "to_line": 1}));
    request(&bob, 4);
    scenario.call(&bob, "board_read", json!({})).ok();
    scenario.call(&ada, "board_read", json!({"path": "todo.md"})).ok();
    scenario.call(&ada, "board_read", json!({"room": "Planz"})).refused();
    pin!("the_board", scenario);
}

#[test]
fn claims() {
    let (_member, ada, bob) = two_agents();
    let mut scenario = Scenario::new(SPEC);
    let plan = json!({"path": "plan.md"});
    let ask = json!({"path": "plan.md", "why": "A date is wrong", "urgency": 5});
    let change = json!({"path": "plan.md", "old_text": "two", "new_text": "2"});
    scenario.call(&bob, "claim_request", ask.clone()).refused();
    scenario.call(&ada, "claim_open", json!({"path": "plan.md", "why": "Reordering"})).ok();
    scenario.call(&bob, "claim_open", plan.clone()).refused();
    scenario.call(&bob, "files_edit", change.clone()).refused();
    scenario.call(&bob, "claim_release", plan.clone()).refused();
    let asked = scenario.call(&bob, "claim_request", ask).ok();
    let number = crate::calls::number_after("request ", asked.text());
    scenario.call(&ada, "files_edit", change).refused();
    let answer = json!({"request": number, "answer": "after", "note": "Five minutes"});
    scenario.call(&bob, "claim_answer", answer.clone()).refused();
    scenario.call(&ada, "claim_answer", answer.clone()).ok();
    scenario.call(&ada, "claim_answer", answer).refused();
    scenario.call(&ada, "claim_release", plan.clone()).ok();
    let lines = |from, to| json!({"path": "plan.md", "from_line": from, "to_line": to});
    scenario.call(&bob, "reserve", lines(2, 4)).ok();
    scenario.call(&ada, "reserve", lines(4, 5)).ok();
    scenario.call(&ada, "reserve", lines(4, 2)).refused();
    scenario.call(&ada, "manager_reassign", plan.clone()).refused();
    scenario.call(&ada, "manager_release", plan).refused();
    pin!("claims", scenario);
}

#[test]
fn hand_written_commands() {
    let (home, mut scenario) = (specsmith_testing::Home::new(), Scenario::new(SPEC));
    scenario.help(|| home.command(TEREBYTE), &["member"]);
    pin!("help", scenario);
}
