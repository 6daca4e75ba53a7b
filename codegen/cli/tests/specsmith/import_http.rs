//! `specsmith import --url`, against a stand-in that replies with events.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::thread::{self, JoinHandle};

use serde_json::{Value, json};

use crate::import::{greeting, page};
use crate::project::{Project, assert_contains};

/// Starts a server that answers one request with each reply. Its thread returns the requests, in
/// lower case.
fn stand_in(replies: Vec<String>) -> (String, JoinHandle<Vec<String>>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/mcp", listener.local_addr().unwrap());
    let answer = move |reply: String| {
        let mut stream = BufReader::new(listener.accept().unwrap().0);
        let head = stream.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty());
        let mut request = head.collect::<Vec<_>>().join("\n").to_lowercase();
        let length = request.lines().find_map(|line| line.strip_prefix("content-length: "));
        let length = length.map_or(0, |length| length.parse().unwrap());
        stream.by_ref().take(length).read_to_string(&mut request).unwrap();
        stream.get_mut().write_all(reply.as_bytes()).unwrap();
        request
    };
    (url, thread::spawn(move || replies.into_iter().map(answer).collect()))
}

fn status(line: &str) -> String {
    format!("HTTP/1.1 {line}\r\nConnection: close\r\n\r\n")
}

fn events(before: &str, id: u64, result: Value) -> String {
    let head = status("200 OK\r\nContent-Type: text/event-stream\r\nMcp-Session-Id: s1");
    let reply = format!("data: {{\"id\": {id},\r\ndata: \"result\": {result}}}\r\n\r\n");
    format!("{head}: comment\n\nid: 0\ndata:\n\n{before}{reply}")
}

#[test]
fn a_session_is_opened_listed_and_ended() {
    let ping = format!("data: {}\n\n", json!({"id": "p", "method": "ping"}));
    let (url, server) = stand_in(vec![
        events("", 1, greeting()),
        status("202 Accepted"),
        events(&ping, 2, page("buy", None)),
        status("202 Accepted"),
        status("200 OK"),
    ]);
    let finished = Project::new().succeeds(&format!("import --url {url} --header X-Key:sesame"));
    assert_contains(&finished.stdout, &["name: shop", "buy:"]);
    let requests = server.join().unwrap();
    assert_contains(&requests[2], &["x-key: sesame", "session-id: s1", "version: 2025-06-18"]);
    assert_contains(&requests[3], &[r#""id":"p","result":{}"#]);
    assert_contains(&requests[4], &["delete /mcp", "session-id: s1"]);
}

#[test]
fn a_stream_that_the_server_closes_is_resumed_after_its_last_whole_event() {
    let head = status("200 OK\r\nContent-Type: text/event-stream");
    let (url, server) = stand_in(vec![
        events("", 1, greeting()),
        status("202 Accepted"),
        format!("{head}id: e1\nretry: 10\ndata:\n\nid: e2\ndata: {{\"id\""),
        head.clone(),
        events("", 2, page("buy", None)),
        status("200 OK"),
    ]);
    assert_contains(&Project::new().succeeds(&format!("import --url {url}")).stdout, &["buy:"]);
    for request in &server.join().unwrap()[3..5] {
        assert_contains(request, &["get /mcp", "last-event-id: e1", "session-id: s1"]);
    }
}

#[test]
fn a_status_comes_with_its_next_step() {
    for (line, advice) in [
        ("401 Unauthorized", "--header"),
        ("404 Not Found", "ends in /mcp"),
        ("307 Temporary Redirect\r\nLocation: /other", "redirects to"),
    ] {
        let (url, _server) = stand_in(vec![status(line)]);
        Project::new().fails(&format!("import --url {url}"), &[&line[..3], advice]);
    }
}

#[test]
fn a_malformed_header_is_not_repeated() {
    let (url, _server) = stand_in(Vec::new());
    let finished = Project::new().run_in(".", &format!("import --url {url} --header sesame"));
    assert!(finished.stderr.contains("malformed") && !finished.stderr.contains("sesame"));
}
