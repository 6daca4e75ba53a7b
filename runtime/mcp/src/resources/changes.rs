//! Tells this process's clients that a resource has changed.

use std::collections::{BTreeMap, BTreeSet};
use std::ptr;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use serde_json::{Value, json};

use super::Resource;
use crate::Spec;

/// The URIs that one client, or one `subscriptions/listen`, may watch.
pub const MAX_SUBSCRIPTIONS: usize = 256;

static LISTENERS: Mutex<Vec<Weak<Listener>>> = Mutex::new(Vec::new());

/// One client's subscriptions. They end when this is dropped.
pub struct Listener {
    spec: &'static Spec,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    send: Option<Box<dyn Fn(String) + Send>>,
    /// The `_meta` of each notification.
    meta: Option<Value>,
    wants_lists: bool,
    /// Each URI as [`Resource::uri_of`] writes it, with the spellings that the client used for it.
    watched: BTreeMap<String, BTreeSet<String>>,
}

impl Listener {
    pub fn new(spec: &'static Spec, meta: Option<Value>) -> Arc<Self> {
        let listener =
            Arc::new(Self { spec, state: Mutex::new(State { meta, ..State::default() }) });
        let mut listeners = LISTENERS.lock();
        // Pruning only when the list would grow keeps the cost for each listener constant.
        if listeners.len() == listeners.capacity() {
            listeners.retain(|listener| listener.strong_count() > 0);
        }
        listeners.push(Arc::downgrade(&listener));
        listener
    }

    /// Says where notifications go from now on. `send` must not wait.
    pub fn send_with(&self, send: Option<Box<dyn Fn(String) + Send>>) {
        self.state.lock().send = send;
    }

    /// Sends `first`, and then every change, so that no change is lost or comes before `first`.
    pub fn start(&self, first: String, send: Box<dyn Fn(String) + Send>) {
        let mut state = self.state.lock();
        send(first);
        state.send = Some(send);
    }

    pub fn watch_lists(&self) {
        self.state.lock().wants_lists = true;
    }

    /// Gives false if it watches too many already.
    pub fn watch(&self, usual: String, as_sent: &str) -> bool {
        let watched = &mut self.state.lock().watched;
        let is_watched = watched.get(&usual).is_some_and(|spellings| spellings.contains(as_sent));
        let has_room = watched.values().map(BTreeSet::len).sum::<usize>() < MAX_SUBSCRIPTIONS;
        is_watched || (has_room && watched.entry(usual).or_default().insert(as_sent.to_owned()))
    }

    pub fn unwatch(&self, as_sent: &str) {
        self.state.lock().watched.retain(|_, spellings| {
            spellings.remove(as_sent);
            !spellings.is_empty()
        });
    }
}

impl State {
    fn notify(&self, method: &str, mut params: Value) {
        let Some(send) = &self.send else { return };
        if let Some(meta) = &self.meta {
            params["_meta"] = meta.clone();
        }
        send(json!({"jsonrpc": "2.0", "method": method, "params": params}).to_string());
    }
}

impl Resource {
    pub fn changed(&self, uri: &str) {
        self.for_each_listener(|state| {
            for as_sent in state.watched.get(uri).into_iter().flatten() {
                state.notify("notifications/resources/updated", json!({"uri": as_sent}));
            }
        });
    }

    pub fn list_changed(&self) {
        self.for_each_listener(|state| {
            if state.wants_lists {
                state.notify("notifications/resources/list_changed", json!({}));
            }
        });
    }

    /// A process may serve several specs, and only the clients of this one are told.
    fn for_each_listener(&self, tell: impl Fn(&State)) {
        let listeners: Vec<_> = LISTENERS.lock().iter().filter_map(Weak::upgrade).collect();
        for listener in listeners {
            if listener.spec.extras.resources.as_ptr_range().contains(&ptr::from_ref(self)) {
                tell(&listener.state.lock());
            }
        }
    }
}
