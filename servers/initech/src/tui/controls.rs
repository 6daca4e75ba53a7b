//! What each key and command does.

use std::sync::Arc;

use initech_core::api::{Activity, tool};
use initech_core::config::Action;
use serde_json::{Value, json};
use specsmith_mcp::{Context, Tool, Via};
use specsmith_screen::Event;
use specsmith_terminal::{Key, KeyCode, MouseAction, PersonInput};

use super::app::{App, Mode};
use super::command::{self, Command, Topic};
use super::notice::Notice;
use super::search::Search;
use super::sheet::Sheet;
use super::{grid, hints};
use crate::window::wire::ToWindow;

impl App {
    pub fn handle(&mut self, event: Event) {
        let is_use = match &event {
            Event::Mouse(mouse) => mouse.action != MouseAction::Move,
            event => !matches!(event, Event::Focus(false) | Event::Quit),
        };
        if is_use && self.member.activate() {
            self.lay_out();
        }
        match event {
            Event::Quit => self.is_detached = true,
            Event::Resize(size) => {
                (self.window, self.needs_redraw_now) = (size, true);
                self.lay_out();
            }
            Event::Mouse(mouse) if matches!(self.mode, Mode::Agent) => self.point(mouse),
            Event::Mouse(_) => {}
            Event::Focus(has_terminal_focus) => {
                (self.has_terminal_focus, self.needs_redraw_now) = (has_terminal_focus, true);
                self.mark_seen();
            }
            Event::Paste(text) => self.paste(text),
            Event::Key(key) => self.press(key),
        }
    }

    fn paste(&mut self, text: String) {
        match std::mem::replace(&mut self.mode, Mode::Agent) {
            Mode::Agent => return self.send(PersonInput::Paste { text }),
            Mode::Command => {
                self.prompt.insert(&text);
                self.mode = Mode::Command;
            }
            Mode::Search(mut search) => {
                search.prompt.insert(&text);
                self.search(search);
            }
            other => self.mode = other,
        }
        self.needs_redraw_now = true;
    }

    fn press(&mut self, key: Key) {
        self.needs_redraw_now |= self.banner.take().is_some() || !self.notices.is_empty();
        self.notices.clear();
        match std::mem::replace(&mut self.mode, Mode::Agent) {
            // A key that goes to an agent needs no redraw, because its echo will cause one.
            Mode::Agent if !self.handle_binding(key) => return self.send(PersonInput::Key { key }),
            Mode::Agent => {}
            Mode::Command => self.type_command(key),
            Mode::Sheet(sheet) => self.read_sheet(sheet, key),
            Mode::Search(search) => self.type_search(search, key),
            Mode::ConfirmQuit if confirms(key) => {
                self.show_notice(Notice::info("Stopping every agent…"));
                self.fleet.quit();
            }
            Mode::ConfirmQuit => self.is_detached = matches!(key.code, KeyCode::Char('d' | 'D')),
            Mode::ConfirmRemove(agent) if confirms(key) => {
                self.call(tool::INITECH_REMOVE, json!({"agent": agent}));
            }
            Mode::ConfirmRemove(_) => {}
        }
        self.needs_redraw_now = true;
        self.lay_out();
    }

    /// Runs the action that is bound to the key. Returns false if the key should go to the agent
    /// instead.
    fn handle_binding(&mut self, key: Key) -> bool {
        let Some(action) = self.bindings().action(key) else { return false };
        let (count, tile) = (self.tiles.len().max(1), self.focused());
        let is_text =
            matches!(key.code, KeyCode::Char(_)) && !key.modifiers.ctrl && !key.modifiers.alt;
        match action {
            _ if is_text && tile.is_some_and(|tile| tile.has_draft()) => return false,
            Action::Commands => self.mode = Mode::Command,
            Action::PageUp | Action::PageDown => return self.page(action == Action::PageUp),
            Action::Start if tile.is_some_and(|tile| tile.activity == Activity::Dead) => {
                self.run_command(Command::Act(tool::INITECH_START, None));
            }
            // While scrolled back, Escape is not passed on, because it would interrupt the agent.
            Action::ScrollEnd if tile.is_some_and(|tile| tile.rows_back() > 0) => {
                self.tiles[self.focus].follow_output();
            }
            Action::Start | Action::ScrollEnd => return false,
            Action::FocusLeft => self.focus_on((self.focus + count - 1) % count),
            Action::FocusRight => self.focus_on((self.focus + 1) % count),
            Action::FocusUp | Action::FocusDown => {
                let is_down = action == Action::FocusDown;
                let next = grid::vertical_neighbour(&self.slots, self.focus, is_down);
                self.focus_on(next.unwrap_or(self.focus));
            }
            Action::Agent(number) => self.focus_on(number.min(count) - 1),
            Action::Attention => self.focus_on_alert(),
            Action::Zoom => self.is_zoomed = !self.is_zoomed,
            Action::Search => self.run_command(Command::Search(String::new())),
            Action::Detach => self.is_detached = true,
            Action::Quit => self.mode = Mode::ConfirmQuit,
        }
        true
    }

