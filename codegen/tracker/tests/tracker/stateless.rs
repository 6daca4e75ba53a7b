//! The revision 2026-07-28, and HTTP.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;

use specsmith_testing::{DEADLINE, Home, Process, Value, http_request, json};

use crate::{TOKEN, assert_contains, open_titles, serve, tracker, with_issues};

fn message(method: &str, mut params: Value) -> Value {
    params["_meta"] = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {"elicitation": {}},
    });
    json!({"jsonrpc": "2.0", "id": method, "method": method, "params": params})
}

fn call(tool: &str, id: u64, state: &Value, responses: Value) -> Value {
    let params = json!({"name": tool, "arguments": {"id": id}, "requestState": state, "inputResponses": responses});
    message("tools/call", params)
}

fn yes() -> Value {
    json!({"confirm": {"action": "accept", "content": {"confirm": true}}})
}

fn exchange(server: &Process, request: Value) -> Value {
    server.send_line(request);
    server.read_json()
}

#[test]
fn an_answer_counts_only_with_the_state_of_its_own_question() {
    let home = Home::new();
    with_issues(&home);
    let server = Process::spawn(tracker(&home).arg("mcp"));
    let first = exchange(&server, call("delete_issue", 1, &Value::Null, yes()))["result"].take();
    assert_eq!(first["resultType"], "input_required");
    assert_contains(&first["inputRequests"]["confirm"], "Delete issue 1 and");
    let state = &first["requestState"];

    let altered = json!(state.as_str().unwrap().replacen('e', "f", 1));
    let restarted = Process::spawn(tracker(&home).arg("mcp"));
    for (server, request) in [
        (&server, call("delete_issue", 2, state, yes())),
        (&server, call("close_issue", 1, state, yes())),
        (&server, call("delete_issue", 1, &altered, yes())),
        (&server, call("delete_issue", 1, &json!(7), yes())),
        (&restarted, call("delete_issue", 1, state, yes())),
    ] {
        assert_contains(&exchange(server, request)["error"], "`requestState` is not one");
    }
    let unanswered = exchange(&server, call("delete_issue", 1, state, json!({"confirm": true})));
    assert_eq!(unanswered["result"]["resultType"], "input_required");
    let declined = exchange(
        &server,
        call("delete_issue", 1, state, json!({"confirm": {"action": "decline"}})),
    );
    assert_eq!(declined["result"]["isError"], true);
    assert_eq!(open_titles(&home), ["First", "Second"]);

    assert_eq!(
        exchange(&server, call("delete_issue", 1, state, yes()))["result"]["isError"],
        false
    );
    assert_eq!(open_titles(&home), ["Second"]);
}

#[test]
fn a_client_without_forms_is_refused_in_words() {
    let home = Home::new();
    with_issues(&home);
    let server = Process::spawn(tracker(&home).arg("mcp"));
    for capabilities in [json!({}), json!({"elicitation": {"url": {}}})] {
        let mut request = call("close_issue", 1, &Value::Null, Value::Null);
        request["params"]["_meta"]["io.modelcontextprotocol/clientCapabilities"] = capabilities;
        assert_contains(&exchange(&server, request)["result"]["content"], "this client cannot ask");
    }
}

#[test]
fn any_replica_takes_the_answer() {
    let home = Home::new();
    with_issues(&home);
    let [(_one, first), (_other, second)] = [(); 2].map(|()| serve(&home, &["--stateless"]));
    let post = |url: &str, request: Value| {
        let headers = [
            ("Authorization", &*format!("Bearer {TOKEN}")),
            ("MCP-Protocol-Version", "2026-07-28"),
            ("Mcp-Method", "tools/call"),
            ("Mcp-Name", "delete_issue"),
        ];
        http_request("POST", url, &headers, &request.to_string()).json()["result"].take()
    };
    let asked = post(&first, call("delete_issue", 1, &Value::Null, Value::Null));
    assert_eq!(
        post(&second, call("delete_issue", 1, &asked["requestState"], yes()))["isError"],
        false
    );
}

fn listen() -> Value {
    let uris = ["tracker://issues/1", "tracker://other"];
    let filter = json!({"resourceSubscriptions": uris, "toolsListChanged": true});
    message("subscriptions/listen", json!({"notifications": filter}))
}

#[test]
fn a_listener_hears_only_what_it_asked_for_until_the_input_ends() {
    let home = Home::new();
    with_issues(&home);
    let mut server = Process::spawn(tracker(&home).arg("mcp"));
    let agreed = exchange(&server, listen())["params"].take();
    assert_eq!(agreed["notifications"], json!({"resourceSubscriptions": ["tracker://issues/1"]}));
    let open = message("tools/call", json!({"name": "open_issue", "arguments": {"title": "A"}}));
    assert_eq!(exchange(&server, open)["id"], "tools/call");
    let heard = exchange(&server, call("edit_issue", 1, &Value::Null, Value::Null));
    assert_eq!(heard["params"], json!({"uri": "tracker://issues/1", "_meta": agreed["_meta"]}));
    assert_eq!(server.read_json()["id"], "tools/call");

    server.close_input();
    assert_eq!(server.read_json()["id"], "subscriptions/listen");
    assert!(server.wait().success());
}

/// The messages of an event stream, as they come.
fn events(
    url: &str,
    method: &str,
    headers: &str,
    body: &str,
) -> impl Iterator<Item = String> + use<> {
    let address = url.trim_start_matches("http://").trim_end_matches("/mcp");
    let mut stream = TcpStream::connect(address).unwrap();
    stream.set_read_timeout(Some(DEADLINE)).unwrap();
    let length = body.len();
    let head = format!(
        "{method} /mcp HTTP/1.0\r\nAuthorization: Bearer {TOKEN}\r\nAccept: text/event-stream\r\n\
         Content-Length: {length}\r\n{headers}\r\n\r\n"
    );
    stream.write_all((head + body).as_bytes()).unwrap();
    let lines = BufReader::new(stream).lines().map(Result::unwrap);
    lines.filter(|line| line.starts_with("data: ") || line == ":")
}

#[test]
fn changes_reach_the_streams_of_both_eras_over_http() {
    let home = Home::new();
    with_issues(&home);
    let (_server, url) = serve(&home, &[]);
    let headers = "MCP-Protocol-Version: 2026-07-28\r\nMcp-Method: subscriptions/listen";
    let mut listening =
        events(&url, "POST", headers, &listen().to_string()).filter(|line| line != ":");
    assert_contains(listening.next().unwrap(), "acknowledged");

    let bearer = format!("Bearer {TOKEN}");
    let post = |session: &[(&str, &str)], method: &str, params: Value| {
        let request = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
        http_request(
            "POST",
            &url,
            &[&[("Authorization", &*bearer)], session].concat(),
            &request.to_string(),
        )
    };
    let greeted = post(&[], "initialize", json!({"protocolVersion": "2025-11-25"}));
    let id = greeted.header("mcp-session-id").unwrap();
    let mut held = events(&url, "GET", &format!("Mcp-Session-Id: {id}"), "");
    assert_eq!(held.next().unwrap(), ":");
    let session = [("Mcp-Session-Id", id)];
    post(&session, "resources/subscribe", json!({"uri": "tracker://issues/1"}));
    post(&session, "tools/call", json!({"name": "edit_issue", "arguments": {"id": 1}}));
    for heard in [listening.next(), held.find(|line| line != ":")] {
        assert_contains(heard.unwrap(), "notifications/resources/updated");
    }
}
