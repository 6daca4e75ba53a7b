//! Replicas against a relay that misbehaves: a proxy on loopback, in front of the real one.
//!
//! The classes of fault are those found in commercial encrypted drives (IACR ePrint 2024/1616).

mod agents;
mod content;
mod entries;
mod erasures;
mod history;
mod keys;
mod leaks;
mod pairing;
pub mod proxy;
mod resources;
mod secrecy;
mod world;
