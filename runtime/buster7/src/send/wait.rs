//! Decides when a call has waited enough, and with what status.

use std::time::{Duration, Instant};

use specsmith_mcp::{Context, Result};
use specsmith_terminal::{AgentState, ShellPhase, State};

use super::exchange::Exchange;
use super::until::Until;
use crate::api::{InputStatus, SendInputInput, Wait};
use crate::watcher::{self, Watcher};
use crate::{Session, pattern};

/// The pause in output that settles a wait, unless the caller gives another.
pub const QUIET: Duration = Duration::from_millis(300);
/// How long output that reaches no new line holds a wait.
pub const SPINNER: Duration = Duration::from_secs(3);
/// How long a prompt stands before it is clear that the shell found no input left to read.
const LEFTOVER_DELAY: Duration = Duration::from_millis(100);
const BETWEEN_PROGRESS: Duration = Duration::from_secs(5);

/// What a call waits for.
pub struct Goal {
    wait: Wait,
    until: Option<Until>,
    quiet: Option<Duration>,
}

enum Verdict {
    Over(InputStatus),
    /// Over at this time, unless the terminal changes first.
    OverAt(Instant, InputStatus),
    /// Undecided until this time or the next change.
    LookAgain(Option<Instant>),
}

impl Goal {
    pub fn new(input: &SendInputInput) -> Result<Self> {
        let until = input.until.as_ref().map(|until| pattern::compile("until", until, false));
        Ok(Self { wait: input.wait, until: until.transpose()?.map(Until::new), quiet: input.quiet })
    }

    /// Gives the status, and the state that it was read from.
    pub async fn wait(
        mut self,
        session: &Session,
        exchange: &Exchange,
        context: &Context,
        deadline: Instant,
    ) -> (InputStatus, State) {
        let terminal = session.terminal();
        let mut watcher = Watcher::new(terminal, context, deadline);
        let started = Instant::now();
        let mut pace =
            Pace { started, line: 0, line_reached: started, report: 0, reported: started };
        let mut next_progress = started + BETWEEN_PROGRESS;
        loop {
            let state = terminal.state();
            let now = Instant::now();
            pace.note(&state, now);
            let alarm = match self.judge(session, exchange, &state, &pace) {
                Verdict::Over(status) => return (status, state),
                Verdict::OverAt(time, status) if time <= now => return (status, state),
                Verdict::OverAt(time, _) => Some(time),
                Verdict::LookAgain(time) => time,
            };
            if now >= next_progress {
                context.progress(
                    (now - started).as_secs_f64().round(),
                    None,
                    "The command is running.",
                );
                next_progress = now + BETWEEN_PROGRESS;
            }
            if !watcher
                .next(Some(alarm.map_or(next_progress, |time| time.min(next_progress))))
                .await
            {
                return (unfinished_status(session, exchange, &state), state);
            }
        }
    }

    fn judge(
        &mut self,
        session: &Session,
        exchange: &Exchange,
        state: &State,
        pace: &Pace,
    ) -> Verdict {
        if self
            .until
            .as_mut()
            .is_some_and(|until| until.is_met(session.terminal(), exchange, state))
        {
            return Verdict::Over(InputStatus::Matched);
        }
        if state.exit.is_some() {
            return Verdict::Over(InputStatus::Exited);
        }
        if self.wait == Wait::None && self.until.is_none() {
            return Verdict::Over(unfinished_status(session, exchange, state));
        }
        if exchange.finish(state).is_some() {
            if !exchange.may_run_more() {
                return Verdict::Over(InputStatus::Done);
            }
            let delay = if state.shell == ShellPhase::Ready { LEFTOVER_DELAY } else { SPINNER };
            return Verdict::OverAt(
                state.last_output.unwrap_or(pace.started) + delay,
                InputStatus::Done,
            );
        }
        if exchange.is_incomplete(state) && !exchange.may_run_more() {
            return Verdict::Over(InputStatus::Waiting);
        }
        if let Some(limit) = exchange.unread_until(state) {
            return Verdict::LookAgain(Some(limit));
        }

        let settled = pace.settles_at(state, self.quiet);
        // An agent reports a state before it has drawn what goes with it.
        let drawn = pace.reported + QUIET;
        match exchange.new_report(state).map(|report| report.state) {
            Some(AgentState::Blocked) => return Verdict::OverAt(drawn, InputStatus::Waiting),
            Some(AgentState::Done | AgentState::Idle) if self.until.is_none() => {
                return Verdict::OverAt(drawn, InputStatus::Done);
            }
            _ => {}
        }
        let judged_at = Instant::now();
        if judged_at < settled {
            return Verdict::LookAgain(Some(settled));
        }
        let is_settling = self.wait == Wait::Settle && self.until.is_none();
        match unfinished_status(session, exchange, state) {
            InputStatus::Running
                if session.is_unmarked_shell_in_front() && self.until.is_none() =>
            {
                Verdict::Over(InputStatus::Done)
            }
            InputStatus::Running if !is_settling => {
                let paused = state.last_output.map(|last| last + QUIET);
                Verdict::LookAgain(paused.filter(|time| *time > judged_at))
            }
            status => Verdict::Over(status),
        }
    }
}

/// The status of a wait that ends for a reason of its own.
fn unfinished_status(session: &Session, exchange: &Exchange, state: &State) -> InputStatus {
    if exchange.finish(state).is_some() {
        return InputStatus::Done;
    }
    let needs_input = exchange.is_incomplete(state)
        || exchange.is_unentered(state)
        || state.agent.as_ref().is_some_and(|report| report.state == AgentState::Blocked)
        || session.asks_for_password(state);
    if needs_input { InputStatus::Waiting } else { InputStatus::Running }
}

/// How output has flowed during a wait.
struct Pace {
    started: Instant,
    /// The furthest line that the cursor has been on, and when it got there.
    line: u64,
    line_reached: Instant,
    /// The number of a coding agent's last report, and when it came.
    report: u64,
    reported: Instant,
}

impl Pace {
    fn note(&mut self, state: &State, now: Instant) {
        if state.cursor.line > self.line {
            (self.line, self.line_reached) = (state.cursor.line, now);
        }
        if let Some(report) = state.agent.as_ref().filter(|report| report.number != self.report) {
            (self.report, self.reported) = (report.number, now);
        }
    }

    fn settles_at(&self, state: &State, quiet: Option<Duration>) -> Instant {
        let last_output = state.last_output.map_or(self.started, |last| last.max(self.started));
        match quiet {
            Some(quiet) => watcher::after(last_output, quiet),
            None => (last_output + QUIET).min(self.line_reached + SPINNER),
        }
    }
}
