//! What programs say of themselves: shells through OSC 133, coding agents through OSC 7501.

use crate::reports::Reports;
use crate::{AgentReport, Command, Finish, Position, ShellPhase};

#[derive(Default)]
pub struct Marks {
    nonce: Option<String>,
    reports: Reports,
    pub shell: ShellPhase,
    pub prompts: u64,
    pub command: Option<Command>,
    pub finish: Option<Finish>,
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
        let mut fields = mark.split(';');
        match (fields.next(), self.shell) {
            (Some("A"), _) => {
                self.end_command(None, at);
                self.continuing = fields.any(|field| field == "k=s");
                self.shell = ShellPhase::Prompting;
            }
            (Some("B"), ShellPhase::Ready) | (Some("C"), ShellPhase::Running) => {}
            (Some("B"), _) => {
                self.end_command(None, at);
                self.prompts += 1;
                self.input_start = at;
                self.shell = ShellPhase::Ready;
            }
            (Some("C"), _) => {
                let number = self.command.map_or(1, |command| command.number + 1);
                self.command = Some(Command { number, start: at, end: None, exit_code: None });
                self.shell = ShellPhase::Running;
            }
            (Some("D"), _) => {
                let exit_code = fields.next().and_then(|code| code.parse().ok());
                let number = self.finish.map_or(1, |finish| finish.number + 1);
                self.finish = Some(Finish { number, at, exit_code });
                self.end_command(exit_code, at);
                self.shell = ShellPhase::Finished;
            }
            _ => {}
        }
    }

    fn end_command(&mut self, exit_code: Option<i32>, at: Position) {
        if let Some(command) = self.command.as_mut().filter(|command| command.end.is_none()) {
            command.end = Some(at.max(command.start));
            command.exit_code = exit_code;
            self.agent = None;
        }
    }

    /// Takes a report such as `state=blocked:app=codex:kind=permission:msg=BASE64`.
    pub fn agent_report(&mut self, report: &str) {
        self.reports.apply(report, &mut self.agent);
    }
}
