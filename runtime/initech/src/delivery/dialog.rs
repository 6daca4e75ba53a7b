//! Detects a dialog at the bottom of a screen from its text.

use super::profile::{DIALOG_HINTS, Profile, SELECTION_MARKS};

/// How many non-blank rows above the options are searched for the dialog's question.
const QUESTION_SEARCH_ROWS: usize = 12;
/// How many status rows a coding agent may draw below an open dialog. In a shell, any such row
/// means that the dialog is over.
const FOOTER_ROWS: usize = 3;

/// The parts of a dialog found at the end of a screen. The caller decides how many make a dialog.
#[derive(Debug, Default)]
pub struct DialogParts {
    pub question: Option<String>,
    /// The selected option, then those below it.
    pub options: Vec<String>,
    pub has_hint: bool,
}

impl DialogParts {
    pub fn read(screen: &str, profile: &Profile) -> Self {
        let rows: Vec<_> = screen.lines().map(unboxed).filter(|row| !row.is_empty()).collect();
        let ends_screen = |at: &usize| ends_the_screen(&rows[*at..], profile);
        let selected =
            (0..rows.len()).rfind(|at| is_selected_option(&rows, *at)).filter(ends_screen);
        let hint = rows.iter().rposition(|row| is_hint(row)).filter(ends_screen);
        let Some(start) = selected.or(hint) else { return Self::default() };
        let above = rows[..=start].iter().rev().take(QUESTION_SEARCH_ROWS);
        let options = selected.map_or(&[][..], |at| &rows[at..]);
        Self {
            question: above.filter(|row| option(row).is_none()).find_map(|row| question(row)),
            options: options.iter().filter_map(|row| option(row)).map(str::to_owned).collect(),
            has_hint: hint.is_some(),
        }
    }

    pub fn count(&self) -> usize {
        usize::from(self.question.is_some())
            + usize::from(!self.options.is_empty())
            + usize::from(self.has_hint)
    }

    /// Whether the apparent options are just a numbered list in the message `text`, echoed after
    /// the composer's prompt.
    pub fn are_echo_of(&self, text: &str) -> bool {
        !self.has_hint
            && self.options.first().is_some_and(|first| text.starts_with(first))
            && self.options.iter().all(|option| text.contains(option))
    }
}

/// A row without the sides of the box around it.
pub fn unboxed(row: &str) -> &str {
    const SIDES: [char; 2] = ['│', '┃'];
    let row = row.trim_end().trim_end_matches(SIDES).trim_end();
    row.trim_start().strip_prefix(SIDES).unwrap_or(row)
}

/// Whether everything after `rows[0]` belongs to the dialog. Dialog text with a composer below it
/// is only being quoted.
fn ends_the_screen(rows: &[&str], profile: &Profile) -> bool {
    let indent = |row: &str| row.len() - row.trim_start().len();
    let others = || rows[1..].iter().filter(|row| !is_hint(row) && !is_rule(row));
    let is_foreign = |row: &&&str| option(row).is_none() && indent(row) <= indent(rows[0]);
    !others().any(|row| row.trim_start().starts_with(profile.prompts))
        && others().filter(is_foreign).count()
            <= if profile.has_composer() { FOOTER_ROWS } else { 0 }
}

fn is_selected_option(rows: &[&str], at: usize) -> bool {
    // A prompt directly below a rule belongs to the composer, whatever text follows it.
    rows[at].trim_start().starts_with(SELECTION_MARKS)
        && option(rows[at]).is_some()
        && !rows[..at].last().is_some_and(|above| is_rule(above))
}

/// Extracts an option such as `1. Yes` from a row, dropping any selection mark.
fn option(row: &str) -> Option<&str> {
    let text = row.trim_start().trim_start_matches(SELECTION_MARKS).trim_start();
    let (number, _) = text.split_once(". ")?;
    number.parse::<u8>().is_ok().then_some(text)
}

/// A hint counts only alone or beside other hints, and not inside a sentence.
fn is_hint(row: &str) -> bool {
    let row = row.to_lowercase();
    let row = row.trim().trim_start_matches('(').trim_end_matches([')', '.', '…']);
    let parts = row.split(['·', '•', '|', ',', ';']).flat_map(|part| part.split(" or "));
    parts.flat_map(|part| part.split("  ")).any(|part| {
        let part = part.trim().trim_start_matches("press ").trim_start_matches("use ");
        DIALOG_HINTS.contains(&part)
    })
}

fn is_rule(row: &str) -> bool {
    row.trim().chars().all(|c| ('─'..='▟').contains(&c))
}

fn question(row: &str) -> Option<String> {
    let row = row.trim();
    let end = if row.ends_with('?') { row.len() - 1 } else { row.find("? ")? };
    (end > 0).then(|| row[..=end].to_owned())
}

#[cfg(test)]
mod tests {
    use super::super::profile::CLAUDE_CODE;
    use super::*;

    fn asked(screen: &str) -> Option<String> {
        let parts = DialogParts::read(screen, &CLAUDE_CODE);
        parts.question.clone().filter(|_| parts.count() >= 2)
    }

    #[test]
    fn dialogs() {
        for screen in [
            "❯ make\n────\n Proceed?\n ❯ 1. Yes\n   2. No\n\n Esc to cancel · Tab to amend",
            "Proceed? It may\nbe unsafe.\n\n› 1. Yes\n  2. No, and say\n     why\n\nPress enter to continue",
            "╭────╮\n│ Proceed?  │\n│           │\n│   1. Yes  │\n│ ● 2. No   │\n╰────╯\n~/work  main",
            "Proceed?\n  Allow   Reject\nPress Enter to confirm or Esc to cancel",
        ] {
            assert_eq!(asked(screen).as_deref(), Some("Proceed?"), "{screen}");
        }
    }

    #[test]
    fn prose_and_drafts() {
        for screen in [
            "It asks:\n  Proceed?\n  ❯ 1. Yes\n    2. No\n  Esc to cancel\n────\n❯\n────",
            "Why? It shows \"❯ 1. Yes\" and says esc to cancel.",
            "Which one?\n  1. Red\n  2. Blue",
            "Which one?\n────\n❯ 1. Red\n  2. Blue\n────",
            "Which one?\n⠏ Thinking (esc to cancel, 3s)",
            "Proceed?\n❯ 1. Yes\n  2. No\nRan it.\none\ntwo\nthree",
        ] {
            assert_eq!(asked(screen), None, "{screen}");
        }
    }
}
