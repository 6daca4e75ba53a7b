//! Drives the real `terebyte` binary, as members and agents do.

mod fixture;
mod app;
mod calls;
mod doors;
mod example;
mod hostile;
mod inputs;
mod news;
mod reading;
mod relays;
mod saving;
mod wire;
mod member_changes;
mod member_files;
mod member_keys;
mod member_wire;
