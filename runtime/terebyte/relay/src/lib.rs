//! terebyte's relay, which stores and orders encrypted data, and the client that connects to one.
//!
//! A [`Relay`] holds no secret key, and keeps no state outside its store. It authorizes a request
//! from its signature and the room's unencrypted ledger, as any reader could. A [`Connection`]
//! reaches a relay by URL, or starts the local one in a home's [`Folder`].

mod backup;
mod blobs;
mod buffers;
mod bundle;
mod changes;
mod client;
mod error;
mod folder;
#[cfg(feature = "postgres")]
mod migrate;
mod server;
mod store;
mod sweeping;
#[cfg(test)]
mod tests;
mod wire;

pub use axum::http::HeaderName;
pub use backup::Restored;
pub use blobs::MAX_INLINE_BYTES;
pub use bundle::{MAX_BUNDLED_BLOBS, MAX_BUNDLED_BYTES};
pub use changes::ChangeStamp;
pub use client::Connection;
pub use error::{Error, Result};
pub use folder::{Folder, local_relay};
#[cfg(feature = "postgres")]
pub use migrate::Migrated;
pub use server::{Limits, Options, Relay};
pub use store::SharedStore;
pub use wire::{Append, MAX_HEADS, MAX_WAIT, Page, Sweep, Usage, now};
