//! The state of the window.

use std::sync::Arc;

use initech_core::config::Bindings;
use initech_core::{Agent, Fleet};
use ratatui::layout::Rect;
use specsmith_terminal::{Copied, MAX_COPY_BYTES, Mouse, Size};

use super::alert::{Alert, AlertTracker};
use super::grid::{self, Shape, Slot};
use super::notice::{Notice, Notify};
use super::prompt::Prompt;
use super::search::Search;
use super::sheet::Sheet;
use super::tile::Tile;
use super::windows::Membership;
use crate::window::wire::{Layout, ToWindow};

pub struct App {
    pub fleet: Arc<Fleet>,
    pub member: Membership,
    pub tiles: Vec<Tile>,
    /// Each tile's place in the grid, zoomed or not.
    pub slots: Vec<Slot>,
    pub focus: usize,
    pub is_zoomed: bool,
    pub shape: Option<Shape>,
    pub window: Size,
    pub mode: Mode,
    pub prompt: Prompt,
    /// A button press that the window handled itself. Its drag and release do not reach the agent.
    pub press: Option<Mouse>,
    /// The person's terminal has the keyboard focus, or does not report it.
    pub has_terminal_focus: bool,
    /// Shown in place of the address until the first key.
    pub banner: Option<String>,
    /// Shown until the next key.
    pub notices: Vec<Notice>,
    pub notify: Notify,
    /// The user has changed something, so the window is redrawn without waiting for the next frame.
    pub needs_redraw_now: bool,
    pub needs_redraw: bool,
    /// Messages to send to the window's process, other than drawings.
    pub requests: Vec<ToWindow>,
    pub is_detached: bool,
}

/// Which part of the window receives keyboard input.
pub enum Mode {
    Agent,
    Command,
    Sheet(Sheet),
    Search(Search),
    ConfirmQuit,
    ConfirmRemove(String),
}

impl App {
    /// `layout` is given when a window reconnects after losing its daemon.
    pub fn new(member: Membership, window: Size, layout: Option<Layout>, notify: Notify) -> Self {
        let fleet = Arc::clone(&member.windows.fleet);
        let banner = member.windows.banner.clone().filter(|_| layout.is_none());
        let notices = match layout {
            None => fleet.config().notices.iter().map(Notice::info).collect(),
            Some(_) => vec![Notice::info("Reconnected to a new daemon.")],
        };
        let layout = layout.unwrap_or_default();
        let mut last_seen = member.windows.last_seen.lock().clone();
        let tile = |agent: Arc<Agent>| {
            let alerts = last_seen.remove(agent.name()).unwrap_or_default();
            Tile::new(agent, alerts, notify.clone())
        };
        let tiles: Vec<_> = fleet.agents().into_iter().map(tile).collect();
        let focus =
            tiles.iter().position(|tile| Some(tile.agent.name()) == layout.focus.as_deref());
        let mut app = Self {
            fleet,
            member,
            tiles,
            slots: Vec::new(),
            focus: focus.unwrap_or(0),
            is_zoomed: layout.is_zoomed,
            shape: layout.grid.map(|(cols, rows)| Shape { cols: cols.max(1), rows: rows.max(1) }),
            window,
            mode: Mode::Agent,
            prompt: Prompt::default(),
            press: None,
            has_terminal_focus: true,
            banner,
            notices,
            notify,
            needs_redraw_now: true,
            needs_redraw: false,
            requests: Vec::new(),
            is_detached: false,
        };
        app.follow_fleet();
        // A user who has just opened the window sees the alerts there, so send no notifications.
        app.requests.retain(|request| !matches!(request, ToWindow::Notification(_)));
        app
    }

    pub fn layout(&self) -> Layout {
        Layout {
            focus: self.focused().map(|tile| tile.agent.name().into()),
            is_zoomed: self.is_zoomed,
            grid: self.shape.map(|shape| (shape.cols, shape.rows)),
            types_to_agent: matches!(self.mode, Mode::Agent),
        }
    }

    pub fn focused(&self) -> Option<&Tile> {
        self.tiles.get(self.focus)
    }