    /// Focuses the other agent that has the most urgent alert. On a tie, it takes the next one
    /// after the focus.
    fn focus_on_alert(&mut self) {
        let count = self.tiles.len();
        let after_focus = (1..=count).map(|step| (self.focus + step) % count);
        let alerts =
            after_focus.filter_map(|index| Some((index, self.tiles[index].alerts.alert()?)));
        match alerts.min_by_key(|&(index, alert)| (index == self.focus, alert)) {
            Some((index, _)) => self.focus_on(index),
            None => self.show_notice(Notice::info("No agent needs you.")),
        }
    }

    /// Scrolls by a page. Returns false for a full-screen program, which has no scrollback and
    /// handles the key itself.
    fn page(&mut self, back: bool) -> bool {
        let tile = self.tiles.get_mut(self.focus).filter(|tile| !tile.modes().full_screen);
        let Some(tile) = tile else { return false };
        let rows = tile.body().height.saturating_sub(1).max(1) as isize;
        tile.scroll(if back { rows } else { -rows });
        true
    }

    fn send(&mut self, input: PersonInput) {
        let tile = self.tiles.get_mut(self.focus).filter(|tile| tile.activity != Activity::Dead);
        if let (Some(tile), PersonInput::Key { key }) = (&tile, &input)
            && tile.agent.would_suspend(*key)
        {
            return self.show_notice(Notice::info(
                "Ctrl+Z was not passed on: a pane has no shell for fg.",
            ));
        }
        if let Some(Err(notice)) = tile.map(|tile| tile.send(input)) {
            self.show_notice(notice);
        }
    }

    fn type_search(&mut self, mut search: Search, key: Key) {
        match key.code {
            _ if cancels(key) => {}
            KeyCode::Enter | KeyCode::Up | KeyCode::Down => {
                search.step(key.code != KeyCode::Down);
                self.show_match(search);
            }
            _ => {
                search.prompt.edit(key);
                self.search(search);
            }
        }
    }

    fn search(&mut self, mut search: Search) {
        let Some(terminal) = self.focused().and_then(|tile| tile.terminal()) else { return };
        search.run(terminal);
        self.show_match(search);
    }

    fn show_match(&mut self, search: Search) {
        if let Some((tile, (line, offset))) = self.tiles.get_mut(self.focus).zip(search.current()) {
            tile.reveal(line, offset);
        }
        self.mode = Mode::Search(search);
    }

