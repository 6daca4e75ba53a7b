//! `terebyte app`, through the routes that its pages call.

mod failures;
mod files;
mod keys;
mod page;
