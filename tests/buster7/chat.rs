//! Reading, paging and waiting on the chat.

use specsmith_testing::{Client, Value, json, wait_until};

use crate::b7::{B7, refusal};
use crate::repository::{shop_project, worktree};

#[test]
fn a_wait_ends_on_anothers_message_and_not_on_its_own() {
    let b7 = B7::new();
    let client = b7.mcp();
    let waiting = client.start("chat", json!({"text": "Ready?", "after": 0, "timeout": "50s"}));
    wait_until("the question", || b7.run(&["chat"]).stdout.contains("Ready?"));
    b7.run(&["chat", "Yes"]);
    assert_eq!(ids(&waiting.wait().ok().json()), [1, 2]);

    let silence = client.call("chat", json!({"timeout": "50ms"})).ok().json();
    assert_eq!(silence, json!({"messages": [], "last_id": 2, "truncated": false}));
}

#[test]
fn long_messages_page_without_loss() {
    let b7 = B7::new();
    let client = b7.mcp();
    for _ in 0..5 {
        client.call("chat", json!({"text": "\"".repeat(7000)})).ok();
    }
    for (arguments, expected, truncated) in [
        (json!({}), &[4, 5][..], true),
        (json!({"limit": 1}), &[5], true),
        (json!({"after": 0}), &[1, 2], true),
        (json!({"after": 4}), &[5], false),
        (json!({"after": u64::MAX}), &[], false),
    ] {
        let page = client.call("chat", arguments).ok();
        assert!(page.text().len() <= 32_000);
        assert_eq!(ids(&page.json()), expected);
        assert_eq!(page.json()["truncated"], truncated);
    }
    refusal(client.call("chat", json!({"text": "漢".repeat(11_000)})), "invalid_arguments");
}

fn ids(page: &Value) -> Vec<u64> {
    page["messages"].as_array().unwrap().iter().map(|one| one["id"].as_u64().unwrap()).collect()
}

#[test]
fn a_wait_ends_only_on_a_message_for_that_caller() {
    let b7 = B7::new();
    let (client, _) = shop_project(&b7);
    let say = |arguments: Value| client.call("chat", arguments).ok().json();
    let ask = |from: &str| {
        client.start(
            "chat",
            json!({"text": "May I?", "from": from, "to": "person", "timeout": "50s"}),
        )
    };
    let last_text =
        |page: Value| page["messages"].as_array().unwrap().last().unwrap()["text"].clone();
    let first = ask("first");
    wait_until("the first question", || say(json!({}))["waiting"] == json!([1]));
    let second = ask("second");
    wait_until("the second question", || say(json!({}))["waiting"] == json!([1, 2]));
    let in_worktree = Client::stdio(b7.command().arg("mcp").current_dir(worktree(&client, "fix")));
    let reviewed =
        in_worktree.start("chat", json!({"from": "third", "after": 0, "timeout": "50s"}));

    say(json!({"text": "Yes.", "from": "person", "reply_to": 2}));
    assert_eq!(last_text(second.wait().ok().json()), "Yes.");
    say(json!({"text": "Rename this.", "from": "person", "to": "fix"}));
    assert_eq!(last_text(reviewed.wait().ok().json()), "Rename this.");
    say(json!({"text": "I am done.", "from": "second"}));
    say(json!({"text": "No.", "from": "person"}));
    assert_eq!(last_text(first.wait().ok().json()), "No.");

    let resumed = say(json!({"reply_to": 2, "timeout": "50s"}));
    assert_eq!(
        (&resumed["messages"][0]["to"], &resumed["waiting"]),
        (&json!("second"), &json!(null))
    );
    refusal(client.call("chat", json!({"text": "To whom?", "reply_to": 99})), "invalid_arguments");
}
