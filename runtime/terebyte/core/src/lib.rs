//! terebyte's two clients, the agent and the member, and the [`Replica`] of a room that both use.
//!
//! A replica does not trust the relay. It stores the latest entry that it has seen, and the state
//! replayed up to there, in a [`Cache`], and accepts only entries that extend that history.
//! Everything here blocks, and nothing prints.

mod access;
pub mod agent;
mod cache;
mod error;
mod lookalikes;
pub mod member;
mod moves;
pub mod pairing;
mod parallel;
mod plural;
pub mod reading;
mod replica;
mod search;
mod settings;
pub mod text;

pub use access::{Access, Head};
pub use cache::Cache;
pub use error::{Error, Result};
pub use replica::{Following, Replica, Submitted};
pub use settings::{Relay, RelayAddress, Settings};
pub use terebyte_relay::now;
