//! `specsmith check`.

use std::io::{self, Write};
use std::path::PathBuf;

use specsmith_spec::{Reading, Spec};

use crate::failure::{Failure, Result};

/// Check specs, and show each problem with its line and a fix
#[derive(clap::Args)]
pub struct Arguments {
    /// The specs to check
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Fail on a warning too
    #[arg(long)]
    strict: bool,
}

pub fn run(Arguments { files, strict }: &Arguments) -> Result {
    let mut warned = false;
    for (file, spec) in files.iter().zip(load_all(files, Reading::Strict)?) {
        for warning in spec.warnings.iter().chain(&spec.undescribed) {
            warned = true;
            let _ = writeln!(io::stderr(), "{warning}\n");
        }
        let count = spec.tools.len();
        let noun = if count == 1 { "tool" } else { "tools" };
        let _ = writeln!(io::stdout(), "{}: ok, {count} {noun}", file.display());
    }
    if *strict && warned {
        return Err(Failure::new("--strict allows no warnings; mend those above"));
    }
    Ok(())
}

/// Every spec, or the problems of all that have any.
pub fn load_all(files: &[PathBuf], reading: Reading) -> Result<Vec<Spec>> {
    let (mut specs, mut diagnostics) = (Vec::new(), Vec::new());
    for file in files {
        match reading.load(file) {
            Ok(spec) => specs.push(spec),
            Err(problems) => diagnostics.push(problems.to_string()),
        }
    }
    if diagnostics.is_empty() { Ok(specs) } else { Err(Failure::diagnostics(&diagnostics)) }
}
