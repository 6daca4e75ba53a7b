//! The last row: the address, hints, notices, and the command line while it is open.

use initech_core::config::Action;
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Clear, Widget};
use specsmith_terminal::{Cursor, CursorShape};
use unicode_width::UnicodeWidthStr;

use super::alert::Alert;
use super::app::{App, Mode};
use super::notice::Notice;
use super::prompt::Prompt;
use super::style::{ACCENT, ATTENTION, FOCUS, QUIET};
use super::text::{shorten, wrap};
use super::{command, hints};

/// The width of an address such as ` 127.0.0.1:9200 `.
const SHORT_ADDRESS: usize = 16;

/// Returns the command line's cursor, if that is open.
pub fn draw(app: &App, buffer: &mut Buffer) -> Option<Cursor> {
    let row = buffer.area.rows().next_back()?;
    let mut ask = |long: String, short: &str| {
        let question = if long.width() <= usize::from(row.width) { long } else { short.into() };
        Line::styled(question, ATTENTION.bold()).render(row, buffer);
    };
    match &app.mode {
        Mode::Command => return Some(draw_command_line(app, row, buffer)),
        Mode::Search(search) => {
            let summary = search.summary();
            let keys = [(&*summary, ""), ("Enter/↑", "older"), ("↓", "newer"), ("Esc", "close")];
            return Some(draw_prompt(" search ", &search.prompt, &keys, row, buffer));
        }
        Mode::ConfirmQuit => {
            let long =
                " Stop every agent and quit? y stops them, d only detaches, any other key stays.";
            ask(long.into(), "Stop all? y/n, d detaches");
        }
        Mode::ConfirmRemove(name) => ask(
            format!(" {name} is still working. Remove it? y removes, any other key keeps it."),
            "Still working. Remove? y/n",
        ),
        Mode::Agent | Mode::Sheet(_) => draw_status(app, row, buffer),
    }
    None
}

fn draw_status(app: &App, row: Rect, buffer: &mut Buffer) {
    let width = usize::from(row.width);
    // An agent's name matters more than the long forms of the address.
    let marks = marks(app, width.saturating_sub(SHORT_ADDRESS).max(width / 2));
    let mut left = Line::from(address(app, width.saturating_sub(marks.width())));
    left.extend(marks.spans);
    let room = width.saturating_sub(left.width());
    left.render(row, buffer);

    let style = |notice: &Notice| if notice.is_problem { Style::new().red() } else { ACCENT };
    match app.notices.as_slice() {
        [notice] if notice.text.width() + 2 <= room => {
            let text = format!("{} ", shorten(&notice.text, room - 2));
            Span::styled(text, style(notice)).into_right_aligned_line().render(row, buffer);
        }
        notices => {
            key_hints(app, room).right_aligned().render(row, buffer);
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

/// Indicators for what the grid cannot show: the page or zoom, and which agents need attention. If
/// there is too little room, the least urgent alerts show a count instead of names.
fn marks(app: &App, room: usize) -> Line<'static> {
    let pages = app.slots.last().map_or(1, |slot| slot.page + 1);
    let page = app.slots.get(app.focus).map_or(1, |slot| slot.page + 1);
    let with = |alert| {
        let tiles = app.tiles.iter().filter(|tile| tile.alerts.alert() == Some(alert));
        let names: Vec<_> = tiles.map(|tile| tile.agent.name()).collect();
        (!names.is_empty()).then_some((alert, names))
    };
    let alerts: Vec<_> = Alert::ALL.into_iter().filter_map(with).collect();
    let key = hints::key(app.bindings(), Action::Attention);
    let line = |named: usize, is_full: bool| {
        let paging = format!(" {}{page}/{pages} ", if is_full { "page " } else { "" });
        let view =
            if app.is_zoomed { Some(" zoomed ".into()) } else { (pages > 1).then_some(paging) };
        let alerts = alerts.iter().enumerate().map(|(index, (alert, names))| {
            let who = if index < named { names.join(", ") } else { names.len().to_string() };
            let has_key = is_full && index == 0 && !key.is_empty();
            let key = if has_key { format!("({key}) ") } else { String::new() };
            Span::styled(format!(" {who} {} {key}", alert.word()), alert.style())
        });
        Line::from_iter(view.map(|view| Span::styled(view, FOCUS)).into_iter().chain(alerts))
    };
    let briefer = (0..=alerts.len()).rev().map(|named| line(named, false));
    let mut forms = [line(alerts.len(), true)].into_iter().chain(briefer);
    forms.find(|form| form.width() <= room).unwrap_or_else(|| line(0, false))
}

/// The most useful first.
fn key_hints(app: &App, room: usize) -> Line<'static> {
    let key = |action| hints::key(app.bindings(), action);
    let search = (key(Action::Search), "search");
    let keys = match app.sheet() {
        Some(_) => Vec::new(),
        None if app.focused().is_some_and(|tile| tile.rows_back() > 0) => {
            let paging = hints::keys(app.bindings(), [Action::PageUp, Action::PageDown]);
            vec![(key(Action::ScrollEnd), "back to the end"), (paging, "scroll"), search]
        }
        None => vec![
            (key(Action::Commands), "commands"),
            (hints::focus_keys(app.bindings()), "focus"),
            (key(Action::Zoom), "zoom"),
            (key(Action::Quit), "quit"),
            (key(Action::Detach), "detach"),
            search,
        ],
    };
    hints::line(&keys, room)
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

    let opener = hints::key(app.bindings(), Action::Commands);
    let keys = [("Tab", "complete"), ("Esc", "cancel"), (&opener, "types it")];
    draw_prompt("`", &app.prompt, &keys[..if text.is_empty() { 3 } else { 2 }], row, buffer)
}

fn draw_prompt(
    label: &str,
    prompt: &Prompt,
    keys: &[(&str, &'static str)],
    row: Rect,
    buffer: &mut Buffer,
) -> Cursor {
    let (width, start) = (usize::from(row.width), label.width() + 1);
    // A long line slides left, to keep the cursor in view.
    let mut shown = prompt.before_cursor();
    while start + shown.width() >= width && !shown.is_empty() {
        shown = &shown[shown.ceil_char_boundary(1)..];
    }
    let rest = &prompt.text()[prompt.before_cursor().len() - shown.len()..];
    let line = Line::from_iter([Span::styled(label, FOCUS.bold()), " ".into(), rest.into()]);
    hints::line(keys, width.saturating_sub(line.width() + 1)).right_aligned().render(row, buffer);
    line.render(row, buffer);
    let col = ((start + shown.width()) as u16).min(row.width.saturating_sub(1));
    Cursor { row: row.y, col, shape: CursorShape::Block }
}

/// Draws over the panes, because making room would resize every agent.
fn draw_above(lines: Vec<Line>, row: Rect, buffer: &mut Buffer) {
    let top = row.y.saturating_sub(u16::try_from(lines.len()).unwrap_or(u16::MAX));
    for (line, y) in lines.into_iter().zip(top..row.y) {
        Clear.render(Rect { y, ..row }, buffer);
        line.render(Rect { y, ..row }, buffer);
    }
}
