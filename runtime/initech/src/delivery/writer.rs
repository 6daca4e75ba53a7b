//! Writes one message, submits it, and confirms that the agent accepted it.

use std::time::{Duration, Instant};

use specsmith_terminal::{Error, Input, Key, PersonInput, State};
use tokio::time::sleep;

use super::channel::Channel;
use super::composer::{Composer, ends_at_cursor};
use super::condition::{Condition, Hold};
use super::message;
use super::profile::Title;
use super::tracker::Observation;
use crate::note::Stage;
use crate::store::Message;

/// The pause before submitting typed text. Agents treat fast typing as a paste, and an Enter right
/// after it as a line break.
const TYPED_SUBMIT_DELAY: Duration = Duration::from_millis(250);
/// How long an agent has to show a message, and then again to take it.
const DEADLINE: Duration = Duration::from_secs(10);
/// The shorter deadline that applies while a dialog is open, because a person's keys are blocked
/// until the delivery ends.
const DIALOG_DEADLINE: Duration = Duration::from_secs(1);
const POLL: Duration = Duration::from_millis(8);
/// A write to a terminal of up to this size is atomic, even if the writer is killed.
const MAX_ATOMIC_BYTES: usize = 1000;
pub const INTERRUPTED_REASON: &str =
    "initech ended while sending it, and it will not be sent again";

/// Exclusive access to an agent's input for one message. Keys and other messages wait until it is
/// dropped.
pub struct Writer<'a> {
    channel: &'a Channel,
    input: Input<'a>,
}

/// Why a message was not delivered. Only one that was `Held` may be tried again.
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
    #[error(
        "the text did not appear in the agent's input, so it was not submitted; peek before you \
         send it again"
    )]
    NotShown,
    #[error(
        "the submit key was pressed, but the agent was not seen to take the text; peek before you \
         send it again"
    )]
    Unconfirmed,
    #[error("{INTERRUPTED_REASON}")]
    CutOff,
}

impl Undelivered {
    pub fn verdict(&self) -> &'static str {
        match self {
            Self::Unconfirmed => "Perhaps not delivered",
            Self::CutOff => "Uncertain",
            _ => "Not delivered",
        }
    }
}

impl<'a> Writer<'a> {
    /// Locks the agent's input, if it is safe to write a message now. Waits only for other writers.
    pub async fn acquire(channel: &'a Channel) -> Result<Self, Hold> {
        let input = channel.terminal.input().await;
        channel.observe_now().hold.map_or(Ok(Self { channel, input }), Err)
    }

    /// Writes the text and, with `enter`, presses the submit key once. Text that is not submitted
    /// stays as a draft, which holds back later messages.
    pub async fn deliver(mut self, message: &Message) -> Result<(), Undelivered> {
        let (observation, profile) = (self.channel.observe_now(), &self.channel.profile);
        // A `/` command cannot be queued in Codex, because its queueing key (Tab) only completes
        // the command's name.
        let must_be_idle =
            message.text.starts_with('/') && profile.submit != profile.submit_command;
        let is_busy = must_be_idle && observation.condition == Condition::Working;
        if let Some(hold) = observation.hold.or(is_busy.then_some(Hold::Working)) {
            return Err(Undelivered::Held(hold));
        }
        let outcome = self.write_and_submit(message).await;
        self.conclude(outcome)
    }

    /// Completes a message that the last daemon was sending when it ended. `Held` means that none
    /// of it has reached the agent.
    pub async fn finish(channel: &'a Channel, message: &Message) -> Result<(), Undelivered> {
        let mut writer = Self { channel, input: channel.terminal.input().await };
        let outcome = writer.resume(message).await;
        writer.conclude(outcome)
    }

