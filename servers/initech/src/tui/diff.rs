//! The sheet that shows an agent's changes. They are loaded in the background.

use std::sync::Arc;
use std::time::Duration;

use initech_core::Fleet;
use initech_core::api::tool;
use ratatui::style::Style;
use ratatui::text::Line;
use specsmith_mcp::{Context, Via};
use tokio::task::JoinHandle;
use tokio::time::timeout;

use super::style::ACCENT;
use super::text::wrap;

/// A diff that is ready this soon is shown in the sheet's first frame.
const FIRST_WAIT: Duration = Duration::from_millis(100);

#[derive(Default)]
pub enum Diff {
    #[default]
    NotStarted,
    Reading(JoinHandle<String>),
    Read(String),
}

impl Diff {
    pub async fn load(&mut self, fleet: &Arc<Fleet>, agent: &str) {
        let mut wait = Duration::ZERO;
        if let Self::NotStarted = self {
            let (fleet, arguments) = (Arc::clone(fleet), serde_json::json!({"agent": agent}));
            wait = FIRST_WAIT;
            *self = Self::Reading(tokio::spawn(async move {
                let context = Context::new(Via::Cli);
                specsmith_mcp::call(&*fleet, tool::DIFF, arguments, &context).await.text
            }));
        }
        if let Self::Reading(task) = self
            && let Ok(text) = timeout(wait, task).await
        {
            *self = Self::Read(text.unwrap_or_else(|fault| fault.to_string()));
        }
    }

    pub fn lines(&self, width: usize) -> Vec<Line<'static>> {
        let Self::Read(text) = self else { return vec![" Asking git…".into()] };
        let rows = text.lines().flat_map(|line| {
            let style = match line.as_bytes() {
                _ if line.starts_with("diff --git") => Style::new().bold(),
                [b'+', ..] => Style::new().green(),
                [b'-', ..] => Style::new().red(),
                [b'@', ..] => ACCENT,
                _ => Style::new(),
            };
            let rows = wrap(&line.replace('\t', "    "), width.saturating_sub(1));
            rows.into_iter().map(move |row| Line::styled(format!(" {row}"), style))
        });
        rows.collect()
    }
}
