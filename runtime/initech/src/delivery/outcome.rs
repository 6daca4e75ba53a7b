//! What an agent's last turn left behind: an error, or a command that still runs.

use specsmith_terminal::{State, Terminal};

use super::dialog::unboxed;
use super::profile::Profile;

/// How many of the terminal's last lines are searched for an error.
const ERROR_SEARCH_LINES: usize = 40;
/// How many rows at the bottom of the screen are searched for a count of background commands.
const STATUS_ROWS: usize = 8;

/// Why the last turn failed, if it did. The reason may have to come from the screen: Codex reports
/// a failure without a reason, and Gemini CLI reports nothing.
pub fn failure(terminal: &Terminal, state: &State, profile: &Profile) -> Option<String> {
    let shown = || shown_error(terminal, profile);
    let Some(report) = &state.agent else { return shown() };
    let reason = || report.message.clone().or_else(shown).unwrap_or("it gave no reason".into());
    report.has_failed.then(reason)
}

pub fn background(state: &State, screen: &str, profile: &Profile) -> Option<String> {
    state.agent.as_ref().and_then(|report| report.background.clone()).or_else(|| {
        let hint = profile.background_hint?;
        let rows = screen.lines().rev().filter(|row| !row.trim().is_empty()).take(STATUS_ROWS);
        let mut parts = rows.flat_map(|row| row.split(['·', '•'])).map(str::trim);
        let is_count = |part: &&str| {
            part.split_once(' ').is_some_and(|(count, rest)| {
                count.parse::<u32>().is_ok() && rest.to_lowercase().starts_with(hint)
            })
        };
        parts.find(is_count).map(str::to_owned)
    })
}

/// An error between the composer and the echo of the last message.
fn shown_error(terminal: &Terminal, profile: &Profile) -> Option<String> {
    let mark = profile.error_mark?;
    let lines = terminal.last_lines(ERROR_SEARCH_LINES);
    let texts: Vec<_> = lines.iter().map(|line| line.text.as_str()).collect();
    let is_prompt = |text: &&str| {
        let text = unboxed(text);
        text.strip_prefix(' ').unwrap_or(text).starts_with(profile.prompts)
    };
    let turn = texts.rsplit(is_prompt).nth(1)?;
    let start = turn.iter().rposition(|text| text.starts_with(mark))?;
    let paragraph: Vec<_> =
        turn[start..].iter().copied().take_while(|text| !text.is_empty()).collect();
    Some(paragraph.join(" ").chars().skip(1).collect())
}
