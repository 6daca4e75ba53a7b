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
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use parking_lot::{Mutex, MutexGuard};
use specsmith_mcp::{Context, Result};
use specsmith_terminal::State;

pub use self::exchange::Exchange;
use self::keystrokes::Keystrokes;
use self::output::Output;
use self::view::View;
use self::wait::Goal;
pub use self::wait::MAX_SPINNER_TIME;
use crate::api::{ErrorCode, InputStatus, SendInputInput, SendInputOutput};
use crate::{Session, watcher};

/// What the senders of one session share.
#[derive(Default)]
pub struct Senders {
    /// Texts that wait for the shell's prompt are sent in the order in which they queue for this
    /// lock.
    queue: tokio::sync::Mutex<()>,
    latest: Mutex<Option<Arc<Exchange>>>,
    is_restarting: AtomicBool,
}

impl Senders {
    /// `latest` is the exchange that an earlier daemon saved.
    pub fn resume(latest: Option<Exchange>, state: &State) -> Self {
        let latest = latest.and_then(|exchange| exchange.resumed(state)).map(Arc::new);
        Self { latest: latest.into(), ..Self::default() }
    }

    pub fn latest(&self) -> MutexGuard<'_, Option<Arc<Exchange>>> {
        self.latest.lock()
    }

    pub fn prepare_restart(&self) {
        self.is_restarting.store(true, SeqCst);
    }

    fn is_cut_by_restart(&self, context: &Context) -> bool {
        context.is_cancelled() && self.is_restarting.load(SeqCst)
    }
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
    // If the command ended or the screen switched during the read, the text may include the next
    // prompt or the wrong screen, so read it again.
    if ending.is_none()
        && (exchange.ending().is_some() || terminal.state().full_screen != state.full_screen)
    {
        (state, ending) = (terminal.state(), exchange.ending());
        output = Output::read(&view, &state, input.max_bytes);
    }
    if let (Some(ending), InputStatus::Running | InputStatus::Waiting) = (ending, status) {
        status = wait::status_at(ending);
    }
    if session.senders.is_cut_by_restart(context) {
        return Err(ErrorCode::Restarted.error(format!(
            "The daemon restarted during the wait. Session {} goes on and has the input, so do \
             not send it again. Call send_input with no text to go on waiting.",
            session.name()
        )));
    }
    if !context.is_cancelled() {
        let is_final =
            ending.is_some() || matches!(status, InputStatus::Done | InputStatus::Exited);
        exchange.note_reply(output.seen, is_final);
        session.save_note();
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
    // Wait for any command that is being handed to the shell, since it has no exchange yet.
    let _turn = session.terminal().input().await;
    let state = session.terminal().state();
    let mut latest = session.senders.latest.lock();
    latest.take_if(|latest| !latest.is_current(&state));
    Arc::clone(latest.get_or_insert_with(|| Arc::new(Exchange::observed(&state))))
}