    pub fn bindings(&self) -> &Bindings {
        &self.fleet.config().bindings
    }

    pub fn focus_on(&mut self, index: usize) {
        if let Some(tile) = self.tiles.get_mut(self.focus).filter(|_| index != self.focus) {
            tile.end_selection();
        }
        self.focus = index;
        self.mark_seen();
    }

    pub fn mark_seen(&mut self) {
        if let Some(tile) = self.tiles.get_mut(self.focus).filter(|_| self.has_terminal_focus) {
            tile.alerts.mark_seen();
        }
    }

    /// Forwards text that the focused agent has copied to the user's clipboard. Copies by other
    /// agents are dropped, and so are copies made before the pane had the focus. Only the active
    /// window forwards copies.
    pub fn follow_clipboard(&mut self) {
        let focus = self.member.is_active().then_some(self.focus);
        let tiles = self.tiles.iter_mut().enumerate();
        let copies = tiles.filter_map(|(index, tile)| tile.take_copied(Some(index) == focus));
        match copies.last() {
            Some(Copied::Text(text)) => self.copy(text),
            Some(Copied::TooLong) => self.show_notice(Notice::problem(format!(
                "Nothing was copied: the text is longer than {} MiB.",
                MAX_COPY_BYTES >> 20
            ))),
            None => {}
        }
    }

    pub fn copy(&mut self, text: String) {
        let count = text.chars().count();
        let plural = if count == 1 { "" } else { "s" };
        self.show_notice(Notice::info(format!("Copied {count} character{plural}.")));
        self.requests.push(ToWindow::Copy(text));
    }

    pub fn sheet(&self) -> Option<&Sheet> {
        if let Mode::Sheet(sheet) = &self.mode { Some(sheet) } else { None }
    }

    pub fn is_stale(&self) -> bool {
        self.needs_redraw || self.tiles.iter().any(|tile| tile.is_shown && tile.is_stale)
    }

    pub fn show_notice(&mut self, notice: Notice) {
        (self.notices, self.needs_redraw) = (vec![notice], true);
    }

    /// Updates the tiles to match the fleet's agents. The focus stays with the same agent.
    pub fn follow_fleet(&mut self) {
        let focused = self.focused().map(|tile| Arc::clone(&tile.agent));
        let has_focus =
            |tile: &Tile| focused.as_ref().is_some_and(|it| Arc::ptr_eq(it, &tile.agent));
        let mut old = std::mem::take(&mut self.tiles);
        for agent in self.fleet.agents() {
            let mut tile = match old.iter().position(|tile| Arc::ptr_eq(&tile.agent, &agent)) {
                Some(index) => old.swap_remove(index),
                None => Tile::new(agent, AlertTracker::default(), self.notify.clone()),
            };
            if let Some(alert) = tile.follow_agent() {
                let is_watched = self.has_terminal_focus && has_focus(&tile);
                if alert == Alert::Waiting {
                    self.requests.push(ToWindow::Bell);
                }
                if self.fleet.config().notify && !is_watched {
                    self.requests.push(ToWindow::Notification(alert.describe(&tile.agent)));
                }
            }
            self.notices.extend(tile.new_notice().map(Notice::problem));
            self.tiles.push(tile);
        }
        let nearest = self.focus.min(self.tiles.len().saturating_sub(1));
        self.focus = self.tiles.iter().position(has_focus).unwrap_or(nearest);
        self.mark_seen();
        self.needs_redraw = true;
        self.lay_out();
    }

    /// Resizes every terminal to its pane, including those on other pages, so that changing the
    /// page resizes nothing. Only the active window resizes terminals; others show them at their
    /// current size.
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
            if self.member.is_active() {
                tile.fit_terminal();
            }
        }
    }

    /// The whole window except the status line.
    pub fn grid_area(&self) -> Rect {
        Rect::new(0, 0, self.window.cols, self.window.rows.saturating_sub(1))
    }
}

impl Drop for App {
    fn drop(&mut self) {
        let seen = self.tiles.iter().map(|tile| (tile.agent.name().into(), tile.alerts.clone()));
        *self.member.windows.last_seen.lock() = seen.collect();
    }
}
