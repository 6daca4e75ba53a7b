//! Runs the `specsmith` binary on projects in temporary folders.

mod check;
mod diff;
mod diff_against;
mod docs;
mod editor_schema;
mod formats;
mod import;
mod import_http;
mod import_openapi;
mod manifests;
mod new;
mod package;
mod project;
mod serve;
mod site;
