//! One agent's pane: what it shows, how far back, and the input on its way to the agent.

use std::ops::ControlFlow;
use std::sync::Arc;

use initech_core::Agent;
use initech_core::api::Activity;
use ratatui::layout::Rect;
use specsmith_terminal::{Frame, Modes, PersonInput, Size, Terminal};
use tokio::sync::{mpsc, watch};
use unicode_width::UnicodeWidthStr;

use super::status::{Notice, Notify};

/// How much input may wait for an agent that does not read it.
const MOST_WAITING_INPUTS: usize = 65_536;

pub struct Tile {
    pub agent: Arc<Agent>,
    /// As last seen, which tells when to ring the bell.
    pub activity: Activity,
    /// The title and the terminal.
    pub area: Rect,
    pub is_shown: bool,
    /// There is output that `frame` lacks.
    pub is_stale: bool,
    pub frame: Option<Frame>,
    terminal: Option<(Arc<Terminal>, watch::Receiver<()>)>,
    /// While scrolled back, the terminal's last line when `frame` was taken.
    anchor: Option<u64>,
    size: Option<Size>,
    inputs: mpsc::Sender<PersonInput>,
}

impl Tile {
    pub fn new(agent: Arc<Agent>, notify: Notify) -> Self {
        let (inputs, queue) = mpsc::channel(MOST_WAITING_INPUTS);
        tokio::spawn(forward(queue, Arc::clone(&agent), notify));
        Self {
            agent,
            activity: Activity::Idle,
            area: Rect::ZERO,
            is_shown: false,
            is_stale: true,
            frame: None,
            terminal: None,
            anchor: None,
            size: None,
            inputs,
        }
    }

    /// Takes up a restarted agent's terminal. True if the agent has begun to wait for a person.
    pub fn follow_agent(&mut self) -> bool {
        let terminal = self.agent.terminal();
        if terminal.as_ref().map(Arc::as_ptr) != self.terminal().map(Arc::as_ptr) {
            self.terminal = terminal.map(|terminal| (Arc::clone(&terminal), terminal.changes()));
            (self.anchor, self.is_stale) = (None, true);
        }
        let before = std::mem::replace(&mut self.activity, self.agent.activity());
        self.activity == Activity::Waiting && before != Activity::Waiting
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
            self.agent.resize(size);
            self.follow_output();
        }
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
            self.frame = self.terminal.as_mut().map(|(terminal, changes)| {
                changes.mark_unchanged();
                terminal.frame(0)
            });
        }
    }

    pub fn modes(&self) -> Modes {
        self.frame.as_ref().map(|frame| frame.modes).unwrap_or_default()
    }

    pub fn rows_back(&self) -> usize {
        self.anchor.and(self.frame.as_ref()).map_or(0, |frame| frame.scroll_back)
    }

    /// Goes further back by `rows`. The text then stands still, whatever is printed below it.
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
        self.anchor = (frame.scroll_back > 0).then_some(last_line);
        self.frame = Some(frame);
    }

    pub fn follow_output(&mut self) {
        (self.anchor, self.is_stale) = (None, true);
    }

    /// Never waits: each agent's input has a queue of its own.
    pub fn send(&mut self, input: PersonInput) -> Result<(), Notice> {
        if self.anchor.is_some() {
            self.follow_output();
        }
        self.inputs.try_send(input).map_err(|_| {
            Notice::problem(format!("{} is not reading, so that was not sent.", self.agent.name()))
        })
    }

    fn terminal(&self) -> Option<&Arc<Terminal>> {
        self.terminal.as_ref().map(|(terminal, _)| terminal)
    }
}

async fn forward(mut queue: mpsc::Receiver<PersonInput>, agent: Arc<Agent>, notify: Notify) {
    while let Some(input) = queue.recv().await {
        if let Err(error) = agent.person_input(input).await {
            // An Enter typed after a paste that failed would submit half of it.
            while queue.try_recv().is_ok() {}
            let text = format!("{} did not take all that you typed: {error}.", agent.name());
            let _ = notify.send(Notice::problem(text));
        }
    }
}
