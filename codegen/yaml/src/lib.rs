//! Reads YAML that people write, and says where it is wrong.
//!
//! [`parse`] returns a tree of [`Node`]s that record their byte offsets, and a [`Mapping`] reads a
//! node's keys. A [`Report`] turns an offset, a message and a fix into a [`Problem`]. This crate is
//! independent of any file format or product.

mod mapping;
mod problem;
mod tree;

pub use mapping::{Mapping, is_same_key, plain_key};
pub use problem::{Problem, Problems, Report};
pub use tree::{Entries, Entry, Kind, Node, parse, parse_as_written};
