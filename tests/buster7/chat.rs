//! Reading, paging and waiting on the chat.

use specsmith_testing::{Value, json, wait_until};

use crate::b7::{B7, refusal};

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
