//! Drives the real `b7` binary, as agents and people do.

mod agents;
mod attach;
mod b7;
mod chat;
mod connect;
mod costs;
mod daemon;
mod faults;
mod files;
mod formats;
mod inputs;
mod kept;
mod live;
mod parallel_work;
mod projects;
mod remote;
mod repository;
mod sessions;
mod shell;
mod shells;
mod typing;
mod waiting;
mod waits;
mod wire;
mod wire_projects;
mod workspaces;
