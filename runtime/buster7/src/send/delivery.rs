//! Decides where an input may go, and waits until it can.
//!
//! Text goes to a shell at its prompt, or to the program that was reading when the call came.
//! Otherwise it waits for the prompt. Keys alone go to a running program at once, because C-c must
//! reach it while it is busy. Between two prompts they wait too, unless they interrupt.

use std::pin::pin;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::FutureExt;
use futures_util::future::maybe_done;
use specsmith_mcp::{Context, Error, Result};
use specsmith_terminal::{
    self as terminal, Foreground, Input, Position, Reading, ShellPhase, State,
};

use super::exchange::Exchange;
use super::keystrokes::Keystrokes;
use super::{submit, typing};
use crate::api::ErrorCode;
use crate::person::Hold;
use crate::probe::{self, InputTarget};
use crate::shell::{self, Kind};
use crate::watcher::Watcher;
use crate::{Session, budget};

/// A program can start to read, and a person can pause, without changing the screen, so both are
/// polled.
const POLL_INTERVAL: Duration = Duration::from_millis(100);
const FAST_POLL_INTERVAL: Duration = Duration::from_millis(5);
/// A program prints its question a moment before it reads the answer. If it is using the CPU, we
/// wait this long for it to start reading. A shell gets the same time to draw its prompt, whatever
/// the timeout.
const GRACE: Duration = Duration::from_secs(2);
/// The same wait, for a program that is blocked on something other than the terminal.
const SHORT_GRACE: Duration = Duration::from_millis(100);

/// The state of one input while it waits to be sent.
struct Delivery<'a> {
    session: &'a Session,
    keystrokes: &'a Keystrokes,
    context: &'a Context,
    deadline: Instant,
    arrived_at: Instant,
    /// The state of the session when the call arrived, which is all that the sender could have
    /// known.
    on_arrival: Arrival,
    /// The input may still go to the program that was running on arrival.
    may_type: bool,
    was_held: bool,
    attempts: u64,
}

struct Arrival {
    command: Option<u64>,
    cursor: Position,
    is_agent: bool,
}

enum Attempt {
    Sent(Arc<Exchange>),
    Held(Hold),
    NotYet,
}

pub async fn deliver(
    session: &Session,
    keystrokes: &Keystrokes,
    context: &Context,
    deadline: Instant,
) -> Result<Arc<Exchange>> {
    let terminal = session.terminal();
    let (arrived_at, state) = (Instant::now(), terminal.state());
    let on_arrival =
        Arrival { command: running(&state), cursor: state.cursor, is_agent: state.agent.is_some() };
    let mut delivery = Delivery {
        session,
        keystrokes,
        context,
        deadline,
        arrived_at,
        on_arrival,
        may_type: true,
        was_held: false,
        attempts: 0,
    };
    let mut watcher = Watcher::new(terminal, context, deadline.max(arrived_at + GRACE));
    let mut place_in_queue = pin!(maybe_done(session.senders.queue.lock()));
    let mut waiting = None;
    loop {
        let is_first = (&mut place_in_queue).now_or_never().is_some();
        let mut turn = terminal.input().await;
        if context.is_cancelled() {
            return Err(cancelled(session, context));
        }
        let hold = match delivery.attempt(&mut turn, is_first).await? {
            Attempt::Sent(exchange) => {
                *session.senders.latest.lock() = Some(Arc::clone(&exchange));
                session.save_note();
                drop(turn);
                typing::finish(session, keystrokes, &exchange, context, deadline).await?;
                return Ok(exchange);
            }
            Attempt::Held(hold) => Some(hold),
            Attempt::NotYet => None,
        };
        drop(turn);
        waiting = hold.map(|_| waiting.take().unwrap_or_else(|| session.wait_for_person()));

        let is_due = delivery.is_about_to_listen();
        let poll_at = Instant::now() + if is_due { FAST_POLL_INTERVAL } else { POLL_INTERVAL };
        let has_time = (is_due || Instant::now() < deadline)
            && tokio::select! {
                () = &mut place_in_queue, if !is_first => true,
                has_time = watcher.next(Some(poll_at)) => has_time,
            };
        if !has_time && context.is_cancelled() {
            return Err(cancelled(session, context));
        } else if !has_time {
            return Err(hold.map_or_else(|| delivery.busy(), |hold| session.held(hold)));
        }
    }
}

