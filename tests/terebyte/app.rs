//! `terebyte app`, through the routes that its pages call.

mod failures;
mod files;
mod folders;
mod keys;
mod page;
