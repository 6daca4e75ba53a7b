//! `read_screen`: the screen, or a stretch of the scrollback.

use std::ops::ControlFlow;

use specsmith_mcp::{Error, Result};
use specsmith_terminal::Terminal;

use crate::api::ReadScreenInput;
use crate::budget::{self, Budget};

pub fn read_screen(terminal: &Terminal, input: &ReadScreenInput) -> Result<String> {
    if input.offset.is_some() && input.from_line.is_none() {
        return Err(Error::invalid_arguments("offset counts within from_line, so give that too."));
    }
    let count = input.lines.map_or(usize::MAX, |lines| lines as usize);
    match (input.from_line, input.lines, input.styles) {
        (None, None, false) => Ok(fit_screen(terminal.screen_text(), Budget::default())),
        (None, None, true) => Ok(fit_screen(terminal.styled_screen_text(), Budget::default())),
        (_, _, true) => Err(Error::invalid_arguments(
            "The scrollback keeps no styles. Leave out styles, or both lines and from_line.",
        )),
        (None, Some(_), false) => Ok(last_lines(terminal, count)),
        (Some(first), _, false) => {
            Ok(lines_from(terminal, first, input.offset.unwrap_or(0) as usize, count))
        }
    }
}

/// Keeps the bottom of a screen that is too large for a reply.
pub fn fit_screen(screen: String, budget: Budget) -> String {
    match budget::tail(&screen, budget.left()) {
        end if end.len() < screen.len() => format!(
            "[cut to fit: the top of the screen is left out; read_screen with lines or \
             from_line reaches it]\n{end}"
        ),
        _ => screen,
    }
}

fn last_lines(terminal: &Terminal, count: usize) -> String {
    let mut room = Budget::default().left();
    // Even an empty line takes two bytes, so more than this cannot fit.
    let (lines, _) = terminal.last_lines_within(count.min(room), room);
    let fits =
        |text: &&str| room.checked_sub(budget::line_cost(text)).map(|left| room = left).is_some();
    let mut kept: Vec<_> =
        lines.iter().rev().map(|line| line.text.as_str()).take_while(fits).collect();
    kept.reverse();
    let Some(last_cut) = lines.iter().rev().nth(kept.len()) else {
        return kept.join("\n");
    };
    let number = last_cut.number;
    if kept.is_empty() {
        return lines_from(terminal, number, 0, 1);
    }
    let first = (number + 1).saturating_sub((count - kept.len()) as u64);
    let first = first.max(*terminal.line_range().start());
    format!(
        "[cut at 32 KB: lines {first} to {number} are left out; read them with \
         from_line={first}]\n{}",
        kept.join("\n")
    )
}

fn lines_from(terminal: &Terminal, first: u64, offset: usize, count: usize) -> String {
    let (oldest, newest) = terminal.line_range().into_inner();
    if first > newest {
        return format!("[there is no line {first} yet; the last is {newest}]");
    }
    let mut shown = Vec::new();
    if first < oldest {
        shown.push(format!("[lines before {oldest} have left the scrollback]"));
    }
    let mut room = Budget::default().left();
    let mut taken = 0;
    terminal.scan_lines(first, |number, text| {
        let skipped = if number == first { offset } else { 0 };
        let text = text.char_indices().nth(skipped).map_or("", |(start, _)| &text[start..]);
        if let Some(left) = room.checked_sub(budget::line_cost(text)) {
            room = left;
            taken += 1;
            shown.push(text.to_owned());
            return if taken < count { ControlFlow::Continue(()) } else { ControlFlow::Break(()) };
        }
        shown.push(if taken > 0 {
            format!("[cut at 32 KB: go on with from_line={number}]")
        } else {
            let start = budget::head(text, room);
            let offset = skipped + start.chars().count();
            format!("{start}\n[cut at 32 KB: go on with from_line={number} offset={offset}]")
        });
        ControlFlow::Break(())
    });
    shown.join("\n")
}
