//! One agent's pane: its contents, its scroll position, and the input queued for the agent.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use initech_core::Agent;
use initech_core::api::Activity;
use ratatui::layout::Rect;
use specsmith_screen::{Links, Selection};
use specsmith_terminal::{Copied, Frame, Key, KeyCode, Modes, Mouse, PersonInput, Size, Terminal};
use tokio::sync::{mpsc, watch};
use unicode_width::UnicodeWidthStr;

use super::alert::{Alert, AlertTracker};
use super::notice::{Notice, Notify};

/// How much input may wait for an agent that does not read it.
const MAX_WAITING_INPUTS: usize = 65_536;

pub struct Tile {
    pub agent: Arc<Agent>,
    /// As last seen.
    pub activity: Activity,
    pub alerts: AlertTracker,
    /// The title and the terminal.
    pub area: Rect,
    pub is_shown: bool,
    /// There is output that `frame` lacks.
    pub is_stale: bool,
    pub frame: Option<Frame>,
    pub links: Links,
    pub selection: Option<Selection>,
    had_focus: bool,
    /// The agent's notice, once it has been shown.
    notice: Option<String>,
    terminal: Option<(Arc<Terminal>, watch::Receiver<()>)>,
    /// While scrolled back or selecting, the terminal's last line when `frame` was taken.
    anchor: Option<u64>,
    size: Option<Size>,
    inputs: mpsc::Sender<PersonInput>,
    /// How many queued inputs have yet to reach the agent.
    in_flight: Arc<AtomicUsize>,
    /// Whether the last input leaves a draft, if that input alone decides it.
    leaves_draft: Option<bool>,
}

impl Tile {
    pub fn new(agent: Arc<Agent>, alerts: AlertTracker, notify: Notify) -> Self {
        let (inputs, queue) = mpsc::channel(MAX_WAITING_INPUTS);
        let in_flight = Arc::default();
        tokio::spawn(forward(queue, Arc::clone(&in_flight), Arc::clone(&agent), notify));
        Self {
            agent,
            activity: Activity::Idle,
            alerts,
            area: Rect::ZERO,
            is_shown: false,
            is_stale: true,
            frame: None,
            links: Links::default(),
            selection: None,
            had_focus: false,
            notice: None,
            terminal: None,
            anchor: None,
            size: None,
            inputs,
            in_flight,
            leaves_draft: None,
        }
    }

    /// Switches to the agent's new terminal after a restart, and returns any new alert.
    pub fn follow_agent(&mut self) -> Option<Alert> {
        let terminal = self.agent.terminal();
        if terminal.as_ref().map(Arc::as_ptr) != self.terminal().map(Arc::as_ptr) {
            self.terminal = terminal.map(|terminal| (Arc::clone(&terminal), terminal.changes()));
            self.follow_output();
        }
        self.activity = self.agent.activity();
        self.alerts.follow(&self.agent, self.activity)
    }

    /// Where the terminal is drawn.
    pub fn body(&self) -> Rect {
        let title = self.area.height.min(1);
        Rect { y: self.area.y + title, height: self.area.height - title, ..self.area }
    }

    pub fn place(&mut self, area: Rect, is_shown: bool) {
        (self.area, self.is_shown) = (area, is_shown);
        let size = Size { cols: self.body().width, rows: self.body().height }.clamped();
        if self.size.replace(size) != Some(size) {
            self.follow_output();
        }
    }

    /// Gives the agent's terminal the size of this pane.
    pub fn fit_terminal(&self) {
        self.size.inspect(|size| self.agent.resize(*size));
    }

    /// Returns the agent's notice about its conversation, unless it has been shown already.
    pub fn new_notice(&mut self) -> Option<String> {
        let notice = self.agent.notice();
        (std::mem::replace(&mut self.notice, notice.clone()) != notice).then_some(notice)?
    }

    /// Safe to cancel.
    pub async fn output(&mut self) {
        if let Some((_, changes)) = self.terminal.as_mut().filter(|_| self.anchor.is_none())
            && changes.changed().await.is_ok()
        {
            self.is_stale = true;
            return;
        }
        std::future::pending().await
    }

    pub fn refresh(&mut self) {
        if std::mem::take(&mut self.is_stale) && self.anchor.is_none() {
            let frame = self.terminal.as_mut().map(|(terminal, changes)| {
                changes.mark_unchanged();
                terminal.frame(0)
            });
            self.show(frame);
        }
    }

    pub fn modes(&self) -> Modes {
        self.frame.as_ref().map(|frame| frame.modes).unwrap_or_default()
    }

    pub fn rows_back(&self) -> usize {
        self.anchor.and(self.frame.as_ref()).map_or(0, |frame| frame.scroll_back)
    }

    /// Scrolls back by `rows`, or forward if that is negative. While scrolled back, the view does
    /// not move when more is printed.
    pub fn scroll(&mut self, rows: isize) {
        let Some(terminal) = self.terminal() else { return };
        let (last_line, cols) = (*terminal.line_range().end(), usize::from(terminal.size().cols));
        let mut back = self.rows_back();
        if let Some(anchor) = self.anchor {
            terminal.scan_lines(anchor + 1, |_, line| {
                back += if line.len() > cols { line.width().div_ceil(cols).max(1) } else { 1 };
                ControlFlow::Continue(())
            });
        }
        let frame = terminal.frame(back.saturating_add_signed(rows));
        if let Some(selection) = &mut self.selection {
            selection.scroll(&frame, frame.scroll_back as isize - back as isize);
        }
        self.anchor = (frame.scroll_back > 0 || self.selection.is_some()).then_some(last_line);
        self.show(Some(frame));
    }

