use std::borrow::BorrowMut;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};
use specsmith_transcript::{Exchange, Kind, Status, Transcript};

use crate::contract::Contract;
use crate::mask::Mask;
use crate::process::command_line;
use crate::{Client, Outcome};

/// Records exchanges with one server for [`pin!`](crate::pin), and checks each reply against the
/// spec. Calls made on the [`Client`] itself, to set up or to wait, are left out.
pub struct Scenario {
    contract: Contract,
    masks: Vec<Mask>,
    remark: Option<String>,
    exchanges: Vec<Exchange>,
}

/// Compares a [`Scenario`] with `snapshots/NAME.snap`, beside the calling file.
/// A tool's docs page prefers the snapshot that is named after it.
#[macro_export]
macro_rules! pin {
    ($name:expr, $scenario:expr $(,)?) => {
        $crate::insta::with_settings!(
            { prepend_module_to_snapshot => false, omit_expression => true },
            { $crate::insta::assert_snapshot!($name, $scenario.transcript()) }
        )
    };
}

impl Scenario {
    /// A relative path to the spec starts at the package's folder, where cargo runs its tests.
    #[track_caller]
    pub fn new(spec: impl AsRef<Path>) -> Self {
        let contract = Contract::load(spec.as_ref());
        Self { contract, masks: Mask::standard(), remark: None, exchanges: Vec::new() }
    }

    /// Replaces what a regex matches. `$1` in the replacement is its first group.
    #[track_caller]
    pub fn mask(&mut self, pattern: &str, replacement: &str) -> &mut Self {
        self.masks.push(Mask::new(pattern, replacement));
        self
    }

    /// Shows a regex's matches as `[LABEL-1]`, `[LABEL-2]`…, equal ones under one number.
    #[track_caller]
    pub fn mask_ids(&mut self, pattern: &str, label: &str) -> &mut Self {
        self.masks.push(Mask::numbered(pattern, label));
        self
    }

    /// Shows the string or number of each JSON field of this name as `"[NAME]"`.
    pub fn mask_field(&mut self, name: &str) -> &mut Self {
        self.masks.push(Mask::field(&regex::escape(name)));
        self
    }

    /// Shows one value, such as a token that the server made, as `[LABEL]`.
    #[track_caller]
    pub fn mask_text(&mut self, text: &str, label: &str) -> &mut Self {
        assert!(!text.is_empty(), "the text to show as [{label}] is empty");
        // First, while no other mask has changed a part of it.
        self.masks.insert(0, Mask::new(&regex::escape(text), &format!("[{label}]")));
        self
    }

    /// Captions the next exchange, in the snapshot and in the docs.
    pub fn remark(&mut self, text: &str) -> &mut Self {
        self.remark = Some(text.to_owned());
        self
    }

    /// Calls a tool over MCP.
    #[track_caller]
    pub fn call(&mut self, client: &Client, tool: &str, arguments: Value) -> Outcome {
        self.call_answering(client, tool, arguments, &[])
    }

    /// Calls a tool with a [`Client::stdio_with_person`], and answers its questions in turn. `None`
    /// declines one. Each question is recorded before the call.
    #[track_caller]
    pub fn call_answering(
        &mut self,
        client: &Client,
        tool: &str,
        arguments: Value,
        answers: &[Option<Value>],
    ) -> Outcome {
        let (sent, remark) = (arguments.to_string(), self.remark.take());
        let call = client.start(tool, arguments);
        for answer in answers {
            let (question, response) = call.answer(answer.clone());
            self.record(
                Kind::Request,
                "elicitation/create",
                question.to_string(),
                Status::Ok,
                response.to_string(),
            );
        }
        let outcome = call.wait();
        self.remark = remark;
        self.contract.check(tool, &outcome);
        let status = if outcome.is_error { Status::Refused } else { Status::Ok };
        self.record(Kind::Call, tool, sent, status, outcome.text().to_owned());
        outcome
    }

    /// Runs a tool's command. With `--json`, what it prints is checked against the spec.
    #[track_caller]
    pub fn run(&mut self, tool: &str, mut command: impl BorrowMut<Command>) -> Outcome {
        let command = command.borrow_mut();
        let sent = command_line(command);
        self.contract.check_command(tool, command);
        let finished = crate::run(command);
        let status = match finished.code {
            Some(0) => Status::Ok,
            Some(1) => Status::Refused,
            Some(2) => Status::Rejected,
            _ => panic!("`{sent}` crashed: {finished:#?}"),
        };
        let outcome = Outcome::from_command(sent.clone(), finished);
        if status != Status::Rejected && command.get_args().any(|word| word == "--json") {
            self.contract.check(tool, &outcome);
        }
        self.record(Kind::Run, tool, sent, status, outcome.text().to_owned());
        outcome
    }

    /// Reads a resource, and gives the whole response.
    #[track_caller]
    pub fn read(&mut self, client: &Client, uri: &str) -> Value {
        self.request(client, "resources/read", json!({"uri": uri}))
    }

    /// Gets a prompt, and gives the whole response.
    #[track_caller]
    pub fn prompt(&mut self, client: &Client, name: &str, arguments: Value) -> Value {
        self.request(client, "prompts/get", json!({"name": name, "arguments": arguments}))
    }

    /// Sends any MCP request, and gives the whole response, with its `result` or `error`.
    #[track_caller]
    pub fn request(&mut self, client: &Client, method: &str, params: Value) -> Value {
        let sent = params.to_string();
        let response = client.request(method, params);
        let (status, reply) = match response.get("result") {
            Some(result) => (Status::Ok, result),
            None => (Status::Rejected, &response["error"]),
        };
        self.record(Kind::Request, method, sent, status, format!("{reply:#}"));
        response
    }

    /// Records the client's `initialize`, then the lists of tools, templates and prompts.
    #[track_caller]
    pub fn handshake(&mut self, client: &Client) {
        let reply = format!("{:#}", client.handshake());
        self.record(Kind::Request, "initialize", client.greeting().to_string(), Status::Ok, reply);
        self.request(client, "tools/list", json!({}));
        if !self.contract.0.resources.is_empty() {
            self.request(client, "resources/templates/list", json!({}));
        }
        if !self.contract.0.prompts.is_empty() {
            self.request(client, "prompts/list", json!({}));
        }
    }

    /// Records the `--help` of each hand-written command, and of each tool's command that has
    /// hand-written options, for `specsmith docs` to show. `command` makes the server's command,
    /// and `skipped` names the subcommands that belong to another spec.
    #[track_caller]
    pub fn help(&mut self, command: impl Fn() -> Command, skipped: &[&str]) {
        for (line, text) in crate::help::hand_written(&self.contract.0, &command, skipped) {
            self.record(Kind::Run, Exchange::HELP, line, Status::Ok, text);
        }
    }

    /// The masked text that [`pin!`](crate::pin) compares.
    #[track_caller]
    pub fn transcript(&self) -> String {
        assert!(!self.exchanges.is_empty(), "this scenario has recorded nothing");
        let mut exchanges = self.exchanges.clone();
        for mask in &self.masks {
            mask.apply(exchanges.iter_mut().flat_map(|one| [&mut one.sent, &mut one.reply]));
        }
        Transcript { server: self.contract.server().to_owned(), exchanges }.to_string()
    }

    fn record(&mut self, kind: Kind, name: &str, sent: String, status: Status, reply: String) {
        let (remark, name) = (self.remark.take(), name.to_owned());
        self.exchanges.push(Exchange { remark, kind, name, sent, status, reply });
    }
}
