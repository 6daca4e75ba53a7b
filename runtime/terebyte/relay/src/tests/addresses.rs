use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::thread;

use super::*;

/// The URL of a server that reads each request's head and then calls `answer`.
fn mock(answer: impl Fn(&TcpStream) + Send + 'static) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            BufReader::new(&stream).lines().map_while(Result::ok).find(String::is_empty);
            answer(&stream);
        }
    });
    url
}

fn mock_reply(status: u16, body: &'static str) -> String {
    mock(move |mut stream| {
        let _ = write!(stream, "HTTP/1.1 {status} X\r\nconnection: close\r\n\r\n{body}");
    })
}

fn list(urls: &[&str]) -> Result<Vec<RoomId>> {
    Connection::new(urls, None)?.list_rooms(&stranger())
}

#[test]
fn each_address_is_tried_in_turn() {
    let (server, hangs_up, proxy) =
        (TestRelay::open(), mock(|_| {}), mock_reply(502, "Bad gateway"));
    let typed = format!(" {}/ ", server.relay.url().to_uppercase());
    assert_eq!(list(&[&hangs_up, &proxy, &typed]), Ok(vec![]));
    assert_says(list(&[&hangs_up, &proxy]), &format!("Cannot reach the relay at {hangs_up}, "));
}

#[test]
fn a_relay_that_is_stopping_or_has_lost_its_store_is_passed_over() {
    let (server, stopping) = (TestRelay::open(), mock_reply(503, r#"{"error":"stopping"}"#));
    let failing = mock_reply(500, r#"{"error":"failed","detail":"it cannot use its store"}"#);
    assert_eq!(list(&[&stopping, &failing, &server.relay.url()]), Ok(vec![]));
    assert_says(list(&[&failing, &stopping]), "it cannot use its store");
}

#[test]
fn a_relay_that_never_answers_times_out() {
    let never_accepts = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", never_accepts.local_addr().unwrap());
    assert_says(list(&[&url]), "did not answer in time");
}

#[test]
fn a_bad_address_is_reported() {
    for typed in ["", "localhost:7420", "ftp://localhost", "http://localhost/?a", "http://a b"] {
        assert_says(Connection::new([typed], None), "is not a relay's address");
    }
    assert_says(Connection::new(["http://me:secret@localhost"], None), "no name or password");
}

#[test]
fn replies_are_bounded_and_stay_one_line() {
    let endless = mock(|mut stream| {
        let _ = write!(stream, "HTTP/1.1 200 OK\r\ncontent-length: 999999999999\r\n\r\n");
        while stream.write_all(&[0; 1 << 16]).is_ok() {}
    });
    assert_says(list(&[&endless]), "bytes long");
    assert_says(list(&[&mock_reply(200, "<html>")]), "makes no sense");
    assert_says(list(&[&mock_reply(404, "<html>")]), "404");
    let crafted = mock_reply(400, r#"{"error":"refused","detail":"a\n\u001b[2Jb"}"#);
    assert_eq!(list(&[&crafted]), Err(Error::Refused("a[2Jb".into())));
}
