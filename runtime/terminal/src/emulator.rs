//! Turns a program's output into a screen and a state. No I/O.

mod backlog;
mod bounds;
mod checkpoint;

use std::time::Instant;

use alacritty_terminal::term::TermMode;
use alacritty_terminal::vte::ansi::{Handler, Processor};

pub use self::checkpoint::{Checkpoint, unfinished_tail};
use crate::events::Events;
use crate::marks::Marks;
use crate::osc::{OscScanner, Piece};
use crate::screen::Screen;
use crate::{Copied, Exit, Size, State};

pub struct Emulator {
    pub screen: Screen,
    pub events: Events,
    pub exit: Option<Exit>,
    /// Plain output that has been read and not yet applied.
    backlog: Vec<u8>,
    /// The last read was part of a flood of plain text.
    is_plain_flood: bool,
    osc_scanner: OscScanner,
    parser: Processor,
    marks: Marks,
    pub last_output: Option<Instant>,
    output_bytes: u64,
    /// What `output_bytes` was when combining marks were last counted.
    marks_counted_at: u64,
}

/// A handler that does nothing, for output that should only change the parser's state.
struct Ignore;

impl Handler for Ignore {}

impl Emulator {
    pub fn new(size: Size, mark_nonce: Option<String>) -> Self {
        let events = Events::default();
        Self {
            screen: Screen::new(size, events.clone()),
            events,
            exit: None,
            backlog: Vec::new(),
            is_plain_flood: false,
            osc_scanner: OscScanner::default(),
            parser: Processor::new(),
            marks: Marks::new(mark_nonce),
            last_output: None,
            output_bytes: 0,
            marks_counted_at: 0,
        }
    }

    pub fn feed(&mut self, bytes: &[u8]) {
        self.output_bytes += bytes.len() as u64;
        let Self { screen, events, osc_scanner, parser, marks, .. } = self;
        let mut take = |piece: Piece| match piece {
            Piece::Output(bytes) => screen.write(|screen| parser.advance(screen, bytes)),
            Piece::Osc(body) => match String::from_utf8_lossy(body).split_once(';') {
                Some(("133", mark)) if marks.is_ours(mark) => {
                    // The mark's position is known only after a pending synchronized update has
                    // been drawn.
                    screen.write(|screen| parser.stop_sync(screen));
                    match mark.split(';').next() {
                        Some("D") => {
                            // The program that sent the queries has ended, and the next one would
                            // read the answers as input.
                            events.outbox().replies.clear();
                            screen.reset_after_command();
                        }
                        Some("E") => screen.erase_from(marks.input_start),
                        _ => {}
                    }
                    let at = screen.cursor();
                    marks.shell_mark(mark, at);
                    screen.fence = marks.output_line();
                    screen.marked_line = at.line;
                }
                Some(("7501", "?")) => events.reply("\x1b]7501;?\x1b\\"),
                Some(("7501", report)) => marks.agent_report(report),
                Some((code @ ("9" | "777"), body)) => {
                    let last = &mut events.outbox().notice;
                    *last = crate::Notice::parse(code, body, last.as_ref()).or(last.take());
                }
                Some(("52", request)) => {
                    if let Some(copied) = Copied::parse(request) {
                        events.outbox().copied = Some(copied);
                    }
                }
                _ => {}
            },
        };
        // vte can drop the character that follows a UTF-8 sequence which was split between two
        // calls, so the rest of that sequence is fed by itself.
        let tail = bytes.iter().take(3).take_while(|&&byte| byte & 0xc0 == 0x80).count();
        osc_scanner.split(&bytes[..tail], &mut take);
        osc_scanner.split(&bytes[tail..], &mut take);
        self.bound_combining_marks();
        self.last_output = Some(Instant::now());
    }

    /// Sets the character that `CSI b` repeats, without drawing it.
    fn remember_char(&mut self, c: char) {
        self.screen.last_char = Some(c);
        self.parser.advance(&mut Ignore, c.encode_utf8(&mut [0; 4]).as_bytes());
    }

    /// When the open synchronized update (mode 2026), if any, times out. The parser buffers output
    /// until then.
    pub fn sync_deadline(&self) -> Option<Instant> {
        self.parser.sync_timeout().sync_timeout()
    }

    pub fn end_sync(&mut self) {
        self.screen.write(|screen| self.parser.stop_sync(screen));
        self.bound_combining_marks();
    }

    pub fn state(&self) -> State {
        let outbox = self.events.outbox();
        State {
            exit: self.exit,
            shell: self.marks.shell,
            prompts: self.marks.prompts,
            command: self.marks.command.clone(),
            input_start: self.marks.input_start,
            continuing: self.marks.continuing,
            agent: self.marks.agent.clone(),
            last_output: self.last_output,
            output_bytes: self.output_bytes,
            full_screen: self.screen.is_alternate(),
            bracketed_paste: self.screen.term.mode().contains(TermMode::BRACKETED_PASTE),
            title: outbox.title.clone(),
            bells: outbox.bells,
            notice: outbox.notice.clone(),
            cursor: self.screen.cursor(),
            top_line: self.screen.history.next_line(),
        }
    }
}

#[cfg(test)]
mod tests;