    /// Continues from the stage that the last daemon recorded. If that daemon ended during a write,
    /// the composer shows whether the write happened.
    async fn resume(&mut self, message: &Message) -> Result<(), Undelivered> {
        let Channel { profile, person, .. } = self.channel;
        let (progress, text) = (self.channel.progress(), self.prepare(&message.text));
        if message.id > progress.message {
            return Err(Undelivered::Held(Hold::InputPending));
        }
        let is_atomic = text.len() <= MAX_ATOMIC_BYTES;
        text.clone_into(&mut self.channel.tracker().written);
        match progress.stage {
            _ if message.id < progress.message => Err(Undelivered::CutOff),
            Stage::WritingText if profile.has_composer() && is_atomic => {
                match self.wait_until_shown(&text).await {
                    Err(Undelivered::NotShown)
                        if self.channel.observation().composer == Composer::Empty =>
                    {
                        person.forget_draft();
                        Err(Undelivered::Held(Hold::InputPending))
                    }
                    Err(_) => Err(Undelivered::CutOff),
                    Ok(_) => self.submit(&text, message.enter).await,
                }
            }
            Stage::WritingText if is_atomic && self.is_one_write(&text, message.enter) => {
                person.forget_draft();
                Err(Undelivered::CutOff)
            }
            Stage::TextWritten => self.submit(&text, message.enter).await,
            Stage::PressingKey if profile.has_composer() => {
                match self.wait_until_taken(&text, None).await {
                    Err(Undelivered::Unconfirmed)
                        if self.composer_contains(&text, &self.channel.observation()) =>
                    {
                        self.submit(&text, true).await
                    }
                    Err(_) => Err(Undelivered::CutOff),
                    Ok(()) => {
                        person.forget_draft();
                        self.set_stage(Stage::Submitted);
                        Ok(())
                    }
                }
            }
            Stage::Submitted if profile.has_composer() => self.wait_until_taken(&text, None).await,
            Stage::Submitted => Ok(()),
            _ => Err(Undelivered::CutOff),
        }
    }

    fn conclude(self, outcome: Result<(), Undelivered>) -> Result<(), Undelivered> {
        match &outcome {
            Ok(()) => {}
            // The message returns to the queue, so the note must tell the next daemon that it was
            // never started.
            Err(Undelivered::Held(_)) => self.channel.record(|progress| {
                progress.message -= i64::from(progress.stage == Stage::WritingText);
                progress.stage = Stage::Unknown;
            }),
            Err(_) => self.set_stage(Stage::Unknown),
        }
        self.channel.observe_now();
        outcome
    }

    fn set_stage(&self, stage: Stage) {
        self.channel.record(|progress| progress.stage = stage);
    }

    /// Returns the text to write to the terminal.
    fn prepare(&self, text: &str) -> String {
        let mut text = message::sanitize(text);
        if self.channel.profile.has_composer() && message::needs_trailing_space(&text) {
            text.push(' ');
        }
        text
    }

    /// Whether to use bracketed paste. A shell may have turned that mode off by the time it reads
    /// the text, so it gets a paste only if the text contains a line break or a tab.
    fn is_pasted(&self, text: &str) -> bool {
        let Channel { profile, terminal, .. } = self.channel;
        profile.takes_paste
            && terminal.state().bracketed_paste
            && (profile.has_composer() || text.contains(['\n', '\t']))
    }

    /// A shell gets the text and the Enter in one write, so that a crash cannot come between them.
    fn is_one_write(&self, text: &str, enter: bool) -> bool {
        let profile = &self.channel.profile;
        enter && !profile.has_composer() && profile.submit == Key::ENTER && !self.is_pasted(text)
    }

    async fn write_and_submit(&mut self, message: &Message) -> Result<(), Undelivered> {
        let text = self.prepare(&message.text);
        if self.is_one_write(&text, message.enter) {
            let before = self.channel.terminal.state();
            self.write(message.id, &format!("{text}\n"), false).await?;
            self.note_submit(&text, &before);
            return Ok(());
        }
        self.write(message.id, &text, self.is_pasted(&text)).await?;
        self.submit(&text, message.enter).await
    }

