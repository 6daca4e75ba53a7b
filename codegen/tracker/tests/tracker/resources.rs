use specsmith_testing::{Client, Home, Value, json};

use crate::{TOKEN, assert_contains, serve, with_issues};

#[test]
fn the_list_goes_page_by_page() {
    let home = Home::new();
    let client = with_issues(&home);
    for _ in 0..60 {
        client.call("open_issue", json!({"title": "More"})).ok();
    }
    let first = client.request("resources/list", json!({}))["result"].take();
    let rest =
        client.request("resources/list", json!({"cursor": first["nextCursor"]}))["result"].take();
    assert_eq!(rest.get("nextCursor"), None);
    let entries =
        [&first, &rest].into_iter().flat_map(|page| page["resources"].as_array().unwrap());
    let issues = (1..=62).map(|id| format!("tracker://issues/{id}"));
    let expected: Vec<_> = ["tracker://conventions".to_owned()].into_iter().chain(issues).collect();
    assert_eq!(entries.map(|entry| entry["uri"].as_str().unwrap()).collect::<Vec<_>>(), expected);

    for (method, cursor) in
        [("resources/list", "x"), ("resources/list", "1:x"), ("prompts/list", "7")]
    {
        assert_eq!(client.request(method, json!({"cursor": cursor}))["error"]["code"], -32602);
    }
}

#[test]
fn handlers_and_enums_complete_arguments() {
    let home = Home::new();
    let client = with_issues(&home);
    let complete = |target: &Value, name: &str, value: &str| {
        let params = json!({"ref": target, "argument": {"name": name, "value": value}});
        client.request("completion/complete", params)
    };
    let values = |mut response: Value| response["result"]["completion"]["values"].take();
    let prompt = json!({"type": "ref/prompt", "name": "plan"});
    let template = json!({"type": "ref/resource", "uri": "tracker://issues/{id}"});
    assert_eq!(values(complete(&prompt, "id", "")), json!(["1", "2"]));
    assert_eq!(values(complete(&template, "id", "2")), json!(["2"]));
    assert_eq!(values(complete(&prompt, "depth", "TH")), json!(["thorough"]));
    assert_eq!(complete(&prompt, "other", "")["error"]["code"], -32602);
}

#[test]
fn a_subscriber_hears_of_its_own_resource_until_it_unsubscribes() {
    let home = Home::new();
    let mut client = with_issues(&home);
    let comment = |id: u64| client.call("comment", json!({"id": id, "text": "A"})).ok();
    let uri = json!({"uri": "tracker://issues/%31"});
    assert_eq!(client.request("resources/subscribe", uri.clone())["result"], json!({}));
    comment(2);
    comment(1);
    assert_eq!(client.request("resources/unsubscribe", uri.clone())["result"], json!({}));
    comment(1);
    let heard: Vec<_> =
        client.notifications().iter().map(|one| json!([one["method"], one["params"]])).collect();
    let listed = json!(["notifications/resources/list_changed", {}]);
    assert_eq!(heard, [listed.clone(), listed, json!(["notifications/resources/updated", uri])]);

    client.request("resources/subscribe", uri);
    client.process().close_input();
    assert!(client.process().wait().success());
}

#[test]
fn subscriptions_are_bounded() {
    let home = Home::new();
    let client = with_issues(&home);
    let subscribe = |id| {
        client.request("resources/subscribe", json!({"uri": format!("tracker://issues/{id}")}))
    };
    assert!((1..=256).all(|id| subscribe(id)["result"].is_object()));
    assert_contains(&subscribe(257)["error"], "may subscribe to 256");
}

#[test]
fn a_subscription_without_a_session_is_refused() {
    let home = Home::new();
    let (_server, url) = serve(&home, &["--stateless"]);
    let response = Client::http(&url, TOKEN)
        .request("resources/subscribe", json!({"uri": "tracker://issues/1"}));
    assert_contains(&response["error"], "needs a session");
}
