//! A message for the person, shown in the status line until their next key.

use tokio::sync::mpsc;

pub type Notify = mpsc::UnboundedSender<Notice>;

pub struct Notice {
    pub text: String,
    pub is_problem: bool,
}

impl Notice {
    pub fn info(text: impl Into<String>) -> Self {
        Self { text: text.into(), is_problem: false }
    }

    pub fn problem(text: impl Into<String>) -> Self {
        Self { text: text.into(), is_problem: true }
    }
}
