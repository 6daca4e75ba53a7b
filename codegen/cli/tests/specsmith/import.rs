//! `specsmith import`, against stand-ins on stdio.

use std::path::Path;

use serde_json::{Value, json};
use specsmith_spec::Spec;
use specsmith_testing::{Finished, wait_until};

use crate::project::{Project, assert_contains};

/// Answers each request with the next line of `replies`, and saves every line that it receives in
/// `heard`.
const STAND_IN: &str = r#"
echo 'A banner, which is not JSON.'
while read -r line; do
  echo "$line" >>heard
  [[ $line == *'"id"'*'"method"'* ]] || continue
  read -r reply <&3 && echo "$reply"
done 3<replies
"#;

fn stand_in(replies: &[Value]) -> Project {
    let project = Project::new();
    project.write("server", STAND_IN);
    let lines = replies.iter().zip(1..).map(|(reply, id)| {
        let key = if reply["code"].is_null() { "result" } else { "error" };
        format!("{}\n", json!({"jsonrpc": "2.0", "id": id, key: reply}))
    });
    project.write("replies", &lines.collect::<String>());
    project
}

pub fn greeting() -> Value {
    json!({"protocolVersion": "2025-06-18", "serverInfo": {"name": "shop", "version": "1.0"}})
}

pub fn page(tool: &str, next: Option<&str>) -> Value {
    json!({"tools": [{"name": tool, "description": "Act.", "inputSchema": {}}], "nextCursor": next})
}

fn import(tools: Value) -> (Spec, Finished) {
    let finished =
        stand_in(&[greeting(), json!({"tools": tools})]).succeeds("import -- bash server");
    (specsmith_spec::parse("imported", &finished.stdout).unwrap(), finished)
}

#[test]
fn our_own_listings_come_back_unchanged() {
    for file in ["../../tests/fixture/fixture.yaml", "../../spec/buster7.yaml"] {
        let listings = |spec: Spec| spec.tools.iter().map(|tool| tool.listing()).collect::<Value>();
        let original = listings(specsmith_spec::load(Path::new(file)).unwrap());
        let (imported, finished) = import(original.clone());
        assert_eq!(listings(imported), original);
        assert!(!finished.stderr.contains("note:"), "{}", finished.stderr);
    }
}

#[test]
fn foreign_schemas_are_translated_and_each_loss_is_told() {
    let (_, finished) = import(serde_yaml::from_str(include_str!("foreign-tools.yaml")).unwrap());
    insta::assert_snapshot!(format!("{}\n--- stderr\n{}", finished.stdout, finished.stderr));
}

#[test]
fn resources_and_prompts_are_kept() {
    let mut greeting = greeting();
    greeting["capabilities"] = json!({"resources": {}, "prompts": {}});
    let resources = json!({"resources": [
        {"uri": "shop://logo", "name": "Our logo", "description": "The logo.", "mimeType": "image/png"},
        {"uri": "shop://orders/7", "name": "Order 7"},
    ]});
    let templates = json!({"resourceTemplates": [
        {"uriTemplate": "shop://orders/{id}{?since}", "name": "order", "description": "An order."},
        {"uriTemplate": "shop://files{/path*}", "name": "file", "description": "A file."},
    ]});
    let arguments = json!([{"name": "order", "required": true, "description": "Which."}]);
    let prompts =
        json!({"prompts": [{"name": "refund", "description": "Refund.", "arguments": arguments}]});
    let finished =
        stand_in(&[greeting, resources, templates, prompts]).succeeds("import -- bash server");
    insta::assert_snapshot!(format!("{}\n--- stderr\n{}", finished.stdout, finished.stderr));
}

#[test]
fn a_servers_text_stays_text() {
    let long = "a long: # sentence ".repeat(12) + "ends";
    let texts =
        ["null", "1.0", "a: b # c", "x\n  y\n\n# z\n---", "\u{1b}[2J\u{85}\u{2028}.", &long];
    for text in texts {
        let word = json!({"type": "string", "description": text, "default": text, text: 1});
        let schema = json!({"properties": {"word": word}});
        let (spec, finished) =
            import(json!([{"name": "a", "description": text, "inputSchema": schema}]));
        let (tool, word) = (&spec.tools[0], &spec.tools[0].input[0]);
        assert_eq!([&tool.description, &word.description], [text, text]);
        assert_eq!(word.default, Some(text.into()));
        assert!(!(finished.stdout + &finished.stderr).contains('\u{1b}'));
    }
}

#[test]
fn a_stateless_server_is_listed_page_by_page() {
    let refusal = json!({"code": -32601, "message": "No handshake here."});
    let info = json!({"_meta": {"io.modelcontextprotocol/serverInfo": {"name": "new"}}});
    let project = stand_in(&[refusal, info, page("first", Some("more")), page("second", None)]);
    assert_contains(
        &project.succeeds("import -- bash server").stdout,
        &["name: new", "first:", "second:"],
    );
    assert_contains(
        project.read("heard").lines().last().unwrap(),
        &[r#""cursor":"more""#, "2026-07-28"],
    );
}

#[test]
fn every_cursor_is_followed_once() {
    let refusal = json!({"code": -32602, "message": "Bad cursor."});
    for (pages, tools) in [
        (vec![page("a", Some("")), page("b", None)], &["a", "b"][..]),
        (vec![page("a", Some("")), page("a", Some(""))], &["a"]),
        (vec![page("a", Some("")), refusal], &["a"]),
        (vec![page("a", Some("x")), page("b", Some("y")), page("c", Some("x"))], &["a", "b", "c"]),
    ] {
        let finished =
            stand_in(&[vec![greeting()], pages].concat()).succeeds("import -- bash server");
        let spec = specsmith_spec::parse("imported", &finished.stdout).unwrap();
        assert_eq!(spec.tools.iter().map(|tool| &tool.name).collect::<Vec<_>>(), tools);
        assert!(!finished.stderr.contains("note:"), "{}", finished.stderr);
    }
}

#[test]
fn each_failure_has_a_clear_message() {
    stand_in(&[greeting(), json!({"tools": []})]).fails("import -- bash server", &["no tools"]);
    let project = stand_in(&[greeting(), json!({"code": -32603, "message": "Broken."})]);
    project.fails("import -- bash server", &["refused tools/list: Broken."]);
    project.fails("import -- ./absent", &["cannot start ./absent"]);
    project.write("crash", "echo 'Set SHOP_KEY.' >&2");
    project.fails("import -- bash crash", &["ended before it answered", "Set SHOP_KEY."]);
    project.fails("import -- head -c 17000000 /dev/zero", &["more than 16 MiB"]);
    project.fails("import --url shop", &["not a URL"]);
    for usage in ["import", "import --timeout 5 -- true", "import --header a:b -- true"] {
        assert_eq!(project.run_in(".", usage).code, Some(2), "{usage}");
    }
}

#[test]
fn a_silent_server_times_out() {
    Project::new().fails("import --timeout 50ms -- sleep 600", &["did not answer in time"]);
}

#[test]
fn a_server_that_ignores_sigterm_is_killed_with_its_children() {
    let project = stand_in(&[greeting(), page("a", None)]);
    project.write("stubborn", "trap '' TERM; exec 3>held; sleep 600 & bash server; wait");
    let fifo = project.0.path().join("held");
    assert_eq!(specsmith_testing::run(project.0.command("mkfifo").arg(&fifo)).code, Some(0));
    // Reading a FIFO ends once no process has it open for writing.
    let reader = std::thread::spawn(|| std::fs::read(fifo).unwrap());
    project.succeeds("import -- bash stubborn");
    wait_until("the child has ended", || reader.is_finished());
}
