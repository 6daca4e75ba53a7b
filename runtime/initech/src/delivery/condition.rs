//! What an agent is doing, and why a message may have to wait.

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Condition {
    Starting,
    Idle,
    Working,
    Dialog { question: String },
    Exited,
}

/// Why writing is not safe now.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Hold {
    #[error("it is still starting")]
    Starting,
    #[error("it is showing a dialog ({question}), which a person or `keys` must answer")]
    Dialog { question: String },
    #[error(
        "its input is not in view; a menu or another view is open, which a person or `keys` \
         (Escape) must close"
    )]
    View,
    #[error("it is working, and takes a message only when it has stopped")]
    Working,
    #[error("its input holds an unsent draft, which must be submitted or erased first")]
    Draft,
    #[error("a person is typing to it")]
    Typing,
    #[error("it has not yet read its last input")]
    InputPending,
    #[error("it has exited")]
    Exited,
}

impl Hold {
    /// Whether the hold normally ends by itself within two seconds, so that a sender should wait
    /// instead of queueing.
    pub fn is_brief(&self) -> bool {
        matches!(self, Self::Typing | Self::InputPending)
    }
}
