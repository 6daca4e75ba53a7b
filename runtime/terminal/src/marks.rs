//! The status that programs report: shells through OSC 133, coding agents through OSC 7501.

use serde::{Deserialize, Serialize};

use crate::reports::Reports;
use crate::{AgentReport, Command, Ending, Position, ShellPhase};

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Marks {
    nonce: Option<String>,
    reports: Reports,
    pub shell: ShellPhase,
    pub prompts: u64,
    pub command: Option<Command>,
    pub input_start: Position,
    pub continuing: bool,
    pub agent: Option<AgentReport>,
}

impl Marks {
    pub fn new(nonce: Option<String>) -> Self {
        Self { nonce, ..Self::default() }
    }

    pub fn is_ours(&self, mark: &str) -> bool {
        let nonce = mark.split(';').find_map(|field| field.strip_prefix("nonce="));
        self.nonce.is_none() || nonce == self.nonce.as_deref()
    }

    /// Takes a mark such as `D;0;nonce=N`, seen with the cursor `at`.
    pub fn shell_mark(&mut self, mark: &str, at: Position) {
        use ShellPhase::*;
        let mut fields = mark.split(';');
        let (kind, detail) = (fields.next(), fields.next().unwrap_or_default());
        match (kind, self.shell) {
            // A line editor may draw its prompt once more as it hands a line over.
            (Some("A" | "B"), Taken) if detail != "k=s" => {}
            (Some("A"), phase) => {
                self.continuing = detail == "k=s";
                if self.continuing && phase == Ready && at.line > self.input_start.line {
                    self.begin_command(None, at);
                }
                self.end_command(None, at, self.continuing);
                self.shell = Prompting;
            }
            (Some("B"), Ready) | (Some("C"), Running) | (Some("D"), Finished | Unknown) => {}
            (Some("B"), _) => {
                self.end_command(None, at, false);
                self.prompts += 1;
                self.input_start = at;
                self.shell = Ready;
            }
            (Some("T"), _) => {
                self.end_command(None, at, false);
                self.begin_command(detail.parse().ok(), below(at));
                self.shell = Taken;
            }
            (Some("C"), phase) => {
                match self.command.as_mut().filter(|_| phase == Taken) {
                    Some(taken) => taken.start = at,
                    None => self.begin_command(None, at),
                }
                self.shell = Running;
            }
            (Some("D"), phase) => {
                // An empty line or a syntax error that was typed has had no mark of its own.
                if !matches!(phase, Taken | Running) {
                    self.begin_command(None, below(self.input_start));
                }
                self.end_command(detail.parse().ok(), at, false);
                self.shell = Finished;
            }
            _ => {}
        }
    }

    /// The first line of the running command's output.
    pub fn output_line(&self) -> Option<u64> {
        let command = self.command.as_ref().filter(|_| self.shell == ShellPhase::Running);
        command.map(|command| command.start.line)
    }

    fn begin_command(&mut self, ticket: Option<u64>, start: Position) {
        let number = self.command.as_ref().map_or(1, |command| command.number + 1);
        self.command = Some(Command { number, ticket, start, ending: Default::default() });
    }

    fn end_command(&mut self, exit_code: Option<i32>, at: Position, incomplete: bool) {
        let Some(Command { start, ending, .. }) = &self.command else { return };
        let ran = self.shell == ShellPhase::Running && !incomplete;
        let end = if incomplete { *start } else { at.max(*start) };
        if ending.set(Ending { start: *start, end, exit_code, ran, incomplete }).is_ok() {
            self.agent = None;
        }
    }

    /// Takes a report such as `state=blocked:app=codex:kind=permission:msg=BASE64`.
    pub fn agent_report(&mut self, report: &str) {
        self.reports.apply(report, &mut self.agent);
    }
}

fn below(at: Position) -> Position {
    Position { line: at.line + 1, column: 0 }
}
