//! Drives the real `terebyte` binary, as members and agents do.

mod app;
mod calls;
mod documents;
mod doors;
mod erasing;
mod example;
mod faults;
mod fixture;
mod folders;
mod formats;
mod hostile;
mod inputs;
mod lines;
mod many_files;
mod member_changes;
mod member_files;
mod member_keys;
mod member_relays;
mod member_wire;
mod moving;
mod news;
mod reading;
mod relays;
mod saving;
mod texts;
mod wire;
