//! Decides when a call has waited enough, and with what status.

use std::time::{Duration, Instant};

use specsmith_mcp::{Context, Result};
use specsmith_terminal::{AgentState, Ending, ShellPhase, State};

use super::exchange::Exchange;
use super::until::Until;
use super::view::View;
use crate::api::{InputStatus, SendInputInput, Wait};
use crate::probe::QUIET_PERIOD;
use crate::watcher::{self, Watcher};
use crate::{Session, pattern};

/// How long a wait lasts while output, such as a spinner, never reaches a new line.
pub const MAX_SPINNER_TIME: Duration = Duration::from_secs(3);
const PROGRESS_INTERVAL: Duration = Duration::from_secs(5);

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
    CheckAgain(Option<Instant>),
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
        view: &View<'_>,
        context: &Context,
        deadline: Instant,
    ) -> (InputStatus, State) {
        let terminal = session.terminal();
        let mut watcher = Watcher::new(terminal, context, deadline);
        let started = Instant::now();
        let mut progress =
            Progress { started, line: 0, line_reached: started, report: 0, reported: started };
        let mut next_progress = started + PROGRESS_INTERVAL;
        loop {
            let state = terminal.state();
            let now = Instant::now();
            progress.note(&state, now);
            let wake_at = match self.check(session, view, &state, &progress) {
                Verdict::Over(status) => return (status, state),
                Verdict::OverAt(time, status) if time <= now => return (status, state),
                Verdict::OverAt(time, _) => Some(time),
                Verdict::CheckAgain(time) => time,
            };
            if now >= next_progress {
                context.progress(
                    (now - started).as_secs_f64().round(),
                    None,
                    "The command is running.",
                );
                next_progress = now + PROGRESS_INTERVAL;
            }
            if !watcher
                .next(Some(wake_at.map_or(next_progress, |time| time.min(next_progress))))
                .await
            {
                return (unfinished_status(session, view.exchange, &state), state);
            }
        }
    }

    fn check(
        &mut self,
        session: &Session,
        view: &View,
        state: &State,
        progress: &Progress,
    ) -> Verdict {
        let (exchange, ending) = (view.exchange, view.exchange.ending());
        if self.until.as_mut().is_some_and(|until| until.is_met(view, state)) {
            return Verdict::Over(InputStatus::Matched);
        }
        if let Some(ending) = ending {
            return Verdict::Over(status_at(ending));
        }
        if state.exit.is_some() {
            return Verdict::Over(InputStatus::Exited);
        }
        let has_nothing_to_wait_for =
            exchange.command.is_none() && state.shell == ShellPhase::Ready;
        if has_nothing_to_wait_for && !exchange.is_unentered {
            return Verdict::Over(InputStatus::Done);
        }
        if self.wait == Wait::None && self.until.is_none() {
            return Verdict::Over(unfinished_status(session, exchange, state));
        }

        let settled = progress.settles_at(state, self.quiet);
        // An agent reports a state before it has drawn what goes with it.
        let drawn = progress.reported + QUIET_PERIOD;
        match exchange.new_report(state).map(|report| report.state) {
            Some(AgentState::Blocked) => return Verdict::OverAt(drawn, InputStatus::Waiting),
            Some(AgentState::Done | AgentState::Idle) if self.until.is_none() => {
                return Verdict::OverAt(drawn, InputStatus::Done);
            }
            _ => {}
        }
        let now = Instant::now();
        let paused = state.last_output.map_or(progress.started, |last| last.max(progress.started))
            + QUIET_PERIOD;
        if now < settled.min(paused) {
            return Verdict::CheckAgain(Some(settled.min(paused)));
        }
        if self.until.is_none() && session.probe().is_at_unmarked_prompt(state) {
            return Verdict::Over(InputStatus::Done);
        }
        let is_settling = self.wait == Wait::Settle && self.until.is_none();
        match unfinished_status(session, exchange, state) {
            // A program can stop for input without printing anything, so check again regularly.
            InputStatus::Running if !is_settling => Verdict::CheckAgain(Some(now + QUIET_PERIOD)),
            InputStatus::Running if now < settled => {
                Verdict::CheckAgain(Some(settled.min(now + QUIET_PERIOD)))
            }
            status => Verdict::Over(status),
        }
    }
}

pub fn status_at(ending: Ending) -> InputStatus {
    if ending.incomplete { InputStatus::Waiting } else { InputStatus::Done }
}

/// The status of a wait that ends before its command does.
fn unfinished_status(session: &Session, exchange: &Exchange, state: &State) -> InputStatus {
    // Typed input may get no echo, so the silence counts from the input too.
    let last_heard = state.last_output.map_or(exchange.sent_at, |last| last.max(exchange.sent_at));
    let needs_input = exchange.is_unentered
        || state.agent.as_ref().is_some_and(|report| report.state == AgentState::Blocked)
        || session.probe().has_stopped(state, last_heard);
    if needs_input { InputStatus::Waiting } else { InputStatus::Running }
}

/// When the output and a coding agent's reports last advanced during a wait.
struct Progress {
    started: Instant,
    /// The furthest line that the cursor has been on, and when it got there.
    line: u64,
    line_reached: Instant,
    /// The number of a coding agent's last report, and when it came.
    report: u64,
    reported: Instant,
}

impl Progress {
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
            None => (last_output + QUIET_PERIOD).min(self.line_reached + MAX_SPINNER_TIME),
        }
    }
}
