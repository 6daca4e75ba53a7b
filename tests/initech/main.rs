//! Drives the real `initech` binary, as agents and people do.

mod fixture;
mod tui;
