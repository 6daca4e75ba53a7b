//! A program's request for a desktop notification.

use serde::{Deserialize, Serialize};

const MAX_CHARACTERS: usize = 256;

/// The latest notification, from OSC 9 or OSC 777.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Notice {
    /// Counts from 1, so that a repeated text can be told from an old one.
    pub number: u64,
    pub text: String,
}

impl Notice {
    /// The notification that this OSC string asks for, if any. It is numbered after `last`.
    pub(crate) fn parse(code: &str, body: &str, last: Option<&Self>) -> Option<Self> {
        let text = match code {
            // ConEmu's commands, such as the progress bar 9;4, share this code and start with a number.
            "9" if body.split(';').next()?.parse::<u8>().is_err() => body.to_owned(),
            "777" => body.strip_prefix("notify;")?.replacen(';', ": ", 1),
            _ => return None,
        };
        let text = text.chars().filter(|c| !c.is_control()).take(MAX_CHARACTERS).collect();
        Some(Self { number: last.map_or(1, |last| last.number + 1), text })
    }
}

#[test]
fn only_notifications_are_notices() {
    let text = |code, body| Notice::parse(code, body, None).map(|notice| notice.text);
    assert_eq!(text("9", "3 tests; 1 failed").unwrap(), "3 tests; 1 failed");
    assert_eq!(text("777", "notify;Build;done; 2 warnings").unwrap(), "Build: done; 2 warnings");
    assert_eq!([text("9", "4;1;50"), text("9", "12"), text("777", "preexec")], [None, None, None]);
}