impl Delivery<'_> {
    async fn attempt(&mut self, turn: &mut Input<'_>, is_first: bool) -> Result<Attempt> {
        let (session, keystrokes) = (self.session, self.keystrokes);
        let terminal = session.terminal();
        self.attempts += 1;
        if let Err(hold) = session.give_way(turn) {
            self.was_held = true;
            return Ok(Attempt::Held(hold));
        }
        let state = terminal.state();
        if state.exit.is_some() {
            return Err(session.refusal(terminal::Error::Exited));
        }
        let is_same_program = running(&state) == self.on_arrival.command;
        let is_urgent = !keystrokes.has_text() && (is_same_program || !self.was_held);
        // Input that was meant for a coding agent must not go to the shell after the agent exits.
        if self.was_held && self.on_arrival.is_agent && !is_same_program {
            return Err(ErrorCode::InputRefused.error(format!(
                "The coding agent in session {} ended while a person had it, so nothing was sent. \
                 Look at read_screen before sending again.",
                session.name()
            )));
        }

        let probe = session.probe();
        let program = match probe.input_target(&state) {
            InputTarget::Prompt(_) | InputTarget::NewShell(..) | InputTarget::PlainPrompt
                if !is_first && !is_urgent =>
            {
                return Ok(Attempt::NotYet);
            }
            InputTarget::Prompt(shell) => {
                let sent = match keystrokes.command() {
                    Some(text) => {
                        submit::run(session, turn, shell, text, self.context, self.deadline).await?
                    }
                    None => Some(typing::at_prompt(session, turn, keystrokes, self.context).await?),
                };
                return Ok(sent.map_or(Attempt::NotYet, |sent| Attempt::Sent(sent.into())));
            }
            InputTarget::NewShell(shell, kind) if keystrokes.has_text() => {
                submit::offer_hooks(session, turn, shell, kind, self.context).await?;
                return Ok(Attempt::NotYet);
            }
            InputTarget::NewShell(..) | InputTarget::PlainPrompt => None,
            // The next prompt would read these keys, and the reply would not follow what they run.
            InputTarget::Busy(_) | InputTarget::Unknown(_)
                if is_urgent && self.is_between_prompts(&state) && !keystrokes.interrupts() =>
            {
                return Ok(Attempt::NotYet);
            }
            _ if is_urgent || !self.was_held && self.has_no_prompt(&state) => session.foreground(),
            InputTarget::Reader(program) if self.was_meant_for_reader(&state) => Some(program.name),
            InputTarget::Unknown(program)
                if keystrokes.is_raw && self.was_meant_for_reader(&state) =>
            {
                Some(program.name)
            }
            target => {
                let is_computing = matches!(target, InputTarget::Busy(Reading::Busy));
                self.may_type &= is_computing || self.arrived_at.elapsed() < SHORT_GRACE;
                return Ok(Attempt::NotYet);
            }
        };
        Ok(Attempt::Sent(typing::into_program(session, turn, keystrokes, program).await?.into()))
    }

    /// A session that runs one command has no prompt to wait for, unless that command is a shell.
    fn has_no_prompt(&self, state: &State) -> bool {
        let probe = self.session.probe();
        let is_shell = |program: Foreground| {
            Kind::of(&program.name).is_some() && shell::is_interactive(&program)
        };
        !probe.is_shell
            && state.shell == ShellPhase::Unknown
            && !probe.terminal.foreground().is_some_and(is_shell)
    }

    /// A shell is running its start-up files or its prompt hooks, and no command.
    fn is_between_prompts(&self, state: &State) -> bool {
        match state.shell {
            ShellPhase::Finished | ShellPhase::Prompting => true,
            ShellPhase::Unknown | ShellPhase::Taken => self.session.probe().link.kind.is_some(),
            ShellPhase::Ready | ShellPhase::Running => false,
        }
    }

    /// Whether the sender could have known that this program was reading.
    fn was_meant_for_reader(&self, state: &State) -> bool {
        if running(state) != self.on_arrival.command {
            return false;
        }
        if self.on_arrival.is_agent {
            return true;
        }
        // A question from the shell's start-up files can only be answered with keys, so that a
        // command is never taken for the answer.
        if self.is_between_prompts(state) && !self.keystrokes.is_raw {
            return false;
        }
        let shows_nothing_new = || {
            let latest = self.session.senders.latest.lock().clone();
            let prompt = probe::text_before(self.session.terminal(), state.cursor);
            state.cursor == self.on_arrival.cursor
                || latest.is_some_and(|latest| latest.was_typed_at(&prompt, state))
        };
        let is_in_grace = self.may_type && self.arrived_at.elapsed() < GRACE;
        !self.was_held && (self.attempts == 1 || is_in_grace && shows_nothing_new())
    }

    /// The shell is between two prompts, or the program may be about to read.
    fn is_about_to_listen(&self) -> bool {
        let is_running = self.session.terminal().state().shell == ShellPhase::Running;
        !self.was_held && self.arrived_at.elapsed() < GRACE && (self.may_type || !is_running)
    }

    fn busy(&self) -> Error {
        let (session, state) = (self.session, self.session.terminal().state());
        let program = session.foreground().unwrap_or_else(|| "A program".into());
        let question = probe::text_before(session.terminal(), state.cursor);
        let question = budget::abridged(question.trim(), 200);
        let is_reading = matches!(session.probe().input_target(&state), InputTarget::Reader(_));
        let advice = match (is_reading, state.shell) {
            (true, ShellPhase::Running) => format!(
                "{program} began to read after this call came. read_screen shows what it wants; \
                 send again if the text is for it."
            ),
            (true, _) => format!(
                "The shell's start-up files or hooks are waiting in {program}, at {question:?}. \
                 Answer with keys, such as [\"n\"], or with text and keys=[\"Enter\"]."
            ),
            (false, ShellPhase::Running) => format!(
                "{program} is still running. Wait for it with wait=done and no text, interrupt it \
                 with keys=[\"C-c\"], or use another session."
            ),
            (false, _) => "Try again with a longer timeout, or look at read_screen.".into(),
        };
        ErrorCode::SessionBusy.error(format!(
            "Session {} did not come to its prompt in time, so nothing was sent. {advice}",
            session.name()
        ))
    }
}

fn cancelled(session: &Session, context: &Context) -> Error {
    if session.senders.is_cut_by_restart(context) {
        ErrorCode::Restarted.error("The daemon restarted before any input was sent. Send it again.")
    } else {
        Error::new("The call was cancelled before any input was sent.")
    }
}

/// The number of the command that has not ended.
fn running(state: &State) -> Option<u64> {
    state.command.as_ref().filter(|command| command.ending().is_none()).map(|open| open.number)
}
