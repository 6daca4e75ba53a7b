//! Runs a specsmith server as a local daemon, and reaches one here or on another machine.
//!
//! A daemon claims its [`Home`] as the one [`Instance`] and serves a [`Server`]'s routes. A
//! [`Client`] calls it through the home's socket, starting it with a [`Launcher`] if need be, or
//! at an [`Address`]. [`restart`] replaces it, and [`stop`] ends it. This crate knows no product.

// The connection and the wire have parts that only calls use.
#![cfg_attr(not(feature = "calls"), allow(dead_code))]

mod address;
#[cfg(feature = "calls")]
mod channel;
#[cfg(feature = "calls")]
mod client;
mod connection;
mod failure;
mod home;
mod instance;
mod launcher;
mod record;
mod restart;
#[cfg(feature = "calls")]
mod server;
#[cfg(feature = "calls")]
mod socket;
mod stop;
mod wire;

pub use address::Address;
#[cfg(feature = "calls")]
pub use client::{Client, Target};
pub use failure::Failure;
pub use home::Home;
pub use instance::Instance;
pub use launcher::{Launcher, started_on_demand};
pub use record::Record;
pub use restart::{Restart, become_successor, is_older, restart, restart_if};
#[cfg(feature = "calls")]
pub use server::Server;
#[cfg(feature = "calls")]
pub use socket::Socket;
pub use stop::stop;
pub use wire::Greeting;
