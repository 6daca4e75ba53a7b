//! Shows exchanges that the tests have pinned, so that no example can drift from the server.

use std::collections::HashMap;

use serde_json::Value;
use specsmith_spec::{Spec, Tool};
use specsmith_transcript::{Exchange, Kind, Snapshot, Status};

use super::markdown::{Markdown, text};

const MAX_LINES: usize = 60;

/// One server's pinned exchanges by tool, each with the name of its snapshot.
pub struct Examples<'a> {
    by_tool: HashMap<&'a str, Vec<(&'a str, &'a Exchange)>>,
    /// The other requests that succeeded, each with its `params`.
    requests: Vec<(Value, &'a Exchange)>,
}

impl<'a> Examples<'a> {
    pub fn new(spec: &Spec, snapshots: &'a [Snapshot]) -> Self {
        let mut by_tool = HashMap::<_, Vec<_>>::new();
        let mut requests = Vec::new();
        for Snapshot { name, transcript } in snapshots {
            let exchanges = transcript.exchanges.iter().filter(|_| transcript.server == spec.name);
            for exchange in exchanges {
                match (exchange.kind, exchange.status) {
                    (Kind::Request, Status::Ok) => {
                        requests.extend(exchange.sent.parse().ok().zip(Some(exchange)));
                    }
                    (Kind::Request, _) => {}
                    _ => by_tool.entry(&*exchange.name).or_default().push((&**name, exchange)),
                }
            }
        }
        Self { by_tool, requests }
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

    /// The first in the snapshot that is named after the tool, or else the first of all.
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
