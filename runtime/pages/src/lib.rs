//! Serves a product's pages, signs them in and admits their WebSockets. It knows no product.
//!
//! The owner asks [`Access`] for an [`Invitation`], whose link holds a one-use code. The page,
//! served from [`Assets`], exchanges that for a bearer token, which [`Access::guard`] and
//! [`Admission`] accept. There are no cookies, since those reach every port of a host.
//! [`confine`] goes around all of the routes.

mod access;
mod assets;
mod browser;
mod codes;
mod headers;
mod refusal;
mod socket;
mod tokens;

pub use access::{Access, Invitation};
pub use assets::Assets;
pub use browser::open_in_browser;
pub use codes::CODE_LIFETIME;
pub use headers::{attachment, confine};
pub use refusal::Refusal;
pub use socket::{Admission, MAX_MESSAGE_BYTES};
