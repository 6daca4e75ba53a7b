//! Delivers a message to a running agent: once, complete and unmixed with other input, or not at
//! all.
//!
//! A [`Channel`] watches the program and a [`Turn`] can be taken only when writing is safe. Nothing
//! is stored here. `spec/docs/initech-delivery.md` has the rules.

mod arguments;
mod channel;
mod composer;
mod condition;
mod dialog;
mod ending;
mod message;
mod profile;
mod tracker;
mod turn;

pub use arguments::arguments;
pub use channel::Channel;
pub use condition::{Condition, Hold};
pub use message::check_message;
pub use tracker::Reading;
pub use turn::{CUT_OFF, Turn, Undelivered};
