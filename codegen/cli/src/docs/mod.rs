//! `specsmith docs`: specs and snapshots become Markdown, and all Markdown becomes a site.

mod example;
mod html;
mod manual;
mod markdown;
mod navigation;
mod output;
mod page;
mod reference;
mod shape;
mod site;
mod sources;
mod tool_page;
mod usage;

use std::io::{self, Write};
use std::path::PathBuf;

use self::manual::Manual;
use self::output::Output;
use self::reference::Reference;
use self::site::Site;
use self::sources::Sources;
use crate::failure::{Failure, Result};

/// Write a reference page for each tool, and build the documentation site
///
/// With no SPEC, this finds the project's spec folder here or above, writes the reference as
/// Markdown into spec/docs/reference, and builds all of spec/docs into target/site.
#[derive(clap::Args)]
pub struct Arguments {
    /// Document these specs instead of the project's
    #[arg(value_name = "SPEC", requires = "out")]
    specs: Vec<PathBuf>,
    /// Where the site goes
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// A folder of Markdown pages to add, with README.md as the index
    #[arg(long, value_name = "DIR", requires = "specs")]
    pages: Option<PathBuf>,
    /// A folder of snapshots to take examples from; may be repeated
    #[arg(long, value_name = "DIR", requires = "specs")]
    snapshots: Vec<PathBuf>,
    /// Write nothing, and fail if the reference is stale or a link is broken
    #[arg(long)]
    check: bool,
}

pub fn run(arguments: &Arguments) -> Result {
    let sources = Sources::find(arguments)?;
    let (specs, snapshots) = (sources.load_specs()?, sources.load_snapshots()?);
    let manual = sources.pages.as_deref().map(Manual::read).transpose()?.unwrap_or_default();
    let references: Vec<_> = specs.iter().map(|spec| Reference::new(spec, &snapshots)).collect();
    let site = Site::build(&manual, &references)?;

    let mut outputs = vec![Output::reference(&sources.reference, &references)];
    if !arguments.check || !arguments.specs.is_empty() {
        outputs.push(Output::site(&sources.site, site.files));
    }
    let changes = output::compare(outputs)?;
    if arguments.check {
        return check(&changes.describe(), &site.broken_links, &arguments.command());
    }
    changes.apply()?;
    for link in &site.broken_links {
        let _ = writeln!(io::stderr(), "warning: {link}");
    }
    let _ = writeln!(io::stdout(), "{}", sources.site.join("index.html").display());
    Ok(())
}

fn check(stale: &[String], broken_links: &[String], command: &str) -> Result {
    let mut errors: Vec<_> = broken_links.iter().map(|link| format!("error: {link}")).collect();
    if !stale.is_empty() {
        let stale = stale.join("\n  ");
        errors.push(format!("error: the docs are stale; run `{command}`\n  {stale}"));
    }
    if errors.is_empty() { Ok(()) } else { Err(Failure::diagnostics(&errors)) }
}

impl Arguments {
    /// The command that writes what these arguments check.
    fn command(&self) -> String {
        let quote = |path: &PathBuf| usage::quote(&path.to_string_lossy());
        let mut words = vec!["specsmith docs".to_owned()];
        words.extend(self.specs.iter().map(quote));
        words.extend(self.out.iter().map(|folder| format!("--out {}", quote(folder))));
        words.extend(self.pages.iter().map(|folder| format!("--pages {}", quote(folder))));
        words.extend(self.snapshots.iter().map(|folder| format!("--snapshots {}", quote(folder))));
        words.join(" ")
    }
}
