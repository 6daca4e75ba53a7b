//! One session and the calls that tests make on it.

use specsmith_testing::{Client, Outcome, Value, json};

use crate::b7::B7;

pub const REPLY_LIMIT: usize = 32_000;

/// A session named `t`, at its prompt.
pub struct Shell {
    pub client: Client,
    pub b7: B7,
}

impl Shell {
    pub fn bash() -> Self {
        Self::start(B7::new(), json!({}))
    }

    /// `arguments` are those of `new_session`, without a name.
    pub fn start(b7: B7, arguments: Value) -> Self {
        let client = b7.mcp();
        client.call("new_session", with(arguments, "name", "t")).ok();
        Self { client, b7 }
    }

    /// Calls a tool on the session, and checks the size of its reply.
    #[track_caller]
    pub fn call(&self, tool: &str, arguments: Value) -> Outcome {
        let outcome = self.client.call(tool, with(arguments, "session", "t"));
        assert!(outcome.text().len() <= REPLY_LIMIT, "{tool} gave {} bytes", outcome.text().len());
        outcome
    }

    #[track_caller]
    pub fn send(&self, arguments: Value) -> Value {
        self.call("send_input", arguments).ok().json()
    }

    #[track_caller]
    pub fn read(&self, arguments: Value) -> String {
        self.call("read_screen", arguments).ok().text().to_owned()
    }

    /// Sends input, and asserts the reply's status, exit code and output.
    #[track_caller]
    pub fn expect(&self, arguments: Value, status: &str, exit_code: Option<i64>, output: &str) {
        let reply = self.send(arguments);
        let got = (reply["status"].as_str(), reply["exit_code"].as_i64(), reply["output"].as_str());
        assert_eq!(got, (Some(status), exit_code, Some(output)), "{}", self.read(json!({})));
    }

    /// Runs a command to its end, and asserts its exit code and output.
    #[track_caller]
    pub fn check(&self, command: &str, exit_code: i64, output: &str) {
        self.expect(json!({"text": command, "wait": "done"}), "done", Some(exit_code), output);
    }

    /// Sends text, and asserts that `until` matches before the command ends.
    #[track_caller]
    pub fn reach(&self, text: &str, until: &str) -> String {
        let reply = self.send(json!({"text": text, "until": until}));
        assert_eq!(reply["status"], "matched", "{reply}");
        reply["output"].as_str().unwrap().to_owned()
    }

    pub fn file(&self, name: &str) -> String {
        std::fs::read_to_string(self.b7.home().path().join(name)).unwrap()
    }

    #[track_caller]
    pub fn described(&self) -> Value {
        self.client.call("list_sessions", json!({})).ok().json()["sessions"][0].take()
    }
}

fn with(mut arguments: Value, name: &str, value: &str) -> Value {
    arguments[name] = value.into();
    arguments
}
