//! Drawing the whole window.

use initech_core::api::Activity;
use ratatui::buffer::Buffer;
use ratatui::text::Line;
use ratatui::widgets::Widget;
use specsmith_screen::Pane;
use specsmith_terminal::Cursor;

use super::app::{App, Mode};
use super::style::ATTENTION;
use super::{chrome, hints, status};

/// Which panes are updated with their new output.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Redraw {
    Focused,
    All,
}

/// Returns the cursor to show.
pub fn draw(app: &mut App, buffer: &mut Buffer, redraw: Redraw) -> Option<Cursor> {
    (app.needs_redraw_now, app.needs_redraw) = (false, false);
    let area = app.grid_area();
    let bindings = &app.fleet.config().bindings;
    for (index, tile) in app.tiles.iter_mut().enumerate().filter(|(_, tile)| tile.is_shown) {
        let is_focused = index == app.focus;
        if redraw == Redraw::All || is_focused {
            tile.refresh();
        }
        chrome::draw_tile(tile, is_focused, bindings, buffer);
        if let (Mode::Search(search), Some(frame), true) = (&app.mode, &tile.frame, is_focused) {
            Pane(frame).highlight(search.prompt.text(), ATTENTION, tile.body(), buffer);
        }
    }
    if let Mode::Sheet(sheet) = &mut app.mode {
        sheet.draw(&app.fleet, area, buffer);
    } else if app.tiles.is_empty() {
        let advice = format!("No agents. {} starts one.", hints::command(bindings, "add ROLE"));
        Line::from(advice).centered().render(area, buffer);
    }
    status::draw(app, buffer).or_else(|| agent_cursor(app))
}

fn agent_cursor(app: &App) -> Option<Cursor> {
    let tile = app.focused().filter(|tile| tile.activity != Activity::Dead)?;
    Pane(tile.frame.as_ref()?).cursor(tile.body()).filter(|_| matches!(app.mode, Mode::Agent))
}
