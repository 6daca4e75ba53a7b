//! Runs the `specsmith` binary on projects in temporary folders.

mod check;
mod docs;
mod project;
mod site;
