//! Keys: their names, and the bytes that xterm sends for them.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::Modes;

/// A key press. Its name, such as `C-c`, `ctrl+c`, `S-Tab` or `é`, is also its JSON form.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Key {
    pub code: KeyCode,
    pub modifiers: Modifiers,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeyCode {
    Char(char),
    Enter,
    Tab,
    Escape,
    Backspace,
    Up,
    Down,
    Right,
    Left,
    Home,
    End,
    Insert,
    Delete,
    PageUp,
    PageDown,
    /// F1 to F12. Others send nothing.
    F(u8),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Modifiers {
    pub ctrl: bool,
    pub alt: bool,
    pub shift: bool,
}

#[derive(Debug, thiserror::Error)]
#[error(
    "{0:?} is not a key. Use one character, or Enter, Tab, Escape, Backspace, Space, Up, Down, \
     Left, Right, Home, End, Insert, Delete, PageUp, PageDown or F1 to F12, after any of C-, M- \
     and S-"
)]
pub struct UnknownKey(String);

/// The first name of each is the one we print.
const NAMES: &[(KeyCode, &[&str])] = &[
    (KeyCode::Enter, &["Enter", "Return", "CR", "\r", "\n"]),
    (KeyCode::Tab, &["Tab", "\t"]),
    (KeyCode::Escape, &["Escape", "Esc", "\x1b"]),
    (KeyCode::Backspace, &["Backspace", "BSpace", "BS"]),
    (KeyCode::Char(' '), &["Space"]),
    (KeyCode::Up, &["Up", "ArrowUp"]),
    (KeyCode::Down, &["Down", "ArrowDown"]),
    (KeyCode::Right, &["Right", "ArrowRight"]),
    (KeyCode::Left, &["Left", "ArrowLeft"]),
    (KeyCode::Home, &["Home"]),
    (KeyCode::End, &["End"]),
    (KeyCode::Insert, &["Insert", "Ins", "IC"]),
    (KeyCode::Delete, &["Delete", "Del", "DC"]),
    (KeyCode::PageUp, &["PageUp", "Page_Up", "PgUp", "PPage"]),
    (KeyCode::PageDown, &["PageDown", "Page_Down", "PgDn", "NPage"]),
];

impl Key {
    pub const ENTER: Self = Self::plain(KeyCode::Enter);

    pub const fn plain(code: KeyCode) -> Self {
        Self { code, modifiers: Modifiers { ctrl: false, alt: false, shift: false } }
    }

    /// What a program in these modes reads when the key is pressed.
    pub fn encode(self, modes: Modes) -> String {
        let Modifiers { ctrl, alt, shift } = self.modifiers;
        let held = 1 + u8::from(shift) + 2 * u8::from(alt) + 4 * u8::from(ctrl);
        let lettered = |letter: char, application: bool| match held {
            1 if application => format!("\x1bO{letter}"),
            1 => format!("\x1b[{letter}"),
            _ => format!("\x1b[1;{held}{letter}"),
        };
        let numbered = |number: u8| match held {
            1 => format!("\x1b[{number}~"),
            _ => format!("\x1b[{number};{held}~"),
        };
        let character = |c: char| if alt { format!("\x1b{c}") } else { c.to_string() };
        match self.code {
            KeyCode::Char(c) if ctrl => character(control(c)),
            KeyCode::Char(c) if shift => character(c.to_ascii_uppercase()),
            KeyCode::Char(c) => character(c),
            // xterm has no bytes for these; this is the form that coding agents read.
            KeyCode::Enter if ctrl || shift => format!("\x1b[13;{held}u"),
            KeyCode::Enter => character('\r'),
            KeyCode::Tab if shift => "\x1b[Z".into(),
            KeyCode::Tab => character('\t'),
            KeyCode::Escape => character('\x1b'),
            KeyCode::Backspace => character(if ctrl { '\x08' } else { '\x7f' }),
            KeyCode::Up => lettered('A', modes.application_cursor),
            KeyCode::Down => lettered('B', modes.application_cursor),
            KeyCode::Right => lettered('C', modes.application_cursor),
            KeyCode::Left => lettered('D', modes.application_cursor),
            KeyCode::Home => lettered('H', modes.application_cursor),
            KeyCode::End => lettered('F', modes.application_cursor),
            KeyCode::Insert => numbered(2),
            KeyCode::Delete => numbered(3),
            KeyCode::PageUp => numbered(5),
            KeyCode::PageDown => numbered(6),
            KeyCode::F(n @ 1..=4) => lettered(char::from(b'O' + n), true),
            KeyCode::F(n @ 5..=12) => {
                numbered([15, 17, 18, 19, 20, 21, 23, 24][usize::from(n - 5)])
            }
            KeyCode::F(_) => String::new(),
        }
    }
}

