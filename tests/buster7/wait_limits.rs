//! Waiting calls cannot use up the capacity needed by the call that would wake them.

use std::io::{Read, Write};
use std::net::TcpStream;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use specsmith_testing::{http_request, json, wait_until};

use crate::b7::B7;

#[test]
fn a_post_gets_through_when_the_limit_of_waiting_calls_is_reached() {
    let limit = getrlimit(Resource::Nofile);
    let current =
        limit.current.map(|current| current.max(4096).min(limit.maximum.unwrap_or(u64::MAX)));
    let b7 = B7::new();
    let (_daemon, address) = b7.serve(&["--token", "secret"]);
    setrlimit(Resource::Nofile, Rlimit { current, ..limit }).unwrap();
    let body = json!({"arguments": {"after": 0, "timeout": "10m"}}).to_string();
    let request = format!(
        "POST /call/chat HTTP/1.1\r\nHost: {address}\r\nAuthorization: Bearer secret\r\n\
         Connection: close\r\nContent-Length: {}\r\n\r\n{body}",
        body.len()
    );
    let ask = |_| {
        let mut connection = TcpStream::connect(&address).unwrap();
        connection.write_all(request.as_bytes()).unwrap();
        connection.set_nonblocking(true).unwrap();
        connection
    };
    let callers: Vec<_> = (0..1030).map(ask).collect();
    let answered = || callers.iter().filter(|caller| caller.peek(&mut [0]).is_ok()).count();
    wait_until("the last calls to be refused", || answered() == 6);

    let post = json!({"arguments": {"text": "Go on."}}).to_string();
    http_request(
        "POST",
        &format!("http://{address}/call/chat"),
        &[("Authorization", "Bearer secret")],
        &post,
    );
    wait_until("every call to end", || answered() == callers.len());
    let reply = |mut caller: TcpStream| {
        let mut reply = String::new();
        caller.set_nonblocking(false).and_then(|()| caller.read_to_string(&mut reply)).unwrap();
        reply
    };
    let replies: Vec<_> = callers.into_iter().map(reply).collect();
    let saying = |words| replies.iter().filter(|reply| reply.contains(words)).count();
    assert_eq!((saying("Go on."), saying("too_many_waits")), (1024, 6));
}

#[test]
fn a_client_with_many_waiting_calls_can_still_post() {
    let b7 = B7::new();
    let client = b7.mcp();
    let waiting: Vec<_> =
        (0..150).map(|_| client.start("chat", json!({"after": 0, "timeout": "50s"}))).collect();
    client.call("chat", json!({"text": "Go on."})).ok();
    for call in waiting {
        assert_eq!(call.wait().ok().json()["messages"][0]["text"], "Go on.");
    }
}
