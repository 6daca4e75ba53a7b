//! terebyte's relay, which stores and orders sealed bytes, and the connection to one.
//!
//! A [`Relay`] holds no secret key, and remembers nothing outside its store. It judges a request
//! by its signature and a room's clear ledger, as any reader could. A [`Connection`] reaches one by
//! URL, or starts the one that lives in a home's [`Folder`].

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
