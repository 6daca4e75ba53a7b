//! A pane as it is drawn: its title, its terminal, and why a dead agent is dead.

use initech_core::Changes;
use initech_core::api::Activity;
use initech_core::config::{Action, Bindings};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span, Text};
use ratatui::widgets::{Clear, Widget};
use specsmith_screen::Pane;

use super::alert::Alert;
use super::hints;
use super::style::{ACCENT, ATTENTION, FOCUS, NAME, QUIET};
use super::text::{shorten, wrap};
use super::tile::Tile;

pub fn draw_tile(tile: &Tile, is_focused: bool, bindings: &Bindings, buffer: &mut Buffer) {
    let (area, body) = (tile.area, tile.body());
    if area.is_empty() {
        return;
    }
    title(tile, is_focused).render(Rect { height: 1, ..area }, buffer);
    if let Some(frame) = &tile.frame {
        Pane(frame).render(body, buffer);
        tile.links.draw(Pane(frame), body, buffer);
        if let Some(selection) = &tile.selection {
            selection.draw(Pane(frame), body, buffer);
        }
    }
    if tile.activity == Activity::Dead && tile.rows_back() == 0 && tile.selection.is_none() {
        draw_ending(tile, is_focused, bindings, buffer);
    }
    for y in area.top()..area.bottom() {
        if let Some(cell) = buffer.cell_mut((area.right(), y)) {
            cell.set_symbol("│").set_style(QUIET);
        }
    }
}

fn title(tile: &Tile, is_focused: bool) -> Line<'static> {
    let (agent, width) = (&tile.agent, usize::from(tile.area.width));
    let (activity, color) = match tile.activity {
        Activity::Running => ("● running", Style::new().green()),
        Activity::Idle if tile.alerts.has_failed() => ("! failed", Style::new().red()),
        Activity::Idle if tile.alerts.alert() == Some(Alert::Finished) => ("✓ done", QUIET),
        Activity::Idle => ("○ idle", QUIET),
        Activity::Waiting => ("▲ waiting", ATTENTION.bold()),
        Activity::Dead => ("× dead", Style::new().red()),
    };
    let color = tile.alerts.alert().map_or(color, |alert| alert.style().bold());
    let (rule, rule_style) = match (tile.activity, is_focused) {
        (Activity::Waiting, _) => (" ", ATTENTION),
        (_, true) => ("━", ACCENT),
        (_, false) => ("━", QUIET),
    };
    let name = shorten(agent.name(), width.saturating_sub(13).max(8));
    let name = match is_focused {
        true => Span::styled(format!("▸{name} "), FOCUS.bold()),
        false if tile.activity == Activity::Waiting => format!(" {name} ").bold(),
        // Without a background colour, the name would be hard to see among the lines that agents
        // draw.
        false => Span::styled(format!(" {name} "), NAME.bold()),
    };
    let mut line = Line::from_iter([name, Span::styled(format!(" {activity} "), color)]);
    let counted = |count, what| (count > 0).then(|| format!(" {count} {what} "));
    let counts = [counted(tile.rows_back() as u64, "rows back"), counted(agent.queued(), "queued")];
    let background = agent.background().map(|_| " + background ".into());
    let counts: String = counts.into_iter().chain([background]).flatten().collect();
    let room = width.saturating_sub(line.width() + counts.len() + 2);
    if let Some(bead) = agent.bead().filter(|_| room > 1) {
        line.push_span(format!(" {} ", shorten(&bead, room)));
    }
    if let Some(changes) = agent.changes() {
        let room = width.saturating_sub(line.width() + counts.len());
        line.extend(work(&changes).map(Span::from).into_iter().find(|form| form.width() <= room));
    }
    line.push_span(counts.bold());
    line.push_span(Span::styled(rule.repeat(width.saturating_sub(line.width())), rule_style));
    if tile.activity == Activity::Waiting { line.style(ATTENTION) } else { line }
}

/// An agent's branch and its changes, in forms from the longest to the shortest.
fn work(changes: &Changes) -> [String; 3] {
    let branch = shorten(changes.branch.as_deref().unwrap_or("detached"), 40);
    let (long, short) = match changes.files {
        0 => (String::new(), String::new()),
        files => (format!("· {files} changed "), format!("±{files} ")),
    };
    let merged = if changes.is_merged { "· merged " } else { "" };
    [format!(" {branch} {long}{merged}"), format!(" {branch} {short}"), short]
}

/// Draws why a dead agent ended, below its last output. The output moves up to make room.
fn draw_ending(tile: &Tile, is_focused: bool, bindings: &Bindings, buffer: &mut Buffer) {
    let (body, name) = (tile.body(), tile.agent.name());
    let width = usize::from(body.width).saturating_sub(2);
    let why = format!("{name}: {}", tile.agent.problem().as_deref().unwrap_or("stopped"));
    let key = Some(hints::key(bindings, Action::Start)).filter(|key| is_focused && !key.is_empty());
    let how = key.unwrap_or_else(|| hints::command(bindings, &format!("start {name}")));
    let how = format!("{how} starts it again.");
    let indented = |text: &str| wrap(text, width).into_iter().map(|row| format!(" {row}"));
    let why = indented(&why).map(|row| Line::from(row).red());
    let ending = Text::from_iter(why.chain(indented(&how).map(|row| Line::from(row).bold())));

    let height = u16::try_from(ending.height()).unwrap_or(u16::MAX).min(body.height);
    let mut top = 0;
    Clear.render(body, buffer);
    if let Some(mut frame) = tile.frame.clone() {
        let used = frame.rows.iter().rposition(|row| !row.is_empty()).map_or(0, |last| last + 2);
        let kept = used.min((body.height - height).into());
        frame.rows.drain(..(used - kept).min(frame.rows.len()));
        (frame.cursor, top) = (None, kept as u16);
        Pane(&frame).render(Rect { height: top, ..body }, buffer);
    }
    ending.render(Rect { y: body.y + top, height, ..body }, buffer);
}
