//! The status that a coding agent reports through OSC 7501. A report with an `id` is about one of its
//! tasks, such as a background command, and leaves its own state as it was.

use base64::Engine;
use base64::prelude::BASE64_STANDARD_NO_PAD;

use serde::{Deserialize, Serialize};

use crate::{AgentReport, AgentState};

const MAX_TASKS: usize = 64;
/// Claude Code goes on reporting `working` after its turn, with a message such as "1 shell still
/// running".
const BACKGROUND_ONLY: &str = "still running";

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Reports {
    count: u64,
    /// The id and title of each task that is under way.
    tasks: Vec<(String, String)>,
}

impl Reports {
    /// Applies a report such as `state=blocked:app=codex:kind=permission:msg=BASE64` to `agent`.
    pub fn apply(&mut self, report: &str, agent: &mut Option<AgentReport>) {
        let field = |name: &str| {
            report.split(':').find_map(|field| field.strip_prefix(name)?.strip_prefix('='))
        };
        let text = |name: &str| {
            let bytes = BASE64_STANDARD_NO_PAD.decode(field(name)?.trim_end_matches('=')).ok()?;
            Some(String::from_utf8_lossy(&bytes).into_owned())
        };
        let Some(named) = field("state") else { return };
        if agent.is_none() {
            self.tasks.clear();
        }
        if let Some(id) = field("id").filter(|id| !id.is_empty()) {
            self.tasks.retain(|(known, _)| known != id);
            if matches!(named, "working" | "blocked") && self.tasks.len() < MAX_TASKS {
                self.tasks.push((id.to_owned(), text("title").unwrap_or_else(|| id.to_owned())));
            }
            if let Some(agent) = agent {
                agent.background = self.titles();
            }
            return;
        }
        let message = text("msg");
        let left_running =
            message.clone().filter(|text| named == "working" && text.ends_with(BACKGROUND_ONLY));
        let state = match named {
            "idle" => AgentState::Idle,
            "working" if left_running.is_none() => AgentState::Working,
            "blocked" => AgentState::Blocked,
            "working" | "done" | "error" => AgentState::Done,
            // An earlier state no longer holds, whatever the new one is.
            _ => return *agent = None,
        };
        self.count += 1;
        *agent = Some(AgentReport {
            number: self.count,
            state,
            app: field("app").map(str::to_owned),
            kind: field("kind").map(str::to_owned),
            message,
            has_failed: named == "error",
            background: self.titles().or(left_running),
        });
    }

    fn titles(&self) -> Option<String> {
        let ((_, first), others) = self.tasks.split_first()?;
        Some(match others.len() {
            0 => first.clone(),
            more => format!("{first}, and {more} more"),
        })
    }
}

#[test]
fn a_turn_ends_while_a_task_goes_on() {
    let (mut reports, mut agent) = (Reports::default(), None);
    let mut after = |report: &str| {
        reports.apply(report, &mut agent);
        agent.clone().map(|agent| (agent.state, agent.has_failed, agent.background))
    };
    let (working, done, task) = (AgentState::Working, AgentState::Done, Some("sleep 9".into()));
    assert_eq!(after("state=working"), Some((working, false, None)));
    assert_eq!(
        after("state=working:id=b2:title=c2xlZXAgOQ=="),
        Some((working, false, task.clone()))
    );
    assert_eq!(after("state=working:msg=MSBzaGVsbCBzdGlsbCBydW5uaW5n"), Some((done, false, task)));
    assert_eq!(after("state=clear:id=b2"), Some((done, false, None)));
    assert_eq!(after("state=error"), Some((done, true, None)));
    assert_eq!(after("state=clear"), None);
}
