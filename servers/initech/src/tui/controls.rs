//! What each key, click and command does.

use std::sync::Arc;

use initech_core::api::{Activity, tool};
use ratatui::layout::Position;
use serde_json::{Value, json};
use specsmith_mcp::{Context, Tool, Via};
use specsmith_screen::{Event, Pane};
use specsmith_terminal::{Key, KeyCode, Modifiers, Mouse, MouseAction, MouseMode, PersonInput};

use super::app::{App, Mode};
use super::command::{self, Command};
use super::grid;
use super::sheet::{Sheet, Topic};
use super::status::Notice;

const BACKTICK: Key = Key::plain(KeyCode::Char('`'));
const ALT: Modifiers = Modifiers { ctrl: false, alt: true, shift: false };
const WHEEL_ROWS: isize = 3;

impl App {
    pub fn handle(&mut self, event: Event) {
        match event {
            Event::Quit => self.is_done = true,
            Event::Resize(_) => self.is_touched = true,
            Event::Mouse(mouse) if matches!(self.mode, Mode::Agent) => self.point(mouse),
            Event::Mouse(_) => {}
            Event::Paste(text) => match self.mode {
                Mode::Agent => self.send(PersonInput::Paste { text }),
                Mode::Command => {
                    self.prompt.insert(&text);
                    self.is_touched = true;
                }
                Mode::Sheet(_) | Mode::ConfirmQuit => {}
            },
            Event::Key(key) => self.press(key),
        }
    }

    fn press(&mut self, key: Key) {
        self.is_touched |= self.banner.take().is_some() || !self.notices.is_empty();
        self.notices.clear();
        match std::mem::replace(&mut self.mode, Mode::Agent) {
            // Nothing is drawn for a key that goes to an agent: its echo will be.
            Mode::Agent if !self.steer(key) => return self.send(PersonInput::Key { key }),
            Mode::Agent => {}
            Mode::Command => self.type_command(key),
            Mode::Sheet(sheet) => self.read_sheet(sheet, key),
            Mode::ConfirmQuit => self.is_done = matches!(key.code, KeyCode::Char('y' | 'Y')),
        }
        self.is_touched = true;
        self.lay_out();
    }

    /// False for a key that is the agent's.
    fn steer(&mut self, key: Key) -> bool {
        let count = self.tiles.len().max(1);
        match key.code {
            _ if key == BACKTICK => self.mode = Mode::Command,
            KeyCode::PageUp | KeyCode::PageDown => return self.page(key.code == KeyCode::PageUp),
            KeyCode::Enter if self.focused().is_some_and(|it| it.activity == Activity::Dead) => {
                self.obey(Command::Act(tool::INITECH_START, None));
            }
            // Passed on, it would interrupt the agent.
            KeyCode::Escape if self.focused().is_some_and(|tile| tile.rows_back() > 0) => {
                self.tiles[self.focus].follow_output();
            }
            _ if key.modifiers != ALT => return false,
            KeyCode::Left => self.focus = (self.focus + count - 1) % count,
            KeyCode::Right => self.focus = (self.focus + 1) % count,
            KeyCode::Up | KeyCode::Down => {
                let next =
                    grid::vertical_neighbour(&self.slots, self.focus, key.code == KeyCode::Down);
                self.focus = next.unwrap_or(self.focus);
            }
            KeyCode::Char(digit @ '1'..='9') => {
                self.focus = usize::from(digit as u8 - b'1').min(count - 1);
            }
            KeyCode::Char('w') => self.focus_waiting(),
            KeyCode::Char('z') => self.is_zoomed = !self.is_zoomed,
            KeyCode::Char('q') => self.mode = Mode::ConfirmQuit,
            _ => return false,
        }
        true
    }

    fn focus_waiting(&mut self) {
        let count = self.tiles.len();
        let mut after_focus = (1..=count).map(|step| (self.focus + step) % count);
        match after_focus.find(|&index| self.tiles[index].activity == Activity::Waiting) {
            Some(index) => self.focus = index,
            None => self.tell(Notice::news("No agent is waiting.")),
        }
    }

    /// A full-screen program has no scrollback, and pages by itself.
    fn page(&mut self, back: bool) -> bool {
        let tile = self.tiles.get_mut(self.focus).filter(|tile| !tile.modes().full_screen);
        let Some(tile) = tile else { return false };
        let rows = tile.body().height.saturating_sub(1).max(1) as isize;
        tile.scroll(if back { rows } else { -rows });
        true
    }

    fn send(&mut self, input: PersonInput) {
        let tile = self.tiles.get_mut(self.focus).filter(|tile| tile.activity != Activity::Dead);
        if let Some(Err(notice)) = tile.map(|tile| tile.send(input)) {
            self.tell(notice);
        }
    }

