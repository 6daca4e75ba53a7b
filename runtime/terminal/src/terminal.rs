//! The handle on one running terminal.

mod ownership;
mod viewer;

use std::ops::{ControlFlow, RangeInclusive};
use std::path::PathBuf;
use std::sync::Arc;

use rustix::termios::{self, InputModes, LocalModes, OutputModes};
use tokio::sync::watch;

use self::ownership::Ownership;
use crate::shared::Shared;
use crate::{
    Error, Foreground, Frame, Input, Line, Position, Reading, Size, State, TtyMode, process, text,
};

/// A program on a PTY, with its screen and scrollback. Dropping it ends the process tree,
/// unless [`Keepers`](crate::Keepers) started it.
pub struct Terminal {
    shared: Arc<Shared>,
    ownership: Arc<Ownership>,
}

impl Terminal {
    /// Fires on output, a resize and the program's exit. Subscribe before reading what you wait on.
    pub fn changes(&self) -> watch::Receiver<()> {
        self.shared.changes.subscribe()
    }

    pub fn state(&self) -> State {
        self.shared.emulator().state()
    }

    pub fn size(&self) -> Size {
        self.shared.emulator().screen.size()
    }

    /// The screen's rows as they are shown, without trailing blanks or empty rows at the end.
    pub fn screen_text(&self) -> String {
        text::screen(&self.shared.emulator().screen)
    }

    /// Like `screen_text`, with `<cursor/>`, `<dim>…</dim>` and `<highlight>…</highlight>`.
    pub fn styled_screen_text(&self) -> String {
        text::styled(&self.frame(0))
    }

    /// The numbers of the oldest line that is kept, and of the last line that holds text or the
    /// cursor. A full-screen program's rows are numbered after the main screen's last line.
    pub fn line_range(&self) -> RangeInclusive<u64> {
        text::line_range(&self.shared.emulator().screen)
    }

    /// The start of `line_range`, without reading the screen.
    pub fn oldest_line(&self) -> u64 {
        self.shared.emulator().screen.history.first_line()
    }

    /// Up to `count` lines, from line `from` or the oldest kept.
    pub fn lines(&self, from: u64, count: usize) -> Vec<Line> {
        let mut lines = Vec::new();
        self.scan_lines(from, |number, text| {
            if lines.len() == count {
                return ControlFlow::Break(());
            }
            lines.push(Line { number, text: text.to_owned() });
            ControlFlow::Continue(())
        });
        lines
    }

    /// The last `count` lines, leaving out empty ones at the end.
    pub fn last_lines(&self, count: usize) -> Vec<Line> {
        self.last_lines_within(count, usize::MAX).0
    }

    /// Like `last_lines`, but reaching back only to the line that passes `bytes`. It also gives
    /// the size of those before that one, with their line ends.
    pub fn last_lines_within(&self, count: usize, bytes: usize) -> (Vec<Line>, usize) {
        text::last_lines(&self.shared.emulator().screen, count, bytes)
    }

    /// Shows `visit` each line from `from` on, as they stood at the call. No lock is held
    /// meanwhile, so a slow search delays nobody.
    pub fn scan_lines(&self, from: u64, visit: impl FnMut(u64, &str) -> ControlFlow<()>) {
        let excerpt = text::excerpt(&self.shared.emulator().screen, from);
        excerpt.scan(visit);
    }

    /// Like `scan_lines`, for the text from `start` to `end` or, without one, to the last text.
    /// The first and last lines are cut at those places, and an empty last line is left out.
    pub fn scan_between(
        &self,
        start: Position,
        end: Option<Position>,
        visit: impl FnMut(u64, &str) -> ControlFlow<()>,
    ) {
        let excerpt = text::excerpt(&self.shared.emulator().screen, start.line);
        excerpt.scan_between(start, end, visit);
    }

