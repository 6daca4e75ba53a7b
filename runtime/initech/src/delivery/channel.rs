//! All input to a running agent goes through here: messages, keys and a person's typing.

use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use parking_lot::{Mutex, MutexGuard};
use specsmith_terminal::{
    self as terminal, Error, Key, KeyCode, Modes, Person, PersonInput, Terminal,
};
use tokio::sync::watch;
use tokio::time::{sleep, sleep_until};

use super::condition::{Condition, Hold};
use super::profile::Profile;
use super::tracker::{Observation, Tracker};
use crate::config::Role;
use crate::note::{Note, Progress};

/// The minimum interval between two inspections of an agent's screen, however much it writes.
const OBSERVE_INTERVAL: Duration = Duration::from_millis(50);
/// The pause between keys, so that a program reads each one separately and does not mistake Escape
/// for an Alt prefix.
const KEY_GAP: Duration = Duration::from_millis(60);

/// Sends input to one run of an agent's program, and tracks its state.
pub struct Channel {
    pub(super) terminal: Arc<Terminal>,
    pub(super) profile: Profile,
    pub(super) person: Person,
    tracker: Mutex<Tracker>,
    note: Mutex<Note>,
    changes: watch::Sender<()>,
    /// Wakes the watcher task to inspect the screen again. Dropping it ends that task.
    wakeups: watch::Sender<()>,
}

impl Channel {
    /// Starts watching the terminal, on the current Tokio runtime.
    pub fn new(terminal: Arc<Terminal>, role: &Role, note: Note) -> Arc<Self> {
        let profile = Profile::of(&Role { agent_type: note.agent_type, ..role.clone() });
        let person = if profile.has_composer() { Person::at_agent() } else { Person::default() };
        if note.progress.has_draft {
            person.assume_draft();
        }
        let tracker = match note.progress.was_ready {
            true => Tracker::adopted(profile, &terminal.state()),
            false => Tracker::new(profile),
        };
        let output = terminal.changes();
        let channel = Arc::new(Self {
            terminal,
            profile,
            person,
            tracker: tracker.into(),
            note: note.into(),
            changes: watch::Sender::new(()),
            wakeups: watch::Sender::new(()),
        });
        channel.observe();
        tokio::spawn(watch_screen(Arc::downgrade(&channel), output, channel.wakeups.subscribe()));
        channel
    }

    pub fn condition(&self) -> Condition {
        match self.terminal.state().exit {
            Some(_) => Condition::Exited,
            None => self.tracker().observation.condition.clone(),
        }
    }

    /// Why a message would wait, as last seen.
    pub fn hold(&self) -> Option<Hold> {
        self.tracker().observation.hold.clone()
    }

    /// The agent's state when its screen was last inspected.
    pub fn observation(&self) -> Observation {
        self.tracker().observation.clone()
    }

    pub fn note(&self) -> Note {
        self.note.lock().clone()
    }

    pub fn notice(&self) -> Option<String> {
        self.note.lock().notice.clone()
    }

    pub fn progress(&self) -> Progress {
        self.note.lock().progress
    }

    /// Updates the progress in the terminal's note, which the next daemon reads after a crash. Also
    /// records whether there is a draft.
    pub fn record(&self, change: impl FnOnce(&mut Progress)) {
        let mut note = self.note.lock();
        let before = note.progress;
        note.progress.has_draft = self.person.has_draft();
        change(&mut note.progress);
        if note.progress != before {
            // It fails only once the terminal has ended or has been handed over.
            let _ = self.terminal.set_note(&*note);
        }
    }

    pub fn has_draft(&self) -> bool {
        self.person.hold(&self.terminal) == Some(terminal::Hold::Draft)
    }

    /// Whether this key (Ctrl+Z) would suspend a coding agent that has no shell to resume it.
    pub fn would_suspend(&self, key: Key) -> bool {
        let is_under_no_shell =
            || self.terminal.foreground().is_some_and(|it| it.pid == self.terminal.pid());
        key.encode(Modes::default()).ends_with('\x1a')
            && (self.profile.has_composer() || self.reports_state() && is_under_no_shell())
    }

