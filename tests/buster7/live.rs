//! The board's side of the daemon: its files, signing in, and the `/live` WebSocket.

use std::fs;
use std::io::ErrorKind;
use std::net::TcpStream;
use std::os::unix::fs::PermissionsExt;

use specsmith_testing::{DEADLINE, HttpReply, Value, http_request, json, run, wait_for};
use tokio_tungstenite::tungstenite::client::IntoClientRequest;
use tokio_tungstenite::tungstenite::{self, Error, HandshakeError, Message, WebSocket};

use crate::b7::B7;

const FOREIGN: (&str, &str) = ("Origin", "http://127.0.0.1:1");

/// What a browser holds after following the link from `b7 open`.
pub struct Page {
    pub address: String,
    token: String,
}

impl Page {
    pub fn open(b7: &B7) -> Self {
        let (address, code) = link(b7);
        let token = sign_in(&address, &code, &[]).json()["token"].as_str().unwrap().to_owned();
        Self { address, token }
    }

    pub fn request(&self, method: &str, path: &str, body: &str) -> HttpReply {
        let (url, bearer) = (format!("http://{}{path}", self.address), self.bearer());
        http_request(method, &url, &[("Authorization", &bearer)], body)
    }

    fn bearer(&self) -> String {
        format!("Bearer {}", self.token)
    }

    fn viewer(&self) -> Viewer {
        let mut viewer =
            Viewer::connect(&self.address, &format!("http://{}", self.address)).unwrap();
        viewer.send(json!({"token": self.token}));
        viewer
    }
}

struct Viewer(WebSocket<TcpStream>);

impl Viewer {
    /// Fails with the status of a refusal.
    fn connect(address: &str, origin: &str) -> Result<Self, u16> {
        let mut request = format!("ws://{address}/live").into_client_request().unwrap();
        request.headers_mut().insert("Origin", origin.parse().unwrap());
        let stream = TcpStream::connect(address).unwrap();
        stream.set_read_timeout(Some(DEADLINE)).unwrap();
        match tungstenite::client(request, stream) {
            Ok((socket, _)) => Ok(Self(socket)),
            Err(HandshakeError::Failure(Error::Http(reply))) => Err(reply.status().as_u16()),
            Err(other) => panic!("{other}"),
        }
    }

    fn send(&mut self, message: Value) {
        self.0.send(Message::text(message.to_string())).unwrap();
    }

    /// Reads up to the first message that `is_wanted`.
    fn until(&mut self, mut is_wanted: impl FnMut(&Value) -> bool) -> Value {
        wait_for("a message", || match self.0.read().unwrap() {
            Message::Text(text) => serde_json::from_str(&text).ok().filter(&mut is_wanted),
            _ => None,
        })
    }

    fn next(&mut self, kind: &str) -> Value {
        self.until(|message| message["type"] == kind)
    }

    fn close_code(&mut self) -> u16 {
        match self.0.read().unwrap() {
            Message::Close(Some(frame)) => frame.code.into(),
            other => panic!("the socket sent {other:?}"),
        }
    }
}

#[test]
fn only_the_boards_files_need_no_token() {
    let b7 = B7::new();
    let (address, _) = link(&b7);
    let ask = |method, path| http_request(method, &format!("http://{address}{path}"), &[], "");
    for (path, kind) in [("/", "text/html"), ("/shared/api.js", "text/javascript")] {
        let reply = ask("GET", path);
        assert!(reply.header("content-type").unwrap().starts_with(kind), "{reply:?}");
        let policy = reply.header("content-security-policy").unwrap();
        assert!(policy.contains("frame-ancestors 'none'") && !policy.contains("unsafe"));
    }
    assert_eq!(ask("GET", "/shared/../assets/api.js").status, 404);
    assert_eq!(ask("GET", "/connection").status, 401);
    for path in ["/call/status", "/invitations", "/mcp", "/sign-out"] {
        assert_eq!(ask("POST", path).status, 401, "{path}");
    }
}