fn control(c: char) -> char {
    match c {
        '@'..='_' | 'a'..='z' => char::from(c as u8 & 0x1f),
        ' ' | '2' => '\0',
        '3'..='7' => char::from(c as u8 - b'3' + 0x1b),
        '/' | '-' => '\x1f',
        '?' | '8' => '\x7f',
        _ => c,
    }
}

impl FromStr for Key {
    type Err = UnknownKey;

    fn from_str(name: &str) -> Result<Self, UnknownKey> {
        let unknown = || UnknownKey(name.chars().take(40).collect());
        let mut modifiers = Modifiers::default();
        let mut rest = name;
        if let Some(key) = name.strip_prefix('^').filter(|key| key.len() == 1) {
            (modifiers.ctrl, rest) = (true, key);
        }
        while let Some((prefix, key)) =
            rest.split_once(['-', '+']).filter(|(_, key)| !key.is_empty())
        {
            match prefix.to_ascii_lowercase().as_str() {
                "c" | "ctrl" | "control" => modifiers.ctrl = true,
                "m" | "a" | "alt" | "meta" | "option" => modifiers.alt = true,
                "s" | "shift" => modifiers.shift = true,
                _ => return Err(unknown()),
            }
            rest = key;
        }
        if ["BTab", "BackTab"].iter().any(|name| name.eq_ignore_ascii_case(rest)) {
            (modifiers.shift, rest) = (true, "Tab");
        }
        let is_named = |names: &[&str]| names.iter().any(|name| name.eq_ignore_ascii_case(rest));
        let function = rest.strip_prefix(['F', 'f']).and_then(|number| number.parse().ok());
        let code = (NAMES.iter().find(|(_, names)| is_named(names)).map(|&(code, _)| code))
            .or(function.filter(|number| (1..=12).contains(number)).map(KeyCode::F))
            .or(rest.parse().ok().map(KeyCode::Char))
            .ok_or_else(unknown)?;
        Ok(Self { code, modifiers })
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Modifiers { ctrl, alt, shift } = self.modifiers;
        for (held, prefix) in [(ctrl, "C-"), (alt, "M-"), (shift, "S-")] {
            if held {
                f.write_str(prefix)?;
            }
        }
        match self.code {
            KeyCode::F(number) => write!(f, "F{number}"),
            KeyCode::Char(c) if c != ' ' => write!(f, "{c}"),
            code => (NAMES.iter().filter(|(named, _)| *named == code))
                .try_for_each(|(_, names)| f.write_str(names[0])),
        }
    }
}

impl TryFrom<String> for Key {
    type Error = UnknownKey;

    fn try_from(name: String) -> Result<Self, UnknownKey> {
        name.parse()
    }
}

impl From<Key> for String {
    fn from(key: Key) -> Self {
        key.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_give_xterms_bytes() {
        for (name, bytes) in [
            ("C-c", "\x03"),
            ("Ctrl+C", "\x03"),
            ("^D", "\x04"),
            ("^", "^"),
            ("-", "-"),
            ("M--", "\x1b-"),
            ("C-Space", "\0"),
            ("ENTER", "\r"),
            ("ctrl+enter", "\x1b[13;5u"),
            ("BTab", "\x1b[Z"),
            ("Down", "\x1b[B"),
            ("C-S-Left", "\x1b[1;6D"),
            ("PgDn", "\x1b[6~"),
            ("F", "F"),
            ("F1", "\x1bOP"),
            ("S-F12", "\x1b[24;2~"),
        ] {
            assert_eq!(name.parse::<Key>().unwrap().encode(Modes::default()), bytes, "{name}");
        }
        for name in ["", "C-", "F13", "hello", "Hyper-x"] {
            assert!(name.parse::<Key>().is_err(), "{name}");
        }
    }
}
