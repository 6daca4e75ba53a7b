//! What the emulator sends out: answers to queries, the title, the bell and copies.

use std::sync::Arc;

use alacritty_terminal::event::{Event, EventListener};
use alacritty_terminal::vte::ansi::{NamedColor, Rgb};

use crate::{Copied, Notice, Theme};
use parking_lot::{Mutex, MutexGuard};

/// If a program sends queries and never reads, answers beyond this size are dropped.
const MAX_REPLY_BYTES: usize = 64 * 1024;

#[derive(Clone, Default)]
pub struct Events(Arc<Mutex<Outbox>>);

#[derive(Default)]
pub struct Outbox {
    pub replies: Vec<u8>,
    pub title: Option<String>,
    pub bells: u64,
    pub notice: Option<Notice>,
    pub copied: Option<Copied>,
    pub theme: Theme,
}

impl Events {
    pub fn outbox(&self) -> MutexGuard<'_, Outbox> {
        self.0.lock()
    }

    /// Drops answers and copies, after output that another process has already acted on.
    pub fn forget_requests(&self) {
        let mut outbox = self.outbox();
        (outbox.replies, outbox.copied) = (Vec::new(), None);
    }

    pub fn reply(&self, text: &str) {
        let replies = &mut self.outbox().replies;
        if replies.len() < MAX_REPLY_BYTES {
            replies.extend_from_slice(text.as_bytes());
        }
    }
}

impl EventListener for Events {
    fn send_event(&self, event: Event) {
        match event {
            Event::PtyWrite(text) => self.reply(&text),
            Event::ColorRequest(index, format) => {
                let theme = self.outbox().theme;
                self.reply(&format(color(index, theme)));
            }
            Event::Title(title) => self.outbox().title = Some(title),
            Event::ResetTitle => self.outbox().title = None,
            Event::Bell => self.outbox().bells += 1,
            _ => {}
        }
    }
}

/// The usual palette, with the theme's text and background.
fn color(index: usize, theme: Theme) -> Rgb {
    let [r, g, b] = match u8::try_from(index) {
        Ok(8) => [127; 3],
        Ok(basic @ 0..16) => {
            [1, 2, 4].map(|bit| u8::from(basic & bit != 0) * if basic < 8 { 205 } else { 255 })
        }
        Ok(cube @ 16..232) => {
            [36, 6, 1].map(|step| [0, 95, 135, 175, 215, 255][usize::from((cube - 16) / step % 6)])
        }
        Ok(grey) => [8 + (grey - 232) * 10; 3],
        Err(_) if index == NamedColor::Background as usize => theme.background,
        Err(_) => theme.foreground,
    };
    Rgb { r, g, b }
}
