//! Drives the real `initech` binary, as agents and people do.

mod agents;
mod briefing;
mod commands;
mod config;
mod conversations;
mod delivery;
mod faults;
mod fixture;
mod formats;
mod lifecycle;
mod plugin;
mod server;
mod shell_agents;
mod stand_in;
mod survival;
mod timers;
mod tui;
mod wire;
mod worktrees;