#[test]
fn a_code_works_once_and_only_from_the_board() {
    let b7 = B7::new();
    let (address, code) = link(&b7);
    assert_eq!(sign_in(&address, &code, &[FOREIGN]).status, 403);
    assert_eq!(sign_in(&address, "", &[]).status, 401);
    assert_eq!(sign_in(&address, &code, &[]).status, 200);
    assert_eq!(sign_in(&address, &code, &[]).status, 401);
}

#[test]
fn the_browser_gets_a_link_of_its_own() {
    let b7 = B7::new();
    let script = b7.home().write("browser", "#!/bin/sh\necho \"$1\" >draft && mv draft opened\n");
    fs::set_permissions(&script, fs::Permissions::from_mode(0o755)).unwrap();
    let printed = run(b7.command().arg("open").env("BROWSER", script)).stdout;
    let opened =
        wait_for("the browser", || fs::read_to_string(b7.home().path().join("opened")).ok());
    for (address, code) in [parts(&printed), parts(&opened)] {
        assert_eq!(sign_in(&address, &code, &[]).status, 200);
    }
}

#[test]
fn a_page_calls_as_the_board_and_has_none_of_the_owners_rights() {
    let b7 = B7::new();
    let page = Page::open(&b7);
    let mut viewer = page.viewer();
    viewer.next("sessions");
    let reply = page.request("POST", "/call/chat", r#"{"arguments":{"text":"hi"},"via":"mcp"}"#);
    assert!(reply.json()["text"].as_str().unwrap().contains(r#""via":"board""#), "{reply:?}");
    assert_eq!(viewer.next("changed")["what"], "chat");
    for path in ["/mcp", "/invitations"] {
        assert_eq!(page.request("POST", path, "{}").status, 401, "{path}");
    }
    let url = format!("http://{}/call/status", page.address);
    let foreign = http_request("POST", &url, &[("Authorization", &page.bearer()), FOREIGN], "");
    assert_eq!(foreign.status, 403);
}

#[test]
fn a_page_stays_signed_in_until_the_daemons_token_changes() {
    let b7 = B7::new();
    let token = Page::open(&b7).token;
    let file = b7.state("pages.json");
    assert!(!fs::read_to_string(&file).unwrap().contains(&token));
    assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o600);
    let status_after_restart = || {
        b7.run(&["stop"]);
        Page { address: link(&b7).0, token: token.clone() }
            .request("POST", "/call/status", "")
            .status
    };
    assert_eq!(status_after_restart(), 200);
    fs::remove_file(b7.state("token")).unwrap();
    assert_eq!(status_after_restart(), 401);
}

#[test]
fn signing_out_revokes_that_page_alone_and_ends_its_sockets() {
    let b7 = B7::new();
    let (leaving, staying) = (Page::open(&b7), Page::open(&b7));
    let (mut ended, mut kept) = (leaving.viewer(), staying.viewer());
    ended.next("sessions");
    kept.next("sessions");
    assert_eq!(leaving.request("POST", "/sign-out", "").status, 204);
    let end = std::iter::repeat_with(|| ended.0.read()).find_map(Result::err).unwrap();
    assert!(!matches!(&end, Error::Io(why) if why.kind() == ErrorKind::WouldBlock), "{end}");
    assert_eq!(leaving.viewer().close_code(), 4401);
    staying.request("POST", "/call/chat", r#"{"arguments":{"text":"still here"}}"#);
    assert_eq!(kept.next("changed")["what"], "chat");

    b7.run(&["stop"]);
    let address = link(&b7).0;
    let status = |Page { token, .. }| {
        Page { address: address.clone(), token }.request("POST", "/call/status", "").status
    };
    assert_eq!((status(leaving), status(staying)), (401, 200));
}

#[test]
fn the_socket_admits_only_its_own_origin_with_a_token_in_time() {
    let b7 = B7::new();
    let page = Page::open(&b7);
    let connect = || Viewer::connect(&page.address, &format!("http://{}", page.address)).unwrap();
    let mut silent = connect();
    for origin in [FOREIGN.1, "null"] {
        assert_eq!(Viewer::connect(&page.address, origin).err(), Some(403));
    }
    for first in [json!({"token": "guess"}), json!({"type": "watch", "session": "s"})] {
        let mut stranger = connect();
        stranger.send(first);
        assert_eq!(stranger.close_code(), 4401);
    }
    let mut wordy = connect();
    let oversized = json!({"token": page.token, "padding": "x".repeat(2 << 20)});
    let _ = wordy.0.send(Message::text(oversized.to_string()));
    assert!(wordy.0.read().is_err());
    assert_eq!(silent.close_code(), 4408);
}

#[test]
fn a_viewer_sees_a_session_appear_types_in_it_and_sees_it_go() {
    let b7 = B7::new();
    let (mut viewer, agent) = (Page::open(&b7).viewer(), b7.mcp());
    assert_eq!(viewer.next("sessions")["sessions"], json!([]));
    agent.call("new_session", json!({"name": "s"})).ok();
    viewer.until(|message| message["sessions"][0]["name"] == "s");

    viewer.send(json!({"type": "watch", "session": "other"}));
    assert!(viewer.next("error")["message"].as_str().unwrap().contains("No session"));
    let input = json!({"type": "text", "text": "printf '\\a%s\\n' $((6 * 7))\r"});
    viewer.send(json!({"type": "input", "session": "s", "input": input}));
    viewer.until(|message| message["sessions"][0]["bells"] == 1);
    viewer.send(json!({"type": "watch", "session": "s"}));
    while viewer.next("frame")["frame"]["rows"][1][0]["text"] != "42" {
        viewer.send(json!({"type": "ack", "session": "s"}));
    }

    agent.call("kill_sessions", json!({"sessions": ["s"]})).ok();
    viewer.until(|message| message["sessions"] == json!([]));
}

#[test]
fn viewers_that_never_ack_or_never_read_skip_a_flood() {
    let b7 = B7::new();
    let (page, agent) = (Page::open(&b7), b7.mcp());
    agent.call("new_session", json!({"name": "s", "cols": 1000, "rows": 500})).ok();
    let call = |text: &str| {
        let input = json!({"session": "s", "text": text, "wait": "done", "timeout": "50s"});
        assert_eq!(agent.call("send_input", input).ok().json()["exit_code"], 0);
    };
    call("printf '%01000d\\n' {1..500}");
    let (mut slow, mut deaf) = (page.viewer(), page.viewer());
    let (watch, ack) =
        (json!({"type": "watch", "session": "s"}), json!({"type": "ack", "session": "s"}));
    slow.send(watch.clone());
    slow.next("frame");

    // Each frame is 500 KB, so these soon fill the deaf viewer's socket.
    for _ in 0..30 {
        deaf.send(watch.clone());
        call("printf '%01000d\\n' {1..20}");
    }
    call("seq 100000");

    slow.send(json!({"type": "unknown"}));
    let answer = slow.until(|message| message["type"] != "sessions");
    assert_eq!(answer["type"], "error", "a frame came before its ack");
    slow.send(ack);
    assert_eq!(slow.next("frame")["frame"]["rows"][498][0]["text"], "100000");
}

/// The address and the code in a new link.
fn link(b7: &B7) -> (String, String) {
    let opened = b7.run(&["open"]);
    assert_eq!(opened.code, Some(0), "{opened:?}");
    parts(&opened.stdout)
}

fn parts(link: &str) -> (String, String) {
    let (address, code) =
        link.trim().strip_prefix("http://").unwrap().split_once("/#code=").unwrap();
    (address.to_owned(), code.to_owned())
}

fn sign_in(address: &str, code: &str, headers: &[(&str, &str)]) -> HttpReply {
    let body = json!({"code": code}).to_string();
    http_request("POST", &format!("http://{address}/sign-in"), headers, &body)
}
