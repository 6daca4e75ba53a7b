//! The HTTP client behind the tools that have `http` in a spec.
//!
//! Generated code holds a table of requests, and this crate makes them: it puts the arguments in
//! their places, adds the credentials, retries what is safe to repeat, and reads the reply. A
//! handler reaches it through the generated `Upstreams`, and gets a [`Response`].

mod client;
mod encoding;
mod endpoint;
mod exchange;
mod request;
mod response;
mod table;

pub use client::Call;
pub use response::Response;

/// What generated code needs. It may change in any release.
#[doc(hidden)]
pub mod generated {
    pub use crate::client::Client;
    pub use crate::endpoint::Setting;
    pub use crate::table::*;
}
