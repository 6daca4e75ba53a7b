//! Lists, makes and removes git worktrees by running the user's own `git`. Every call blocks.
//!
//! Reading runs none of a repository's code: its hooks, filters and fsmonitor are off. A change that
//! the user asks for runs them as it would by hand.

mod branch;
mod checkout;
mod command;
mod error;
mod filters;
mod index;
mod kept;
pub mod layout;
mod status;
mod unsaved;
pub mod worktree;

pub use checkout::{Checkout, checkouts};
pub use command::withhold_variable;
pub use error::{Error, Result};
pub use filters::Filters;
pub use kept::Kept;
pub use layout::is_repository;
pub use status::is_dirty;
pub use unsaved::Unsaved;
