//! Small shell agents, and ways to see what they did.

use std::fs;

use serde_json::Value;
use specsmith_testing::{Client, json, wait_for, wait_until};

use crate::fixture::Project;

/// Appends each line to `got`. In a folder that holds `asks`, it first shows a dialog.
/// The line `work` keeps it working until its folder holds `done`.
pub const READER: &str = r#"
report() { printf '\033]7501;state=%s\033\\' "$1"; }
if [ -e asks ]; then report blocked:kind=permission; read -r answer; rm asks; fi
echo "$INITECH_AGENT is ready"
report idle
while read -r line; do
    report working
    printf '%s\n' "$line" >> got
    case $line in
        work) until [ -e done ]; do sleep 0.05; done ;;
        ask) report blocked:kind=permission; read -r answer ;;
        quit) exit 3 ;;
        *) echo "got $line" ;;
    esac
    report idle
done
"#;

/// A project whose agents, added ones too, all run `script`, except that `ghost` cannot start.
pub fn project(roles: &[&str], script: &str) -> Project {
    let mut yaml = format!("project: test\nroles: {}\n", json!(roles));
    yaml += &format!("claude_command: {}\n", json!(["sh", "-c", script]));
    if roles.contains(&"ghost") {
        yaml += "role_overrides: {ghost: {command: [no-such-program]}}\n";
    }
    Project::new(&yaml)
}

/// Makes a [`READER`] show a dialog when it next starts.
pub fn show_dialog_at_start(project: &Project, agent: &str) {
    project.home.write(format!("project/{agent}/asks"), "");
}

pub fn status(client: &Client, agent: &str) -> Value {
    let all = client.call("initech_status", json!({})).ok().json();
    all.as_array().unwrap().iter().find(|each| each["name"] == agent).expect(agent).clone()
}

pub fn await_activity(client: &Client, agent: &str, activity: &str) {
    wait_until(&format!("{agent} is {activity}"), || status(client, agent)["activity"] == activity);
}

pub fn await_text(client: &Client, agent: &str, text: &str) {
    let peek = || client.call("initech_peek", json!({"agent": agent})).ok();
    wait_until(&format!("{agent} shows {text}"), || peek().text().contains(text));
}

pub fn send(client: &Client, agent: &str, message: &str) -> String {
    client.call("initech_send", json!({"agent": agent, "message": message})).ok().text().into()
}

pub fn answer_dialog(client: &Client, agent: &str) {
    client.call("initech_send", json!({"agent": agent, "message": "", "keys": ["enter"]})).ok();
}

/// The lines of a file in the project, once it has `count` or more.
pub fn await_lines(project: &Project, file: &str, count: usize) -> Vec<String> {
    wait_for(&format!("{count} lines in {file}"), || {
        let text = fs::read_to_string(project.path().join(file)).ok()?;
        (text.matches('\n').count() >= count).then(|| text.lines().map(str::to_owned).collect())
    })
}
