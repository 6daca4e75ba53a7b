//! The targets of hyperlinks (OSC 8). A cell holds only a link's number, so that the targets take
//! bounded memory and a link lives on in the scrollback.

use std::collections::VecDeque;
use std::num::NonZeroU32;

use alacritty_terminal::term::cell::Cell;
use alacritty_terminal::vte::ansi::Hyperlink;

use serde::{Deserialize, Serialize};

const MAX_LINKS: usize = 1024;
const MAX_TARGET_BYTES: usize = 2048;

/// Names a link within one terminal. [`Terminal::link`](crate::Terminal::link) gives its target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LinkId(NonZeroU32);

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Links {
    /// Newest first.
    targets: VecDeque<String>,
    newest: u32,
}

impl Links {
    /// Keeps the target, and gives the link to put in cells.
    pub fn add(&mut self, Hyperlink { uri, .. }: Hyperlink) -> Option<Hyperlink> {
        if uri.len() > MAX_TARGET_BYTES || uri.contains(char::is_control) {
            return None;
        }
        // A program that redraws gives the same few targets again and again.
        let age = self.targets.iter().take(32).position(|known| *known == uri);
        if age.is_none() {
            self.newest = self.newest.checked_add(1)?;
            self.targets.truncate(MAX_LINKS - 1);
            self.targets.push_front(uri);
        }
        let number = self.newest - age.unwrap_or(0) as u32;
        LinkId::from_number(number).map(LinkId::hyperlink)
    }

    pub fn target(&self, LinkId(number): LinkId) -> Option<&str> {
        self.targets.get(self.newest.checked_sub(number.get())? as usize).map(String::as_str)
    }
}

impl LinkId {
    /// 0 stands for no link.
    pub(crate) fn number(link: Option<Self>) -> u32 {
        link.map_or(0, |link| link.0.get())
    }

    pub(crate) fn from_number(number: u32) -> Option<Self> {
        NonZeroU32::new(number).map(Self)
    }

    /// The form in which a cell holds it.
    pub(crate) fn hyperlink(self) -> Hyperlink {
        Hyperlink { id: Some(String::new()), uri: self.0.to_string() }
    }

    #[inline]
    pub(crate) fn of(cell: &Cell) -> Option<Self> {
        cell.extra.as_ref()?;
        cell.hyperlink()?.uri().parse().ok().map(Self)
    }
}

#[test]
fn long_targets_are_refused_and_old_ones_forgotten() {
    let mut links = Links::default();
    let mut add = |uri| links.add(Hyperlink { id: None, uri });
    assert!(add("x".repeat(MAX_TARGET_BYTES + 1)).is_none());
    let cells = (0..=MAX_LINKS).map(|number| add(number.to_string()).unwrap());
    let ids: Vec<_> = cells.map(|cell| LinkId(cell.uri.parse().unwrap())).collect();
    assert_eq!((links.target(ids[0]), links.target(ids[1])), (None, Some("1")));
}
