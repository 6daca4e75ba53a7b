//! The last row: the address, hints, notices, and the command line while it is open.

use initech_core::api::Activity;
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Clear, Widget};
use specsmith_terminal::{Cursor, CursorShape};
use tokio::sync::mpsc;
use unicode_width::UnicodeWidthStr;

use super::app::{App, Mode};
use super::chrome::{ACCENT, ATTENTION, FOCUS, QUIET};
use super::command;
use super::text::{shorten, wrap};

/// The most useful first. Those that do not fit are left out.
const HINTS: &[(&str, &str)] =
    &[("`", "commands"), ("Alt+arrows", "focus"), ("Alt+z", "zoom"), ("Alt+q", "quit")];

pub type Notify = mpsc::UnboundedSender<Notice>;

pub struct Notice {
    pub text: String,
    pub is_problem: bool,
}

impl Notice {
    pub fn news(text: impl Into<String>) -> Self {
        Self { text: text.into(), is_problem: false }
    }

    pub fn problem(text: impl Into<String>) -> Self {
        Self { text: text.into(), is_problem: true }
    }
}

/// Gives the command line's cursor, if that is open.
pub fn draw(app: &App, buffer: &mut Buffer) -> Option<Cursor> {
    let row = buffer.area.rows().next_back()?;
    match app.mode {
        Mode::Command => return Some(draw_command_line(app, row, buffer)),
        Mode::ConfirmQuit => {
            let long = " Stop every agent and quit? y quits, any other key stays.";
            let question = if long.len() <= usize::from(row.width) { long } else { "Quit? y/n" };
            Line::styled(question, ATTENTION.bold()).render(row, buffer);
        }
        Mode::Agent | Mode::Sheet(_) => draw_status(app, row, buffer),
    }
    None
}

fn draw_status(app: &App, row: Rect, buffer: &mut Buffer) {
    let width = usize::from(row.width);
    let mut left = Line::from(address(app, width.saturating_sub(marks(app, 0).width())));
    left.extend(marks(app, width.saturating_sub(left.width())).spans);
    let room = width.saturating_sub(left.width());
    left.render(row, buffer);

    let style = |notice: &Notice| if notice.is_problem { Style::new().red() } else { ACCENT };
    match app.notices.as_slice() {
        [notice] if notice.text.width() + 2 <= room => {
            let text = format!("{} ", shorten(&notice.text, room - 2));
            Span::styled(text, style(notice)).into_right_aligned_line().render(row, buffer);
        }
        notices => {
            hints(app, room).right_aligned().render(row, buffer);
            let rows = notices.iter().flat_map(|notice| {
                let rows = wrap(&notice.text, width.saturating_sub(2)).into_iter();
                rows.map(|text| Line::styled(format!(" {text}"), style(notice).reversed()))
            });
            draw_above(rows.collect(), row, buffer);
        }
    }
}

fn address(app: &App, width: usize) -> Span<'static> {
    let Some(url) = app.fleet.connection().map(|connection| connection.url) else {
        return Span::styled(" MCP: off ", QUIET);
    };
    let host = url.split('/').nth(2).unwrap_or_default().to_owned();
    let forms = app.banner.clone().into_iter().chain([format!("MCP: {url}"), url, host]);
    let mut forms = forms.map(|form| format!(" {form} "));
    forms.find(|form| form.width() <= width).unwrap_or_default().into()
}

/// What the grid cannot show: that there is more, and who waits. Brief when there is no room.
fn marks(app: &App, room: usize) -> Line<'static> {
    let pages = app.slots.last().map_or(1, |slot| slot.page + 1);
    let page = app.slots.get(app.focus).map_or(1, |slot| slot.page + 1);
    let waiting = app.tiles.iter().filter(|tile| tile.activity == Activity::Waiting);
    let names: Vec<_> = waiting.map(|tile| tile.agent.name()).collect();
    let line = |paging: String, waiting: String| {
        let view =
            if app.is_zoomed { Some(" zoomed ".into()) } else { (pages > 1).then_some(paging) };
        let waiting = (!names.is_empty()).then(|| Span::styled(waiting, ATTENTION));
        Line::from_iter(view.map(|view| Span::styled(view, FOCUS)).into_iter().chain(waiting))
    };
    let full =
        line(format!(" page {page}/{pages} "), format!(" {} waiting (Alt+w) ", names.join(", ")));
    if full.width() <= room {
        return full;
    }
    line(format!(" {page}/{pages} "), format!(" {} waiting ", names.len()))
}

fn hints(app: &App, room: usize) -> Line<'static> {
    let hints: &[_] = match app.sheet() {
        Some(_) => &[],
        None if app.focused().is_some_and(|tile| tile.rows_back() > 0) => {
            &[("Esc", "back to the end"), ("PgUp/PgDn", "scroll")]
        }
        None => HINTS,
    };
    key_hints(hints, room)
}

pub fn key_hints(hints: &[(&'static str, &'static str)], room: usize) -> Line<'static> {
    let mut line = Line::default();
    for (key, action) in hints {
        if line.width() + key.width() + action.width() + 3 <= room {
            line.push_span(Span::styled(format!(" {key}"), ACCENT.bold()));
            line.push_span(Span::styled(format!(" {action} "), QUIET));
        }
    }
    line
}

fn draw_command_line(app: &App, row: Rect, buffer: &mut Buffer) -> Cursor {
    let (text, width) = (app.prompt.text(), usize::from(row.width));
    let choices = app.prompt.cycle().map_or_else(|| app.completions(), <[_]>::to_vec);
    let gap = if choices.join("  ").width() < width { "  " } else { " " };
    let choices = choices.join(gap);
    let usage = text.split_whitespace().next().and_then(command::usage);
    let usage = usage.filter(|_| text.contains(' ') || !choices.contains(' '));
    let help = usage.into_iter().chain([choices]);
    let rows = help.flat_map(|help| wrap(&help, width.saturating_sub(1)));
    draw_above(rows.map(|text| Line::styled(format!(" {text}"), FOCUS)).collect(), row, buffer);

    // A long line slides left, to keep the cursor in view.
    let mut shown = app.prompt.before_cursor();
    while shown.width() + 3 > width && !shown.is_empty() {
        shown = &shown[shown.ceil_char_boundary(1)..];
    }
    let rest = &text[app.prompt.before_cursor().len() - shown.len()..];
    let line = Line::from_iter([Span::styled("`", FOCUS.bold()), " ".into(), rest.into()]);
    let keys = [("Tab", "complete"), ("Esc", "cancel"), ("`", "types a backtick")];
    let keys = &keys[..if text.is_empty() { 3 } else { 2 }];
    key_hints(keys, width.saturating_sub(line.width() + 1)).right_aligned().render(row, buffer);
    line.render(row, buffer);
    let col = (2 + shown.width() as u16).min(row.width.saturating_sub(1));
    Cursor { row: row.y, col, shape: CursorShape::Block }
}

/// Over the panes, because to make room would resize every agent.
fn draw_above(lines: Vec<Line>, row: Rect, buffer: &mut Buffer) {
    let top = row.y.saturating_sub(u16::try_from(lines.len()).unwrap_or(u16::MAX));
    for (line, y) in lines.into_iter().zip(top..row.y) {
        Clear.render(Rect { y, ..row }, buffer);
        line.render(Rect { y, ..row }, buffer);
    }
}
