//! What the mouse does: it focuses, scrolls and selects, or goes to a program that asked for it.

use initech_core::api::Activity;
use ratatui::layout::Position;
use specsmith_screen::Pane;
use specsmith_terminal::{Mouse, MouseAction, MouseButton, MouseMode, PersonInput};

use super::app::App;

const WHEEL_ROWS: isize = 3;

impl App {
    pub fn point(&mut self, mouse: Mouse) {
        if self.follow_press(mouse) {
            return;
        }
        let at = Position::new(mouse.col, mouse.row);
        let under = self.tiles.iter().position(|tile| tile.is_shown && tile.area.contains(at));
        let Some(index) = under else { return };
        let tile = &mut self.tiles[index];
        let (modes, is_dead) = (tile.modes(), tile.activity == Activity::Dead);
        let wants_mouse = modes.mouse != MouseMode::Off && tile.rows_back() == 0 && !is_dead;
        let scrolls = !wants_mouse && !modes.full_screen;
        let is_wheel = matches!(mouse.action, MouseAction::WheelUp | MouseAction::WheelDown);
        match mouse.action {
            // The click that focuses is not passed on, as it could answer a dialog.
            MouseAction::Press(_)
                if index != self.focus || !wants_mouse || mouse.modifiers.shift =>
            {
                self.press = Some(mouse);
                self.focus_on(index);
            }
            MouseAction::WheelUp if scrolls => tile.scroll(WHEEL_ROWS),
            MouseAction::WheelDown if scrolls => tile.scroll(-WHEEL_ROWS),
            _ => {
                // An unfocused pane gets the wheel only if it asked for mouse events. Otherwise the
                // wheel is sent as arrow keys, which could move that agent's selection.
                if (index == self.focus || is_wheel && wants_mouse)
                    && !is_dead
                    && mouse.encode(modes).is_some()
                    && let Some(frame) = &tile.frame
                    && let Some(mouse) = Pane(frame).locate(mouse, tile.body())
                    && let Err(notice) = tile.send(PersonInput::Mouse { mouse })
                {
                    self.show_notice(notice);
                }
                return;
            }
        }
        self.needs_redraw_now = true;
    }

    /// Handles the drag and the release after a press that the window handled itself, wherever the
    /// pointer has moved. Returns whether the event was consumed.
    fn follow_press(&mut self, mouse: Mouse) -> bool {
        let (Some(press), Some(tile)) = (self.press, self.tiles.get_mut(self.focus)) else {
            return false;
        };
        match mouse.action {
            MouseAction::Drag(MouseButton::Left) => tile.select(press, mouse),
            MouseAction::Drag(_) => {}
            MouseAction::Release(_) | MouseAction::Press(_) => {
                let is_release = matches!(mouse.action, MouseAction::Release(_));
                self.press = None;
                if let Some(text) = tile.end_selection().filter(|_| is_release) {
                    self.copy(text);
                }
                self.needs_redraw_now = true;
                return is_release;
            }
            _ => return false,
        }
        self.needs_redraw_now = true;
        true
    }
}
