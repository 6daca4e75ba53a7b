//! Drives the real `b7` binary, as agents and people do.

mod b7;
mod chat;
mod daemon;
mod files;
mod inputs;
mod parallel_work;
mod projects;
mod remote;
mod repository;
mod sessions;
mod shell;
mod shells;
mod waiting;
mod wire;
mod wire_projects;
mod workspaces;