    /// Fires when the agent's observed state changes.
    pub fn changes(&self) -> watch::Receiver<()> {
        self.changes.subscribe()
    }

    /// Presses keys regardless of what the agent shows. This is how a caller answers a dialog or
    /// interrupts the agent.
    pub async fn press(&self, keys: &[Key]) -> Result<(), Error> {
        let mut input = self.terminal.input().await;
        for (index, &key) in keys.iter().enumerate() {
            if !self.shows_dialog() {
                self.add_to_draft(&PersonInput::Key { key });
            }
            input.key(key).await?;
            if index + 1 < keys.len() || key.code == KeyCode::Escape {
                sleep(KEY_GAP).await;
            }
        }
        self.observe_now();
        Ok(())
    }

    pub async fn person_input(&self, mut input: PersonInput) -> Result<(), Error> {
        if let PersonInput::Key { key } = &mut input {
            if self.would_suspend(*key) {
                return Ok(());
            }
            // Only coding agents read a modified Enter. A shell would print its bytes.
            let reads_modifiers = self.profile.has_composer() || self.reports_state();
            if key.code == KeyCode::Enter && *key != self.profile.submit && !reads_modifiers {
                (key.modifiers.ctrl, key.modifiers.shift) = (false, false);
            }
        }
        let mut turn = self.terminal.input().await;
        let is_mouse = matches!(input, PersonInput::Mouse { .. });
        let answers_dialog = !is_mouse && self.shows_dialog();
        if !is_mouse {
            self.tracker().last_input = Some(Instant::now());
        }
        let sent =
            self.person.send_in_turn(&self.terminal, &mut turn, &input, answers_dialog).await;
        self.record(|_| {});
        self.wakeups.send_replace(());
        sent
    }

    pub(super) fn add_to_draft(&self, input: &PersonInput) {
        self.person.add_to_draft(&self.terminal, input);
        self.tracker().last_input = Some(Instant::now());
    }

    /// Inspects the screen now, and wakes the watcher task so that it schedules its next check.
    pub(super) fn observe_now(&self) -> Observation {
        let observation = self.observe();
        self.wakeups.send_replace(());
        observation
    }

    pub(super) fn tracker(&self) -> MutexGuard<'_, Tracker> {
        self.tracker.lock()
    }

    fn reports_state(&self) -> bool {
        self.terminal.state().agent.is_some()
    }

    /// Whether keys would go to a dialog or another view instead of the composer.
    fn shows_dialog(&self) -> bool {
        matches!(self.observe().hold, Some(Hold::Dialog { .. } | Hold::View))
    }

    fn observe(&self) -> Observation {
        let mut tracker = self.tracker();
        let before = tracker.observation.clone();
        tracker.observe(&self.terminal, &self.person);
        let Observation { condition, turns, .. } = &tracker.observation;
        self.record(|progress| {
            // A program with no composer always appears ready, so its condition proves nothing
            // unless the program reports its own state.
            let is_sure = self.profile.has_composer() || self.reports_state();
            progress.was_ready |=
                is_sure && matches!(condition, Condition::Idle | Condition::Working);
            progress.showed_dialog |= matches!(condition, Condition::Dialog { .. });
            progress.has_had_turn |= *turns > 0 || is_sure && *condition == Condition::Working;
        });
        if tracker.observation != before {
            self.changes.send_replace(());
        }
        tracker.observation.clone()
    }
}

/// The watcher task. It inspects the screen again after any output or input, and when a deadline
/// passes.
async fn watch_screen(
    channel: Weak<Channel>,
    mut output: watch::Receiver<()>,
    mut wakeups: watch::Receiver<()>,
) {
    loop {
        output.mark_unchanged();
        wakeups.mark_unchanged();
        let due = match channel.upgrade() {
            Some(channel) if channel.observe().condition != Condition::Exited => {
                channel.tracker().due
            }
            _ => return,
        };
        sleep(OBSERVE_INTERVAL).await;
        tokio::select! {
            _ = output.changed() => {}
            _ = wakeups.changed() => {}
            () = sleep_until(due.unwrap_or_else(Instant::now).into()), if due.is_some() => {}
        }
    }
}
