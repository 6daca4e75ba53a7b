//! Lists and reads a workspace's files, and browses folders. Every call blocks.

mod changed;
mod dirs;
mod filter;
mod list;
mod path;
mod read;
mod recent;
mod text;

pub use self::changed::list_changed;
pub use self::dirs::list_dirs;
pub use self::list::Listings;
pub use self::read::Reader;
