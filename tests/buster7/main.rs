//! Drives the real `b7` binary, as agents and people do.

mod b7;
mod daemon;
mod inputs;
mod remote;
mod sessions;
mod shell;
mod shells;
mod waiting;
mod wire;