    /// What `scan_between` shows, collected.
    pub fn text_between(&self, start: Position, end: Option<Position>) -> Vec<Line> {
        let mut lines = Vec::new();
        self.scan_between(start, end, |number, text| {
            lines.push(Line { number, text: text.to_owned() });
            ControlFlow::Continue(())
        });
        lines
    }

    /// The styled screen, scrolled back by up to `scroll_back` rows.
    pub fn frame(&self, scroll_back: usize) -> Frame {
        Frame::of(&self.shared.emulator(), scroll_back)
    }

    /// Waits for the turn to send input, which lasts until the guard is dropped.
    pub async fn input(&self) -> Input<'_> {
        Input::acquire(&self.shared).await
    }

    pub fn resize(&self, size: Size) -> Result<(), Error> {
        self.shared.resize(size.clamped())?;
        self.shared.changes.send_replace(());
        Ok(())
    }

    pub fn pid(&self) -> u32 {
        self.ownership.keeper.greeting.child_pid
    }

    pub fn foreground(&self) -> Option<Foreground> {
        let group = termios::tcgetpgrp(&self.shared.master).ok()?;
        process::foreground(group.as_raw_pid().unsigned_abs(), self.keeper_pid())
    }

    /// The program's working folder now.
    pub fn cwd(&self) -> Option<PathBuf> {
        self.state().exit.is_none().then(|| process::cwd(self.pid()))?
    }

    pub fn tty_mode(&self) -> Option<TtyMode> {
        let modes = termios::tcgetattr(&self.shared.master).ok()?;
        Some(TtyMode {
            canonical: modes.local_modes.contains(LocalModes::ICANON),
            echo: modes.local_modes.contains(LocalModes::ECHO),
            maps_enter: modes.input_modes.contains(InputModes::ICRNL),
            maps_newline: modes.output_modes.contains(OutputModes::OPOST | OutputModes::ONLCR),
        })
    }

    /// Asks the system what the foreground is waiting for, which takes a few reads for each thread.
    pub fn reading(&self) -> Reading {
        let Ok(group) = termios::tcgetpgrp(&self.shared.master) else { return Reading::No };
        let (group, keeper) = (group.as_raw_pid().unsigned_abs(), self.keeper_pid());
        process::reading(group, keeper, self.ownership.keeper.greeting.device)
    }

    /// Whether all that the program has written so far shows in `state` and in the text.
    pub fn is_up_to_date(&self) -> bool {
        self.shared.is_up_to_date()
    }

    /// Wakes the subscribers of `changes`. Call it when something that they show beside the
    /// terminal has changed.
    pub fn notify(&self) {
        self.shared.changes.send_replace(());
    }

    /// Whether input is waiting that the program could read and has not.
    pub fn has_unread_input(&self) -> bool {
        self.shared.has_unread_input().unwrap_or(false)
    }

    /// The program and its descendants, parents first.
    pub fn pids(&self) -> Vec<u32> {
        let tree = (!self.is_finished()).then(|| process::descendants(self.keeper_pid()));
        tree.iter().flatten().map(|process| process.pid).collect()
    }

    /// The TCP ports on which the program and its descendants listen.
    pub fn ports(&self) -> std::collections::BTreeSet<u16> {
        let pids = self.pids();
        // Most sessions are an idle shell without children, which has no ports to look up.
        let is_idle_shell = pids.len() == 1 && self.state().shell == crate::ShellPhase::Ready;
        if pids.is_empty() || is_idle_shell {
            Default::default()
        } else {
            process::ports::listening(&pids)
        }
    }

    fn keeper_pid(&self) -> u32 {
        self.ownership.keeper.greeting.keeper_pid
    }

    /// Bytes resident in the program and all its descendants.
    pub fn tree_memory(&self) -> u64 {
        if self.is_finished() {
            return 0;
        }
        process::descendants(self.keeper_pid()).iter().map(|process| process.resident).sum()
    }
}

impl Foreground {
    /// Its command line, without the program's own name.
    pub fn arguments(&self) -> Option<Vec<String>> {
        process::arguments(self.pid)
    }
}
