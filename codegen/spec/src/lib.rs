//! Loads and checks specsmith specs.
//!
//! [`load`] reads a YAML file into a [`Spec`], or reports its [`Problems`]. Emitters see only
//! that checked model, and take their JSON Schemas and Rust names from here.

mod check;
mod form;
mod model;
pub mod names;
mod pasted;
mod resources;
mod schema;
#[cfg(test)]
mod tests;
mod types;
mod upstreams;
mod uri;

use std::fs::File;
use std::io::Read;
use std::path::Path;

pub use form::FormRevision;
pub use model::*;
pub use resources::*;
use specsmith_yaml::Report;
pub use specsmith_yaml::{Problem, Problems};
pub use types::*;
pub use upstreams::*;
pub use uri::*;

/// The largest spec. That of a REST API with a thousand operations has about 2 MiB.
const MAX_FILE_BYTES: usize = 8 << 20;

/// How strictly a spec is checked.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Strictness {
    /// For a spec that will be served.
    Strict,
    /// For a spec that is only compared or documented, and may be old. A tool that names no
    /// permission is read as having `permission: none`.
    Lenient,
}

/// Reads and checks the spec at `path`.
pub fn load(path: &Path) -> Result<Spec, Problems> {
    Strictness::Strict.load(path)
}

/// Checks the bytes of a spec. `file` is the file name to show in diagnostics.
pub fn decode(file: &str, bytes: &[u8]) -> Result<Spec, Problems> {
    Strictness::Strict.decode(file, bytes)
}

/// Checks the text of a spec. `file` is the file name to show in diagnostics.
pub fn parse(file: &str, text: &str) -> Result<Spec, Problems> {
    Strictness::Strict.parse(file, text)
}

impl Strictness {
    /// Like [`load`].
    pub fn load(self, path: &Path) -> Result<Spec, Problems> {
        let file = path.display().to_string();
        let mut bytes = Vec::new();
        File::open(path)
            .and_then(|opened| opened.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes))
            .map_err(|error| {
                let message = format!("cannot read the spec: {error}");
                Problems::of_file(&file, message, "give the path of a YAML file")
            })?;
        self.decode(&file, &bytes)
    }

    /// Like [`decode`].
    pub fn decode(self, file: &str, bytes: &[u8]) -> Result<Spec, Problems> {
        check_size(file, bytes.len())?;
        match str::from_utf8(bytes) {
            Ok(text) => self.parse(file, text),
            Err(error) => {
                let text = String::from_utf8_lossy(bytes);
                let mut report = Report::new(file, &text);
                report.error(error.valid_up_to(), "this is not UTF-8", "save the file as UTF-8");
                Err(report.into_problems())
            }
        }
    }

    fn parse(self, file: &str, text: &str) -> Result<Spec, Problems> {
        check_size(file, text.len())?;
        let text = pasted::unwrapped(text);
        checked(file, &text, self)
            .map_err(|problems| explain_by_spaces(file, &text, self, &problems).unwrap_or(problems))
    }
}

fn checked(file: &str, text: &str, strictness: Strictness) -> Result<Spec, Problems> {
    let mut report = Report::new(file, text);
    let root = specsmith_yaml::parse(text, &mut report);
    let spec = root.as_ref().and_then(|root| check::spec(root, strictness, &mut report));
    let Some((spec, root)) = spec.zip(root).filter(|_| report.errors() == 0) else {
        return Err(report.into_problems());
    };
    let mut undescribed = Report::new(file, text);
    check::comments::warn_of_truncated_texts(&root, text, &mut report);
    check::warnings::of_clients(&spec, &root, &mut report);
    check::warnings::of_descriptions(&spec, &root, &mut undescribed);
    Ok(Spec { warnings: report.into_warnings(), undescribed: undescribed.into_warnings(), ..spec })
}

/// Reports the no-break spaces instead of `problems`, if plain spaces would fix any of those.
fn explain_by_spaces(
    file: &str,
    text: &str,
    strictness: Strictness,
    problems: &Problems,
) -> Option<Problems> {
    let lines =
        |problems: &Problems| -> Vec<_> { problems.iter().map(|each| each.place).collect() };
    let left = checked(file, &pasted::with_plain_spaces(text)?, strictness).err();
    if left.is_some_and(|left| lines(&left) == lines(problems)) {
        return None;
    }
    let mut report = Report::new(file, text);
    pasted::report_spaces(text, &mut report);
    (report.errors() > 0).then(|| report.into_problems())
}

fn check_size(file: &str, bytes: usize) -> Result<(), Problems> {
    if bytes <= MAX_FILE_BYTES {
        return Ok(());
    }
    let message = format!("the spec is larger than {} MiB", MAX_FILE_BYTES >> 20);
    Err(Problems::of_file(file, message, "split it into several servers"))
}
