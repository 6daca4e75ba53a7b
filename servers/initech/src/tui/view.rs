//! Drawing the whole window.

use initech_core::api::Activity;
use ratatui::text::Line;
use specsmith_screen::Pane;
use specsmith_terminal::{Cursor, Size};

use super::app::{App, Mode};
use super::style::ATTENTION;
use super::{chrome, hints, status};

/// Which panes take in their new output.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Redraw {
    Focused,
    All,
}

/// Gives the cursor to show.
pub fn draw(app: &mut App, window: &mut ratatui::Frame, redraw: Redraw) -> Option<Cursor> {
    // A resize may show here before its event arrives.
    let size = Size { cols: window.area().width, rows: window.area().height };
    if std::mem::replace(&mut app.window, size) != size {
        app.lay_out();
    }
    (app.is_touched, app.has_news) = (false, false);
    let (area, buffer) = (app.grid_area(), window.buffer_mut());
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
        window.render_widget(Line::from(advice).centered(), area);
    }
    status::draw(app, window.buffer_mut()).or_else(|| agent_cursor(app))
}

fn agent_cursor(app: &App) -> Option<Cursor> {
    let tile = app.focused().filter(|tile| tile.activity != Activity::Dead)?;
    Pane(tile.frame.as_ref()?).cursor(tile.body()).filter(|_| matches!(app.mode, Mode::Agent))
}
