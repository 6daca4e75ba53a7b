//! Tries the harness on servers that answer from a script, so that they can also answer wrongly.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::thread;

use specsmith_testing::*;

const SPEC: &str = "tests/notes.yaml";

fn response(id: usize, result: Value) -> String {
    json!({"jsonrpc": "2.0", "id": id, "result": result}).to_string()
}

fn reply(is_error: bool, text: impl ToString) -> Value {
    json!({"content": [{"type": "text", "text": text.to_string()}], "isError": is_error})
}

fn refusal(code: &str) -> Value {
    reply(true, json!({"error": {"code": code, "message": "No."}}))
}

/// A process that shakes hands, then answers each request with the next result.
fn server(home: &Home, results: &[Value]) -> Client {
    let script = r#"while read -r line; do
        case $line in *'"id"'*) [ $# = 0 ] && { echo out of answers >&2; exit; }; printf '%s\n' "$1"; shift;; esac
    done"#;
    let results = [json!({"serverInfo": {"name": "notes"}})].into_iter().chain(results.to_vec());
    let responses = results.enumerate().map(|(id, result)| response(id, result));
    Client::stdio(home.command("bash").args(["-c", script, "notes"]).args(responses))
}

fn panic_of<T>(action: impl FnOnce() -> T) -> String {
    let payload = catch_unwind(AssertUnwindSafe(action)).err().expect("it should have failed");
    *payload.downcast::<String>().unwrap()
}

fn whole_scenario(home: &Home) -> Scenario {
    let note =
        format!("{}/a at 2031-02-03T04:05:06.7Z, 127.0.0.1:41234, 7 left", home.path().display());
    let client = server(
        home,
        &[
            json!({"tools": []}),
            reply(false, json!({"id": "n-91ab", "pid": 4242, "note": note})),
            reply(false, "{\"id\":\"n-07cd\"}\n\nBefore you continue:\r\n\u{1b}[0m s3cret"),
            refusal("full"),
            refusal("missing"),
        ],
    );
    let mut scenario = Scenario::new(SPEC);
    scenario.mask_ids("n-[0-9a-f]{4}", "note").mask_text("s3cret", "token");
    scenario.handshake(&client);
    let first = scenario.call(&client, "add_note", json!({"text": "a"})).ok().json();
    scenario.remark("Refers to the first.").call(&client, "add_note", json!({"text": first["id"]}));
    scenario.call(&client, "add_note", json!({"text": "c"})).refused();
    scenario.call(&client, "take_over", json!({})).refused();
    home.write("notes", "[ -z \"$3\" ] && echo tidied || { echo no >&2; exit 1; }");
    scenario.run("tidy", home.command("bash").args(["notes", "tidy", "up"])).ok();
    scenario.run("tidy", home.command("bash").args(["notes", "tidy", "up", "a b"])).refused();
    scenario
}

#[test]
fn a_scenario_is_pinned_with_only_what_varies_masked() {
    pin!("notes", whole_scenario(&Home::new()));
}

