//! `specsmith diff`.

mod changes;
mod content;
mod git;
mod limits;
mod schema;
mod server;

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use changes::Changes;
use clap::error::ErrorKind;
use specsmith_spec::{Spec, Strictness};

use crate::check::load_all;
use crate::failure::{Failure, Result};

/// List what changed in a spec, and fail if a change breaks callers
#[derive(clap::Args)]
#[command(
    override_usage = "specsmith diff OLD NEW\n       specsmith diff SPEC... --against GIT-REF"
)]
pub struct Arguments {
    /// The old spec and the new one; with --against, the specs as they are now
    #[arg(required = true, value_name = "SPEC")]
    files: Vec<PathBuf>,
    /// Compare each spec with itself at this branch, tag or commit
    #[arg(long, value_name = "GIT-REF")]
    against: Option<String>,
}

pub fn run(Arguments { files, against }: &Arguments) -> Result {
    let mut breaking = 0;
    match (against, &files[..]) {
        (Some(reference), _) => {
            for (file, new) in files.iter().zip(load_all(files, Strictness::Lenient)?) {
                match git::spec_at(reference, file)? {
                    Some(old) => breaking += report(file, &old, &new),
                    None => say(file, &format!("new since {reference}")),
                }
            }
        }
        (None, [_, file]) => {
            let specs = load_all(files, Strictness::Lenient)?;
            breaking = report(file, &specs[0], &specs[1]);
        }
        (None, _) => {
            let message = "name two specs, OLD and NEW, or add --against GIT-REF\n";
            clap::Error::raw(ErrorKind::WrongNumberOfValues, message).exit()
        }
    }
    match breaking {
        0 => Ok(()),
        1 => Err(Failure::new("1 change breaks callers; undo it, or release it as breaking")),
        _ => Err(Failure::new(format!(
            "{breaking} changes break callers; undo them, or release them as breaking"
        ))),
    }
}

/// Prints the changes, and returns how many break callers.
fn report(file: &Path, old: &Spec, new: &Spec) -> usize {
    let mut changes = Changes::default();
    server::compare(old, new, &mut changes);
    content::compare(old, new, &mut changes);
    say(file, &changes.to_string());
    changes.breaking()
}

fn say(file: &Path, text: &str) {
    let _ = writeln!(io::stdout(), "{}: {text}", file.display());
}