    fn point(&mut self, mouse: Mouse) {
        let at = Position::new(mouse.col, mouse.row);
        let under = self.tiles.iter().position(|tile| tile.is_shown && tile.area.contains(at));
        let Some(index) = under else { return };
        let tile = &mut self.tiles[index];
        let modes = tile.modes();
        let is_ours = tile.rows_back() > 0 || modes.mouse == MouseMode::Off && !modes.full_screen;
        let is_wheel = matches!(mouse.action, MouseAction::WheelUp | MouseAction::WheelDown);
        if let MouseAction::Press(_) = mouse.action {
            self.is_focus_click = index != self.focus;
        }
        match mouse.action {
            // The click that focuses is not passed on, as it could answer a dialog.
            MouseAction::Press(_) if self.is_focus_click => self.focus = index,
            MouseAction::Drag(_) | MouseAction::Release(_) if self.is_focus_click => return,
            MouseAction::WheelUp if is_ours => tile.scroll(WHEEL_ROWS),
            MouseAction::WheelDown if is_ours => tile.scroll(-WHEEL_ROWS),
            _ => {
                // A wheel that would press arrows must not move another agent's selection.
                let is_for_agent = index == self.focus || is_wheel && modes.mouse != MouseMode::Off;
                if is_for_agent
                    && !is_ours
                    && tile.activity != Activity::Dead
                    && mouse.encode(modes).is_some()
                    && let Some(frame) = &tile.frame
                    && let Some(mouse) = Pane(frame).locate(mouse, tile.body())
                    && let Err(notice) = tile.send(PersonInput::Mouse { mouse })
                {
                    self.tell(notice);
                }
                return;
            }
        }
        self.is_touched = true;
    }

    fn type_command(&mut self, key: Key) {
        let is_empty = self.prompt.text().is_empty();
        match key.code {
            _ if key == BACKTICK && is_empty => return self.send(PersonInput::Key { key }),
            _ if cancels(key) || key.code == KeyCode::Backspace && is_empty => {
                return self.prompt.clear();
            }
            KeyCode::Enter => {
                let line = self.prompt.submit();
                return match Command::parse(&line) {
                    _ if line.is_empty() => {}
                    Ok(command) => self.obey(command),
                    Err(problem) => self.tell(Notice::problem(problem)),
                };
            }
            KeyCode::Tab => self.prompt.complete(self.completions()),
            _ => self.prompt.edit(key),
        }
        self.mode = Mode::Command;
    }

    pub fn completions(&self) -> Vec<String> {
        let roles: Vec<_> = self.fleet.config().roles.iter().map(|it| it.name.clone()).collect();
        command::completions(self.prompt.before_cursor(), &self.names(), &roles)
    }

    fn read_sheet(&mut self, mut sheet: Sheet, key: Key) {
        match (key.code, &mut sheet.topic) {
            _ if cancels(key) => return,
            (KeyCode::Char('q') | KeyCode::Enter, _) => {
                if key.modifiers.alt {
                    self.steer(key);
                }
                return;
            }
            (KeyCode::Char('`'), _) => return self.mode = Mode::Command,
            (KeyCode::Char('r' | 'R'), Topic::Mcp { is_revealed }) => *is_revealed = !*is_revealed,
            (KeyCode::Char('c' | 'C'), Topic::Mcp { .. }) => {
                if let Some(connection) = self.fleet.connection() {
                    self.wants_copied = Some(connection.claude);
                    self.tell(Notice::news(
                        "Copied the Claude Code command, if your terminal allows OSC 52.",
                    ));
                }
            }
            (code, _) => sheet.scroll(code),
        }
        self.mode = Mode::Sheet(sheet);
    }

    fn obey(&mut self, command: Command) {
        match command {
            Command::Show(topic) => self.mode = Mode::Sheet(Sheet::new(topic)),
            Command::Grid(shape) => (self.shape, self.is_zoomed) = (shape, false),
            Command::Focus(name) => _ = self.focus_on(&name),
            Command::Zoom(None) => self.is_zoomed = !self.is_zoomed,
            Command::Zoom(Some(name)) => self.is_zoomed |= self.focus_on(&name),
            Command::Add(role) => self.call(tool::INITECH_ADD, json!({"role": role})),
            Command::Act(tool, name) => {
                match name.or_else(|| self.focused().map(|tile| tile.agent.name().into())) {
                    Some(agent) => self.call(tool, json!({"agent": agent})),
                    None => self.tell(Notice::problem("There is no agent. `add ROLE starts one.")),
                }
            }
            Command::CancelTimer(id) => {
                self.call(tool::TIMERS, json!({"cancel": id}));
                self.obey(Command::Show(Topic::Timers));
            }
            Command::Quit => self.mode = Mode::ConfirmQuit,
        }
    }

    fn focus_on(&mut self, name: &str) -> bool {
        let names = self.names();
        let found = names.iter().position(|it| it == name);
        match found {
            Some(index) => self.focus = index,
            None => self.tell(Notice::problem(format!(
                "No agent is called {name:?}. The agents are {}.",
                names.join(", ")
            ))),
        }
        found.is_some()
    }

    fn names(&self) -> Vec<String> {
        self.tiles.iter().map(|tile| tile.agent.name().into()).collect()
    }

    /// The window goes on meanwhile, and then shows the reply if it is in words.
    fn call(&self, tool: &'static Tool, arguments: Value) {
        let (fleet, notify) = (Arc::clone(&self.fleet), self.notify.clone());
        tokio::spawn(async move {
            let reply =
                specsmith_mcp::call(&*fleet, tool, arguments, &Context::new(Via::Cli)).await;
            if reply.is_error || tool.name != tool::TIMERS.name {
                let _ = notify.send(Notice { text: reply.text, is_problem: reply.is_error });
            }
        });
    }
}

fn cancels(key: Key) -> bool {
    key.code == KeyCode::Escape || key.code == KeyCode::Char('c') && key.modifiers.ctrl
}
