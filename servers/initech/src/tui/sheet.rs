//! Sheets, the overlays that open above the panes: the MCP setup, the timers, a diff, the log and
//! the help.

use std::sync::Arc;

use initech_core::Fleet;
use initech_core::api::{Timer, tool};
use initech_core::config::{Action, Bindings};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, BorderType, Borders, Clear, Widget};
use specsmith_mcp::{Context, Via};
use specsmith_terminal::KeyCode;
use unicode_width::UnicodeWidthStr;

use super::command::{COMMANDS, Topic};
use super::diff::Diff;
use super::hints;
use super::style::{ACCENT, FOCUS, QUIET};
use super::text::{fold_command, wrap};

pub struct Sheet {
    pub topic: Topic,
    timers: Result<Vec<Timer>, String>,
    diff: Diff,
    /// The first row shown. At `usize::MAX`, the end stays in view.
    top: usize,
    /// The largest useful value of `top`, as of the last drawing.
    last_top: usize,
    height: usize,
}

impl Sheet {
    pub fn new(topic: Topic) -> Self {
        let top = if matches!(topic, Topic::Log) { usize::MAX } else { 0 };
        Self { topic, timers: Ok(Vec::new()), diff: Diff::default(), top, last_top: 0, height: 0 }
    }

    /// Loads the sheet's data ahead of drawing, which cannot wait for it.
    pub async fn load(&mut self, fleet: &Arc<Fleet>) {
        if let Topic::Diff(agent) = &self.topic {
            self.diff.load(fleet, agent).await;
        }
        if let Topic::Timers = self.topic {
            let (arguments, context) = (serde_json::json!({}), Context::new(Via::Cli));
            let reply = specsmith_mcp::call(&**fleet, tool::TIMERS, arguments, &context).await;
            self.timers = serde_json::from_str(&reply.text).map_err(|_| reply.text);
        }
    }

    pub fn scroll(&mut self, key: KeyCode) {
        let (top, page) = (self.top.min(self.last_top), self.height.max(2) - 1);
        let top = match key {
            KeyCode::Up | KeyCode::Char('k') => top.saturating_sub(1),
            KeyCode::Down | KeyCode::Char('j') => top + 1,
            KeyCode::PageUp => top.saturating_sub(page),
            KeyCode::PageDown | KeyCode::Char(' ') => top + page,
            KeyCode::Home => 0,
            KeyCode::End => usize::MAX,
            _ => return,
        };
        self.top = if top >= self.last_top { usize::MAX } else { top };
    }

    /// The sheet has no side borders, so that selecting a command's rows copies only the command.
    pub fn draw(&mut self, fleet: &Fleet, window: Rect, buffer: &mut Buffer) {
        let width = usize::from(window.width);
        let (mut keys, bindings) = (Vec::new(), &fleet.config().bindings);
        let (title, lines) = match self.topic {
            Topic::Mcp { is_revealed } => {
                if fleet.connection().is_some() {
                    keys = vec![("r", if is_revealed { "hide" } else { "reveal" }), ("c", "copy")];
                }
                ("MCP setup", setup(fleet, is_revealed, width))
            }
            Topic::Timers => ("Timers", timers(&self.timers, bindings, width)),
            Topic::Diff(_) => ("Changes", self.diff.lines(width)),
            Topic::Log => ("Log", log(fleet, width)),
            Topic::Help => ("Help", help(bindings, width)),
        };
        let height = u16::try_from(lines.len() + 2).unwrap_or(u16::MAX).min(window.height);
        self.height = usize::from(height.saturating_sub(2));
        self.last_top = lines.len() - self.height.min(lines.len());
        keys.push(("Esc", "close"));

        let more = if self.last_top > 0 { " ↑↓ more " } else { "" };
        let frame = Block::new()
            .borders(Borders::TOP | Borders::BOTTOM)
            .border_type(BorderType::Thick)
            .border_style(ACCENT)
            .title(Span::styled(format!(" {title} "), FOCUS.bold()))
            .title(Line::from(more).right_aligned())
            .title_bottom(hints::line(&keys, width));
        let area = window.centered_vertically(Constraint::Length(height));
        let shown = lines.iter().skip(self.top.min(self.last_top)).zip(frame.inner(area).rows());
        buffer.set_style(window, Style::new().dim());
        Clear.render(area, buffer);
        frame.render(area, buffer);
        shown.for_each(|(line, row)| line.render(row, buffer));
    }
}

