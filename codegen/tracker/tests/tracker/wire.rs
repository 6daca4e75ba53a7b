//! Pins every tool, resource and prompt.

use specsmith_testing::{Home, Scenario, assert_every_tool_pinned, json, pin};

use crate::with_issues;

const SPEC: &str = "spec/tracker.yaml";

#[test]
fn handshake() {
    let (home, mut scenario) = (Home::new(), Scenario::new(SPEC));
    scenario.handshake(&with_issues(&home));
    pin!("handshake", scenario);
}

#[test]
fn issues() {
    let (home, mut scenario) = (Home::new(), Scenario::new(SPEC));
    let client = with_issues(&home);
    let new = json!({"title": "Rows are lost", "priority": 1, "due": "2030-06-01"});
    scenario.call(&client, "open_issue", new).ok();
    scenario
        .call(&client, "open_issue", json!({"title": "A", "due": "June", "link": "b"}))
        .refused();

    let not_first = json!({"is": "not", "condition": {"is": "about", "text": "FIRST"}});
    let condition = json!({"is": "all_of", "conditions": [{"is": "open"}, not_first]});
    scenario.call(&client, "find_issues", json!({"where": condition, "order": "-id"})).ok();
    scenario.call(&client, "find_issues", json!({"where": {"is": "due_by"}})).refused();

    scenario.remark("The day stays, since it is left out.");
    scenario.call(&client, "edit_issue", json!({"id": 3, "assignee": "dev@example.com"})).ok();
    scenario.remark("Null clears it.");
    scenario.call(&client, "edit_issue", json!({"id": 3, "due": null})).ok();
    scenario.call(&client, "edit_issue", json!({"id": 9})).refused();
    pin!("issues", scenario);
}

#[test]
fn discussion() {
    let (home, mut scenario) = (Home::new(), Scenario::new(SPEC));
    let client = with_issues(&home);
    scenario.call(&client, "comment", json!({"id": 1, "text": "Seen it too."})).ok();
    scenario.call(&client, "comment", json!({"id": 1, "text": "Where?", "reply_to": 1})).ok();
    scenario.call(&client, "comment", json!({"id": 2, "text": "Here.", "reply_to": 1})).refused();
    let uri = scenario.call(&client, "attach", json!({"id": 1, "content": "/wAB"})).ok().json();
    scenario.call(&client, "attach", json!({"id": 1, "content": "plain text"})).refused();

    scenario.request(&client, "resources/list", json!({}));
    for uri in ["tracker://issues/1", uri.as_str().unwrap(), "tracker://conventions"] {
        scenario.read(&client, uri);
    }
    for uri in ["tracker://issues/9", "tracker://issues/one", "tracker://other"] {
        scenario.read(&client, uri);
    }
    scenario.prompt(&client, "plan", json!({"id": "2", "depth": ""}));
    scenario.prompt(&client, "plan", json!({}));
    scenario.prompt(&client, "plans", json!({}));
    pin!("discussion", scenario);
}

#[test]
fn questions() {
    let (home, mut scenario) = (Home::new(), Scenario::new(SPEC));
    let client = with_issues(&home);
    let mut call =
        |tool, answer| scenario.call_answering(&client, tool, json!({"id": 1}), &[answer]);
    call("close_issue", None).refused();
    call("close_issue", Some(json!({"outcome": "bored"}))).refused();
    call("close_issue", Some(json!({"outcome": "fixed"}))).ok();
    call("delete_issue", Some(json!({"confirm": false}))).refused();
    call("delete_issue", Some(json!({"confirm": true}))).ok();
    pin!("questions", scenario);
}

#[test]
fn every_tool_is_pinned() {
    assert_every_tool_pinned(SPEC, "tests/tracker/snapshots", &[]);
}
