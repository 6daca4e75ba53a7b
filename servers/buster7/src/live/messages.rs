//! What a viewer and the daemon say on `/live`, as JSON text, once the viewer has sent its token.

use buster7_core::{PersonInput, api};
use serde::{Deserialize, Serialize};
use specsmith_terminal::Frame;

pub const PATH: &str = "/live";
/// The reason with which a daemon closes the socket when it stops. After any other ending, a viewer
/// may come back to the same sessions.
pub const STOPPED: &str = "stopped";

/// `session` is an id or a name.
#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum FromViewer {
    /// Asks for a frame now and one after each change. Sent again, it replaces the first.
    Watch {
        session: String,
        #[serde(default)]
        scroll_back: usize,
        /// The least time between two frames.
        #[serde(default)]
        interval_ms: u64,
    },
    Unwatch {
        session: String,
    },
    /// The last frame has been drawn. The daemon waits for this before it sends the next.
    Ack {
        session: String,
    },
    /// The person has finished with the session, so agents' input may go to it again.
    HandBack {
        session: String,
    },
    Input {
        session: String,
        input: PersonInput,
    },
    /// A heartbeat, sent once at the start and then in answer to each pulse from the daemon. Input
    /// that follows an answer was typed after the daemon sent that pulse, which bounds the input's
    /// age.
    Pulse,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum ToViewer {
    /// Every session, at the start and after any change.
    Sessions {
        sessions: Vec<Summary>,
    },
    /// Something has changed, and the viewer should fetch that list again.
    Changed {
        what: Topic,
    },
    /// `session` is spelled as in the `Watch`.
    Frame {
        session: String,
        frame: Frame,
    },
    Error {
        code: String,
        message: String,
    },
    /// The daemon's heartbeat, sent two seconds after each pulse from the viewer.
    Pulse,
}

#[derive(Serialize, Deserialize)]
pub struct Summary {
    #[serde(flatten)]
    pub session: api::Session,
    /// How often the bell has rung since the session began.
    pub bells: u64,
    /// Whether a coding agent is reading the terminal's input.
    pub agent: bool,
    /// A person has typed in it, and agents' input waits for them.
    pub is_held: bool,
    /// How many inputs are waiting.
    pub waiting_inputs: usize,
    /// How many commands its shell has been given.
    pub commands: u64,
    /// How many notifications its programs have asked for, and the text of the last.
    pub notices: u64,
    pub notice: Option<String>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Topic {
    Projects,
    Workspaces,
    Chat,
}
