//! Drives the real `b7` binary, as agents and people do.

mod b7;
mod daemon;
mod remote;
