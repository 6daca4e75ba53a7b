//! A running app, and what a browser holds after following its link.

use std::net::TcpStream;

use specsmith_testing::{DEADLINE, HttpReply, Process, Value, http_request, json, wait_for};
use tokio_tungstenite::tungstenite::{self, Message, WebSocket};

use crate::fixture::Computer;

pub const ROOM: &str = "Plans";

pub struct Page {
    pub process: Process,
    pub address: String,
    pub code: String,
    token: String,
}

impl Page {
    pub fn open(computer: &Computer) -> Self {
        let process = Process::spawn(&mut computer.command(&["app", "--no-browser"]));
        let link = process.read_line();
        let (address, code) = link.strip_prefix("http://").unwrap().split_once("/#code=").unwrap();
        let (address, code) = (address.to_owned(), code.to_owned());
        let mut page = Self { process, address, code, token: String::new() };
        page.token = text(&page.post("/sign-in", json!({"code": page.code}))["token"]);
        page
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://{}{path}", self.address)
    }

    pub fn bearer(&self) -> String {
        format!("Bearer {}", self.token)
    }

    pub fn request(&self, method: &str, path: &str, body: &str) -> HttpReply {
        http_request(method, &self.url(path), &[("Authorization", &self.bearer())], body)
    }

    pub fn state(&self) -> Value {
        self.request("GET", "/state", "").json()
    }

    #[track_caller]
    pub fn post(&self, path: &str, body: Value) -> Value {
        let reply = self.request("POST", path, &body.to_string());
        assert_eq!(reply.status, 200, "{reply:?}");
        reply.json()
    }

    /// Posts a request that must fail, and returns the error's code and message.
    #[track_caller]
    pub fn refused(&self, path: &str, body: Value) -> String {
        reason(&self.request("POST", path, &body.to_string()).json())
    }

    /// A tool's output, or its `error`.
    #[track_caller]
    pub fn call(&self, tool: &str, arguments: Value) -> Value {
        let reply = self.post(&format!("/call/{tool}"), json!({"arguments": arguments}));
        serde_json::from_str(&text(&reply["text"])).unwrap()
    }

    /// Sends any bytes, and returns the JSON reply whatever its status.
    pub fn send(&self, method: &str, path: &str, bytes: &[u8]) -> Value {
        let request = ureq::http::Request::builder().method(method).uri(self.url(path));
        let request = request.header("Authorization", self.bearer()).body(bytes).unwrap();
        serde_json::from_reader(agent().run(request).unwrap().into_body().into_reader()).unwrap()
    }

    /// Starts an upload of these files, and returns its URL path.
    #[track_caller]
    pub fn begin(&self, files: &[(&str, &[u8])]) -> String {
        let describe = |(path, bytes): &(&str, &[u8])| json!({"path": path, "size": bytes.len()});
        let files: Vec<_> = files.iter().map(describe).collect();
        let begun = self.post("/uploads", json!({"room": ROOM, "files": files}));
        format!("/uploads/{}", text(&begun["upload"]))
    }

    #[track_caller]
    pub fn upload(&self, files: &[(&str, &[u8])]) -> Value {
        let upload = self.begin(files);
        for (index, (_, bytes)) in files.iter().enumerate() {
            assert_eq!(self.send("PUT", &format!("{upload}/{index}"), bytes), json!({}));
        }
        self.post(&format!("{upload}/commit"), json!({}))
    }

    /// Follows a download's link as a browser does, with no token.
    pub fn fetch(&self, offer: &Value) -> Vec<u8> {
        let mut reply = agent().get(self.url(&text(&offer["url"]))).call().unwrap();
        assert!(reply.headers()["content-disposition"].as_bytes().starts_with(b"attachment;"));
        reply.body_mut().with_config().read_to_vec().unwrap()
    }

    #[track_caller]
    pub fn paths(&self, mut arguments: Value) -> Vec<String> {
        arguments["room"] = ROOM.into();
        let listed = self.call("files", arguments);
        listed["entries"].as_array().unwrap().iter().map(|entry| text(&entry["path"])).collect()
    }

    pub fn live(&self) -> Live {
        self.live_with(&self.token)
    }

    pub fn live_with(&self, token: &str) -> Live {
        let stream = TcpStream::connect(&self.address).unwrap();
        stream.set_read_timeout(Some(DEADLINE)).unwrap();
        let (mut socket, _) =
            tungstenite::client(format!("ws://{}/live", self.address), stream).unwrap();
        socket.send(Message::text(json!({"token": token}).to_string())).unwrap();
        Live(socket)
    }
}

pub struct Live(pub WebSocket<TcpStream>);

impl Live {
    pub fn until(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        wait_for("news", || {
            let message = self.0.read().unwrap().into_text().unwrap();
            serde_json::from_str(&message).ok().filter(&is_wanted)
        })
    }
}

#[track_caller]
pub fn text(value: &Value) -> String {
    value.as_str().unwrap_or_else(|| panic!("{value} is not text")).to_owned()
}

#[track_caller]
pub fn reason(reply: &Value) -> String {
    assert!(reply["error"].is_object(), "{reply} is no refusal");
    format!("{}: {}", text(&reply["error"]["code"]), text(&reply["error"]["message"]))
}

#[track_caller]
pub fn assert_names(reason: &str, cause: &str) {
    assert!(reason.contains(cause), "{reason:?} does not say {cause:?}");
}

fn agent() -> ureq::Agent {
    let config = ureq::Agent::config_builder().proxy(None).http_status_as_error(false);
    config.timeout_global(Some(DEADLINE)).build().into()
}
