//! `specsmith import`: drafts a spec from a running server or an OpenAPI document, repairs what the
//! loader refuses, and prints it.

mod choices;
mod content;
mod draft;
mod keywords;
mod openapi;
#[cfg(test)]
mod properties;
mod repair;
mod schemas;
mod tools;
mod yaml;

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use specsmith_client::Listing;

use self::draft::{Draft, printable};
use crate::check::count;
use crate::failure::{Failure, Result};

/// Past this many tools, a model chooses among them poorly and some clients drop the rest.
const MANY_TOOLS: usize = 100;

/// Print a spec for a running MCP server or an OpenAPI document, and say what it could not express
#[derive(clap::Args)]
pub struct Arguments {
    /// An OpenAPI 3.0 or 3.1 document, in JSON or YAML
    #[arg(long, value_name = "FILE", conflicts_with_all = ["command", "url", "header", "timeout"])]
    openapi: Option<PathBuf>,
    #[command(flatten)]
    selection: openapi::Selection,
    /// With --openapi: the server's name, instead of one from the document's title
    #[arg(long, conflicts_with_all = ["command", "url"])]
    name: Option<String>,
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
    #[arg(last = true, required_unless_present_any = ["url", "openapi"])]
    command: Vec<OsString>,
}

pub fn run(arguments: &Arguments) -> Result {
    match &arguments.openapi {
        Some(file) => from_document(file, arguments),
        None => from_server(arguments),
    }
}

fn from_document(file: &Path, Arguments { name, selection, .. }: &Arguments) -> Result {
    name.as_deref().map(crate::new::name::check).transpose()?;
    let (mut draft, selected) = openapi::draft(file, name.as_deref(), selection)?;
    print(&mut draft)?;
    let (kept, exact) = draft.count_tools();
    let advice = match kept > MANY_TOOLS {
        true => " A model does better with fewer: choose some with --tag or --only.",
        false => "",
    };
    let selected = count(selected, "operation");
    let _ = writeln!(
        io::stderr(),
        "Imported {kept} of {selected}, {exact} with their exact input.{advice}"
    );
    Ok(())
}

/// Prints the notes on stderr, and the spec on stdout.
fn print(draft: &mut Draft) -> Result {
    let repaired = repair::until_valid(draft);
    for note in &draft.notes {
        let _ = writeln!(io::stderr(), "note: {note}");
    }
    io::stdout()
        .write_all(repaired?.as_bytes())
        .map_err(|error| Failure::new(format!("cannot print the spec: {error}")))
}

fn from_server(arguments: &Arguments) -> Result {
    let listing = list(arguments)?;
    let lists = [&listing.tools, &listing.resources, &listing.templates, &listing.prompts];
    if lists.iter().all(|list| list.is_empty()) {
        return Err(Failure::new(
            "the server lists no tools. Check the options that turn them on.",
        ));
    }
    let mut draft = tools::draft(&listing);
    print(&mut draft)?;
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

fn list(Arguments { url, header, timeout, command, .. }: &Arguments) -> Result<Listing> {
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
