//! `put` and `get`.

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;

use clap::Args;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use specsmith_mcp::{Error, Result, cli};
use terebyte_core::member::{Member, Progress, Wanted};
use terebyte_core::text;

use super::say;

/// The most that `get` shows on a terminal, where it must first see that the file is text.
const MOST_SHOWN: u64 = 8 << 20;

#[derive(Args)]
pub struct Put {
    /// The room's name or id
    room: String,
    /// A file or folder on this computer, or - for standard input
    local: PathBuf,
    /// Where it goes in the room, or / for the top. Default: its own name
    path: Option<String>,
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
    /// Write over a file, or into a folder, that exists
    #[arg(long)]
    force: bool,
}

pub fn put(member: &Member, Put { room, local, path }: &Put) -> Result<()> {
    let saved = match path {
        Some(path) if local.as_os_str() == "-" => member.put_stream(room, path, io::stdin())?,
        None if local.as_os_str() == "-" => {
            return Err(Error::new("Standard input has no name. Give a PATH for it."));
        }
        _ => member.put(room, local, path.as_deref(), &progress_bar()?)?,
    };
    say(&saved.message)
}

pub fn get(member: &Member, Get { room, path, local, version, force }: &Get) -> Result<()> {
    let wanted = Wanted { room, path, version: *version };
    match local {
        Some(local) if local.as_os_str() != "-" => {
            let message = member.get(wanted, local, *force, &progress_bar()?)?;
            say(&message)
        }
        _ if io::stdout().is_terminal() => show(member, wanted),
        _ => {
            let mut output = io::stdout().lock();
            member.download(wanted)?.write_to(&mut output)?;
            Ok(output.flush()?)
        }
    }
}

fn show(member: &Member, wanted: Wanted) -> Result<()> {
    let cannot = |why: &dyn std::fmt::Display| {
        Error::new(format!(
            "“{}” is not shown, because {why}. Give a LOCAL to save it.",
            wanted.path
        ))
    };
    let (download, mut bytes) = (member.download(wanted)?, Vec::new());
    if download.size() > MOST_SHOWN {
        return Err(cannot(&"it is too large"));
    }
    download.write_to(&mut bytes)?;
    let text = text::decode(&bytes).map_err(|why| cannot(&why))?.text;
    Ok(io::stdout().write_all(cli::escape(&text).as_bytes())?)
}

/// Draws on stderr if that is a terminal, and is wiped when dropped.
fn progress_bar() -> Result<impl Fn(Progress) + Sync> {
    let style = ProgressStyle::with_template("{wide_bar} {bytes}/{total_bytes} {eta} left")?;
    let bar = ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear);
    Ok(move |Progress { done, total }| {
        bar.set_length(total);
        bar.set_position(done);
    })
}
