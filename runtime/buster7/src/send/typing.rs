//! Input that is typed: all that goes to a program, and keys at a shell's prompt.

use std::time::{Duration, Instant};

use specsmith_mcp::{Context, Result};
use specsmith_terminal::{Input, State};

use super::exchange::Exchange;
use super::keystrokes::Keystrokes;
use super::view::View;
use crate::Session;
use crate::api::ErrorCode;
use crate::probe::{InputTarget, QUIET_PERIOD, has_coding_agent};
use crate::watcher::Watcher;

/// How long a shell may take to act on a line before it counts as having ignored it.
const READING_DELAY: Duration = Duration::from_secs(3);
/// zsh turns bracketed paste on just after it draws its prompt.
const PASTE_MODE_DELAY: Duration = Duration::from_millis(500);
/// A program has this long to come back for the next line, however short the call's timeout.
const MIN_WAIT: Duration = Duration::from_secs(5);
const POLL_INTERVAL: Duration = Duration::from_millis(1);

/// Types at the prompt of a shell with hooks, and waits to see whether that enters a line.
pub async fn at_prompt(
    session: &Session,
    turn: &mut Input<'_>,
    keystrokes: &Keystrokes,
    context: &Context,
) -> Result<Exchange> {
    let terminal = session.terminal();
    let mut watcher = Watcher::new(terminal, context, Instant::now() + 2 * READING_DELAY);
    if keystrokes.is_pasted {
        watcher.until(Instant::now() + PASTE_MODE_DELAY, |state| state.bracketed_paste).await;
    }
    let mut exchange = Exchange::typed(terminal, keystrokes, None, None);
    keystrokes.write(turn, &keystrokes.text, None).await.map_err(|error| session.refusal(error))?;

    let wait_limit = if keystrokes.ends_a_line() { READING_DELAY } else { QUIET_PERIOD };
    let has_begun = |state: &State| !exchange.is_current(state);
    let state = watcher.until(Instant::now() + wait_limit, has_begun).await;
    if has_begun(&state) {
        return Ok(Exchange::observed(&state));
    }
    exchange.is_unentered = true;
    Ok(exchange)
}

/// Types into `program` or, without one, at a prompt that has no hooks. Of several lines that the
/// shell could come to read, it types only the first, and leaves the others to [`finish`].
pub async fn into_program(
    session: &Session,
    turn: &mut Input<'_>,
    keystrokes: &Keystrokes,
    program: Option<String>,
) -> Result<Exchange> {
    let (terminal, state) = (session.terminal(), session.terminal().state());
    let previous = session.senders.latest.lock().clone();
    let previous = previous.filter(|previous| program.is_some() && previous.is_current(&state));
    let unseen = previous.and_then(|previous| View::first_unseen_line(terminal, &previous));
    let mut exchange = Exchange::typed(terminal, keystrokes, program, unseen);
    let is_one_piece = keystrokes.is_pasted && state.bracketed_paste || state.full_screen;
    let may_reach_shell = exchange.typed_into.is_some() && exchange.command.is_some();
    let first = keystrokes.text.split_inclusive('\n').next().filter(|line| line.ends_with('\n'));
    let written = match first.filter(|_| may_reach_shell && !is_one_piece) {
        Some(line) => {
            exchange.typed_bytes = Some(line.len());
            turn.check_lines(&keystrokes.text).map_err(|error| session.refusal(error))?;
            keystrokes.write_text(turn, line).await
        }
        None => keystrokes.write(turn, &keystrokes.text, before_enter(session)).await,
    };
    written.map_err(|error| session.refusal(error))?;
    exchange.sent_at = Instant::now();
    Ok(exchange)
}

/// Types each remaining line once the program has read the last and is reading again. A line that
/// it left unread would otherwise be run by the shell.
pub async fn finish(
    session: &Session,
    keystrokes: &Keystrokes,
    exchange: &Exchange,
    context: &Context,
    deadline: Instant,
) -> Result<()> {
    let Some(mut typed) = exchange.typed_bytes else { return Ok(()) };
    let terminal = session.terminal();
    let wait_limit = deadline.max(Instant::now() + MIN_WAIT);
    loop {
        let mut turn = terminal.input().await;
        let (state, rest) = (terminal.state(), &keystrokes.text[typed..]);
        let has_ended = exchange.ending().is_some() || state.exit.is_some();
        if has_ended && rest.is_empty() {
            return Ok(());
        }
        let is_late = context.is_cancelled() || Instant::now() >= wait_limit;
        if has_ended || is_late || session.give_way(&turn).is_err() {
            return Err(ErrorCode::InputRefused.error(format!(
                "In session {}, the program stopped reading after {} of {} lines, and the rest was \
                 not sent. Look at its screen before sending more.",
                session.name(),
                keystrokes.text[..typed].lines().count(),
                keystrokes.text.lines().count()
            )));
        }
        if terminal.has_unread_input()
            || !matches!(session.probe().input_target(&state), InputTarget::Reader(_))
        {
            drop(turn);
            tokio::time::sleep(POLL_INTERVAL).await;
            continue;
        }
        let Some(length) = rest.find('\n').map(|end| end + 1) else {
            let written = keystrokes.write(&mut turn, rest, before_enter(session)).await;
            return written.map_err(|error| session.refusal(error));
        };
        let written = keystrokes.write_text(&mut turn, &rest[..length]).await;
        written.map_err(|error| session.refusal(error))?;
        typed += length;
    }
}

/// Some programs take an Enter that comes soon after the text for a part of a paste. One that reads
/// whole lines cannot tell when it came.
fn before_enter(session: &Session) -> Option<Duration> {
    let terminal = session.terminal();
    let milliseconds = if has_coding_agent(terminal) { 400 } else { 120 };
    let reads_lines = terminal.tty_mode().is_some_and(|mode| mode.canonical);
    (!reads_lines).then_some(Duration::from_millis(milliseconds))
}
