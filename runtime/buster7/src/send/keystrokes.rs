//! What a call sends: text that is typed or pasted, then keys.

use std::time::Duration;

use specsmith_mcp::Result;
use specsmith_terminal::{Error, Input, Key, KeyCode};
use tokio::time::sleep;

use crate::api::{ErrorCode, SendInputInput};
use crate::budget;

/// Longer text is pasted.
const LONGEST_TYPED: usize = 512;
/// Some programs take an Enter that comes sooner for a part of a paste.
const BEFORE_ENTER: Duration = Duration::from_millis(120);
/// A key that follows Escape at once is read as Alt and that key.
const AFTER_ESCAPE: Duration = Duration::from_millis(60);

pub struct Keystrokes {
    pub text: String,
    pub is_pasted: bool,
    keys: Vec<Key>,
}

impl Keystrokes {
    /// `None` for a call that only waits.
    pub fn new(input: &SendInputInput) -> Result<Option<Self>> {
        let mut keys =
            input.keys.iter().flatten().map(|name| parse(name)).collect::<Result<Vec<_>>>()?;
        if input.enter.unwrap_or(input.text.is_some() && keys.is_empty()) {
            keys.push(Key::ENTER);
        }
        let text = input.text.clone().unwrap_or_default().replace("\r\n", "\n");
        let looks_pasted = text.contains(['\n', '\t']) || text.len() > LONGEST_TYPED;
        let is_pasted = !text.is_empty() && input.paste.unwrap_or(looks_pasted);
        Ok((!text.is_empty() || !keys.is_empty()).then_some(Self { text, is_pasted, keys }))
    }

    pub fn has_keys(&self) -> bool {
        !self.keys.is_empty()
    }

    /// How many lines a program is handed, given whether it takes a paste as one piece.
    pub fn lines_entered(&self, bracketed_paste: bool) -> usize {
        let pressed = self.keys.iter().filter(|key| key.code == KeyCode::Enter).count();
        let is_one_piece = self.is_pasted && bracketed_paste;
        pressed + if is_one_piece { 0 } else { self.text.matches(['\n', '\r']).count() }
    }

    pub async fn write(&self, input: &mut Input<'_>, delays_enter: bool) -> Result<(), Error> {
        if self.is_pasted {
            input.paste(&self.text).await?;
        } else {
            input.type_text(&self.text).await?;
        }
        let mut previous = None;
        for key in &self.keys {
            let follows_input = previous.is_some() || !self.text.is_empty();
            if key.code == KeyCode::Enter && follows_input && delays_enter {
                sleep(BEFORE_ENTER).await;
            } else if previous == Some(KeyCode::Escape) {
                sleep(AFTER_ESCAPE).await;
            }
            input.key(*key).await?;
            previous = Some(key.code);
        }
        Ok(())
    }
}

fn parse(name: &str) -> Result<Key> {
    name.parse().map_err(|_| {
        ErrorCode::InvalidKey.error(format!(
            "'{}' is not a key, so nothing was sent. Give one character, or a name such as \
             Enter, Escape, Tab, Backspace, Up, PageDown or F1, after any of C-, M- and S-. Words \
             go in text.",
            budget::abridged(name, 100)
        ))
    })
}
