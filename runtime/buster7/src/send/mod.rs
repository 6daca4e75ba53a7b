//! `send_input`: write to a session, wait, and answer with what the input caused.

mod echo;
mod exchange;
mod keystrokes;
mod output;
mod until;
mod wait;

use std::pin::pin;
use std::sync::Arc;
use std::time::{Duration, Instant};

use specsmith_mcp::{Context, Error, Result};
use specsmith_terminal::{Input, ShellPhase, State};
use tokio::sync::{Mutex, watch};
use tokio::time::{sleep_until, timeout};

use self::exchange::Exchange;
use self::keystrokes::Keystrokes;
use self::output::Output;
use self::wait::Goal;
pub use self::wait::{QUIET, SPINNER};
use crate::Session;
use crate::api::{InputStatus, SendInputInput, SendInputOutput};
use crate::watcher::{self, Watcher};

/// How long a sender of text keeps the next one waiting, so that each gets its own result.
const LONGEST_TURN: Duration = Duration::from_secs(2);
/// How long input is held for a shell that is between two prompts.
const PROMPT_DELAY: Duration = Duration::from_secs(3);
/// zsh turns bracketed paste on just after it draws its prompt.
const PASTE_MODE_DELAY: Duration = Duration::from_millis(500);

/// What the senders of one session share.
#[derive(Default)]
pub struct Senders {
    turn: Mutex<()>,
    latest: watch::Sender<Option<Arc<Exchange>>>,
}

pub async fn send_input(
    session: &Session,
    input: SendInputInput,
    context: &Context,
) -> Result<SendInputOutput> {
    let goal = Goal::new(&input)?;
    let keystrokes = Keystrokes::new(&input)?;
    let deadline = watcher::deadline(context, input.timeout);

    // Keys alone never queue: C-c must reach a command that another call waits on.
    let turn = match &keystrokes {
        Some(keystrokes) if !keystrokes.text.is_empty() => tokio::select! {
            biased;
            turn = session.senders.turn.lock() => Some(turn),
            () = context.cancelled() => None,
            () = sleep_until(deadline.into()) => None,
        },
        _ => None,
    };
    let exchange = match &keystrokes {
        Some(keystrokes) => write(session, keystrokes, context, deadline).await?,
        None => Exchange::current(session.senders.latest.borrow().clone(), session.terminal()),
    };

    let mut waiting = pin!(goal.wait(session, &exchange, context, deadline));
    let early = timeout(LONGEST_TURN, &mut waiting).await;
    let (mut status, mut state) = match early {
        Ok(ending) => ending,
        Err(_) => {
            drop(turn);
            waiting.await
        }
    };

    let mut output = Output::read(session.terminal(), &exchange, &state);
    // If the command ended meanwhile, what was read may hold the next prompt.
    let latest = session.terminal().state();
    if exchange.finish(&state).is_none() && exchange.finish(&latest).is_some() {
        output = Output::read(session.terminal(), &exchange, &latest);
        state = latest;
        if status != InputStatus::Matched {
            status = InputStatus::Done;
        }
    }
    Ok(SendInputOutput {
        session: session.id().to_owned(),
        status,
        exit_code: exchange.exit_code(&state, output.text.is_empty()).map(i64::from),
        first_line: output.lines.as_ref().map(|lines| *lines.start()),
        last_line: output.lines.as_ref().map(|lines| *lines.end()),
        omitted_lines: output.omitted,
        output: output.text,
        foreground: session.foreground(),
    })
}

/// The turn to send, once the shell listens.
async fn take_turn<'a>(
    session: &'a Session,
    keystrokes: &Keystrokes,
    context: &Context,
) -> Input<'a> {
    let terminal = session.terminal();
    let input = terminal.input().await;

    // What is typed before the shell reads is echoed twice, and mistaken for output.
    let limit = Instant::now() + PROMPT_DELAY;
    let mut watcher = Watcher::new(terminal, context, limit);
    let previous = session.senders.latest.borrow().clone();
    let is_listening = |state: &State| {
        !matches!(state.shell, ShellPhase::Finished | ShellPhase::Prompting)
            && previous.as_ref().and_then(|previous| previous.unread_until(state)).is_none()
    };
    watcher.until(limit, is_listening).await;
    if keystrokes.is_pasted {
        let takes_paste = |state: &State| state.shell != ShellPhase::Ready || state.bracketed_paste;
        watcher.until(Instant::now() + PASTE_MODE_DELAY, takes_paste).await;
    }
    input
}

async fn write(
    session: &Session,
    keystrokes: &Keystrokes,
    context: &Context,
    deadline: Instant,
) -> Result<Arc<Exchange>> {
    let terminal = session.terminal();
    let mut watcher = Watcher::new(terminal, context, deadline);
    let mut input = loop {
        let input = take_turn(session, keystrokes, context).await;
        let Err(hold) = session.person.give_way(terminal, &input) else { break input };
        drop(input);
        session.wait_out(hold, &mut watcher).await?;
    };
    if context.is_cancelled() {
        return Err(Error::new("The call was cancelled before any input was sent."));
    }

    let mut exchange = Exchange::begin(terminal, keystrokes);
    // A program that reads whole lines cannot tell when the Enter came.
    let reads_lines = terminal.tty_mode().is_some_and(|mode| mode.canonical);
    let written = keystrokes.write(&mut input, !exchange.at_prompt && !reads_lines).await;
    written.map_err(|error| session.refusal(error))?;
    exchange.sent_at = Instant::now();
    let exchange = Arc::new(exchange);
    session.senders.latest.send_replace(Some(Arc::clone(&exchange)));
    Ok(exchange)
}