    /// Waits for the text to appear and then, if `enter` is set, submits it.
    async fn submit(&mut self, text: &str, enter: bool) -> Result<(), Undelivered> {
        self.set_stage(Stage::TextWritten);
        let Channel { profile, terminal, .. } = self.channel;
        let mut key = profile.submit;
        if profile.has_composer() {
            self.wait_until_shown(text).await?;
            sleep(if self.is_pasted(text) { profile.submit_delay } else { TYPED_SUBMIT_DELAY })
                .await;
            let is_idle = self.wait_until_shown(text).await?.condition == Condition::Idle;
            if is_idle && message::is_command(text) {
                key = profile.submit_command;
            }
        }
        if !enter {
            return Ok(());
        }
        let (before, was_idle) = (terminal.state(), self.channel.condition() == Condition::Idle);
        self.set_stage(Stage::PressingKey);
        self.input.key(key).await.map_err(Undelivered::Broken)?;
        self.note_submit(text, &before);
        match profile.has_composer() {
            true => self.wait_until_taken(text, was_idle.then_some(&before)).await,
            false => Ok(()),
        }
    }

    fn note_submit(&self, text: &str, before: &State) {
        self.channel.person.forget_draft();
        self.set_stage(Stage::Submitted);
        self.channel.tracker().note_submit(before, message::is_command(text));
    }

    async fn write(&mut self, id: i64, text: &str, is_pasted: bool) -> Result<(), Undelivered> {
        let Channel { profile, terminal, person, .. } = self.channel;
        // Noted first, because a write that fails or is cancelled may be partly done.
        self.channel.add_to_draft(&PersonInput::Text { text: text.replace(['\n', '\t'], " ") });
        text.clone_into(&mut self.channel.tracker().written);
        self.channel
            .record(|progress| (progress.message, progress.stage) = (id, Stage::WritingText));
        let written = if is_pasted {
            self.input.paste(text).await
        } else if profile.has_composer() {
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

    /// Waits until the agent has read the text and shows it in the composer. A submit key sent
    /// earlier could be lost if it is read together with the text, or could choose an option in a
    /// dialog or a menu.
    async fn wait_until_shown(&self, text: &str) -> Result<Observation, Undelivered> {
        let began = Instant::now();
        loop {
            let is_read = !self.channel.terminal.has_unread_input();
            let observation = self.channel.observe_now();
            match observation.condition {
                Condition::Exited => return Err(Undelivered::Broken(Error::Exited)),
                Condition::Dialog { question } => {
                    return Err(Undelivered::Interrupted { question });
                }
                _ if is_read && self.composer_contains(text, &observation) => {
                    return Ok(observation);
                }
                _ if began.elapsed() < DEADLINE => sleep(POLL).await,
                _ if is_read => return Err(Undelivered::NotShown),
                _ => return Err(Undelivered::Unread),
            }
        }
    }

    /// The agent has taken the text once it leaves the composer, or once work begins. `idle` is
    /// the state just before the submit key, unless the agent was working already.
    async fn wait_until_taken(&self, text: &str, idle: Option<&State>) -> Result<(), Undelivered> {
        let Channel { profile, terminal, .. } = self.channel;
        let report = |state: &State| state.agent.as_ref().map(|report| report.number);
        let began = Instant::now();
        loop {
            let is_read = !terminal.has_unread_input();
            let (observation, state) = (self.channel.observe_now(), terminal.state());
            let title = state.title.as_deref().and_then(|title| profile.read_title(title));
            let has_begun = idle.is_some_and(|before| {
                report(&state) > report(before) || title.is_some_and(|it| it != Title::Idle)
            });
            let is_cleared = matches!(observation.composer, Composer::Empty | Composer::Unsure);
            // A command may open a menu in the composer's place, or end the program.
            let has_run = message::is_command(text)
                && (state.exit.is_some() || !self.composer_contains(text, &observation));
            let is_dialog = matches!(observation.condition, Condition::Dialog { .. });
            if is_read && (has_begun || is_cleared || has_run) {
                return Ok(());
            } else if state.exit.is_some() {
                return Err(Undelivered::Broken(Error::Exited));
            } else if began.elapsed() > if is_dialog { DIALOG_DEADLINE } else { DEADLINE } {
                return Err(Undelivered::Unconfirmed);
            }
            sleep(POLL).await;
        }
    }

    fn composer_contains(&self, text: &str, observation: &Observation) -> bool {
        match observation.composer {
            Composer::Hidden => ends_at_cursor(&self.channel.terminal.frame(0), text),
            seen => seen == Composer::Filled,
        }
    }
}
