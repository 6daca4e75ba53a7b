//! What a call sends: text that is typed or pasted, then keys.

use std::time::Duration;

use specsmith_mcp::Result;
use specsmith_terminal::{Error, Input, Key, KeyCode, Modes};
use tokio::time::sleep;

use crate::api::{ErrorCode, SendInputInput};
use crate::budget;

/// Longer text is pasted.
const MAX_TYPED_BYTES: usize = 512;
/// A key that follows Escape at once is read as Alt and that key.
const AFTER_ESCAPE: Duration = Duration::from_millis(60);

pub struct Keystrokes {
    pub text: String,
    pub is_pasted: bool,
    /// The sender chose the keys that follow the text, so it is not just a command line.
    pub is_raw: bool,
    keys: Vec<Key>,
}

impl Keystrokes {
    /// `None` for a call that only waits.
    pub fn new(input: &SendInputInput) -> Result<Option<Self>> {
        let mut keys =
            input.keys.iter().flatten().map(|name| parse(name)).collect::<Result<Vec<_>>>()?;
        let is_raw = !keys.is_empty() || input.enter == Some(false);
        if input.enter.unwrap_or(input.text.is_some() && keys.is_empty()) {
            keys.push(Key::ENTER);
        }
        let text = input.text.clone().unwrap_or_default().replace("\r\n", "\n");
        let looks_pasted = text.contains(['\n', '\t']) || text.len() > MAX_TYPED_BYTES;
        let is_pasted = !text.is_empty() && input.paste.unwrap_or(looks_pasted);
        Ok((!text.is_empty() || !keys.is_empty()).then_some(Self { text, is_pasted, is_raw, keys }))
    }

    pub fn has_keys(&self) -> bool {
        !self.keys.is_empty()
    }

    /// Text that is only control characters, such as C-c's, counts as keys.
    pub fn has_text(&self) -> bool {
        self.text.contains(|c: char| !c.is_control() || c.is_whitespace())
    }

    /// Whether it holds C-c, C-z, C-\ or C-q, which take effect even if no program is reading.
    pub fn interrupts(&self) -> bool {
        const ACTED_ON_BY_THE_KERNEL: [char; 4] = ['\x03', '\x1a', '\x1c', '\x11'];
        let keys: String = self.keys.iter().map(|key| key.encode(Modes::default())).collect();
        self.text.contains(ACTED_ON_BY_THE_KERNEL) || keys.contains(ACTED_ON_BY_THE_KERNEL)
    }

    /// The command line that this is at a shell's prompt, if it is text and then Enter.
    pub fn command(&self) -> Option<&str> {
        let is_entered = match self.keys[..] {
            [] => self.text.ends_with(['\n', '\r']) && !self.is_pasted,
            [key] => key == Key::ENTER,
            _ => false,
        };
        (is_entered && self.has_text()).then(|| self.text.strip_suffix('\r').unwrap_or(&self.text))
    }

    /// Whether a line editor is sure to answer with another prompt or a command.
    pub fn ends_a_line(&self) -> bool {
        self.keys.iter().any(|key| key.code == KeyCode::Enter)
    }

    /// Writes a part of the text.
    pub async fn write_text(&self, input: &mut Input<'_>, text: &str) -> Result<(), Error> {
        if self.is_pasted { input.paste(text).await } else { input.type_text(text).await }
    }

    /// Writes the last part of the text, and then the keys.
    pub async fn write(
        &self,
        input: &mut Input<'_>,
        text: &str,
        before_enter: Option<Duration>,
    ) -> Result<(), Error> {
        self.write_text(input, text).await?;
        let mut previous = None;
        for key in &self.keys {
            let follows_input = previous.is_some() || !self.text.is_empty();
            if let Some(delay) =
                before_enter.filter(|_| key.code == KeyCode::Enter && follows_input)
            {
                input.wait_until_read().await;
                sleep(delay).await;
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
