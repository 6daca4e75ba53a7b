use std::os::unix::fs::PermissionsExt;

use specsmith_testing::{Client, Home, json, run};

use crate::{assert_contains, tracker};

const KEY: &str = "not-a-\"real\"-key";

#[test]
fn a_flag_wins_over_its_variable_and_may_stand_anywhere() {
    let home = Home::new().env("TRACKER_DATABASE", "by-variable.db");
    for (words, file) in [
        (&["find"][..], "by-variable.db"),
        (&["--database", "before.db", "find"], "before.db"),
        (&["find", "--database", "after.db"], "after.db"),
    ] {
        assert_eq!(run(tracker(&home).args(words)).code, Some(0));
        assert!(home.path().join(file).exists(), "{file}");
    }
    assert!(!home.path().join("issues.db").exists());
}

#[test]
fn a_bad_setting_stops_the_start_but_not_the_help() {
    let home = Home::new().env("TRACKER_READ_ONLY", "perhaps").env("TRACKER_HOOK_KEY", KEY);
    let finished = run(tracker(&home).arg("mcp"));
    assert_eq!(finished.code, Some(1));
    assert_contains(finished.stderr, "Bad settings: `read_only` must be true or false");

    let help = run(tracker(&home).arg("--help"));
    assert_eq!(help.code, Some(0));
    let words = help.stdout.split_whitespace().collect::<Vec<_>>().join(" ");
    assert_contains(&words, "Settings: --database");
    assert_contains(&words, "[env: TRACKER_HOOK_KEY]");
    assert_contains(&words, "[env: TRACKER_READ_ONLY]");
    assert!(!words.contains("not-a-"));
}

#[test]
fn a_setting_reaches_the_handlers() {
    let home = Home::new();
    let finished = run(tracker(&home).args(["--read-only", "open", "A"]));
    assert_contains(finished.stderr, "started with --read-only");
}

#[test]
fn a_secret_reaches_its_program_and_no_reply() {
    let home = Home::new().env("TRACKER_HOOK_KEY", KEY);
    let hook = home.write("hook", "#!/bin/sh\necho \"$HOOK_KEY\" | tee heard >&2\nexit 1\n");
    std::fs::set_permissions(&hook, PermissionsExt::from_mode(0o700)).unwrap();
    let client = Client::stdio(tracker(&home).args(["mcp", "--hook"]).arg(&hook));
    let reply = client.call("open_issue", json!({"title": "A"})).refused();
    assert_eq!(reply.text(), "Issue 1 is open, but the hook failed: [secret]");
    assert_eq!(std::fs::read_to_string(home.path().join("heard")).unwrap().trim(), KEY);

    client.call("open_issue", json!({"title": format!("The key {KEY} leaked")})).refused();
    assert_eq!(client.call("find_issues", json!({})).json()[0]["title"], "The key [secret] leaked");
    let read = client.request("resources/read", json!({"uri": "tracker://issues/2"}));
    assert_contains(read, "The key [secret] leaked");
}
