//! `put` and `get`.

use std::io::{self, IsTerminal, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use clap::Args;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use specsmith_mcp::{Error, Result};
use terebyte_core::member::{LocalFiles, Member, Progress, Report, Wanted};

use super::{read, say};

#[derive(Args)]
pub struct Put {
    /// The room's name or id
    room: String,
    /// A file or folder on this computer, or - for standard input. With --to, any number
    #[arg(required = true)]
    local: Vec<PathBuf>,
    /// Where it goes in the room, or / for the top. Default: its own name. A word after LOCAL
    /// means the same, unless it names something on this computer
    #[arg(long, value_name = "PATH")]
    to: Option<String>,
    /// Also save over files that have changed in the room. Their versions stay in the history
    #[arg(long)]
    force: bool,
    /// Show the plan, and change nothing
    #[arg(long)]
    dry_run: bool,
}

#[derive(Args)]
pub struct Get {
    /// The room's name or id
    room: String,
    /// A file or folder in the room, or / for everything
    path: String,
    /// Where to write it. Default: print the file
    local: Option<PathBuf>,
    /// An earlier version of the file, from `history`
    #[arg(long)]
    version: Option<u64>,
    /// Write over a file, or into a folder, that exists. Work that the room lacks is kept
    #[arg(long)]
    force: bool,
}

pub fn put(member: &Member, Put { room, local, to, force, dry_run }: &Put) -> Result<()> {
    let put_one = |local: &Path, path: Option<&str>| {
        if local.as_os_str() != "-" {
            let offered = LocalFiles { room, local, path, is_dry_run: *dry_run };
            let report = member.put(offered, *force, &progress_bar()?)?;
            return print_report(&report);
        }
        match path {
            _ if *dry_run => Err(Error::new("Standard input has no plan. Leave out --dry-run.")),
            Some(path) => say(&member.put_stream(room, path, io::stdin())?.message),
            None => Err(Error::new("Standard input has no name. Give a PATH for it.")),
        }
    };
    match (&local[..], to) {
        ([local], to) => put_one(local, to.as_deref()),
        ([local, path], None) if !may_be_a_glob(local, path) => {
            put_one(local, Some(path.to_str().ok_or_else(|| Error::new("PATH is not UTF-8."))?))
        }
        ([local, path], None) => {
            let (local, path) = (local.display(), path.display());
            Err(Error::new(format!(
                "Nothing was saved, because {path} is on this computer too, and a pattern such \
                 as * may have put it there. To save both, add --to / or --to FOLDER. To save \
                 {local} under that name, write --to {path}."
            )))
        }
        (_, None) => {
            Err(Error::new("Nothing was saved. To save several files, add --to / or --to FOLDER."))
        }
        (several, Some(folder)) => several.iter().try_for_each(|local| {
            let name = local.file_name().and_then(|name| name.to_str()).ok_or_else(|| {
                Error::new(format!("{} has no name that a room can take.", local.display()))
            })?;
            put_one(local, Some(&format!("{folder}/{name}")))
        }),
    }
}

/// Whether the two arguments could both come from one shell glob.
fn may_be_a_glob(local: &Path, path: &Path) -> bool {
    let (Ok(first), Ok(second)) = (local.metadata(), path.metadata()) else { return false };
    let is_same = (first.dev(), first.ino()) == (second.dev(), second.ino());
    let means_folder = first.is_file() && path.as_os_str().as_encoded_bytes().ends_with(b"/");
    let is_sibling = path.file_name().is_some() && path.parent() == local.parent();
    !is_same && (!second.is_dir() || is_sibling && !means_folder)
}

/// Prints a report, or returns it as an error if any file failed to transfer.
pub fn print_report(report: &Report) -> Result<()> {
    match report.has_failures() {
        true => Err(Error::new(report.to_string())),
        false => say(&report.to_string()),
    }
}

pub fn get(member: &Member, Get { room, path, local, version, force }: &Get) -> Result<()> {
    let wanted = Wanted { room, path, version: *version };
    match local {
        Some(local) if local.as_os_str() != "-" => {
            let report = member.get(wanted, local, *force, &progress_bar()?)?;
            print_report(&report)
        }
        _ if io::stdout().is_terminal() => read::print(member, wanted, None),
        _ => {
            let mut output = io::stdout().lock();
            member.download(wanted)?.write_to(&mut output)?;
            Ok(output.flush()?)
        }
    }
}

/// A progress bar that draws on stderr if that is a terminal, and is cleared when it is dropped.
pub fn progress_bar() -> Result<impl Fn(Progress) + Sync> {
    let style = ProgressStyle::with_template("{wide_bar} {bytes}/{total_bytes} {eta} left")?;
    let bar = ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear);
    Ok(move |Progress { done, total }| {
        bar.set_length(total);
        bar.set_position(done);
    })
}
