use std::path::Path;

use serde_json::{Value, json};
use specsmith_spec::Tool;
use specsmith_transcript::{Exchange, Kind, Status, read_snapshots};

use crate::contract::Contract;

/// Fails, printing scenarios to paste, unless `snapshots` pins the handshake and, for each tool of
/// `spec`, a success and a failure. The tools in `only_refuse` need just the failure. Each
/// resource and prompt needs a success.
#[track_caller]
pub fn assert_every_tool_pinned(
    spec: impl AsRef<Path>,
    snapshots: impl AsRef<Path>,
    only_refuse: &[&str],
) {
    let contract = Contract::load(spec.as_ref());
    let pinned: Vec<_> = read_snapshots(snapshots.as_ref())
        .unwrap_or_else(|why| panic!("{why}"))
        .into_iter()
        .filter(|snapshot| snapshot.transcript.server == contract.server())
        .flat_map(|snapshot| snapshot.transcript.exchanges)
        .collect();
    for name in only_refuse {
        let succeeds = is_pinned(&pinned, contract.tool(name), Status::Ok);
        assert!(!succeeds, "{name} has a pinned success, so it is not a tool that only refuses");
    }

    let draft = Draft { spec: spec.as_ref(), command: &contract.0.command };
    let mut drafts = Vec::new();
    let answered = |method: &str| {
        let mut requests = pinned.iter().filter(|one| one.kind == Kind::Request);
        requests.any(|one| one.name == method && one.status == Status::Ok)
    };
    let is_served = contract.0.tools.iter().any(|tool| tool.mcp);
    if is_served && !(answered("initialize") && answered("tools/list")) {
        drafts.push(draft.handshake());
    }
    for tool in &contract.0.tools {
        let success = !only_refuse.contains(&tool.name.as_str());
        let success = success && !is_pinned(&pinned, tool, Status::Ok);
        let failure = !is_pinned(&pinned, tool, Status::Refused);
        if success || failure {
            drafts.push(draft.tool(tool, success, failure));
        }
    }
    let succeeded = |method: &str, fits: &dyn Fn(Value) -> bool| {
        let mut requests =
            pinned.iter().filter(|one| one.name == method && one.status == Status::Ok);
        requests.any(|one| one.sent.parse().is_ok_and(fits))
    };
    for resource in &contract.0.resources {
        let fits = resource.uri.matcher();
        if !succeeded("resources/read", &|sent| sent["uri"].as_str().is_some_and(&fits)) {
            drafts.push(
                draft.content(&resource.handler, format!("read(&client, {:?})", resource.uri.text)),
            );
        }
    }
    for prompt in &contract.0.prompts {
        if !succeeded("prompts/get", &|sent| sent["name"] == *prompt.name) {
            drafts.push(draft.content(
                &prompt.handler,
                format!("prompt(&client, {:?}, json!({{}}))", prompt.name),
            ));
        }
    }
    assert!(
        drafts.is_empty(),
        "{} lacks snapshots of {}. Paste and adapt these, record them with INSTA_UPDATE=always, \
         and read what was recorded.\n\n{}\n",
        snapshots.as_ref().display(),
        contract.server(),
        drafts.join("\n\n"),
    );
}

fn is_pinned(pinned: &[Exchange], tool: &Tool, status: Status) -> bool {
    let kind = if tool.mcp { Kind::Call } else { Kind::Run };
    pinned.iter().filter(|one| one.kind == kind && one.name == tool.name).any(|one| {
        // Bad usage is the only way in which some commands can fail.
        one.status == status || (status == Status::Refused && one.status == Status::Rejected)
    })
}

/// Writes the tests that are missing.
struct Draft<'a> {
    spec: &'a Path,
    command: &'a str,
}

impl Draft<'_> {
    fn handshake(&self) -> String {
        let steps = [self.client(), "scenario.handshake(&client);".into()];
        self.test("The handshake is not pinned.", "handshake", &steps)
    }

    fn tool(&self, tool: &Tool, success: bool, failure: bool) -> String {
        let name = &tool.name;
        let (setup, good, bad) = if tool.mcp {
            let example = tool.examples.first().cloned().unwrap_or(json!({}));
            let call = |arguments| format!("scenario.call(&client, {name:?}, json!({arguments}))");
            let bad = call(json!({"no_such_parameter": true}));
            if tool.is_asking() {
                let client = self.client().replace("stdio", "stdio_with_person");
                let answer =
                    if tool.confirm.is_some() { json!({"confirm": true}) } else { json!({}) };
                let good = format!(
                    "scenario.call_answering(&client, {name:?}, json!({example}), &[Some(json!({answer}))])"
                );
                (Some(client), good, bad)
            } else {
                (Some(self.client()), call(example), bad)
            }
        } else {
            let run = |extra: &str| {
                let words: Vec<_> = tool.cli.iter().map(String::as_str).chain([extra]).collect();
                format!("scenario.run({name:?}, {}.args({words:?}))", self.program())
            };
            (None, run("--json"), run("--no-such-flag"))
        };
        let (lacks, snapshot) = match (success, failure) {
            (true, true) => ("success and failure", name.clone()),
            (true, false) => ("success", format!("{name}_success")),
            (false, _) => ("failure", format!("{name}_failure")),
        };
        let steps = [setup, success.then(|| good + ".ok();"), failure.then(|| bad + ".refused();")];
        let steps: Vec<_> = steps.into_iter().flatten().collect();
        self.test(&format!("{name} lacks a pinned {lacks}."), &snapshot, &steps)
    }

    fn content(&self, Tool { name, .. }: &Tool, request: String) -> String {
        let steps =
            [self.client(), format!("assert!(scenario.{request}[\"result\"].is_object());")];
        self.test(&format!("{name} lacks a pinned success."), name, &steps)
    }

    fn test(&self, why: &str, snapshot: &str, steps: &[String]) -> String {
        let function = snapshot.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "_");
        let lines = [
            "let home = Home::new();".into(),
            format!("let mut scenario = Scenario::new({:?});", self.spec),
            steps.join("\n    "),
            format!("pin!({snapshot:?}, scenario);"),
        ];
        format!("// {why}\n#[test]\nfn pins_{function}() {{\n    {}\n}}", lines.join("\n    "))
    }

    fn client(&self) -> String {
        format!("let client = Client::stdio({}.arg(\"mcp\"));", self.program())
    }

    /// A spec's `command` may have words after the binary's name.
    fn program(&self) -> String {
        let mut words = self.command.split_whitespace();
        let binary = words.next().unwrap_or_default();
        let arguments: String = words.map(|word| format!(".arg({word:?})")).collect();
        format!("home.command(env!(\"CARGO_BIN_EXE_{binary}\")){arguments}")
    }
}
