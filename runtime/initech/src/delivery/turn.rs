//! Writing one message, and submitting it.

use std::time::{Duration, Instant};

use specsmith_terminal::{Error, Input, PersonInput};
use tokio::time::sleep;

use super::{Channel, Condition, Hold, message};

/// Agents take fast typing for a paste, and an Enter right after it for a line break.
const TYPED_SUBMIT_DELAY: Duration = Duration::from_millis(250);
/// How long an agent may leave a message unread before it is given up.
const READ_DEADLINE: Duration = Duration::from_secs(10);
const READ_POLL: Duration = Duration::from_millis(5);

/// The right to write one message. No key and no other message comes until it is dropped.
pub struct Turn<'a> {
    channel: &'a Channel,
    input: Input<'a>,
}

/// Why a message was not submitted. Only one that was `Held` may be tried again.
#[derive(Debug, thiserror::Error)]
pub enum Undelivered {
    /// Nothing was written.
    #[error("{0}")]
    Held(Hold),
    /// Nothing was written.
    #[error("{0}")]
    Refused(Error),
    #[error("{0}")]
    Broken(Error),
    #[error(
        "a dialog opened ({question}) after the text was written, so it was not submitted; peek, \
         then use `keys` to answer it and to submit or erase the text"
    )]
    Interrupted { question: String },
    #[error(
        "the agent stopped reading, so the text was not submitted; peek, then submit or erase it \
         with `keys`, or restart the agent"
    )]
    Unread,
}

impl<'a> Turn<'a> {
    pub(super) fn new(channel: &'a Channel, input: Input<'a>) -> Self {
        Self { channel, input }
    }

    /// Writes the text and, with `enter`, presses the submit key once. Text that is not submitted
    /// stays as a draft, which holds back later messages.
    pub async fn deliver(mut self, text: &str, enter: bool) -> Result<(), Undelivered> {
        if let Some(hold) = self.channel.look_now().hold {
            return Err(Undelivered::Held(hold));
        }
        let outcome = self.write_and_submit(message::inert(text), enter).await;
        self.channel.look_now();
        outcome
    }

    async fn write_and_submit(&mut self, mut text: String, enter: bool) -> Result<(), Undelivered> {
        let Channel { profile, terminal, person, .. } = self.channel;
        if profile.has_composer && message::would_strand(&text) {
            text.push(' ');
        }
        // A shell may have left paste mode by the time it reads, so it gets brackets only at need.
        let is_pasted = profile.takes_paste
            && terminal.state().bracketed_paste
            && (profile.has_composer || text.contains(['\n', '\t']));
        self.write(&text, is_pasted).await?;
        if !enter {
            return Ok(());
        }
        let mut key = profile.submit;
        let is_command = message::is_command(&text);
        if profile.has_composer {
            self.wait_until_read().await?;
            sleep(if is_pasted { profile.submit_delay } else { TYPED_SUBMIT_DELAY }).await;
            match self.channel.look_now().condition {
                Condition::Dialog { question } => {
                    return Err(Undelivered::Interrupted { question });
                }
                Condition::Idle if is_command => key = profile.submit_command,
                _ => {}
            }
        }
        let before = terminal.state();
        self.input.key(key).await.map_err(Undelivered::Broken)?;
        self.channel.tracker().note_submit(&before, is_command);
        person.forget_draft();
        Ok(())
    }

    async fn write(&mut self, text: &str, is_pasted: bool) -> Result<(), Undelivered> {
        let Channel { profile, terminal, person, .. } = self.channel;
        // Noted first, because a write that fails or is cancelled may be partly done.
        self.channel.add_to_draft(&PersonInput::Text { text: text.replace(['\n', '\t'], " ") });
        text.clone_into(&mut self.channel.tracker().written);
        let written = if is_pasted {
            self.input.paste(text).await
        } else if profile.has_composer {
            // To a composer, a bare line feed is a line break and Tab is a key.
            self.input.write(text.replace('\t', "    ").as_bytes()).await
        } else if terminal.tty_mode().is_some_and(|mode| mode.canonical) {
            self.input.type_text(text).await
        } else {
            self.input.type_text(&text.replace('\t', " ")).await
        };
        written.map_err(|error| match error {
            Error::LineTooLong { .. } | Error::Stalled { written: 0, .. } => {
                person.forget_draft();
                Undelivered::Refused(error)
            }
            _ => Undelivered::Broken(error),
        })
    }

    /// A submit key that is read along with the text may be lost, or meet a dialog not yet drawn.
    async fn wait_until_read(&self) -> Result<(), Undelivered> {
        let (terminal, deadline) = (&self.channel.terminal, Instant::now() + READ_DEADLINE);
        while terminal.has_unread_input() && terminal.state().exit.is_none() {
            if Instant::now() > deadline {
                return Err(Undelivered::Unread);
            }
            sleep(READ_POLL).await;
        }
        Ok(())
    }
}
