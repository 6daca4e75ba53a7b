//! Generates a server's Rust from its spec. A `build.rs` is one call for each spec:
//!
//! ```text
//! fn main() {
//!     specsmith_build::generate("notes.yaml");
//! }
//! ```
//!
//! The output is thin (types, a trait, dispatch and a table), and its logic is in `specsmith-mcp`.

mod enums;
mod extras;
mod handlers;
mod linker;
#[doc(hidden)]
pub mod manifest;
mod methods;
mod syntax;
mod table;
#[cfg(test)]
mod tests;
mod types;
mod upstreams;

use std::error::Error;
use std::path::Path;
use std::{env, fs};

pub use linker::{optimize_startup, optimize_startup_of};
use manifest::Manifest;
use quote::quote;
use specsmith_spec::Spec;

/// Generates `NAME.rs` in `OUT_DIR` from the spec at `path`, which ends in `NAME.yaml`, for
/// `specsmith_mcp::include_spec!("NAME")` and `#[specsmith_mcp::tools(NAME)]`.
///
/// The spec's problems and warnings become Cargo's, so a problem fails the build.
pub fn generate(path: impl AsRef<Path>) {
    let path = path.as_ref();
    println!("cargo::rerun-if-changed={}", path.display());
    match env::var_os("OUT_DIR") {
        Some(out_dir) => print!("{}", directives(path, Path::new(&out_dir))),
        None => println!("cargo::error=OUT_DIR is not set; call `generate` from build.rs"),
    }
}

/// Writes the files, and returns what to tell Cargo. It reads one line for each directive.
fn directives(path: &Path, out_dir: &Path) -> String {
    let (level, text) = match write_files(path, out_dir) {
        Ok(spec) => {
            ("warning", spec.warnings.iter().map(|warning| format!("{warning}\n")).collect())
        }
        Err(error) => ("error", error.to_string()),
    };
    text.lines().map(|line| format!("cargo::{level}={line}\n")).collect()
}

fn write_files(path: &Path, out_dir: &Path) -> Result<Spec, Box<dyn Error>> {
    let name = path.file_stem().unwrap_or_default().to_string_lossy();
    // Messages name the file that an editor should open, not a crate's link to it.
    let source = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let spec = specsmith_spec::load(&source)?;
    let manifest = Manifest::new(&spec, &source.to_string_lossy());
    write(&out_dir.join(format!("{name}.rs")), &rust(&spec)?)?;
    write(&Manifest::path(out_dir, &name), &serde_json::to_string(&manifest)?)?;
    Ok(spec)
}

/// The features of `specsmith-mcp` that a spec's code needs.
#[doc(hidden)]
pub fn features(spec: &Spec) -> Vec<&'static str> {
    let asks = spec.handlers().any(specsmith_spec::Tool::is_asking);
    [("asks", asks), ("dates", types::has_dates(spec))]
        .into_iter()
        .filter(|(_, on)| *on)
        .map(|(name, _)| name)
        .collect()
}

fn rust(spec: &Spec) -> syn::Result<String> {
    let parts = [
        types::emit(spec),
        handlers::emit(spec),
        table::emit(spec),
        extras::emit(spec),
        upstreams::emit(spec),
    ];
    let code = prettyplease::unparse(&syn::parse2(quote!(#(#parts)*))?);
    Ok(format!(
        "// Generated from the spec of {}. Edit the spec, not this file.\n\n{code}",
        spec.name
    ))
}

fn write(path: &Path, text: &str) -> Result<(), String> {
    if fs::read(path).is_ok_and(|old| old == text.as_bytes()) {
        return Ok(());
    }
    fs::write(path, text).map_err(|error| format!("cannot write {}: {error}", path.display()))
}
