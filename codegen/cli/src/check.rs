//! `specsmith check`.

use std::io::{self, Write};
use std::path::PathBuf;

use specsmith_spec::{Spec, Strictness};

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
    for (file, spec) in files.iter().zip(load_all(files, Strictness::Strict)?) {
        for warning in spec.warnings.iter().chain(&spec.undescribed) {
            warned = true;
            let _ = writeln!(io::stderr(), "{warning}\n");
        }
        let mut counts = vec![count(spec.tools.len(), "tool")];
        let others = [
            (spec.resources.len(), "resource"),
            (spec.prompts.len(), "prompt"),
            (spec.upstreams.len(), "upstream"),
        ];
        counts.extend(
            others.iter().filter(|(many, _)| *many > 0).map(|(many, noun)| count(*many, noun)),
        );
        let _ = writeln!(io::stdout(), "{}: ok, {}", file.display(), counts.join(", "));
    }
    if *strict && warned {
        return Err(Failure::new("--strict allows no warnings; fix those above"));
    }
    Ok(())
}

pub fn count(many: usize, noun: &str) -> String {
    format!("{many} {noun}{}", if many == 1 { "" } else { "s" })
}

/// Loads every spec. If any fail, returns the problems of all of those.
pub fn load_all(files: &[PathBuf], strictness: Strictness) -> Result<Vec<Spec>> {
    let (mut specs, mut diagnostics) = (Vec::new(), Vec::new());
    for file in files {
        match strictness.load(file) {
            Ok(spec) => specs.push(spec),
            Err(problems) => diagnostics.push(problems.to_string()),
        }
    }
    if diagnostics.is_empty() { Ok(specs) } else { Err(Failure::diagnostics(&diagnostics)) }
}
