//! Delivers a message to a running agent: once, complete and unmixed with other input, or not at
//! all.
//!
//! A [`Channel`] watches the program and a [`Writer`] can be taken only when writing is safe. Nothing
//! is stored here. `spec/docs/initech-delivery.md` has the rules.

mod arguments;
mod channel;
mod composer;
mod condition;
mod dialog;
mod message;
mod outcome;
mod profile;
mod tracker;
mod writer;

pub use arguments::arguments;
pub use channel::Channel;
pub use condition::{Condition, Hold};
pub use message::check_message;
pub use tracker::Observation;
pub use writer::{INTERRUPTED_REASON, Undelivered, Writer};
