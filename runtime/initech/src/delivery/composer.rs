//! Seeing whether an agent's composer holds text, which its keys alone can leave in doubt.

use specsmith_terminal::{Frame, Run};

use super::dialog::unboxed;
use super::profile::Profile;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Composer {
    Empty,
    Filled,
    /// The cursor is hidden, or is not in anything that looks like one.
    Unseen,
}

impl Composer {
    /// Goes by the cursor: a placeholder is dim, and the cursor stands before it.
    pub fn read(frame: &Frame, profile: &Profile) -> Self {
        let Some(cursor) = frame.cursor else { return Self::Unseen };
        let Some((row, above)) =
            frame.rows.get(..=cursor.row.into()).and_then(|rows| rows.split_last())
        else {
            return Self::Unseen;
        };
        let text = text_of(row);
        let has_prompt = |text: &str| unboxed(text).trim_start().starts_with(profile.prompts);
        if !has_prompt(&text) {
            let is_continuation = |text: &String| text.starts_with("  ") && !text.trim().is_empty();
            let first = above.iter().rev().map(text_of).find(|row| !is_continuation(row));
            let continues = is_continuation(&text) && first.is_some_and(|row| has_prompt(&row));
            return if continues { Self::Filled } else { Self::Unseen };
        }
        let is_bare = |text: &str| unboxed(text).trim().chars().count() <= 1;
        let before_cursor: String = text.chars().take(cursor.col.into()).collect();
        if !is_bare(&before_cursor) {
            return Self::Filled;
        }
        let typed = row.iter().filter(|run| !run.style.dim || run.text.contains(profile.prompts));
        if is_bare(&text_of(typed)) { Self::Empty } else { Self::Unseen }
    }
}

pub fn text_of<'a>(row: impl IntoIterator<Item = &'a Run>) -> String {
    row.into_iter().map(|run| run.text.as_str()).collect()
}