    fn type_command(&mut self, key: Key) {
        let is_empty = self.prompt.text().is_empty();
        match key.code {
            _ if is_empty && self.bindings().action(key) == Some(Action::Commands) => {
                return self.send(PersonInput::Key { key });
            }
            _ if cancels(key) || key.code == KeyCode::Backspace && is_empty => {
                return self.prompt.clear();
            }
            KeyCode::Enter => {
                let line = self.prompt.submit();
                return match Command::parse(&line) {
                    _ if line.is_empty() => {}
                    Ok(command) => self.run_command(command),
                    Err(problem) => self.show_notice(Notice::problem(problem)),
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
        let action = self.bindings().action(key);
        match (key.code, &mut sheet.topic) {
            _ if cancels(key) => return,
            _ if action == Some(Action::Detach) => self.is_detached = true,
            _ if action == Some(Action::Quit) => return self.mode = Mode::ConfirmQuit,
            _ if action == Some(Action::Commands) => return self.mode = Mode::Command,
            (KeyCode::Char('q') | KeyCode::Enter, _) => return,
            (KeyCode::Char('r' | 'R'), Topic::Mcp { is_revealed }) => *is_revealed = !*is_revealed,
            (KeyCode::Char('c' | 'C'), Topic::Mcp { .. }) => {
                if let Some(connection) = self.fleet.connection() {
                    self.requests.push(ToWindow::Copy(connection.claude));
                    self.show_notice(Notice::info(
                        "Copied the Claude Code command, if your terminal allows OSC 52.",
                    ));
                }
            }
            (code, _) => sheet.scroll(code),
        }
        self.mode = Mode::Sheet(sheet);
    }

    fn run_command(&mut self, command: Command) {
        match command {
            Command::Show(topic) => self.mode = Mode::Sheet(Sheet::new(topic)),
            Command::Grid(shape) => (self.shape, self.is_zoomed) = (shape, false),
            Command::Focus(name) => _ = self.focus_on_name(&name),
            Command::Zoom(None) => self.is_zoomed = !self.is_zoomed,
            Command::Zoom(Some(name)) => self.is_zoomed |= self.focus_on_name(&name),
            Command::Search(_) if self.focused().is_some_and(|tile| tile.modes().full_screen) => {
                self.show_notice(Notice::problem(
                    "A full-screen program has no scrollback to search.",
                ));
            }
            Command::Search(text) => {
                let mut search = Search::default();
                search.prompt.insert(&text);
                self.search(search);
            }
            Command::Diff(name) => {
                let name = name.or_else(|| self.focused().map(|tile| tile.agent.name().into()));
                self.run_command(Command::Show(Topic::Diff(name.unwrap_or_default())));
            }
            Command::RestartFresh(name) => {
                let name = name.or_else(|| self.focused().map(|tile| tile.agent.name().into()));
                let arguments = json!({"agent": name.unwrap_or_default(), "fresh": true});
                self.call(tool::INITECH_RESTART, arguments);
            }
            Command::Add(role) => self.call(tool::INITECH_ADD, json!({"role": role})),
            Command::Act(tool, name) => {
                match name.or_else(|| self.focused().map(|tile| tile.agent.name().into())) {
                    Some(agent)
                        if tool.name == tool::INITECH_REMOVE.name && self.is_at_work(&agent) =>
                    {
                        self.mode = Mode::ConfirmRemove(agent);
                    }
                    Some(agent) => self.call(tool, json!({"agent": agent})),
                    None => {
                        let add = hints::command(self.bindings(), "add ROLE");
                        self.show_notice(Notice::problem(format!(
                            "There is no agent. {add} starts one."
                        )));
                    }
                }
            }
            Command::CancelTimer(id) => {
                self.call(tool::TIMERS, json!({"cancel": id}));
                self.run_command(Command::Show(Topic::Timers));
            }
            Command::Detach => self.is_detached = true,
            Command::Quit => self.mode = Mode::ConfirmQuit,
        }
    }

    fn focus_on_name(&mut self, name: &str) -> bool {
        let names = self.names();
        let found = names.iter().position(|it| it == name);
        match found {
            Some(index) => self.focus_on(index),
            None => self.show_notice(Notice::problem(format!(
                "No agent is called {name:?}. The agents are {}.",
                names.join(", ")
            ))),
        }
        found.is_some()
    }

    fn is_at_work(&self, name: &str) -> bool {
        self.fleet.agent(name).is_ok_and(|agent| agent.is_at_work())
    }

    fn names(&self) -> Vec<String> {
        self.tiles.iter().map(|tile| tile.agent.name().into()).collect()
    }

    /// Calls a tool in the background and shows its reply as a notice. A list of timers is not
    /// shown.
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

fn confirms(key: Key) -> bool {
    matches!(key.code, KeyCode::Char('y' | 'Y'))
}

fn cancels(key: Key) -> bool {
    key.code == KeyCode::Escape || key.code == KeyCode::Char('c') && key.modifiers.ctrl
}
