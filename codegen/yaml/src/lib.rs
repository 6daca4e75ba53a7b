//! Reads YAML that people write, and says where it is wrong.
//!
//! [`parse`] gives a tree of [`Node`]s that know their place, and a [`Mapping`] reads a node's
//! keys. A [`Report`] turns a place, a message and a fix into a [`Problem`]. This crate knows no
//! format and no product.

mod mapping;
mod problem;
mod tree;

pub use mapping::{Mapping, is_same_key, plain_key};
pub use problem::{Problem, Problems, Report};
pub use tree::{Entries, Entry, Kind, Node, parse, parse_as_written};
