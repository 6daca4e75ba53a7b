//! Lists, makes, compares and removes git worktrees by running the user's own `git`. Every call blocks.
//!
//! Reading runs none of a repository's code: its hooks, filters and fsmonitor are off. A change
//! that the user asks for runs hooks and filters, as if the user had run git by hand.

mod base;
mod branch;
mod changes;
mod checkout;
mod command;
mod config;
mod error;
mod filters;
mod include;
mod index;
mod kept;
pub mod layout;
mod status;
mod unsaved;
pub mod worktree;

pub use base::{Base, Divergence};
pub use branch::delete as delete_branch;
pub use changes::{Change, Comparison, Kind, Summary};
pub use checkout::{Checkout, checkouts};
pub use command::withhold_variable;
pub use config::Config;
pub use error::{Error, Result, listed};
pub use kept::Kept;
pub use layout::is_repository;
pub use unsaved::Unsaved;
