//! Questions in the revisions with a handshake, and on a terminal.

use specsmith_testing::{Client, Home, Process, Pty, Value, json, run};

use crate::{assert_contains, open_titles, tracker, with_issues};

#[test]
fn without_a_way_to_the_person_nothing_happens() {
    let home = Home::new();
    with_issues(&home);
    let client = Client::stdio(tracker(&home).arg("mcp"));
    assert_contains(
        client.call("delete_issue", json!({"id": 1})).refused().text(),
        "this client cannot ask",
    );
    client.call("delete_issue", json!({"id": 1, "confirm": true})).refused();
    let answered = json!({"confirm": {"action": "accept", "content": {"confirm": true}}});
    let params =
        json!({"name": "delete_issue", "arguments": {"id": 1}, "inputResponses": answered});
    assert_eq!(client.request("tools/call", params)["result"]["isError"], true);

    let piped = Process::spawn(tracker(&home).args(["delete", "1"]));
    piped.send_line("y");
    assert_contains(piped.finish().stderr, "there is no terminal");
    assert_eq!(run(tracker(&home).args(["delete", "1", "--confirm"])).code, Some(2));
    assert_eq!(open_titles(&home), ["First", "Second"]);
}

#[test]
fn a_cancelled_call_withdraws_its_question() {
    let home = Home::new();
    with_issues(&home);
    let (server, question) = asked(&home, "2025-11-25", "delete_issue");
    server.send_line(
        json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 1}}),
    );
    let withdrawal = server.read_json();
    assert_eq!(withdrawal["params"]["requestId"], question["id"], "{withdrawal}");
    let late = json!({"action": "accept", "content": {"confirm": true}});
    server.send_line(json!({"jsonrpc": "2.0", "id": question["id"], "result": late}));
    assert_eq!(server.finish().code, Some(0));
    assert_eq!(open_titles(&home), ["First", "Second"]);
}

#[test]
fn the_end_of_input_ends_a_wait() {
    let home = Home::new();
    with_issues(&home);
    let (mut server, _) = asked(&home, "2025-11-25", "delete_issue");
    server.close_input();
    assert_contains(server.read_json(), "The client left before the person answered");
    assert!(server.wait().success());
}

#[test]
fn an_older_client_gets_the_form_that_it_knows() {
    let home = Home::new();
    with_issues(&home);
    let (_server, question) = asked(&home, "2025-06-18", "close_issue");
    let outcome = &question["params"]["requestedSchema"]["properties"]["outcome"];
    assert_eq!(
        (&outcome["enumNames"][0], outcome.get("oneOf")),
        (&json!("The work is done."), None)
    );
}

/// A server that has just asked about issue 1, and its question.
fn asked(home: &Home, revision: &str, tool: &str) -> (Process, Value) {
    let server = Process::spawn(tracker(home).arg("mcp"));
    let greeting = json!({"protocolVersion": revision, "capabilities": {"elicitation": {}}});
    server
        .send_line(json!({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": greeting}));
    server.read_json();
    let call = json!({"name": tool, "arguments": {"id": 1}});
    server.send_line(json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}));
    let question = server.read_json();
    (server, question)
}

#[test]
fn a_terminal_asks_field_by_field_until_each_fits() {
    let home = Home::new();
    with_issues(&home);
    let mut terminal = Pty::spawn(tracker(&home).args(["close", "1"]), 200, 30);
    terminal.wait_for_text("[one of: fixed, duplicate, dropped]:");
    terminal.send("fixt\r");
    terminal.wait_for_text("Try again: `outcome` must be one of");
    terminal.send("Fixed\r");
    terminal.wait_for_text("remark (A last comment):");
    terminal.send("\r");
    assert!(terminal.wait().success());
    assert_eq!(open_titles(&home), ["Second"]);
}

#[test]
fn only_a_yes_confirms_on_a_terminal() {
    let home = Home::new();
    with_issues(&home);
    for keys in ["\r", "n\r", "\x04", "\x03", "y\r"] {
        assert_eq!(open_titles(&home), ["First", "Second"]);
        let mut terminal = Pty::spawn(tracker(&home).args(["delete", "1"]), 100, 30);
        assert_contains(terminal.wait_for_text("[y/N]:"), "Delete issue 1 and all");
        terminal.send(keys);
        assert_eq!(terminal.wait().success(), keys == "y\r");
    }
    assert_eq!(open_titles(&home), ["Second"]);
}
