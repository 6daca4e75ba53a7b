//! Loads and checks specsmith specs.
//!
//! [`load`] reads a YAML file into a [`Spec`], or reports its [`Problems`]. Emitters see only
//! that checked model, and take their JSON Schemas and Rust names from here.

mod check;
mod model;
pub mod names;
mod schema;
#[cfg(test)]
mod tests;

use std::fs::File;
use std::io::Read;
use std::path::Path;

pub use model::*;
use specsmith_yaml::Report;
pub use specsmith_yaml::{Problem, Problems};

const LARGEST_FILE: usize = 2 << 20;

/// Reads and checks the spec at `path`.
pub fn load(path: &Path) -> Result<Spec, Problems> {
    let file = path.display().to_string();
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|opened| opened.take(LARGEST_FILE as u64 + 1).read_to_end(&mut bytes))
        .map_err(|error| {
            let message = format!("cannot read the spec: {error}");
            Problems::of_file(&file, message, "give the path of a YAML file")
        })?;
    check_size(&file, bytes.len())?;
    match str::from_utf8(&bytes) {
        Ok(text) => parse(&file, text),
        Err(error) => {
            let text = String::from_utf8_lossy(&bytes);
            let mut report = Report::new(&file, &text);
            report.error(error.valid_up_to(), "this is not UTF-8", "save the file as UTF-8");
            Err(report.into_problems())
        }
    }
}

/// Checks the text of a spec. `file` is the name that its problems give.
pub fn parse(file: &str, text: &str) -> Result<Spec, Problems> {
    check_size(file, text.len())?;
    let text = text.trim_start_matches('\u{feff}');
    let mut report = Report::new(file, text);
    let spec =
        specsmith_yaml::parse(text, &mut report).and_then(|root| check::spec(&root, &mut report));
    match spec {
        Some(spec) if report.errors() == 0 => Ok(Spec { warnings: report.into_warnings(), ..spec }),
        _ => Err(report.into_problems()),
    }
}

fn check_size(file: &str, bytes: usize) -> Result<(), Problems> {
    if bytes <= LARGEST_FILE {
        return Ok(());
    }
    let message = format!("the spec is larger than {} MiB", LARGEST_FILE >> 20);
    Err(Problems::of_file(file, message, "split it into several servers"))
}
