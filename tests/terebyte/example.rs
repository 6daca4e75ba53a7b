//! The documented example session, word for word.

use regex::Regex;
use specsmith_testing::{Home, Process, Scenario, json, pin};

use crate::calls::ok;
use crate::fixture::{Computer, FULL, Relay};

const TODAY: &[&str] = &["--allow", "read,add,change", "--until", "today"];
const ROOMS: &str = "Your rooms:\n\
    - “Claude”: you may read, add, change (until 2026-10-22T23:59:59.000Z); 2 files";

fn member(relay: &Relay) -> Computer {
    let member = Computer { home: Home::new().env("TZ", "UTC").env("TEREBYTE_RELAY", &relay.url) };
    member.member(&["create", "Claude"]);
    member.put("Claude", "Drafts/Brief.txt", brief());
    member.put("Claude", "Notes/hello.md", "# Hello\n\nThis is you.\n");
    member.admit(&member, "Claude", "Claude", TODAY);
    member
}

fn brief() -> String {
    format!("{:.<106}\n", "We open the new library in spring, and the budget is not yet final")
        .repeat(20)
}

fn on_the_example_date(text: &str) -> String {
    Regex::new(r"\d{4}-\d\d-\d\d").unwrap().replace(text, "2026-10-22").into_owned()
}

#[test]
fn the_example_session() {
    let relay = Relay::start();
    let member = member(&relay);
    let claude = member.client("Claude");
    let mut scenario = Scenario::new("../../spec/terebyte.yaml");
    let mut call = |tool, arguments| scenario.call(&claude, tool, arguments).ok().text().to_owned();

    assert_eq!(on_the_example_date(&call("rooms_list", json!({}))), ROOMS);
    call("board_read", json!({}));
    let listing = "Drafts/Brief.txt  (2140 bytes)\nNotes/hello.md  (22 bytes)";
    assert_eq!(call("files_list", json!({})), listing);
    assert_eq!(call("files_read", json!({"path": "Drafts/Brief.txt"})), brief());

    let elsewhere = Computer::on(&relay.url);
    member.admit(&elsewhere, "Claude", "Claude", FULL);
    let note = "Budget figures are still being checked; don't quote them yet.";
    ok(
        &elsewhere.client("Claude"),
        "board_post",
        json!({"text": note, "path": "Drafts/Brief.txt"}),
    );

    let summary = format!("{:.<412}", "# Summary\n\n");
    assert_eq!(
        call("files_write", json!({"path": "Drafts/Brief summary.md", "text": summary})),
        "Saved “Drafts/Brief summary.md” (412 bytes). Earlier versions are kept; the member can \
         undo.\n\n\
         Before you continue:\n\
         - [Claude] note on Drafts/Brief.txt: Budget figures are still being checked; don't quote \
         them yet."
    );
    assert_eq!(member.get("Claude", "Drafts/Brief summary.md"), summary);
    assert!(member.member(&["activity", "Claude"]).contains("Drafts/Brief summary.md"));
    pin!("session", scenario);
}

#[test]
fn the_same_on_the_wire() {
    let relay = Relay::start();
    let member = member(&relay);
    let server = Process::spawn(&mut member.command(&["mcp"]));
    let answer = |line: &str| {
        server.send_line(line);
        server.read_line().trim_end().to_owned()
    };

    let greeting = answer(
        r#"{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18"}}"#,
    );
    let instructions = Regex::new(r#"(You have doors into rooms).*"\}\}$"#).unwrap();
    assert_eq!(
        instructions.replace(&greeting, r#"$1 ..."}}"#),
        r#"{"jsonrpc":"2.0","id":1,"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"terebyte","version":"0.2.0"},"instructions":"You have doors into rooms ..."}}"#
    );
    let listing = answer(r#"{"jsonrpc":"2.0","id":2,"method":"tools/list"}"#);
    assert_eq!(listing.matches(r#""inputSchema""#).count(), 17);
    let rooms = answer(
        r#"{"jsonrpc":"2.0","id":3,"method":"tools/call","params":{"name":"rooms_list","arguments":{}}}"#,
    );
    assert_eq!(
        on_the_example_date(&rooms),
        r#"{"jsonrpc":"2.0","id":3,"result":{"content":[{"type":"text","text":"ROOMS"}],"isError":false}}"#
            .replace("ROOMS", &ROOMS.replace('\n', "\\n"))
    );
}
