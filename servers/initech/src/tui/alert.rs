//! Alerts: events of an agent that the user has not looked at yet.

use initech_core::Agent;
use initech_core::api::Activity;
use ratatui::style::Style;

use super::style::{ATTENTION, FAILURE, SUCCESS};

/// The most urgent first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Alert {
    Waiting,
    Died,
    Failed,
    Finished,
}

/// Remembers an agent's last state, to detect changes that deserve an alert.
#[derive(Clone, Default)]
pub struct AlertTracker {
    state: Option<Alert>,
    turns: u64,
    is_unseen: bool,
}

impl Alert {
    pub const ALL: [Self; 4] = [Self::Waiting, Self::Died, Self::Failed, Self::Finished];

    pub fn word(self) -> &'static str {
        match self {
            Self::Waiting => "waiting",
            Self::Died => "died",
            Self::Failed => "failed",
            Self::Finished => "done",
        }
    }

    pub fn style(self) -> Style {
        match self {
            Self::Waiting => ATTENTION,
            Self::Died | Self::Failed => FAILURE,
            Self::Finished => SUCCESS,
        }
    }

    /// For a desktop notification.
    pub fn describe(self, agent: &Agent) -> String {
        let (what, why) = match self {
            Self::Waiting => ("needs you", agent.waiting_on()),
            Self::Died => ("died", agent.problem()),
            Self::Failed => ("stopped", agent.problem()),
            Self::Finished => ("has finished", None),
        };
        format!("{} {what}{}", agent.name(), why.map(|why| format!(": {why}")).unwrap_or_default())
    }
}

impl AlertTracker {
    /// Returns the alert raised since the last call, if any.
    pub fn follow(&mut self, agent: &Agent, activity: Activity) -> Option<Alert> {
        // Read first, so that a turn which ends meanwhile is left for the next call.
        let turns = agent.turns();
        let state = match activity {
            Activity::Waiting => Some(Alert::Waiting),
            Activity::Dead => (!agent.was_stopped()).then_some(Alert::Died),
            Activity::Running => None,
            Activity::Idle if agent.problem().is_some() => Some(Alert::Failed),
            Activity::Idle => {
                let is_finished = turns > self.turns || self.state == Some(Alert::Finished);
                is_finished.then_some(Alert::Finished)
            }
        };
        let has_new_turn = activity == Activity::Idle && turns > self.turns;
        self.turns = if activity == Activity::Idle { turns } else { self.turns.min(turns) };
        let new_alert = state.filter(|_| has_new_turn || state != self.state);
        (self.state, self.is_unseen) = (state, self.is_unseen || new_alert.is_some());
        new_alert
    }

    pub fn mark_seen(&mut self) {
        self.is_unseen = false;
    }

    /// The current alert. A dialog's alert lasts until it is answered, and any other until it is
    /// seen.
    pub fn alert(&self) -> Option<Alert> {
        self.state.filter(|state| self.is_unseen || *state == Alert::Waiting)
    }

    pub fn has_failed(&self) -> bool {
        self.state == Some(Alert::Failed)
    }
}
