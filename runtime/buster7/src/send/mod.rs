//! `send_input`: write to a session, wait, and answer with what the input caused.

mod delivery;
mod echo;
mod exchange;
mod keystrokes;
mod output;
mod seen;
mod submit;
mod typing;
mod until;
mod view;
mod wait;

use std::sync::Arc;

use parking_lot::Mutex;
use specsmith_mcp::{Context, Result};

use self::exchange::Exchange;
use self::keystrokes::Keystrokes;
use self::output::Output;
use self::view::View;
use self::wait::Goal;
pub use self::wait::SPINNER;
use crate::api::{InputStatus, SendInputInput, SendInputOutput};
use crate::{Session, watcher};

/// What the senders of one session share.
#[derive(Default)]
pub struct Senders {
    /// Texts that wait for the shell's prompt get it in the order of this lock.
    queue: tokio::sync::Mutex<()>,
    latest: Mutex<Option<Arc<Exchange>>>,
}

pub async fn send_input(
    session: &Session,
    input: SendInputInput,
    context: &Context,
) -> Result<SendInputOutput> {
    let terminal = session.terminal();
    let goal = Goal::new(&input)?;
    let keystrokes = Keystrokes::new(&input)?;
    let deadline = watcher::deadline(context, input.timeout);
    let exchange = match &keystrokes {
        Some(keystrokes) => delivery::deliver(session, keystrokes, context, deadline).await?,
        None => current_exchange(session).await,
    };

    let view = View::new(terminal, &exchange, input.from_line);
    let (mut status, mut state) = goal.wait(session, &view, context, deadline).await;
    let mut ending = exchange.ending();
    let mut output = Output::read(&view, &state, input.max_bytes);
    // What was read may hold the next prompt, or the rows of a full screen that came meanwhile.
    if ending.is_none()
        && (exchange.ending().is_some() || terminal.state().full_screen != state.full_screen)
    {
        (state, ending) = (terminal.state(), exchange.ending());
        output = Output::read(&view, &state, input.max_bytes);
    }
    if let (Some(ending), InputStatus::Running | InputStatus::Waiting) = (ending, status) {
        status = wait::status_at(ending);
    }
    if !context.is_cancelled() {
        let is_final =
            ending.is_some() || matches!(status, InputStatus::Done | InputStatus::Exited);
        exchange.note_reply(output.seen, is_final);
    }
    let exit_code = match ending {
        Some(ending) => exchange.exit_code(ending, output.text.is_empty()),
        None => state.exit.map(|exit| exit.code),
    };
    Ok(SendInputOutput {
        session: session.id().to_owned(),
        status,
        exit_code: exit_code.map(i64::from),
        first_line: output.lines.as_ref().map(|lines| *lines.start()),
        last_line: output.lines.as_ref().map(|lines| *lines.end()),
        omitted_lines: output.omitted,
        output: output.text,
        foreground: session.foreground(),
        typed_into: keystrokes.and(exchange.typed_into.clone()),
    })
}

/// What a call without input waits on: the last input, unless a later command has begun.
async fn current_exchange(session: &Session) -> Arc<Exchange> {
    // A command that is being handed to the shell has no exchange yet.
    let _turn = session.terminal().input().await;
    let state = session.terminal().state();
    let mut latest = session.senders.latest.lock();
    latest.take_if(|latest| !latest.is_current(&state));
    Arc::clone(latest.get_or_insert_with(|| Arc::new(Exchange::observed(&state))))
}
