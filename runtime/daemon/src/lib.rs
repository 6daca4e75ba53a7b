//! Runs a specsmith server as a local daemon, and reaches one here or on another machine.
//!
//! A daemon claims its [`Home`] as the one [`Instance`] and serves a [`Server`]'s routes. A
//! [`Client`] calls it through the home's socket, starting it with a [`Launcher`] if need be, or
//! at an [`Address`]. [`stop`] ends it. This crate knows no product.

mod address;
mod client;
mod connection;
mod failure;
mod home;
mod instance;
mod launcher;
mod record;
mod server;
mod socket;
mod stop;
mod wire;

pub use address::Address;
pub use client::{Client, Target};
pub use failure::Failure;
pub use home::Home;
pub use instance::Instance;
pub use launcher::{Launcher, started_on_demand};
pub use record::Record;
pub use server::Server;
pub use socket::Socket;
pub use stop::stop;
pub use wire::Greeting;
