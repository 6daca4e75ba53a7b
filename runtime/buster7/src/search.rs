//! `search_screen`: finding lines in one session or all, now or as they appear.

use std::collections::HashMap;
use std::ops::{ControlFlow, Range};
use std::sync::Arc;
use std::time::{Duration, Instant};

use regex::Regex;
use specsmith_mcp::{Context, Result};
use tokio::task::{JoinSet, spawn_blocking};
use tokio::time::{sleep, sleep_until};

use crate::api::{Match, SearchScreenInput, SearchScreenOutput};
use crate::budget::{self, Budget};
use crate::{Session, Sessions, pattern, watcher};

/// How much of a line is shown. One match with all of its context still fits a reply.
const LINE_BYTES: usize = 600;
/// A flood of output is searched in batches.
const SEARCH_INTERVAL: Duration = Duration::from_millis(5);

struct Search {
    pattern: Regex,
    from_line: u64,
    context: u64,
    limit: usize,
    /// For each session's id, the first line that can have changed since it was searched.
    resume_at: HashMap<String, u64>,
}

pub async fn search_screen(
    sessions: &Sessions,
    input: SearchScreenInput,
    context: &Context,
) -> Result<SearchScreenOutput> {
    let deadline = watcher::deadline(context, input.timeout);
    let named = input.session.map(|session| sessions.find(&session)).transpose()?;
    let source = if input.regex { input.pattern } else { regex::escape(&input.pattern) };
    let mut search = Search {
        pattern: pattern::compile("pattern", &source, input.ignore_case)?,
        from_line: input.from_line.unwrap_or(1),
        context: input.context,
        limit: input.limit as usize,
        resume_at: HashMap::new(),
    };
    let mut list = sessions.watch();
    loop {
        let searched = named.clone().map_or_else(|| sessions.all(), |session| vec![session]);
        let changes: Vec<_> = searched.iter().map(|one| one.terminal().changes()).collect();
        let is_final = Instant::now() >= deadline
            || named.as_ref().is_some_and(|one| one.terminal().state().exit.is_some());
        let found;
        (found, search) = spawn_blocking(move || (search.run(&searched), search)).await?;
        if is_final || !found.matches.is_empty() {
            return Ok(found);
        }
        let mut changed = JoinSet::new();
        for mut receiver in changes {
            changed.spawn(async move { receiver.changed().await });
        }
        tokio::select! {
            () = context.cancelled() => return Ok(found),
            () = sleep_until(deadline.into()) => {}
            _ = list.changed() => {}
            Some(_) = changed.join_next() => sleep(SEARCH_INTERVAL).await,
        }
    }
}

impl Search {
    fn run(&mut self, sessions: &[Arc<Session>]) -> SearchScreenOutput {
        let mut found = SearchScreenOutput { matches: Vec::new(), truncated: false };
        let mut budget = Budget::default();
        for session in sessions {
            let terminal = session.terminal();
            let top =
                terminal.line_range().end().saturating_sub(2 * u64::from(terminal.size().rows));
            let resume_at = self.resume_at.insert(session.id().to_owned(), top).unwrap_or(0);
            terminal.scan_lines(resume_at.max(self.from_line), |line, text| {
                let Some(place) = self.pattern.find(text) else {
                    return ControlFlow::Continue(());
                };
                let one = self.with_context(session, line, around(text, place.range()));
                found.truncated = found.matches.len() == self.limit || !budget.try_take(&one);
                if found.truncated {
                    return ControlFlow::Break(());
                }
                found.matches.push(one);
                ControlFlow::Continue(())
            });
            if found.truncated {
                break;
            }
        }
        found
    }

    fn with_context(&self, session: &Session, line: u64, text: String) -> Match {
        let (mut before, mut after) = (Vec::new(), Vec::new());
        if self.context > 0 {
            session.terminal().scan_lines(
                line.saturating_sub(self.context).max(1),
                |number, near| {
                    if number > line + self.context {
                        return ControlFlow::Break(());
                    }
                    if number != line {
                        let side = if number < line { &mut before } else { &mut after };
                        side.push(budget::abridged(near, LINE_BYTES));
                    }
                    ControlFlow::Continue(())
                },
            );
        }
        Match { session: session.id().to_owned(), line, text, before, after }
    }
}

/// The line, or the part of a long one in which the match begins.
fn around(line: &str, place: Range<usize>) -> String {
    if budget::line_cost(line) <= LINE_BYTES {
        return line.to_owned();
    }
    let (before, rest) = line.split_at(place.start);
    let lead = budget::tail(before, LINE_BYTES / 3);
    let ellipsis = if lead.len() < before.len() { "…" } else { "" };
    format!("{ellipsis}{lead}{}", budget::abridged(rest, LINE_BYTES * 2 / 3))
}
