//! The `#[tools]` attribute. Use it as `specsmith_mcp::tools`.

mod expand;
#[cfg(test)]
mod tests;

use std::env;
use std::path::Path;

use proc_macro::TokenStream;
use specsmith_build::manifest::Manifest;

/// Checks `impl api::Tools for T` against the spec that `build.rs` generated from `NAME.yaml`,
/// and implements `specsmith_mcp::Service` for `T`. Write it as `#[tools(NAME)]`.
///
/// A tool with no handler is one error, which holds an `async fn` to paste. A handler with no
/// tool is one error too.
#[proc_macro_attribute]
pub fn tools(name: TokenStream, item: TokenStream) -> TokenStream {
    expand::tools(name.into(), item.into(), read_manifest).into()
}

fn read_manifest(name: &str) -> Option<Manifest> {
    Manifest::read(Path::new(&env::var_os("OUT_DIR")?), name)
}
