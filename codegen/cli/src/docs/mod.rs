//! `specsmith docs`: specs and snapshots become Markdown, and all Markdown becomes a site.

mod build;
mod content_page;
mod example;
mod help;
mod html;
mod llms;
mod manifests;
mod manual;
mod markdown;
mod navigation;
mod output;
mod page;
mod pictures;
mod reference;
mod search;
mod serve;
mod shape;
mod site;
mod sources;
mod tool_page;
mod usage;
mod watch;

use std::io::{self, Write};
use std::path::PathBuf;

use self::build::Build;
pub use self::manifests::settings::for_registry as setting_for_registry;
use self::sources::Sources;
use crate::failure::Result;

/// Write a reference page for each tool, and build the documentation site
///
/// With no SPEC, this finds the project's spec folder here or above, writes the reference as
/// Markdown into spec/docs/reference, builds all of spec/docs into target/site, and updates the
/// files that spec/manifests.toml lists.
#[derive(Clone, clap::Args)]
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
    /// A list of the manifests and skills to keep in step with the specs
    #[arg(long, value_name = "FILE", requires = "specs")]
    manifests: Option<PathBuf>,
    /// Write nothing, and fail if the reference, an example, a manifest or a skill is stale or a link is broken
    #[arg(long)]
    check: bool,
    /// Serve the site on 127.0.0.1, and rebuild it whenever a source changes
    #[arg(long, conflicts_with = "check")]
    serve: bool,
    /// The port to serve on; 0 takes any free one
    #[arg(long, default_value_t = 4410, requires = "serve")]
    port: u16,
}

pub fn run(arguments: &Arguments) -> Result {
    if arguments.serve {
        return serve::run(arguments);
    }
    let sources = Sources::find(arguments)?;
    if arguments.check {
        // A project's own site is not committed, so the site is checked only when specs are named
        // on the command line.
        return Build::new(&sources, !arguments.specs.is_empty())?.check(&arguments.command());
    }
    Build::new(&sources, true)?.write()?;
    let _ = writeln!(io::stdout(), "{}", sources.site.join("index.html").display());
    Ok(())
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
        words.extend(self.manifests.iter().map(|file| format!("--manifests {}", quote(file))));
        words.join(" ")
    }
}
