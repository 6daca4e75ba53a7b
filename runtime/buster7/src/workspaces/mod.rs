//! A project's checkouts. Git is the only record of them. Every call blocks.

mod find;
mod id;
pub mod kept;
mod list;
mod ports;
mod survey;
pub mod worktree;

use specsmith_mcp::Error;

pub use self::find::{Location, find, holding, ids_in, locate};
pub use self::list::list;
pub use self::survey::compare;
use crate::api::ErrorCode;
use crate::budget;

/// Converts git's error to a tool error with the matching code.
fn refusal(error: specsmith_git::Error) -> Error {
    let code = match error {
        specsmith_git::Error::Failed(_) => ErrorCode::GitFailed,
        specsmith_git::Error::InvalidBranch(_) => ErrorCode::InvalidBranch,
    };
    code.error(budget::abridged(&error.to_string(), 20_000))
}