fn setup(fleet: &Fleet, is_revealed: bool, width: usize) -> Vec<Line<'static>> {
    let connection = if is_revealed { fleet.connection() } else { fleet.hidden_connection() };
    let Some(connection) = connection else {
        let advice = "Add `mcp_port: 9200` to initech.yaml and run `initech reload`.";
        return table([("Status", "off"), ("To turn on", advice)], width);
    };
    let facts = [
        ("Status", format!("listening on port {}", connection.port)),
        ("Address", connection.url),
        ("Clients", connection.clients.to_string()),
        ("Token", connection.token),
    ];
    let mut lines = table(facts, width);
    for (client, command) in [("Claude Code", connection.claude), ("curl", connection.curl)] {
        lines.extend([Line::default(), Line::styled(format!(" {client}"), ACCENT.bold())]);
        let rows = fold_command(&command, width.saturating_sub(1));
        let indent = |(index, row)| if index == 0 { format!(" {row}") } else { row };
        lines.extend(rows.into_iter().enumerate().map(indent).map(Line::from));
    }
    lines
}

fn timers(
    timers: &Result<Vec<Timer>, String>,
    bindings: &Bindings,
    width: usize,
) -> Vec<Line<'static>> {
    let row = |Timer { id, agent, due, message }: &Timer| {
        let due = due.parse().map_or_else(|_| due.clone(), |due| local(due, "%b %-d %H:%M:%S"));
        (format!("{id}  {due}"), format!("{agent}: {message}"))
    };
    match timers {
        Err(problem) => paragraph(problem, Style::new().red(), width),
        Ok(timers) if timers.is_empty() => {
            paragraph("No timers. `initech at AGENT MESSAGE 5m` sets one.", Style::new(), width)
        }
        Ok(timers) => {
            let advice = hints::command(bindings, "timers cancel ID cancels one.");
            let advice = paragraph(&advice, QUIET, width);
            [table(timers.iter().map(row), width), advice].concat()
        }
    }
}

fn log(fleet: &Fleet, width: usize) -> Vec<Line<'static>> {
    let notices = fleet.config().notices.iter().map(|notice| ("config".into(), notice.clone()));
    let events = fleet.log().into_iter().map(|line| (local(line.time, "%a %H:%M:%S"), line.text));
    table(notices.chain(events), width)
}

fn help(bindings: &Bindings, width: usize) -> Vec<Line<'static>> {
    let bound = |action| hints::keys(bindings, [action]);
    let keys = [
        (hints::focus_keys(bindings), "Move the focus, through the pages too. So does a click"),
        (hints::agent_keys(bindings), "Go to that agent"),
        (bound(Action::Attention), "Go to the next agent that waits, died, failed or is done"),
        (bound(Action::Zoom), "Zoom in or out"),
        (hints::keys(bindings, [Action::PageUp, Action::PageDown]), "Scroll. So does the wheel"),
        (bound(Action::ScrollEnd), "Stop scrolling. So does typing"),
        (bound(Action::Search), "Search the scrollback"),
        ("Drag".into(), "Select and copy within one pane"),
        (bound(Action::Detach), "Close this window and leave the agents running"),
        (bound(Action::Quit), "Ask whether to stop every agent or to detach"),
        (bound(Action::Commands), "Open the command line. In a draft, a character is text"),
    ];
    let commands = COMMANDS.iter().map(|&(name, takes, purpose)| {
        (hints::command(bindings, &format!("{name} {takes}")), purpose)
    });
    table(keys.into_iter().filter(|(key, _)| !key.is_empty()).chain(commands), width)
}

/// Labels beside their texts, or above them in a narrow window.
fn table(
    rows: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>,
    width: usize,
) -> Vec<Line<'static>> {
    let rows: Vec<_> = rows.into_iter().collect();
    let beside = rows.iter().map(|(label, _)| label.as_ref().width() + 3).max().unwrap_or(0);
    let indent = if beside * 3 <= width { beside } else { 3 };
    let mut lines = Vec::new();
    for (label, text) in &rows {
        let mut label = format!(" {}", label.as_ref());
        if indent < beside {
            lines.push(Line::styled(std::mem::take(&mut label), ACCENT));
        }
        for row in wrap(text.as_ref(), width.saturating_sub(indent)) {
            let label = format!("{:indent$}", std::mem::take(&mut label));
            lines.push(Line::from_iter([Span::styled(label, ACCENT), row.into()]));
        }
    }
    lines
}

fn paragraph(text: &str, style: Style, width: usize) -> Vec<Line<'static>> {
    let rows = wrap(text, width.saturating_sub(1));
    rows.into_iter().map(|row| Line::styled(format!(" {row}"), style)).collect()
}

fn local(time: Timestamp, format: &str) -> String {
    time.to_zoned_datetime(TimeZone::system()).strftime(format).to_string()
}
