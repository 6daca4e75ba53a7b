//! What a listing says of several agents' sessions, and waiting for the first of them.

use specsmith_testing::{Client, Value, json};

use crate::b7::{B7, refusal};

fn start(client: &Client, name: &str, text: &str) -> Value {
    let id = client.call("new_session", json!({"name": name})).ok().json()["id"].take();
    client.call("send_input", json!({"session": name, "text": text, "wait": "none"})).ok();
    id
}

#[test]
fn a_listing_waits_for_the_first_session_to_stop() {
    let b7 = B7::new();
    let client = b7.mcp();
    start(&client, "slow", "sleep 999");
    let tests = start(
        &client,
        "tests",
        r"printf '\e]0;Testing\a'; until [ -e go ]; do sleep 0.05; done; (exit 3)",
    );
    let list = |timeout| {
        client.start("list_sessions", json!({"wait_for": ["slow", "tests"], "timeout": timeout}))
    };
    assert_eq!(list("200ms").wait().ok().json()["stopped"], json!([]));

    let waiting = list("50s");
    b7.home().write("go", "");
    let listed = waiting.wait().ok().json();
    assert_eq!(listed["stopped"], json!([tests]));
    let told = |index: usize| {
        ["state", "last_exit_code", "title"].map(|field| listed["sessions"][index][field].clone())
    };
    assert_eq!(json!([told(0), told(1)]), json!([["running", null, null], ["idle", 3, "Testing"]]));

    let waiting = client.start("list_sessions", json!({"wait_for": ["slow"], "timeout": "50s"}));
    client.call("send_input", json!({"session": "slow", "keys": ["C-c"]})).ok();
    assert_eq!(waiting.wait().ok().json()["sessions"][0]["last_exit_code"], 130);
    refusal(client.call("list_sessions", json!({"wait_for": ["nobody"]})), "session_not_found");
}

#[test]
#[cfg(target_os = "linux")]
fn a_session_names_its_maker_and_only_the_ports_that_it_serves() {
    let b7 = B7::new();
    let (client, program) = (b7.mcp(), env!("CARGO_BIN_EXE_b7"));
    b7.run(&["new", "mine"]);
    client.call("new_session", json!({"name": "lead"})).ok();
    let run = |text: String, until| {
        client
            .call("send_input", json!({"session": "lead", "text": text, "until": until}))
            .ok()
            .json()
    };
    run(format!("{program} new helper"), "never");
    let served = run(format!("B7_HOME=~/other {program} serve"), "Board: ");
    let address = served["output"].as_str().unwrap().lines().next().unwrap();
    let port: u16 = address.rsplit(':').next().unwrap().parse().unwrap();

    let listed = client.call("list_sessions", json!({})).ok().json();
    let told: Value = listed["sessions"]
        .as_array()
        .unwrap()
        .iter()
        .map(|one| json!([one["made_by"], one["ports"]]))
        .collect();
    assert_eq!(told, json!([["person", []], ["agent", [port]], ["lead", []]]));
}
