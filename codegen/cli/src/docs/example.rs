//! Takes examples from the tests' snapshots, so that they always match the real server.

use std::collections::HashMap;

use serde_json::Value;
use specsmith_spec::{Spec, Tool};
use specsmith_transcript::{Exchange, Kind, Snapshot, Status};

use super::help::{self, Help};
use super::markdown::{Markdown, text};

const MAX_LINES: usize = 60;

/// One server's pinned exchanges by tool, each with the name of its snapshot.
pub struct Examples<'a> {
    by_tool: HashMap<&'a str, Vec<(&'a str, &'a Exchange)>>,
    /// The other requests that succeeded, each with its `params`.
    requests: Vec<(Value, &'a Exchange)>,
    helps: Vec<Help<'a>>,
}

impl<'a> Examples<'a> {
    pub fn new(spec: &Spec, snapshots: &'a [Snapshot]) -> Self {
        let mut by_tool = HashMap::<_, Vec<_>>::new();
        let (mut requests, mut helps) = (Vec::new(), Vec::new());
        for Snapshot { name, transcript } in snapshots {
            let exchanges = transcript.exchanges.iter().filter(|_| transcript.server == spec.name);
            for exchange in exchanges {
                match (exchange.kind, exchange.status) {
                    (Kind::Request, Status::Ok) => {
                        requests.extend(exchange.sent.parse().ok().zip(Some(exchange)));
                    }
                    (Kind::Request, _) => {}
                    _ if exchange.name == Exchange::HELP => helps.push(Help::new(spec, exchange)),
                    _ => by_tool.entry(&*exchange.name).or_default().push((&**name, exchange)),
                }
            }
        }
        Self { by_tool, requests, helps }
    }

    /// The help of a tool's command, which is pinned if the command has hand-written options.
    pub fn help(&self, tool: &Tool) -> Option<&Help<'a>> {
        self.helps.iter().find(|help| help.words == tool.cli)
    }

    pub fn hand_written_commands(&self, spec: &Spec) -> impl Iterator<Item = &Help<'a>> {
        self.helps.iter().filter(|help| spec.handlers().all(|tool| help.words != tool.cli))
    }

    /// A sentence for each parameter or flag that the tool's examples use and the tool now lacks.
    pub fn stale(&self, spec: &Spec, tool: &Tool) -> Vec<String> {
        let mut problems = Vec::new();
        for exchange in [Status::Ok, Status::Refused].map(|status| self.best(tool, status)) {
            let Some(exchange) = exchange else { continue };
            // An example of a failure may use an unknown name on purpose, to show how it is
            // refused.
            let is_refused = |name: &String| {
                exchange.status == Status::Refused && exchange.reply.contains(name.as_str())
            };
            let unknown = self.unknown_names(spec, tool, exchange);
            problems.extend(unknown.into_iter().filter(|name| !is_refused(name)).map(|name| {
                format!(
                    "the example of {}'s `{}` uses `{}`, which the spec lacks; correct the test \
                     and record its snapshot again",
                    spec.name,
                    tool.name,
                    name.escape_debug()
                )
            }));
        }
        problems.dedup();
        problems
    }

    fn unknown_names(&self, spec: &Spec, tool: &Tool, exchange: &Exchange) -> Vec<String> {
        if exchange.kind == Kind::Call {
            let Ok(Value::Object(arguments)) = exchange.sent.parse() else { return Vec::new() };
            let names = arguments.into_iter().map(|(name, _)| name);
            return names
                .filter(|name| tool.input.iter().all(|field| field.name != *name))
                .collect();
        }
        let is_known = |flag: &str| {
            ["json", "yes"].contains(&flag)
                || tool.input.iter().chain(&spec.settings).any(|field| field.has_flag(flag))
                || self.helps.iter().any(|help| help::flags(help.text).any(|known| known == flag))
        };
        // Flags within quotes, or after `--`, are a parameter's text.
        let before_text = exchange.sent.split(" -- ").next().unwrap_or_default();
        let flags = before_text.split('\'').step_by(2).flat_map(help::flags);
        flags.filter(|flag| !is_known(flag)).map(|flag| format!("--{flag}")).collect()
    }

    /// The first success of `method` whose `params` fit.
    pub fn request(&self, method: &str, fits: impl Fn(&Value) -> bool) -> Option<&'a Exchange> {
        let found = self.requests.iter().find(|(sent, one)| one.name == method && fits(sent));
        Some(found?.1)
    }

    pub fn write(&self, page: &mut Markdown, tool: &Tool) {
        let (success, failure) = (self.best(tool, Status::Ok), self.best(tool, Status::Refused));
        if success.is_some() || failure.is_some() {
            introduce(page);
        } else if tool.mcp && !tool.examples.is_empty() {
            page.heading(2, "Example arguments");
            tool.examples.iter().for_each(|example| page.code_block("json", &example.to_string()));
        }
        for (heading, exchange) in [("A success", success), ("A failure", failure)] {
            if let Some(exchange) = exchange {
                page.heading(3, heading);
                show(page, exchange);
            }
        }
    }

    /// Picks the first matching exchange in the snapshot that is named after the tool, or else the
    /// first in any snapshot.
    fn best(&self, tool: &Tool, status: Status) -> Option<&'a Exchange> {
        let candidates =
            self.by_tool.get(&*tool.name)?.iter().filter(|(_, one)| one.status == status);
        let best = candidates.min_by_key(|(snapshot, exchange)| {
            (*snapshot != tool.name, !snapshot.starts_with(&tool.name), exchange.kind == Kind::Run)
        });
        Some(best?.1)
    }
}

pub fn write_one(page: &mut Markdown, exchange: &Exchange) {
    introduce(page);
    show(page, exchange);
}

fn introduce(page: &mut Markdown) {
    page.heading(2, "Example");
    page.block("Recorded from the real server by its tests, with what varies in `[brackets]`.");
}

fn show(page: &mut Markdown, exchange: &Exchange) {
    if let Some(remark) = &exchange.remark {
        page.block(text(remark));
    }
    if exchange.kind == Kind::Run {
        let session = format!("$ {}\n{}", exchange.sent, shorten(&exchange.reply));
        return page.code_block("console", session.trim_end());
    }
    page.block("Arguments:");
    show_body(page, &exchange.sent);
    page.block("Reply:");
    show_body(page, &exchange.reply);
}

fn show_body(page: &mut Markdown, body: &str) {
    match serde_json::from_str::<Value>(body) {
        Ok(json) if body.len() > 72 => page.code_block("json", &shorten(&format!("{json:#}"))),
        Ok(_) => page.code_block("json", body),
        Err(_) => page.code_block("text", &shorten(body)),
    }
}

fn shorten(body: &str) -> String {
    let lines: Vec<_> = body.trim_end().lines().collect();
    match lines.split_at_checked(MAX_LINES) {
        Some((head, rest @ [_, _, ..])) => {
            format!("{}\n… {} more lines", head.join("\n"), rest.len())
        }
        _ => lines.join("\n"),
    }
}