#[test]
fn a_reply_that_breaks_the_spec_fails_its_test() {
    for (result, complaint) in [
        (reply(false, r#"{"id":1}"#), "output/id"),
        (reply(false, "{}"), "\"id\" is a required"),
        (reply(false, r#"{"id":"a","extra":1}"#), "extra"),
        (reply(false, "saved"), "not JSON"),
        (reply(true, r#"{"why":"no"}"#), "error.code"),
        (refusal("missing"), "not among the tool's `errors`"),
        (json!({"content": []}), "isError"),
    ] {
        let home = Home::new();
        let client = server(&home, &[result]);
        let message = panic_of(|| Scenario::new(SPEC).call(&client, "add_note", json!({})));
        assert!(message.contains(complaint), "{message}");
    }
}

#[test]
fn a_command_cannot_be_pinned_as_another_tool() {
    let message = panic_of(|| Scenario::new(SPEC).run("tidy", Home::new().command("true")));
    assert!(message.contains("does not run tidy"), "{message}");
}

#[test]
fn a_server_that_dies_fails_the_call_that_waits_for_it() {
    let home = Home::new();
    let message = panic_of(|| server(&home, &[]).call("add_note", json!({})));
    assert!(message.contains("closed its output"), "{message}");
}

#[test]
fn missing_snapshots_are_printed_as_tests_to_paste() {
    let message = panic_of(|| assert_every_tool_pinned(SPEC, "tests/none", &["take_over"]));
    insta::assert_snapshot!("drafts", message);
}

#[test]
fn a_draft_tells_the_binary_from_the_words_after_it() {
    let (home, spec) = (Home::new(), std::fs::read_to_string(SPEC).unwrap());
    let spec = home.write("notes.yaml", format!("command: office notes\n{spec}"));
    let message = panic_of(|| assert_every_tool_pinned(&spec, "tests/none", &[]));
    let expected = r#"env!("CARGO_BIN_EXE_office")).arg("notes").args(["tidy", "up", "--json"])"#;
    assert!(message.contains(expected), "{message}");
}

#[test]
fn coverage_needs_a_success_and_a_failure_from_this_server() {
    let home = Home::new();
    let transcript = whole_scenario(&home).transcript();
    let check = |transcript: &str, only_refuse: &[&str]| {
        home.write("snapshots/all.snap", format!("---\nsource: x\n---\n{transcript}"));
        assert_every_tool_pinned(SPEC, home.path().join("snapshots"), only_refuse);
    };
    check(&transcript, &["take_over"]);
    for (transcript, only_refuse, complaint) in [
        (transcript.clone(), &[][..], "take_over lacks a pinned success."),
        (transcript.clone(), &["add_note"], "add_note has a pinned success"),
        (transcript.replace("< refused", "< ok"), &[], "add_note lacks a pinned failure."),
        (transcript.replace("> run", "> call"), &[], "tidy lacks a pinned success and failure"),
        (transcript.replace("tools/list", "ping"), &["take_over"], "handshake is not pinned"),
        (transcript.replace("of notes", "of others"), &[], "add_note lacks"),
    ] {
        let message = panic_of(|| check(&transcript, only_refuse));
        assert!(message.contains(complaint), "{message}");
    }
}

#[test]
fn an_http_client_sends_its_token_and_session_and_reads_streams() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/mcp", listener.local_addr().unwrap());
    let progress = json!({"method": "notifications/progress"});
    let stream = format!("data: {progress}\n\ndata: {}\n\n", response(1, reply(false, "done")));
    let answers = [
        ("application/json", response(0, json!({}))),
        ("application/json", String::new()),
        ("text/event-stream", stream),
    ];
    let heads = thread::spawn(move || {
        answers.map(|(kind, body)| {
            let mut socket = BufReader::new(listener.accept().unwrap().0);
            let lines = socket.by_ref().lines().map(|line| line.unwrap().to_lowercase());
            let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
            let length = head.iter().find_map(|line| line.strip_prefix("content-length: "));
            socket.read_exact(&mut vec![0; length.unwrap().parse().unwrap()]).unwrap();
            let headers = format!("Content-Type: {kind}\r\nContent-Length: {}", body.len());
            let answer =
                format!("HTTP/1.1 200 OK\r\nMcp-Session-Id: s1\r\n{headers}\r\n\r\n{body}");
            socket.get_mut().write_all(answer.as_bytes()).unwrap();
            head
        })
    });
    let client = Client::http(&url, "t0ken");
    assert_eq!(client.call("tidy", json!({})).ok().text(), "done");
    assert_eq!(client.notifications(), [progress]);
    let [_, _, call] = heads.join().unwrap();
    for header in ["authorization: bearer t0ken", "mcp-session-id: s1"] {
        assert!(call.iter().any(|line| line == header), "{call:?}");
    }
}
