//! A message is submitted once, complete and unmixed with other input, or its sender is told. These
//! tests check the bytes that the agent reads.

mod drafts;
mod failures;
mod states;
mod texts;
mod views;

use std::thread;

use specsmith_testing::{Client, Outcome, Value, json, wait_until};

use crate::fixture::{Project, Running};
use crate::stand_in::StandIn;

const CODING_AGENTS: &[&str] = &["claude-code", "codex", "gemini", "opencode"];
const REPORTING_AGENTS: &[&str] = &["claude-code", "codex"];
const ALL_AGENTS: &[&str] = &["claude-code", "codex", "gemini", "opencode", "generic"];

/// F5, used as a marker because it changes no draft. Once the agent has read it, the agent has also
/// read everything that was written earlier.
const MARK: &str = "\x1b[15~";

/// Runs a test on each type of agent, side by side.
fn for_each(kinds: &[&'static str], test: impl Fn(StandIn) + Sync) {
    thread::scope(|scope| {
        for kind in kinds {
            let named = thread::Builder::new().name((*kind).into());
            named.spawn_scoped(scope, || test(StandIn::new(kind))).unwrap();
        }
    });
}

/// A served project whose one agent, `eng`, is a stand-in.
struct TestFleet {
    client: Client,
    running: Running,
    project: Project,
}

impl TestFleet {
    fn starting(agent: &StandIn, more: &str) -> Self {
        let fleet = Self::serve(Project::new(&agent.yaml(more)));
        agent.wait_for_start(1);
        fleet
    }

    fn idle(agent: &StandIn) -> Self {
        Self::idle_with(agent, "")
    }

    fn idle_with(agent: &StandIn, more: &str) -> Self {
        let fleet = Self::starting(agent, more);
        agent.become_idle();
        fleet.wait_for_screen(&agent.prompt().to_string());
        fleet.wait_for("idle");
        fleet
    }

    fn serve(project: Project) -> Self {
        let running = project.serve();
        Self { client: running.mcp(), running, project }
    }

    fn call(&self, tool: &str) -> Outcome {
        self.client.call(tool, json!({"agent": "eng"})).ok()
    }

    fn send(&self, message: &str) -> Outcome {
        self.client.call("initech_send", json!({"agent": "eng", "message": message}))
    }

    #[track_caller]
    fn assert_delivered(&self, message: &str) {
        let reply = self.send(message).ok();
        assert!(reply.text().starts_with("Delivered"), "{}", reply.text());
    }

    #[track_caller]
    fn assert_queued(&self, message: &str, reason: &str) {
        let reply = self.send(message).ok();
        let text = reply.text();
        assert!(text.starts_with("Queued") && text.contains(reason), "{text}");
    }

    fn press(&self, key: &str) {
        self.client
            .call("initech_send", json!({"agent": "eng", "message": "", "keys": [key]}))
            .ok();
    }

    fn mark(&self) {
        self.press("F5");
    }

    fn status(&self) -> Value {
        self.client.call("initech_status", json!({})).json()[0].take()
    }

    #[track_caller]
    fn wait_for(&self, activity: &str) {
        wait_until(&format!("eng to be {activity}"), || self.status()["activity"] == activity);
    }

    #[track_caller]
    fn wait_for_screen(&self, text: &str) {
        wait_until(&format!("eng to show {text}"), || {
            self.call("initech_peek").text().contains(text)
        });
    }
}
