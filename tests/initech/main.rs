//! Drives the real `initech` binary, as agents and people do.

mod config;
mod delivery;
mod crew;
mod fixture;
mod lifecycle;
mod timers;
mod wire;
mod stand_in;
mod plugin;
mod server;
mod tui;
