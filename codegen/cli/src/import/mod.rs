//! `specsmith import`: lists a server, drafts a spec, mends what the loader refuses, and prints it.

mod choices;
mod content;
mod draft;
mod keywords;
mod mend;
mod schemas;
mod tools;
mod yaml;

use std::ffi::OsString;
use std::io::{self, Write};
use std::process::Command;
use std::time::Duration;

use specsmith_client::Listing;

use self::draft::printable;
use crate::check::count;
use crate::failure::{Failure, Result};

/// Print a spec for a running MCP server, and say what it could not express
#[derive(clap::Args)]
pub struct Arguments {
    /// The server's Streamable HTTP endpoint
    #[arg(long, conflicts_with = "command")]
    url: Option<String>,
    /// A header for every request, such as 'Authorization: Bearer TOKEN'
    #[arg(long, conflicts_with = "command", value_name = "NAME: VALUE")]
    header: Vec<String>,
    /// How long the server has to start and list its tools
    #[arg(long, default_value = "60s", value_name = "DURATION", value_parser = timeout)]
    timeout: Duration,
    /// The command that serves MCP on stdio
    #[arg(last = true, required_unless_present = "url")]
    command: Vec<OsString>,
}

pub fn run(arguments: &Arguments) -> Result {
    let listing = list(arguments)?;
    let lists = [&listing.tools, &listing.resources, &listing.templates, &listing.prompts];
    if lists.iter().all(|list| list.is_empty()) {
        return Err(Failure::new(
            "the server lists no tools. Check the options that turn them on.",
        ));
    }
    let mut draft = tools::draft(&listing);
    let mended = mend::until_valid(&mut draft);
    for note in &draft.notes {
        let _ = writeln!(io::stderr(), "note: {note}");
    }
    let text = mended?;
    io::stdout()
        .write_all(text.as_bytes())
        .map_err(|error| Failure::new(format!("cannot print the spec: {error}")))?;
    let (listed, (kept, exact)) = (listing.tools.len(), draft.count_tools());
    let others = [("resources", "resource"), ("prompts", "prompt")].map(|(key, noun)| {
        let entries = draft.spec[key].as_object().filter(|entries| !entries.is_empty());
        entries
            .map(|entries| format!(" Imported {}.", count(entries.len(), noun)))
            .unwrap_or_default()
    });
    let _ = writeln!(
        io::stderr(),
        "Imported {kept} of {listed} tools, {exact} with their exact input.{}",
        others.concat()
    );
    Ok(())
}

fn list(Arguments { url, header, timeout, command }: &Arguments) -> Result<Listing> {
    let listing = match command.split_first() {
        Some((program, words)) => {
            let mut command = Command::new(program);
            command.args(words);
            specsmith_client::list_command(command, *timeout)
        }
        None => specsmith_client::list_url(url.as_deref().unwrap_or_default(), header, *timeout),
    };
    listing.map_err(|error| {
        Failure::new(error.to_string().lines().map(printable).collect::<Vec<_>>().join("\n"))
    })
}

fn timeout(text: &str) -> std::result::Result<Duration, &'static str> {
    let usable = Duration::from_millis(1)..=Duration::from_secs(3600);
    let timeout = humantime::parse_duration(text).ok().filter(|timeout| usable.contains(timeout));
    timeout.ok_or("write a duration up to 1h, such as 30s")
}
