//! An agent's whole job, through MCP alone, with a person answering on the board.

use specsmith_testing::{Value, http_request, json, wait_until};

use crate::b7::B7;
use crate::repository::{commit, git, shop};

const TOKEN: &str = "test-token";
const DEV_SERVER: &str = "echo compiling; sleep 0.5; echo 'listening on port 4321'; sleep 999\n";
const TEST_SUITE: &str = "\
    seq -f 'test %g ... ok' 1 10000
    echo 'FAILED totals_include_tax'; echo 'expected 110, got 100'
    seq -f 'test %g ... ok' 10001 20000
    exit 1\n";

#[test]
fn an_agent_works_in_two_worktrees_asks_a_person_and_cleans_up() {
    let b7 = B7::new();
    let shop = shop(&b7);
    b7.home().write("shop/dev.sh", DEV_SERVER);
    b7.home().write("shop/test.sh", TEST_SUITE);
    commit(&b7, &shop);
    let (_daemon, address) = b7.serve(&["--token", TOKEN]);
    let client = b7.mcp();
    let call = |tool: &str, arguments: Value| client.call(tool, arguments).ok().json();

    call("add_project", json!({"path": "shop"}));
    call("new_session", json!({"name": "elsewhere"}));
    let workspaces = ["web", "tests"].map(|name| {
        let made = call("new_worktree", json!({"project": "shop", "branch": name}));
        let session = call("new_session", json!({"name": name, "workspace": made["id"]}));
        assert_eq!((&session["cwd"], &session["workspace"]), (&made["path"], &made["id"]));
        made["id"].clone()
    });
    let listed = call("list_sessions", json!({"project": "shop"}));
    assert_eq!(listed["sessions"].as_array().unwrap().len(), 2);

    let server =
        call("send_input", json!({"session": "web", "text": "sh dev.sh", "until": r"port \d+"}));
    assert_eq!(server["status"], "matched");
    assert!(server["output"].as_str().unwrap().ends_with("listening on port 4321"));

    let suite =
        call("send_input", json!({"session": "tests", "text": "sh test.sh", "wait": "done"}));
    assert_eq!(suite["exit_code"], 1);
    assert!(!suite["output"].as_str().unwrap().contains("FAILED"));
    let found = call("search_screen", json!({"session": "tests", "pattern": "FAILED"}));
    let middle = json!({"session": "tests", "from_line": found["matches"][0]["line"], "lines": 2});
    let failure = client.call("read_screen", middle).ok();
    assert!(failure.text().contains("FAILED totals_include_tax\nexpected 110, got 100"));

    let board_chat = |arguments: Value| {
        let body = json!({"arguments": arguments, "via": "page"}).to_string();
        let bearer = format!("Bearer {TOKEN}");
        let headers = [("Authorization", bearer.as_str()), ("Content-Type", "application/json")];
        http_request("POST", &format!("http://{address}/call/chat"), &headers, &body).json()
    };
    let asking = client.start("chat", json!({"text": "Is tax 10%?", "timeout": "50s"}));
    wait_until("the question", || board_chat(json!({})).to_string().contains("Is tax 10%?"));
    board_chat(json!({"text": "Yes"}));
    let answer = &asking.wait().ok().json()["messages"][1];
    assert_eq!((&answer["text"], &answer["via"]), (&json!("Yes"), &json!("board")));

    call("kill_sessions", json!({"sessions": ["web", "tests", "elsewhere"]}));
    for workspace in workspaces {
        call("remove_worktree", json!({"workspace": workspace}));
    }
    call("remove_project", json!({"project": "shop"}));
    assert_eq!(call("list_workspaces", json!({})), json!({"workspaces": []}));
    assert_eq!(git(&b7, &shop, "worktree list").lines().count(), 1);
    assert_eq!(git(&b7, &shop, "branch"), "* main\n  tests\n  web");
}
