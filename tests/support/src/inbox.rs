use std::collections::{HashMap, VecDeque};
use std::sync::{Condvar, Mutex};

use serde_json::Value;

use crate::DEADLINE;

/// What a server has sent, sorted so that each caller can wait for its own reply.
#[derive(Default)]
pub(crate) struct Inbox {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    replies: HashMap<u64, Result<Value, String>>,
    notifications: Vec<Value>,
    /// The server's requests for an answer from the person that no test has taken yet.
    questions: VecDeque<Value>,
    /// Why no more replies will come.
    closed: Option<String>,
}

impl Inbox {
    pub fn receive(&self, text: &str) {
        let Ok(message) = serde_json::from_str::<Value>(text) else {
            return self.close(format!("sent {text:?}, which is not JSON"));
        };
        match message["id"].as_u64() {
            Some(id) if message.get("method").is_none() => self.settle(id, Ok(message)),
            _ if message["method"] == "elicitation/create" => {
                self.change(|state| state.questions.push_back(message));
            }
            _ => self.change(|state| state.notifications.push(message)),
        }
    }

    pub fn settle(&self, id: u64, reply: Result<Value, String>) {
        self.change(|state| state.replies.extend([(id, reply)]));
    }

    pub fn close(&self, why: String) {
        self.change(|state| state.closed = state.closed.take().or(Some(why)));
    }

    pub fn has_reply(&self, id: u64) -> bool {
        self.state.lock().unwrap().replies.contains_key(&id)
    }

    pub fn notifications(&self) -> Vec<Value> {
        self.state.lock().unwrap().notifications.clone()
    }

    pub fn wait(&self, id: u64) -> Result<Value, String> {
        let waiting =
            |state: &mut State| !state.replies.contains_key(&id) && state.closed.is_none();
        let state = self.state.lock().unwrap();
        let (mut state, _) = self.changed.wait_timeout_while(state, DEADLINE, waiting).unwrap();
        state.replies.remove(&id).unwrap_or_else(|| {
            let late = || format!("did not answer in {DEADLINE:?}");
            Err(state.closed.clone().unwrap_or_else(late))
        })
    }

    /// The next question, unless the reply to `id` comes first.
    pub fn question(&self, id: u64) -> Option<Value> {
        let waiting = |state: &mut State| {
            state.questions.is_empty() && !state.replies.contains_key(&id) && state.closed.is_none()
        };
        let state = self.state.lock().unwrap();
        self.changed.wait_timeout_while(state, DEADLINE, waiting).unwrap().0.questions.pop_front()
    }

    fn change(&self, change: impl FnOnce(&mut State)) {
        change(&mut self.state.lock().unwrap());
        self.changed.notify_all();
    }
}
