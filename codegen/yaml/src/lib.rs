//! Reads YAML that people write, and says where it is wrong.
//!
//! [`parse`] gives a tree of [`Node`]s that know their place. A [`Report`] turns a place, a
//! message and a fix into a [`Problem`]. This crate knows no format and no product.

mod problem;
mod tree;

pub use problem::{Problem, Problems, Report};
pub use tree::{Entries, Entry, Kind, Node, parse, parse_as_written};
