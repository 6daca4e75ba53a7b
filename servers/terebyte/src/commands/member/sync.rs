//! `sync`, once or for as long as it runs.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process;

use clap::Args;
use specsmith_mcp::{Result, cli};
use terebyte_core::member::{LocalFiles, Member, SyncEvent};
use tokio::signal::unix::{SignalKind, signal};

use super::say;
use super::transfer::{print_report, progress_bar};

#[derive(Args)]
pub struct Options {
    /// The room's name or id
    room: String,
    /// A folder on this computer
    folder: PathBuf,
    /// Its folder in the room, or / for the top. Default: its own name
    #[arg(long, value_name = "PATH")]
    to: Option<String>,
    /// Go on carrying changes as they happen, until Ctrl-C
    #[arg(long, conflicts_with = "dry_run")]
    watch: bool,
    /// Show the plan, and change nothing
    #[arg(long)]
    dry_run: bool,
}

pub fn run(member: &Member, Options { room, folder, to, watch, dry_run }: &Options) -> Result<()> {
    let folder = LocalFiles { room, local: folder, path: to.as_deref(), is_dry_run: *dry_run };
    if !watch {
        let report = member.sync(folder, &progress_bar()?)?;
        return print_report(&report);
    }
    let watcher = member.start_sync_watcher(folder, print_event)?;
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        let kinds = [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::hangup()];
        let [interrupt, terminate, hangup] = kinds.map(signal);
        let (mut interrupt, mut terminate, mut hangup) = (interrupt?, terminate?, hangup?);
        let mut next_signal = async || {
            tokio::select! {
                _ = interrupt.recv() => {}
                _ = terminate.recv() => {}
                _ = hangup.recv() => {}
            }
        };
        next_signal().await;
        // Stopping waits for any request in progress. A second signal exits at once.
        tokio::select! {
            stopped = tokio::task::spawn_blocking(move || drop(watcher)) => Ok(stopped?),
            () = next_signal() => process::exit(1),
        }
    })
}

/// Prints what the watcher reports. Write errors are ignored, so that syncing continues after the
/// terminal or pipe has closed.
fn print_event(event: SyncEvent) {
    let warn = |text: &str| Ok(writeln!(io::stderr(), "{}", cli::escape(text))?);
    let _unread = match event {
        SyncEvent::Started(report) => {
            say(&format!("{report}\nWatching for changes. Ctrl-C stops."))
        }
        SyncEvent::Changed(report) if report.is_quiet() => say(&report.to_string()),
        SyncEvent::Changed(report) => say(report.details().trim_start()),
        SyncEvent::Problem(error) => warn(&format!("{error} Trying again until it works.")),
        SyncEvent::Warning(text) => warn(&text),
    };
}
