//! The state of the window, and how it is drawn.

use std::sync::Arc;

use initech_core::Fleet;
use initech_core::api::Activity;
use ratatui::layout::Rect;
use ratatui::text::Line;
use specsmith_screen::Pane;
use specsmith_terminal::{Cursor, Size};

use super::chrome;
use super::grid::{self, Shape, Slot};
use super::prompt::Prompt;
use super::sheet::Sheet;
use super::status::{self, Notice, Notify};
use super::tile::Tile;

pub struct App {
    pub fleet: Arc<Fleet>,
    pub tiles: Vec<Tile>,
    /// Each tile's place in the grid, zoomed or not.
    pub slots: Vec<Slot>,
    pub focus: usize,
    pub is_zoomed: bool,
    pub shape: Option<Shape>,
    pub window: Size,
    pub mode: Mode,
    pub prompt: Prompt,
    /// The last click only moved the focus, so its drag and release are not the agent's either.
    pub is_focus_click: bool,
    /// Shown in place of the address until the first key.
    pub banner: Option<String>,
    /// Shown until the next key.
    pub notices: Vec<Notice>,
    pub notify: Notify,
    /// The person has changed something, and is waiting to see it.
    pub is_touched: bool,
    has_news: bool,
    pub wants_bell: bool,
    pub wants_copied: Option<String>,
    pub is_done: bool,
}

/// Who gets the keys.
pub enum Mode {
    Agent,
    Command,
    Sheet(Sheet),
    ConfirmQuit,
}

/// Which panes take in their new output.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Redraw {
    Focused,
    All,
}

impl App {
    pub fn new(fleet: Arc<Fleet>, banner: Option<String>, window: Size, notify: Notify) -> Self {
        let notices = fleet.config().notices.iter().map(Notice::news).collect();
        let mut app = Self {
            fleet,
            tiles: Vec::new(),
            slots: Vec::new(),
            focus: 0,
            is_zoomed: false,
            shape: None,
            window,
            mode: Mode::Agent,
            prompt: Prompt::default(),
            is_focus_click: false,
            banner,
            notices,
            notify,
            is_touched: true,
            has_news: false,
            wants_bell: false,
            wants_copied: None,
            is_done: false,
        };
        app.follow_fleet();
        app
    }

    pub fn focused(&self) -> Option<&Tile> {
        self.tiles.get(self.focus)
    }

    pub fn sheet(&self) -> Option<&Sheet> {
        if let Mode::Sheet(sheet) = &self.mode { Some(sheet) } else { None }
    }

    pub fn is_stale(&self) -> bool {
        self.has_news || self.tiles.iter().any(|tile| tile.is_shown && tile.is_stale)
    }

    pub fn tell(&mut self, notice: Notice) {
        (self.notices, self.has_news) = (vec![notice], true);
    }

    /// Gives each agent a tile. The focus stays with its agent.
    pub fn follow_fleet(&mut self) {
        let focused = self.focused().map(|tile| Arc::clone(&tile.agent));
        let mut old = std::mem::take(&mut self.tiles);
        for agent in self.fleet.agents() {
            let mut tile = match old.iter().position(|tile| Arc::ptr_eq(&tile.agent, &agent)) {
                Some(index) => old.swap_remove(index),
                None => Tile::new(agent, self.notify.clone()),
            };
            self.wants_bell |= tile.follow_agent();
            self.tiles.push(tile);
        }
        let has_focus =
            |tile: &Tile| focused.as_ref().is_some_and(|it| Arc::ptr_eq(it, &tile.agent));
        let nearest = self.focus.min(self.tiles.len().saturating_sub(1));
        self.focus = self.tiles.iter().position(has_focus).unwrap_or(nearest);
        self.has_news = true;
        self.lay_out();
    }

    /// Fits every terminal to its pane, on the other pages too, so that turning one resizes nothing.
    pub fn lay_out(&mut self) {
        let area = self.grid_area();
        self.slots = grid::arrange(self.tiles.len(), area, self.shape);
        let page = self.slots.get(self.focus).map(|slot| slot.page);
        for (index, (tile, slot)) in self.tiles.iter_mut().zip(&self.slots).enumerate() {
            match self.is_zoomed {
                true if index == self.focus => tile.place(area, true),
                true => tile.place(slot.area, false),
                false => tile.place(slot.area, Some(slot.page) == page),
            }
        }
    }

    pub fn render(&mut self, window: &mut ratatui::Frame, redraw: Redraw) -> Option<Cursor> {
        // A resize may show here before its event arrives.
        let size = Size { cols: window.area().width, rows: window.area().height };
        if std::mem::replace(&mut self.window, size) != size {
            self.lay_out();
        }
        (self.is_touched, self.has_news) = (false, false);
        let (area, buffer) = (self.grid_area(), window.buffer_mut());
        for (index, tile) in self.tiles.iter_mut().enumerate().filter(|(_, tile)| tile.is_shown) {
            if redraw == Redraw::All || index == self.focus {
                tile.refresh();
            }
            chrome::draw_tile(tile, index == self.focus, buffer);
        }
        if let Mode::Sheet(sheet) = &mut self.mode {
            sheet.draw(&self.fleet, area, buffer);
        } else if self.tiles.is_empty() {
            window.render_widget(Line::from("No agents. `add ROLE starts one.").centered(), area);
        }
        status::draw(self, window.buffer_mut()).or_else(|| self.agent_cursor())
    }

    fn agent_cursor(&self) -> Option<Cursor> {
        let tile = self.focused().filter(|tile| tile.activity != Activity::Dead)?;
        Pane(tile.frame.as_ref()?).cursor(tile.body()).filter(|_| matches!(self.mode, Mode::Agent))
    }

    /// All but the status line.
    fn grid_area(&self) -> Rect {
        Rect::new(0, 0, self.window.cols, self.window.rows.saturating_sub(1))
    }
}