    /// Scrolls so that a place in a line is in the middle of the pane, unless it is on the screen.
    pub fn reveal(&mut self, line: u64, offset: usize) {
        let Some(row) = self.terminal().map(|terminal| terminal.row_of(line, offset)) else {
            return;
        };
        self.follow_output();
        if row < 0 {
            self.scroll(self.body().height as isize / 2 - row);
        }
    }

    /// Selects from `press` to `pointer`, both in window coordinates. The view is frozen during the
    /// selection, and scrolls when the pointer is above or below the pane.
    pub fn select(&mut self, press: Mouse, pointer: Mouse) {
        let body = self.body();
        let place = |mouse: Mouse| {
            let row = mouse.row.saturating_sub(body.y).min(body.height.saturating_sub(1));
            (row, mouse.col.saturating_sub(body.x).min(body.width.saturating_sub(1)))
        };
        if self.selection.is_none() {
            self.refresh();
            let (Some(frame), Some(terminal)) = (&self.frame, self.terminal()) else { return };
            let (row, col) = place(press);
            self.anchor = self.anchor.or(Some(*terminal.line_range().end()));
            self.selection = Some(Selection::begin(frame, row, col));
        }
        if pointer.row < body.top() || pointer.row >= body.bottom() {
            self.scroll(if pointer.row < body.top() { 1 } else { -1 });
        }
        if let Some(selection) = &mut self.selection {
            let (row, col) = place(pointer);
            selection.extend(row, col);
        }
    }

    /// Returns the selected text, unless it is blank.
    pub fn end_selection(&mut self) -> Option<String> {
        let text = self.selection.take()?.text();
        if self.rows_back() == 0 {
            self.follow_output();
        }
        Some(text).filter(|text| !text.trim().is_empty())
    }

    /// What the agent has copied while its pane had the focus.
    pub fn take_copied(&mut self, has_focus: bool) -> Option<Copied> {
        let had_focus = std::mem::replace(&mut self.had_focus, has_focus);
        self.terminal().filter(|_| has_focus)?.take_copied().filter(|_| had_focus)
    }

    /// Whether a line is half typed, counting the keys that are still on their way.
    pub fn has_draft(&self) -> bool {
        let pending = self.leaves_draft.filter(|_| self.in_flight.load(Ordering::Acquire) > 0);
        pending.unwrap_or_else(|| self.agent.has_draft())
    }

    pub fn follow_output(&mut self) {
        (self.anchor, self.selection, self.is_stale) = (None, None, true);
    }

    /// Queues input for the agent. It never blocks, because each agent has its own queue.
    pub fn send(&mut self, input: PersonInput) -> Result<(), Notice> {
        if self.anchor.is_some() {
            self.follow_output();
        }
        self.leaves_draft = leaves_draft(&input);
        self.in_flight.fetch_add(1, Ordering::Release);
        self.inputs.try_send(input).map_err(|_| {
            self.in_flight.fetch_sub(1, Ordering::Release);
            Notice::problem(format!("{} is not reading, so that was not sent.", self.agent.name()))
        })
    }

    pub fn terminal(&self) -> Option<&Arc<Terminal>> {
        self.terminal.as_ref().map(|(terminal, _)| terminal)
    }

    fn show(&mut self, frame: Option<Frame>) {
        let find = |frame| Links::find(frame, |link| self.terminal()?.link(link));
        self.links = frame.as_ref().map(find).unwrap_or_default();
        self.frame = frame;
    }
}

fn leaves_draft(input: &PersonInput) -> Option<bool> {
    match input {
        PersonInput::Key { key: Key { code, modifiers } } => match (code, modifiers.ctrl) {
            (KeyCode::Enter, _) => Some(*modifiers != Default::default()),
            (KeyCode::Char('c' | 'u'), true) => Some(false),
            (KeyCode::Char(_), false) if !modifiers.alt => Some(true),
            _ => None,
        },
        PersonInput::Paste { .. } | PersonInput::Text { .. } => Some(true),
        PersonInput::Mouse { .. } => None,
    }
}

async fn forward(
    mut queue: mpsc::Receiver<PersonInput>,
    in_flight: Arc<AtomicUsize>,
    agent: Arc<Agent>,
    notify: Notify,
) {
    while let Some(input) = queue.recv().await {
        let mut taken = 1;
        if let Err(error) = agent.person_input(input).await {
            // Drop the queued input too: an Enter after a failed paste would submit half of the
            // text.
            taken += std::iter::from_fn(|| queue.try_recv().ok()).count();
            let text = format!("{} did not take all that you typed: {error}.", agent.name());
            let _ = notify.send(Notice::problem(text));
        }
        in_flight.fetch_sub(taken, Ordering::Release);
    }
}
