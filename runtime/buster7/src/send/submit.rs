//! Hands a command to a shell's hooks, and learns from the shell that it was taken.

use std::time::{Duration, Instant};

use specsmith_mcp::{Context, Error, Result};
use specsmith_terminal::{Command, Foreground, Input, Key, State};

use super::exchange::Exchange;
use crate::Session;
use crate::api::ErrorCode;
use crate::shell::{Hooks, Kind, TAKE_KEY};
use crate::watcher::Watcher;

/// A shell at its prompt has this long to take a command, however short the call's timeout.
const MIN_WAIT: Duration = Duration::from_secs(5);
/// The upper bound on that wait, during which nobody else can type.
const MAX_WAIT: Duration = Duration::from_secs(15);
/// An incomplete key sequence or an open history search can swallow our key. After this long we
/// send C-c to cancel it, and press the key again.
const RETRY_INTERVAL: Duration = Duration::from_millis(500);
/// A shell that read the command just before it was withdrawn prints its mark within this time.
const LATE_MARK_WAIT: Duration = Duration::from_millis(500);
const INTERRUPT: &[u8] = b"\x03";
const ERASE_LINE: &[u8] = b"\x05\x15";

/// Runs `text` in `shell`, which is at its prompt. `None` asks for another try at the next one.
pub async fn run(
    session: &Session,
    turn: &mut Input<'_>,
    shell: Foreground,
    text: &str,
    context: &Context,
    deadline: Instant,
) -> Result<Option<Exchange>> {
    if text.contains('\0') {
        return Err(Error::invalid_arguments("A command can hold no NUL character."));
    }
    let probe = session.probe();
    let (terminal, before) = (probe.terminal, probe.terminal.state());
    if terminal.has_unread_input() {
        return Ok(None);
    }
    let now = Instant::now();
    let limit = deadline.clamp(now + MIN_WAIT, now + MAX_WAIT);
    let mut watcher = Watcher::new(terminal, context, limit);
    let was_typed = before.command.as_ref().is_some_and(|command| command.ticket.is_none());
    if before.continuing && was_typed {
        turn.write(INTERRUPT).await.map_err(|error| session.refusal(error))?;
        watcher.until(limit, |state| !state.continuing).await;
        return Ok(None);
    }

    probe.link.note(shell, Hooks::Working);
    let needs_tty_reset = terminal.tty_mode().is_some_and(|mode| !mode.maps_newline);
    let offer = probe.link.offer(text, needs_tty_reset).map_err(|error| {
        ErrorCode::TerminalFailed.error(format!(
            "Nothing was sent, because the command could not be written to the daemon's folder: \
             {error}. Free some space."
        ))
    })?;
    let ticket = Some(offer.ticket);
    let taken = |state: &State| -> Option<Command> {
        state.command.clone().filter(|command| command.ticket == ticket)
    };
    let mut state = before.clone();
    let mut is_listening = true;
    while state.exit.is_none() && watcher.has_time() {
        if is_listening {
            turn.write(TAKE_KEY).await.map_err(|error| session.refusal(error))?;
        }
        state =
            watcher.until(Instant::now() + RETRY_INTERVAL, |state| taken(state).is_some()).await;
        if taken(&state).is_some() {
            break;
        }
        is_listening = probe.is_idle_at_prompt() && taken(&terminal.state()).is_none();
        // C-c would also discard the earlier lines of an unfinished command, so it is not sent at a
        // continuation prompt.
        if is_listening && !before.continuing {
            turn.write(INTERRUPT).await.map_err(|error| session.refusal(error))?;
            let is_fresh = |now: &State| now.prompts > state.prompts;
            state = watcher.until(Instant::now() + RETRY_INTERVAL, is_fresh).await;
        }
    }
    drop(offer);
    if taken(&state).is_none() {
        tokio::time::sleep(LATE_MARK_WAIT).await;
        state = terminal.state();
    }
    match taken(&state) {
        Some(command) => Ok(Some(Exchange::submitted(command, text, &before))),
        None => Err(ErrorCode::SessionBusy.error(format!(
            "The shell in session {} did not take the command, so it was withdrawn and did not \
             run. Look at read_screen, or use another session.",
            session.name()
        ))),
    }
}

/// Types the line that loads the hooks, at the prompt of a shell that has none, and waits for them.
pub async fn offer_hooks(
    session: &Session,
    turn: &mut Input<'_>,
    shell: Foreground,
    kind: Kind,
    context: &Context,
) -> Result<()> {
    let (link, before) = (session.probe().link, session.terminal().state());
    link.note(shell, Hooks::Offered);
    session.save_note();
    let typed = async {
        turn.write(ERASE_LINE).await?;
        turn.paste(&format!(" {}", link.hooks_command(kind))).await?;
        turn.key(Key::ENTER).await
    };
    typed.await.map_err(|error| session.refusal(error))?;
    let limit = Instant::now() + MIN_WAIT;
    let mut watcher = Watcher::new(session.terminal(), context, limit);
    watcher.until(limit, |state| state.prompts > before.prompts).await;
    Ok(())
}
